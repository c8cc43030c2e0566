/** Copies a delivery to the staging bucket, where Athena reads it. */

import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { constants, createGunzip } from "node:zlib";
import pMap from "p-map";
import { archiveOf } from "../../formats/archives.ts";
import { compressionOf, formatOf } from "../../formats/detect.ts";
import { FORMATS } from "../../formats/registry.ts";
import { UnreadableFile } from "../../formats/types.ts";
import { STAGING_PREFIX } from "../../model/analytics.ts";
import type { FormatOptions } from "../../model/contract.ts";
import type { ObjectStore, StoredObject } from "../../model/object-store.ts";
import type { Session } from "../../sql/duckdb/session.ts";
import type { RemoteRequest } from "../types.ts";
import { type CsvSchema, csvSchema } from "./csv.ts";
import { type JsonSchema, jsonSchema } from "./json.ts";
import { type ParquetSchema, parquetSchema } from "./parquet.ts";

const HEAD_BYTES = 1024 * 1024;
const CONCURRENT_PARTS = 8;

export type Schema = CsvSchema | JsonSchema | ParquetSchema;

interface Part {
  object: StoredObject;
  gzipped: boolean;
  schema: Schema;
}

/** Athena reads everything under a prefix, so each run, and each version of its files, gets its own. */
export function stagingPrefix({ runId, files }: RemoteRequest): string {
  const pinned = JSON.stringify([runId, files.map(({ key, versionId, etag }) => [key, versionId, etag])]);
  return `${STAGING_PREFIX}${createHash("sha256").update(pinned).digest("hex").slice(0, 32)}/`;
}

/**
 * Reads the schema of each part that is not empty.
 * @throws UnreadableFile unless Athena can read them all as one table.
 */
export async function describeParts(session: Session, request: RemoteRequest): Promise<[Part, ...Part[]]> {
  const describe = (object: StoredObject) => describePart(session, request.store, object, request.contract.format);
  const described = await pMap(request.files, describe, { concurrency: CONCURRENT_PARTS });
  const [first, ...others] = described.filter((part) => part !== undefined);
  if (!first) throw new UnreadableFile("The file is empty");
  const tableOf = ({ schema }: Part): object => ({ ...schema, sampled: undefined });
  const mismatch = others.find((part) => !isDeepStrictEqual(tableOf(part), tableOf(first)));
  if (mismatch) {
    throw new UnreadableFile(
      `Athena cannot read the parts as one table: ${mismatch.object.key} has other columns or another layout than ${first.object.key}`,
    );
  }
  return [first, ...others];
}

/** The schema of the whole delivery: that of the first part, with the skipped lines of all the parts added up. */
export function wholeSchema(parts: [Part, ...Part[]]): Schema {
  const { schema } = parts[0];
  if (schema.format !== "csv" || !schema.sampled) return schema;
  const { layout } = schema.sampled;
  const skippedLines = (layout.skippedLines ?? 0) * parts.length;
  return { ...schema, sampled: { ...schema.sampled, layout: { ...layout, skippedLines } } };
}

async function describePart(
  session: Session,
  store: ObjectStore,
  object: StoredObject,
  options: FormatOptions,
): Promise<Part | undefined> {
  if (object.size === 0) return undefined;
  const bytes = Buffer.from(await store.read(object, 0, Math.min(object.size, HEAD_BYTES)));
  const compression = compressionOf(bytes);
  const gzipped = compression === "gzip";
  const head = gzipped ? await gunzipHead(bytes) : bytes;
  const archive = archiveOf(object.key, head, options);
  const format = archive || (compression && !gzipped) ? undefined : formatOf(object.key, head, options);
  if (format === "parquet" && !gzipped) return { object, gzipped, schema: await parquetSchema(session, store, object) };
  if (format === "json") return { object, gzipped, schema: jsonSchema(head, options) };
  if (format !== "csv") {
    const found = [compression, archive?.name, format && FORMATS[format].name].filter(Boolean).join(" ");
    throw new UnreadableFile(
      `The file needs Athena, which Weir uses for Parquet and for plain or gzip CSV and JSON Lines, but it is ${found}`,
    );
  }
  const isWholeFile = bytes.length === object.size && head.length < HEAD_BYTES;
  const schema = csvSchema(head, isWholeFile, options);
  return schema && { object, gzipped, schema };
}

/** Decompresses the start of a gzip file from its first bytes. */
async function gunzipHead(bytes: Buffer): Promise<Buffer> {
  let head = Buffer.alloc(0);
  try {
    for await (const chunk of createGunzip({ finishFlush: constants.Z_SYNC_FLUSH }).end(bytes)) {
      head = Buffer.concat([head, chunk]);
      if (head.length >= HEAD_BYTES) break;
    }
  } catch (cause) {
    throw new UnreadableFile("The gzip file is corrupt", { cause });
  }
  return head;
}

/** Copies the requested version of each part, unless an earlier attempt already did. @throws ObjectGone */
export async function stageParts(staging: ObjectStore, request: RemoteRequest, parts: Part[]): Promise<void> {
  const prefix = stagingPrefix(request);
  const staged = new Set(await stagedKeys(staging, request));
  const copy = async ({ object, gzipped }: Part, index: number): Promise<void> => {
    // Athena detects compression from the extension.
    const key = `${prefix}0/part-${index}${gzipped ? ".gz" : ""}`;
    if (!staged.has(key)) await staging.copyFrom(request.store, object, key);
  };
  await pMap(parts, copy, { concurrency: CONCURRENT_PARTS });
}

export async function stagedKeys(staging: ObjectStore, request: RemoteRequest): Promise<string[]> {
  const keys: string[] = [];
  for await (const { key } of staging.list(stagingPrefix(request))) keys.push(key);
  return keys;
}

export async function deleteAll(store: ObjectStore, keys: string[]): Promise<void> {
  await pMap(keys, (key) => store.delete(key), { concurrency: CONCURRENT_PARTS });
}
