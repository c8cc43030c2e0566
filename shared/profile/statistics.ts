/** The statistics in a column's profile, for files and for suites: the SQL that computes them, and how to read it. */
import type { ColumnProfile, ColumnType } from "../model/profile.ts";
import { type AggregateSource, countWhere, sumOf, toCount } from "../sql/aggregates.ts";
import type { SqlRow } from "../sql/engine.ts";
import { roundToDigits } from "../util/numbers.ts";
import { toIsoText } from "./sample-cells.ts";
import { isNumeric, isTemporal } from "./values/spellings.ts";

export type Statistics = Pick<ColumnProfile, "nulls" | "empty" | "distinct" | "min" | "max" | "mean" | "stddev">;

/** How to compute one column's statistics. */
export interface StatisticsPlan extends Pick<AggregateSource, "weight"> {
  type: ColumnType;
  /** The column as it is stored. */
  cell: string;
  /** The cell read as `type`, or null if it cannot be. */
  value: string;
  /** The aggregate that counts distinct values. */
  distinct: string;
  /** Casts an integer, date or timestamp to text. A driver could lose its digits or change its zone. */
  toText(value: string): string;
  /** Whether timestamps are in UTC. */
  utc: boolean;
  moments: Moments;
}

/** A way to compute the mean and standard deviation of numbers. */
interface Moments {
  aggregates: Record<string, string>;
  read(row: SqlRow): Pick<Statistics, "mean" | "stddev">;
}

const SIGNIFICANT_DIGITS = 12;

export const NO_RANGE = { min: null, max: null, mean: null, stddev: null };

export function countValues(sql: string, source: Pick<AggregateSource, "weight">): string {
  return source.weight ? countWhere(`${sql} is not null`, source) : `count(${sql})`;
}

export function statisticAggregates(plan: StatisticsPlan): Record<string, string> {
  const { type, cell, value, distinct, toText } = plan;
  const counts = { filled: countValues(cell, plan), distinct };
  if (type === "string") return { ...counts, empty: countWhere(`${cell} = ''`, plan) };
  if (!isNumeric(type) && !isTemporal(type)) return counts;
  const extreme = (sql: string): string => (type === "number" ? sql : toText(sql));
  const extremes = { min: extreme(`min(${value})`), max: extreme(`max(${value})`) };
  return isNumeric(type) ? { ...counts, ...extremes, ...plan.moments.aggregates } : { ...counts, ...extremes };
}

/** Reads the row that `statisticAggregates` gave. */
export function readStatistics({ type, utc, moments }: StatisticsPlan, row: SqlRow, rowCount: number): Statistics {
  const filled = toCount(row.filled);
  // The distinct count may be an estimate.
  const distinct = Math.min(filled, toCount(row.distinct));
  const counts = { nulls: rowCount - filled, empty: toCount(row.empty), distinct };
  if (row.min === null || row.min === undefined) return { ...counts, ...NO_RANGE };
  if (isTemporal(type)) {
    return { ...counts, ...NO_RANGE, min: toIsoText(row.min, type, utc), max: toIsoText(row.max, type, utc) };
  }
  return { ...counts, min: exactNumber(row.min, type), max: exactNumber(row.max, type), ...moments.read(row) };
}

/**
 * Moments from sums, which also work on weighted rows. `count` is the aggregate that counts the values. The sums are
 * of distances from `pivot`, any number near the values, because squares of large numbers would lose the variance.
 */
export function summedMoments(
  value: string,
  count: string,
  pivot: { value: number; sql: string },
  source: AggregateSource,
): Moments {
  const distance = `(${value} - ${pivot.sql})`;
  return {
    aggregates: { numbers: count, sum: sumOf(distance, source), squares: sumOf(`${distance} * ${distance}`, source) },
    read(row) {
      const [numbers, sum] = [toCount(row.numbers), Number(row.sum)];
      const variance = Math.max(0, Number(row.squares) - sum * (sum / numbers)) / (numbers - 1);
      return { mean: rounded(pivot.value + sum / numbers), stddev: rounded(Math.sqrt(variance)) };
    },
  };
}

/**
 * Moments from the engine's own functions, for when no value is known to pivot on. A square that overflows would fail
 * the whole query, so both are null unless every value is also in `moderate`, which leaves out the huge ones.
 */
export function builtInMoments(value: string, moderate: string): Moments {
  const moment = (name: string): string =>
    `case when count(${moderate}) = count(${value}) then ${name}(cast(${moderate} as double precision)) end`;
  return {
    aggregates: { mean: moment("avg"), stddev: moment("stddev_samp") },
    read: (row) => ({ mean: finiteOrNull(row.mean), stddev: finiteOrNull(row.stddev) }),
  };
}

export function finiteOrNull(value: unknown): number | null {
  const number = Number(value ?? Number.NaN);
  return Number.isFinite(number) ? number : null;
}

/** Threads add in no fixed order, so without rounding the last digits would differ between runs. */
function rounded(value: number): number | null {
  return Number.isInteger(value) ? value : finiteOrNull(roundToDigits(value, SIGNIFICANT_DIGITS));
}

/** An integer that a double cannot hold exactly stays text. */
function exactNumber(value: unknown, type: ColumnType): number | string {
  const number = Number(value);
  return type === "integer" && !Number.isSafeInteger(number) ? String(value) : number;
}
