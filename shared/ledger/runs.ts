/** A run in the ledger: its body, its summary for listings, its samples and its reviews. */
import type { StoredObject } from "../model/object-store.ts";
import type { Review, RunDetail, RunState, RunSummary } from "../model/records.ts";
import { findings, isFailure, type Result } from "../model/result.ts";
import type { Run } from "../model/run.ts";
import type { Observation } from "../monitors/baseline/observation.ts";
import { collect } from "../util/collections.ts";
import { countChecks, percent, tally, tallyByDimension } from "../verdict/decide.ts";
import { applyOverrides, type SuppressionPeriod } from "../verdict/overrides.ts";
import { withoutValues } from "../verdict/without-values.ts";
import { updateDoc } from "./documents.ts";
import { type Key, keys } from "./keys.ts";
import { listingAttributes } from "./listing.ts";
import type { Ledger, NewItem, WriteOptions } from "./table.ts";

const MAX_HEADLINE = 300;

/** A verdict and everything needed to act on it, so that a retry never judges the file again. */
export interface RunBody {
  run: Run;
  /** Absent if the file is not data. */
  observation?: Observation;
  /** Whether the file corrects an earlier delivery. */
  corrects: boolean;
  owners: string[];
  /** The dataset's last two arrival times. With a schedule, they give the time that the next is due. */
  arrivals: string[];
  /** When the next delivery is due, by the history at the time of this run. */
  due?: { expectedAt: string; lateAt: string };
  /** With rows set aside, the objects in quarantine that are published in place of those that landed. */
  goodRows?: StoredObject[];
  /** The review that asked for this verdict. */
  recheckId?: string;
  /** A purge replaced its column names with positions. */
  namesErased?: true;
  /** A purge took another file's column names out of its results. */
  mentionsErased?: true;
  /** Absent for a blocked run, whose record is kept. */
  expiresAt?: string;
}

/** The parts of results that hold cell values, by result id. They expire sooner than the run. */
type Samples = [string, Pick<Result, "samples" | "segments">][];

export interface RunRecord {
  body?: RunBody;
  summary?: RunSummary;
  samples: Samples;
  reviews: Review[];
}

export async function loadRun(ledger: Ledger, runId: string): Promise<RunRecord> {
  // The range ends before WORK, the run's progress, which is only read under its lease.
  const stored = await collect(ledger.query({ ...keys.run(runId, ""), to: "SUMMARY" }));
  const docs = <Doc>(sk: string): Doc[] =>
    stored.filter((item) => item.sk.startsWith(sk) && !item.expired).map((item) => item.doc as Doc);
  return {
    body: docs<RunBody>("BODY")[0],
    summary: docs<RunSummary>("SUMMARY")[0],
    samples: docs<Samples>("SAMPLES")[0] ?? [],
    reviews: docs<Review>("REVIEW"),
  };
}

/** Parts a verdict from its samples. Returns the body as it is stored, and the items to write, the body's last. */
export function verdictItems(body: RunBody, samplesExpireAt: string): { stored: RunBody; items: NewItem[] } {
  const { run } = body;
  const samples: Samples = run.results
    .filter(({ samples, segments }) => samples?.length || segments?.length)
    .map(({ id, samples, segments }) => [id, { samples, segments }]);
  const items: NewItem[] = [];
  if (samples.length > 0 || body.recheckId) {
    items.push({ key: keys.run(run.run_id, "SAMPLES"), doc: samples, options: { expiresAt: samplesExpireAt } });
  }
  const results = run.results.map(({ segments: _, ...result }) =>
    result.samples ? { ...result, samples: [] } : result,
  );
  const stored = { ...body, run: { ...run, results } };
  items.push({ key: keys.run(run.run_id, "BODY"), doc: stored, options: { expiresAt: body.expiresAt } });
  return { stored, items };
}

/** The ids of the findings that a reviewer has passed since the run was last checked. */
export const passedFindings = (run: Run, reviews: Review[]): string[] =>
  reviews.filter(({ at }) => at >= run.checked_at).flatMap(({ finding }) => finding ?? []);

/** Applies the current suppressions and passed findings to a run. The score may change, but the action does not. */
export function withOverrides(run: Run, reviews: Review[], suppressions: SuppressionPeriod[]): Run {
  const results = applyOverrides(run.results, run.at, suppressions, passedFindings(run, reviews));
  return { ...run, results, score: percent(tally(results)), checks: countChecks(results) };
}

export function summarize(run: Run, state: RunState, alertId?: string): RunSummary {
  const { columns, results, ...fields } = run;
  const found = findings(results).map(withoutValues);
  const note = results.find(({ kind, state }) => kind === "file" && state === "exception");
  return {
    ...fields,
    state,
    findings: found.length,
    headline: (found[0] ?? note)?.message.slice(0, MAX_HEADLINE) ?? null,
    ...(results.some((result) => result.kind !== "monitor" && isFailure(result)) && { broke_rule: true }),
    dimensions: Object.fromEntries(tallyByDimension(results)),
    alert_id: alertId,
  };
}

const summaryKey = ({ run }: RunBody): Key => keys.run(run.run_id, "SUMMARY");

const summaryOptions = ({ expiresAt }: RunBody, summary: RunSummary): WriteOptions => ({
  expiresAt,
  listing: listingAttributes("run", positionOf(summary), summary),
});

export function summaryItem(body: RunBody, summary: RunSummary): NewItem {
  return { key: summaryKey(body), doc: summary, options: summaryOptions(body, summary) };
}

export function updateSummary(
  ledger: Ledger,
  body: RunBody,
  change: (current: RunSummary | undefined) => RunSummary,
): Promise<RunSummary> {
  return updateDoc<RunSummary>(ledger, summaryKey(body), change, (summary) => summaryOptions(body, summary));
}

/** Where a run sorts in listings. */
export const positionOf = (run: Pick<Run, "at" | "arrived_at" | "run_id">): string =>
  `${run.at}#${run.arrived_at}#${run.run_id}`;

export function toRunDetail(
  body: RunBody,
  summary: RunSummary,
  { samples, reviews }: RunRecord,
  suppressions: SuppressionPeriod[],
): RunDetail {
  const run = withOverrides(body.run, reviews, suppressions);
  const samplesById = new Map(samples);
  return {
    ...summarize(run, summary.state, summary.alert_id),
    checks: run.checks,
    columns: run.columns,
    results: run.results.map((result) => ({ ...result, ...samplesById.get(result.id) })),
    reviews,
  };
}
