import type { VNode } from "preact";
import { allItems, type OnProgress } from "../../shared/api/client.ts";
import { ACTIONS } from "../../shared/model/actions.ts";
import { RUN_STATES, type RunSummary } from "../../shared/model/records.ts";
import { api, type Listed, useListed, useLoaded } from "../lib/api.ts";
import { useParam, useRoute } from "../lib/route.ts";
import { Choice, DayInput, Search } from "../parts/controls.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Listing, sizeOf } from "../parts/loading.tsx";
import { ExportRuns, RunTable } from "../parts/run-table.tsx";

/** The runs that the address's filters select: the first pages, and a way to load them all. */
export function useRuns(
  limit: number,
  dataset?: string,
): Listed<RunSummary> & { loadAll(onProgress: OnProgress): Promise<RunSummary[]> } {
  const { params } = useRoute();
  const names = ["action", "state", "from", "to", "search"];
  const filter = { dataset, ...Object.fromEntries(names.map((name) => [name, params.get(name)?.trim() || undefined])) };
  return {
    ...useListed((cursor) => api.runs({ ...filter, limit, cursor }), [filter]),
    loadAll: (onProgress) => allItems((cursor) => api.runs({ ...filter, limit: 500, cursor }), onProgress),
  };
}

function DatasetChoice({ chosen }: { chosen: string }): VNode {
  const datasets = useLoaded(() => allItems((cursor) => api.status({ limit: 500, cursor })), [], { once: true });
  const names = datasets.data?.map(({ dataset }) => dataset) ?? [];
  const options = chosen && !names.includes(chosen) ? [chosen, ...names] : names;
  return <Choice param="dataset" label="Dataset" options={options} textOf={String} />;
}

export const Period = (): VNode => (
  <div class="inline period">
    <DayInput param="from" label="From" />
    <DayInput param="to" label="To" />
  </div>
);

export function RunsPage(): VNode {
  const [dataset] = useParam("dataset");
  const runs = useRuns(50, dataset || undefined);
  return (
    <>
      <Heading title="Runs" />
      <Card
        title="Newest first"
        count={sizeOf(runs)}
        tools={
          <>
            <Search param="search" label="File or dataset" />
            <DatasetChoice chosen={dataset} />
            <Choice param="action" label="Action" options={ACTIONS} />
            <Choice param="state" label="State" options={RUN_STATES} />
            <Period />
            <ExportRuns runs={runs.loadAll} />
          </>
        }
      >
        <Listing listed={runs}>{(items) => <RunTable runs={items} first={items.length} withDataset />}</Listing>
      </Card>
    </>
  );
}
