/** Turns a table's complete jobs into deliveries, and queues a run for each. Start here for deliveries of many parts. */

import { datasetKey } from "../../ledger/datasets.ts";

import { stageIdentity } from "../../ledger/stage.ts";
import { ObjectGone, rootOf, type StoredObject } from "../../model/object-store.ts";
import { datasetOfKey } from "../../object-keys/dataset-and-date.ts";
import { SUCCESS_MARKER } from "../../object-keys/file-names.ts";
import { folderOf, nameOf, tableRootOf } from "../../object-keys/partitions.ts";
import { collect, groupBy } from "../../util/collections.ts";
import { inParallel } from "../../util/parallel.ts";
import { now, shift } from "../../util/time.ts";
import { type Delivery, folderRunId, stillThere } from "../deliveries/delivery.ts";
import { withLease } from "../state/lease.ts";
import { createProgress } from "../state/progress.ts";
import type { Gate, TaskOf } from "../types.ts";
import { adoptRuns } from "./adopt.ts";
import { addArrivals } from "./arrivals.ts";
import { type CompleteJob, findJobs, type Output } from "./complete.ts";
import { byOutput, deliveryKey, type Listing, markerFinder, newestOf, placingKey, toListing } from "./jobs.ts";
import { findLoggedTable, reportLoggedTable } from "./logged-tables.ts";
import { isManifest, type Part, partOf } from "./part.ts";
import { replacedKeys, stillLanded } from "./reruns.ts";
import {
  defaultMarker,
  loadTable,
  type Marker,
  objectId,
  seenIds,
  type TableRecord,
  type TableRun,
  tableKey,
  toTaken,
} from "./table-record.ts";

type FolderTask = TaskOf<"folder">;

/** Queues the tables that a marker may complete. Returns the parts in its folder and below. */
export async function queueMarkedTables(gate: Gate, marker: StoredObject): Promise<Part[]> {
  const folder = folderOf(marker.key);
  const { parts } = toListing(gate, await collect(gate.landing.list(folder)));
  const markedAt = nameOf(marker.key) === SUCCESS_MARKER ? marker.lastModified : undefined;
  const since = shift(marker.lastModified, -gate.settings.quietPeriod);
  await inParallel(
    groupBy(parts, ({ table }) => table),
    async (ofTable) => {
      const newest = ofTable.reduce((a, b) => (b.lastModified > a.lastModified ? b : a));
      const isAbove = !folder.startsWith(newest.table);
      // Older tables below the marker have been completed by their quiet period.
      if (isAbove && newest.lastModified < since) return;
      await gate.enqueue({ type: "folder", folder: folderOf(newest.key), markedAt: isAbove ? markedAt : undefined });
    },
  );
  return parts;
}

/** Starts a run for each complete job in the folder's table. If more parts may come, it queues the task again. */
export async function formDeliveries(gate: Gate, task: FolderTask): Promise<void> {
  const table = tableRootOf(task.folder);
  if (await isSettled(gate, table, task.folder)) return;
  const logged = await findLoggedTable(gate, table);
  if (logged) return reportLoggedTable(gate, logged);

  let wait = Number.POSITIVE_INFINITY;
  await withLease<TableRecord>(gate, tableKey(table), {
    async begin(stored) {
      const listedAt = now();
      const listing = await listTable(gate, table);
      const record = stored ?? { runs: await adoptRuns(gate, table, listing) };
      const runs = [...record.runs];
      const starting = [...(record.starting ?? [])];
      for (const output of await outputsOf(gate, task, listing, record.runs)) {
        for (const job of await findJobs(gate, { ...output, listedAt }).catch(ifGone([]))) {
          const formed = job.wait <= 0 ? await toDelivery(gate, job, output).catch(ifGone(undefined)) : undefined;
          if (formed && !runs.some(({ runId }) => runId === formed.run.runId)) {
            runs.push(formed.run);
            starting.push(formed.delivery);
          }
          // A declared marker brings its own event. If it never comes, the sweep finds the parts.
          if (!formed && !job.missingMarker)
            wait = Math.min(wait, job.wait > 0 ? job.wait : gate.settings.pollInterval);
        }
      }
      return starting.length > 0 ? { ...record, runs, starting } : undefined;
    },
    async work(working) {
      for (const delivery of working.doc.starting ?? []) {
        await createProgress(gate, delivery);
        await gate.enqueue({ type: "resume", runId: delivery.runId });
      }
      working.doc = { ...working.doc, starting: undefined };
    },
  });
  if (Number.isFinite(wait)) await gate.enqueue(task, wait);
}

/** An object that changes meanwhile brings its own event. */
function ifGone<Value>(fallback: Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof ObjectGone) return fallback;
    throw error;
  };
}

/** Every part's event leads here. This spares those that come after their delivery a listing of the whole table. */
async function isSettled(gate: Gate, table: string, folder: string): Promise<boolean> {
  if (folder === table) return false;
  const record = await loadTable(gate, table);
  if (!record || record.starting || record.runs.some(({ isPublished }) => !isPublished)) return false;
  const seen = seenIds(record.runs);
  const { parts } = toListing(gate, await collect(gate.landing.list(folder)));
  return parts.every((part) => seen.has(objectId(part)));
}

async function listTable(gate: Gate, table: string): Promise<Listing> {
  const objects = await collect(gate.landing.list(table));
  return toListing(
    gate,
    objects.filter(({ key }) => tableRootOf(folderOf(key)) === table),
  );
}

async function outputsOf(gate: Gate, task: FolderTask, listing: Listing, runs: TableRun[]): Promise<Output[]> {
  const seen = seenIds(runs);
  const unseen = listing.parts.filter((part) => !seen.has(objectId(part)));
  const arrived = await withoutOldPartitions(gate, task, unseen);
  await addArrivals(gate, arrived);
  const fresh = [...arrived, ...remarkedParts(listing, runs, seen)];
  return byOutput(gate, [...new Set(fresh)]).map((ofOutput) => {
    const prefix = ofOutput[0]?.prefix;
    const parts = listing.parts.filter((part) => part.prefix === prefix);
    const earlier = {
      runs: runs.filter((run) => (partOf(gate, run.parts[0]?.key ?? "")?.prefix ?? "") === prefix),
      landed: new Map(listing.parts.map((part) => [part.key, part])),
    };
    return { parts, markers: listing.markers, fresh: ofOutput, earlier, seen, markedAt: task.markedAt };
  });
}

/** Leaves out the partitions that were there before Weir was deployed, unless the task is about one of them. */
async function withoutOldPartitions(gate: Gate, task: FolderTask, parts: Part[]): Promise<Part[]> {
  const { startedAt } = await stageIdentity(gate.ledger);
  const asked = newestOf(parts.filter(({ key }) => folderOf(key) === task.folder));
  const since = shift(asked && asked < startedAt ? asked : startedAt, -gate.settings.quietPeriod);
  return groupBy(parts, ({ key }) => folderOf(key))
    .filter((ofFolder) => newestOf(ofFolder) >= since)
    .flat();
}

/** The parts of unpublished runs that have a new marker since, and have lost a part or have a manifest to go by. */
function remarkedParts({ parts, markers }: Listing, runs: TableRun[], seen: Set<string>): Part[] {
  const markersOf = markerFinder(markers.filter((marker) => !seen.has(objectId(marker))));
  const earlier = { runs, landed: new Map(parts.map((part) => [part.key, part])) };
  const lastTakenBy = new Map(runs.flatMap((run) => run.parts.map(({ id }) => [id, run] as const)));
  return runs.flatMap((run) => {
    if (run.isPublished) return [];
    const left = run.parts.flatMap((part) => stillLanded(earlier, part) ?? []);
    const marker = left[0] && markersOf(left[0]).find(({ lastModified }) => lastModified >= run.landedAt);
    const isLatest = left.every((part) => lastTakenBy.get(objectId(part)) === run);
    return marker && isLatest && (isManifest(marker.key) || left.length < run.parts.length) ? left : [];
  });
}

async function toDelivery(
  gate: Gate,
  job: CompleteJob,
  { earlier }: Output,
): Promise<{ delivery: Delivery; run: TableRun } | undefined> {
  const { parts, marker, manifest, landedAt, missingMarker } = job;
  const pinned = await stillThere(gate.landing, parts);
  if (!pinned) return undefined;
  const key = deliveryKey(parts);
  const runId = folderRunId(manifest && marker ? [...parts, marker] : parts);
  const delivery: Delivery = {
    runId,
    key,
    objects: pinned.objects,
    landedAt,
    job: {
      placeAs: await storedPlacingKey(gate, job),
      marker: await markerToPublish(gate, key, marker),
      replaces: await replacedKeys(gate, job, earlier),
      manifest,
      missingMarker,
    },
  };
  const own = new Set(parts);
  const alsoSeen = [...job.settles.filter((part) => !own.has(part)), ...(marker ? [marker] : [])].map(objectId);
  return { delivery, run: { runId, landedAt, parts: pinned.objects.map(toTaken), alsoSeen } };
}

/** A partition that already has a dataset of its own, such as `sales/store=12`, keeps it when it comes alone. */
async function storedPlacingKey(gate: Gate, job: CompleteJob): Promise<string> {
  const key = placingKey(gate, job);
  const alone = placingKey(gate, { parts: job.parts });
  if (datasetOfKey(key) === datasetOfKey(alone)) return key;
  const [ofTable, ofPartition] = await inParallel([key, alone], (each) =>
    gate.ledger.get(datasetKey(datasetOfKey(each))),
  );
  return ofPartition && !ofTable ? alone : key;
}

/** The job's own marker or, if it wrote none, a `_SUCCESS` in the delivery's folder. */
async function markerToPublish(gate: Gate, key: string, marker?: StoredObject): Promise<Marker> {
  if (!marker) return defaultMarker(key);
  let bytes = Buffer.from(marker.size > 0 ? await gate.landing.read(marker, 0, marker.size) : []);
  if (isManifest(marker.key)) {
    // A reader who follows the manifest must be led to the checked copies.
    const landedIn = rootOf(gate.landing, marker.key);
    bytes = Buffer.from(bytes.toString().replaceAll(`${landedIn}/`, () => `${gate.clean.location}/`));
  }
  return { key: marker.key, body: bytes.toString("base64") };
}
