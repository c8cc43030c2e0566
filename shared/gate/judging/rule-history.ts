/** What a dataset's history adds to the results of its rules. */

import { type Figures, judgeChanges } from "../../checks/change.ts";
import type { Measurement } from "../../measure/types.ts";
import type { Rule } from "../../model/contract.ts";
import type { Result } from "../../model/result.ts";
import type { History } from "../../monitors/baseline/history.ts";
import { isPublished, type Observation } from "../../monitors/baseline/observation.ts";
import { statesValue, withoutValues } from "../../verdict/without-values.ts";

/**
 * Judges the limits on change, and returns the figures to keep for the next delivery.
 * History may also know a column to be personal that did not look so when the rules ran. Its figures are taken out.
 */
export function rulesAgainstHistory(
  { results, columns }: Measurement,
  rules: Rule[],
  { earlier, later }: History,
): { results: Result[]; figures?: Figures } {
  const personal = new Set(columns.filter(({ pii }) => pii).map(({ name }) => name));
  const exposes = (result: Result): boolean =>
    statesValue(result) &&
    [result.column, ...(result.column?.split(", ") ?? [])].some((name) => personal.has(name ?? ""));
  const figuresOf = (observations: Observation[]): (Figures | undefined)[] =>
    observations.filter(isPublished).map(({ figures }) => figures);
  const judged = judgeChanges(results, rules, { earlier: figuresOf(earlier), later: figuresOf(later) }, exposes);
  return {
    results: judged.results.map((result) => (exposes(result) ? withoutValues(result) : result)),
    figures: Object.keys(judged.figures).length > 0 ? judged.figures : undefined,
  };
}
