/** Writes a run to the ledger: its verdict, its place in history, and its summary. */

import {
  addRunToStatus,
  type DatasetRecord,
  loadSettings,
  type PassedDelivery,
  recencyKey,
  type StatusFacts,
} from "../../ledger/datasets.ts";
import { readDocs, startingWith } from "../../ledger/documents.ts";
import { hasEnteredHistory, saveObservation } from "../../ledger/history.ts";
import { keys } from "../../ledger/keys.ts";
import {
  type RunBody,
  type RunRecord,
  summarize,
  summaryItem,
  updateSummary,
  verdictItems,
  withOverrides,
} from "../../ledger/runs.ts";
import type { Ledger, NewItem } from "../../ledger/table.ts";
import { alerts, blocks } from "../../model/actions.ts";
import type { RunState, RunSummary } from "../../model/records.ts";
import { isFailure } from "../../model/result.ts";
import type { Run } from "../../model/run.ts";
import { nextDeadline } from "../../monitors/arrival/lateness.ts";
import { allInParallel } from "../../util/parallel.ts";
import { DAY, now, shift } from "../../util/time.ts";
import type { Judgement, Subject } from "../judging/judgement.ts";
import type { Gate } from "../types.ts";

/** Stored under a file's key, so that its runs can be found. */
interface RunPointer {
  runId: string;
  landedAt: string;
}

export const historyExpiry = ({ settings }: Gate): string => shift(now(), settings.historyRetentionDays * DAY);

/** The runs of a key, newest first. */
export function runsOfKey(ledger: Ledger, key: string, limit?: number): Promise<RunPointer[]> {
  return readDocs<RunPointer>(ledger, { ...startingWith(keys.file(key, "RUN#")), descending: true }, limit);
}

/** Stores a verdict with all that acting on it takes. Something that was not judged has only a `run`. */
export async function storeVerdict(
  gate: Gate,
  { placement: { contract } }: Subject,
  { run, observation, history, goodRows }: Pick<Judgement, "run"> & Partial<Judgement> & Pick<RunBody, "goodRows">,
  { recheckId, isNew }: { recheckId?: string; isNew?: boolean } = {},
): Promise<RunBody> {
  const arrivals = [...(history?.earlier.map(({ arrivedAt }) => arrivedAt) ?? []), run.arrived_at].sort();
  const expiresAt = blocks(run.action) || recheckId ? undefined : historyExpiry(gate);
  const body: RunBody = {
    run,
    observation,
    goodRows,
    recheckId,
    corrects: history?.corrects ?? false,
    owners: contract.owners,
    arrivals: arrivals.slice(-2),
    due: history && nextDeadline(contract, arrivals, history.hours),
    expiresAt,
  };
  const { stored, items } = verdictItems(body, shift(now(), gate.settings.sampleRetentionDays * DAY));
  items.unshift(pointerItem(body));
  // A batch is not atomic, so a run whose samples a person will need is written in order, with its verdict last.
  if (isNew && !alerts(run.action)) await gate.ledger.putNew(items);
  else for (const { key, doc, options } of items) await gate.ledger.put(key, doc, options);
  return stored;
}

function pointerItem({ run, expiresAt }: RunBody): NewItem {
  const doc: RunPointer = { runId: run.run_id, landedAt: run.arrived_at };
  return { key: keys.file(run.file, `RUN#${doc.landedAt}#${doc.runId}`), doc, options: { expiresAt } };
}

/** Lists a run under its key, in case the worker that stored its verdict died in the middle of the batch. */
export async function restorePointer({ ledger }: Gate, body: RunBody): Promise<void> {
  const { key, doc, options } = pointerItem(body);
  await ledger.put(key, doc, options);
}

/** Adds a run to the history that later files are compared with. With `asNormal`, it is accepted as the new normal. */
export async function addToHistory(
  gate: Gate,
  { run, observation, corrects, recheckId }: RunBody,
  { state, asNormal }: { state: RunState; asNormal?: boolean },
  alongside?: NewItem[],
): Promise<void> {
  if (!observation) return;
  const isHeld = observation.standing === "held";
  const isUnpublished = state === "superseded" || state === "gone";
  // An interrupted attempt may have published and counted it, before a newer version came. That is completed.
  const wasPublished = isUnpublished && (await hasEnteredHistory(gate.ledger, run.dataset, observation));
  if (isUnpublished && !wasPublished && !isHeld) return;
  const isNormal = asNormal || (wasPublished && isHeld);
  await saveObservation(gate.ledger, run.dataset, isNormal ? { ...observation, standing: "normal" } : observation, {
    corrects,
    expiresAt: historyExpiry(gate),
    wasHeld: Boolean(isNormal || recheckId),
    alongside,
  });
}

/** Brings a run's summary and its dataset's status up to date with today's suppressions and reviews. */
export async function refreshSummary(
  gate: Gate,
  body: RunBody,
  { reviews }: RunRecord,
  stateOf: (current: RunSummary | undefined) => Pick<RunSummary, "state" | "alert_id">,
  lastPassed?: PassedDelivery,
): Promise<RunSummary> {
  const { suppressions } = await loadSettings(gate.ledger, body.run.dataset);
  const run = withOverrides(body.run, reviews, suppressions);
  const summary = await updateSummary(gate.ledger, body, (current) => {
    const { state, alert_id } = stateOf(current);
    return summarize(run, state, alert_id);
  });
  if (body.observation) await addRunToStatus(gate.ledger, summary, statusFacts(run, body, lastPassed));
  return summary;
}

/** Does what `addToHistory` and `refreshSummary` do, in fewer requests, for a run that has never been recorded. */
export async function recordNewRun(
  gate: Gate,
  body: RunBody,
  state: "published" | "checked",
  passed?: { key: string },
): Promise<RunSummary> {
  const { suppressions } = await loadSettings(gate.ledger, body.run.dataset);
  const run = withOverrides(body.run, [], suppressions);
  const summary = summarize(run, state);
  const facts = statusFacts(run, body, passed && { ...passed, at: recencyKey(run) });
  await allInParallel(
    addToHistory(gate, body, summary, [summaryItem(body, summary)]),
    addRunToStatus(gate.ledger, summary, facts, { isNew: true }),
  );
  return summary;
}

function statusFacts(run: Run, body: RunBody, lastPassed?: PassedDelivery): StatusFacts {
  const { owners, due, arrivals } = body;
  return { freshness: freshnessOf(run, body), owners, due, arrivals, lastPassed };
}

function freshnessOf(run: Run, { due }: RunBody): DatasetRecord["freshness"] {
  const result = run.results.find(({ type, kind }) => kind === "monitor" && type === "freshness");
  if (result && isFailure(result)) return result.severity === "MEDIUM" ? "delayed" : "stale";
  return result?.state === "passing" || due ? "fresh" : "unknown";
}
