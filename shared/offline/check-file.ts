/** `weir check`. Code that needs a gate or a companion is imported on first use, so that a plain check starts fast. */

import { randomBytes } from "node:crypto";
import { stat } from "node:fs/promises";
import { isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { type CompanionFiles, companionsOf } from "../checks/companions/locate.ts";
import type { DataFile } from "../formats/types.ts";
import { prefixOf } from "../gate/deliveries/placement.ts";
import { judgeFiles } from "../gate/judging/judgement.ts";
import type { Arrival } from "../gate/judging/subject.ts";
import type { Gate } from "../gate/types.ts";
import type { Contract, Placement } from "../model/contract.ts";
import type { Run } from "../model/run.ts";
import { folderOf } from "../object-keys/partitions.ts";
import { candidatesOf, type PlacementOverrides, placeKey } from "../object-keys/placement.ts";
import { withScratch } from "../util/temporary.ts";
import { now } from "../util/time.ts";
import type { deliveriesIn } from "./check-folder.ts";
import type { Location } from "./location.ts";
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

/** A delivery whose files are on this disk. */
interface OpenDelivery extends Pick<Arrival, "file" | "job"> {
  placeAs: string;
  files: DataFile[];
}

/** Judges a file, or a folder of part files. */
export async function checkFile(location: Location, options: CheckFileOptions = {}): Promise<Run> {
  if (await isFolder(location)) {
    const { folder, deliveries } = await listFolder(location, options);
    const { key: file, placeAs, job, objects } = (await import("./check-folder.ts")).onlyTable(location, deliveries);
    return folder.withFiles(objects, (files) => judge(location, { file, placeAs, job, files }, options));
  }
  const file = keyOf(location, options.gate);
  return withPath(location, (path) => judge(location, { file, placeAs: file, files: [{ path, name: file }] }, options));
}

/**
 * What to check at a location: itself or, for a folder with no part files, each of its data files in date order.
 * `leftOut` has the keys of the data files that lie beside a folder's parts.
 */
export async function locationsToCheck(
  location: Location,
  options: CheckFileOptions,
): Promise<{ found: Location[]; leftOut: string[] }> {
  if (!(await isFolder(location))) return { found: [location], leftOut: [] };
  const { folder, deliveries } = await listFolder(location, options);
  const files = deliveries.filter(({ job }) => !job).map(({ key }) => key);
  if (files.length < deliveries.length) return { found: [location], leftOut: files };
  return { found: files.map(folder.locate), leftOut: [] };
}

export const isFolder = async (location: Location): Promise<boolean> =>
  typeof location === "string" ? (await stat(location)).isDirectory() : !location.object;

/** Runs `work` with the file on this disk. If it was downloaded, it is removed afterwards. */
export async function withPath<Value>(location: Location, work: (path: string) => Promise<Value>): Promise<Value> {
  if (typeof location === "string") return work(location);
  const { bucket, object } = location;
  if (!object) throw new RangeError("A prefix is not a file");
  return withScratch(async (scratch) => {
    const path = join(scratch, "data");
    await bucket.download(object, path);
    return work(path);
  });
}

async function judge(location: Location, delivery: OpenDelivery, options: CheckFileOptions): Promise<Run> {
  const { file, placeAs, job, files } = delivery;
  const { contract, dataset, at, gate } = options;
  const sizes = await Promise.all(files.map(async (one) => (await stat(one.path)).size));
  const arrivedAt = at ? new Date(at).toISOString() : now();
  const arrival = {
    runId: randomBytes(10).toString("hex"),
    file,
    bytes: sizes.reduce((a, b) => a + b, 0),
    arrivedAt,
    job,
    placement: await placeFile(placeAs, arrivedAt, { contract, dataset }, gate),
  };
  // In a bucket the delivery's name is its key, and the address may be that of a folder above it.
  const place = typeof location === "string" ? location : { bucket: location.bucket, key: file };
  return withCompanions({ path: place, key: file, placement: arrival.placement, gate }, async (companions) => {
    if (!gate) {
      const subject = { ...arrival, history: memoryHistory() };
      return (await judgeFiles(subject, { files, companions, hashKey: arrival.runId })).run;
    }
    const { judgeFilesAndRecord } = await import("./record-checked.ts");
    const passed =
      typeof location === "string" ? { path: resolve(location), modified: (await stat(location)).mtimeMs } : undefined;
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
function keyOf(location: Location, gate?: Gate): string {
  if (typeof location !== "string") return location.key;
  const absolute = resolve(location);
  const inside = [...(gate ? [gate.landing.location] : []), process.cwd()]
    .map((root) => relative(root, absolute))
    .find((rest) => rest !== "" && rest.split(sep)[0] !== ".." && !isAbsolute(rest));
  return (inside ?? relative(parse(absolute).root, absolute)).replaceAll(sep, "/");
}

async function listFolder(location: Location, { contract, gate }: CheckFileOptions): ReturnType<typeof deliveriesIn> {
  const contracts = contract ? [{ ...contract, match: ["**"] }] : (gate?.contracts ?? []);
  const key = typeof location === "string" ? `${keyOf(location, gate)}/` : folderOf(location.key);
  return (await import("./check-folder.ts")).deliveriesIn(location, key, contracts);
}

/** Runs `work` with the companions of the file at `path`. Any that were downloaded are removed afterwards. */
export async function withCompanions<Value>(
  { path, key, placement, gate }: { path: Location; key: string; placement: Placement; gate?: Gate },
  work: (companions: CompanionFiles) => Promise<Value>,
): Promise<Value> {
  if (companionsOf(placement.contract.rules, key).length === 0) return work({});
  const { fetchCompanions, locateCompanions } = await import("../gate/judging/companions.ts");
  const located = await locateCompanions(placement, key, typeof path === "string" ? { path } : path, gate);
  return withScratch(async (scratch) => work(await fetchCompanions(located, scratch)));
}
