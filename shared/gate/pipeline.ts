/**
 * The pipeline takes a delivery from the landing bucket to the clean bucket or to quarantine.
 *
 *   receive   judge     publish, or quarantine   record    notify    finish
 *   --------|---------|------------------------|---------|---------|---------|--> done
 *   name      store     copy the bytes           history,  alerts    tags, events,
 *   the run   verdict                            status              results table
 *           ^ the worker takes the run's lease                               ^ and gives it up
 *
 * The run's progress is stored when the lease is taken and when it is given up, after a failure too. A retry starts at
 * the stored step. A worker that crashes stores nothing, so the retry repeats the steps that it had done. Every step
 * must therefore be safe to repeat.
 * A small file that passes at its first attempt takes the same steps, but overlaps them: see `steps/shortcut.ts`.
 * A decision on a held file sends its run through the same steps again.
 */

import { Busy } from "../ledger/errors.ts";
import { saveReview } from "../ledger/reviews.ts";
import { loadRun, type RunRecord } from "../ledger/runs.ts";
import { type HeadStart, withHeadStart } from "./state/head-start.ts";
import type { WorkingCopy } from "./state/lease.ts";
import {
  newProgress,
  outcomeOf,
  type RunProgress,
  type StepResult,
  type Trigger,
  withProgress,
} from "./state/progress.ts";
import { finish } from "./steps/finish.ts";
import { judge } from "./steps/judge.ts";
import { notify } from "./steps/notify.ts";
import { publish } from "./steps/publish.ts";
import { quarantine } from "./steps/quarantine.ts";
import { type ArrivalTask, receive } from "./steps/receive.ts";
import { record } from "./steps/record.ts";
import { isRoutine, takeShortcut } from "./steps/shortcut.ts";
import type { Gate } from "./types.ts";

const NO_RECORD: RunRecord = { samples: [], reviews: [] };

/** Runs the pipeline on the delivery that an event names, if it names one. */
export async function start(gate: Gate, task: ArrivalTask): Promise<void> {
  const received = await receive(gate, task);
  if (!received) return;
  const { delivery } = received;
  await withHeadStart(gate, delivery, (headStart) => {
    const work = (working: WorkingCopy<RunProgress>): Promise<void> =>
      working.doc === received ? runSteps(gate, working, NO_RECORD, headStart) : continueRun(gate, working);
    return withProgress(gate, delivery.runId, (stored = received) => unlessDone(stored), work, received);
  });
}

/** Continues a run that is waiting or was interrupted. */
export function resume(gate: Gate, runId: string): Promise<void> {
  return runFrom(gate, runId, (stored) => stored);
}

/**
 * Sends a finished run through the pipeline again, for the reason that `chooseTrigger` returns.
 * If it returns nothing, the run is only resumed.
 * @throws Busy if the run had not yet sent its alerts. It is resumed instead, and the caller should try again.
 */
export async function reopen(
  gate: Gate,
  runId: string,
  chooseTrigger: (stored: RunProgress) => Trigger | undefined,
): Promise<void> {
  let isPostponed = false;
  await runFrom(gate, runId, (stored) => {
    const trigger = stored && chooseTrigger(stored);
    if (!trigger) return stored;
    // Starting over before the notify step has run would lose the alert on a blocked file.
    isPostponed = stored.step.name !== "finish" && stored.step.name !== "done";
    return isPostponed ? stored : { ...newProgress(stored.delivery, trigger), quarantined: stored.quarantined };
  });
  if (isPostponed) throw new Busy("The run had steps left, which had to come first; try again");
}

/** Ends a run whose retries are exhausted. A file that is not yet published is judged again, and held with the error. */
export function giveUp(gate: Gate, received: RunProgress, error: string): Promise<void> {
  return runFrom(gate, received.delivery.runId, (stored = received) => ({
    ...stored,
    step: stored.step.name === "publish" ? { name: "judge" } : stored.step,
    gaveUpWith: error,
  }));
}

/**
 * Takes the run's lease and runs its remaining steps. `choose` gets the stored progress, if there is any, and returns
 * the progress to start from. If it returns nothing, or a finished run, the run is left alone.
 */
function runFrom(gate: Gate, runId: string, choose: (stored?: RunProgress) => RunProgress | undefined): Promise<void> {
  return withProgress(
    gate,
    runId,
    (stored) => unlessDone(choose(stored)),
    (working) => continueRun(gate, working),
  );
}

const unlessDone = (progress?: RunProgress): RunProgress | undefined =>
  progress?.step.name === "done" ? undefined : progress;

async function continueRun(gate: Gate, working: WorkingCopy<RunProgress>): Promise<void> {
  const { delivery, trigger } = working.doc;
  if (trigger.type === "review") {
    await saveReview(gate.ledger, { ...trigger.review, outcome: outcomeOf(working.doc) ?? "pending" });
  }
  await runSteps(gate, working, await loadRun(gate.ledger, delivery.runId));
}

async function runSteps(
  gate: Gate,
  working: WorkingCopy<RunProgress>,
  stored: RunRecord,
  headStart?: HeadStart,
): Promise<void> {
  let run = stored;
  while (working.doc.step.name !== "done") {
    const { next, quarantined = working.doc.quarantined, ...written } = await runStep(gate, working, run, headStart);
    working.doc = { ...working.doc, step: next, quarantined };
    run = { ...run, ...written };
    // The judge step is waiting for a related file or for Athena.
    if (next.name === "judge") {
      return gate.enqueue({ type: "resume", runId: working.doc.delivery.runId }, gate.settings.pollInterval);
    }
  }
}

async function runStep(
  gate: Gate,
  working: WorkingCopy<RunProgress>,
  run: RunRecord,
  headStart?: HeadStart,
): Promise<StepResult> {
  const progress = working.doc;
  const { step } = progress;
  const { body } = run;
  // The body holds the verdict. Every later step acts on one, so a run without it is judged, whatever its step.
  if (!body) return judge(headStart?.gate ?? gate, progress, undefined, headStart);
  switch (step.name) {
    case "judge":
      return judge(gate, progress, body);
    case "publish":
      return headStart && isRoutine(body) ? takeShortcut(working, body, headStart) : publish(gate, progress);
    case "quarantine":
      return quarantine(gate, progress);
    case "record":
      return record(gate, progress, step, { ...run, body });
    case "notify":
      return notify(gate, progress, step, { ...run, body });
    case "finish":
      return finish(gate, working, step, body);
    case "done":
      return { next: step };
  }
}
