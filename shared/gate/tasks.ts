import { announce } from "../alerts/announce.ts";
import { raise } from "../alerts/raise.ts";
import { oneLine } from "../alerts/text.ts";
import { Busy } from "../ledger/errors.ts";
import { digest } from "../ledger/keys.ts";
import { loadRun } from "../ledger/runs.ts";
import { Refusal } from "../refusal.ts";
import { now } from "../time.ts";
import { carryOn, reopen } from "./advance.ts";
import { classify, fileDelivery, folderOf } from "./delivery.ts";
import { eraseCopies } from "./erase-values.ts";
import { CHECK_FAILED } from "./examine.ts";
import { folderDelivery, noteMarker } from "./folders.ts";
import { placeByName } from "./placement.ts";
import { applyDecision } from "./review.ts";
import { rescore } from "./suppress.ts";
import type { Gate, Landed, Task } from "./types.ts";
import { describeError, newWork, type Work, workKey } from "./work.ts";

/**
 * Does one task. If it throws, deliver the task again.
 * @throws Busy where nothing failed, but another worker was in the way.
 */
export async function handleTask(gate: Gate, task: Task): Promise<void> {
  switch (task.type) {
    case "landed":
      return handleLanded(gate, task);
    case "folder": {
      const delivery = await folderDelivery(gate, task);
      return delivery && carryOn(gate, delivery.runId, newWork(delivery));
    }
    case "resume":
      return carryOn(gate, task.runId);
    case "supersede":
      return reopen(gate, task.runId, ({ moved }) => (moved === "held" ? { superseded: true } : undefined));
    case "erase":
      return eraseCopies(gate, task.runId);
    case "rescore":
      return rescore(gate, task);
    case "review":
      // Someone else decided in the meantime, and their decision stands.
      return applyDecision(gate, task).catch((error) => {
        if (!(error instanceof Refusal)) throw error;
      });
  }
}

async function handleLanded(gate: Gate, task: Landed): Promise<void> {
  const kind = classify(gate, task.key);
  if (kind === "ignored" || kind === "temporary") return;
  if (kind === "marker") return noteMarker(gate, task.key);
  if (kind === "part") return gate.enqueue({ type: "folder", folder: folderOf(task.key) }, gate.settings.quietPeriod);
  const work = await workFor(gate, task);
  if (work) await carryOn(gate, work.delivery.runId, work);
}

/** Without versions, an object that was overwritten or deleted has left nothing to judge or to name. */
async function workFor(gate: Gate, task: Landed): Promise<Work | undefined> {
  const object = await gate.landing.head(task.key, task.versionId);
  const overwritten = !task.versionId && task.etag !== undefined && task.etag !== object?.etag;
  if (object && !overwritten) return newWork(fileDelivery(object));
  if (!task.versionId) return undefined;
  const { key, versionId, etag = "" } = task;
  return { ...newWork(fileDelivery({ key, versionId, etag, size: 0, lastModified: now() })), erased: true };
}

/**
 * Takes a task that has exhausted its retries, and makes of it a recorded, alerted failure: a file not yet published
 * is held. It throws only if even that cannot be done.
 */
export async function handleDeadLetter(gate: Gate, task: Task): Promise<void> {
  let error: unknown;
  try {
    return await handleTask(gate, task);
  } catch (thrown) {
    if (thrown instanceof Busy) throw thrown;
    error = thrown;
  }
  const work = await abandonedWork(gate, task);
  try {
    if (work) return await carryOn(gate, work.delivery.runId, work, { abandoned: true, error: describeError(error) });
  } catch (thrown) {
    if (thrown instanceof Busy) throw thrown;
  }
  await reportStuck(gate, task, describeError(error));
}

async function abandonedWork(gate: Gate, task: Task): Promise<Work | undefined> {
  if (task.type === "resume") return (await gate.ledger.get<Work>(workKey(task.runId)))?.doc;
  if (task.type === "folder") {
    const delivery = await folderDelivery(gate, task).catch(() => undefined);
    return delivery && newWork(delivery);
  }
  if (task.type !== "landed" || classify(gate, task.key) !== "data") return undefined;
  // A run needs the object's time to take its place among the key's versions. Without it, only an alert is honest.
  return workFor(gate, task).catch(() => undefined);
}

/** What is stuck stays listed as unfinished, or is found again in the landing bucket, so the sweep keeps trying it. */
async function reportStuck(gate: Gate, task: Task, error: string): Promise<void> {
  const run = "runId" in task ? (await loadRun(gate.ledger, task.runId)).body?.run : undefined;
  const key = run?.file ?? ("key" in task ? task.key : "folder" in task ? task.folder : "");
  const { dataset, contract } = placeByName(gate, key);
  const message = oneLine(`Weir could not finish its work${key && ` on ${key}`}: ${error}`, 1200);
  const id = digest(JSON.stringify(task));
  const alertId = await raise(gate, {
    ...{ id, finding: CHECK_FAILED, severity: "HIGH", action: "WARN", message, details: [message] },
    dataset: "dataset" in task ? task.dataset : (run?.dataset ?? dataset),
    owners: contract.owners,
    arrivedAt: now(),
  });
  await announce(gate, alertId, id);
}
