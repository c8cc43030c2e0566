import type { Stats } from "node:fs";
import { stat } from "node:fs/promises";
import type { Location } from "../../shared/offline/location.ts";
import { describeNonUtf8Key, nonUtf8Keys } from "../../shared/storage/non-utf8-names.ts";
import { UsageError } from "../errors.ts";
import { lazy } from "../lazy/modules.ts";
import { warn } from "../output/terminal.ts";

/** Throws a `UsageError` unless the path is a file or folder, so that a typo is not reported as bad data. */
export async function requirePath(path: string): Promise<Stats> {
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    // Node replaces the bytes of an argument that are not UTF-8 with U+FFFD.
    if (path.includes("\ufffd")) throw new UsageError(`${path}: a name that is not UTF-8 cannot be opened. Rename it.`);
    throw new UsageError(
      `${path}: ${error.code === "ENOENT" ? "no such file or folder" : `cannot be read (${error.code})`}`,
    );
  });
  if (stats.isFile() || stats.isDirectory()) return stats;
  throw new UsageError(`${path}: is a pipe or device; save its data to a file first`);
}

export async function requireFolder(path: string): Promise<void> {
  if (!(await requirePath(path)).isDirectory()) throw new UsageError(`${path}: is not a folder`);
}

/** Warns of the files that a listing skips because of their names, so that none goes unchecked silently. */
export function warnOfMisnamed(folder: string): void {
  for (const key of nonUtf8Keys(folder, "", { recursive: true })) warn(describeNonUtf8Key(key));
}

export function parseS3Address(address: string): { bucket: string; key: string } | undefined {
  const [, bucket, key = ""] = /^s3:\/\/([^/]*)\/?(.*)$/is.exec(address) ?? [];
  if (bucket === "") throw new UsageError(`${address}: has no bucket. Write s3://bucket/key`);
  return bucket === undefined ? undefined : { bucket, key };
}

/** Finds the file or folder at a path or an `s3://` address. */
export async function locate(address: string): Promise<Location> {
  const parsed = parseS3Address(address);
  if (parsed) return (await lazy.buckets()).locateInBucket(parsed);
  await requirePath(address);
  return address;
}

export async function locateFolder(address: string): Promise<Location> {
  const location = await locate(address);
  if (typeof location === "string") await requireFolder(location);
  else if (location.object) throw new UsageError(`${address}: is an object, not a prefix`);
  return location;
}
