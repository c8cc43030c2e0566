/** What a key says about a part: the table that it belongs to, and what completes its job. */

import type { Contract, DeclaredDelivery } from "../../model/contract.ts";
import type { StoredObject } from "../../model/object-store.ts";
import { claimDepth, keyForms, matcherOf } from "../../object-keys/contract-match.ts";
import { SUCCESS_MARKER } from "../../object-keys/file-names.ts";
import { isManifestName, readPartName } from "../../object-keys/layouts.ts";
import { folderOf, nameOf, tableRootOf } from "../../object-keys/partitions.ts";
import { placeByName, prefixOf, type StageScope } from "../deliveries/placement.ts";

export interface PartInfo {
  /** The layout's producer, or `declared` if a contract's `delivery` makes it a part. */
  producer: string;
  /** The folder above its partitions. */
  table: string;
  /** What the names of this output begin with, where several outputs can share a folder. */
  prefix: string;
  /** What the parts of one job have in common. It is empty if every job uses the same names. */
  job: string;
  hasQueryId?: boolean;
  /** The name of the manifest that its producer may write. */
  manifest?: string;
  complete?: DeclaredDelivery["complete"];
}

export interface Part extends StoredObject, PartInfo {
  /** When a multipart upload ended. It is looked up only for parts that no run has taken. */
  arrivedAt?: string;
}

/** A shorter `job`, such as Hive's `_copy_1`, comes again in other folders. */
const MIN_ID_LENGTH = 13;

export const isJobId = (job: string): boolean => job.length >= MIN_ID_LENGTH;

const declares = ({ contracts }: StageScope): boolean => contracts.some(({ delivery }) => delivery);

/** Reads a key as a part. Use `classify` to learn whether it is one, since it could also be a marker or a sidecar. */
export function partOf(scope: StageScope, key: string): PartInfo | undefined {
  const name = nameOf(key);
  const table = tableRootOf(folderOf(key));
  const named = readPartName(name);
  const declared = declares(scope) ? placeByName(scope, key).contract.delivery : undefined;
  if (declared && matcherOf(declared.parts)(name)) {
    return { producer: "declared", table, prefix: "", job: named?.job ?? name, complete: declared.complete };
  }
  if (!named || (key === name && named.producer === "Spark")) return undefined;
  return { ...named, table, manifest: named.manifest && named.prefix + named.manifest };
}

export const declaredMarker = ({ complete }: Pick<PartInfo, "complete">): string | undefined =>
  complete && "marker" in complete ? complete.marker : undefined;

export function quietPeriodOf({ quietPeriod }: { quietPeriod: number }, part?: PartInfo): number {
  return part?.complete && "quietFor" in part.complete ? part.complete.quietFor : quietPeriod;
}

/** Whether a file of this name, in the part's folder or above it, says that the part's job is complete. */
export function isMarkerOf(part: PartInfo, name: string): boolean {
  const declared = declaredMarker(part);
  if (declared !== undefined) return matcherOf(declared)(name);
  return !part.complete && (name === SUCCESS_MARKER || name === part.manifest);
}

export function isDeclaredMarker({ contracts, settings }: StageScope, key: string): boolean {
  return contracts.some((contract) => {
    const marker = declaredMarker(contract.delivery ?? {});
    return marker !== undefined && matcherOf(marker)(nameOf(key)) && isNear(contract, key, prefixOf(settings, key));
  });
}

/** A marker need not fit the contract's `match`. It only has to be in, or above, a folder that does. */
function isNear(contract: Contract, key: string, prefix: string): boolean {
  if (contract.match.length === 0) return claimDepth(contract, key, prefix) > 0;
  return keyForms(key, prefix).some((form) => {
    const folders = form.split("/").slice(0, -1);
    return contract.match.some((glob) => {
      const segments = glob.split("/");
      const anyFrom = segments.includes("**") ? segments.indexOf("**") : folders.length;
      const fits = (folder: string, index: number): boolean => matcherOf(segments[index] || "/")(folder);
      return !glob.startsWith("!") && folders.slice(0, anyFrom).every(fits);
    });
  });
}

/** Whether a marker is meant to list the parts. Any other may hold anything. */
export const isManifest = (key: string): boolean => isManifestName(key) || /manifest/i.test(nameOf(key));
