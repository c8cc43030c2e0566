import { forPastFiles } from "../checks/companions/locate.ts";
import { isNonData } from "../formats/detect.ts";
import { bytesOf } from "../gate/deliveries/delivery.ts";
import { judgeFiles } from "../gate/judging/judgement.ts";
import { digest } from "../ledger/keys.ts";
import type { Contract } from "../model/contract.ts";
import type { StoredObject } from "../model/object-store.ts";
import type { Run } from "../model/run.ts";
import type { HistoryQuery } from "../monitors/baseline/history.ts";
import { assumedReviewer } from "../monitors/baseline/reviewer.ts";
import { knownDateFormats } from "../monitors/column/date-format.ts";
import { placeKey } from "../object-keys/placement.ts";
import { latest, SECOND, shift } from "../util/time.ts";
import { withCompanions } from "./check-file.ts";
import { type Folder, openFolder } from "./folder.ts";
import type { Location } from "./location.ts";
import { memoryHistory } from "./memory-history.ts";
import { type PastDelivery, pastDeliveries } from "./past-deliveries.ts";
import { judgeInOrder, type OnProgress } from "./read-ahead.ts";

/** Parts are known as such only in a folder, so the keys get one while they are grouped. */
const HERE = "./";

/** The key decides which values a sketch keeps, so a fixed one makes replays repeatable. No digest outlives a replay. */
const HASH_KEY = "replay";

export interface ReplayOptions {
  /** The contract to apply, even if its `match` does not cover the files. */
  contract?: Contract;
  onProgress?: OnProgress;
}

/**
 * Judges a folder's files as one dataset, in date order, and stores nothing. Each file is compared only with those
 * before it. A change that needs a person is accepted as normal once it has lasted three deliveries and a day.
 *
 * @example
 * for await (const run of replay("exports/orders")) console.log(run.file, run.action);
 */
export async function* replay(location: Location, options: ReplayOptions = {}): AsyncGenerator<Run> {
  for await (const { run } of replayFolder(await openForReplay(location), options)) yield run;
}

export const openForReplay = (location: Location): Promise<Folder> => openFolder(location, HERE);

/** A run, with the objects that it judged. */
interface Replayed {
  run: Run;
  objects: StoredObject[];
}

export async function* replayFolder(folder: Folder, { contract, onProgress }: ReplayOptions): AsyncGenerator<Replayed> {
  const deliveries = await deliveriesIn(folder, contract);
  const history = memoryHistory();
  const accepts = assumedReviewer();
  let latestDateFormats: Record<string, string> | undefined;
  let dataset: string | undefined;
  let arrivedAt = new Date(0).toISOString();

  /** The delivery is measured at once, and is judged when `previous` is in history. */
  async function judge(delivery: PastDelivery, index: number, previous?: Promise<unknown>): Promise<Replayed> {
    const { key, placeAs, objects, job } = delivery;
    const file = key.slice(HERE.length) || HERE;
    const name = placeAs.slice(HERE.length);
    dataset ??= placeKey(`${folder.name}/${name}`, [], { contract }).dataset;
    const placement = placeKey(name, [], { contract: contract && forPastFiles(contract), dataset });
    // A file with no date in its name arrived when it was written, but always after the previous file.
    arrivedAt = placement.datedAt ?? latest(shift(arrivedAt, SECOND), objects[0]?.lastModified ?? arrivedAt);
    const subject = {
      // The ids sort in the order of the replay.
      runId: `${String(index + 1).padStart(8, "0")}${digest(dataset, file).slice(0, 12)}`,
      bytes: bytesOf(objects),
      file,
      arrivedAt,
      placement,
      job,
      history: { recall: (query: HistoryQuery) => Promise.resolve(previous).then(() => history.recall(query)) },
    };
    const location = { path: folder.locate(key), key: file, placement };
    const judged = await withCompanions(location, (companions) =>
      folder.withFiles(objects, (files) =>
        judgeFiles(subject, { files, companions, hashKey: HASH_KEY, knownDateFormats: latestDateFormats }),
      ),
    );
    const { run, observation } = judged;
    latestDateFormats = knownDateFormats(judged.history);
    history.record(
      accepts(run.results, observation, placement.contract) ? { ...observation, standing: "normal" } : observation,
    );
    return { run, objects };
  }

  yield* judgeInOrder(deliveries, judge, { ahead: 3, onProgress });
}

function deliveriesIn(folder: Folder, contract?: Contract): Promise<PastDelivery[]> {
  const scope = { settings: { prefixes: [HERE] }, contracts: contract ? [{ ...contract, match: ["**"] }] : [] };
  const files = folder.objects.filter(({ key }) => !isNonData(key));
  return pastDeliveries(scope, folder, files);
}
