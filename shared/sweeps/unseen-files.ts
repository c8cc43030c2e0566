/** Searches the watched buckets for objects whose event was lost. A pass over them may take several sweeps. */

import { classify } from "../gate/deliveries/classify.ts";
import { fileDelivery } from "../gate/deliveries/delivery.ts";
import { tableOf } from "../gate/parts/jobs.ts";
import { loadTable, objectId, seenIds } from "../gate/parts/table-record.ts";
import { startedRuns } from "../gate/state/progress.ts";
import type { Gate } from "../gate/types.ts";
import { keys } from "../ledger/keys.ts";
import { stageIdentity } from "../ledger/stage.ts";
import type { StoredObject } from "../model/object-store.ts";
import { isTemporaryName } from "../object-keys/file-names.ts";
import { folderOf } from "../object-keys/partitions.ts";
import { groupBy } from "../util/collections.ts";
import { inParallel } from "../util/parallel.ts";
import { age, DAY, HOUR, latest, MINUTE, now, shift } from "../util/time.ts";
import { reportIfUnfinished, UPLOAD_TIMEOUT } from "./unfinished-uploads.ts";

/** A sweep lists this many versions, and the next sweep continues from there. */
const VERSIONS_PER_SWEEP = 20_000;
/** A younger object's event may still be on its way. */
const EVENT_DELAY = 15 * MINUTE;
/** A multipart upload is dated when it began, so each pass looks this far back before the previous one. */
const LOOK_BACK = 2 * DAY;
/** Passes are this far apart, because each reads a ledger item per recent object and lost events are rare. */
const BETWEEN_PASSES = HOUR;

const REPORTS_AT_ONCE = 4;

const SEARCH_KEY = keys.stage("RECONCILE");

interface Search {
  /** The last key that the current pass has listed. */
  after?: string;
  passStartedAt?: string;
  lastPassStartedAt?: string;
}

/** An object older than this may have had a run that has expired, so it must not be taken for an unseen one. */
export const oldestRemembered = ({ settings }: Gate): string =>
  shift(now(), -(settings.historyRetentionDays - 1) * DAY);

/** Finds landed objects that have no run because their event was lost, and queues them. */
export async function findUnseenFiles(gate: Gate): Promise<void> {
  const { startedAt } = await stageIdentity(gate.ledger);
  const search: Search = (await gate.ledger.get<Search>(SEARCH_KEY))?.doc ?? {};
  if (!search.after && search.lastPassStartedAt && age(search.lastPassStartedAt) < BETWEEN_PASSES) return;
  const passStartedAt = search.passStartedAt ?? now();
  const lastPass = search.lastPassStartedAt ? shift(search.lastPassStartedAt, -LOOK_BACK) : "";
  const from = latest(startedAt, lastPass, oldestRemembered(gate));
  const to = shift(now(), -EVENT_DELAY);

  const candidates: StoredObject[] = [];
  let next: Search = { lastPassStartedAt: passStartedAt };
  let listed = 0;
  let lastKey = "";
  for await (const object of gate.landing.versions("", search.after)) {
    if (listed++ >= VERSIONS_PER_SWEEP && object.key !== lastKey) {
      next = { ...search, passStartedAt, after: lastKey };
      break;
    }
    lastKey = object.key;
    const dueAt = isTemporaryName(object.key) ? shift(object.lastModified, UPLOAD_TIMEOUT) : object.lastModified;
    if (dueAt >= from && object.lastModified <= to) candidates.push(object);
  }
  await enqueueUnseen(gate, candidates);
  await gate.ledger.put(SEARCH_KEY, next);
}

/** Makes the next pass look at everything since Weir started. */
export async function restartSearch(gate: Gate): Promise<void> {
  await gate.ledger.delete(SEARCH_KEY);
}

/** Queues those of these objects that no run covers, and reports uploads that never finished. */
export async function enqueueUnseen(gate: Gate, objects: StoredObject[]): Promise<void> {
  const parts: StoredObject[] = [];
  const files: StoredObject[] = [];
  const temporary: StoredObject[] = [];
  for (const object of objects) {
    const kind = classify(gate, object.key, object.size);
    if (kind === "part") parts.push(object);
    else if (kind === "temporary") temporary.push(object);
    else if (kind !== "ignored" && kind !== "marker" && kind !== "table log") files.push(object);
  }

  const runIdOf = (object: StoredObject): string => fileDelivery(object).runId;
  const started = await startedRuns(gate.ledger, files.map(runIdOf));
  const unseen = files.filter((object) => !started.has(runIdOf(object)));
  await inParallel(unseen, ({ key, versionId, etag }) => gate.enqueue({ type: "landed", key, versionId, etag }));
  await inParallel(temporary, (object) => reportIfUnfinished(gate, object), REPORTS_AT_ONCE);
  await inParallel(
    groupBy(parts, ({ key }) => tableOf(key)),
    (ofTable) => enqueueUnseenParts(gate, ofTable),
  );
}

async function enqueueUnseenParts(gate: Gate, parts: StoredObject[]): Promise<void> {
  const record = await loadTable(gate, tableOf(parts[0]?.key ?? ""));
  const seen = seenIds(record?.runs ?? []);
  const unseen = parts.filter((part) => record?.starting || !seen.has(objectId(part)));
  for (const folder of new Set(unseen.map(({ key }) => folderOf(key)))) await gate.enqueue({ type: "folder", folder });
}
