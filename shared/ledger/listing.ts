/** Listings: the items of one kind in order, for all datasets or one, read through the table's indexes. */
import type { ListFilter, Page } from "../model/records.ts";
import { digest, shardOf } from "./keys.ts";
import { INDEX_SORT_KEY, type IndexName } from "./schema.ts";
import type { Item, Ledger } from "./table.ts";

/** Spreads each all-datasets listing over partitions, so that none is a hot key. */
const SHARDS = 4;
/** With a filter that no index serves, at most this many pages of items are read before a cursor is returned. */
const MAX_PAGES_READ = 5;

type ListingKind = "run" | "alert" | "review" | "dataset" | "work" | "incident";

/** What a listing can be filtered by. */
interface Facets {
  dataset?: string;
  action?: string;
  state?: string;
}

/**
 * Nearly all runs have these facets, and each index costs a write. So such runs are only in the two unfiltered indexes,
 * in partitions of their own, which every listing that could hold them merges in.
 */
const USUAL = { kind: "run", action: "PASS", state: "published", suffix: "#usual" } as const;

/** The other runs are expected to be at most this share of a page. More of them cost a second request. */
const UNUSUAL_SHARE = 0.15;

/** The index attributes that put an item in its kind's listings, at `position`, which must be unique. */
export function listingAttributes(
  kind: ListingKind,
  position: string,
  { dataset, action, state }: Facets = {},
): Record<string, string> {
  const scopes = { all: `${shardOf(position, SHARDS)}`, ...(dataset !== undefined && { dataset: digest(dataset) }) };
  const attributes: Record<string, string> = { [INDEX_SORT_KEY]: position };
  const isUsual = kind === USUAL.kind && action === USUAL.action && state === USUAL.state;
  for (const [index, scope] of Object.entries(scopes)) {
    attributes[index] = `${kind}#${scope}${isUsual ? USUAL.suffix : ""}`;
    if (isUsual) continue;
    if (action) attributes[`${index}_action`] = `${kind}#${scope}#${action}`;
    if (state) attributes[`${index}_state`] = `${kind}#${scope}#${state}`;
  }
  return attributes;
}

export const toCursor = (position: string): string => Buffer.from(position).toString("base64url");

/** A cursor is only used as a bound on a sort key, so any text is safe once it fits DynamoDB's 1,024 bytes. */
export const fromCursor = (cursor = ""): string | undefined =>
  Buffer.from(cursor, "base64url").toString().slice(0, 250).toWellFormed() || undefined;

export interface ListingQuery extends Omit<ListFilter, "limit"> {
  /** At most one facet, with the values wanted. */
  facet?: { name: "action" | "state"; values: readonly string[] };
  ascending?: boolean;
  limit?: number;
}

/** Yields a listing's items, newest first by default. It merges the partitions, and reads each only as far as needed. */
export async function* walkListing<Doc>(
  ledger: Ledger,
  kind: ListingKind,
  selection: ListingQuery = {},
): AsyncGenerator<Item<Doc>> {
  const { dataset, facet, ascending, limit } = selection;
  const visible = ledger.visibleDatasets && new Set(ledger.visibleDatasets);
  if (dataset !== undefined && visible?.has(dataset) === false) return;
  // Merging the visible datasets' own listings fills every page, however few of all the items are theirs.
  // The listing of datasets has no such parts, so it is filtered below.
  const narrowedTo = kind === "dataset" ? undefined : visible;
  const datasets = dataset === undefined ? narrowedTo : [dataset];
  const baseIndex = datasets ? "dataset" : "all";
  const index: IndexName = facet ? `${baseIndex}_${facet.name}` : baseIndex;
  const scopes = datasets
    ? [...datasets].map((name) => digest(name))
    : Array.from({ length: SHARDS }, (_, shard) => shard);
  const partitions: { index: IndexName; suffix: string }[] = (facet?.values.map((value) => `#${value}`) ?? [""]).map(
    (suffix) => ({ index, suffix }),
  );
  if (kind === USUAL.kind && (!facet || facet.values.includes(USUAL[facet.name]))) {
    partitions.push({ index: baseIndex, suffix: USUAL.suffix });
  }
  const after = fromCursor(selection.cursor);
  const to = selection.to && `${selection.to}~`;
  const range = ascending ? { from: after ?? selection.from, to } : { from: selection.from, to: after ?? to };
  const pageSize = limit && shareOfPage(limit + 2, scopes.length, { isEven: !datasets });
  const hasUsual = partitions.some(({ suffix }) => suffix === USUAL.suffix);

  const streams = scopes.flatMap((scope) =>
    partitions.map(({ index, suffix }) => {
      const isRare = hasUsual && suffix !== USUAL.suffix;
      const firstPageSize = pageSize && Math.ceil(pageSize * (isRare ? UNUSUAL_SHARE : 1));
      const pk = `${kind}#${scope}${suffix}`;
      return ledger.query<Doc>({ ...range, index, pk, descending: !ascending, pageSize, firstPageSize });
    }),
  );
  const heads: (Item<Doc> | undefined)[] = await Promise.all(
    streams.map(async (stream) => (await stream.next()).value),
  );
  for (;;) {
    const [next] = heads
      .filter((head) => head !== undefined)
      .sort((a, b) => comparePositions(a, b) * (ascending ? 1 : -1));
    if (!next) return;
    const isVisible = !visible || visible.has((next.doc as Facets).dataset ?? "");
    if (next.position !== after && !next.expired && isVisible) yield next;
    const source = heads.indexOf(next);
    heads[source] = (await streams[source]?.next())?.value;
  }
}

/** How many of a page's items to ask each partition for, so that few are read in vain and a second request is rare. */
function shareOfPage(items: number, partitions: number, { isEven }: { isEven: boolean }): number {
  if (!isEven) return Math.ceil(items / Math.sqrt(partitions));
  // A hash spreads the items binomially. This is the mean and two and a half standard deviations.
  const mean = items / partitions;
  return Math.ceil(mean + 2.5 * Math.sqrt(mean * (1 - 1 / partitions)));
}

/** DynamoDB orders strings by their UTF-8 bytes. */
const comparePositions = (a: Item<unknown>, b: Item<unknown>): number =>
  Buffer.compare(Buffer.from(a.position ?? ""), Buffer.from(b.position ?? ""));

/** One page of a listing, with only the documents that are `wanted`. */
export async function readPage<Doc>(
  ledger: Ledger,
  kind: ListingKind,
  selection: ListingQuery & { limit: number },
  wanted: (doc: Doc) => boolean = () => true,
): Promise<Page<Doc>> {
  const items: Doc[] = [];
  let read = 0;
  let last = "";
  for await (const { doc, position = "" } of walkListing<Doc>(ledger, kind, selection)) {
    if (items.length === selection.limit || read++ === selection.limit * MAX_PAGES_READ) {
      return { items, next: toCursor(last) };
    }
    if (wanted(doc)) items.push(doc);
    last = position;
  }
  return { items, next: null };
}
