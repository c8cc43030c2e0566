import { collect } from "../util/collections.ts";
import { SECOND } from "../util/time.ts";
import type { Key } from "./keys.ts";
import type { Item, KeyRange, Ledger } from "./table.ts";

const MAX_AGE = 5 * SECOND;

type Range = Required<Pick<KeyRange, "pk" | "from" | "to">>;

/**
 * Reads a range in one request, and returns a ledger that answers reads within it from that reply. It goes back to the
 * table for what it has written, after a few seconds, and once a write has shown that another worker was there.
 */
export function withSnapshot(ledger: Ledger, range: Range): { ledger: Ledger; read: Promise<unknown> } {
  const read = collect(ledger.query<unknown>(range));
  const written: string[] = [];
  let validUntil = Date.now() + MAX_AGE;

  async function cached<Doc>({ pk, from = "", to }: KeyRange): Promise<Item<Doc>[] | undefined> {
    if (pk !== range.pk || to === undefined || from < range.from || to > range.to) return undefined;
    const isWanted = (sk: string): boolean => sk >= from && sk <= to;
    if (Date.now() > validUntil || written.some(isWanted)) return undefined;
    return (await read).filter(({ sk }) => isWanted(sk)) as Item<Doc>[];
  }

  async function write<Reply>({ pk, sk }: Key, request: Promise<Reply>): Promise<Reply> {
    if (pk !== range.pk || sk < range.from || sk > range.to) return request;
    written.push(sk);
    return request.catch((error) => {
      validUntil = 0;
      throw error;
    });
  }

  return {
    read,
    ledger: {
      ...ledger,
      async get<Doc>(key: Key) {
        const items = await cached<Doc>({ pk: key.pk, from: key.sk, to: key.sk });
        return items ? items[0] : ledger.get<Doc>(key);
      },
      async *query<Doc>(wanted: KeyRange) {
        const items = await cached<Doc>(wanted);
        yield* (wanted.descending ? items?.toReversed() : items) ?? ledger.query<Doc>(wanted);
      },
      put: (key, doc, options) => write(key, ledger.put(key, doc, options)),
      delete: (key, ifRevision) => write(key, ledger.delete(key, ifRevision)),
    },
  };
}
