import type { Contract } from "../contract/types.ts";
import { warmUp } from "../engine/database.ts";
import type { Measurement } from "../engine/types.ts";
import { stageIdentity } from "../ledger/stage.ts";
import { knownDateFormats } from "../monitors/run.ts";
import { ObjectGone } from "../storage/types.ts";
import { SECOND } from "../time.ts";
import { fileFailure } from "../verdict/decide.ts";
import type { Run } from "../verdict/types.ts";
import { awaited, download, failedForWantOf, fetchCompanions, fingerprint, locateCompanions } from "./companions.ts";
import { claimContent } from "./concurrent-repeats.ts";
import { bytesOf, type Source, stillThere } from "./delivery.ts";
import { type Judgement, judge, judgeMeasurement, recall, type Subject } from "./judge.ts";
import { candidatesIn, chooseDataset } from "./placement.ts";
import { removeEvidence, writeEvidence } from "./quarantine.ts";
import { withScratch } from "./scratch.ts";
import { subjectOf } from "./subject.ts";
import type { Gate } from "./types.ts";
import { heldSource, type Work } from "./work.ts";

/** The id of the result of a file that Weir itself failed on. `weir redrive` checks such files again. */
export const CHECK_FAILED = "check_failed";

/** One death may be bad luck, and so may two. */
const MAX_DEATHS = 3;
/** Kept back from the engine, to record the verdict and act on it. */
const TIME_TO_ACT = 60 * SECOND;

const UNCLAIMED = fileFailure(
  "unclaimed",
  "No contract claims this file, and the stage holds such files. Give it a contract, then recheck it",
);

export const isHeld = (run: Run): boolean => run.action === "BLOCK" && run.mode === "enforce";

export async function subjectOfWork(gate: Gate, { delivery }: Work): Promise<Subject & { problem?: string }> {
  const { runId, key, landedAt, objects } = delivery;
  const firstKey = objects[0]?.key ?? key;
  const { candidates, problem } = candidatesIn(gate, firstKey);
  const placement = await chooseDataset(gate, candidates, firstKey, landedAt);
  const arrival = { runId, file: key, bytes: bytesOf(objects), arrivedAt: landedAt, placement };
  const subject = await subjectOf(gate, arrival);
  const isUnclaimed = gate.settings.unclaimed === "hold" && placement.contractName === null && !problem;
  return {
    ...subject,
    problem,
    findings: [...(isUnclaimed ? [UNCLAIMED] : []), ...(subject.findings ?? [])],
    claimContent: (observation) => claimContent(gate, placement.dataset, observation),
  };
}

/** Gives the verdict on a landed delivery, unless it has to wait or its bytes are gone. It may update `work`. */
export async function examine(
  gate: Gate,
  work: Work,
  subject: Subject & { problem?: string },
): Promise<Judgement | "waiting" | "gone"> {
  if (work.erased) return "gone";
  if (subject.problem) return unmeasured(subject, CHECK_FAILED, subject.problem);
  if (work.abandoned) {
    // Even where Weir only observes: what failed may be the publishing itself.
    const contract: Contract = { ...subject.placement.contract, mode: "enforce" };
    const message = `Every attempt to check and publish it failed, the last with ${work.error}`;
    return unmeasured({ ...subject, placement: { ...subject.placement, contract } }, CHECK_FAILED, message);
  }
  if (work.deaths >= MAX_DEATHS) {
    const message = `Checking it stopped the function ${work.deaths} times, by running out of memory or time`;
    return unmeasured(subject, CHECK_FAILED, message);
  }
  const source = work.review ? await heldSource(gate, work) : { store: gate.landing, objects: work.delivery.objects };
  if (!source) return "gone";
  try {
    return await withScratch((scratch) => measureAndJudge(gate, work, subject, source, scratch));
  } catch (error) {
    // It may have been a companion that changed, which is worth another try.
    if (error instanceof ObjectGone) return (await stillThere(source.store, source.objects)) ? "waiting" : "gone";
    throw error;
  }
}

function unmeasured(subject: Subject, id: string, message: string): Promise<Judgement> {
  const measurement: Measurement = { rowCount: null, columns: [], results: [fileFailure(id, message)] };
  return judgeMeasurement(subject, measurement, 0);
}

async function measureAndJudge(
  gate: Gate,
  work: Work,
  subject: Subject,
  source: Source,
  scratch: string,
): Promise<Judgement | "waiting"> {
  const { contract } = subject.placement;
  const located = await locateCompanions(gate, contract, subject.file);
  const late = awaited(located, work.delivery);
  if (late.some(({ found }) => !found) || (late.length > 0 && work.failedAgainst === fingerprint(late)))
    return "waiting";
  const [companions, { hashKey }] = await Promise.all([fetchCompanions(located, scratch), stageIdentity(gate.ledger)]);
  const mustWait = (run: Run): boolean => failedForWantOf(late, run, contract);

  async function leaveEvidence(run: Run, rows?: Parameters<typeof writeEvidence>[2]): Promise<void> {
    if (mustWait(run)) return;
    if (work.review) await removeEvidence(gate, run.run_id);
    if (isHeld(run)) await writeEvidence(gate, run, rows);
  }

  let judgement: Judgement;
  if (bytesOf(source.objects) <= gate.settings.maxLocalBytes) {
    // A session that ran a rule's SQL is not reused, so the next one starts while the file downloads.
    warmUp();
    judgement = await judge({
      ...subject,
      files: (await download(source, scratch, "data")).map((file, index) => ({
        ...file,
        name: work.delivery.objects[index]?.key ?? file.name,
      })),
      companions,
      hashKey,
      deadline: gate.deadline() - TIME_TO_ACT,
      whileLoaded: (run, inspection) => leaveEvidence(run, { inspection, scratch }),
    });
  } else if (gate.remote) {
    const { runId, arrivedAt } = subject;
    const step = await gate.remote({
      ...{ runId, arrivedAt, contract, companions, hashKey },
      store: source.store,
      files: source.objects,
      knownDateFormats: knownDateFormats(await recall(subject)),
      progress: work.progress,
    });
    work.progress = "progress" in step ? step.progress : undefined;
    if (!("measurement" in step)) return "waiting";
    judgement = await judgeMeasurement(
      subject,
      step.measurement,
      Date.now() - Date.parse(work.review?.at ?? arrivedAt),
    );
    await leaveEvidence(judgement.run);
  } else {
    const limit = gate.settings.maxLocalBytes;
    return unmeasured(
      subject,
      "size",
      `It has ${subject.bytes} bytes, over the size limit of ${limit} without Athena.`,
    );
  }
  if (!mustWait(judgement.run)) return judgement;
  work.failedAgainst = fingerprint(late);
  return "waiting";
}
