/** One version of an object. If there is no `versionId`, the `etag` identifies the bytes. */
export interface StoredObject {
  key: string;
  versionId?: string;
  /** Without quotes. */
  etag: string;
  size: number;
  /** It orders a key's versions. For a multipart upload it is when the upload began, which can be long before it arrived. */
  lastModified: string;
  /** When a lifecycle rule will remove it. Only `head` gives this. */
  expiresAt?: string;
  /** Set if the store is shared and Weir did not write this version. Only `head` gives this. */
  isForeign?: boolean;
}

/** The version that was asked for has been overwritten or deleted. */
export class ObjectGone extends Error {
  override name = "ObjectGone";
}

export function objectGone({ key }: StoredObject): ObjectGone {
  return new ObjectGone(`${JSON.stringify(key)} was overwritten or deleted.`);
}

/** A bucket, or a folder that stands in for one. A method that takes a `StoredObject` acts on exactly that version. */
export interface ObjectStore {
  /** `s3://bucket`, a folder in one, or an absolute path. */
  readonly location: string;
  /** Takes the place of `location` in a store that spans several. */
  locationOf?(key: string): string;
  /** Whether others write here too. Such a store erases only the versions that Weir wrote. */
  readonly isShared?: boolean;
  head(key: string, versionId?: string): Promise<StoredObject | undefined>;
  /** Current objects in key order. They carry no `versionId`; `head` gives it. */
  list(prefix: string): AsyncIterable<StoredObject>;
  /** Every version of the keys that follow `after`, as `head` describes them. In key order, then newest first. */
  versions(prefix: string, after?: string): AsyncIterable<StoredObject>;
  /** @throws ObjectGone */
  download(object: StoredObject, path: string): Promise<void>;
  /**
   * The bytes from `start` up to, but not including, `end`.
   * @throws ObjectGone
   */
  read(object: StoredObject, start: number, end: number): Promise<Uint8Array>;
  /**
   * Copies from a store of the same kind, leaving the source's tags behind. Readers never see a partial copy.
   * @throws ObjectGone
   */
  copyFrom(source: ObjectStore, object: StoredObject, key: string): Promise<void>;
  put(key: string, body: string | Uint8Array | { path: string }, contentType?: string): Promise<void>;
  /** Adds tags in the order given, on S3 until the object has 10. Does nothing if that version is gone. */
  tag(object: StoredObject, tags: Record<string, string>): Promise<void>;
  tags(object: StoredObject): Promise<Record<string, string>>;
  /** Removes the current object or, with `versionId`, erases that version. It need not exist. */
  delete(key: string, versionId?: string): Promise<void>;
}

export type Addressable = Pick<ObjectStore, "location" | "locationOf">;

/** The location that a key is relative to. */
export const rootOf = (store: Addressable, key: string): string => store.locationOf?.(key) ?? store.location;

/** A key's full address, such as `s3://bucket/key`. */
export const addressOf = (store: Addressable, key: string): string => `${rootOf(store, key)}/${key}`;
