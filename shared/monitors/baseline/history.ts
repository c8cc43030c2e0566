/** Which of a dataset's observations a delivery is judged against. The ledger and a replay both choose this way. */
import { DAY, hourOf, shift } from "../../util/time.ts";
import { BASELINE_RUNS, RECENT_RUNS } from "../tuning.ts";
import { type HourTotal, isFinding, isPublished, type Observation } from "./observation.ts";

/** Oldest first, and never holding the judged delivery or one that it corrects. */
export interface History {
  /** At or before the judged delivery's place. */
  earlier: Observation[];
  /** After it; empty unless the delivery is late. */
  later: Observation[];
  hours: HourTotal[];
  /** Deliveries that are being published at this moment. Only the digests of their content are known. */
  concurrent?: Observation[];
}

export interface HistoryWindow {
  /** Deliveries from this time on are wanted even if they are more than `BASELINE_RUNS`. */
  since?: string;
  /** Hour totals from this time on. */
  hoursSince: string;
}

export interface HistoryQuery extends HistoryWindow, Pick<Observation, "runId" | "slot" | "at" | "arrivedAt"> {
  dataset: string;
}

export interface RecalledHistory extends History {
  /** Whether the judged delivery replaces an accepted one. */
  corrects: boolean;
}

export interface HistorySource {
  recall(query: HistoryQuery): Promise<RecalledHistory>;
}

export const placeInHistory = ({ at, arrivedAt, runId }: Pick<Observation, "at" | "arrivedAt" | "runId">): string =>
  `${at}#${arrivedAt}#${runId}`;

export const inHistoryOrder = (observations: Observation[]): Observation[] =>
  observations
    .map((observation) => ({ observation, place: placeInHistory(observation) }))
    .sort((a, b) => (a.place < b.place ? -1 : 1))
    .map(({ observation }) => observation);

/** The published observations that nothing has corrected. They stay in order. */
export function latestBySlot(inOrder: Observation[]): Map<string, Observation> {
  const bySlot = new Map<string, Observation>();
  for (const observation of inOrder.filter(isPublished)) {
    bySlot.delete(observation.slot);
    bySlot.set(observation.slot, observation);
  }
  return bySlot;
}

/** A key dated far ahead by mistake must not make every true delivery look like a backfill. */
export const isBackfill = ({ later }: History, arrivedAt: string): boolean =>
  later.some(({ at }) => at <= shift(arrivedAt, DAY));

/**
 * Cuts stored observations, in any order, down to what the monitors may see. A long incident cannot push the baseline
 * out of sight: held deliveries are counted apart, and those from before a run of findings stay in.
 */
export function selectHistory(observations: Observation[], query: HistoryQuery): RecalledHistory {
  const inOrder = inHistoryOrder(observations.filter(({ runId }) => runId !== query.runId));
  const bySlot = latestBySlot(inOrder);
  const corrects = bySlot.delete(query.slot);

  const published = [...bySlot.values()];
  const before = published.filter(({ at }) => at <= query.at);
  const { since } = query;
  const findingsSince = before.at(-1)?.learned.findingsSince;
  const held = inOrder.filter((one) => !isPublished(one) && one.at <= query.at && one.slot !== query.slot);
  const shown = new Set([
    ...before.slice(-BASELINE_RUNS),
    ...(since ? before.filter(({ at }) => at >= since) : []),
    ...(findingsSince ? before.filter(({ at }) => at < findingsSince).slice(-RECENT_RUNS) : []),
    ...held.slice(-RECENT_RUNS),
  ]);
  return {
    earlier: inOrder.filter((observation) => shown.has(observation)),
    later: published.filter(({ at }) => at > query.at).slice(0, RECENT_RUNS),
    hours: totalsByHour(before.filter(({ at }) => at >= hourOf(query.hoursSince))),
    corrects,
  };
}

/** What a published delivery adds to its hour. */
export const hourAmounts = ({ rowCount, learned }: Observation): Required<Omit<HourTotal, "hour">> => ({
  files: 1,
  rows: rowCount ?? 0,
  warnings: Number(isFinding(learned.marks?.row_count)),
});

/** Counts a published delivery in totals that are in order, and of which none is later than it. */
export function addToHours(totals: Required<HourTotal>[], observation: Observation): void {
  const hour = hourOf(observation.at);
  const total = totals.at(-1)?.hour === hour ? totals.pop() : undefined;
  const { files, rows, warnings } = hourAmounts(observation);
  totals.push({
    hour,
    files: (total?.files ?? 0) + files,
    rows: (total?.rows ?? 0) + rows,
    warnings: (total?.warnings ?? 0) + warnings,
  });
}

function totalsByHour(observations: Observation[]): HourTotal[] {
  const totals: Required<HourTotal>[] = [];
  for (const observation of observations) addToHours(totals, observation);
  return totals;
}
