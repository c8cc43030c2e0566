import type { VNode } from "preact";
import { ACTIONS, blocks } from "../../shared/model/actions.ts";
import type { DatasetStatus, Freshness, RunSummary } from "../../shared/model/records.ts";
import { counted } from "../../shared/util/numbers.ts";
import { Dimensions } from "../charts/inline-charts.tsx";
import { RunCharts } from "../charts/run-charts.tsx";
import { api, useLoaded } from "../lib/api.ts";
import { needsAttention } from "../lib/attention.ts";
import { ago, figure, formatTime, sentenceCase } from "../lib/format.ts";
import { links, useParam } from "../lib/route.ts";
import { Badge, mainScoreTone, Tag, toneOf } from "../parts/badges.tsx";
import { Choice, Segments } from "../parts/controls.tsx";
import { coverageFacts } from "../parts/coverage.tsx";
import { Card, Empty, Facts, Heading, Notice, Stat, Stats } from "../parts/layout.tsx";
import { Listing, sizeOf, When } from "../parts/loading.tsx";
import { ExportRuns, RunTable } from "../parts/run-table.tsx";
import { AboutDataset } from "../review/dialog.tsx";
import { Suppressions } from "../review/monitors.tsx";
import { Rules } from "../review/rules.tsx";
import { AuditTrail } from "./activity.tsx";
import { AlertList } from "./alerts.tsx";
import { Period, useRuns } from "./runs.tsx";

const TABS: [string, string][] = [
  ["", "History"],
  ["alerts", "Alerts"],
  ["rules", "Rules"],
  ["activity", "Activity"],
];
const VIEWS: [string, string][] = [
  ["", "Chart"],
  ["list", "List"],
];

const FRESHNESS_NOTES: Record<Freshness, string> = {
  fresh: "No delivery is overdue",
  delayed: "The newest data is past its max_delay",
  stale: "The newest data is past twice its max_delay",
  unknown: "Weir expects no delivery at a known time",
};

function Summary({ status }: { status: DatasetStatus }): VNode {
  const { score, freshness, late_since, last_run, trend } = status;
  const blocked = trend.filter(({ action }) => blocks(action)).length;
  return (
    <Stats>
      <Stat
        label="Score"
        tone={mainScoreTone(score, !needsAttention(status))}
        note={`${counted(last_run.findings, "finding")} in the latest run`}
      >
        {figure(score)}
      </Stat>
      <Stat label="Last delivery" note={formatTime(last_run.arrived_at)}>
        {ago(last_run.arrived_at)}
      </Stat>
      <Stat
        label="Freshness"
        tone={toneOf(freshness)}
        note={late_since ? `Overdue since ${formatTime(late_since)}` : FRESHNESS_NOTES[freshness]}
      >
        {sentenceCase(freshness)}
      </Stat>
      <Stat label="Blocked" note={`Of the last ${counted(trend.length, "run")}`}>
        {blocked}
      </Stat>
    </Stats>
  );
}

const LatestRun = ({ run }: { run: RunSummary }): VNode => (
  <Card title="Latest run" tools={<Badge of={run.action} />}>
    <Facts
      of={{
        File: <a href={links.run(run.run_id)}>{run.file}</a>,
        Date: formatTime(run.at),
        Rows: figure(run.row_count),
        State: sentenceCase(run.state),
        ...coverageFacts(run),
      }}
    />
  </Card>
);

function History({ status }: { status: DatasetStatus }): VNode {
  const runs = useRuns(100, status.dataset);
  const [view] = useParam("view");
  const items = runs.data?.items ?? [];
  const hasFindings = (run: RunSummary): boolean => run.findings > 0;
  const notable = items.filter(hasFindings);
  const tools = (
    <>
      <Choice param="action" label="Action" options={ACTIONS} />
      <Period />
      {view === "list" && <ExportRuns runs={runs.loadAll} />}
      <Segments param="view" label="View" options={VIEWS} />
    </>
  );
  const asList = view === "list" || items.length === 0;
  return (
    <>
      <div class="split">
        <Card title="Runs" count={sizeOf(runs)} tools={tools}>
          <Listing listed={runs}>
            {() => (asList ? <RunTable runs={items} first={items.length} /> : <RunCharts runs={items} />)}
          </Listing>
        </Card>
        <div class="stack">
          <Card title="Dimensions">
            <Dimensions scores={Object.entries(status.dimensions)} />
          </Card>
          <LatestRun run={status.last_run} />
        </div>
      </div>
      {!asList && notable.length > 0 && (
        <Card
          title="Runs with findings"
          count={sizeOf({ data: runs.data && { ...runs.data, items: notable } })}
          tools={<ExportRuns runs={async (onProgress) => (await runs.loadAll(onProgress)).filter(hasFindings)} />}
        >
          <RunTable runs={notable} first={10} />
        </Card>
      )}
    </>
  );
}

export function DatasetPage(): VNode {
  const [name] = useParam("name");
  const [tab] = useParam("tab");
  const dataset = useLoaded(() => api.dataset(name), [name]);
  return (
    <>
      <Heading
        title={name}
        trail={[{ label: "Overview", href: links.overview }]}
        status={dataset.data?.status?.owners.map((owner) => <Tag key={owner}>{owner}</Tag>)}
        actions={<Segments param="tab" label="Section" options={TABS} />}
      />
      <When loaded={dataset}>
        {({ status, rules, suppressions }) => (
          <AboutDataset value={name}>
            {status && status.held > 0 && (
              <Notice tone="bad">
                <a href={links.runs({ dataset: name, state: "held" })}>{counted(status.held, "held file")}</a>, awaiting
                a decision.
              </Notice>
            )}
            {status && <Summary status={status} />}
            {tab === "" &&
              (status ? <History status={status} /> : <Empty title="No file of this dataset has arrived" />)}
            {tab === "alerts" && <AlertList dataset={name} />}
            {tab === "rules" && <Rules dataset={name} rules={rules} />}
            {tab === "rules" && (
              <Suppressions dataset={name} latest={status?.last_run.at} suppressions={suppressions} />
            )}
            {tab === "activity" && <AuditTrail dataset={name} />}
          </AboutDataset>
        )}
      </When>
    </>
  );
}
