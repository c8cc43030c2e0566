/** Finds and fetches a file's companions: the sidecars, reference files and other datasets that its rules refer to. */

import { stat } from "node:fs/promises";
import { dirname, posix, resolve } from "node:path";
import { type Companion, type CompanionFiles, companionsOf } from "../../checks/companions/locate.ts";
import type { DataFile } from "../../formats/types.ts";
import { type DatasetRecord, datasetKey } from "../../ledger/datasets.ts";
import { walkListing } from "../../ledger/listing.ts";
import type { Contract, Placement } from "../../model/contract.ts";
import type { ObjectStore, StoredObject } from "../../model/object-store.ts";
import type { RunSummary } from "../../model/records.ts";
import { isFailure } from "../../model/result.ts";
import type { Run } from "../../model/run.ts";
import { collect } from "../../util/collections.ts";
import { age, shift } from "../../util/time.ts";
import { arrivalOf, type Delivery, type DeliverySource, download, versionOf } from "../deliveries/delivery.ts";
import { namesParts, publishedParts } from "../parts/published.ts";
import type { Gate } from "../types.ts";

/** Where the judged file is: landed in a store under its key, or else at a path or in a bucket that a user named. */
type Origin = { store: ObjectStore } | NamedOrigin;
type NamedOrigin = { path: string } | { bucket: ObjectStore; key: string };

/** Where a companion is: in a store, or already on this disk. */
type Found = DeliverySource | { files: DataFile[] };

export interface LocatedCompanion {
  companion: Companion;
  found?: Found;
  /** What was found is from before the judged file's date, and stands in for a file that has not passed yet. */
  isBehind?: boolean;
}

/** Looks for each companion of the file `key`. Without a gate, nothing that was published can be found. */
export function locateCompanions(
  { contract, datedAt }: Pick<Placement, "contract" | "datedAt">,
  key: string,
  origin: Origin,
  gate?: Gate,
): Promise<LocatedCompanion[]> {
  async function locate(companion: Companion): Promise<Omit<LocatedCompanion, "companion">> {
    switch (companion.kind) {
      case "dataset":
        return gate ? locatePassed(gate, companion.dataset, companion.isPaired ? datedAt : undefined) : {};
      case "reference":
        return { found: await locateReference(companion.key, contract, origin, gate) };
      case "sidecar":
        if ("store" in origin) return { found: await inStore(origin.store, companion.key) };
        return { found: await beside(origin, posix.relative(posix.dirname(key), companion.key)) };
    }
  }
  const wanted = companionsOf(contract.rules, key);
  return Promise.all(wanted.map(async (companion) => ({ companion, ...(await locate(companion)) })));
}

/** Looks beside the contract, then in the clean bucket. For a named file, then beside it and in the working folder. */
async function locateReference(
  name: string,
  { source }: Contract,
  origin: Origin,
  gate?: Gate,
): Promise<Found | undefined> {
  const besideContract = source === undefined ? undefined : await beside({ path: source }, name);
  const found = besideContract ?? (gate && (await inClean(gate, name)));
  if (found || "store" in origin) return found;
  return (await beside(origin, name)) ?? onDisk(name);
}

/** Finds a dataset's published file of `date` if there is one, and otherwise its latest passed file. */
async function locatePassed(
  gate: Gate,
  dataset: string,
  date?: string | null,
): Promise<Omit<LocatedCompanion, "companion">> {
  const latest = (await gate.ledger.get<DatasetRecord>(datasetKey(dataset)))?.doc.lastPassed;
  if (!latest) return {};
  const ofDate = date && date < latest.at && (await publishedOn(gate, dataset, date));
  if (ofDate) return { found: ofDate };
  const found = await ("key" in latest ? inClean(gate, latest.key) : onDisk(latest.path, latest.modified));
  return { found, isBehind: !!date && latest.at < date };
}

async function publishedOn(gate: Gate, dataset: string, date: string): Promise<Found | undefined> {
  const runs = await collect(walkListing<RunSummary>(gate.ledger, "run", { dataset, from: date, to: date }));
  const published = runs.map(({ doc }) => doc).filter(({ state }) => state === "published" || state === "released");
  const last = published.sort((a, b) => a.arrived_at.localeCompare(b.arrived_at)).at(-1);
  return last && inClean(gate, last.file);
}

const beside = (origin: NamedOrigin, name: string): Promise<Found | undefined> =>
  "path" in origin
    ? onDisk(resolve(dirname(resolve(origin.path)), name))
    : inStore(origin.bucket, posix.join(posix.dirname(origin.key), name));

/** With `modified`, the file counts only if it has not changed since then. */
async function onDisk(path: string, modified?: number): Promise<Found | undefined> {
  const stats = await stat(path).catch(() => undefined);
  const isThere = stats?.isFile() && (modified === undefined || stats.mtimeMs === modified);
  return isThere ? { files: [{ path, name: path }] } : undefined;
}

async function inStore(store: ObjectStore, key: string): Promise<Found | undefined> {
  const object = await store.head(key);
  return object && { store, objects: [object] };
}

async function inClean(gate: Gate, key: string): Promise<Found | undefined> {
  const parts = namesParts(key) ? await publishedParts(gate, key) : [];
  return parts.length > 0 ? { store: gate.clean, objects: parts } : inStore(gate.clean, key);
}

/** Returns the files of each companion that was found, by its id. Those in a store are downloaded into `scratch`. */
export async function fetchCompanions(located: LocatedCompanion[], scratch: string): Promise<CompanionFiles> {
  const files: CompanionFiles = {};
  for (const [index, { companion, found }] of located.entries()) {
    if (!found && companion.kind === "sidecar") files[companion.id] = { missingKey: companion.key };
    if (!found) continue;
    files[companion.id] = "files" in found ? found.files : await download(found, scratch, `companion${index}`);
  }
  return files;
}

/** The companions that may still come within their grace period: missing, behind, or left from long before this delivery. */
export function stillAwaited(located: LocatedCompanion[], delivery: Delivery): LocatedCompanion[] {
  return located.filter(({ companion: { grace }, found, isBehind }) => {
    if (age(arrivalOf(delivery)) >= grace) return false;
    const isOld = ({ lastModified }: StoredObject): boolean => lastModified < shift(delivery.landedAt, -grace);
    return !found || isBehind || ("store" in found && found.objects.every(isOld));
  });
}

/** Whether a rule failed that a newer version of an awaited companion could still satisfy. */
export function failedOnAwaited(awaited: LocatedCompanion[], run: Run, contract: Contract): boolean {
  const ids = new Set(awaited.map(({ companion }) => companion.id));
  const rules = contract.rules.filter((rule) => companionsOf([rule], run.file).some(({ id }) => ids.has(id)));
  return run.results.some((result) => isFailure(result) && rules.some(({ check }) => check === result.type));
}

/** A text that changes when any of these companions is replaced in its store. */
export const versionsOf = (located: LocatedCompanion[]): string =>
  located.flatMap(({ found }) => (found && "store" in found ? found.objects.map(versionOf) : [])).join();
