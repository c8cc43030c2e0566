import { forPastFiles } from "../checks/companions/locate.ts";
import type { DataFile } from "../formats/types.ts";
import { assignDataset } from "../gate/deliveries/assign-dataset.ts";
import { bytesOf, download } from "../gate/deliveries/delivery.ts";
import { prefixOf } from "../gate/deliveries/placement.ts";
import { fetchCompanions, locateCompanions } from "../gate/judging/companions.ts";
import { addToHistory } from "../gate/state/runs.ts";
import type { Gate } from "../gate/types.ts";
import { datasetRange } from "../ledger/datasets.ts";
import { digest } from "../ledger/keys.ts";
import { loadRun, type RunBody } from "../ledger/runs.ts";
import { withSnapshot } from "../ledger/snapshot.ts";
import type { Contract } from "../model/contract.ts";
import type { ObjectStore } from "../model/object-store.ts";
import type { Run } from "../model/run.ts";
import { assumedReviewer } from "../monitors/baseline/reviewer.ts";
import { type Candidate, candidatesOf, firstPlacement, type PlacementOverrides } from "../object-keys/placement.ts";
import { collect } from "../util/collections.ts";
import { withScratch } from "../util/temporary.ts";
import { type PastDelivery, pastDeliveries } from "./past-deliveries.ts";
import { judgeInOrder, type OnProgress } from "./read-ahead.ts";
import { judgeFilesAndRecord } from "./record-checked.ts";

/** How many files are looked up and downloaded while one is judged. */
const FILES_AHEAD = 4;

interface BackfillOptions extends PlacementOverrides {
  onProgress?: OnProgress;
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

  async function teach(delivery: PastDelivery, _index: number, previous?: Promise<unknown>): Promise<Run> {
    const { placeAs, objects } = delivery;
    const candidates = candidatesOf(placeAs, gate.contracts, { ...forced, prefix: prefixOf(gate.settings, placeAs) });
    // The id uses the name with all its suffixes, because the assigned dataset can change once a suffix has recurred.
    const fullName = candidates[0]?.placement.dataset ?? "";
    const runId = digest("backfill", fullName, ...objects.flatMap(({ key, etag }) => [key, etag]));
    const earlier = await loadRun(gate.ledger, runId);
    if (earlier.body && earlier.summary) {
      await previous;
      return earlier.body.run;
    }
    return withScratch(async (scratch) => {
      const files = await download({ store, objects }, scratch, "data");
      await previous;
      const fetched = { ...delivery, runId, candidates, files, scratch, isNew: !earlier.body };
      const { run, body, contract } = await judgeFetched(gate, store, fetched);
      const reviewer = reviewers.get(run.dataset) ?? assumedReviewer();
      reviewers.set(run.dataset, reviewer);
      if (body.observation && reviewer(run.results, body.observation, contract)) {
        await addToHistory(gate, body, { state: "checked", asNormal: true });
      }
      return run;
    });
  }

  yield* judgeInOrder(deliveries, teach, { ahead: FILES_AHEAD, onProgress });
}

interface Fetched extends PastDelivery {
  runId: string;
  candidates: Candidate[];
  files: DataFile[];
  scratch: string;
  /** No interrupted backfill has stored its verdict. */
  isNew: boolean;
}

async function judgeFetched(
  stage: Gate,
  store: ObjectStore,
  { key: file, placeAs, objects, job, runId, candidates, files, scratch, isNew }: Fetched,
): Promise<{ run: Run; body: RunBody; contract: Contract }> {
  // One request then answers every read of the likeliest dataset's status and settings.
  const { ledger, read } = withSnapshot(stage.ledger, datasetRange(firstPlacement(candidates).dataset));
  await read;
  const gate = { ...stage, ledger };
  const landedAt = objects[0]?.lastModified ?? "";
  const assigned = await assignDataset(gate, candidates, placeAs, landedAt);
  const placement = { ...assigned, contract: forPastFiles(assigned.contract) };
  const { contract, datedAt } = placement;
  const arrival = { runId, file, placement, job, bytes: bytesOf(objects), arrivedAt: datedAt ?? landedAt };
  const companions = await fetchCompanions(await locateCompanions(placement, file, { store }, gate), scratch);
  return { ...(await judgeFilesAndRecord(gate, arrival, { files, companions }, { alert: false, isNew })), contract };
}
