/** The monitors' history in the ledger: one observation for each file, and running totals for each hour. */
import {
  type HistoryQuery,
  type HistorySource,
  hourAmounts,
  placeInHistory,
  selectHistory,
} from "../monitors/baseline/history.ts";
import { type HourTotal, isPublished, type Observation } from "../monitors/baseline/observation.ts";
import { upgradeObservation } from "../monitors/baseline/upgrade.ts";
import { BASELINE_RUNS, RECENT_RUNS } from "../monitors/tuning.ts";
import { collect } from "../util/collections.ts";
import { hourOf } from "../util/time.ts";
import { readDocs } from "./documents.ts";
import { keys } from "./keys.ts";
import { memory } from "./memory.ts";
import {
  END_OF_HISTORY,
  markRevised,
  type RecentHistory,
  readRecentHistory,
  type StoredObservation,
  wasAppended,
} from "./recent-history.ts";
import type { Ledger, NewItem } from "./table.ts";

/** Bounds the work for one file, however many a dataset has. */
const MAX_OBSERVATIONS = 5000;

/** `early` is a read that has already begun. It serves the first recall, if that is of its dataset. */
export function ledgerHistory(
  ledger: Ledger,
  early?: { dataset: string; recent: Promise<RecentHistory> },
): HistorySource {
  let unused = early;
  return {
    async recall(query) {
      const { dataset } = query;
      const reading = unused?.dataset === dataset ? unused.recent : readRecentHistory(ledger, dataset);
      unused = undefined;
      const recent = await reading;
      const [earlier, later, held] = await Promise.all([
        readEarlier(ledger, recent, query),
        readLater(ledger, recent, query),
        readHeld(ledger, recent, query),
      ]);
      const beforeFindings = earlier.complete ? [] : await readBeforeFindings(ledger, dataset, earlier.observations);
      const stored: StoredObservation[] = [...earlier.observations, ...beforeFindings, ...later, ...held];
      const observations = stored.map(({ hourSoFar: _, ...observation }) => upgradeObservation(observation));
      const history = selectHistory(observations, query);
      const oldest = earlier.observations.at(-1)?.at;
      if (earlier.complete || oldest === undefined || oldest < query.hoursSince) return history;
      // The observations do not reach back far enough, so the older hours come from the running totals.
      const older = await readHours(ledger, recent, query, hourOf(oldest));
      return { ...history, hours: [...older, ...history.hours.filter(({ hour }) => hour > hourOf(oldest))] };
    },
  };
}

/** Whether every observation after this time is among the recent ones. */
const reachesBackTo = ({ published, isAll }: RecentHistory, at: string): boolean =>
  isAll || published.some((observation) => observation.at <= at);

/** The published observations up to `at`, newest first: the recent ones, and then as many more as are asked for. */
async function* publishedUpTo(
  ledger: Ledger,
  recent: RecentHistory,
  { dataset, at }: HistoryQuery,
): AsyncGenerator<Observation> {
  const known = recent.published.filter((observation) => observation.at <= at);
  yield* known;
  if (recent.isAll) return;
  const oldest = known.at(-1);
  const to = oldest ? placeInHistory(oldest) : `${at}~`;
  const range = { ...keys.history(dataset, ""), to, descending: true, pageSize: BASELINE_RUNS + 2 };
  for await (const { sk, doc } of ledger.query<Observation>(range)) if (sk !== to) yield doc;
}

/** The observations up to `at`, newest first. `complete` says that there are no older ones. */
async function readEarlier(
  ledger: Ledger,
  recent: RecentHistory,
  query: HistoryQuery,
): Promise<{ observations: Observation[]; complete: boolean }> {
  const { slot, since } = query;
  const observations: Observation[] = [];
  const slots = new Set([slot]);
  for await (const observation of publishedUpTo(ledger, recent, query)) {
    const enough = slots.size > BASELINE_RUNS && (since === undefined || observation.at < since);
    if (enough || observations.length === MAX_OBSERVATIONS) return { observations, complete: false };
    observations.push(observation);
    slots.add(observation.slot);
  }
  return { observations, complete: true };
}

async function readLater(ledger: Ledger, recent: RecentHistory, { dataset, at }: HistoryQuery): Promise<Observation[]> {
  if (reachesBackTo(recent, at)) return recent.published.filter((later) => later.at > at).slice(-RECENT_RUNS);
  return readDocs(ledger, { ...keys.history(dataset, ""), from: `${at}~`, to: END_OF_HISTORY }, RECENT_RUNS);
}

async function readHeld(
  ledger: Ledger,
  { loaded }: RecentHistory,
  { dataset, at }: HistoryQuery,
): Promise<Observation[]> {
  const readUpTo = (to?: string): Promise<Observation[]> =>
    readDocs(ledger, { ...keys.heldHistory(dataset, ""), to, descending: true }, RECENT_RUNS);
  loaded.held ??= await readUpTo();
  const isEnough = loaded.held.length < RECENT_RUNS || loaded.held.every((held) => held.at <= at);
  return isEnough ? loaded.held : readUpTo(`${at}~`);
}

/** The deliveries from before the latest run of findings, if it has pushed them out of `recent`, which is newest first. */
async function readBeforeFindings(ledger: Ledger, dataset: string, recent: Observation[]): Promise<Observation[]> {
  const since = recent[0]?.learned.findingsSince;
  if (since === undefined || recent.filter(({ at }) => at < since).length >= RECENT_RUNS) return [];
  const range = { ...keys.history(dataset, ""), to: since, descending: true };
  const read = new Set(recent.map(({ runId }) => runId));
  return (await readDocs<Observation>(ledger, range, RECENT_RUNS)).filter(({ runId }) => !read.has(runId));
}

const toHourTotal = (hour: string, counters: Record<string, number>): HourTotal => ({
  hour,
  files: 0,
  rows: 0,
  ...counters,
});

async function readHours(
  ledger: Ledger,
  recent: RecentHistory,
  { dataset, at, hoursSince }: HistoryQuery,
  lastHour: string,
): Promise<HourTotal[]> {
  const from = hourOf(hoursSince);
  async function readUpTo(to?: string): Promise<HourTotal[]> {
    const items = await collect(ledger.query({ ...keys.hours(dataset, ""), from, to }));
    return items.map(({ sk, counters }) => toHourTotal(sk, counters));
  }
  if (!reachesBackTo(recent, at)) return readUpTo(lastHour);
  const { loaded } = recent;
  if (!loaded.hours || loaded.hours.from > from) loaded.hours = { from, totals: await readUpTo() };
  return loaded.hours.totals.filter(({ hour }) => hour >= from && hour <= lastHour);
}

/** Whether some attempt has begun to add the observation to the published ones. */
export async function hasEnteredHistory(ledger: Ledger, dataset: string, observation: Observation): Promise<boolean> {
  const key = keys.history(dataset, placeInHistory(observation));
  const items = await ledger.getMany([key, keys.hours(dataset, hourOf(observation.at))]);
  return items.some(({ pk, added }) => pk === key.pk || added.includes(observation.runId));
}

export interface Saving {
  /** A file that corrects an earlier one is left out of the hour's totals. */
  corrects: boolean;
  wasHeld: boolean;
  expiresAt: string;
  /** Given only if the run is recorded for the first time: its other new items, which go in the same request. */
  alongside?: NewItem[];
}

/** For each hour, the run that this process last counted and then stored. */
const lastCounted = memory<string>(10_000);

/** Stores a file's observation. Safe to repeat, also with a different `standing`. */
export async function saveObservation(
  ledger: Ledger,
  dataset: string,
  observation: Observation,
  { corrects, expiresAt, wasHeld, alongside }: Saving,
): Promise<void> {
  const place = placeInHistory(observation);
  const key = (isPublished(observation) ? keys.history : keys.heldHistory)(dataset, place);
  async function store(doc: StoredObservation): Promise<void> {
    if (alongside) await ledger.putNew([{ key, doc, options: { expiresAt } }, ...alongside]);
    else await ledger.put(key, doc, { expiresAt });
  }

  const isUncounted = isPublished(observation) && !corrects && (alongside !== undefined || !(await ledger.get(key)));
  const isCounted = isUncounted && (await countAndStore(ledger, dataset, observation, expiresAt, store));
  if (!isUncounted) await store(observation);
  if (wasHeld && isPublished(observation)) await ledger.delete(keys.heldHistory(dataset, place));
  const isAppend = isCounted && !wasHeld && wasAppended(ledger, dataset, observation);
  if (!isAppend) await markRevised(ledger, dataset, expiresAt);
}

/**
 * Adds a file to its hour's totals exactly once. The hour remembers the run until its observation is stored, and from
 * then on the observation shows that it was counted. The next file has the hour forget the run, to keep the item small.
 * Returns false if an earlier attempt had counted it.
 */
async function countAndStore(
  ledger: Ledger,
  dataset: string,
  observation: Observation,
  expiresAt: string,
  store: (doc: StoredObservation) => Promise<void>,
): Promise<boolean> {
  const { runId: id, at } = observation;
  const key = keys.hours(dataset, hourOf(at));
  const last = lastCounted(ledger).get(key.pk + key.sk);
  const forget = last === undefined || last === id ? [] : [last];
  const counters = await ledger.count(key, { id, amounts: hourAmounts(observation), expiresAt, forget });
  await store({ ...observation, hourSoFar: counters && toHourTotal(key.sk, counters) });
  lastCounted(ledger).set(key.pk + key.sk, id);
  return counters !== undefined;
}
