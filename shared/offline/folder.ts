/** Reads files where they lie, on this disk or in a bucket. Nothing is hashed, and links are followed. */

import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";
import type { DataFile } from "../formats/types.ts";
import { download } from "../gate/deliveries/delivery.ts";
import type { ObjectStore, StoredObject } from "../model/object-store.ts";
import { folderOf, nameOf } from "../object-keys/partitions.ts";
import { collect } from "../util/collections.ts";
import { withScratch } from "../util/temporary.ts";
import type { BucketKey, Location } from "./location.ts";

export interface Folder extends Pick<ObjectStore, "read"> {
  /** The last segment of its path. */
  name: string;
  objects: StoredObject[];
  locate(key: string): Location;
  /** Runs `work` with these objects on this disk. Any that were downloaded are removed afterwards. */
  withFiles<Value>(objects: StoredObject[], work: (files: DataFile[]) => Promise<Value>): Promise<Value>;
}

/** Lists a folder and those below it. Each file's key is `prefix` and its path from the folder. */
export const openFolder = (location: Location, prefix: string): Promise<Folder> =>
  typeof location === "string" ? openOnDisk(location, prefix) : openInBucket(location, prefix);

async function openOnDisk(dir: string, prefix: string): Promise<Folder> {
  const locate = (key: string): string => join(dir, key.slice(prefix.length));
  const objects: StoredObject[] = [];
  for (const name of (await readdir(dir, { recursive: true })).sort()) {
    const key = prefix + name.replaceAll(sep, "/");
    const stats = await stat(locate(key)).catch(() => undefined);
    if (stats?.isFile()) objects.push({ key, etag: "", size: stats.size, lastModified: stats.mtime.toISOString() });
  }
  return {
    name: basename(resolve(dir)),
    objects,
    locate,
    read: async ({ key }, start, end) => (await readFile(locate(key))).subarray(start, end),
    withFiles: (wanted, work) => work(wanted.map(({ key }) => ({ path: locate(key), name: key }))),
  };
}

/** The key may end inside a name, as `orders/2027-01` does. The folder then holds only the objects that begin so. */
async function openInBucket({ bucket, key: start }: BucketKey, prefix: string): Promise<Folder> {
  const root = folderOf(start);
  const keyInBucket = (key: string): string => root + key.slice(prefix.length);
  const inBucket = (object: StoredObject): StoredObject => ({ ...object, key: keyInBucket(object.key) });
  const listed = (await collect(bucket.list(start))).filter(({ key }) => !key.endsWith("/"));
  const byKey = new Map(listed.map((object) => [object.key, object]));
  return {
    name: nameOf(root.slice(0, -1)),
    objects: listed.map((object) => ({ ...object, key: prefix + object.key.slice(root.length) })),
    locate: (key) => ({ bucket, key: keyInBucket(key), object: byKey.get(keyInBucket(key)) }),
    read: (object, from, to) => bucket.read(inBucket(object), from, to),
    withFiles: (wanted, work) =>
      withScratch(async (scratch) => {
        const files = await download({ store: bucket, objects: wanted.map(inBucket) }, scratch, "data");
        return work(files.map(({ path, name }) => ({ path, name: prefix + name.slice(root.length) })));
      }),
  };
}
