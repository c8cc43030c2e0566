/** Finds every row that broke a rule. */

import type { Relation } from "../../formats/types.ts";
import type { Field } from "../../profile/field.ts";
import type { Session } from "../../sql/duckdb/session.ts";
import { numberedRows } from "../../sql/numbered-rows.ts";
import { quoteText } from "../../sql/quote.ts";
import type { Evaluation } from "../evaluate-rules.ts";
import type { MeasuredRelation } from "../measure-relation.ts";
import type { LinedPart } from "./places.ts";

/** A measured delivery whose rows are still in its session. */
export interface LoadedRows extends MeasuredRelation {
  session: Session;
  relation: Relation;
  parts: LinedPart[];
  /** Measures other rows of the session in the same way, but for the rules whose ids `skips` gives. */
  measure(relation: Relation, skips: (fields: Field[]) => string[]): Promise<MeasuredRelation>;
  /** The table of each rule's failed rows, once it has been made. */
  failures: Map<Evaluation, string>;
}

/** The evaluations of the rules with these ids, if they broke on some rows. */
export function brokenRules({ evaluations }: LoadedRows, ruleIds: string[]): Evaluation[] {
  return evaluations.filter(({ result, plan }) => plan && result.failed_rows && ruleIds.includes(result.id));
}

async function failuresOf({ session, context, failures }: LoadedRows, rule: Evaluation): Promise<string> {
  const known = failures.get(rule);
  if (known) return known;
  const table = `failures_${failures.size}`;
  const failed = rule.plan?.failedRows(numberedRows(context.table));
  await session.query(`create or replace table ${table} as select weir_row from ${failed}`);
  failures.set(rule, table);
  return table;
}

/** A SELECT of each row that failed any of the rules: its number as `weir_row`, and their ids as `weir_rules`. */
export async function selectFailures(rows: LoadedRows, rules: Evaluation[]): Promise<string> {
  if (rules.length === 0) return "select 0::bigint as weir_row, []::varchar[] as weir_rules where false";
  const selects: string[] = [];
  for (const [index, rule] of rules.entries()) {
    selects.push(`select weir_row, ${index} as rule from ${await failuresOf(rows, rule)}`);
  }
  // Rules are grouped as flags, because DuckDB can spill those to disk and cannot spill lists.
  const flags = rules.map((_, index) => `bool_or(rule = ${index})`).join(", ");
  const ids = rules.map(({ result }) => quoteText(result.id)).join(", ");
  const all = selects.join(" union all ");
  return `select weir_row, list_where([${ids}], [${flags}]) as weir_rules from (${all}) group by weir_row`;
}
