/** What a worker does with each task from the queue, and with a task that keeps failing. */

import { raiseAlert } from "../alerts/raise.ts";
import { sendDueNotices } from "../alerts/send.ts";
import { classify } from "../gate/deliveries/classify.ts";
import { placeByName } from "../gate/deliveries/placement.ts";
import { noteExpiry } from "../gate/parts/reruns.ts";
import { giveUp, reopen, resume, start } from "../gate/pipeline.ts";
import { loadProgress, outcomeOf, type RunProgress } from "../gate/state/progress.ts";
import { receive } from "../gate/steps/receive.ts";
import type { Gate, Task } from "../gate/types.ts";
import { Busy } from "../ledger/errors.ts";
import { digest } from "../ledger/keys.ts";
import { loadRun } from "../ledger/runs.ts";
import { addressOf } from "../model/object-store.ts";
import { CHECK_FAILED } from "../model/result.ts";
import { decideOnBatch } from "../review/bulk-decisions.ts";
import { applyDecision, giveUpDecision } from "../review/decisions.ts";
import { eraseCopies } from "../review/erase-values.ts";
import { eraseKey } from "../review/purge.ts";
import { rescore } from "../review/suppress.ts";
import { describeError, Refusal } from "../util/errors.ts";
import { oneLine } from "../util/text.ts";
import { now } from "../util/time.ts";

/**
 * Does one task. If it throws, deliver the task again.
 * @throws Busy if nothing failed, but another worker was in the way.
 */
export async function handleTask(gate: Gate, task: Task): Promise<void> {
  switch (task.type) {
    case "landed":
    case "folder":
      return start(gate, task);
    case "expired":
      return noteExpiry(gate, task);
    case "resume":
      return resume(gate, task.runId);
    case "supersede":
      return reopen(gate, task.runId, (run) => (outcomeOf(run) === "held" ? { type: "superseded" } : undefined));
    case "erase":
      return eraseCopies(gate, task.runId);
    case "rescore":
      return rescore(gate, task);
    case "purge":
      return eraseKey(gate, task.key, task.signature);
    case "review_batch":
      return decideOnBatch(gate, task);
    case "review":
      // A refusal means that someone else decided in the meantime. Their decision stands, and this one is on record.
      return applyDecision(gate, task).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
      });
  }
}

/**
 * Tries a task whose retries are exhausted once more. If it fails again, a file that is not yet published is held, and
 * anything else is reported in an alert. It throws only if even that cannot be done.
 */
export async function handleDeadLetter(gate: Gate, task: Task): Promise<void> {
  try {
    await handleTask(gate, task);
  } catch (error) {
    if (error instanceof Busy) throw error;
    await abandon(gate, task, describeError(error));
  }
}

async function abandon(gate: Gate, task: Task, error: string): Promise<void> {
  if (task.type === "review") await giveUpDecision(gate, task, error);
  const progress = await runOfTask(gate, task);
  try {
    if (progress) return await giveUp(gate, progress, error);
  } catch (thrown) {
    if (thrown instanceof Busy) throw thrown;
  }
  await reportStuck(gate, task, error);
}

async function runOfTask(gate: Gate, task: Task): Promise<RunProgress | undefined> {
  if (task.type === "resume") return loadProgress(gate.ledger, task.runId);
  const isDelivery = task.type === "landed" && classify(gate, task.key) === "data";
  // A run needs the object's time, to be ordered among its key's versions. If that cannot be read, there is no run.
  return isDelivery ? receive(gate, task).catch(() => undefined) : undefined;
}

function keyOfTask(task: Task): string {
  if ("key" in task) return task.key;
  return task.type === "folder" ? task.folder : "";
}

/** The sweep finds other work among unfinished runs or in the landing bucket, but it cannot know what a person asked. */
function impactOf(task: Task): string {
  if (!("signature" in task))
    return "Weir keeps trying. Until it succeeds, the clean bucket and the dashboard may be out of date.";
  const asked = task.type === "purge" ? "purge" : task.decision.type;
  return `The ${asked} that ${task.signature.by} asked for may be unfinished. Fix the cause, then ask for it again.`;
}

/** Only alerts. */
async function reportStuck(gate: Gate, task: Task, error: string): Promise<void> {
  const run = "runId" in task ? (await loadRun(gate.ledger, task.runId)).body?.run : undefined;
  const key = run?.file ?? keyOfTask(task);
  const { dataset, contract } = placeByName(gate, key);
  const message = oneLine(`Weir could not finish its work${key && ` on ${key}`}: ${error}`, 1200);
  const id = digest(JSON.stringify(task));
  const alertId = await raiseAlert(gate, {
    id,
    dataset: "dataset" in task ? task.dataset : (run?.dataset ?? dataset),
    finding: CHECK_FAILED,
    severity: "HIGH",
    action: "WARN",
    message,
    details: [message],
    impact: impactOf(task),
    location: key ? addressOf(gate.landing, key) : undefined,
    owners: contract.owners,
    arrivedAt: now(),
  });
  await sendDueNotices(gate, alertId, id);
}
