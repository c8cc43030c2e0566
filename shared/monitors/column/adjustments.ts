/** Restates a metric's history in terms of the judged file, where the plain values cannot be compared. */
import { median } from "simple-statistics";
import { isTemporal } from "../../profile/values/spellings.ts";
import { roundToDigits } from "../../util/numbers.ts";
import { DAY, HOUR } from "../../util/time.ts";
import { gapsBetween } from "../baseline/baseline.ts";
import type { Reading } from "../baseline/series.ts";
import { filledRows, isUnique } from "../column-roles.ts";
import type { MonitorContext } from "../context.ts";
import { lagUnit, signedUnit, sizeUnit } from "../detectors/units.ts";
import { type Figure, INFORMS } from "../monitor.ts";
import { DATE_SHIFT_RUNS, FACTOR_CHANGE, NEARLY_ALL, SETTLING_RUNS, SLIGHT_SHARE } from "../tuning.ts";
import type { ColumnFacts } from "./facts.ts";
import { spreadOf } from "./novelty.ts";

const valuesOf = (series: Reading[]): number[] => series.map(({ value }) => value);

/** Distinct values grow with the rows: in step for a key, and hardly at all for a short list. */
export function forRowsOfFile(metric: Figure, { sources, sound, filled, role, values }: ColumnFacts): Figure {
  const rowsAt = new Map(sources.map((source) => [source.delivery.step, filledRows(source)]));
  const series = metric.series.map((reading) => {
    const rows = rowsAt.get(reading.step) ?? 1;
    const power = rows > 1 ? Math.min(1, Math.log(reading.value) / Math.log(rows)) : 1;
    return { ...reading, value: Math.min(filled, reading.value * (filled / rows) ** power) };
  });
  // Measurements can be the same by chance.
  const isKey = isUnique(sound) && sound.every(({ stats }) => stats.type !== "number");
  const fewRepeats = -Math.log(1 - Math.min(0.99, Math.max(SLIGHT_SHARE, (SETTLING_RUNS - 0.5) / filled)));
  // In a short list, a few values more or less are chance.
  const chance = 1 / Math.sqrt(median([1, ...valuesOf(series)]));
  const unit = isKey
    ? { ...metric.unit, warnAt: fewRepeats, noise: () => 0 }
    : { ...metric.unit, warnAt: metric.unit.warnAt + chance };
  // More distinct values are harmless, unless a list has gained words in more than the odd row, as typos do.
  const hasNewWords = role === "category" && (values?.newRows ?? 0) > 1 - NEARLY_ALL;
  const limits = metric.limits ?? (hasNewWords ? undefined : { rise: "LOW" as const });
  return { ...metric, series, asTaken: metric.series, unit, limits };
}

/**
 * Rows that are added to a list of keys bring new values. They may also move the sample, as another order of rows does,
 * onto values that only seem new because no sample has held them.
 */
export function forOtherRows(metric: Figure, facts: ColumnFacts): Figure {
  const { column, text, filled, rowCount, sources, sound, role } = facts;
  if (!text) return metric;
  const unsampledRows = 1 - Math.min(1, text.values / (filled - column.empty));
  const sampled = 1 - unsampledRows ** (filled / column.distinct);
  // Where the sample has moved before, the sketches hold more values between them than any one does.
  const known = sampled < NEARLY_ALL ? Math.min(1, sampled * spreadOf(sound.map(({ stats }) => stats.values))) : 1;
  const seemingNew = Math.min(1, (1 - known) / sampled);
  const limits = metric.limits ?? (seemingNew >= SLIGHT_SHARE ? { rise: "HIGH" as const } : undefined);
  const rowsBefore = sources.at(-1)?.delivery.rowCount ?? rowCount;
  if (rowCount === rowsBefore) return { ...metric, limits };
  const added = role === "key" ? 1 - rowsBefore / rowCount : 0;
  return { ...metric, limits, alsoNormal: [Math.max(added, seemingNew)] };
}

/** How far the typical size may move depends on what the numbers are. */
export function forKindOfNumber(metric: Figure, { role, sound }: ColumnFacts): Figure {
  // A label's number may start again or jump, but does not leap.
  if (role === "label") {
    return { ...metric, unit: sizeUnit(FACTOR_CHANGE.huge), limits: metric.limits ?? { rise: "HIGH", fall: "LOW" } };
  }
  // Numbers on both sides of zero, such as temperatures, change size severalfold when their level moves a little.
  const isSigned = sound.some(({ stats: { metrics } }) => (metrics.min ?? 0) * (metrics.max ?? 0) < 0);
  return isSigned ? { ...metric, unit: sizeUnit(FACTOR_CHANGE.medium ** 2) } : metric;
}

/** A minimum, maximum or mean. That of dates is judged as hours from the delivery's own date. */
export function asStatistic(
  metric: Figure,
  name: "min" | "max" | "mean",
  facts: ColumnFacts,
  context: MonitorContext,
): Figure {
  const isDate = isTemporal(facts.column.type);
  const ofSameKind = facts.sources.filter(({ stats }) => isTemporal(stats.type ?? "string") === isDate);
  const steps = new Set(ofSameKind.map(({ delivery }) => delivery.step));
  const series = metric.series.filter(({ step }) => steps.has(step));
  return isDate
    ? asLag({ ...metric, series }, name === "min" ? "oldest" : "newest", facts, context)
    : { ...metric, series, unit: signedUnit(valuesOf(series)) };
}

function asLag(metric: Figure, end: string, { column }: ColumnFacts, { baseline, backfill }: MonitorContext): Figure {
  const { now, cadence } = baseline;
  const hoursFrom = (time: number, seconds: number): number => (seconds * 1000 - time) / HOUR;
  const lags = metric.series.map((reading) => ({ ...reading, value: hoursFrom(reading.time, reading.value) }));
  const fixed = metric.series.map((reading) => ({ ...reading, value: hoursFrom(now.time, reading.value) }));
  // Order dates move on with each delivery. Birth dates do not, and say nothing of whether it is the right one.
  const keepsPace = typicalMove(lags) < typicalMove(fixed) / 2;
  const series = keepsPace ? lags : fixed;

  const step = column.type === "date" ? DAY : Math.max(HOUR, Math.min(DAY, cadence));
  // Among few rows, the newest may by chance be from early in the period.
  const harmless = Math.max(DATE_SHIFT_RUNS * step, cadence / 2) + cadence / metric.rows;
  // One straggling row moves the oldest date, so only a leap counts, such as to 1970.
  const leeway = end === "oldest" ? FACTOR_CHANGE.huge : 1;
  const unit = lagUnit(series.length > 0 ? median(valuesOf(series)) : 0, harmless / HOUR);
  unit.warnAt = Math.asinh(leeway);
  const value = roundToDigits(hoursFrom(now.time, metric.value), 7);
  const fact = `The ${end} ${column.name} is ${unit.format(value)} the file's date`;
  return { ...metric, value, unit, series, fact, limits: keepsPace && !backfill ? metric.limits : INFORMS };
}

function typicalMove(series: Reading[]): number {
  const moves = gapsBetween(valuesOf(series)).map(Math.abs);
  return moves.length > 0 ? median(moves) : 0;
}
