import type { ObjectStore, StoredObject } from "../model/object-store.ts";

/** An object or, if `object` is absent, every object whose key begins so. */
export interface BucketKey {
  bucket: ObjectStore;
  key: string;
  object?: StoredObject;
}

/** Where files lie: at a path on this disk, or in a bucket. */
export type Location = string | BucketKey;

export const describeLocation = (location: Location): string =>
  typeof location === "string" ? location : `${location.bucket.location}/${location.key}`;
