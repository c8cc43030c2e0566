import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import pMap from "p-map";
import { raiseRunAlert } from "../../shared/alerts/raise.ts";
import type { Gate } from "../../shared/gate/types.ts";
import { addRunToStatus } from "../../shared/ledger/datasets.ts";
import { digest } from "../../shared/ledger/keys.ts";
import { newReview, saveReview } from "../../shared/ledger/reviews.ts";
import { summarize, updateSummary, verdictItems } from "../../shared/ledger/runs.ts";
import type { RunState } from "../../shared/model/records.ts";
import type { Run } from "../../shared/model/run.ts";
import { checkFile } from "../../shared/offline/check-file.ts";
import { DAY, now, shift } from "../../shared/util/time.ts";
import { decide } from "../../shared/verdict/decide.ts";

/** One run in this many is blocked. */
const BLOCKED_EVERY = 53;
/** Blocked runs of the last days are still held, and older ones released. */
const HELD_DAYS = 5;
const TREND_DAYS = 30;

export const datasetName = (index: number): string => `source-${index % 20}/table-${index}`;

/** A real verdict on a file of this many columns, for every seeded run to copy. */
export async function judgedFile(folder: string, columns: number): Promise<Run> {
  const line = (cell: (column: number) => string): string =>
    Array.from({ length: columns }, (_, column) => cell(column)).join(",");
  const rows = Array.from({ length: 200 }, (_, row) =>
    line((column) => (column % 3 ? String(row * column) : `code-${row % 17}`)),
  );
  const path = join(folder, `template-${columns}.csv`);
  await writeFile(path, `${[line((column) => `column_${column}`), ...rows].join("\n")}\n`);
  return checkFile(path, {});
}

function copyOf(template: Run, dataset: string, daysAgo: number, blocked: boolean): Run {
  const at = shift(now(), -daysAgo * DAY);
  const results = template.results.map((result) =>
    blocked && result.id === "row_count"
      ? { ...result, state: "breaking" as const, severity: "CRITICAL" as const, message: "Far fewer rows than usual" }
      : result,
  );
  const file = `${dataset}/${at.slice(0, 10)}.csv`;
  return {
    ...template,
    ...decide(results),
    run_id: digest(file),
    dataset,
    file,
    at,
    arrived_at: at,
    checked_at: at,
    results,
  };
}

/** Records `days` daily runs of one dataset with the ledger's own functions. */
export async function seedDataset(gate: Gate, template: Run, index: number, days: number): Promise<string> {
  const { ledger } = gate;
  const dataset = datasetName(index);
  for (let daysAgo = days - 1; daysAgo >= 0; daysAgo--) {
    const blocked = (index + daysAgo) % BLOCKED_EVERY === 0;
    const run = copyOf(template, dataset, daysAgo, blocked);
    const { stored: body, items } = verdictItems({ run, corrects: false, owners: [], arrivals: [] }, shift(now(), DAY));
    await ledger.putNew(items);
    const reviewed: RunState = daysAgo < HELD_DAYS ? "held" : "released";
    const state = blocked ? reviewed : "published";
    const alertId = state === "held" ? await raiseRunAlert(gate, body, state) : undefined;
    const summary = await updateSummary(ledger, body, () => summarize(run, state, alertId));
    if (state === "released") {
      await saveReview(
        ledger,
        newReview({ type: "release", dataset, subject: run.run_id }, { by: "bench", reason: "seeded" }),
      );
    }
    if (daysAgo < TREND_DAYS) await addRunToStatus(ledger, summary, { freshness: "fresh", owners: [], arrivals: [] });
  }
  return dataset;
}

export async function seed(gate: Gate, template: Run, datasets: number, runs: number): Promise<void> {
  const indexes = Array.from({ length: datasets }, (_, index) => index);
  await pMap(indexes, (index) => seedDataset(gate, template, index, Math.ceil(runs / datasets)), { concurrency: 4 });
}
