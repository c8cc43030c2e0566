import type { Suppression } from "../model/records.ts";
import { isFailure, type Result } from "../model/result.ts";

export type SuppressionPeriod = Pick<Suppression, "monitor" | "from" | "until">;

export function isSuppressed(name: string, at: string, suppressions: SuppressionPeriod[]): boolean {
  const day = at.slice(0, 10);
  return suppressions.some(({ monitor, from, until }) => monitor === name && from <= day && day <= (until ?? day));
}

function asFound(result: Result): Result {
  if (!result.found_state) return result;
  const { found_state, ...rest } = result;
  return { ...rest, state: found_state };
}

/** Applies suppressions and passed findings to the results of a run dated `at`. Earlier overrides are undone first. */
export function applyOverrides(
  results: Result[],
  at: string,
  suppressions: SuppressionPeriod[],
  passedFindings: string[] = [],
): Result[] {
  const found = results.map(asFound);
  function overrideOf(result: Result): Result["state"] | undefined {
    const names = result.kind === "monitor" ? [result.id, result.type] : [result.id];
    if (result.kind !== "file" && names.some((name) => isSuppressed(name, at, suppressions))) return "suppressed";
    return isFailure(result) && passedFindings.includes(result.id) ? "passing" : undefined;
  }
  const byId = new Map(found.map((result) => [result.id, result]));
  /** People are shown only the cause, so what they decide about it holds for its effects. */
  function inheritedBy({ caused_by, column }: Result): Result["state"] | undefined {
    const cause = caused_by ? byId.get(caused_by) : undefined;
    const override = cause && overrideOf(cause);
    if (!cause?.column || override === "passing") return override;
    // One finding stands for the same fault in several columns, but a suppression holds only for those it names.
    return overrideOf(byId.get(`${cause.type}:${column}`) ?? cause);
  }
  return found.map((result) => {
    const state = overrideOf(result) ?? inheritedBy(result);
    return state ? { ...result, state, found_state: result.state } : result;
  });
}
