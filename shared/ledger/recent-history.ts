/**
 * The newest part of a dataset's history. A warm process remembers it, and then reads only what has been appended.
 * Any other change to the history rewrites the item `~REVISED`. That sorts last, so the same request returns it.
 */
import { placeInHistory } from "../monitors/baseline/history.ts";
import type { HourTotal, Observation } from "../monitors/baseline/observation.ts";
import { BASELINE_RUNS } from "../monitors/tuning.ts";
import { collect } from "../util/collections.ts";
import { MINUTE, SECOND } from "../util/time.ts";
import { keys } from "./keys.ts";
import { memory } from "./memory.ts";
import type { Ledger } from "./table.ts";

/** Sorts after every observation, and before the mark of a revision. */
export const END_OF_HISTORY = "~";
const REVISED = `${END_OF_HISTORY}REVISED`;

const WINDOW = BASELINE_RUNS + 2;
/** An observation counts as appended only if it is stored this soon after its writer saw that none is later. */
const APPEND_TIME = 10 * SECOND;
/** A worker can die between a change and its mark, so nothing is remembered for longer than this. */
const MAX_AGE = 15 * MINUTE;
const MAX_DATASETS = 32;
/** Over all remembered observations. A column takes about 400 bytes, and the smallest function has few to spare. */
const MAX_COLUMNS = 50_000;

export interface StoredObservation extends Observation {
  /** The totals of its hour once it was counted, which keep a remembered hour up to date. */
  hourSoFar?: HourTotal;
}

export interface RecentHistory {
  /** The latest published observations, newest first. */
  published: StoredObservation[];
  /** There are no older ones. */
  isAll: boolean;
  /** What was read once for this revision. Appending does not change the held runs. */
  loaded: { at: number; revision?: string; held?: Observation[]; hours?: { from: string; totals: HourTotal[] } };
  /** The latest reads, oldest first, with the last place that each saw. */
  reads: { startedAt: number; endedAt: number; last: string }[];
}

const remembered = memory<RecentHistory>(MAX_DATASETS);

async function readFrom(
  ledger: Ledger,
  dataset: string,
  from?: string,
): Promise<{ published: StoredObservation[]; revision?: string }> {
  const range = { pk: keys.history(dataset, "").pk, from, descending: true, pageSize: WINDOW + 1 };
  const items = await collect(ledger.query<StoredObservation>(range), range.pageSize);
  const published = items.filter(({ sk }) => sk !== REVISED).map(({ doc }) => doc);
  return { published, revision: items[0]?.sk === REVISED ? items[0].revision : undefined };
}

/** The reads from the last one that came before any append that this process may have missed. */
function readsThatCount({ reads }: RecentHistory): { from?: string; reads: RecentHistory["reads"] } {
  const settledAt = (reads.at(-1)?.startedAt ?? 0) - APPEND_TIME;
  const index = reads.findLastIndex(({ endedAt }) => endedAt < settledAt);
  return { from: reads[index]?.last || undefined, reads: reads.slice(Math.max(index, 0)) };
}

export async function readRecentHistory(ledger: Ledger, dataset: string): Promise<RecentHistory> {
  const startedAt = Date.now();
  const stored = remembered(ledger).get(dataset);
  const known = stored && startedAt - stored.loaded.at < MAX_AGE ? stored : undefined;
  const { from, reads = [] } = known ? readsThatCount(known) : {};
  const { published: fresh, revision } = await readFrom(ledger, dataset, from);
  const isRevised = known?.loaded.revision !== revision;
  if (from && isRevised) {
    forgetHistory(ledger, dataset);
    return readRecentHistory(ledger, dataset);
  }

  const isFull = fresh.length >= WINDOW;
  const older = from && !isFull ? (known?.published ?? []).filter((one) => placeInHistory(one) < from) : [];
  const published = [...fresh, ...older];
  // The remembered hours are brought up to date by the observations, so none of those may have been passed over.
  const missedNone = !isFull || fresh.some((one) => placeInHistory(one) <= (from ?? reads[0]?.last ?? ""));
  const recent: RecentHistory = {
    published: published.slice(0, WINDOW),
    isAll: published.length < WINDOW && (!from || known?.isAll === true),
    loaded: known && !isRevised && missedNone ? withHoursOf(published, known.loaded) : { at: startedAt, revision },
    reads: [...reads, { startedAt, endedAt: Date.now(), last: published[0] ? placeInHistory(published[0]) : "" }],
  };
  remember(ledger, dataset, recent);
  return recent;
}

/** Keeps the most recently read histories that fit. */
function remember(ledger: Ledger, dataset: string, recent: RecentHistory): void {
  const histories = remembered(ledger);
  histories.delete(dataset);
  histories.set(dataset, recent);
  let room = MAX_COLUMNS;
  for (const [name, { published, loaded }] of [...histories.entriesDescending()]) {
    const columns = [...published, ...(loaded.held ?? [])].reduce(
      (sum, { learned }) => sum + learned.columns.length,
      0,
    );
    if (columns <= room) room -= columns;
    else histories.delete(name);
  }
}

function withHoursOf(published: StoredObservation[], loaded: RecentHistory["loaded"]): RecentHistory["loaded"] {
  if (!loaded.hours) return { ...loaded };
  const byHour = new Map(loaded.hours.totals.map((total) => [total.hour, total]));
  for (const { hourSoFar: total } of published) {
    if (total && total.files > (byHour.get(total.hour)?.files ?? 0)) byHour.set(total.hour, total);
  }
  const totals = [...byHour.values()].sort((a, b) => (a.hour < b.hour ? -1 : 1));
  return { ...loaded, hours: { ...loaded.hours, totals } };
}

/** Whether an observation that was just stored for the first time is sure to be found by those who read only appends. */
export function wasAppended(ledger: Ledger, dataset: string, observation: Observation): boolean {
  const read = remembered(ledger).get(dataset)?.reads.at(-1);
  return read !== undefined && read.last < placeInHistory(observation) && Date.now() - read.startedAt <= APPEND_TIME;
}

/** Has this process read the dataset's history anew. */
export function forgetHistory(ledger: Ledger, dataset: string): void {
  remembered(ledger).delete(dataset);
}

/** Has every process read the dataset's history anew. Call it after any change that is not an append. */
export async function markRevised(ledger: Ledger, dataset: string, expiresAt: string): Promise<void> {
  forgetHistory(ledger, dataset);
  await ledger.put(keys.history(dataset, REVISED), {}, { expiresAt });
}
