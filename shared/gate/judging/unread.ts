/** The runs of objects that Weir does not read. */

import type { Measurement } from "../../measure/types.ts";
import type { Contract } from "../../model/contract.ts";
import { CHECK_FAILED, fileFailure } from "../../model/result.ts";
import type { Run } from "../../model/run.ts";
import { now } from "../../util/time.ts";
import type { RunProgress } from "../state/progress.ts";
import type { Gate } from "../types.ts";
import { type Judgement, judgeMeasurement, type Subject } from "./judgement.ts";

/** A crash can be a fluke, so a file is held only after this many. */
const MAX_CRASHES = 3;
/** Where there is a remote engine, it takes the file over after this many, and may then crash as often. */
export const CRASHES_BEFORE_REMOTE = 2;

export const describeCrashes = (crashes: number): string =>
  `Checking it stopped the function ${crashes} times, by running out of memory or time`;

/** Why a delivery that exhausted the function is held. `remoteFailure` is absent if there is no remote engine. */
export function describeDeadEnd(exhausted: string, remoteFailure?: string): string {
  const why = remoteFailure ? `so it went to Athena. ${remoteFailure}` : "and this stage has no Athena to take it over";
  return `${exhausted}, ${why}. A larger memorySize may let the function check it`;
}

/** The only result of a file that is passed through. */
export const UNCHECKED = "unchecked";

const UNJUDGED = {
  "pass through": { id: UNCHECKED, message: "The stage passes this file through, so it was published unchecked." },
  "not data": { id: "skipped", message: "This is not a data file, so it was neither checked nor published." },
  sidecar: { id: "skipped", message: "This is another file's sidecar, so it was neither checked nor published." },
  gone: { id: "gone", message: "It was overwritten or deleted before it could be checked." },
};

export function failedMeasurement(id: string, message: string): Measurement {
  return { rowCount: null, columns: [], results: [fileFailure(id, message)] };
}

/**
 * Blocks a delivery that cannot be checked: its contract is in doubt (`problem` says why), its retries are exhausted,
 * or it keeps crashing its worker. Returns nothing for any other delivery.
 */
export async function judgeUnread(
  { remote }: Gate,
  { gaveUpWith, crashes }: RunProgress,
  subject: Subject,
  problem?: string,
): Promise<Judgement | undefined> {
  if (problem) return checkFailed(subject, problem);
  if (gaveUpWith !== undefined) {
    // It is held even in observe mode, because publishing it may be what fails.
    const contract: Contract = { ...subject.placement.contract, mode: "enforce" };
    const enforced = { ...subject, placement: { ...subject.placement, contract } };
    return checkFailed(enforced, `Every attempt to check and publish it failed, the last with ${gaveUpWith}`);
  }
  if (crashes < (remote ? 2 * CRASHES_BEFORE_REMOTE : MAX_CRASHES)) return undefined;
  const crashed = describeCrashes(crashes);
  return checkFailed(subject, remote ? `${crashed}, even with Athena` : describeDeadEnd(crashed));
}

const checkFailed = (subject: Subject, message: string): Promise<Judgement> =>
  judgeMeasurement(subject, failedMeasurement(CHECK_FAILED, message), 0);

/** The run of an object that gets no verdict. */
export function unjudgedRun(subject: Subject, reason: keyof typeof UNJUDGED): Run {
  const { id, message } = UNJUDGED[reason];
  const { runId, file, bytes, arrivedAt, placement } = subject;
  return {
    run_id: runId,
    dataset: placement.dataset,
    file,
    action: "LOG",
    severity: "LOW",
    batch_status: "PASS",
    score: 100,
    checks: { ran: 0, learning: 0 },
    contract: placement.contractName,
    row_count: null,
    bytes,
    at: placement.datedAt ?? arrivedAt,
    arrived_at: arrivedAt,
    checked_at: now(),
    duration_ms: 0,
    mode: "enforce",
    backfill: false,
    columns: [],
    results: [{ ...fileFailure(id, message), state: "exception", severity: "LOW" }],
  };
}
