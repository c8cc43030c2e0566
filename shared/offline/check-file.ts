/** `weir check`. Code that needs a gate or a companion is imported on first use, so that a plain check starts fast. */

import { randomBytes } from "node:crypto";
import { stat } from "node:fs/promises";
import { isAbsolute, parse, relative, resolve, sep } from "node:path";
import { type CompanionFiles, companionsOf } from "../checks/companions/locate.ts";
import { prefixOf } from "../gate/deliveries/placement.ts";
import { judgeFiles } from "../gate/judging/judgement.ts";
import type { Gate } from "../gate/types.ts";
import type { Contract, Placement } from "../model/contract.ts";
import type { Run } from "../model/run.ts";
import { candidatesOf, type PlacementOverrides, placeKey } from "../object-keys/placement.ts";
import { withScratch } from "../util/temporary.ts";
import { now } from "../util/time.ts";
import type { deliveryIn } from "./check-folder.ts";
import { memoryHistory } from "./memory-history.ts";

interface CheckFileOptions {
  /** The contract to apply, even if its `match` does not cover the file. */
  contract?: Contract;
  dataset?: string;
  /** When the file arrived. @default now */
  at?: string;
  /** Judges against this gate's history and records the run there. Nothing is copied. */
  gate?: Gate;
}

/** Judges a file, or a folder of part files, on this disk. */
export async function checkFile(path: string, { contract, dataset, at, gate }: CheckFileOptions = {}): Promise<Run> {
  const stats = await stat(path);
  const parts = stats.isDirectory() ? await partsIn(path, contract, gate) : undefined;
  const file = parts?.key ?? keyOf(path, gate);
  const files = parts?.files ?? [{ path, name: file }];
  const sizes = await Promise.all(files.map(async (one) => (await stat(one.path)).size));
  const arrivedAt = at ? new Date(at).toISOString() : now();
  const arrival = {
    runId: randomBytes(10).toString("hex"),
    file,
    bytes: sizes.reduce((a, b) => a + b, 0),
    arrivedAt,
    job: parts?.job,
    placement: await placeFile(parts?.placeAs ?? file, arrivedAt, { contract, dataset }, gate),
  };
  return withCompanions({ path, key: file, contract: arrival.placement.contract, gate }, async (companions) => {
    if (!gate) {
      const subject = { ...arrival, history: memoryHistory() };
      return (await judgeFiles(subject, { files, companions, hashKey: arrival.runId })).run;
    }
    const { judgeFilesAndRecord } = await import("./record-checked.ts");
    const passed = { path: resolve(path), modified: stats.mtimeMs };
    return (await judgeFilesAndRecord(gate, arrival, { files, companions }, { alert: true, passed })).run;
  });
}

async function placeFile(key: string, arrivedAt: string, forced: PlacementOverrides, gate?: Gate): Promise<Placement> {
  if (!gate) return placeKey(key, [], forced);
  const { assignDataset } = await import("../gate/deliveries/assign-dataset.ts");
  const candidates = candidatesOf(key, gate.contracts, { ...forced, prefix: prefixOf(gate.settings, key) });
  return assignDataset(gate, candidates, key, arrivedAt);
}

/** Turns a path into an object key: relative to the landing folder, or else the working folder, or else the root. */
function keyOf(path: string, gate?: Gate): string {
  const absolute = resolve(path);
  const inside = [...(gate ? [gate.landing.location] : []), process.cwd()]
    .map((root) => relative(root, absolute))
    .find((rest) => rest !== "" && rest.split(sep)[0] !== ".." && !isAbsolute(rest));
  return (inside ?? relative(parse(absolute).root, absolute)).replaceAll(sep, "/");
}

async function partsIn(folder: string, contract?: Contract, gate?: Gate): ReturnType<typeof deliveryIn> {
  const contracts = contract ? [{ ...contract, match: ["**"] }] : (gate?.contracts ?? []);
  return (await import("./check-folder.ts")).deliveryIn(folder, `${keyOf(folder, gate)}/`, contracts);
}

/** Runs `work` with the companions of the file at `path`. Any that were downloaded are removed afterwards. */
export async function withCompanions<Value>(
  { path, key, contract, gate }: { path: string; key: string; contract: Contract; gate?: Gate },
  work: (companions: CompanionFiles) => Promise<Value>,
): Promise<Value> {
  if (companionsOf(contract.rules, key).length === 0) return work({});
  const { fetchCompanions, locateCompanions } = await import("../gate/judging/companions.ts");
  const located = await locateCompanions(contract, key, { path }, gate);
  return withScratch(async (scratch) => work(await fetchCompanions(located, scratch)));
}
