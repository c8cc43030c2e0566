/** From measurements and history to a verdict. Nothing in `judging/` writes to the ledger or to a bucket. */

import { isDeepStrictEqual } from "node:util";
import { measureFile } from "../../measure/measure-file.ts";
import type { LoadedFile, Measurement, MeasureRequest } from "../../measure/types.ts";
import { blocks } from "../../model/actions.ts";
import type { Placement } from "../../model/contract.ts";
import type { ColumnProfile } from "../../model/profile.ts";
import { type Result, worstFirst } from "../../model/result.ts";
import type { Run } from "../../model/run.ts";
import type { HistorySource, RecalledHistory } from "../../monitors/baseline/history.ts";
import type { Observation } from "../../monitors/baseline/observation.ts";
import { knownDateFormats } from "../../monitors/column/date-format.ts";
import { maskRemembered } from "../../monitors/column/masked-columns.ts";
import { historyWindow, runMonitors } from "../../monitors/run-monitors.ts";
import type { MeasuredColumn } from "../../profile/field.ts";
import { now } from "../../util/time.ts";
import { decide } from "../../verdict/decide.ts";
import { applyOverrides, isSuppressed, type SuppressionPeriod } from "../../verdict/overrides.ts";
import { type JobClaims, jobFindings } from "./job-findings.ts";
import { withoutKeyColumns } from "./key-columns.ts";
import { rulesAgainstHistory } from "./rule-history.ts";
import { asRefused, asSplit, resultsAfterSplit, type SplitAttempt, trySplit } from "./set-aside.ts";

/** A delivery, and what it is judged against. */
export interface Subject {
  runId: string;
  /** The object key, or another name that a person knows the delivery by. */
  file: string;
  bytes: number;
  arrivedAt: string;
  placement: Placement;
  history: HistorySource;
  suppressions?: SuppressionPeriod[];
  /** The stage's mode. A contract's own mode overrides it. */
  mode?: Run["mode"];
  /** What is known to be wrong before the file is read. */
  findings?: Result[];
  /** Set for parts. */
  job?: JobClaims;
}

/** The files to measure, on this machine's disk. */
export type LocalFiles = Pick<MeasureRequest, "files" | "companions" | "hashKey" | "deadline" | "knownDateFormats">;

/** What a verdict is worked out from. */
export interface Measured {
  measurement: Measurement;
  history: RecalledHistory;
  durationMs: number;
  /** Set if the contract sets bad rows aside, and there are some. */
  split?: SplitAttempt;
}

export interface Judgement {
  run: Run;
  /** What the run adds to history, if the caller records it. */
  observation: Observation;
  history: RecalledHistory;
  /** With rows set aside, the files to publish in place of those that landed. See `GoodRows`. */
  copies?: (string | undefined)[];
}

/** Another delivery with the same content, which was not in history when this one was measured. */
export interface Twin {
  observation: Observation;
  /** It has been recorded since. */
  isInHistory: boolean;
}

/**
 * Measures files on DuckDB and returns the verdict. With `knownDateFormats` given as a guess, measuring need not wait
 * for history, and is done again if the guess was wrong.
 */
export async function judgeFiles(subject: Subject, files: LocalFiles): Promise<Judgement> {
  const { measured, file } = await measureLocally(subject, files);
  await file.close();
  const { knownDateFormats: guess, ...unguessed } = files;
  if (guess && !isDeepStrictEqual(guess, knownDateFormats(measured.history))) return judgeFiles(subject, unguessed);
  return conclude(subject, measured);
}

/** Returns the verdict on what was measured elsewhere. */
export async function judgeMeasurement(
  subject: Subject,
  measurement: Measurement,
  durationMs: number,
): Promise<Judgement> {
  return conclude(subject, { measurement, durationMs, history: await loadHistory(subject) });
}

/** Measures files on DuckDB while it loads their history. The caller closes `file`. */
export async function measureLocally(
  subject: Subject,
  files: LocalFiles,
): Promise<{ measured: Measured; file: LoadedFile }> {
  const loading = loadHistory(subject);
  // Its failure is thrown below, and must not count as unhandled until then.
  loading.catch(() => {});
  const startedAt = Date.now();
  const file = await measureFile({
    ...files,
    countsParts: subject.job?.manifest !== undefined,
    contract: subject.placement.contract,
    arrivedAt: subject.arrivedAt,
    // A failure to load history is thrown below, so that it is not reported as a fault in the file.
    knownDateFormats: files.knownDateFormats ?? loading.then(knownDateFormats, () => ({})),
  });
  try {
    const history = await loading;
    const split = await trySplit(subject, file);
    return { measured: { measurement: file.measurement, history, durationMs: Date.now() - startedAt, split }, file };
  } catch (error) {
    await file.close();
    throw error;
  }
}

export function loadHistory(subject: Subject): Promise<RecalledHistory> {
  const { dataset, contract } = subject.placement;
  const position = positionInHistory(subject);
  return subject.history.recall({ ...historyWindow(contract, position.at), ...position, dataset });
}

function positionInHistory(subject: Subject): Pick<Observation, "runId" | "slot" | "at" | "arrivedAt"> {
  const { runId, file, arrivedAt } = subject;
  const { datedAt } = subject.placement;
  // A dated key that lands again is a correction, and takes the same slot. An undated key is a new delivery each time.
  return { runId, arrivedAt, at: datedAt ?? arrivedAt, slot: datedAt ? file : runId };
}

/** Whether the delivery is about to pass as content that history has not seen. */
export function passesAsNew({ run }: Judgement): boolean {
  const isNew = run.results.some(({ type, state }) => type === "repeated_content" && state === "passing");
  return isNew && !blocks(run.action);
}

/** Returns the verdict that the delivery would have got if its twin had been judged first. */
export async function concludeAfterTwin(subject: Subject, measured: Measured, twin: Twin): Promise<Judgement> {
  const history = twin.isInHistory
    ? await loadHistory(subject)
    : { ...measured.history, concurrent: [twin.observation] };
  return conclude(subject, { ...measured, history });
}

/** Returns the verdict on the good rows if the bad ones can be set aside, and otherwise on the whole delivery. */
export function conclude(subject: Subject, measured: Measured): Judgement {
  const { split, measurement: landed } = measured;
  const { contract } = subject.placement;
  if (!split) return concludeOnRows(subject, measured);
  if ("refusal" in split) return asRefused(concludeOnRows(subject, measured), split.refusal, contract);
  const measurement = { ...split.measurement, results: resultsAfterSplit(landed.results, split) };
  const good = concludeOnRows(subject, { ...measured, measurement });
  const verdict = asSplit({ ...good, run: { ...good.run, row_count: landed.rowCount } }, split, contract);
  return "refusal" in verdict ? conclude(subject, { ...measured, split: verdict }) : verdict;
}

/** Runs the monitors, and turns their results and the rules' into a verdict. */
function concludeOnRows(subject: Subject, measured: Measured): Judgement {
  const { history, durationMs } = measured;
  const measurement = maskRemembered(measured.measurement, history);
  const { dataset, contract, contractName } = subject.placement;
  const position = positionInHistory(subject);
  const { at, arrivedAt } = position;
  const { suppressions = [] } = subject;
  const monitors = runMonitors({
    isSuppressed: (monitor) => isSuppressed(monitor, at, suppressions),
    ...withoutKeyColumns(measurement, contract),
    history,
    at,
    arrivedAt,
    durationMs,
  });
  const ofJob = jobFindings(subject.job ?? {}, measurement, contract.format);
  const { results: ofRules, figures } = rulesAgainstHistory(measurement, contract.rules, history);
  const found = mergeResults([...(subject.findings ?? []), ...ofJob, ...ofRules], monitors.results);
  const results = applyOverrides(found, at, suppressions);
  const verdict = decide(results, contract.actions);
  const run: Run = {
    run_id: subject.runId,
    dataset,
    file: subject.file,
    ...verdict,
    contract: contractName,
    row_count: measurement.rowCount,
    skipped_lines: measurement.layout?.skippedLines,
    bytes: subject.bytes,
    at,
    arrived_at: arrivedAt,
    checked_at: now(),
    duration_ms: durationMs,
    mode: contract.mode ?? subject.mode ?? "enforce",
    backfill: monitors.backfill,
    columns: measurement.columns.map(profileOf),
    results: worstFirst(results),
  };
  const standing = blocks(verdict.action) ? "held" : "accepted";
  const { learned } = monitors;
  return {
    run,
    history,
    observation: { ...position, standing, rowCount: run.row_count, learned, ...(figures && { figures }) },
  };
}

/** A rule may have a monitor's id, such as `row_count`. The rule keeps it, and the monitor's gets a prefix. */
function mergeResults(rules: Result[], monitors: Result[]): Result[] {
  const taken = new Set(rules.map(({ id }) => id));
  const clashing = new Set(monitors.map(({ id }) => id).filter((id) => taken.has(id)));
  if (clashing.size === 0) return [...rules, ...monitors];
  const rename = (id: string): string => (clashing.has(id) ? `monitor:${id}` : id);
  const renamed = monitors.map((result) => ({
    ...result,
    id: rename(result.id),
    ...(result.caused_by && { caused_by: rename(result.caused_by) }),
  }));
  return [...rules, ...renamed];
}

function profileOf({ name, type, nulls, empty, distinct, min, max, mean, stddev, pii }: MeasuredColumn): ColumnProfile {
  return { name, type, nulls, empty, distinct, min, max, mean, stddev, ...(pii && { pii }) };
}
