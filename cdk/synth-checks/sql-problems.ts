import { findRuleSqlProblem } from "../../shared/sql/vet/rules.ts";
import { findSuiteProblems } from "../../shared/suites/vet.ts";
import type { Definitions } from "../definitions.ts";

/** Vets the SQL in rules and suites without any data, and returns a line for each problem. */
export async function findSqlProblems({ contracts, suites }: Definitions): Promise<string[]> {
  const lines: string[] = [];
  for (const { source, rules } of contracts) {
    for (const rule of rules) {
      const problem = await findRuleSqlProblem(rule);
      if (problem) lines.push(`${source}: rule "${rule.id}": ${problem}`);
    }
  }
  for (const suite of suites) lines.push(...(await findSuiteProblems(suite)));
  return lines;
}
