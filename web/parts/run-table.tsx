import type { VNode } from "preact";
import type { OnProgress } from "../../shared/api/client.ts";
import { blocks } from "../../shared/model/actions.ts";
import type { RunSummary } from "../../shared/model/records.ts";
import { counted } from "../../shared/util/numbers.ts";
import { figure, formatTime } from "../lib/format.ts";
import { links } from "../lib/route.ts";
import { Badge, Score, State, Tag } from "./badges.tsx";
import { ExportCsv, type Exported } from "./controls.tsx";
import { CoverageLine } from "./coverage.tsx";
import { Empty } from "./layout.tsx";
import { type Column, Table } from "./table.tsx";

/** A replay's runs have no state, since nothing was moved. */
export type RunRow = Omit<RunSummary, "state" | "dimensions"> & Partial<Pick<RunSummary, "state">>;

const EXPORTED = [
  "run_id",
  "dataset",
  "file",
  "at",
  "action",
  "state",
  "score",
  "row_count",
  "findings",
  "headline",
  "contract",
  "checks_ran",
  "checks_learning",
  "skipped_lines",
  "set_aside_rows",
] as const;

export function ExportRuns({ runs }: { runs: Exported<RunRow> }): VNode {
  const flatten = (rows: RunRow[]) =>
    rows.map((run) => ({ ...run, checks_ran: run.checks?.ran, checks_learning: run.checks?.learning }));
  const rows = Array.isArray(runs) ? flatten(runs) : (onProgress: OnProgress) => runs(onProgress).then(flatten);
  return <ExportCsv name="runs" fields={EXPORTED} rows={rows} />;
}

export const Headline = ({ run }: { run: RunRow }): VNode | null =>
  run.headline === null ? null : (
    <div class="detail">
      {run.headline}
      {run.findings > 1 && <span class="more"> +{figure(run.findings - 1)} more</span>}
    </div>
  );

export const FileLink = ({ run }: { run: RunRow }): VNode => (
  <>
    <a class="opens" href={links.run(run.run_id)}>
      {run.file}
    </a>
    <Headline run={run} />
    <CoverageLine run={run} />
    {run.set_aside_rows ? <Tag>{counted(run.set_aside_rows, "row")} set aside</Tag> : null}
  </>
);

const COLUMNS: Column<RunRow>[] = [
  { label: "Action", cell: (run) => <Badge of={run.action} /> },
  {
    label: "File",
    style: "main",
    cell: (run) => (
      <>
        <FileLink run={run} />
        {run.state && (blocks(run.action) || run.state !== "published") && (
          <div class="narrow">
            <State of={run.state} />
          </div>
        )}
      </>
    ),
  },
  { label: "Dataset", style: "text wide", cell: ({ dataset }) => <a href={links.dataset(dataset)}>{dataset}</a> },
  { label: "State", style: "wide", cell: (run) => run.state && <State of={run.state} /> },
  { label: "Date", style: "wide", cell: (run) => formatTime(run.at) },
  { label: "Rows", style: "number wide", cell: (run) => figure(run.row_count) },
  {
    label: "Score",
    style: "number",
    cell: (run) => (run.checks?.ran === 0 ? <Tag>unchecked</Tag> : <Score of={run.score} />),
  },
];

interface RunTableProps {
  runs: RunRow[];
  first?: number;
  withDataset?: boolean;
}

export function RunTable({ runs, first, withDataset }: RunTableProps): VNode {
  const omitted = [!runs[0]?.state && "State", !withDataset && "Dataset"];
  const columns = COLUMNS.filter(({ label }) => !omitted.includes(label));
  return (
    <Table
      columns={columns}
      rows={runs}
      keyOf={(run) => run.run_id}
      first={first}
      empty={<Empty title="No runs match" />}
    />
  );
}
