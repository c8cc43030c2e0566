import { join } from "node:path";
import type { DataFile } from "../../formats/types.ts";
import { digest } from "../../ledger/keys.ts";
import type { ObjectStore, StoredObject } from "../../model/object-store.ts";
import { inParallel } from "../../util/parallel.ts";
import type { ManifestClaims } from "../parts/manifest.ts";
import type { Marker } from "../parts/table-record.ts";

/** What gets one verdict: a file, or the parts that one job wrote. */
export interface Delivery {
  runId: string;
  /** For parts, it ends in `/`, or in `*` after the prefix of their names. */
  key: string;
  objects: StoredObject[];
  /** Its place among the versions of its key. */
  landedAt: string;
  /** When all of it was there, if that was after `landedAt`. Read it with `arrivalOf`. */
  arrivedAt?: string;
  /** A time, after the second in which it landed, at which it was still the newest version of its key. */
  newestAt?: string;
  /** Set for parts, unless version 0.1.0 formed the delivery. */
  job?: JobFacts;
}

export interface JobFacts {
  /** The key that gives the dataset, date and contract. */
  placeAs: string;
  /** What is published after the parts. */
  marker: Marker;
  /** The earlier parts that leave the clean bucket when this delivery is published. */
  replaces: string[];
  manifest?: ManifestClaims;
  /** The contract's marker, if it never came. */
  missingMarker?: string;
}

/** Where a delivery's bytes can be read. `objects` are in the same order as the delivery's. */
export interface DeliverySource {
  store: ObjectStore;
  objects: StoredObject[];
  /** Their download, if it has already begun. */
  downloaded?: Promise<DataFile[]>;
}

export const hasParts = ({ key, job }: Delivery): boolean => job !== undefined || key.endsWith("/");

export const bytesOf = (objects: StoredObject[]): number => objects.reduce((total, { size }) => total + size, 0);

export const versionOf = (object: Pick<StoredObject, "versionId" | "etag" | "lastModified">): string =>
  object.versionId ?? `${object.etag}@${object.lastModified}`;

/** S3 ends the ETag of a multipart upload with the number of its parts. */
export const isMultipart = ({ etag }: Pick<StoredObject, "etag">): boolean => /-\d+$/.test(etag);

export const arrivalOf = ({ arrivedAt, landedAt }: Delivery): string => arrivedAt ?? landedAt;

export function fileDelivery(object: StoredObject, arrivedAt = object.lastModified): Delivery {
  const { key, lastModified: landedAt } = object;
  const runId = digest(key, versionOf(object));
  return { runId, key, objects: [object], landedAt, ...(arrivedAt > landedAt && { arrivedAt }) };
}

/** A folder's run id leaves out version ids, because a listing does not give them. */
export const folderRunId = (parts: StoredObject[]): string =>
  digest(...parts.flatMap(({ key, etag, lastModified }) => [key, etag, lastModified]));

/** Returns the objects as the store describes them now, or nothing if any has changed or gone. */
export async function stillThere(store: ObjectStore, objects: StoredObject[]): Promise<DeliverySource | undefined> {
  const heads = await inParallel(objects, ({ key, versionId }) => store.head(key, versionId));
  const same = heads.flatMap((head, index) => (head && head.etag === objects[index]?.etag ? head : []));
  return same.length === objects.length ? { store, objects: same } : undefined;
}

/** Downloads objects into a folder. The files are named by `label` and a number, so that a key never becomes a path. */
export function download(
  { store, objects, downloaded }: DeliverySource,
  folder: string,
  label: string,
): Promise<DataFile[]> {
  if (downloaded) return downloaded;
  return inParallel(objects, async (object, index) => {
    const path = join(folder, `${label}-${index}`);
    await store.download(object, path);
    return { path, name: object.key };
  });
}
