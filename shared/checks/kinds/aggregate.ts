/** Checks on one figure of the file: an SQL aggregate that the rule gives, a column's sum, or the row count. */

import type { Rule } from "../../model/contract.ts";
import type { ProfiledField, ValueContext } from "../../profile/field.ts";
import { anyOf } from "../../sql/conditions.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { splitParenthesized, type Token, tokenize } from "../../sql/tokens.ts";
import { oneLine, shortList } from "../../util/text.ts";
import { describeBounds, type StatisticBounds } from "../bounds.ts";
import { type ChangeLimit, describeFigure } from "../change.ts";
import { type Clause, unreadableIn } from "../expressions/bind.ts";
import { describeColumns, describeFilter, quoteInMessage, stateOf } from "../plan/judge-rows.ts";
import { planRows } from "../plan/plan-rows.ts";
import type { BoundRule, RuleOutcome, RulePlan, RuleScope } from "../plan/types.ts";
import type { CatalogEntry } from "../types.ts";
import type { Kind } from "./kind.ts";
import { judgeAggregate, judgeBounds, planAggregate, READERS, roundOffNoise, sumOrCount } from "./statistic.ts";

export interface AggregateRange extends StatisticBounds {
  sql: string;
  /** Set if the rule gave a condition, which `sql` turns into 1 or 0. */
  holds?: string;
}

export interface AggregateCheck extends CatalogEntry<AggregateRange> {
  kind: "aggregate";
}

export interface ChangeCheck extends CatalogEntry<ChangeLimit> {
  kind: "change";
}

interface FigureRule<Entry extends AggregateCheck | ChangeCheck = AggregateCheck | ChangeCheck>
  extends BoundRule<Entry> {
  /** The rule's SQL, if it has any. */
  figure?: Clause;
  /** The columns whose values the figure may give away. One that is only counted is not among them. */
  exposed: ProfiledField[];
}

const sqlOf = ({ argument }: Rule): string | undefined => (argument as { sql?: string }).sql;

/** The tokens that are outside every `count(…)` and `filter (…)`. */
function uncounted(tokens: Token[]): Token[] {
  const start = tokens.findIndex(({ text }) => /^(count|filter)$/i.test(text));
  if (start < 0) return tokens;
  return [...tokens.slice(0, start), ...uncounted(splitParenthesized(tokens.slice(start + 1)).rest)];
}

function withFigure<Entry extends AggregateCheck | ChangeCheck>(
  bound: BoundRule<Entry>,
  figure?: Clause,
): FigureRule<Entry> {
  if (!figure || "parts" in figure) return { ...bound, exposed: bound.fields };
  const names = uncounted(tokenize(figure.sql)).map(({ text }) => text);
  const exposed = bound.bindings.filter(({ alias }) => names.includes(alias)).map(({ field }) => field);
  return { ...bound, figure, exposed: [...new Set(exposed)] };
}

function planFigure(bound: FigureRule, scope: RuleScope, context: ValueContext): RulePlan {
  const { figure } = bound;
  if (!figure || "parts" in figure) {
    return planAggregate(bound, scope, context, { read: READERS.decimals, aggregate: sumOrCount });
  }
  const unreadable = anyOf([unreadableIn(figure, scope.readings), scope.unsure]);
  const plan = planRows(bound, scope, context, { evaluated: "true", failures: [], unreadable, needsSegment: true });
  return { ...plan, aggregates: { ...plan.aggregates, observed: `cast(cast(${figure.sql} as double) as varchar)` } };
}

function subjectOf(bound: FigureRule): string {
  const sql = sqlOf(bound.rule);
  const plain = bound.fields.length > 0 ? `sum of ${describeColumns(bound)}` : "row count";
  return `The ${sql ? `value of ${quoteInMessage(sql)}` : plain}${describeFilter(bound)}`;
}

/** Gives `outcome` the exposed columns, by which alerts and a purge know to leave its figure out. */
function judgeFigure(bound: FigureRule, counts: SqlRow, outcome: RuleOutcome): RuleOutcome {
  const column = bound.exposed.map(({ name }) => name).join(", ") || null;
  return { ...judgeAggregate(bound, counts, outcome, { needsType: true }), column };
}

const NOT_COMPUTED = "cannot be computed, since it is null or not finite";

const shared = {
  inputs: (rule: Rule) => ({ figure: sqlOf(rule), rowColumns: "all" as const }),
  plan: planFigure,
  previewSql: (rule: Rule, _check: unknown, { dialect }: ValueContext) => dialect.userSql(sqlOf(rule) ?? ""),
};

export const aggregateKind: Kind<AggregateCheck, FigureRule<AggregateCheck>> = {
  ...shared,
  needsJudgedSegment: true,

  bind: (bound, _file, figure) => [withFigure(bound, figure)],

  judge(bound, counts) {
    const bounds = bound.rule.argument as AggregateRange;
    const value = Number(counts.observed ?? Number.NaN);
    if (bounds.holds !== undefined) {
      const rows = `The rows${describeFilter(bound)}`;
      const condition = oneLine(bound.rule.description ?? bounds.holds);
      const message = `${rows} ${value === 1 ? "meet" : "do not meet"} the condition: ${condition}`;
      return judgeFigure({ ...bound, exposed: [] }, counts, { state: stateOf(value === 1), message });
    }
    const subject = subjectOf(bound);
    const isMasked = bound.exposed.some(({ pii }) => pii);
    const outcome: RuleOutcome = Number.isFinite(value)
      ? judgeBounds(subject, roundOffNoise(value, bounds), bounds, isMasked)
      : {
          state: "breaking",
          observed: null,
          message: `${subject} ${NOT_COMPUTED}; expected ${describeBounds(bounds)}`,
        };
    return judgeFigure(bound, counts, outcome);
  },
};

/** It only measures. `judgeChanges` finishes the result, once the dataset's history is at hand. */
export const changeKind: Kind<ChangeCheck, FigureRule<ChangeCheck>> = {
  ...shared,

  bind(unbound, file, figure) {
    const bound = withFigure(unbound, figure);
    if (file.bytes === undefined) throw new Unevaluable("rows that came from no file have no previous delivery");
    if (bound.segments.length > 0) throw new Unevaluable("history keeps one figure, not one per segment");
    if (figure && bound.fields.length > 0) throw new Unevaluable("it takes a column or sql, not both");
    const personal = bound.exposed.filter(({ pii }) => pii).map(({ name }) => name);
    if (personal.length > 0) throw new Unevaluable(`history keeps no figure of personal data (${shortList(personal)})`);
    return [bound];
  },

  judge(bound, counts) {
    const subject = subjectOf(bound);
    const value = Number(counts.observed ?? (bound.figure ? Number.NaN : 0));
    const observed = bound.figure ? roundOffNoise(value, {}) : value;
    const outcome: RuleOutcome = Number.isFinite(value)
      ? { state: "learning", observed, message: describeFigure(subject, observed) }
      : { state: "breaking", observed: null, message: `${subject} ${NOT_COMPUTED}` };
    return judgeFigure(bound, counts, outcome);
  },
};
