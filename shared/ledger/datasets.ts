/** What the ledger keeps about each dataset: its status, its settings, and its line in the overall totals. */
import { isDeepStrictEqual } from "node:util";
import type { DatasetStatus, Freshness, RunSummary, Status, StoredRule, Suppression, Tally } from "../model/records.ts";
import { collect } from "../util/collections.ts";
import { earliest, HOUR, now } from "../util/time.ts";
import { percent } from "../verdict/decide.ts";
import { startingWith, updateDoc } from "./documents.ts";
import { digest, type Key, keys, shardOf } from "./keys.ts";
import { listingAttributes } from "./listing.ts";
import type { RunBody } from "./runs.ts";
import type { Item, Ledger, WriteOptions } from "./table.ts";

const TREND_RUNS = 30;
const NEARLY_A_DAY = 18 * HOUR;
/** Each shard is one item with a line per dataset, so the overall score takes a fixed number of reads. */
const TOTALS_SHARDS = 32;

/** Where a dataset's latest passed delivery can be read: a key of the clean bucket, or a file that was checked. */
export type PassedDelivery = { at: string } & ({ key: string } | { path: string; modified: number });

export interface DatasetRecord extends Pick<DatasetStatus, "dataset" | "last_run" | "trend" | "owners" | "late_since"> {
  /** As of the latest run. */
  freshness: Freshness;
  arrivals: string[];
  due?: RunBody["due"];
  lastPassed?: PassedDelivery;
}

/** What a run says of its dataset, besides its summary. */
export type StatusFacts = Pick<DatasetRecord, "freshness" | "owners" | "arrivals" | "due" | "lastPassed">;

export interface DatasetSettings {
  rules: StoredRule[];
  suppressions: Suppression[];
}

export const datasetKey = (dataset: string): Key => keys.dataset(dataset, "STATUS");
/** The dataset's pointers to incidents, its settings and its status, which sort together. */
export const datasetRange = (dataset: string): { pk: string; from: string; to: string } => {
  const { pk, sk } = datasetKey(dataset);
  return { pk, from: "INCIDENT#", to: sk };
};

export const ruleKey = (dataset: string, id: string): Key => keys.dataset(dataset, `SETTING#RULE#${digest(id)}`);

/** Version 0.1 keyed a suppression by its monitor alone, so find stored ones with `storedSuppressions`. */
export const suppressionKey = (dataset: string, { monitor, from, until = "" }: Suppression): Key =>
  keys.dataset(dataset, `SETTING#SUPPRESSION#${digest(monitor)}#${from}#${until}`);

export const storedSuppressions = (ledger: Ledger, dataset: string): Promise<Item<Suppression>[]> =>
  collect(ledger.query<Suppression>(startingWith(keys.dataset(dataset, "SETTING#SUPPRESSION#"))));

export async function loadSettings(ledger: Ledger, dataset: string): Promise<DatasetSettings> {
  const items = await collect(ledger.query(startingWith(keys.dataset(dataset, "SETTING#"))));
  const docs = <Doc>(kind: string): Doc[] =>
    items.filter(({ sk }) => sk.startsWith(`SETTING#${kind}`)).map(({ doc }) => doc as Doc);
  return { rules: docs("RULE"), suppressions: docs("SUPPRESSION") };
}

const listingOf = (dataset: string): WriteOptions => ({
  listing: listingAttributes("dataset", `${dataset.slice(0, 200).toWellFormed()} ${digest(dataset)}`),
});

export function updateDataset(
  ledger: Ledger,
  dataset: string,
  change: (current: DatasetRecord | undefined) => DatasetRecord | undefined,
): Promise<DatasetRecord | undefined> {
  return updateDoc<DatasetRecord, DatasetRecord | undefined>(ledger, datasetKey(dataset), change, () =>
    listingOf(dataset),
  );
}

/** Orders runs, to find a dataset's latest. A date in the future counts as the arrival, or that run would always win. */
export const recencyKey = ({ at, arrived_at }: Pick<RunSummary, "at" | "arrived_at">): string =>
  `${earliest(at, arrived_at)}#${arrived_at}`;

/** The status and the totals are written apart, so both must settle a tie in the same way. */
const rankOf = (run: RunSummary): string => `${recencyKey(run)}#${run.checked_at}`;

/** Adds a new or changed run to its dataset's status and to the overall totals. `isNew` rules out a retry. */
export async function addRunToStatus(
  ledger: Ledger,
  summary: RunSummary,
  facts: StatusFacts,
  { isNew = false } = {},
): Promise<void> {
  const { dataset, run_id, at, score, action } = summary;
  let talliesBefore: Record<string, Tally> | undefined;
  const record = await updateDataset(ledger, dataset, (current) => {
    // The SDK can repeat a write that went through, and then the run finds itself.
    talliesBefore = current?.last_run.run_id === run_id ? undefined : current?.last_run.dimensions;
    const others = current?.trend.filter((point) => point.run_id !== run_id) ?? [];
    const trend = [...others, { run_id, at, score, action }].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    const passed = [current?.lastPassed, facts.lastPassed].filter((delivery) => delivery !== undefined);
    const common = {
      trend: trend.slice(-TREND_RUNS),
      lastPassed: passed.sort((a, b) => (a.at > b.at ? 1 : -1)).at(-1),
    };
    if (current && rankOf(summary) < rankOf(current.last_run)) return { ...current, ...common };
    const next = { ...facts, ...common, dataset, last_run: summary };
    if (!current || isNextDelivery(summary, current)) return next;
    return { ...next, arrivals: current.arrivals, due: current.due, late_since: current.late_since };
  });
  // The run that changes the tallies writes them to the totals. A retry cannot tell whether it was that run.
  const isUnchanged = isNew && isDeepStrictEqual(talliesBefore, record?.last_run.dimensions);
  if (record && !isUnchanged) await updateTotals(ledger, record.last_run);
}

/**
 * Whether a run is the delivery that was due. A file with the last one's date is only a resend, unless the feed
 * delivers more often than daily, which it may do by rewriting the day's file.
 */
function isNextDelivery({ run_id, at }: RunSummary, { last_run, arrivals, due }: DatasetRecord): boolean {
  if (run_id === last_run.run_id) return false;
  if (at !== last_run.at || !due) return true;
  return Date.parse(due.expectedAt) - Date.parse(arrivals.at(-1) ?? at) < NEARLY_A_DAY;
}

/** Takes a run out of a dataset's status, after a new contract has moved it to another dataset. Safe to repeat. */
export async function removeRunFromStatus(ledger: Ledger, dataset: string, runId: string): Promise<void> {
  const stored = await ledger.get<DatasetRecord>(datasetKey(dataset));
  if (!stored) return;
  const trend = stored.doc.trend.filter(({ run_id }) => run_id !== runId);
  const lastId = stored.doc.last_run.run_id === runId ? trend.at(-1)?.run_id : stored.doc.last_run.run_id;
  const last_run = lastId ? (await ledger.get<RunSummary>(keys.run(lastId, "SUMMARY")))?.doc : undefined;
  const name = digest(dataset);
  await updateDoc<Totals>(ledger, totalsKey(name), ({ [name]: _, ...others } = {}) =>
    last_run ? { ...others, [name]: totalsLine(last_run) } : others,
  );
  const ifRevision = stored.revision;
  if (last_run) await ledger.put(stored, { ...stored.doc, trend, last_run }, { ...listingOf(dataset), ifRevision });
  else await ledger.delete(stored, ifRevision);
}

/** One shard of the totals, by the digest of each dataset's name. */
type Totals = Record<string, { recency: string; dimensions: Record<string, Tally> }>;

const totalsKey = (name: string): Key => keys.totals(shardOf(name, TOTALS_SHARDS));
const totalsLine = (run: RunSummary): Totals[string] => ({ recency: rankOf(run), dimensions: run.dimensions });

async function updateTotals(ledger: Ledger, summary: RunSummary): Promise<void> {
  const name = digest(summary.dataset);
  const line = totalsLine(summary);
  await updateDoc<Totals>(ledger, totalsKey(name), (totals = {}) => {
    const current = totals[name];
    const isUpToDate = current && (current.recency > line.recency || isDeepStrictEqual(current, line));
    return isUpToDate ? totals : { ...totals, [name]: line };
  });
}

const sum = (tallies: Tally[]): Tally =>
  tallies.reduce((a, b) => ({ good: a.good + b.good, total: a.total + b.total }), { good: 0, total: 0 });

/** The scores over every dataset's latest run. Each dataset counts the same, however many columns it has. */
export async function overallScores(ledger: Ledger): Promise<Pick<Status, "score" | "dimensions" | "dataset_count">> {
  const shards = await ledger.getMany<Totals>(Array.from({ length: TOTALS_SHARDS }, (_, shard) => keys.totals(shard)));
  const visible = ledger.visibleDatasets && new Set(ledger.visibleDatasets.map((name) => digest(name)));
  const datasets = shards
    .flatMap(({ doc }) => Object.entries(doc))
    .filter(([name]) => !visible || visible.has(name))
    .map(([, line]) => new Map(Object.entries(line.dimensions)));
  const average = (tallies: Tally[]): number =>
    percent(sum(tallies.map(({ good, total }) => ({ good: total ? good / total : 1, total: 1 }))));
  const names = [...new Set(datasets.flatMap((dimensions) => [...dimensions.keys()]))].sort();
  return {
    score: datasets.length ? average(datasets.map((dimensions) => sum([...dimensions.values()]))) : null,
    dimensions: Object.fromEntries(
      names.map((name) => [name, average(datasets.flatMap((dimensions) => dimensions.get(name) ?? []))]),
    ),
    dataset_count: datasets.length,
  };
}

function currentFreshness({ freshness, late_since, due }: DatasetRecord): Freshness {
  if (late_since) return freshness === "stale" ? "stale" : "delayed";
  // A feed can be overdue without being marked late, if it was only backfilled or is no longer expected.
  return freshness === "fresh" && due && due.lateAt < now() ? "unknown" : freshness;
}

export function toDatasetStatus(stored: DatasetRecord): Omit<DatasetStatus, "held" | "open_alerts"> {
  const { due, lastPassed, arrivals, ...record } = stored;
  const { score, dimensions } = record.last_run;
  return {
    ...record,
    score,
    dimensions: Object.fromEntries(Object.entries(dimensions).map(([name, tally]) => [name, percent(tally)])),
    freshness: currentFreshness(stored),
  };
}
