/**
 * The judge step gets a verdict and stores it, before anything is copied. `judging/` only reads; the writes that a
 * verdict needs are all called from here: `assignDataset`, `claimContent`, `storeEvidence`, `storeGoodRows`
 * and `storeVerdict`.
 */

import { hasEnteredHistory } from "../../ledger/history.ts";
import type { RunBody } from "../../ledger/runs.ts";
import type { LoadedFile } from "../../measure/types.ts";
import { ObjectGone } from "../../model/object-store.ts";
import { isHeld, type Run } from "../../model/run.ts";
import { withScratch } from "../../util/temporary.ts";
import { assignDataset } from "../deliveries/assign-dataset.ts";
import { classify } from "../deliveries/classify.ts";
import { arrivalOf, type DeliverySource, hasParts, stillThere } from "../deliveries/delivery.ts";
import { candidatesIn } from "../deliveries/placement.ts";
import { failedOnAwaited, versionsOf } from "../judging/companions.ts";
import { conclude, concludeAfterTwin, type Judgement, passesAsNew, type Subject } from "../judging/judgement.ts";
import { measureDelivery } from "../judging/measure-delivery.ts";
import { deliverySubject } from "../judging/subject.ts";
import { judgeUnread, UNCHECKED, unjudgedRun } from "../judging/unread.ts";
import { claimContent } from "../state/content-claims.ts";
import { storeGoodRows } from "../state/good-rows.ts";
import type { HeadStart } from "../state/head-start.ts";
import { type RunProgress, reviewOf, type Step, type StepResult, sourceOf, type Waiting } from "../state/progress.ts";
import { removeEvidence, writeFailedCsv, writeFailedRows, writeReport } from "../state/quarantine-files.ts";
import { restorePointer, storeVerdict } from "../state/runs.ts";
import { isPublished } from "../state/versions.ts";
import type { Gate } from "../types.ts";

type Attempt = (Judgement & Pick<RunBody, "goodRows">) | { waiting: Waiting } | "gone";

/** `stored` is the run's verdict, if it has one already. */
export async function judge(
  gate: Gate,
  progress: RunProgress,
  stored?: RunBody,
  headStart?: HeadStart,
): Promise<StepResult> {
  const { delivery } = progress;
  const review = reviewOf(progress);
  const recheckId = review?.type === "recheck" ? review.id : undefined;
  if (stored && (await stillStands(gate, progress, stored, recheckId))) {
    if (progress.trigger.type === "landed") await restorePointer(gate, stored);
    return { next: stepAfter(progress, stored) };
  }

  const firstKey = delivery.job?.placeAs ?? delivery.objects[0]?.key ?? delivery.key;
  const { candidates, problem } = candidatesIn(gate, firstKey);
  const placement = await assignDataset(gate, candidates, firstKey, arrivalOf(delivery));
  const subject = await deliverySubject(gate, delivery, placement, problem);
  if (headStart) subject.history = headStart.history;

  async function store(verdict: Pick<Judgement, "run">): Promise<StepResult> {
    const body = await storeVerdict(gate, subject, verdict, { recheckId, isNew: headStart !== undefined });
    return { next: stepAfter(progress, body), body };
  }

  const kind = hasParts(delivery) ? "data" : classify(gate, delivery.key);
  if (kind === "sidecar" || kind === "pass through" || kind === "not data")
    return store({ run: unjudgedRun(subject, kind) });
  const attempt = await judgeDelivery(gate, progress, subject, problem, headStart);
  if (attempt === "gone") {
    return stored ? { next: stepAfter(progress, stored) } : store({ run: unjudgedRun(subject, "gone") });
  }
  return "waiting" in attempt ? { next: { name: "judge", ...attempt.waiting } } : store(attempt);
}

/** A retry acts on the stored verdict, and never judges again. There are two exceptions. */
async function stillStands(gate: Gate, progress: RunProgress, stored: RunBody, recheckId?: string): Promise<boolean> {
  if (recheckId && recheckId !== stored.recheckId) return false;
  // A file that passed but could never be copied is held instead, so that a person sees it.
  const { run, observation } = stored;
  if (progress.gaveUpWith === undefined || isHeld(run)) return true;
  if (await isPublished(gate, progress.delivery)) return true;
  // It may have been copied and then replaced by a newer version.
  return observation !== undefined && hasEnteredHistory(gate.ledger, run.dataset, observation);
}

/** Chooses where the delivery goes, by its verdict and by any decision on it. */
function stepAfter(progress: RunProgress, { run, observation, goodRows }: RunBody): Step {
  const decision = reviewOf(progress)?.type;
  if (!observation && run.results[0]?.id === UNCHECKED) return { name: "publish" };
  if (!observation) return { name: "record", outcome: run.results[0]?.id === "gone" ? "gone" : "skipped" };
  if (progress.trigger.type === "superseded") return { name: "record", outcome: "superseded" };
  if (decision === "reject") return { name: "record", outcome: "rejected" };
  if (isHeld(run) && decision !== "release") return { name: "quarantine" };
  return { name: "publish", ...(goodRows && { goodRows }) };
}

async function judgeDelivery(
  gate: Gate,
  progress: RunProgress,
  subject: Subject,
  problem?: string,
  headStart?: HeadStart,
): Promise<Attempt> {
  if (progress.trigger.type === "erased") return "gone";
  const unread = await judgeUnread(gate, progress, subject, problem);
  if (unread) return unread;
  const source = await sourceOf(gate, progress);
  if (!source) return "gone";
  try {
    return await withScratch((scratch) =>
      judgeBytes(gate, progress, subject, { ...source, downloaded: headStart?.files }, scratch),
    );
  } catch (error) {
    if (!(error instanceof ObjectGone)) throw error;
    // If the delivery is still there, it was a related file that changed, so try again.
    return (await stillThere(source.store, source.objects)) ? { waiting: waitingOf(progress) } : "gone";
  }
}

const waitingOf = ({ step }: RunProgress): Waiting => (step.name === "judge" ? step : {});

async function judgeBytes(
  gate: Gate,
  progress: RunProgress,
  subject: Subject,
  source: DeliverySource,
  scratch: string,
): Promise<Attempt> {
  const reviewedAt = reviewOf(progress)?.at;
  const request = { subject, source, scratch, waiting: waitingOf(progress), reviewedAt, crashes: progress.crashes };
  const found = await measureDelivery(gate, progress.delivery, request);
  if ("waiting" in found) return found;
  const { measured, awaited, file } = found;
  try {
    let judgement = conclude(subject, measured);
    const { dataset, contract } = subject.placement;
    const twin = passesAsNew(judgement) && (await claimContent(gate, dataset, judgement.observation));
    if (twin) judgement = await concludeAfterTwin(subject, measured, twin);

    if (failedOnAwaited(awaited, judgement.run, contract)) {
      return { waiting: { failedAgainst: versionsOf(awaited), exhausted: request.waiting.exhausted } };
    }
    if (found.isTooLarge) return judgement;
    const run = await storeEvidence(gate, progress, judgement.run, scratch, file);
    const goodRows = judgement.copies && (await storeGoodRows(gate, run.run_id, source, judgement.copies));
    return { ...judgement, run, goodRows };
  } finally {
    await file?.close();
  }
}

/** Puts a run's failed rows, and a held file's report, in quarantine. Returns the run with the place of the rows. */
async function storeEvidence(
  gate: Gate,
  { trigger }: RunProgress,
  judged: Run,
  scratch: string,
  file?: LoadedFile,
): Promise<Run> {
  // The evidence of the earlier verdict must not be taken for this one's.
  if (trigger.type === "review") await removeEvidence(gate, judged.run_id);
  const run = file ? await writeFailedCsv(gate, judged, file, scratch) : judged;
  if (!isHeld(run)) return run;
  if (file) await writeFailedRows(gate, run.run_id, file, scratch);
  await writeReport(gate, run);
  return run;
}
