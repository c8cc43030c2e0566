import { blocks } from "../../shared/model/actions.ts";
import type { ObjectStore } from "../../shared/model/object-store.ts";
import { backfill } from "../../shared/offline/backfill.ts";
import { folderStore } from "../../shared/storage/folder.ts";
import { EXIT, UsageError } from "../errors.ts";
import { loadContractOption } from "../input/contract.ts";
import { parseS3Address, requireFolder, warnOfMisnamed } from "../input/paths.ts";
import { lazy } from "../lazy/modules.ts";
import { BRIEF, describeRun, describeSeries, type Outcome, outcomeOf } from "../output/runs.ts";
import { paint, print, printJson, showProgress } from "../output/terminal.ts";
import { type TargetOptions, withGate } from "../targets/target.ts";

interface BackfillOptions extends TargetOptions {
  dataset?: string;
  json?: boolean;
}

export async function run([source = ""]: string[], options: BackfillOptions): Promise<number> {
  const { store, prefix } = await openSource(source);
  const contract = await loadContractOption(options);
  const byDataset = new Map<string, Outcome[]>();
  await withGate(options, async (gate) => {
    for await (const judged of backfill(gate, store, prefix, {
      contract,
      dataset: options.dataset,
      onProgress: showProgress,
    })) {
      if (options.json) printJson(judged);
      else if (blocks(judged.action)) print(...describeRun(judged, BRIEF));
      const outcomes = byDataset.get(judged.dataset) ?? [];
      outcomes.push(outcomeOf(judged));
      byDataset.set(judged.dataset, outcomes);
    }
  });
  if (byDataset.size === 0) throw new UsageError(`${source}: holds no data file`);
  if (!options.json) {
    for (const [name, outcomes] of byDataset) print(`${paint("bold", name)}  ${describeSeries(outcomes).join("\n  ")}`);
  }
  // Backfill never holds a file, so a bad file in the past does not fail the command.
  return EXIT.ok;
}

async function openSource(source: string): Promise<{ store: ObjectStore; prefix: string }> {
  const address = parseS3Address(source);
  if (address) return { store: (await lazy.buckets()).openBucket(address.bucket), prefix: address.key };
  await requireFolder(source);
  warnOfMisnamed(source);
  return { store: folderStore(source), prefix: "" };
}
