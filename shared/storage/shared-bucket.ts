/** A folder of a bucket that others write to as well. Nothing that they wrote is ever lost through this store. */

import { createHash } from "node:crypto";
import { GetBucketVersioningCommand, S3ServiceException } from "@aws-sdk/client-s3";
import type { ObjectStore, StoredObject } from "../model/object-store.ts";
import { headWithMetadata, storeOf } from "./s3.ts";
import { type S3Bucket, TRANSFER_SIZES } from "./s3-transfer.ts";

/** The metadata that marks a version as Weir's. Unlike a tag, nobody can change it afterwards. */
const MARK = "weir-copy";
const MAX_METADATA_BYTES = 2048;

export interface SharedFolder {
  bucket: string;
  /** Empty, or ends in a slash. */
  prefix: string;
  /** The KMS key to name in each write, since a bucket's policy may insist on that. */
  keyArn?: string;
  /** The name of the stage that writes. */
  writer: string;
}

const sizeOf = (metadata: Record<string, string>): number =>
  Object.entries(metadata).reduce((sum, [name, value]) => sum + Buffer.byteLength(`x-amz-meta-${name}${value}`), 0);

/** Returns a check that throws unless the bucket is versioned now. Checks that overlap share one request. */
function versioningCheck(client: S3Bucket["client"], Bucket: string): () => Promise<void> {
  let pending: Promise<void> | undefined;
  async function check(): Promise<void> {
    const { Status, $metadata } = await client.send(new GetBucketVersioningCommand({ Bucket }));
    if (Status === "Enabled") return;
    const message = `Weir changes nothing in ${Bucket} until its versioning is on, since an overwritten file would be lost`;
    throw new S3ServiceException({ name: "VersioningNotEnabled", message, $fault: "client", $metadata });
  }
  return () => {
    pending ??= check().finally(() => {
      pending = undefined;
    });
    return pending;
  };
}

export function sharedStore(client: S3Bucket["client"], folder: SharedFolder, sizes = TRANSFER_SIZES): ObjectStore {
  const { bucket: Bucket, prefix, keyArn, writer } = folder;
  // The mark depends on the key, because a copy that someone makes elsewhere inherits it.
  const markOf = (Key: string): string => createHash("sha256").update(`${writer}/${Key}`).digest("hex").slice(0, 16);
  const bucket: S3Bucket = {
    client,
    Bucket,
    sizes,
    stamp(Key, metadata) {
      const mark = { [MARK]: markOf(Key) };
      const both = { ...metadata, ...mark };
      return {
        Metadata: sizeOf(both) <= MAX_METADATA_BYTES ? both : mark,
        ...(keyArn && { ServerSideEncryption: "aws:kms", SSEKMSKeyId: keyArn }),
      };
    },
  };
  const whole = storeOf(bucket);
  const requireVersioning = versioningCheck(client, Bucket);
  const inBucket = (object: StoredObject): StoredObject => ({ ...object, key: prefix + object.key });
  const inFolder = (object: StoredObject): StoredObject => ({ ...object, key: object.key.slice(prefix.length) });

  async function head(key: string, versionId?: string): Promise<StoredObject | undefined> {
    const found = await headWithMetadata(bucket, prefix + key, versionId);
    return (
      found && { ...inFolder(found.object), ...(found.metadata[MARK] !== markOf(prefix + key) && { isForeign: true }) }
    );
  }

  return {
    location: `${whole.location}/${prefix}`.slice(0, -1),
    isShared: true,
    head,
    async *list(wanted) {
      for await (const object of whole.list(prefix + wanted)) yield inFolder(object);
    },
    async *versions(wanted, after) {
      for await (const object of whole.versions(prefix + wanted, after && prefix + after)) {
        // A version from before versioning needs its id too, or deleting it would mean deleting the current one.
        yield { versionId: "null", ...inFolder(object) };
      }
    },
    download: (object, path) => whole.download(inBucket(object), path),
    read: (object, start, end) => whole.read(inBucket(object), start, end),
    tag: (object, tags) => whole.tag(inBucket(object), tags),
    tags: (object) => whole.tags(inBucket(object)),
    async copyFrom(source, object, key) {
      await requireVersioning();
      await whole.copyFrom(source, object, prefix + key);
    },
    async put(key, body, contentType) {
      await requireVersioning();
      await whole.put(prefix + key, body, contentType);
    },
    async delete(key, versionId) {
      if (versionId === undefined) {
        // With versioning, this only adds a delete marker.
        await requireVersioning();
        return whole.delete(prefix + key);
      }
      const version = await head(key, versionId);
      if (version && !version.isForeign) await whole.delete(prefix + key, versionId);
    },
  };
}
