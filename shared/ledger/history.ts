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
import type { Ledger } from "./table.ts";

/** Bounds the work for one file, however many a dataset has. */
const MAX_OBSERVATIONS = 5000;

export function ledgerHistory(ledger: Ledger): HistorySource {
  return {
    async recall(query) {
      const { dataset, at } = query;
      const upToHere = { to: `${at}~`, descending: true };
      const afterHere = { from: `${at}~` };
      const [earlier, later, held] = await Promise.all([
        readEarlier(ledger, query),
        readDocs<Observation>(ledger, { ...keys.history(dataset, ""), ...afterHere }, RECENT_RUNS),
        readDocs<Observation>(ledger, { ...keys.heldHistory(dataset, ""), ...upToHere }, RECENT_RUNS),
      ]);
      const beforeFindings = earlier.complete ? [] : await readBeforeFindings(ledger, dataset, earlier.observations);
      const stored = [...earlier.observations, ...beforeFindings, ...later, ...held];
      const history = selectHistory(stored.map(upgradeObservation), query);
      const oldest = earlier.observations.at(-1)?.at;
      if (earlier.complete || oldest === undefined || oldest < query.hoursSince) return history;
      // The observations do not reach back far enough, so the older hours come from the running totals.
      const older = await readHours(ledger, dataset, hourOf(query.hoursSince), hourOf(oldest));
      return { ...history, hours: [...older, ...history.hours.filter(({ hour }) => hour > hourOf(oldest))] };
    },
  };
}

/** The observations up to `at`, newest first. `complete` says that there are no older ones. */
async function readEarlier(
  ledger: Ledger,
  { dataset, at, slot, since }: HistoryQuery,
): Promise<{ observations: Observation[]; complete: boolean }> {
  const observations: Observation[] = [];
  const slots = new Set([slot]);
  const range = { ...keys.history(dataset, ""), to: `${at}~`, descending: true, pageSize: BASELINE_RUNS + 2 };
  for await (const { doc } of ledger.query<Observation>(range)) {
    const enough = slots.size > BASELINE_RUNS && (since === undefined || doc.at < since);
    if (enough || observations.length === MAX_OBSERVATIONS) return { observations, complete: false };
    observations.push(doc);
    slots.add(doc.slot);
  }
  return { observations, complete: true };
}

/** The deliveries from before the latest run of findings, if it has pushed them out of `recent`, which is newest first. */
async function readBeforeFindings(ledger: Ledger, dataset: string, recent: Observation[]): Promise<Observation[]> {
  const since = recent[0]?.learned.findingsSince;
  if (since === undefined || recent.filter(({ at }) => at < since).length >= RECENT_RUNS) return [];
  const range = { ...keys.history(dataset, ""), to: since, descending: true };
  const read = new Set(recent.map(({ runId }) => runId));
  return (await readDocs<Observation>(ledger, range, RECENT_RUNS)).filter(({ runId }) => !read.has(runId));
}

async function readHours(ledger: Ledger, dataset: string, from: string, to: string): Promise<HourTotal[]> {
  const items = await collect(ledger.query({ ...keys.hours(dataset, ""), from, to }));
  return items.map(({ sk, counters }) => ({ hour: sk, files: 0, rows: 0, ...counters }));
}

/** For each hour, the run that this process last counted and then stored. */
const lastCounted = memory<string>({ maxSize: 10_000 });

/**
 * Adds a file to its hour's totals exactly once. The hour remembers the run until its observation is stored, and from
 * then on the observation shows that it was counted. The next file has the hour forget the run, to keep the item small.
 */
async function countThenStore(
  ledger: Ledger,
  dataset: string,
  observation: Observation,
  expiresAt: string,
  store: () => Promise<unknown>,
): Promise<void> {
  const { runId: id, at } = observation;
  const key = keys.hours(dataset, hourOf(at));
  const last = lastCounted(ledger).get(key.pk + key.sk);
  const forget = last === undefined || last === id ? [] : [last];
  await ledger.count(key, { id, amounts: hourAmounts(observation), expiresAt, forget });
  await store();
  lastCounted(ledger).set(key.pk + key.sk, id);
}

/**
 * Stores a file's observation. Safe to repeat, also with a different `standing`.
 * A file that `corrects` an earlier one is left out of the hour's totals.
 */
export async function saveObservation(
  ledger: Ledger,
  dataset: string,
  observation: Observation,
  { corrects, expiresAt, wasHeld }: { corrects: boolean; expiresAt: string; wasHeld: boolean },
): Promise<void> {
  const place = placeInHistory(observation);
  if (!isPublished(observation)) {
    await ledger.put(keys.heldHistory(dataset, place), observation, { expiresAt });
    return;
  }
  const key = keys.history(dataset, place);
  const store = (): Promise<unknown> => ledger.put(key, observation, { expiresAt });
  if (corrects || (await ledger.get(key))) await store();
  else await countThenStore(ledger, dataset, observation, expiresAt, store);
  if (wasHeld) await ledger.delete(keys.heldHistory(dataset, place));
}
