/** The adaptive method: a value is compared with a forecast, alone and together with the small files before it. */
import { sum } from "simple-statistics";
import { DAY } from "../../util/time.ts";
import { isIntraday } from "../baseline/baseline.ts";
import { currentReadings, isLearning, type Reading } from "../baseline/series.ts";
import { ALARM_SCORE, SETTLING_RUNS, SMALL_FILE_ROWS } from "../tuning.ts";
import {
  corroborated,
  type Detection,
  type DetectorContext,
  isOutside,
  isSignificant,
  type Observed,
} from "./detector.ts";
import { compareWithForecast } from "./range.ts";

export function detectAdaptively(observed: Observed, context: DetectorContext): Detection {
  const alone = compareWithForecast(observed, context);
  if (!isSignificant(alone, observed.unit)) return overWindow(observed, context) ?? alone;
  return asBeforeChange(observed, context) ?? { ...alone, rows: observed.rows + rowsOutside(observed, alone) };
}

/** The rows of the latest files whose values were outside this range too. */
function rowsOutside({ series }: Observed, range: Detection): number {
  const start = series.findLastIndex(({ value }) => !isOutside(range, value)) + 1;
  return sum(series.slice(start).map(({ rows }) => rows));
}

/** A change that has only just become normal may be undone, so the level from before it passes too. */
function asBeforeChange(observed: Observed, context: DetectorContext): Detection | undefined {
  const { series, unit } = observed;
  const change = series.findLastIndex(({ restarts }) => restarts);
  const changedAt = series[change]?.time;
  if (change < 1 || changedAt === undefined) return undefined;
  const isFresh = series.length - change <= SETTLING_RUNS + 1 || context.now.time - changedAt < DAY;
  const former = isFresh ? compareWithForecast({ ...observed, series: series.slice(0, change) }, context) : undefined;
  return former && !isSignificant(former, unit) ? former : undefined;
}

/**
 * A share that is within chance in one small file may be far beyond it in several. So the file is pooled with the
 * latest ones that moved the same way, and all are compared with the files before them.
 */
function overWindow(observed: Observed, context: DetectorContext): Detection | undefined {
  const { unit, series, value } = observed;
  if (unit.name !== "share" || !isIntraday(context.cadence)) return undefined;
  // Not the forecast, which may already have followed the first of these files.
  const usual = pooledShare(series.filter(({ teaches }) => teaches));
  const side = Math.sign(value - usual);
  const shiftOf = (share: number): number => side * (unit.toScale(share) - unit.toScale(usual));
  if (!(shiftOf(value) >= unit.warnAt)) return undefined;

  const start = series.findLastIndex((reading) => shiftOf(reading.value) < unit.warnAt / 2) + 1;
  const before = series.slice(0, start);
  if (start === series.length || isLearning(before)) return undefined;
  const window = [...series.slice(start), observed];
  const rows = sum(window.map((each) => each.rows));
  const pooled = { ...observed, value: pooledShare(window), rows };
  const reported = (series: Reading[], alarmScore: number): Detection | undefined => {
    const together = compareWithForecast({ ...pooled, series }, { ...context, alarmScore });
    // A good file is not reported for the ones before it.
    return isSignificant(together, unit) && isOutside(together, value) ? together : undefined;
  };
  // Other shares swing for hours with the mix of senders. Batches are few, so the size of the change must decide.
  const batches = observed.countsLoss && side > 0 && rows >= SMALL_FILE_ROWS ? inBatches(currentReadings(before)) : [];
  return (
    reported(before, context.alarmScore) ??
    (isLearning(batches) ? undefined : reported(batches, corroborated(ALARM_SCORE)))
  );
}

/** Pools small files until they have rows enough. One may stray far, while such batches hold still. */
function inBatches(series: Reading[]): Reading[] {
  const batches: Reading[] = [];
  let files: Reading[] = [];
  for (const reading of series) {
    files.push(reading);
    const rows = sum(files.map((file) => file.rows));
    if (rows < SMALL_FILE_ROWS) continue;
    batches.push({ ...reading, value: pooledShare(files), rows });
    files = [];
  }
  return batches;
}

const pooledShare = (files: { value: number; rows: number }[]): number =>
  sum(files.map(({ value, rows }) => value * rows)) / sum(files.map(({ rows }) => rows));
