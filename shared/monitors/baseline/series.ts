/**
 * The one state machine that decides what a monitor learns. Each published value is in one of these states:
 *
 *     ordinary --+-- out of range --> warned --- lasts three deliveries and a day, or a person accepts it --> new normal
 *                +-- damage --------> faulty --- a person accepts it ---------------------------------------> new normal
 *                +-- suppressed ----> suppressed
 *
 * Only ordinary values and a new normal teach. So a fault is no precedent for the next one.
 */
import { DAY } from "../../util/time.ts";
import type { MonitorName } from "../catalog.ts";
import { LEARNING_RUNS, SETTLING_RUNS } from "../tuning.ts";
import type { Moment, PastDelivery } from "./baseline.ts";
import { isFinding, type Mark, type Marked } from "./observation.ts";

/** Where a monitor finds its past values: a delivery, and the file's or one column's statistics in it. */
export interface Source<Stats extends Marked = Marked> {
  delivery: PastDelivery;
  stats: Stats;
}

/** One monitor's value in one published delivery. */
export interface Reading<Value = number> extends Moment {
  value: Value;
  /** How many rows it was taken from, which is how much it counts. */
  rows: number;
  mark?: Mark;
  /** Whether it belongs in the baseline. */
  teaches: boolean;
  /** Whether it is the first value of a new normal. */
  restarts: boolean;
}

/** A monitor's readings, oldest first. `read` gives nothing for a delivery that has no value for it. */
export function seriesOf<Stats extends Marked, Value>(
  sources: Source<Stats>[],
  monitor: MonitorName,
  read: (stats: Stats, delivery: PastDelivery) => Value | undefined,
  rowsOf: (stats: Stats, rowCount: number) => number = (_, rowCount) => rowCount,
): Reading<Value>[] {
  const series: Reading<Value>[] = [];
  const earlyFindings: Reading<Value>[] = [];
  for (const { delivery, stats } of sources) {
    const value = read(stats, delivery);
    if (value === undefined) continue;
    const mark = stats.marks?.[monitor];
    if (mark === "settled") startNewNormal(openWarnings(series));
    const isAccepted = delivery.standing === "normal";
    const isSuspect = mark ? isFinding(mark) : stats.suspect || delivery.learned.suspect;
    const { step, time } = delivery;
    const rows = rowsOf(stats, delivery.rowCount);
    const reading = { step, time, value, rows, mark, teaches: isAccepted || !isSuspect, restarts: false };
    if (isAccepted && isFinding(mark)) reading.restarts = true;
    else if ((mark === "warned" || mark === "faulty") && delivery.learned.early) earlyFindings.push(reading);
    series.push(reading);
  }
  if (isHabit(earlyFindings, series)) for (const reading of earlyFindings) reading.teaches = true;
  return series;
}

/**
 * Whether what a young baseline took for faults is just how the feed is: it came and went by itself on more than one
 * day of the first weeks, as a quiet weekend does.
 */
function isHabit<Value>(earlyFindings: Reading<Value>[], series: Reading<Value>[]): boolean {
  const [first, last] = [earlyFindings[0], earlyFindings.at(-1)];
  if (!first || !last || last.time - first.time < DAY) return false;
  // Damage on one day in each of two weeks is a fault that came back. Two weekends have more days than that.
  if (earlyFindings.length < SETTLING_RUNS && earlyFindings.some(({ mark }) => mark === "faulty")) return false;
  return series.some(({ mark, step }) => !mark && step > first.step && step < last.step);
}

/** The warnings that end the series. */
function openWarnings<Value>(series: Reading<Value>[]): Reading<Value>[] {
  return series.slice(series.findLastIndex(({ mark, teaches }) => mark !== "warned" || teaches) + 1);
}

function startNewNormal(readings: Reading<unknown>[]): void {
  readings.slice(-SETTLING_RUNS).forEach((reading, index) => {
    reading.teaches = true;
    reading.restarts = index === 0;
  });
}

/** Whether a change has been seen often enough, and for long enough, to be taken for lasting. */
export const hasLasted = (deliveries: number, milliseconds: number): boolean =>
  deliveries >= SETTLING_RUNS && milliseconds >= DAY;

/** Whether the value at `now` completes a lasting change. `areAlike` is given the latest values that warned. */
export function settles<Value>(series: Reading<Value>[], now: Moment, areAlike: (values: Value[]) => boolean): boolean {
  const warnings = openWarnings(series);
  const before = series.at(-warnings.length - 1) ?? warnings[0];
  if (!before || !hasLasted(warnings.length, now.time - before.time)) return false;
  return areAlike(warnings.slice(-SETTLING_RUNS).map(({ value }) => value));
}

/** The series as it is once its open warnings have become the new normal. */
export function settled<Value>(series: Reading<Value>[]): Reading<Value>[] {
  const copy = series.map((reading) => ({ ...reading }));
  startNewNormal(openWarnings(copy));
  return copy;
}

/** The readings that teach, from the start of the latest new normal. */
export function currentReadings<Value>(series: Reading<Value>[]): Reading<Value>[] {
  const start = series.findLastIndex(({ restarts }) => restarts);
  return series.slice(Math.max(0, start)).filter(({ teaches }) => teaches);
}

export const currentValues = <Value>(series: Reading<Value>[]): Value[] =>
  currentReadings(series).map(({ value }) => value);

export const isLearning = (series: unknown[]): boolean => series.length < LEARNING_RUNS;

/** The sources of a monitor that is about the whole file. */
export const wholeFiles = (deliveries: PastDelivery[]): Source<PastDelivery["learned"]>[] =>
  deliveries.map((delivery) => ({ delivery, stats: delivery.learned }));
