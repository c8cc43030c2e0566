import { ACTIONS, type Action, type Result, SEVERITIES, type Severity, type Verdict } from "./types.ts";

export const DEFAULT_ACTIONS: Record<Severity, Action> = {
  CRITICAL: "BLOCK",
  HIGH: "WARN",
  MEDIUM: "LOG",
  LOW: "PASS",
};

export const severityRank = (severity: Severity): number => SEVERITIES.indexOf(severity);
export const actionRank = (action: Action): number => ACTIONS.indexOf(action);

/** A rule that could not be evaluated weighs as if it had failed. */
export const isFailure = (result: Result): boolean => result.state === "breaking" || result.state === "error";

/** What a person is shown: each failure, less those that another one explains. */
export function findings(results: Result[]): Result[] {
  const failures = results.filter(isFailure);
  const failed = new Set(failures.map((result) => result.id));
  return failures.filter((result) => !(result.caused_by && failed.has(result.caused_by)));
}

export function tally(results: Result[]): { good: number; total: number } {
  const good = results.filter((result) => result.state === "passing" || result.state === "learning").length;
  return { good, total: good + results.filter(isFailure).length };
}

/** To one decimal, and 100 only when nothing failed. */
export function percent({ good, total }: { good: number; total: number }): number {
  return good === total ? 100 : Math.min(99.9, Math.round((1000 * good) / total) / 10);
}

/** A check that was suppressed or passed by a reviewer still ran. */
export function countChecks(results: Result[]): Verdict["checks"] {
  const found = results.map(({ state, found_state }) => found_state ?? state);
  return {
    ran: found.filter((state) => state === "passing" || state === "breaking").length,
    learning: found.filter((state) => state === "learning").length,
  };
}

export function decide(results: Result[], actions: Record<Severity, Action> = DEFAULT_ACTIONS): Verdict {
  let severity: Severity = "LOW";
  let action: Action = "PASS";
  for (const result of results.filter(isFailure)) {
    // No contract can wave through a file that could not be read.
    const unchecked = result.kind === "file" && result.severity === "CRITICAL";
    const resultAction = unchecked ? "BLOCK" : actions[result.severity];
    if (severityRank(result.severity) > severityRank(severity)) severity = result.severity;
    if (actionRank(resultAction) > actionRank(action)) action = resultAction;
  }
  const batch_status = action === "BLOCK" ? "FAIL" : "PASS";
  return { action, severity, batch_status, score: percent(tally(results)), checks: countChecks(results) };
}

/** The result of a delivery that could not be checked at all. */
export function fileFailure(id: string, message: string): Result {
  return {
    id,
    kind: "file",
    type: id,
    column: null,
    dimension: "Validity",
    state: "breaking",
    severity: "CRITICAL",
    message,
  };
}

/** Findings by severity, then the failures that they explain, then the rest as they came. */
export function worstFirst(results: Result[]): Result[] {
  const leading = findings(results).sort((a, b) => severityRank(b.severity) - severityRank(a.severity));
  return [...new Set([...leading, ...results.filter(isFailure), ...results])];
}
