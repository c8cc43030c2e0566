/** Stands in for a person when past files are replayed or backfilled. */
import { CHANGE_CHECK } from "../../checks/change.ts";
import { blocks } from "../../model/actions.ts";
import type { Contract } from "../../model/contract.ts";
import { isFailure, type Result } from "../../model/result.ts";
import type { MonitorName } from "../catalog.ts";
import { FACTOR_CHANGE } from "../tuning.ts";
import type { Observation } from "./observation.ts";
import { hasLasted } from "./series.ts";

interface Streak {
  result: Result;
  deliveries: number;
  since: number;
}

/** Shown one dataset's runs in date order, it says which to accept as the new normal: those where a change has lasted. */
export type Reviewer = (results: Result[], observation: Observation, contract: Contract) => boolean;

export function assumedReviewer(): Reviewer {
  let streaks = new Map<string, Streak>();
  return (results, observation, contract) => {
    // An empty day off says nothing about whether a change goes on.
    if (observation.rowCount === 0 && observation.learned.dayOff) return false;
    const time = Date.parse(observation.at);
    const extended = (result: Result): Streak => {
      const streak = streaks.get(result.id);
      const goesOn = streak && isAlike(streak.result, result);
      return { result, deliveries: goesOn ? streak.deliveries + 1 : 1, since: goesOn ? streak.since : time };
    };
    const open = results.filter((result) => needsPerson(result, observation, contract));
    streaks = new Map(open.map((result) => [result.id, extended(result)]));
    const accepts = [...streaks.values()].some(({ deliveries, since }) => hasLasted(deliveries, time - since));
    if (accepts) streaks.clear();
    return accepts;
  };
}

/** Whether a monitor, or a limit on change, found something that does not become normal by itself. */
function needsPerson(result: Result, { learned }: Observation, { actions }: Contract): boolean {
  if (result.type === CHANGE_CHECK)
    return typeof result.expected === "number" && isFailure(result) && blocks(actions[result.severity]);
  if (result.kind !== "monitor" || !isFailure(result)) return false;
  const stats = result.column === null ? learned : learned.columns.find(({ name }) => name === result.column);
  return blocks(actions[result.severity]) || stats?.marks?.[result.type as MonitorName] === "faulty";
}

/** Two results are one change if they miss the same columns, or lie to the same side and about as far out. */
function isAlike(earlier: Result, later: Result): boolean {
  const lost = ({ schema }: Result): string => JSON.stringify([schema?.missing, schema?.renamed]);
  const distance = ({ observed, expected }: Result): number => (observed ?? 1) - (expected ?? 0);
  const ratio = distance(later) / distance(earlier);
  return lost(earlier) === lost(later) && ratio >= 1 / FACTOR_CHANGE.medium && ratio <= FACTOR_CHANGE.medium;
}
