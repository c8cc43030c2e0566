/**
 * Publishes a delivery of many parts. The markers go first, then the new parts are copied, then the replaced ones are
 * deleted, and the markers come back last. So a reader who waits for a marker sees all of a delivery or none of it.
 */

import { Busy } from "../../ledger/errors.ts";
import { ObjectGone, type StoredObject } from "../../model/object-store.ts";
import { SUCCESS_MARKER } from "../../object-keys/file-names.ts";
import { folderOf, foldersUpFrom, nameOf } from "../../object-keys/partitions.ts";
import { collect, groupBy } from "../../util/collections.ts";
import { inParallel } from "../../util/parallel.ts";
import type { Delivery, DeliverySource } from "../deliveries/delivery.ts";
import { type WorkingCopy, withLease } from "../state/lease.ts";
import { loadSlot } from "../state/versions.ts";
import type { Gate } from "../types.ts";
import { adoptRuns } from "./adopt.ts";
import { foldersOf, tableOf } from "./jobs.ts";
import { isManifest, partOf } from "./part.ts";
import {
  afterSwap,
  defaultMarker,
  type Marker,
  type Swap,
  type TableRecord,
  type TableRun,
  tableKey,
  toTaken,
} from "./table-record.ts";

type Outcome = "published" | "superseded" | "gone";

const stagingFolder = (runId: string): string => `${runId}/_staged/`;

export async function publishParts(gate: Gate, delivery: Delivery, source?: DeliverySource): Promise<Outcome> {
  const { runId } = delivery;
  const table = tableOf(delivery.key);
  await finishSwap(gate, table);

  let outcome: Outcome = "gone";
  await withLease<TableRecord>(gate, tableKey(table), {
    async begin(stored) {
      if (stored?.swap) throw new Busy("Another delivery is being published to this table");
      const runs = delivery.job ? (stored?.runs ?? []) : await withOlderDelivery(gate, delivery, stored);
      const run = runs.find((each) => each.runId === runId);
      if (!run || run.isPublished) outcome = run ? "published" : "superseded";
      const swap = run && !run.isPublished && source && (await planSwap(gate, delivery, source, runs));
      return swap ? { ...stored, runs, swap } : undefined;
    },
    async work(working) {
      if (await carryOut(gate, working)) outcome = "published";
    },
  });
  const staged = await collect(gate.quarantine.versions(stagingFolder(runId)));
  await inParallel(staged, ({ key, versionId }) => gate.quarantine.delete(key, versionId));
  return outcome;
}

/** Completes a change to the table that was interrupted, whichever run it was for. */
function finishSwap(gate: Gate, table: string): Promise<void> {
  return withLease<TableRecord>(gate, tableKey(table), {
    begin: (stored) => stored?.swap && stored,
    work: async (working) => void (await carryOut(gate, working)),
  });
}

/** Adds a delivery that version 0.1.0 formed to the table's runs, unless a newer one of its folder is published. */
async function withOlderDelivery(gate: Gate, delivery: Delivery, stored?: TableRecord): Promise<TableRun[]> {
  const { runId, key, landedAt, objects } = delivery;
  const runs = stored?.runs ?? (await adoptRuns(gate, tableOf(key), { parts: [], markers: [] }));
  const published = (await loadSlot(gate, key)).published;
  const isNewer = (run: TableRun): boolean => Boolean(stored && run.isPublished) && run.landedAt > landedAt;
  const isOutdated = runs.some((run) => isNewer(run) && foldersOf(run.parts).has(key));
  if (runs.some((run) => run.runId === runId) || isOutdated || (published && published.landedAt > landedAt))
    return runs;
  return [...runs, { runId, landedAt, parts: objects.map(toTaken), alsoSeen: [] }];
}

function publishedKeys(runs: TableRun[]): Set<string> {
  return new Set(runs.filter(({ isPublished }) => isPublished).flatMap(({ parts }) => parts.map(({ key }) => key)));
}

/** Those of the keys under which the clean bucket holds what someone else wrote. */
async function foreignKeys({ clean }: Gate, keys: string[]): Promise<Set<string>> {
  const objects = clean.isShared ? await inParallel(keys, (key) => clean.head(key)) : [];
  return new Set(objects.flatMap((object) => (object?.isForeign ? object.key : [])));
}

/** Returns nothing if the source is gone. */
async function planSwap(
  gate: Gate,
  { runId, key, objects, job }: Delivery,
  source: DeliverySource,
  runs: TableRun[],
): Promise<Swap | undefined> {
  const position = runs.findIndex((run) => run.runId === runId);
  const own = new Set(objects.map((object) => object.key));
  const earlierKeys = runs.slice(0, position).flatMap(({ parts }) => parts.map((part) => part.key));
  const later = publishedKeys(runs.slice(position));
  const replaces = job?.replaces ?? earlierKeys.filter((each) => folderOf(each) === key && !own.has(each));
  const foreign = await foreignKeys(gate, [...own, ...replaces]);
  const inClean = new Set([...publishedKeys(runs), ...foreign]);
  const removals = replaces.filter((each) => !later.has(each) && !foreign.has(each));
  const marker = job?.marker ?? defaultMarker(key);

  // An overwritten part cannot be brought back, so the new ones are first put where no producer can take them away.
  const mustStage = source.store === gate.landing && objects.some((object) => inClean.has(object.key));
  const sources = mustStage ? await stage(gate, runId, source.objects) : source.objects;
  if (!sources) return undefined;
  const copies = sources.map((from, index) => {
    const target = objects[index]?.key ?? "";
    return { from, key: target, overwrites: inClean.has(target) };
  });
  const store = source.store === gate.landing && !mustStage ? "landing" : "quarantine";
  const oldMarkers = await markersOver(gate, [...own, ...removals], marker);
  return { runId, store, copies, removals, marker, oldMarkers };
}

async function stage(gate: Gate, runId: string, objects: StoredObject[]): Promise<StoredObject[] | undefined> {
  try {
    return await inParallel(objects, async (object, index) => {
      const key = stagingFolder(runId) + index;
      await gate.quarantine.copyFrom(gate.landing, object, key);
      const copy = await gate.quarantine.head(key);
      if (!copy) throw new ObjectGone(`${object.key} is gone`);
      return copy;
    });
  } catch (error) {
    if (error instanceof ObjectGone) return undefined;
    throw error;
  }
}

/** The markers that the clean bucket has in the folders of these keys, and above them within their table. */
async function markersOver(gate: Gate, keys: string[], marker: Marker): Promise<Marker[]> {
  const table = tableOf(marker.key);
  const part = partOf(gate, keys[0] ?? "");
  const names = [SUCCESS_MARKER, nameOf(marker.key), ...(part?.manifest ? [part.manifest] : [])];
  const folders = keys.flatMap((key) => foldersUpFrom(folderOf(key))).filter((folder) => folder.startsWith(table));
  const candidates = new Set([...new Set(folders)].flatMap((folder) => names.map((name) => folder + name)));
  const found = await inParallel(candidates, async (key) => {
    const object = await gate.clean.head(key);
    if (!object) return [];
    return [{ key, body: Buffer.from(await gate.clean.read(object, 0, object.size)).toString("base64") }];
  });
  return found.flat();
}

/** Carries out the stored swap, or undoes it if a source has gone. Returns whether it went through. Safe to repeat. */
async function carryOut(gate: Gate, working: WorkingCopy<TableRecord>): Promise<boolean> {
  const { swap, runs } = working.doc;
  if (!swap) return false;
  const { copies, removals, oldMarkers, marker } = swap;
  await inParallel([...oldMarkers, marker], ({ key }) => gate.clean.delete(key));
  const isCopied = (await inParallel(copies, (copy) => copyPart(gate, swap, copy))).every(Boolean);
  if (isCopied) {
    await inParallel(removals, (key) => gate.clean.delete(key));
    const next = afterSwap(runs, swap);
    await putMarkers(gate, [...markersThatHold(swap, next), marker]);
    working.doc = { ...working.doc, runs: next, swap: undefined };
    return true;
  }
  const added = copies.filter(({ overwrites }) => !overwrites);
  await inParallel(added, ({ key }) => gate.clean.delete(key));
  // If parts were overwritten, the folder is now a mixture, and stays without its markers until the next delivery.
  if (added.length === copies.length) await putMarkers(gate, oldMarkers);
  working.doc = { ...working.doc, swap: undefined };
  return false;
}

async function copyPart(gate: Gate, { store }: Swap, copy: Swap["copies"][number]): Promise<boolean> {
  try {
    await gate.clean.copyFrom(gate[store], copy.from, copy.key);
    return true;
  } catch (error) {
    if (!(error instanceof ObjectGone)) throw error;
    // An earlier attempt may have copied it before the source went.
    return !copy.overwrites && (await gate.clean.head(copy.key)) !== undefined;
  }
}

/** The old markers that are still true: not that of an emptied folder, nor a manifest whose parts have changed. */
function markersThatHold({ oldMarkers, marker, copies, removals }: Swap, runs: TableRun[]): Marker[] {
  const filled = new Set([...publishedKeys(runs)].map(folderOf).flatMap(foldersUpFrom));
  const onlyAdds = removals.length === 0 && !copies.some(({ overwrites }) => overwrites);
  return oldMarkers.filter(
    ({ key }) => key !== marker.key && filled.has(folderOf(key)) && (onlyAdds || !isManifest(key)),
  );
}

/** Writes the deepest first, since a marker vouches for everything below it. */
async function putMarkers(gate: Gate, markers: Marker[]): Promise<void> {
  const levels = groupBy(
    markers.toSorted((a, b) => depthOf(b) - depthOf(a)),
    (marker) => String(depthOf(marker)),
  );
  for (const level of levels)
    await inParallel(level, ({ key, body }) => gate.clean.put(key, Buffer.from(body, "base64")));
}

const depthOf = ({ key }: Marker): number => key.split("/").length;
