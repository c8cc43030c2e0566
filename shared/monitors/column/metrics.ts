/** The metrics of a column, likelier causes first. A new one is one entry here. */
import type { Trait } from "../../profile/value-summary.ts";
import { isNumeric, isTemporal } from "../../profile/values/spellings.ts";
import { isUnique, type Role } from "../column-roles.ts";
import type { MonitorContext } from "../context.ts";
import { COUNT, shareUnit, sizeUnit, type Unit } from "../detectors/units.ts";
import { type Figure, INFORMS, type Monitor } from "../monitor.ts";
import { FACTOR_CHANGE, FEW_VALUES, SHARE_CHANGE, SLIGHT_SHARE } from "../tuning.ts";
import { asStatistic, forKindOfNumber, forOtherRows, forRowsOfFile } from "./adjustments.ts";
import type { ColumnFacts } from "./facts.ts";

export interface ColumnMetric extends Monitor {
  unit: Unit;
  /** The roles in which it can alarm. In the others it only informs. */
  roles: Role[];
  read(facts: ColumnFacts): number | undefined;
  /** What it is taken from, which decides how much a file counts. By default, the sampled values. */
  basis?: "rows" | "distinct values" | "nonzero values";
  countsLoss?: Figure["countsLoss"];
  describe(column: string, value: string): string;
  /** Whether a change in it is harmless in this file. */
  isHarmless?(facts: ColumnFacts): boolean;
  /** Fits it to the column's role and history. */
  adjust?(metric: Figure, facts: ColumnFacts, context: MonitorContext): Figure;
  /** Listed in a run even while it stays at zero. */
  isAlwaysListed?: true;
}

const { small, medium, large } = SHARE_CHANGE;

const EVERY_ROLE: Role[] = ["date", "label", "counter", "measure", "key", "sparse", "category"];
const TEXT: Role[] = ["key", "category"];
const NUMBERS: Role[] = ["counter", "measure"];
const RISES_ONLY = { fall: "LOW" } as const;

const metric = (entry: Omit<ColumnMetric, "of" | "worst"> & Partial<Monitor>): ColumnMetric => ({
  of: "column",
  worst: "HIGH",
  ...entry,
});

/** The parts of an entry for the share of sampled values that have a trait. */
const shareOf = (
  sample: "text" | "numbers",
  trait: Trait,
  phrase: string,
): Pick<ColumnMetric, "read" | "describe" | "summary" | "unit"> => ({
  summary: `The share of values that ${phrase.replace(/^is\b/, "are").replace(/^has\b/, "have")}`,
  unit: shareUnit(medium),
  read: (facts) => facts[sample]?.shares[trait],
  describe: (column, share) => `${share} of ${column} ${phrase}`,
});

const blanks = (word: string, read: ColumnMetric["read"]): ColumnMetric =>
  metric({
    summary: `The share of rows in which it is ${word}`,
    dimension: "Completeness",
    worst: "CRITICAL",
    limits: RISES_ONLY,
    roles: EVERY_ROLE,
    unit: shareUnit(small, large),
    basis: "rows",
    countsLoss: true,
    read,
    describe: (column, share) => `${column} is ${share} ${word}`,
    isAlwaysListed: true,
  });

const statistic = (name: "min" | "max" | "mean", word: string, summary: string): ColumnMetric =>
  metric({
    summary,
    dimension: "Accuracy",
    roles: [],
    unit: sizeUnit(FACTOR_CHANGE.small),
    read({ column }) {
      const value = column.pii ? null : column[name];
      if (typeof value !== "string") return value ?? undefined;
      // Dates are kept as seconds since 1970.
      return isTemporal(column.type) ? Math.round(Date.parse(value.replace(/T[\d:.]+$/, "$&Z")) / 1000) : Number(value);
    },
    describe: (column, value) => `The ${word} of ${column} is ${value}`,
    adjust: (figure, facts, context): Figure => asStatistic(figure, name, facts, context),
    isAlwaysListed: true,
  });

/** Another mix of known values moves a column's shares and its mean length, and is no fault. */
const hasKnownValues = ({ values }: ColumnFacts): boolean =>
  values?.newValues !== undefined && values.newRows < SLIGHT_SHARE;

/** A few numbers among zeros, such as rare costs, have no typical size. */
function isNearlyAllZero({ numbers }: ColumnFacts): boolean {
  const zeros = numbers?.shares.zero ?? 0;
  return zeros > 0.5 && (numbers?.values ?? 0) * (1 - zeros) < FEW_VALUES;
}

const letters = (trait: Trait, phrase: string): ColumnMetric =>
  metric({
    ...shareOf("text", trait, phrase),
    dimension: "Consistency",
    worst: "CRITICAL",
    roles: ["label", ...TEXT],
    isHarmless: hasKnownValues,
    // TRUE and true are one value to Weir, so another spelling of them only warns.
    adjust: (found, { column }) =>
      column.type === "boolean" ? { ...found, limits: found.limits ?? { rise: "HIGH", fall: "HIGH" } } : found,
  });

export const COLUMN_METRICS = {
  null_ratio: blanks("null", ({ column, rowCount }) => column.nulls / rowCount),
  empty_ratio: blanks("empty", ({ column, rowCount }) =>
    column.type === "string" ? column.empty / rowCount : undefined,
  ),
  placeholder_ratio: metric({
    ...shareOf("text", "placeholder", "is a filler such as N/A"),
    summary: "The share of values that are a filler such as `N/A`",
    dimension: "Completeness",
    worst: "CRITICAL",
    limits: RISES_ONLY,
    roles: EVERY_ROLE,
    unit: shareUnit(medium, large),
    countsLoss: true,
  }),
  zero_ratio: metric({
    ...shareOf("numbers", "zero", "is zero"),
    dimension: "Accuracy",
    worst: "CRITICAL",
    limits: RISES_ONLY,
    roles: ["label", "sparse", ...NUMBERS],
    countsLoss: true,
  }),
  negative_ratio: metric({
    ...shareOf("numbers", "negative", "is negative"),
    dimension: "Accuracy",
    roles: ["label", ...NUMBERS],
  }),
  true_ratio: metric({
    ...shareOf("text", "true", "is true"),
    dimension: "Accuracy",
    roles: ["category"],
    unit: shareUnit(large),
  }),
  magnitude: metric({
    summary: "The geometric mean of its numbers, which a change of unit moves and an outlier does not",
    dimension: "Accuracy",
    worst: "CRITICAL",
    roles: ["label", "measure"],
    unit: sizeUnit(FACTOR_CHANGE.medium),
    basis: "nonzero values",
    read: ({ numbers }) => numbers?.magnitude,
    describe: (column, size) => `A typical ${column} is ${size}`,
    isHarmless: isNearlyAllZero,
    adjust: forKindOfNumber,
  }),
  fraction_ratio: metric({
    ...shareOf("numbers", "fraction", "has decimals"),
    dimension: "Accuracy",
    limits: { rise: "LOW" },
    roles: ["measure"],
    unit: shareUnit(large),
    basis: "nonzero values",
    isHarmless: ({ numbers }) => (numbers?.shares.zero ?? 0) > 0.5,
  }),
  garbled_ratio: metric({
    ...shareOf("text", "garbled", "has garbled characters"),
    dimension: "Validity",
    limits: RISES_ONLY,
    roles: EVERY_ROLE,
    unit: shareUnit(small),
  }),
  padded_ratio: metric({
    ...shareOf("text", "padded", "starts or ends with a space"),
    summary: "The share of values that start or end with a space",
    dimension: "Validity",
    limits: RISES_ONLY,
    roles: EVERY_ROLE,
  }),
  newcomer_ratio: metric({
    summary: "The share of rows that hold one value which no earlier file had",
    dimension: "Validity",
    limits: RISES_ONLY,
    roles: ["sparse", ...TEXT],
    unit: shareUnit(large),
    read: ({ values }) => values?.newcomer,
    describe: (column, share) => `${share} of ${column} is one value not seen before`,
  }),
  lowercase_ratio: letters("lower", "has small letters"),
  uppercase_ratio: letters("upper", "has capital letters"),
  new_values: metric({
    summary: "The share of its distinct values that no earlier file had",
    dimension: "Validity",
    worst: "CRITICAL",
    limits: RISES_ONLY,
    roles: ["sparse", ...TEXT],
    unit: shareUnit(medium),
    basis: "distinct values",
    read: ({ values }) => values?.newValues,
    describe: (column, share) => `${share} of the distinct values of ${column} are new`,
    isHarmless: hasKnownValues,
    adjust: forOtherRows,
  }),
  new_patterns: metric({
    summary: "The share of values in a new pattern, such as `IMC042` among `INC001`, `INC002`",
    dimension: "Validity",
    limits: RISES_ONLY,
    roles: ["measure", ...TEXT],
    unit: shareUnit(medium),
    read: ({ patterns }) => patterns?.newRows,
    describe: (column, share) => `${share} of ${column} is written in a new pattern`,
    // Only codes have a pattern to keep. Among names, one with a digit is just another name.
    isHarmless: ({ sound }): boolean =>
      sound.filter(({ stats }) => (stats.metrics.digit_ratio ?? 0) > 0.5).length <= sound.length / 2,
  }),
  common_ratio: metric({
    summary: "The share of its most common value",
    dimension: "Consistency",
    limits: RISES_ONLY,
    roles: [...NUMBERS, ...TEXT],
    unit: shareUnit(large),
    read: ({ text, numbers }) => (text ?? numbers)?.shares.common,
    describe: (column, share) => `${share} of ${column} is its most common value`,
    // A column that is stuck at one value needs less of a change. In a stream, one job may write a whole file.
    adjust: (found, _, { isStream }): Figure =>
      found.value === 1 && !isStream ? { ...found, unit: shareUnit(medium) } : found,
    // Among a few values one is always common, and zeros have a monitor of their own.
    isHarmless: ({ filled, numbers }) =>
      filled < FEW_VALUES / 2 || (numbers !== undefined && numbers.shares.zero === numbers.shares.common),
  }),
  digit_ratio: metric({
    ...shareOf("text", "digit", "has digits"),
    dimension: "Validity",
    roles: ["label", "measure", ...TEXT],
    isHarmless: hasKnownValues,
  }),
  symbol_ratio: metric({
    ...shareOf("text", "symbol", "has punctuation"),
    dimension: "Validity",
    roles: TEXT,
    isHarmless: hasKnownValues,
  }),
  length: metric({
    summary: "The mean length of its text",
    dimension: "Validity",
    roles: TEXT,
    unit: sizeUnit(FACTOR_CHANGE.small),
    read: ({ text }) => text?.length,
    describe: (column, length) => `The mean length of ${column} is ${length}`,
    isHarmless: hasKnownValues,
  }),
  distinct_count: metric({
    summary: "Its distinct values, allowing for the number of rows. A rise warns only if they are new words",
    dimension: "Uniqueness",
    roles: ["date", ...NUMBERS, ...TEXT],
    unit: COUNT,
    // How many days a file spans says little, but timestamps that were unique and repeat have lost their time.
    isHarmless: ({ role, sound }) => role === "date" && !isUnique(sound),
    read: ({ column, filled }) => (filled > 0 ? column.distinct : undefined),
    describe: (column, count) => `${column} has ${count} distinct ${count === "1" ? "value" : "values"}`,
    adjust: forRowsOfFile,
    isAlwaysListed: true,
  }),
  sequence_ratio: metric({
    summary: "How nearly its values number the rows, as 1, 2, 3 do",
    dimension: "Accuracy",
    roles: NUMBERS,
    unit: shareUnit(large),
    read({ column: { type, min, max, distinct }, filled }) {
      if (filled < FEW_VALUES || !isNumeric(type) || min === null || max === null) return undefined;
      return type === "integer" ? Math.min(1, distinct / Math.max(filled, Number(max) - Number(min) + 1)) : 0;
    },
    describe: (column, share) => `${column} is ${share} like a numbering of the rows`,
    // It is a fault for a counter to stop counting, and for a measure to turn into one.
    adjust(found, { role }): Figure {
      const hasTurned = found.value === 1;
      const limits = role === "counter" ? { rise: "LOW" as const } : hasTurned ? RISES_ONLY : INFORMS;
      return { ...found, limits: found.limits ?? limits };
    },
  }),
  mean: {
    ...statistic("mean", "mean", "Its mean. It warns only if it collapsed, or `magnitude` or `zero_ratio` moved too"),
    roles: ["measure"],
    isHarmless: (facts: ColumnFacts): boolean =>
      isNearlyAllZero(facts) && facts.sound.some(({ stats }) => (stats.metrics.zero_ratio ?? 0) > 0.5),
  },
  max: { ...statistic("max", "maximum", "Its maximum. Only the newest date warns"), roles: ["date"] },
  min: { ...statistic("min", "minimum", "Its minimum. Only an oldest date that leaps back warns"), roles: ["date"] },
};
