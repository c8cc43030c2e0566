import { assignDataset } from "../gate/deliveries/assign-dataset.ts";
import { bytesOf, download } from "../gate/deliveries/delivery.ts";
import { prefixOf } from "../gate/deliveries/placement.ts";
import { fetchCompanions, locateCompanions } from "../gate/judging/companions.ts";
import { addToHistory } from "../gate/state/runs.ts";
import type { Gate } from "../gate/types.ts";
import { digest } from "../ledger/keys.ts";
import { loadRun } from "../ledger/runs.ts";
import type { ObjectStore } from "../model/object-store.ts";
import type { Run } from "../model/run.ts";
import { assumedReviewer } from "../monitors/baseline/reviewer.ts";
import { candidatesOf, type PlacementOverrides } from "../object-keys/placement.ts";
import { collect } from "../util/collections.ts";
import { withScratch } from "../util/temporary.ts";
import { pastDeliveries } from "./past-deliveries.ts";
import { judgeFilesAndRecord } from "./record-checked.ts";

interface BackfillOptions extends PlacementOverrides {
  /** Called before each delivery. */
  onProgress?(done: number, total: number): void;
}

/** Builds history from existing files, in date order, without alerts or copies. No file is judged twice. */
export async function* backfill(
  gate: Gate,
  store: ObjectStore,
  prefix: string,
  { onProgress, ...forced }: BackfillOptions = {},
): AsyncGenerator<Run> {
  const scope = {
    settings: { ...gate.settings, prefixes: [prefix] },
    contracts: forced.contract ? [{ ...forced.contract, match: ["**"] }] : gate.contracts,
  };
  const reviewers = new Map<string, ReturnType<typeof assumedReviewer>>();
  const deliveries = await pastDeliveries(scope, store, await collect(store.list(prefix)));
  for (const [index, { key: file, placeAs, objects, job }] of deliveries.entries()) {
    onProgress?.(index, deliveries.length);
    const candidates = candidatesOf(placeAs, gate.contracts, { ...forced, prefix: prefixOf(gate.settings, placeAs) });
    // The id uses the name with all its suffixes, because the assigned dataset can change once a suffix has recurred.
    const fullName = candidates[0]?.placement.dataset ?? "";
    const runId = digest("backfill", fullName, ...objects.flatMap(({ key, etag }) => [key, etag]));
    const earlier = await loadRun(gate.ledger, runId);
    if (earlier.body && earlier.summary) {
      yield earlier.body.run;
      continue;
    }
    const landedAt = objects[0]?.lastModified ?? "";
    const placement = await assignDataset(gate, candidates, placeAs, landedAt);
    const arrival = {
      runId,
      file,
      placement,
      job,
      bytes: bytesOf(objects),
      arrivedAt: placement.datedAt ?? landedAt,
    };
    const judgement = await withScratch(async (scratch) => {
      const files = await download({ store, objects }, scratch, "data");
      const located = await locateCompanions(placement.contract, file, { store }, gate);
      const companions = await fetchCompanions(located, scratch);
      return judgeFilesAndRecord(gate, arrival, { files, companions }, { alert: false });
    });
    const reviewer = reviewers.get(placement.dataset) ?? assumedReviewer();
    reviewers.set(placement.dataset, reviewer);
    const { observation } = judgement.body;
    if (observation && reviewer(judgement.run.results, observation, placement.contract)) {
      await addToHistory(gate, judgement.body, { state: "checked", asNormal: true });
    }
    yield judgement.run;
  }
}
