/** Decisions on many held files at once: those of an alert, and those that Weir failed to check. */

import { randomUUID } from "node:crypto";
import { heldRunIds } from "../alerts/resolve.ts";
import { loadProgress } from "../gate/state/progress.ts";
import type { Gate, TaskOf } from "../gate/types.ts";
import { digest } from "../ledger/keys.ts";
import { walkListing } from "../ledger/listing.ts";
import { loadRun } from "../ledger/runs.ts";
import {
  type Alert,
  type BulkOutcome,
  MAX_DECISIONS_IN_REQUEST,
  type Review,
  type RunDecision,
  type Signature,
} from "../model/records.ts";
import { CHECK_FAILED, OUT_OF_RESOURCES } from "../model/result.ts";
import { restartSearch } from "../sweeps/unseen-files.ts";
import { chunks, collect } from "../util/collections.ts";
import { Refusal } from "../util/errors.ts";
import { inParallel } from "../util/parallel.ts";
import { now } from "../util/time.ts";
import {
  fitsInRequest,
  INLINE_FILES,
  queueDecision,
  recordOf,
  refuse,
  type Shown,
  submit,
  taskFor,
  toReview,
} from "./decisions.ts";
import { type FoundRun, getAlert } from "./queries.ts";

type BatchTask = TaskOf<"review_batch">;

/** Their ids fit in one queue message with room to spare. */
const RUNS_PER_BATCH = 1000;

/** Decides on the files of an alert that the person was shown, and records what came of each. */
export async function reviewAlert(
  gate: Gate,
  alertId: string,
  decision: RunDecision,
  signature: Signature,
  shown: Shown = {},
): Promise<BulkOutcome> {
  const alert = await getAlert(gate, alertId);
  const runIds = shown.runs ? [...new Set(shown.runs)] : await heldRunIds(gate, alertId);
  if (runIds.length === 0) throw new Refusal("conflict", `Alert ${alertId} holds no file.`);
  if (runIds.length > MAX_DECISIONS_IN_REQUEST) {
    await queueBatches(gate, alert, runIds, { decision, signature, checkedAt: shown.checked_at ?? now() });
    return { files: runIds.length, queued: true, reviews: [] };
  }
  const runs = await inParallel(runIds, async (runId) => {
    const { body, summary, ...record } = await loadRun(gate.ledger, runId);
    if (body && summary && (!shown.runs || summary.alert_id === alertId)) return { ...record, body, summary };
    // Another team's run gets the same answer as one that does not exist.
    throw new Refusal("conflict", `Run ${runId} does not belong to alert ${alertId}.`);
  });

  // So many are queued unseen, and the worker refuses any that cannot be decided on.
  const isBulk = runs.length > INLINE_FILES;
  const progress = isBulk ? [] : await inParallel(runIds, (runId) => loadProgress(gate.ledger, runId));
  const deliveries = progress.flatMap((each) => each?.delivery ?? []);
  const mayBeInline = fitsInRequest(decision, deliveries);
  async function decideOn(found: FoundRun): Promise<Review> {
    const { summary } = found;
    const task = taskFor(summary.run_id, decision, signature);
    const recorded = async (): Promise<Review> =>
      recordOf(await loadRun(gate.ledger, task.runId), task) ?? toReview(task, summary);
    try {
      if (isBulk) return await queueDecision(gate, task, found, shown.checked_at ?? summary.checked_at);
      await submit(gate, task, shown, mayBeInline);
      return await recorded();
    } catch (error) {
      // Releasing one version of a key supersedes the older ones, which are then refused. Go on with the rest.
      if (!(error instanceof Refusal)) throw error;
      return refuse(gate, await recorded(), error.message);
    }
  }
  const reviews = await inParallel(runs, decideOn, isBulk || !mayBeInline ? undefined : 1);
  const accepted = reviews.filter(({ outcome }) => outcome !== "refused");
  if (accepted.length === 0) throw new Refusal("conflict", reviews[0]?.refusal ?? "");
  return { files: accepted.length, queued: accepted.some(({ outcome }) => outcome === "pending"), reviews };
}

/** Checks again every file that is held because Weir itself failed on it, and has the sweep look for missed files. */
export async function redrive(gate: Gate, signature: Signature): Promise<{ files: number }> {
  await restartSearch(gate);
  const unresolved = await collect(
    walkListing<Alert>(gate.ledger, "alert", { facet: { name: "state", values: ["open", "acknowledged"] } }),
  );
  const failures = unresolved.filter(({ doc }) => doc.finding === CHECK_FAILED || doc.finding === OUT_OF_RESOURCES);
  const counts = await inParallel(failures, async ({ doc: alert }) => {
    const runIds = await heldRunIds(gate, alert.alert_id);
    await queueBatches(gate, alert, runIds, { decision: { type: "recheck" }, signature, checkedAt: now() });
    return runIds.length;
  });
  return { files: counts.reduce((sum, count) => sum + count, 0) };
}

async function queueBatches(
  gate: Gate,
  { alert_id: alertId, dataset }: Alert,
  runIds: string[],
  decided: Pick<BatchTask, "decision" | "signature" | "checkedAt">,
): Promise<void> {
  const task = { type: "review_batch", alertId, dataset, batchId: randomUUID(), ...decided } as const;
  await inParallel(chunks(runIds, RUNS_PER_BATCH), (batch) => gate.enqueue({ ...task, runIds: batch }));
}

/** Records and queues the decision on each run of a batch. Safe to repeat. */
export async function decideOnBatch(gate: Gate, batch: BatchTask): Promise<void> {
  await inParallel(batch.runIds, async (runId) => {
    const { body, summary, ...record } = await loadRun(gate.ledger, runId);
    // The right to decide was checked for the alert, so it covers no other run.
    if (!body || summary?.alert_id !== batch.alertId) return;
    const task = { ...taskFor(runId, batch.decision, batch.signature), reviewId: digest(batch.batchId, runId) };
    await queueDecision(gate, task, { ...record, body, summary }, batch.checkedAt);
  });
}
