/** Downloads, copies and uploads S3 objects of any size. Every read is pinned to one version and ETag. */
import { createReadStream, createWriteStream } from "node:fs";
import { rm, stat, writeFile } from "node:fs/promises";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import {
  AbortMultipartUploadCommand,
  CompleteMultipartUploadCommand,
  CopyObjectCommand,
  CreateMultipartUploadCommand,
  type CreateMultipartUploadCommandInput,
  GetObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  type S3Client,
  UploadPartCommand,
  UploadPartCopyCommand,
} from "@aws-sdk/client-s3";
import pMap from "p-map";
import type { StoredObject } from "../model/object-store.ts";

const MIB = 1024 ** 2;
const MAX_PARTS = 10_000;
const CONNECTIONS = 16;

/** In bytes. */
export interface TransferSizes {
  /** Downloads are fetched in parallel ranges of this size. */
  range: number;
  /** Larger copies and uploads go in parts. */
  singleRequest: number;
  part: number;
}

export const TRANSFER_SIZES: TransferSizes = { range: 8 * MIB, singleRequest: 5e9, part: 256 * MIB };

/** A bucket, with its client and transfer sizes. */
export interface S3Bucket {
  client: Pick<S3Client, "send">;
  Bucket: string;
  sizes: TransferSizes;
  /** Gives the headers to write a key with. `Metadata` is what the object would otherwise have. */
  stamp?(Key: string, Metadata?: Record<string, string>): Stamp;
}

type Stamp = Pick<CreateMultipartUploadCommandInput, "Metadata" | "ServerSideEncryption" | "SSEKMSKeyId">;

/** Both ends are included, as in HTTP. */
interface ByteRange {
  start: number;
  end: number;
}

function rangesOf(size: number, step: number): ByteRange[] {
  return Array.from({ length: Math.ceil(size / step) }, (_, index) => ({
    start: index * step,
    end: Math.min(size, (index + 1) * step) - 1,
  }));
}

const rangeHeader = ({ start, end }: ByteRange): string => `bytes=${start}-${end}`;

function pinned({ key, versionId, etag }: StoredObject): { Key: string; VersionId?: string; IfMatch: string } {
  return { Key: key, VersionId: versionId, IfMatch: `"${etag}"` };
}

/** Runs `work` on each item in parallel. After a failure it starts no more, and waits for those under way. */
async function untilFailure<Item>(items: Item[], work: (item: Item, index: number) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  const attempt = async (item: Item, index: number): Promise<void> => {
    if (failures.length === 0) await work(item, index).catch((error) => failures.push(error));
  };
  await pMap(items, attempt, { concurrency: CONNECTIONS });
  if (failures.length > 0) throw failures[0];
}

export async function download({ client, Bucket, sizes }: S3Bucket, object: StoredObject, path: string): Promise<void> {
  const ranges = object.size > sizes.range ? rangesOf(object.size, sizes.range) : [undefined];
  await writeFile(path, "");
  try {
    await untilFailure<ByteRange | undefined>(ranges, async (range) => {
      const Range = range && rangeHeader(range);
      const { Body } = await client.send(new GetObjectCommand({ Bucket, ...pinned(object), Range }));
      await pipeline(Body as Readable, createWriteStream(path, { flags: "r+", start: range?.start ?? 0 }));
    });
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

export async function read(bucket: S3Bucket, object: StoredObject, start: number, end: number): Promise<Uint8Array> {
  const last = Math.min(end, object.size) - 1;
  if (last < start) return new Uint8Array();
  const request = { Bucket: bucket.Bucket, ...pinned(object), Range: rangeHeader({ start, end: last }) };
  return buffer((await bucket.client.send(new GetObjectCommand(request))).Body as Readable);
}

interface PartTarget {
  Bucket: string;
  Key: string | undefined;
  UploadId: string | undefined;
  PartNumber: number;
}

/** Runs a multipart upload. `sendPart` returns the part's ETag. */
async function multipartUpload(
  { client, Bucket, sizes }: S3Bucket,
  object: Omit<CreateMultipartUploadCommandInput, "Bucket">,
  size: number,
  sendPart: (target: PartTarget, range: ByteRange) => Promise<string | undefined>,
): Promise<void> {
  const { UploadId } = await client.send(new CreateMultipartUploadCommand({ Bucket, ...object }));
  const upload = { Bucket, Key: object.Key, UploadId };
  try {
    const Parts: { PartNumber: number; ETag?: string }[] = [];
    await untilFailure(rangesOf(size, Math.max(sizes.part, Math.ceil(size / MAX_PARTS))), async (range, index) => {
      const PartNumber = index + 1;
      Parts[index] = { PartNumber, ETag: await sendPart({ ...upload, PartNumber }, range) };
    });
    await client.send(new CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } }));
  } catch (error) {
    // The first error is the one to report; the bucket's lifecycle rule clears what a failed abort leaves.
    await client.send(new AbortMultipartUploadCommand(upload)).catch(() => undefined);
    throw error;
  }
}

/** By default S3 copies tags and annotations too, and asks for the right to read and write them. */
const BARE_COPY = { TaggingDirective: "REPLACE", AnnotationDirective: "EXCLUDE" } as const;

type CopiedHeaders = Omit<CreateMultipartUploadCommandInput, "Bucket" | "Key">;

/** The headers that a plain copy carries over. */
async function headersOf({ client }: S3Bucket, Bucket: string, object: StoredObject): Promise<CopiedHeaders> {
  const { ContentType, ContentEncoding, ContentLanguage, ContentDisposition, CacheControl, Expires, Metadata } =
    await client.send(new HeadObjectCommand({ Bucket, ...pinned(object) }));
  return { ContentType, ContentEncoding, ContentLanguage, ContentDisposition, CacheControl, Expires, Metadata };
}

export async function copy(target: S3Bucket, sourceBucket: string, object: StoredObject, Key: string): Promise<void> {
  const { client, Bucket, sizes, stamp } = target;
  const path = object.key.split("/").map(encodeURIComponent).join("/");
  const version = object.versionId ? `?versionId=${encodeURIComponent(object.versionId)}` : "";
  const source = { CopySource: `${sourceBucket}/${path}${version}`, CopySourceIfMatch: pinned(object).IfMatch };
  const isSingle = object.size <= sizes.singleRequest;
  // A copy that goes in parts, or that sets any metadata, carries over no header by itself.
  const carried = isSingle && !stamp ? undefined : await headersOf(target, sourceBucket, object);
  const headers = { ...carried, ...stamp?.(Key, carried?.Metadata) };
  if (isSingle) {
    const MetadataDirective = carried ? "REPLACE" : "COPY";
    await client.send(new CopyObjectCommand({ Bucket, Key, ...source, ...headers, MetadataDirective, ...BARE_COPY }));
    return;
  }
  await multipartUpload(target, { Key, ...headers }, object.size, async (part, range) => {
    const command = new UploadPartCopyCommand({ ...part, ...source, CopySourceRange: rangeHeader(range) });
    return (await client.send(command)).CopyPartResult?.ETag;
  });
}

export async function upload(target: S3Bucket, Key: string, path: string, ContentType?: string): Promise<void> {
  const { client, Bucket, sizes, stamp } = target;
  const { size } = await stat(path);
  const headers = { Key, ContentType, ...stamp?.(Key) };
  if (size <= sizes.singleRequest) {
    const Body = size === 0 ? "" : createReadStream(path);
    await client.send(new PutObjectCommand({ Bucket, ...headers, Body, ContentLength: size }));
    return;
  }
  await multipartUpload(target, headers, size, async (part, range) => {
    const body = { Body: createReadStream(path, range), ContentLength: range.end - range.start + 1 };
    return (await client.send(new UploadPartCommand({ ...part, ...body }))).ETag;
  });
}
