/** Sorts a table's objects into jobs: the parts that were written together, and the marker that completes them. */

import type { ObjectStore, StoredObject } from "../../model/object-store.ts";
import { datasetOfKey } from "../../object-keys/dataset-and-date.ts";
import { commonFolder, folderOf, foldersUpFrom, nameOf, tableRootOf } from "../../object-keys/partitions.ts";
import { groupBy } from "../../util/collections.ts";
import { latest } from "../../util/time.ts";
import { classify } from "../deliveries/classify.ts";
import { placeByName, type StageScope } from "../deliveries/placement.ts";
import { type ManifestClaims, matchManifest, parseJsonManifest, parseManifest, readMarker } from "./manifest.ts";
import { isManifest, isMarkerOf, type Part, partOf } from "./part.ts";

export interface Listing {
  parts: Part[];
  markers: StoredObject[];
}

export interface Job {
  parts: Part[];
  marker?: StoredObject;
  manifest?: ManifestClaims;
}

/** When the last of the objects arrived. */
export const newestOf = (objects: Pick<Part, "lastModified" | "arrivedAt">[]): string =>
  objects.reduce((newest, { lastModified, arrivedAt = lastModified }) => latest(newest, arrivedAt), "");

export const foldersOf = (objects: { key: string }[]): Set<string> => new Set(objects.map(({ key }) => folderOf(key)));

export function toListing(scope: StageScope, objects: StoredObject[]): Listing {
  const listing: Listing = { parts: [], markers: [] };
  for (const object of objects) {
    const kind = classify(scope, object.key, object.size);
    const info = kind === "part" && partOf(scope, object.key);
    if (info) listing.parts.push({ ...object, ...info });
    else if (kind === "marker") listing.markers.push(object);
  }
  return listing;
}

/** Separates the parts that cannot be one delivery, because their table, prefix, query or contract differs. */
export function byOutput(scope: StageScope, parts: Part[]): Part[][] {
  return groupBy(parts, ({ key, table, prefix, job, hasQueryId }) => {
    const contract = scope.contracts.length > 0 && placeByName(scope, key).contractName;
    return JSON.stringify([table, prefix, hasQueryId && job, contract]);
  });
}

/** Returns a function that gives the markers in a part's folder and above it, within its table, the nearest first. */
export function markerFinder(markers: StoredObject[]): (part: Part) => StoredObject[] {
  const groups = groupBy(markers, ({ key }) => folderOf(key));
  const byFolder = new Map(groups.map((group) => [folderOf(group[0]?.key ?? ""), group]));
  const manifestFirst = (a: StoredObject, b: StoredObject): number => +isManifest(b.key) - +isManifest(a.key);
  return (part) =>
    foldersUpFrom(folderOf(part.key))
      .filter((folder) => folder.startsWith(part.table))
      .flatMap((folder) => byFolder.get(folder)?.toSorted(manifestFirst) ?? [])
      .filter(({ key }) => isMarkerOf(part, nameOf(key)));
}

/** If the marker is a manifest, returns the job that it describes. `parts` are those that it could list. */
export async function jobOfManifest(
  store: Pick<ObjectStore, "read">,
  marker: StoredObject,
  parts: Part[],
): Promise<Job | undefined> {
  if (marker.size === 0 && !isManifest(marker.key)) return undefined;
  const text = await readMarker(store, marker);
  const manifest = isManifest(marker.key) ? parseManifest(text) : parseJsonManifest(text);
  if (!manifest && !isManifest(marker.key)) return undefined;
  const { listed, claims } = matchManifest(marker.key, manifest, parts);
  if (listed.length === 0) {
    const problem = claims.problem ?? "The manifest lists none of the parts";
    return { parts, marker, manifest: { ...claims, leftOut: 0, problem } };
  }
  const folders = foldersOf(listed);
  const leftOut = parts.filter(({ key }) => folders.has(folderOf(key))).length - listed.length;
  return { parts: listed, marker, manifest: { ...claims, leftOut } };
}

/** The name of a delivery: the folder that holds all its parts, as in `sales/dt=2027-01-04/` or `unload/venue_*`. */
export function deliveryKey(parts: Part[]): string {
  const folder = commonFolder(parts.map(({ key }) => key));
  const prefix = parts[0]?.prefix ?? "";
  return prefix || !folder ? `${folder}${prefix}*` : folder;
}

/**
 * The key that gives a delivery its dataset, date and contract: that of its first part, without the partitions that
 * tell its parts apart or that lie below its marker. A date that all parts share is kept.
 */
export function placingKey(scope: StageScope, { parts, marker }: Job): string {
  const first = parts[0]?.key ?? "";
  const folder = commonFolder(parts.map(({ key }) => key));
  const top = marker && folder.startsWith(folderOf(marker.key)) ? folderOf(marker.key) : folder;
  const below = folder.slice(top.length).match(/[^/]*\//g) ?? [];
  const dates = below.filter((partition) => datasetOfKey(`table/${partition}`) === "table");
  const key = top + dates.join("") + nameOf(first).replace(/(?<=^\d+_\d+)_copy_\d+/, "");
  // A contract's `match` may spell the partitions out.
  return placeByName(scope, key).contractName === placeByName(scope, first).contractName ? key : first;
}

export const tableOf = (key: string): string => tableRootOf(folderOf(key));
