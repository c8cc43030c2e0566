import { findCheck } from "../../checks/catalog/catalog.ts";
import { kindOf } from "../../checks/kinds/registry.ts";
import type { Contract, Rule } from "../../model/contract.ts";
import { TRINO } from "../../sql/athena/dialect.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { findOptionProblem } from "./csv.ts";

/** Why Athena's dialect refuses the part of a rule's SQL that does not depend on the file, if it does. */
export function findRuleProblem(rule: Rule, timezone: string): string | undefined {
  const check = findCheck(rule.check);
  try {
    if (rule.filter) TRINO.userSql(rule.filter);
    if (check) kindOf(check).previewSql?.(rule, check, { dialect: TRINO, timezone, arrivedAt: "2000-01-01" });
    return undefined;
  } catch (error) {
    if (error instanceof Unevaluable) return error.message;
    throw error;
  }
}

/** Warns of what in a contract would fail on a delivery that is large enough to be sent to Athena. */
export function athenaWarnings({ source, format, rules, timezone }: Contract): string[] {
  const warnings: string[] = [];
  const unreadable = findOptionProblem(format);
  if (unreadable)
    warnings.push(`${source}: a CSV too large for the function will be held, since Athena ${unreadable}.`);
  for (const rule of rules) {
    const problem = findRuleProblem(rule, timezone);
    if (!problem) continue;
    warnings.push(`${source}: rule "${rule.id}" will be an error on a file too large for the function. ${problem}.`);
  }
  return warnings;
}
