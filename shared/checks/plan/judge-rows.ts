/** Turns a rule's counts of rows into a state and a message. Nothing here runs a query. */

import type { Rule } from "../../model/contract.ts";
import type { Result } from "../../model/result.ts";
import { toCount } from "../../sql/aggregates.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { formatPercent, withThousands } from "../../util/numbers.ts";
import { oneLine, shortList } from "../../util/text.ts";
import type { BoundRule, RuleOutcome } from "./types.ts";

const MAX_QUOTED_LENGTH = 120;

export const stateOf = (holds: boolean): Result["state"] => (holds ? "passing" : "breaking");

export const quoteInMessage = (sql: string): string => oneLine(sql.replace(/\s+/g, " "), MAX_QUOTED_LENGTH);

export const describeFilter = ({ rule }: BoundRule): string =>
  rule.filter ? ` where ${quoteInMessage(rule.filter)}` : "";

export const describeColumns = ({ fields }: BoundRule): string => shortList(fields.map(({ name }) => name));

/** The rule's only column, or those of several that failed, each with its count. `detail` follows a column's name. */
export function failedColumns({ fields }: BoundRule, counts: SqlRow, detail?: (index: number) => string): string[] {
  return fields.flatMap((field, index) => {
    const label = field.name + (detail?.(index) ?? "");
    if (fields.length === 1) return label;
    const failed = toCount(counts[`failed:${index}`]);
    return failed > 0 ? `${label} (${withThousands(failed)})` : [];
  });
}

/** Names the columns that failed, or all of them if none did. */
export const describeFailedColumns = (bound: BoundRule, counts: SqlRow): string =>
  shortList(failedColumns(bound, counts)) || describeColumns(bound);

/**
 * Compares the failed rows with what the rule allows. `fault` ends the sentence "3 of 10 rows …".
 * With `needsType`, the message may advise on why a column was not read as a number or a date.
 */
export function judgeRows(
  bound: BoundRule,
  counts: SqlRow,
  fault: string,
  { needsType }: { needsType?: boolean } = {},
): RuleOutcome {
  const { rule, items } = bound;
  const failed = toCount(counts.failed);
  const evaluated = toCount(counts.evaluated);
  const totals = { failed_rows: failed, evaluated_rows: evaluated };
  const rows = (items ? `items of ${items.name}` : "rows") + describeFilter(bound);
  if (evaluated === 0) return { ...totals, state: "exception", message: `No ${rows} to judge` };

  const share = failed / evaluated;
  const isAllowedShare = rule.isThresholdExclusive ? share < rule.threshold : share <= rule.threshold;
  const holds = failed <= rule.toleratedRows || isAllowedShare;
  const unreadable = toCount(counts.unreadable);
  const advice = holds ? undefined : adviceFor(bound, needsType);
  let message = `${withThousands(failed)} of ${withThousands(evaluated)} ${rows} ${fault}`;
  if (failed > 0) message += ` (${formatPercent(share)}${describeAllowance(rule)})`;
  if (unreadable > 0)
    message += `; in ${withThousands(unreadable)} of them it cannot read ${describeUnreadable(bound)}`;
  if (advice) message += `: ${advice}`;
  return { ...totals, state: stateOf(holds), message };
}

function describeAllowance({ threshold, isThresholdExclusive, toleratedRows }: Rule): string {
  const allowances: string[] = [];
  if (threshold > 0) allowances.push(`${isThresholdExclusive ? "under " : ""}${formatPercent(threshold)}`);
  if (toleratedRows > 0) allowances.push(`${withThousands(toleratedRows)} rows`);
  return allowances.length > 0 ? `; ${allowances.join(" or ")} allowed` : "";
}

/** Says what the rule expected of the values that it could not read. */
function describeUnreadable({ bindings, fields, segments }: BoundRule): string {
  const inSql = bindings.flatMap(({ field, readings }) => {
    const expected = readings.find(({ unreadable }) => unreadable)?.unreadable?.expected;
    return expected ? [{ field, expected }] : [];
  });
  const expectations = [
    ...inSql.map(({ field, expected }) => `${field.name} as ${expected}`),
    ...[...fields, ...segments].flatMap(({ name, shape, declared, type }) => {
      if (shape) return `${name}, as records differ in shape`;
      return declared && declared !== type ? `${name} as ${declared}` : [];
    }),
  ];
  const mayBeText = inSql.some(({ field }) => field.type === "string" && !field.declared && !field.numberAdvice);
  const hint = mayBeText ? " (a column that is meant as text needs type: string)" : "";
  return (shortList([...new Set(expectations)]) || "a value") + hint;
}

/** The profile's advice on how to make one of the rule's columns readable, if it has any. */
function adviceFor({ fields, bindings }: BoundRule, needsType?: boolean): string | undefined {
  const parsedInSql = bindings.filter(({ readings }) => readings[0]?.unreadable).map(({ field }) => field);
  return [...fields, ...parsedInSql]
    .map((field) => field.numberAdvice ?? (needsType ? field.typeAdvice : undefined))
    .find(Boolean);
}
