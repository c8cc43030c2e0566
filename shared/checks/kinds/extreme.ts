/** Checks that a column's least or greatest value, a number or a date, lies within bounds. */

import type { Field, ValueContext } from "../../profile/field.ts";
import { asNumber, asTime } from "../../profile/values/read.ts";
import { toCount } from "../../sql/aggregates.ts";
import { allOf } from "../../sql/conditions.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { describeBounds, endsOf, type StatisticBounds } from "../bounds.ts";
import { comparedSides, isoInstant } from "../compare.ts";
import { describeColumns, describeFilter, stateOf } from "../plan/judge-rows.ts";
import type { BoundRule, RuleOutcome } from "../plan/types.ts";
import type { CatalogEntry } from "../types.ts";
import type { Kind } from "./kind.ts";
import { judgeAggregate, judgeBounds, perColumn, planAggregate } from "./statistic.ts";

/** Numbers, the digits of long ones, or ISO 8601 dates. */
export type ExtremeBounds = StatisticBounds<string | number>;

export interface ExtremeCheck extends CatalogEntry<ExtremeBounds> {
  kind: "extreme";
  aggregate: "min" | "max";
}

type ExtremeRule = BoundRule<ExtremeCheck>;

const LABELS = { min: { number: "minimum", date: "earliest" }, max: { number: "maximum", date: "latest" } };

const boundsOf = ({ rule }: ExtremeRule): ExtremeBounds => rule.argument as ExtremeBounds;

const isOfDates = (bound: ExtremeRule): boolean => endsOf(boundsOf(bound)).some((end) => isoInstant(String(end)));

export const extremeKind: Kind<ExtremeCheck> = {
  needsJudgedSegment: true,

  inputs: () => ({ refusesLists: true }),

  bind: perColumn,

  plan(bound, scope, context) {
    const plan = planAggregate(bound, scope, context, {
      read: isOfDates(bound) ? asTime : asNumber,
      aggregate: ([value]) => `${bound.check.aggregate}(${value})`,
      needsSegment: true,
    });
    const holds = allOf(bound.fields.map((field) => isInBounds(bound, field, context)));
    return { ...plan, aggregates: { ...plan.aggregates, holds: `case when ${holds} then 1 else 0 end` } };
  },

  judge(bound, counts) {
    const type = isOfDates(bound) ? "date" : "number";
    return judgeAggregate(bound, counts, judgeExtreme(bound, counts, type), { needsType: true, type });
  },
};

/** The engine compares, so that a bound means what it does in `value_in_range`: a date is its whole day. */
function isInBounds(bound: ExtremeRule, field: Field, context: ValueContext): string {
  const test = (operator: string, end: string | number | undefined): string => {
    if (end === undefined) return "true";
    const [column, value] = comparedSides(field, end, context);
    return `${bound.check.aggregate}(${column}) ${operator} ${value}`;
  };
  const { min, max, above, below, not_between: gap } = boundsOf(bound);
  const avoidsGap = gap ? `(${test("<", gap[0])} or ${test(">", gap[1])})` : "true";
  return allOf([test(">=", min), test("<=", max), test(">", above), test("<", below), avoidsGap]);
}

function judgeExtreme(bound: ExtremeRule, counts: SqlRow, type: "number" | "date"): RuleOutcome {
  const bounds = boundsOf(bound);
  const label = LABELS[bound.check.aggregate][type];
  const subject = `The ${label} ${type === "date" ? "" : "of "}${describeColumns(bound)}${describeFilter(bound)}`;
  const expected = `expected ${describeBounds(bounds)}`;
  if (counts.observed === null || counts.observed === undefined) {
    const message = `${subject} cannot be computed, since there are no values; ${expected}`;
    return { state: "breaking", observed: null, message };
  }
  const holds = toCount(counts.holds) === 1;
  const isMasked = bound.fields.some(({ pii }) => pii);
  if (type === "number") return judgeBounds(subject, Number(counts.observed), bounds, isMasked, holds);
  const place = holds ? "in range" : "out of range";
  const time = String(counts.observed).replace(/( 00:00:00)?(\.0+)?$/, "");
  return { state: stateOf(holds), observed: null, message: `${subject} is ${isMasked ? place : time}; ${expected}` };
}
