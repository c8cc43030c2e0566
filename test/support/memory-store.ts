import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { objectGone } from "../../shared/model/object-store.ts";

export const currentSecond = () => new Date(Math.floor(Date.now() / 1000) * 1000).toISOString();

/**
 * A bucket with S3's habits: optional versions, delete markers, and times kept to the second. A multipart upload is
 * dated, and ordered among its key's versions, by when it began.
 */
export function memoryStore(
  location,
  { versioned = true, save = writeFile, load = readFile, onWrite = (_entry) => {} } = {},
) {
  /** Each key's versions, oldest first. */
  const entries = new Map();
  let versions = 0;

  const describe = ({ key, versionId, etag, body, lastModified }) => ({
    key,
    ...(versionId && { versionId }),
    etag,
    size: body.length,
    lastModified,
  });
  function find(key, versionId?) {
    const all = entries.get(key) ?? [];
    const entry = versionId ? all.find((one) => one.versionId === versionId) : all.at(-1);
    return entry?.marker ? undefined : entry;
  }
  function pinned(object) {
    const entry = find(object.key, object.versionId);
    if (entry?.etag !== object.etag) throw objectGone(object);
    return entry;
  }
  function write(key, content, { begunAt = undefined } = {}) {
    const body = Buffer.from(content);
    const entry = {
      key,
      body,
      tags: {},
      versionId: versioned ? `v${++versions}` : undefined,
      etag: createHash("md5").update(body).digest("hex") + (begunAt ? "-2" : ""),
      lastModified: begunAt ?? currentSecond(),
    };
    const others = (versioned && entries.get(key)) || [];
    const next = begunAt ? others.findIndex(({ lastModified }) => lastModified > begunAt) : -1;
    entries.set(key, others.toSpliced(next < 0 ? others.length : next, 0, entry));
    onWrite(entry);
    return describe(entry);
  }
  const keys = (prefix = "") => [...entries.keys()].filter((key) => key.startsWith(prefix)).sort();

  return {
    location,
    write,
    find,
    pinned,
    keys: (prefix?) => keys(prefix).filter((key) => find(key)),
    text: (key) => find(key)?.body.toString(),
    copies: (key) => (entries.get(key) ?? []).filter((entry) => !entry.marker).length,

    async head(key, versionId?) {
      const entry = find(key, versionId);
      return entry && describe(entry);
    },
    async *list(prefix) {
      yield* keys(prefix).flatMap((key) => (find(key) ? describe({ ...find(key), versionId: undefined }) : []));
    },
    async *versions(prefix, after = "") {
      const wanted = keys(prefix).filter((key) => key > after);
      yield* wanted.flatMap((key) =>
        entries
          .get(key)
          .toReversed()
          .filter((entry) => !entry.marker)
          .map(describe),
      );
    },
    download: async (object, path) => save(path, pinned(object).body),
    read: async (object, start, end) => pinned(object).body.subarray(start, end),
    copyFrom: async (source, object, key) => void write(key, source.pinned(object).body),
    put: async (key, body) => void write(key, body.path ? await load(body.path) : body),
    async tag(object, tags) {
      const entry = find(object.key, object.versionId);
      if (entry?.etag === object.etag) Object.assign(entry.tags, tags);
    },
    tags: async (object) => pinned(object).tags,
    async delete(key, versionId?) {
      const all = entries.get(key) ?? [];
      if (versionId)
        entries.set(
          key,
          all.filter((entry) => entry.versionId !== versionId),
        );
      else entries.set(key, versioned ? [...all, { marker: true }] : []);
    },
  };
}
