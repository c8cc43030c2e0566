/** Checks that an aggregate, such as a sum or a mean, lies within bounds. */

import type { Field, ValueContext } from "../../profile/field.ts";
import { asDecimal, asKey, asNumber, isNotNull } from "../../profile/values/read.ts";
import { toCount } from "../../sql/aggregates.ts";
import { allOf, anyOf } from "../../sql/conditions.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { roundToDigits, withThousands } from "../../util/numbers.ts";
import { describeBounds, endsOf, isWithin, mapBounds, type StatisticBounds } from "../bounds.ts";
import { hasGlob, splitByColumn } from "../plan/columns.ts";
import { fails, misshapen, unusableAsKey } from "../plan/conditions.ts";
import { describeColumns, describeFailedColumns, describeFilter, judgeRows, stateOf } from "../plan/judge-rows.ts";
import { planRows } from "../plan/plan-rows.ts";
import type { BoundRule, FileContext, RuleOutcome, RulePlan, RuleScope } from "../plan/types.ts";
import type { Bounds, CatalogEntry } from "../types.ts";
import type { Kind } from "./kind.ts";

export interface StatisticCheck<Argument extends Bounds = Bounds> extends CatalogEntry<Argument> {
  kind: "statistic";
  /** How the columns are read: as doubles, as exact decimals, or as values of any type. */
  reads: "numbers" | "decimals" | "values";
  /** The statistic of no values, where that is defined. */
  ofNoValues?: number;
  aggregate(values: string[], argument: Argument, context: ValueContext): string;
  /** Its name in messages. */
  label(argument: Argument): string;
}

/** Sums are exact to this many decimals. */
export const SUM_SCALE = 12;
/** Threads add in no fixed order, so digits past this many differ from run to run. */
const STABLE_DIGITS = 12;

/** Reads a column's values. One that cannot be read gives null. */
type Reader = (field: Field, context: ValueContext) => string;

export const READERS: Record<StatisticCheck["reads"], Reader> = {
  values: asKey,
  numbers: asNumber,
  decimals: (field, context) => asDecimal(field, context, SUM_SCALE),
};

export const sumOrCount = ([value]: string[]): string => (value ? `sum(${value})` : "count(*)");

/** The statistics of several columns cannot be combined, so each column gets its own result. */
export function perColumn<Bound extends BoundRule>(bound: Bound, file: FileContext): Bound[] {
  const isPerColumn = bound.check.columns.max === Infinity;
  const namesSeveral = bound.rule.columns.length > 1 || hasGlob(bound.rule, file);
  return isPerColumn && namesSeveral ? splitByColumn(bound) : [bound];
}

export const statisticKind: Kind<StatisticCheck> = {
  needsJudgedSegment: true,

  bind: perColumn,

  plan(bound, scope, context) {
    const { reads, aggregate } = bound.check;
    return planAggregate(bound, scope, context, { read: READERS[reads], aggregate, needsSegment: true });
  },

  judge: (bound, counts) => judgeAggregate(bound, counts, judgeStatistic(bound, counts), { needsType: true }),
};

/** Plans an aggregate as `observed`. The failed rows are those that the aggregate or the filter cannot read. */
export function planAggregate(
  bound: BoundRule,
  scope: RuleScope,
  context: ValueContext,
  { read, aggregate, needsSegment }: Pick<StatisticCheck, "aggregate"> & { read: Reader; needsSegment?: boolean },
): RulePlan {
  const { fields, rule } = bound;
  const values = fields.map((field) => read(field, context));
  const failures = fields.map((field, index) => fails(field, `${values[index]} is not null`));
  const evaluated = fields.length > 0 ? anyOf(fields.map(isNotNull)) : "true";
  const unusable = fields.map((field) => (read === READERS.values ? unusableAsKey(field, context) : misshapen(field)));
  const unreadable = anyOf([...unusable, allOf([scope.unsure, evaluated])]);
  const plan = planRows(bound, scope, context, { evaluated, failures, unreadable, needsSegment });
  const observed = aggregate(values, rule.argument ?? {}, context);
  return { ...plan, aggregates: { ...plan.aggregates, observed: `cast(${observed} as varchar)` } };
}

/** Gives `outcome` with the row counts, unless too many rows could not be read for the aggregate to mean anything. */
export function judgeAggregate(
  bound: BoundRule,
  counts: SqlRow,
  outcome: RuleOutcome,
  options?: { needsType: boolean; type?: "number" | "date" },
): RuleOutcome {
  const ofOtherType = `have ${describeFailedColumns(bound, counts)} that is not a ${options?.type ?? "number"}`;
  const rows = judgeRows(bound, counts, toCount(counts.unreadable) > 0 ? "cannot be counted" : ofOtherType, options);
  if (rows.state === "breaking") return rows;
  return { failed_rows: rows.failed_rows, evaluated_rows: rows.evaluated_rows, ...outcome };
}

function judgeStatistic(bound: BoundRule<StatisticCheck>, counts: SqlRow): RuleOutcome {
  const { check, rule, fields, segments } = bound;
  const bounds = rule.argument as StatisticBounds;
  const columns = fields.length > 0 ? ` of ${describeColumns(bound)}` : "";
  const subject = `The ${check.label(bounds)}${columns}${describeFilter(bound)}`;
  const value = Number(counts.observed ?? check.ofNoValues);
  if (Number.isFinite(value)) {
    const isMasked = check.reads !== "values" && fields.some(({ pii }) => pii);
    return judgeBounds(subject, check.reads === "numbers" ? roundOffNoise(value, bounds) : value, bounds, isMasked);
  }

  const valueCount = toCount(counts.evaluated) - toCount(counts.failed);
  const message = `${subject} cannot be computed, since ${whyUndefined(valueCount)}; expected ${describeBounds(bounds)}`;
  // A segment of one row has no spread, which is no fault of the file.
  const state = valueCount === 1 && segments.length > 0 ? "exception" : "breaking";
  return { ...limitsOf(bounds), state, observed: null, message };
}

function whyUndefined(valueCount: number): string {
  if (valueCount > 1) return "its values are too large, or do not vary";
  return valueCount === 0 ? "there are no values" : "there is only one value";
}

/** With `isMasked`, the outcome says only whether the value is in range. */
export function judgeBounds(
  subject: string,
  observed: number,
  bounds: StatisticBounds<number | string>,
  isMasked = false,
  holds = isWithin(observed, mapBounds(bounds, Number)),
): RuleOutcome {
  const place = holds ? "in range" : "out of range";
  const message = `${subject} is ${isMasked ? place : withThousands(observed)}; expected ${describeBounds(bounds)}`;
  return {
    ...limitsOf(mapBounds(bounds, Number)),
    state: stateOf(holds),
    observed: isMasked ? null : observed,
    message,
  };
}

function limitsOf({ min, max, above, below }: StatisticBounds): Pick<RuleOutcome, "lower" | "upper"> {
  return { lower: min ?? above ?? null, upper: max ?? below ?? null };
}

const significantDigits = (bound: number): number => bound.toExponential().replace(/e.*|\D/g, "").length;

/** Keeps at least as many digits as the bounds have, so that a value which equals a bound still does. */
export function roundOffNoise(value: number, bounds: StatisticBounds): number {
  const digits = Math.max(STABLE_DIGITS, ...endsOf(bounds).map(significantDigits));
  return Number.isInteger(value) ? value : roundToDigits(value, digits);
}
