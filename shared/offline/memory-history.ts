import {
  addToHours,
  type HistoryQuery,
  type HistorySource,
  inHistoryOrder,
  latestBySlot,
  placeInHistory,
  selectHistory,
} from "../monitors/baseline/history.ts";
import { type HourTotal, isPublished, type Observation } from "../monitors/baseline/observation.ts";
import { BASELINE_RUNS, RECENT_RUNS } from "../monitors/tuning.ts";
import { hourOf } from "../util/time.ts";

interface MemoryHistory extends HistorySource {
  /** Adds a run, or replaces the one with its id. */
  record(observation: Observation): void;
}

/** One dataset's history for a replay or a one-off check, which store nothing. */
export function memoryHistory(): MemoryHistory {
  const byRun = new Map<string, Observation>();
  /** Undefined when it has to be made again. */
  let timeline: Timeline | undefined;
  return {
    async recall(query) {
      timeline ??= Timeline.of([...byRun.values()]);
      if (byRun.has(query.runId) || !timeline.endsBefore(query)) return selectHistory([...byRun.values()], query);
      return { ...selectHistory(timeline.candidates(query), query), hours: timeline.hoursSince(query.hoursSince) };
    },
    record(observation) {
      if (!byRun.has(observation.runId) && timeline?.endsBefore(observation)) timeline.append(observation);
      else timeline = undefined;
      byRun.set(observation.runId, observation);
    },
  };
}

/** Runs in order. A replay's next file nearly always follows them all, and then only their end needs to be looked at. */
class Timeline {
  /** The last of each slot. */
  private readonly published: Observation[] = [];
  private readonly held: Observation[] = [];
  private readonly hours: Required<HourTotal>[] = [];
  private readonly slots = new Set<string>();
  private lastPlace = "";

  static of(observations: Observation[]): Timeline {
    const timeline = new Timeline();
    const inOrder = inHistoryOrder(observations);
    const current = new Set(latestBySlot(inOrder).values());
    for (const observation of inOrder) {
      if (current.has(observation) || !isPublished(observation)) timeline.append(observation);
    }
    return timeline;
  }

  /** Whether a run comes after all these, and corrects none. */
  endsBefore(run: HistoryQuery | Observation): boolean {
    return this.lastPlace < placeInHistory(run) && !this.slots.has(run.slot);
  }

  append(observation: Observation): void {
    this.lastPlace = placeInHistory(observation);
    this.slots.add(observation.slot);
    if (isPublished(observation)) {
      this.published.push(observation);
      addToHours(this.hours, observation);
    } else this.held.push(observation);
  }

  /** All that `selectHistory` may choose for a run that follows these. */
  candidates({ since }: HistoryQuery): Observation[] {
    const { published } = this;
    const countBefore = (time: string): number => published.findLastIndex(({ at }) => at < time) + 1;
    const findingsSince = published.at(-1)?.learned.findingsSince;
    const settled = findingsSince ? countBefore(findingsSince) : 0;
    return [
      ...new Set([
        ...published.slice(Math.max(0, settled - RECENT_RUNS), settled),
        ...(since ? published.slice(countBefore(since)) : []),
        ...published.slice(-BASELINE_RUNS),
        ...this.held.slice(-RECENT_RUNS),
      ]),
    ];
  }

  hoursSince(time: string): HourTotal[] {
    const first = hourOf(time);
    return this.hours.slice(this.hours.findLastIndex(({ hour }) => hour < first) + 1);
  }
}
