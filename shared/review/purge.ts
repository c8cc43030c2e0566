import { removeFromIncident } from "../alerts/resolve.ts";
import { classify } from "../gate/deliveries/classify.ts";
import { placeByName } from "../gate/deliveries/placement.ts";
import { tableOf } from "../gate/parts/jobs.ts";
import { eraseParts, namesParts, publishedParts } from "../gate/parts/published.ts";
import { loadTable } from "../gate/parts/table-record.ts";
import { withLease } from "../gate/state/lease.ts";
import { loadProgress, type RunProgress, withProgress } from "../gate/state/progress.ts";
import { refreshSummary, runsOfKey } from "../gate/state/runs.ts";
import { type Slot, slotKey, unlistHeld } from "../gate/state/versions.ts";
import type { Gate } from "../gate/types.ts";
import { Busy } from "../ledger/errors.ts";
import { keys } from "../ledger/keys.ts";
import { newReview, saveReview } from "../ledger/reviews.ts";
import { loadRun, type RunBody } from "../ledger/runs.ts";
import type { ObjectStore, StoredObject } from "../model/object-store.ts";
import type { Signature } from "../model/records.ts";
import { folderOf } from "../object-keys/partitions.ts";
import { collect } from "../util/collections.ts";
import { Refusal } from "../util/errors.ts";
import { inParallel } from "../util/parallel.ts";
import { versionsWithSuspectHeader } from "./erase-column-names.ts";
import { eraseFromBaselines, eraseFromLedger, eraseMentions } from "./erase-values.ts";

const RUNS_AT_ONCE = 4;

/** This much can be erased well within an HTTP request. A larger purge goes to the queue. */
const INLINE_RUNS = 20;
const INLINE_OBJECTS = 500;

/** Purges a key now or, with `queued`, shortly. */
export async function purge(gate: Gate, file: string, signature: Signature): Promise<{ runs: number; queued?: true }> {
  const runs = (await runsOfKey(gate.ledger, file)).length;
  if (runs === 0) await refuseIfUnknown(gate, file);
  if (runs > INLINE_RUNS || (await hasManyCopies(gate, file))) {
    await gate.enqueue({ type: "purge", key: file, signature });
    return { runs, queued: true };
  }
  try {
    await eraseKey(gate, file, signature);
  } catch (error) {
    throw error instanceof Busy
      ? new Refusal("conflict", `Weir is working on "${file}". Purge it again shortly.`)
      : error;
  }
  return { runs };
}

/** Whether a purge has many versions to look through in the clean bucket, where they outlive their runs. */
async function hasManyCopies({ clean }: Gate, file: string): Promise<boolean> {
  const copies = await collect(clean.versions(namesParts(file) ? folderOf(file) : file), INLINE_OBJECTS + 1);
  return copies.length > INLINE_OBJECTS;
}

/**
 * Erases what Weir made of every version of a key: its copies, failed rows, reports, samples, extremes and doubted names.
 * The runs and their counts remain, as `purged`. The landed object is left for its owner to delete. Safe to repeat.
 */
export async function eraseKey(gate: Gate, file: string, signature: Signature): Promise<void> {
  const pointers = await runsOfKey(gate.ledger, file);
  const items = await gate.ledger.getMany<RunBody>(pointers.map(({ runId }) => keys.run(runId, "BODY")));
  const bodies = items.map(({ doc }) => doc);
  // Later runs are cleaned first, while the purged runs still say which values and names were theirs.
  await eraseFromBaselines(gate, bodies);
  const doubted = versionsWithSuspectHeader(bodies);
  await eraseMentions(gate, doubted);
  const doubtedIds = new Set(doubted.map(({ run }) => run.run_id));
  // Close the runs before erasing the clean copy, so that none of them can copy the file again.
  await inParallel(pointers, ({ runId }) => purgeRun(gate, runId, doubtedIds.has(runId), signature), RUNS_AT_ONCE);
  await withLease<Slot>(gate, slotKey(file), {
    begin: (slot = {}) => ({ published: slot.published }),
    work: () => purgeClean(gate, file),
  });
  if (namesParts(file))
    await eraseParts(
      gate,
      file,
      pointers.map(({ runId }) => runId),
    );
  if (pointers.length === 0) {
    const { dataset } = placeByName(gate, file);
    await saveReview(
      gate.ledger,
      newReview({ type: "purge", dataset, subject: "expired", detail: { file } }, signature),
    );
  }
}

/** A key whose runs have expired can still be purged, if it was published. */
async function refuseIfUnknown(gate: Gate, file: string): Promise<void> {
  if (await gate.ledger.get(slotKey(file))) return;
  if (classify(gate, file) === "part") {
    const run = (await loadTable(gate, tableOf(file)))?.runs.findLast(({ parts }) =>
      parts.some(({ key }) => key === file),
    );
    const name = (run && (await loadRun(gate.ledger, run.runId)).body?.run.file) ?? folderOf(file);
    throw new Refusal("invalid", `A job's parts are one delivery. To erase all of them, purge "${name}".`);
  }
  const parts = namesParts(file) ? await publishedParts(gate, file) : [];
  if (parts.some(({ key }) => folderOf(key) === folderOf(file))) return;
  throw new Refusal("not_found", `Weir has no record of the key "${file}". That of a folder of parts ends in "/".`);
}

async function purgeRun(gate: Gate, runId: string, hasDoubtedNames: boolean, signature: Signature): Promise<void> {
  const erase = (): Promise<void> => eraseRun(gate, runId, hasDoubtedNames, signature);
  // A run of `weir check` never went through the pipeline, so it has no progress to close.
  if (!(await loadProgress(gate.ledger, runId))) return erase();
  await withProgress(gate, runId, asPurged, async ({ doc }) => {
    await unlistHeld(gate, doc.delivery);
    await erase();
  });
}

function asPurged(progress?: RunProgress): RunProgress | undefined {
  if (!progress) return undefined;
  const expiresAt = progress.step.name === "done" ? progress.step.expiresAt : undefined;
  return { ...progress, step: { name: "done", outcome: "purged", expiresAt }, quarantined: undefined };
}

async function eraseRun(gate: Gate, runId: string, hasDoubtedNames: boolean, signature: Signature): Promise<void> {
  await eraseAll(gate.quarantine, await collect(gate.quarantine.versions(`${runId}/`)));
  await gate.ledger.delete(keys.run(runId, "SAMPLES"));
  const record = await loadRun(gate.ledger, runId);
  const body = await eraseFromLedger(gate, runId, record, hasDoubtedNames);
  if (!body) return;
  const { dataset, file } = body.run;
  await saveReview(gate.ledger, newReview({ type: "purge", dataset, subject: runId, detail: { file } }, signature));
  const { state, alert_id } = record.summary ?? {};
  if (alert_id && state === "held") await removeFromIncident(gate, alert_id, runId, { state: "purged" });
  await refreshSummary(gate, body, record, () => ({ alert_id, state: "purged" }));
  await gate.enqueue({ type: "erase", runId });
}

async function purgeClean(gate: Gate, file: string): Promise<void> {
  const belongs = ({ key }: StoredObject): boolean => key === file;
  await eraseAll(gate.clean, (await collect(gate.clean.versions(file))).filter(belongs));
}

async function eraseAll(store: ObjectStore, objects: StoredObject[]): Promise<void> {
  await inParallel(objects, ({ key, versionId }) => store.delete(key, versionId));
}
