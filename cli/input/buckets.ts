import { type S3Client, S3ServiceException } from "@aws-sdk/client-s3";
import type { ObjectStore } from "../../shared/model/object-store.ts";
import type { BucketKey } from "../../shared/offline/location.ts";
import { s3Client, s3Store } from "../../shared/storage/s3.ts";
import { collect } from "../../shared/util/collections.ts";
import { UsageError } from "../errors.ts";

let client: S3Client | undefined;

export function openBucket(name: string): ObjectStore {
  client ??= s3Client({ followRegionRedirects: true });
  return s3Store(client, name);
}

/** Takes a key for an object if there is one, or else for a folder, or else for the start of several names. */
export async function locateInBucket({ bucket: name, key }: { bucket: string; key: string }): Promise<BucketKey> {
  const bucket = openBucket(name);
  const address = `${bucket.location}/${key}`;
  const isFolder = key === "" || key.endsWith("/");
  try {
    const object = isFolder ? undefined : await bucket.head(key);
    if (object) return { bucket, key, object };
    // A missing `orders.csv` must not stand for `orders.csv.bak`.
    const isFileName = /\.[a-z]\w*$/i.test(key);
    for (const prefix of isFolder ? [key] : [`${key}/`, ...(isFileName ? [] : [key])]) {
      if ((await collect(bucket.list(prefix), 1)).length > 0) return { bucket, key: prefix };
    }
  } catch (error) {
    throw new UsageError(`${address}: ${describeFailure(error)}`, { cause: error });
  }
  throw new UsageError(`${address}: no such object or prefix`);
}

function describeFailure(error: unknown): string {
  // The answer to a HEAD request has no body, so the SDK's error has no message.
  if (error instanceof S3ServiceException && error.$metadata.httpStatusCode === 403) {
    return "access denied. Reading takes s3:GetObject and s3:ListBucket; check AWS_PROFILE too.";
  }
  const { message, name } = error as Error;
  return message === "Region is missing" ? "needs an AWS region. Set AWS_REGION." : message || name;
}
