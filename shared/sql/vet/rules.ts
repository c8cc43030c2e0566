import type { Rule } from "../../model/contract.ts";
import { openSession, type Session } from "../duckdb/session.ts";
import { userSqlOf } from "../user-sql.ts";
import { vetExpression } from "./expression.ts";

/** Vets a rule's SQL without any data. Its column names can only be checked later, against a file. */
export async function findRuleSqlProblem(rule: Rule): Promise<string | undefined> {
  if (userSqlOf(rule).length === 0) return undefined;
  const session = await openSession();
  return vetRule(session, rule).finally(session.close);
}

export async function vetRule(session: Session, rule: Rule): Promise<string | undefined> {
  for (const [key, sql] of userSqlOf(rule)) {
    const vetted = await vetExpression(session, sql);
    if ("problem" in vetted) return `${key}: ${vetted.problem}`;
  }
  return undefined;
}
