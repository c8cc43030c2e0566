/** The SQL that a user wrote in a rule. */
import type { Rule } from "../model/contract.ts";

/** An aggregate is vetted and typed as one side of a comparison with a number. The line break ends any comment. */
export const figureAsCondition = (sql: string): string => `(${sql}\n) = 0`;

function argumentSql({ check, argument }: Rule): string | undefined {
  if (check === "custom_sql") return String(argument);
  // The keys of `schema_match` are column names, and could be anything.
  const sql = check === "schema_match" ? undefined : (argument as { sql?: string } | undefined)?.sql;
  return sql && figureAsCondition(sql);
}

/** Each piece of a rule's SQL as a condition, with the key that holds it. */
export function userSqlOf(rule: Rule): [key: string, condition: string][] {
  const pieces = Object.entries({ check_against_value: argumentSql(rule), filter_condition: rule.filter });
  return pieces.flatMap(([key, sql]): [string, string][] => (sql ? [[key, sql]] : []));
}
