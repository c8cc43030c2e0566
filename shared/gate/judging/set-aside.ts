/**
 * Decides whether a delivery's bad rows are set aside. The rules report on the rows that landed. The monitors judge the
 * good rows, because those are what consumers get and what history should learn.
 */

import { CannotSplit, type GoodRows } from "../../measure/split/types.ts";
import type { LoadedFile } from "../../measure/types.ts";
import { ACTION_TABLE, blocks } from "../../model/actions.ts";
import type { Contract } from "../../model/contract.ts";
import { fileFailure, isFailure, type Result, worstFirst } from "../../model/result.ts";
import type { Run } from "../../model/run.ts";
import { formatPercent, withThousands } from "../../util/numbers.ts";
import { decide } from "../../verdict/decide.ts";
import { applyOverrides } from "../../verdict/overrides.ts";
import type { Judgement, Subject } from "./judgement.ts";

const SET_ASIDE = "set_aside";
const MALFORMED = "malformed_rows";

/** The good rows, with the ids of the results that the bad ones failed. */
export type Split = GoodRows & { settled: string[] };

/** `refusal` completes the sentence "No rows were set aside, because …". */
export type SplitAttempt = Split | { refusal: string };

export const isBlocking = (result: Result, { actions }: Contract): boolean => blocks(decide([result], actions).action);

function withSuppressions(results: Result[], { placement, arrivedAt, suppressions = [] }: Subject): Result[] {
  return applyOverrides(results, placement.datedAt ?? arrivedAt, suppressions);
}

/** Splits the delivery, if its contract asks for that and it has bad rows. */
export async function trySplit(subject: Subject, file: LoadedFile): Promise<SplitAttempt | undefined> {
  const { contract } = subject.placement;
  if (!contract.setAside || !file.split) return undefined;
  const results = withSuppressions([...(subject.findings ?? []), ...file.measurement.results], subject);
  const blocking = results.filter((result) => isBlocking(result, contract));
  const malformed = results.filter(({ id, kind }) => kind === "file" && id === MALFORMED);
  const broken = blocking.filter(({ id, kind }) => kind === "rule" && file.rowRules?.includes(id));
  if (broken.length + malformed.length === 0) return undefined;

  const other = blocking.find((result) => !broken.includes(result) && !malformed.includes(result));
  if (other) return { refusal: blockedBy(other) };
  if (subject.job?.manifest) return { refusal: "its manifest would no longer be true" };
  try {
    const ruleIds = broken.map(({ id }) => id);
    const good = await file.split({ ruleIds, threshold: contract.setAside.threshold });
    const refusal = faultOfGoodRows(good, subject);
    return refusal ? { refusal } : { ...good, settled: [...ruleIds, ...malformed.map(({ id }) => id)] };
  } catch (error) {
    if (error instanceof CannotSplit) return { refusal: error.message };
    throw error;
  }
}

/** Files that Athena measures are never on this machine. */
export function refuseRemoteSplit(subject: Subject, results: Result[]): SplitAttempt | undefined {
  const { contract } = subject.placement;
  const hasBadRows = withSuppressions(results, subject).some(
    (result) => result.failed_rows && (result.id === MALFORMED || isBlocking(result, contract)),
  );
  return contract.setAside && hasBadRows ? { refusal: "it is too large for Weir to split" } : undefined;
}

const blockedBy = ({ id }: Result): string => `${id} holds the whole delivery`;

function faultOfGoodRows({ measurement }: GoodRows, subject: Subject): string | undefined {
  const results = withSuppressions(measurement.results, subject);
  const control = results.find((result) => result.type.startsWith("control_") && isFailure(result));
  if (control) return `the control figure of ${control.id} would not be true of the good rows`;
  const blocking = results.find((result) => isBlocking(result, subject.placement.contract));
  return blocking && `the good rows alone would break ${blocking.id}`;
}

/** The results for the rows that landed, but for any rule that only the good rows break. */
export function resultsAfterSplit(landed: Result[], { measurement }: Split): Result[] {
  const broken = new Map(measurement.results.filter(isFailure).map((result) => [result.id, result]));
  return landed.map((result) => (isFailure(result) ? result : (broken.get(result.id) ?? result)));
}

/** Turns the verdict on the good rows into a warning. Returns a refusal if something else still blocks them. */
export function asSplit(judgement: Judgement, split: Split, contract: Contract): Judgement | { refusal: string } {
  const { run, observation } = judgement;
  const other = run.results.find((result) => !split.settled.includes(result.id) && isBlocking(result, contract));
  if (other) return { refusal: blockedBy(other) };

  const { badRows, landedRows } = split;
  const isEnforced = run.mode === "enforce";
  const counts = `${withThousands(badRows)} of ${withThousands(landedRows)} rows`;
  const verb = badRows === 1 ? "is" : "are";
  const share = `${formatPercent(badRows / landedRows)}; ${formatPercent(contract.setAside?.threshold ?? 0)} allowed`;
  const message = `${counts} ${isEnforced ? verb : "would be"} set aside (${share})`;
  const noted = withNote(run, { ...fileFailure(SET_ASIDE, message), severity: "HIGH" }, contract);
  return {
    ...judgement,
    run: {
      ...noted,
      action: "WARN",
      batch_status: ACTION_TABLE.WARN.batchStatus,
      ...(isEnforced && { set_aside_rows: badRows }),
    },
    observation: { ...observation, standing: "accepted" },
    // In observe mode the delivery is published as it landed.
    ...(isEnforced && { copies: split.copies }),
  };
}

/** Holds the delivery whole, and says why. */
export function asRefused(judgement: Judgement, refusal: string, contract: Contract): Judgement {
  const { run, observation } = judgement;
  const note = fileFailure(SET_ASIDE, `No rows were set aside, because ${refusal}`);
  // Malformed rows within their own threshold block nothing, so then this note must.
  const severity = blocks(run.action) ? "LOW" : "CRITICAL";
  return {
    ...judgement,
    run: withNote(run, { ...note, severity }, contract),
    observation: { ...observation, standing: "held" },
  };
}

function withNote(run: Run, note: Result, { actions }: Contract): Run {
  const results = worstFirst([...run.results, note]);
  return { ...run, ...decide(results, actions), results };
}
