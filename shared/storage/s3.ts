import {
  DeleteObjectCommand,
  GetObjectTaggingCommand,
  HeadObjectCommand,
  ListObjectsV2Command,
  ListObjectVersionsCommand,
  type ObjectVersion,
  PutObjectCommand,
  PutObjectTaggingCommand,
  S3Client,
  type S3ClientConfig,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { addressOf, type ObjectStore, objectGone, type StoredObject } from "../model/object-store.ts";
import { copy, download, read, type S3Bucket, TRANSFER_SIZES, upload } from "./s3-transfer.ts";

const SCHEME = "s3://";
const MAX_TAGS = 10;

/** 404: no such key or version; 405: a delete marker; 412: another ETag; 416: a shorter object. */
const GONE_STATUSES = [404, 405, 412, 416];
/** These are 404 too, but say nothing about the object. */
const OTHER_ABSENCES = ["NoSuchBucket", "NoSuchUpload"];

function isGone(error: unknown): boolean {
  return (
    error instanceof S3ServiceException &&
    GONE_STATUSES.includes(error.$metadata.httpStatusCode ?? 0) &&
    !OTHER_ABSENCES.includes(error.name)
  );
}

function unlessGone<T>(attempt: Promise<T>): Promise<T | undefined> {
  return attempt.catch((error) => (isGone(error) ? undefined : Promise.reject(error)));
}

function orThrowGone<T>(object: StoredObject, attempt: Promise<T>): Promise<T> {
  return attempt.catch((error) => {
    throw isGone(error) ? objectGone(object) : error;
  });
}

type ObjectMetadata = Pick<ObjectVersion, "VersionId" | "ETag" | "Size" | "LastModified">;

function toStoredObject(key: string, { VersionId, ETag = "", Size = 0, LastModified }: ObjectMetadata): StoredObject {
  // Listings can give milliseconds where HEAD gives whole seconds.
  const second = Math.floor((LastModified?.getTime() ?? 0) / 1000);
  return {
    key,
    // The version `null` is whichever write came last without versioning, so it pins nothing.
    ...(VersionId && VersionId !== "null" && { versionId: VersionId }),
    etag: ETag.replaceAll('"', ""),
    size: Size,
    lastModified: new Date(second * 1000).toISOString(),
  };
}

/** Reads a header such as `expiry-date="Sun, 23 Dec 2012 00:00:00 GMT", rule-id="tidy"`. */
function expiryOf(header = ""): Pick<StoredObject, "expiresAt"> {
  const expiresAt = new Date(/expiry-date="([^"]+)"/.exec(header)?.[1] ?? Number.NaN).toJSON();
  return expiresAt ? { expiresAt } : {};
}

/** Listings are form-encoded on request, since XML cannot carry every character that a key can. */
function decodeKey(page: { EncodingType?: string }, key = ""): string {
  return page.EncodingType === "url" ? decodeURIComponent(key.replaceAll("+", " ")) : key;
}

/** By default the SDK asks for each object's checksum, and throws on the kinds that it lacks, such as SHA512. */
export const s3Client = (options: S3ClientConfig = {}): S3Client =>
  new S3Client({ ...options, responseChecksumValidation: "WHEN_REQUIRED" });

/** Describes a version of an object, with its user-defined metadata. */
export async function headWithMetadata(
  { client, Bucket }: S3Bucket,
  Key: string,
  VersionId?: string,
): Promise<{ object: StoredObject; metadata: Record<string, string> } | undefined> {
  const found = await unlessGone(client.send(new HeadObjectCommand({ Bucket, Key, VersionId })));
  if (!found) return undefined;
  const object = { ...toStoredObject(Key, { ...found, Size: found.ContentLength }), ...expiryOf(found.Expiration) };
  return { object, metadata: found.Metadata ?? {} };
}

/** A bucket. Reading needs `s3:ListBucket` too: without it, S3 reports an absent object as forbidden. */
export function s3Store(client: S3Bucket["client"], Bucket: string, sizes = TRANSFER_SIZES): ObjectStore {
  return storeOf({ client, Bucket, sizes });
}

export function storeOf(bucket: S3Bucket): ObjectStore {
  const { client, Bucket } = bucket;
  const head: ObjectStore["head"] = async (key, versionId) => (await headWithMetadata(bucket, key, versionId))?.object;

  async function tagsIfPresent(object: StoredObject): Promise<Record<string, string> | undefined> {
    const { key: Key, versionId: VersionId } = object;
    const reply = await unlessGone(client.send(new GetObjectTaggingCommand({ Bucket, Key, VersionId })));
    // Tagging takes no ETag condition, so an unversioned object is checked separately.
    if (!reply || (!VersionId && (await head(Key))?.etag !== object.etag)) return undefined;
    return Object.fromEntries((reply.TagSet ?? []).map(({ Key, Value }) => [Key, Value]));
  }

  return {
    location: `${SCHEME}${Bucket}`,
    head,

    async *list(Prefix) {
      let ContinuationToken: string | undefined;
      do {
        const page = await client.send(
          new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken, EncodingType: "url" }),
        );
        for (const object of page.Contents ?? []) yield toStoredObject(decodeKey(page, object.Key), object);
        ContinuationToken = page.NextContinuationToken;
      } while (ContinuationToken);
    },

    async *versions(Prefix, after) {
      let marker: { KeyMarker?: string; VersionIdMarker?: string } | undefined = { KeyMarker: after };
      while (marker) {
        const command: ListObjectVersionsCommand = new ListObjectVersionsCommand({
          Bucket,
          Prefix,
          EncodingType: "url",
          ...marker,
        });
        const page = await client.send(command);
        for (const version of page.Versions ?? []) yield toStoredObject(decodeKey(page, version.Key), version);
        marker = page.IsTruncated
          ? { KeyMarker: decodeKey(page, page.NextKeyMarker), VersionIdMarker: page.NextVersionIdMarker }
          : undefined;
      }
    },

    download: (object, path) => orThrowGone(object, download(bucket, object, path)),

    read: (object, start, end) => orThrowGone(object, read(bucket, object, start, end)),

    copyFrom(source, object, key) {
      const [sourceBucket = "", ...path] = addressOf(source, object.key).slice(SCHEME.length).split("/");
      return orThrowGone(object, copy(bucket, sourceBucket, { ...object, key: path.join("/") }, key));
    },

    async put(Key, Body, ContentType) {
      if (typeof Body === "object" && "path" in Body) await upload(bucket, Key, Body.path, ContentType);
      else await client.send(new PutObjectCommand({ Bucket, Key, Body, ContentType, ...bucket.stamp?.(Key) }));
    },

    async tag(object, added) {
      const existing = await tagsIfPresent(object);
      if (!existing) return;
      // The uploader's tags are never removed. Those added take what room is left, in the order given.
      const merged = Object.entries({ ...existing, ...added }).slice(0, MAX_TAGS);
      const Tagging = { TagSet: merged.map(([Key, Value]) => ({ Key, Value })) };
      await unlessGone(
        client.send(new PutObjectTaggingCommand({ Bucket, Key: object.key, VersionId: object.versionId, Tagging })),
      );
    },

    tags: async (object) => (await tagsIfPresent(object)) ?? {},

    async delete(Key, VersionId) {
      await unlessGone(client.send(new DeleteObjectCommand({ Bucket, Key, VersionId })));
    },
  };
}
