import { type ObjectStore, rootOf } from "../model/object-store.ts";
import { compareKeys } from "./folder-paths.ts";

/** The keys that start with `prefix` are in `store`. */
export interface Route {
  prefix: string;
  store: ObjectStore;
}

/**
 * Joins parts of several stores into one. No prefix may start another, so each key has one route at most.
 * A key with none does not exist.
 */
export function routedStore(routes: Route[]): ObjectStore {
  const inKeyOrder = routes.toSorted((a, b) => compareKeys(a.prefix, b.prefix));
  const find = (key: string): ObjectStore | undefined => routes.find(({ prefix }) => key.startsWith(prefix))?.store;
  const location = routes[0]?.store.location ?? "";

  function storeOf(key: string): ObjectStore {
    const store = find(key);
    if (!store) throw new Error(`The key ${JSON.stringify(key)} is under no watched prefix.`);
    return store;
  }

  /** The routes that can hold keys under `wanted`, each narrowed to those keys. */
  const within = (wanted: string): Route[] =>
    inKeyOrder.flatMap(({ prefix, store }) => {
      if (wanted.startsWith(prefix)) return { prefix: wanted, store };
      return prefix.startsWith(wanted) ? { prefix, store } : [];
    });

  return {
    location,
    locationOf(key) {
      // A folder may lie above the prefix that is watched in it.
      const [route] = within(key);
      return route ? rootOf(route.store, key) : location;
    },
    head: async (key, versionId) => find(key)?.head(key, versionId),
    async *list(wanted) {
      for (const { prefix, store } of within(wanted)) yield* store.list(prefix);
    },
    async *versions(wanted, after) {
      for (const { prefix, store } of within(wanted)) {
        if (after?.startsWith(prefix)) yield* store.versions(prefix, after);
        else if (compareKeys(after ?? "", prefix) <= 0) yield* store.versions(prefix);
      }
    },
    download: async (object, path) => storeOf(object.key).download(object, path),
    read: async (object, start, end) => storeOf(object.key).read(object, start, end),
    copyFrom: async (source, object, key) => storeOf(key).copyFrom(source, object, key),
    put: async (key, body, contentType) => storeOf(key).put(key, body, contentType),
    tag: async (object, tags) => storeOf(object.key).tag(object, tags),
    tags: async (object) => storeOf(object.key).tags(object),
    delete: async (key, versionId) => storeOf(key).delete(key, versionId),
  };
}
