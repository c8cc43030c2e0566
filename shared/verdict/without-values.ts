/**
 * Takes cell values out of a result, for an alert, a headline, a log or a purge.
 *
 * A message never holds a cell's text, but a statistic such as a maximum can equal a cell. So a message that states
 * one is written again from the result's fields, saying only roughly how far off the statistic was.
 */
import { describeRange } from "../checks/bounds.ts";
import type { Result } from "../model/result.ts";
import { roundToDecimals, roundToDigits, withThousands } from "../util/numbers.ts";

/**
 * The types of result whose figures only count or compare a column's values. Any other figure about a column can
 * equal a cell: an extreme, a quantile, the mean of a constant, the sum of one row, the age of the newest date.
 */
export const COUNTING_TYPES: RegExp = /_ratio$|count|^(new_values|new_patterns|length|correlation_in_range)$/;

/** The monitors whose history holds figures that can equal a cell. */
export const VALUE_MONITORS: ReadonlySet<string> = new Set(["min", "max", "mean", "magnitude"]);

// A stored result has no field for these facts, so they are read from its message.

/** "The oldest day is ...": the minimum or maximum is of a date column. */
const ABOUT_A_DATE = /(^|: )The (oldest|newest) /;
/** The 42 in "... In one: The mean of x is 42; expected ...", from a rule with `group_by`. */
const SEGMENT_STATISTIC = /(?<=\. In one: The .* is )(?!in range|out of range).*?(?=; expected|$)/s;
/** The date in "The latest day is 2027-01-04; expected ...", from a rule on an extreme. */
const EXTREME_DATE = /(?<=^The (?:earliest|latest) .* is )\d[-\d :.]+(?=; expected)/s;
/** The bounds of a rule, as its message words them. */
const STATED_BOUNDS = /(?<=; expected )[^;]*$/;
/** The names of other columns that have the same fault. */
const OTHER_COLUMNS = / \(also out of range: .*\)$/s;

const STATISTIC_NAMES: Record<string, string> = {
  min: "minimum",
  max: "maximum",
  magnitude: "typical size",
  stddev: "standard deviation",
  control_total: "sum",
  change_from_previous: "aggregate",
  difference_from_dataset: "aggregate",
};

/** Where a rule's expected figure comes from. */
const SOURCES: Record<string, string> = {
  sum: "in the first query",
  change_from_previous: "before",
  difference_from_dataset: "in the other file",
};

const LARGEST_FACTOR = 1000;

/** A gap is given in the first unit whose hours it reaches. */
const GAP_UNITS = { years: 2 * 365 * 24, months: 60 * 24, weeks: 14 * 24, days: 2 * 24 };

/** Whether a result's figures, and the message that states them, could give a cell away. */
export const mayRevealCell = ({ column, observed, type }: Result): boolean =>
  column !== null && typeof observed === "number" && !COUNTING_TYPES.test(type);

/** Whether a result states such a figure in any form: of the file, of a segment, or as a date in its message. */
export const statesValue = (result: Result): boolean =>
  mayRevealCell(result) ||
  EXTREME_DATE.test(result.message) ||
  (result.segments ?? []).some(({ observed }) => observed !== undefined && mayRevealCell({ ...result, observed: 0 }));

/** Whether a result is about the oldest or newest value of a date column. */
export const isDateExtreme = ({ message }: Result): boolean => ABOUT_A_DATE.test(message);

/** Whether the bounds come from the contract. Those that come from earlier files can equal a cell. */
const hasContractBounds = ({ type }: Result): boolean => type === "freshness" || type.endsWith("_in_range");

const isBreaking = ({ state, found_state }: Result): boolean => (found_state ?? state) === "breaking";

export function withoutValues(result: Result): Result {
  const { samples, segments, ...withoutCells } = result;
  if (!mayRevealCell(result)) {
    const place = isBreaking(result) ? "out of range" : "in range";
    return {
      ...withoutCells,
      message: result.message.replace(SEGMENT_STATISTIC, "out of range").replace(EXTREME_DATE, place),
    };
  }
  const { observed, expected, lower, upper, deviation, z_score, ...withoutFigures } = withoutCells;
  const otherColumns = OTHER_COLUMNS.exec(result.message)?.[0] ?? "";
  const safe = { ...withoutFigures, message: safeMessage(result, observed ?? 0) + otherColumns };
  return hasContractBounds(result) ? { ...safe, lower, upper } : safe;
}

function safeMessage(result: Result, observed: number): string {
  if ((result.found_state ?? result.state) === "error") return result.message;
  if (result.type === "freshness")
    return `The newest ${result.column} was ${againstDelay(result, observed)} on arrival`;
  const comparison = hasContractBounds(result) ? againstBounds(result, observed) : againstExpected(result, observed);
  return `The ${statisticName(result)} ${comparison}`;
}

function statisticName(result: Result): string {
  const { type, column } = result;
  if (isDateExtreme(result)) return `${type === "min" ? "oldest" : "newest"} ${column}`;
  const statistic = type.replace(/_in_range$/, "");
  return `${STATISTIC_NAMES[statistic] ?? statistic} of ${column}`;
}

function againstDelay({ upper }: Result, hours: number): string {
  const maxHours = upper ?? 0;
  const limit = `the ${roundToDecimals(maxHours, 2)} h allowed`;
  if (hours <= maxHours) return `within ${limit}`;
  return hours > 2 * maxHours ? `over twice as old as ${limit}` : `older than ${limit}`;
}

function againstBounds(result: Result, observed: number): string {
  const [min, max] = [result.lower ?? undefined, result.upper ?? undefined];
  const isLow = min !== undefined && observed <= min;
  const isHigh = max !== undefined && observed >= max;
  const side = isLow === isHigh ? "out of range" : `too ${isLow ? "low" : "high"}`;
  const bounds = STATED_BOUNDS.exec(result.message)?.[0] ?? describeRange({ min, max });
  return `is ${isBreaking(result) ? side : "in range"}; expected ${bounds}`;
}

function againstExpected(result: Result, observed: number): string {
  const { expected } = result;
  if (typeof expected !== "number") return "was measured";
  if (!isBreaking(result)) return result.baseline_changed ? "has a new baseline" : "is as expected";
  const gap = isDateExtreme(result) ? timeGap(observed - expected) : sizeGap(observed, expected);
  return `is ${gap} than ${sourceOfExpected(result)}`;
}

function sourceOfExpected({ kind, type }: Result): string {
  if (kind === "monitor") return "usual";
  return SOURCES[type] ?? "the sidecar says";
}

/** Gives one digit only, so that a reader who knows the usual figure still cannot work out this one. */
function sizeGap(observed: number, expected: number): string {
  const direction = observed > expected ? "higher" : "lower";
  if (observed <= 0 || expected <= 0) return direction;
  const factor = roundToDigits(Math.max(observed / expected, expected / observed), 1);
  if (factor > LARGEST_FACTOR) return `over ${withThousands(LARGEST_FACTOR)} times ${direction}`;
  if (factor > 2) return `about ${withThousands(factor)} times ${direction}`;
  const percent = roundToDigits(100 * Math.abs(observed / expected - 1), 1);
  return percent < 1 ? `under 1% ${direction}` : `about ${percent}% ${direction}`;
}

function timeGap(hours: number): string {
  const unit = Object.entries(GAP_UNITS).find(([, least]) => Math.abs(hours) >= least)?.[0] ?? "hours";
  return `${unit} ${hours < 0 ? "earlier" : "later"}`;
}

/** The types of result that can name another file's columns. */
export const NAMING_TYPES: string[] = ["header", "schema"];
