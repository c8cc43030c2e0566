/** A person's decisions on runs and alerts: release, reject, recheck, pass a finding, close. */

import { randomUUID } from "node:crypto";
import { toAlert, updateIncident } from "../alerts/incident.ts";
import { removeFromIncident, setIncidentState } from "../alerts/resolve.ts";
import { sendDueNotices } from "../alerts/send.ts";
import { bytesOf, type Delivery } from "../gate/deliveries/delivery.ts";
import { reopen } from "../gate/pipeline.ts";
import { heldSource, loadProgress, outcomeOf, type RunProgress, reviewOf } from "../gate/state/progress.ts";
import { addToHistory, refreshSummary } from "../gate/state/runs.ts";
import type { Gate, TaskOf } from "../gate/types.ts";
import { Busy } from "../ledger/errors.ts";
import { newReview, saveReview } from "../ledger/reviews.ts";
import { loadRun } from "../ledger/runs.ts";
import type { Alert, Review, RunDecision, RunDetail, RunState, RunSummary, Signature } from "../model/records.ts";
import { isFailure } from "../model/result.ts";
import { describeError, Refusal } from "../util/errors.ts";
import { type FoundRun, findRun, getRun } from "./queries.ts";

type ReviewTask = TaskOf<"review">;

/** This much can be done well within an HTTP request, for all its runs together. A larger decision goes to the queue. */
const INLINE_BYTES = 200 * 1024 ** 2;
export const INLINE_FILES = 10;

export function fitsInRequest({ type }: RunDecision, deliveries: Delivery[]): boolean {
  const objects = deliveries.flatMap((delivery) => delivery.objects);
  if (type !== "release") return type === "reject" && objects.length <= INLINE_FILES;
  const removed = deliveries.flatMap(({ job }) => job?.replaces ?? []);
  return objects.length + removed.length <= INLINE_FILES && bytesOf(objects) <= INLINE_BYTES;
}

const PASSED_STATES: RunState[] = ["published", "released", "checked"];

export const taskFor = (runId: string, decision: RunDecision, signature: Signature): ReviewTask => ({
  type: "review",
  runId,
  reviewId: randomUUID(),
  decision,
  signature,
});

export function toReview({ runId, reviewId, decision, signature }: ReviewTask, { dataset, file }: RunSummary): Review {
  return newReview({ ...decision, dataset, file, subject: runId }, signature, reviewId);
}

/** What a person was looking at when they decided. */
export interface Shown {
  /** The `checked_at` of the newest verdict that they saw. */
  checked_at?: string;
  /** The files of an alert that they saw. By default, all that it holds. */
  runs?: string[];
}

/** Decides on one run. With `queued`, the decision is accepted and will be carried out shortly. */
export async function reviewRun(
  gate: Gate,
  runId: string,
  decision: RunDecision,
  signature: Signature,
  shown: Shown = {},
): Promise<{ queued: boolean; run: RunDetail; review_id: string }> {
  const task = taskFor(runId, decision, signature);
  const queued = await submit(gate, task, shown);
  return { queued, run: await getRun(gate, runId), review_id: task.reviewId };
}

/** Carries out a decision now, or queues it. Returns whether it was queued. */
export async function submit(gate: Gate, task: ReviewTask, shown: Shown, mayBeInline = true): Promise<boolean> {
  const { runId, decision } = task;
  const found = await findRun(gate, runId);
  const { summary } = found;
  requireSameVerdict(summary, shown.checked_at);
  if (decision.type === "pass_finding") {
    await passFinding(gate, found, toReview(task, summary));
    return false;
  }
  if (decision.type === "release" && decision.as_normal && PASSED_STATES.includes(summary.state)) {
    await acceptAsNormal(gate, found, toReview(task, summary));
    return false;
  }

  const progress = requireHeld(await loadProgress(gate.ledger, runId), found);
  if (decision.type !== "reject" && !(await heldSource(gate, progress))) {
    throw new Refusal("conflict", `The bytes judged in run ${runId} were changed or deleted. Land the file again.`);
  }
  if (mayBeInline && fitsInRequest(decision, [progress.delivery])) {
    try {
      await applyDecision(gate, task);
      return false;
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
    }
  }
  await queueDecision(gate, task, await findRun(gate, runId), summary.checked_at);
  return true;
}

/** Records a decision as pending before it queues it, so that it is on record whatever becomes of it. */
export async function queueDecision(gate: Gate, task: ReviewTask, found: FoundRun, checkedAt: string): Promise<Review> {
  const begun = recordOf(found, task);
  const review: Review = begun ?? {
    ...toReview(task, found.summary),
    outcome: "pending",
    detail: { checked_at: checkedAt },
  };
  if (!begun) await saveReview(gate.ledger, review);
  try {
    await gate.enqueue(task);
  } catch (error) {
    await giveUpDecision(gate, task, error instanceof Refusal ? error.message : describeError(error));
    throw error;
  }
  return review;
}

export const recordOf = ({ reviews }: Pick<FoundRun, "reviews">, { reviewId }: ReviewTask): Review | undefined =>
  reviews.find(({ id }) => id === reviewId);

export async function refuse(gate: Gate, review: Review, refusal: string): Promise<Review> {
  const refused: Review = { ...review, outcome: "refused", refusal };
  await saveReview(gate.ledger, refused);
  return refused;
}

/** Closes the record of a decision that failed before its run took it up. Once taken up, the sweep finishes it. */
export async function giveUpDecision(gate: Gate, task: ReviewTask, cause: string): Promise<void> {
  const progress = await loadProgress(gate.ledger, task.runId);
  if (progress && reviewOf(progress)?.id === task.reviewId) return;
  const review = recordOf(await loadRun(gate.ledger, task.runId), task);
  if (review?.outcome === "pending") await refuse(gate, review, `Weir could not carry it out: ${cause}`);
}

function requireSameVerdict({ run_id, checked_at }: RunSummary, seenAt: unknown): void {
  if (typeof seenAt !== "string" || checked_at <= seenAt) return;
  throw new Refusal("conflict", `Run ${run_id} is new, or was checked again in the meantime. Look at it first.`);
}

/** @throws Refusal unless the run is held and no other decision on it is under way. */
function requireHeld(progress: RunProgress | undefined, { summary, reviews }: FoundRun): RunProgress {
  const { run_id, state } = summary;
  if (state === "checked") throw new Refusal("conflict", `Run ${run_id} was only checked, so no file is held.`);
  if (state !== "held") {
    const winner = reviews.find(({ outcome }) => outcome === state);
    const who = winner ? ` ${winner.by} decided first.` : "";
    throw new Refusal("conflict", `Run ${run_id} is ${state}, not held.${who}`);
  }
  if (progress && awaitsDecision(progress)) return progress;
  throw new Refusal("conflict", `Run ${run_id} is already being dealt with.`);
}

/** A worker that died after it listed a run as held has left no outcome in the run's progress. */
function awaitsDecision(progress: RunProgress): boolean {
  const outcome = outcomeOf(progress);
  return outcome ? outcome === "held" : progress.trigger.type === "landed";
}

/**
 * Carries out a release, rejection or recheck of a held file. The pipeline records its outcome. Safe to repeat.
 * @throws Refusal if another decision came first, which is recorded too.
 */
export async function applyDecision(gate: Gate, task: ReviewTask): Promise<void> {
  const found = await findRun(gate, task.runId);
  const recorded = recordOf(found, task);
  const review = recorded ?? toReview(task, found.summary);
  const isSettled = recorded !== undefined && recorded.outcome !== "pending";
  try {
    // A run that was only checked has no progress to reopen.
    if (found.summary.state === "checked") requireHeld(undefined, found);
    await reopen(gate, task.runId, (stored) => {
      if (isSettled || reviewOf(stored)?.id === task.reviewId) return undefined;
      requireHeld(stored, found);
      const { outcome, detail, ...decided } = review;
      if (review.type !== "recheck") requireSameVerdict(found.summary, detail?.checked_at);
      return { type: "review", review: decided };
    });
  } catch (error) {
    if (error instanceof Refusal) await refuse(gate, review, error.message);
    throw error;
  }
}

async function passFinding(gate: Gate, found: FoundRun, review: Review): Promise<void> {
  const result = (await getRun(gate, review.subject)).results.find(({ id }) => id === review.finding);
  if (!result) throw new Refusal("not_found", `Run ${review.subject} has no result "${review.finding}".`);
  if (!isFailure(result)) throw new Refusal("conflict", `"${result.id}" is ${result.state}, not breaking.`);
  await saveReview(gate.ledger, review);
  const reviewed = { ...found, reviews: [...found.reviews, review] };
  await refreshSummary(gate, found.body, reviewed, (current = found.summary) => current);
}

/** A file that was not held, as in observe mode, needs no release. It only joins the baseline and leaves its alert. */
async function acceptAsNormal(gate: Gate, { body, summary }: FoundRun, review: Review): Promise<void> {
  if (summary.row_count === null) throw new Refusal("conflict", "A file that could not be read has nothing to teach.");
  const outcome = { state: summary.state, asNormal: true };
  await saveReview(gate.ledger, review);
  await addToHistory(gate, body, outcome);
  if (summary.alert_id) await removeFromIncident(gate, summary.alert_id, summary.run_id, outcome);
}

export async function setAlertState(
  gate: Gate,
  alertId: string,
  state: "acknowledged" | "resolved",
  signature: Signature,
): Promise<Alert> {
  const incident = await setIncidentState(gate, alertId, state, `Closed by ${signature.by}: ${signature.reason}`);
  const type = state === "resolved" ? "resolve" : "acknowledge";
  const review = newReview({ type, dataset: incident.dataset, file: incident.last_file, subject: alertId }, signature);
  await saveReview(gate.ledger, review);
  const acknowledged = { by: review.by, reason: review.reason, at: review.at };
  const signed =
    state === "acknowledged"
      ? await updateIncident(gate.ledger, alertId, (current = incident) => ({ ...current, acknowledged }))
      : incident;
  await sendDueNotices(gate, alertId, review.id);
  return toAlert(signed);
}
