/** The part of a purge that takes a file's values out of the records that remain. */

import { isDeepStrictEqual } from "node:util";
import { updateIncident, withInternal } from "../alerts/incident.ts";
import { describeFindings } from "../alerts/messages.ts";
import { CHANGE_CHECK } from "../checks/change.ts";
import { refreshReport } from "../gate/state/quarantine-files.ts";
import { historyExpiry, refreshSummary } from "../gate/state/runs.ts";
import type { Gate } from "../gate/types.ts";
import { updateDoc } from "../ledger/documents.ts";
import { keys } from "../ledger/keys.ts";
import { walkListing } from "../ledger/listing.ts";
import { markRevised } from "../ledger/recent-history.ts";
import { loadRun, type RunBody, type RunRecord } from "../ledger/runs.ts";
import { blocks } from "../model/actions.ts";
import type { RunState, RunSummary } from "../model/records.ts";
import type { Result } from "../model/result.ts";
import { findings } from "../model/result.ts";
import type { Run } from "../model/run.ts";
import { placeInHistory } from "../monitors/baseline/history.ts";
import type { Observation } from "../monitors/baseline/observation.ts";
import { upgradeObservation } from "../monitors/baseline/upgrade.ts";
import { BASELINE_RUNS } from "../monitors/tuning.ts";
import type { Erasure } from "../results/erase.ts";
import { resultDatesOf } from "../results/table.ts";
import { collect } from "../util/collections.ts";
import { inParallel } from "../util/parallel.ts";
import { DAY, shift } from "../util/time.ts";
import {
  isDateExtreme,
  mayRevealCell,
  NAMING_TYPES,
  VALUE_MONITORS,
  withoutValues,
} from "../verdict/without-values.ts";
import { positionalName, positionalRenames, renameInResults } from "./erase-column-names.ts";
import { getRun } from "./queries.ts";
import { withResultsDayLocked } from "./results-lock.ts";

/** Returns the ids of the later runs whose baselines and charts may include these runs, which share a dataset. */
async function followersOf({ ledger }: Gate, runs: Run[]): Promise<string[]> {
  const [first] = runs.toSorted((a, b) => a.at.localeCompare(b.at));
  if (!first) return [];
  const unseen = new Set(runs.map(({ run_id }) => run_id));
  const followers: string[] = [];
  let remaining = BASELINE_RUNS;
  const selection = { dataset: first.dataset, from: first.at, ascending: true, limit: 4 * BASELINE_RUNS };
  for await (const { doc } of walkListing<RunSummary>(ledger, "run", selection)) {
    if (unseen.delete(doc.run_id)) remaining = BASELINE_RUNS;
    else if (remaining > 0) {
      followers.push(doc.run_id);
      // A blocked run never joins the baseline, so it pushes no other run out.
      if (!blocks(doc.action)) remaining--;
    } else if (unseen.size === 0) break;
  }
  return followers;
}

function updateBody(gate: Gate, runId: string, change: (body: RunBody) => RunBody): Promise<RunBody | undefined> {
  const options = ({ expiresAt }: RunBody): { expiresAt?: string } => ({ expiresAt });
  return updateDoc<RunBody, RunBody | undefined>(
    gate.ledger,
    keys.run(runId, "BODY"),
    (body) => body && change(body),
    options,
  );
}

/** Whether a result quotes a value of this file alone. A date's distance from its file reveals nothing elsewhere. */
const isOwnFigure = (result: Result): boolean =>
  mayRevealCell(result) && result.observed !== result.expected && !isDateExtreme(result);

/** Erases the purged runs' extremes from later runs, which may quote them as the expected value or as a bound. */
export async function eraseFromBaselines(gate: Gate, bodies: RunBody[]): Promise<void> {
  const purged = bodies.map(({ run }) => run);
  for (const dataset of new Set(purged.map((run) => run.dataset))) {
    const runs = purged.filter((run) => run.dataset === dataset);
    const quoted = runs.flatMap(({ results }) => results.filter(isOwnFigure));
    if (quoted.length === 0) continue;
    const figures = new Set(quoted.map(({ id, observed }) => `${id} ${observed}`));
    const quotesPurged = ({ id, kind, type, observed, expected, lower, upper }: Result): boolean =>
      (kind === "monitor" || type === CHANGE_CHECK) &&
      [expected, lower, upper].some((figure) => figure !== observed && figures.has(`${id} ${figure}`));
    await inParallel(await followersOf(gate, runs), (runId) =>
      updateBody(gate, runId, (body) => {
        if (!body.run.results.some(quotesPurged)) return body;
        const results = body.run.results.map((result) => (quotesPurged(result) ? withoutValues(result) : result));
        return { ...body, run: { ...body.run, results } };
      }),
    );
  }
}

/** Erases the purged runs' column names from later runs, whose `header` and `schema` results list them as missing. */
export async function eraseMentions(gate: Gate, doubted: RunBody[]): Promise<void> {
  for (const purged of doubted) {
    await inParallel(await followersOf(gate, [purged.run]), async (runId) => {
      const body = await updateBody(gate, runId, (stored) => withoutMentions(stored, purged));
      if (!body?.mentionsErased) return;
      const record = await loadRun(gate.ledger, runId);
      const { summary } = record;
      if (!summary) return;
      await refreshSummary(gate, body, record, (current) => current ?? summary);
      await rewordAlert(gate, body.run, summary.state, summary.alert_id);
    });
  }
}

function withoutMentions(body: RunBody, purged: RunBody): RunBody {
  const { run } = body;
  const ownNames = new Set(run.columns.map(({ name }) => name));
  const renames = new Map([...positionalRenames(purged)].filter(([name]) => !ownNames.has(name)));
  const results = run.results.flatMap((result) =>
    NAMING_TYPES.includes(result.type) ? renameInResults([result], renames) : result,
  );
  return isDeepStrictEqual(results, run.results) ? body : { ...body, run: { ...run, results }, mentionsErased: true };
}

function withoutExtremes(stored: Observation, namesErased?: boolean): Observation {
  const { figures, ...observation } = upgradeObservation(stored);
  const columns = observation.learned.columns.map((column, index) => ({
    ...column,
    ...(namesErased && { name: positionalName(index), spelled: undefined }),
    metrics: Object.fromEntries(Object.entries(column.metrics).filter(([name]) => !VALUE_MONITORS.has(name))),
  }));
  return { ...observation, learned: { ...observation.learned, columns } };
}

async function eraseFromHistory(
  gate: Gate,
  { run, observation, namesErased }: RunBody,
  { reviews }: RunRecord,
): Promise<void> {
  if (!observation) return;
  const place = placeInHistory(observation);
  const items = [keys.history(run.dataset, place), keys.heldHistory(run.dataset, place)];
  // If a recheck moved the file to another dataset, its first verdict is still in the old dataset's history.
  for (const dataset of new Set(reviews.map((review) => review.dataset).filter((name) => name !== run.dataset))) {
    const held = await collect(gate.ledger.query<Observation>({ pk: keys.heldHistory(dataset, "").pk }));
    items.push(...held.filter(({ doc }) => doc.runId === run.run_id));
  }
  const expiresAt = shift(run.checked_at, gate.settings.historyRetentionDays * DAY);
  await inParallel(items, (key) =>
    updateDoc<Observation, Observation | undefined>(
      gate.ledger,
      key,
      (stored) => stored && withoutExtremes(stored, namesErased),
      () => ({ expiresAt }),
    ),
  );
  const datasets = new Set([run, ...reviews].map(({ dataset }) => dataset));
  await inParallel(datasets, (dataset) => markRevised(gate.ledger, dataset, historyExpiry(gate)));
}

function withPositionalNames(body: RunBody): RunBody {
  const columns = body.run.columns.map((column, index) => ({ ...column, name: positionalName(index) }));
  const results = renameInResults(body.run.results, positionalRenames(body));
  return { ...body, run: { ...body.run, columns, results }, namesErased: true };
}

/** Rewrites an alert's text, if it quotes this run's findings. */
async function rewordAlert(gate: Gate, run: Run, state: RunState, alertId?: string): Promise<void> {
  if (!alertId) return;
  await updateIncident(gate.ledger, alertId, (incident) => {
    if (incident?.last_run_id !== run.run_id) return incident;
    const found = findings(run.results).map(withoutValues);
    const message = (found.find(({ id }) => id === incident.finding) ?? found[0])?.message.slice(0, 500) ?? "";
    return withInternal({ ...incident, message }, { details: describeFindings(run, state) });
  });
}

/** Takes the extremes, statistics and doubted names out of a run, its history and its alert. Returns the erased run. */
export async function eraseFromLedger(
  gate: Gate,
  runId: string,
  record: RunRecord,
  hasDoubtedNames: boolean,
): Promise<RunBody | undefined> {
  const body = await updateBody(gate, runId, (stored) => {
    const { run, observation, ...rest } = hasDoubtedNames ? withPositionalNames(stored) : stored;
    const columns = run.columns.map((column) => ({ ...column, min: null, max: null, mean: null, stddev: null }));
    const erased = { ...run, columns, results: run.results.map(withoutValues) };
    return { ...rest, run: erased, observation: observation && withoutExtremes(observation, rest.namesErased) };
  });
  if (!body) return undefined;
  await eraseFromHistory(gate, body, record);
  await rewordAlert(gate, body.run, "purged", record.summary?.alert_id);
  return body;
}

/** The queued part of a purge. It rewrites the reports that chart the purged run, and the results table. */
export async function eraseCopies(gate: Gate, runId: string): Promise<void> {
  const purged = (await loadRun(gate.ledger, runId)).body;
  if (!purged) return;
  const followerKeys = (await followersOf(gate, [purged.run])).map((id) => keys.run(id, "BODY"));
  const followers = (await gate.ledger.getMany<RunBody>(followerKeys)).map(({ doc }) => doc);
  for (const { run } of followers.filter(({ run }) => blocks(run.action))) {
    await refreshReport(gate, run.run_id, () => getRun(gate, run.run_id));
  }

  const { eraseResults } = gate;
  if (!eraseResults) return;
  const byDate = new Map<string, Erasure[]>();
  function add({ run, recheckId, namesErased, mentionsErased }: RunBody, resultIds?: string[]): void {
    for (const date of resultDatesOf(run, recheckId !== undefined)) {
      byDate.set(date, [...(byDate.get(date) ?? []), { runId: run.run_id, resultIds, namesErased, mentionsErased }]);
    }
  }
  add(purged);
  for (const follower of followers) {
    const erasedIds = follower.run.results
      .filter(({ type, observed }) => (VALUE_MONITORS.has(type) || type === CHANGE_CHECK) && observed === undefined)
      .map(({ id }) => id);
    if (erasedIds.length > 0 || follower.mentionsErased) add(follower, erasedIds);
  }
  for (const [date, erasures] of byDate) await withResultsDayLocked(gate, date, () => eraseResults(date, erasures));
}
