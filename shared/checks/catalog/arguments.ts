/** Schemas for `check_against_value`. PySpark DQ keeps every argument in a string, so each accepts that form too. */
import { isScalar, parseDocument, visit } from "yaml";
import * as z from "zod";
import { formatSchema } from "../../formats/schema.ts";
import type { ColumnType } from "../../model/profile.ts";
import { count, duration, number, share, textThat } from "../../model/schemas/values.ts";
import { findRegexProblem } from "../../sql/regex.ts";
import { hasBalancedParentheses, tokenize } from "../../sql/tokens.ts";
import { isNumberText } from "../../util/numbers.ts";
import { MINUTE } from "../../util/time.ts";
import { endsOf, mapBounds, type StatisticBounds } from "../bounds.ts";
import type { ChangeLimit, DifferenceLimit } from "../change.ts";
import { isoInstant } from "../compare.ts";
import type { AggregateRange } from "../kinds/aggregate.ts";
import type { Comparison } from "../kinds/comparison.ts";
import type { ExtremeBounds } from "../kinds/extreme.ts";
import type { Bounds } from "../types.ts";

/** Parses text such as `[18, 99]` or `{"id": "int"}`. A number that would print differently, like `01`, stays text. */
function unpack(value: unknown, nullWords = ["null", "None", "~", ""]): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  const document = parseDocument(value);
  if (document.errors.length > 0) return value;
  visit(document, (_, node) => {
    if (!isScalar(node) || node.type !== "PLAIN") return;
    const { value: parsed, source = "" } = node;
    if (nullWords.includes(source)) node.value = null;
    else if (parsed === null || (typeof parsed === "number" && String(parsed) !== source)) node.value = source;
  });
  return document.toJS();
}

/** Python's tuple or SQL's list, `('A', 'B')` or `(1, 2)`, and the same without brackets if it is quoted. */
const TUPLE = /^\s*(?:\(\s*(['"].*['"]|[-\d.,\s]+),?\s*\)|(['"].*['"]))\s*$/s;

/** As `unpack`, and also reads a tuple and `A, B`. */
function unpackList(value: unknown, nullWords?: string[]): unknown {
  const unpacked = unpack(typeof value === "string" ? value.replace(TUPLE, "[$1$2]") : value, nullWords);
  if (typeof unpacked !== "string" || /^\s*[[{]/.test(unpacked)) return unpacked;
  return unpacked.split(",").map((item) => item.trim());
}

/** A rule list that was exported from a table may mark an unused cell in any of these ways. */
export const isBlank = (value: unknown): boolean =>
  value === null || (typeof value === "string" && /^(none|null|n\/?a)?$/i.test(value.trim()));

/** Also accepts the value written out in a string. */
export const packed = <T>(schema: z.ZodType<T>): z.ZodType<T> => z.preprocess((value) => unpack(value), schema);

export const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (isBlank(value) ? undefined : value), schema.optional());

export const nothing: z.ZodType<undefined> = optional(z.never("this check takes no check_against_value"));

export const regex = textThat((pattern) => {
  const problem = findRegexProblem(pattern);
  if (problem) throw new Error(problem);
}, "expected a regular expression");

export const literal = z.union([z.string(), z.number(), z.boolean()], "expected text, a number or a boolean");

export const list = z.preprocess(
  (value) => {
    const items = unpackList(value);
    return Array.isArray(items) ? items.filter((item) => item !== null) : items;
  },
  z.array(literal, "expected a list of values").min(1, "expected at least one value"),
);

/** Value checks leave nulls out, so `null` or `None` among forbidden values can only mean that text. */
export const forbiddenList = z.preprocess((value) => {
  const items = unpackList(value, []);
  return Array.isArray(items) ? items.map((item) => item ?? "null") : items;
}, list);

export const names: z.ZodType<string[]> = z.preprocess((value) => unpackList(value), z.array(z.string().min(1)).min(1));

const BOUND_HELP = "expected a number or an ISO 8601 date; to compare two columns, use custom_sql";

/** Digits stay text, so that a long id is not rounded. */
export const bound: z.ZodType<string | number> = z
  .union([z.number(), z.string().trim()], BOUND_HELP)
  .refine((value) => typeof value === "number" || isNumberText(value) || isoInstant(value), BOUND_HELP);

const isDate = (end: string | number): boolean => isoInstant(String(end)) !== undefined;
const sortValue = (end: string | number): number => isoInstant(String(end))?.getTime() ?? Number(end);

function checkEnds({ min, max }: Bounds<string | number>, context: z.RefinementCtx): void {
  const refuse = (message: string): void => context.addIssue({ code: "custom", message });
  if (min === undefined && max === undefined) refuse("a range needs a min or a max");
  if (min === undefined || max === undefined) return;
  // A date as the max stands for its whole day, so the min may be a time on that day.
  const isSameDay = String(min).startsWith(`${max}T`);
  if (isDate(min) !== isDate(max)) refuse("min and max must both be numbers or both dates");
  else if (sortValue(min) > sortValue(max) && !isSameDay) refuse("min is above max");
}

function unpackRange(value: unknown): unknown {
  const ends = unpackList(value);
  return Array.isArray(ends) && ends.length === 2 ? { min: ends[0], max: ends[1] } : ends;
}

const rangeObject = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> =>
  z.strictObject(shape, {
    error: (issue) => (issue.code === "invalid_type" ? "expected [min, max] or { min, max }" : undefined),
  });

/** `[min, max]` with null for an open end, or `{ min, max }`. */
export function range<T extends string | number>(end: z.ZodType<T>): z.ZodType<Bounds<T>> {
  const ends = rangeObject({ min: optional(end).optional(), max: optional(end).optional() });
  return z.preprocess(unpackRange, ends.superRefine(checkEnds));
}

/** The keys of a statistic's range. `exclusiveEnd` is for `above`, `below` and `not_between`. */
function statisticEnds<End extends string | number>(
  end: z.ZodType<End>,
  exclusiveEnd = end,
): { [Key in keyof StatisticBounds<End>]-?: z.ZodOptional<z.ZodType<StatisticBounds<End>[Key]>> } {
  const gap = z
    .tuple([exclusiveEnd, exclusiveEnd])
    .refine(([low, high]) => !(sortValue(low) > sortValue(high)), "the smaller number comes first");
  return {
    min: optional(end).optional(),
    max: optional(end).optional(),
    above: exclusiveEnd.optional(),
    below: exclusiveEnd.optional(),
    not_between: gap.optional(),
  };
}

function checkStatisticEnds(bounds: StatisticBounds<string | number>, context: z.RefinementCtx): void {
  const { min, max, above, below, not_between } = bounds;
  const ends = { min: min ?? above, max: max ?? below };
  if (!not_between || (ends.min ?? ends.max) !== undefined) checkEnds(ends, context);
}

/** A `range` that may also have `above`, `below` and `not_between`. */
export function statisticRange(end: z.ZodType<number>): z.ZodType<StatisticBounds> {
  return z.preprocess(unpackRange, rangeObject(statisticEnds(end, number)).superRefine(checkStatisticEnds));
}

/** A `statisticRange` of numbers or of dates. */
export const extremeRange: z.ZodType<ExtremeBounds> = z.preprocess(
  unpackRange,
  rangeObject(statisticEnds(bound))
    .superRefine(checkStatisticEnds)
    .refine((bounds) => new Set(endsOf(bounds).map(isDate)).size < 2, "the bounds must all be numbers or all dates"),
);

export const quantileRange: z.ZodType<StatisticBounds & { quantile: number }> = packed(
  z.strictObject({ quantile: share, ...statisticEnds(number) }).superRefine(checkStatisticEnds),
);

const AGGREGATE_HELP = "expected an SQL aggregate, such as sum(amount)";

/** It is vetted inside brackets, which it must not close. */
const aggregateSql = z
  .string(AGGREGATE_HELP)
  .trim()
  .min(1, AGGREGATE_HELP)
  .refine((sql) => hasBalancedParentheses(tokenize(sql)), "its brackets do not match");

/** `sql` and a range, or `holds` alone, which is measured as 1 or 0. */
export const aggregateRange: z.ZodType<AggregateRange> = packed(
  z
    .strictObject({ sql: aggregateSql.optional(), holds: aggregateSql.optional(), ...statisticEnds(number) })
    .transform(({ sql, holds, ...bounds }, context) => {
      if (holds === undefined && sql !== undefined) {
        checkStatisticEnds(bounds, context);
        return { sql, ...bounds };
      }
      if (holds === undefined || sql !== undefined || endsOf(bounds).length > 0) {
        context.addIssue({
          code: "custom",
          message: "give an SQL aggregate as sql with a range, or a condition as holds alone",
        });
      }
      return { holds, sql: `case when (${holds}\n) then 1 else 0 end`, min: 1 };
    }),
);

const DIFFERENCE_HELP = "expected an amount such as 500, or a percentage such as -10%";

const differenceEnds = statisticEnds<string | number>(
  z.union([number, z.string().regex(/^[-+]?\d+(\.\d+)? ?%$/, DIFFERENCE_HELP)], DIFFERENCE_HELP),
);

/** Takes the percent signs off the bounds. */
function toDifferenceLimit<Rest>(
  given: Rest & StatisticBounds<string | number>,
  context: z.RefinementCtx,
): Omit<Rest, keyof StatisticBounds> & DifferenceLimit {
  const { min, max, above, below, not_between, ...rest } = given;
  const isPercent = endsOf(given).some((end) => typeof end === "string");
  if (isPercent && endsOf(given).some((end) => typeof end === "number" && end !== 0)) {
    context.addIssue({ code: "custom", message: "the bounds must all be amounts or all percentages" });
  }
  const bounds = mapBounds(given, (end) => Number.parseFloat(String(end)));
  checkStatisticEnds(bounds, context);
  return { ...rest, ...bounds, isPercent };
}

/** The monitors' history, in which the figures are kept, reaches this far back. */
const MAX_BASELINE_DELIVERIES = 64;

export const changeLimit: z.ZodType<ChangeLimit> = z.preprocess(
  unpackRange,
  rangeObject({
    sql: aggregateSql.optional(),
    last: count.pipe(z.number().min(1).max(MAX_BASELINE_DELIVERIES)).default(1),
    of: z.enum(["mean", "median", "min", "max"]).default("mean"),
    ...differenceEnds,
  }).transform(toDifferenceLimit),
);

const TYPE_NAMES: Record<ColumnType, RegExp> = {
  string: /^(string|str|text|varchar|char)$/,
  integer: /^(integer|int|long|bigint|short|smallint|byte|tinyint)$/,
  number: /^(number|double|float|real|decimal|dec|numeric)$/,
  boolean: /^(boolean|bool)$/,
  date: /^date$/,
  timestamp: /^(timestamp|timestamp_?[nl]tz|datetime)$/,
  time: /^time$/,
  binary: /^binary$/,
  list: /^(list|array)$/,
  struct: /^struct$/,
  map: /^map$/,
};
const TYPES = Object.keys(TYPE_NAMES) as ColumnType[];

/** One of Weir's types, by its own name or by Spark's (`bigint`, `IntegerType()`, `decimal(10,2)`, `array<int>`). */
export const columnType: z.ZodType<ColumnType> = z.preprocess((value) => {
  const name = /^\s*(\w+?)(?:type)?\s*(?:[(<].*)?$/.exec(String(value).toLowerCase())?.[1] ?? "";
  return TYPES.find((type) => TYPE_NAMES[type].test(name)) ?? value;
}, z.enum(TYPES));

/** How long a file waits for the other file that a rule needs. */
const grace = duration.default(15 * MINUTE);

const otherFile = {
  reference: z.string().min(1).optional(),
  dataset: z.string().min(1).optional(),
  column: names.optional(),
  format: formatSchema.optional(),
  grace,
};

const namesOneFile = (target: { reference?: string; dataset?: string }): boolean =>
  !target.reference !== !target.dataset;
const ONE_FILE_HELP = "give either a reference or a dataset";

export const reference = packed(z.strictObject(otherFile).refine(namesOneFile, ONE_FILE_HELP));

/** With no bound, the two figures must be equal. */
export const comparison: z.ZodType<Comparison> = packed(
  z
    .strictObject({ ...otherFile, statistic: z.enum(["sum", "mean"]).default("sum"), ...differenceEnds })
    .refine(namesOneFile, ONE_FILE_HELP)
    .transform((given, context) =>
      toDifferenceLimit(endsOf(given).length > 0 ? given : { ...given, min: 0, max: 0 }, context),
    ),
);

export const control = packed(
  z.strictObject({
    sidecar: z
      .string()
      .regex(/^(?:[^{}]|\{(?:stem|name)\})+$/, "expected a file name, in which only {stem} and {name} are filled in")
      .refine((name) => name.replace(/\{\w+\}/g, "") !== "", "a file cannot be its own sidecar"),
    field: z.string().min(1).optional(),
    tolerance: number.refine((value) => value >= 0, "cannot be negative").default(0),
    grace,
  }),
);
