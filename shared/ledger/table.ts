import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
  type WriteRequest,
} from "@aws-sdk/client-dynamodb";
import { type Attributes, decode, encode } from "./codec.ts";
import { Busy, Conflict } from "./errors.ts";
import { type Key, keys } from "./keys.ts";
import { FORMAT_VERSION, INDEX_SORT_KEY, type IndexName, TTL_ATTRIBUTE } from "./schema.ts";

export interface Item<Doc> extends Key {
  doc: Doc;
  /** Changes with every write. */
  revision: string;
  position?: string;
  counters: Record<string, number>;
  /** The ids of the additions to its counters that it still remembers. */
  added: string[];
  /** Past its expiry. DynamoDB can take days to delete such an item. */
  expired: boolean;
}

export interface WriteOptions {
  expiresAt?: string;
  /** The index attributes that put it in listings; see listing.ts. */
  listing?: Record<string, string>;
  /** Throws `Conflict` unless the item is at this revision or, for null, absent. */
  ifRevision?: string | null;
}

/** An item that is known not to exist yet. */
export interface NewItem {
  key: Key;
  doc: unknown;
  options?: Omit<WriteOptions, "ifRevision">;
}

/** Both ends are included. */
export interface KeyRange {
  pk: string;
  index?: IndexName;
  from?: string;
  to?: string;
  descending?: boolean;
  pageSize?: number;
  /** For a range of which the reader will probably want only the start. */
  firstPageSize?: number;
}

/** JSON documents of any size in one DynamoDB table. Reads are consistent, except through an index. */
export interface Ledger {
  /** The same object in every view of one opened ledger. */
  connection: object;
  /** If set, listings and totals cover only these datasets. */
  visibleDatasets?: readonly string[];
  get<Doc>(key: Key): Promise<Item<Doc> | undefined>;
  /** Returns the items that exist, in any order. */
  getMany<Doc>(keys: Key[]): Promise<Item<Doc>[]>;
  query<Doc>(range: KeyRange): AsyncGenerator<Item<Doc>>;
  put<Doc>(key: Key, doc: Doc, options?: WriteOptions): Promise<{ revision: string }>;
  /** Writes the items together. After a failure, any of them may have been written. */
  putNew(items: NewItem[]): Promise<void>;
  /** Returns whether there was anything to delete. */
  delete(key: Key, ifRevision?: string): Promise<boolean>;
  /** Adds to the item's counters, atomically and once for each `id`. Returns the counters if it added to them. */
  count(key: Key, addition: Addition): Promise<Record<string, number> | undefined>;
}

export interface Addition {
  /** It stays on the item until another addition forgets it. */
  id: string;
  amounts: Record<string, number>;
  expiresAt: string;
  /** The ids of earlier additions that will never be repeated. */
  forget?: string[];
}

const BATCH_KEYS = 100;
const BATCH_WRITES = 25;
const FIRST_PAUSE_MS = 25;
const MAX_PAUSE_MS = 1000;
const COUNTER_PREFIX = "count_";
const ADDED_PREFIX = "added_";

const keyOf = ({ pk, sk }: Key): Attributes => ({ pk: { S: pk }, sk: { S: sk } });
const epochSeconds = (time: string): { N: string } => ({ N: String(Math.floor(Date.parse(time) / 1000)) });

/** The keys of the items that hold the rest of a document too large for one. */
const overflowKeys = (item: Attributes | undefined): Key[] =>
  Array.from({ length: Number(item?.overflow?.N ?? 0) }, (_, part) => keys.overflow(item?.revision?.S ?? "", part));

function countersOf(item: Attributes): Record<string, number> {
  const counters = Object.entries(item).filter(([name]) => name.startsWith(COUNTER_PREFIX));
  return Object.fromEntries(counters.map(([name, value]) => [name.slice(COUNTER_PREFIX.length), Number(value.N)]));
}

function asConflict(error: unknown): never {
  throw error instanceof Error && error.name === "ConditionalCheckFailedException" ? new Conflict() : error;
}

/** Sends requests in batches. `send` returns those that DynamoDB left unprocessed, which go again after a pause. */
async function inBatches<Request>(
  requests: Request[],
  size: number,
  send: (batch: Request[]) => Promise<Request[] | undefined>,
): Promise<void> {
  const waiting = [...requests];
  let pause = FIRST_PAUSE_MS;
  while (waiting.length > 0) {
    const unprocessed = (await send(waiting.splice(0, size))) ?? [];
    waiting.push(...unprocessed);
    if (unprocessed.length > 0) {
      await sleep(pause);
      pause = Math.min(pause * 2, MAX_PAUSE_MS);
    }
  }
}

export function openLedger(client: Pick<DynamoDBClient, "send">, TableName: string): Ledger {
  const getRaw = async (key: Key): Promise<Attributes | undefined> =>
    (await client.send(new GetItemCommand({ TableName, Key: keyOf(key), ConsistentRead: true }))).Item;

  const deleteOverflow = (item: Attributes | undefined): Promise<unknown> =>
    Promise.all(overflowKeys(item).map((key) => client.send(new DeleteItemCommand({ TableName, Key: keyOf(key) }))));

  async function toItem<Doc>(raw: Attributes): Promise<Item<Doc>> {
    const version = Number(raw.format_version?.N);
    if (Number.isNaN(version) || version > FORMAT_VERSION) {
      throw new Error(`The ledger holds format version ${version}, and this Weir reads ${FORMAT_VERSION}. Upgrade it.`);
    }
    const parts = [raw, ...(await Promise.all(overflowKeys(raw).map(getRaw)))].map((part) => part?.doc);
    if (!parts.every((part) => part !== undefined)) throw new Busy("An item was replaced while it was read");
    return {
      pk: raw.pk?.S ?? "",
      sk: raw.sk?.S ?? "",
      doc: decode(parts),
      revision: raw.revision?.S ?? "",
      position: raw[INDEX_SORT_KEY]?.S,
      counters: countersOf(raw),
      added: Object.keys(raw).flatMap((name) => (name.startsWith(ADDED_PREFIX) ? name.slice(ADDED_PREFIX.length) : [])),
      expired: Number(raw[TTL_ATTRIBUTE]?.N) * 1000 < Date.now(),
    };
  }

  /** Writes the part of a document that does not fit in one item, and returns the item that holds the rest. */
  async function prepare(
    { key, doc, options: { expiresAt, listing = {} } = {} }: NewItem,
    revision: string,
  ): Promise<Attributes> {
    const [first, ...overflow] = encode(doc);
    const common: Attributes = {
      format_version: { N: String(FORMAT_VERSION) },
      ...(expiresAt && { [TTL_ATTRIBUTE]: epochSeconds(expiresAt) }),
    };
    await Promise.all(
      overflow.map((part, index) => {
        const Item = { ...common, ...keyOf(keys.overflow(revision, index)), doc: part };
        return client.send(new PutItemCommand({ TableName, Item }));
      }),
    );
    return {
      ...Object.fromEntries(Object.entries(listing).map(([name, value]) => [name, { S: value }])),
      ...common,
      ...keyOf(key),
      doc: first,
      revision: { S: revision },
      ...(overflow.length > 0 && { overflow: { N: String(overflow.length) } }),
    };
  }

  return {
    connection: {},

    async get(key) {
      const raw = await getRaw(key);
      return raw && toItem(raw);
    },

    async getMany<Doc>(wanted: Key[]) {
      const distinct = [...new Map(wanted.map((key) => [`${key.pk} ${key.sk}`, keyOf(key)])).values()];
      const found: Attributes[] = [];
      await inBatches(distinct, BATCH_KEYS, async (Keys) => {
        const reply = await client.send(
          new BatchGetItemCommand({ RequestItems: { [TableName]: { Keys, ConsistentRead: true } } }),
        );
        found.push(...(reply.Responses?.[TableName] ?? []));
        return reply.UnprocessedKeys?.[TableName]?.Keys;
      });
      return Promise.all(found.map(toItem<Doc>));
    },

    async *query({ pk, index, from = "!", to = "\u{10ffff}", descending, pageSize, firstPageSize = pageSize }) {
      if (Buffer.compare(Buffer.from(from), Buffer.from(to)) > 0) return;
      let start: Attributes | undefined;
      do {
        const page = await client.send(
          new QueryCommand({
            TableName,
            IndexName: index,
            ConsistentRead: !index,
            KeyConditionExpression: "#pk = :pk AND #sk BETWEEN :from AND :to",
            ExpressionAttributeNames: { "#pk": index ?? "pk", "#sk": index ? INDEX_SORT_KEY : "sk" },
            ExpressionAttributeValues: { ":pk": { S: pk }, ":from": { S: from }, ":to": { S: to } },
            ScanIndexForward: !descending,
            Limit: start ? pageSize : firstPageSize,
            ExclusiveStartKey: start,
          }),
        );
        for (const raw of page.Items ?? []) yield await toItem(raw);
        start = page.LastEvaluatedKey;
      } while (start);
    },

    async put(key, doc, options = {}) {
      const { ifRevision } = options;
      const revision = randomUUID();
      const Item = await prepare({ key, doc, options }, revision);
      // Accepting its own revision makes the write safe for the SDK to repeat after a lost reply.
      const condition = ifRevision !== undefined && {
        ConditionExpression: `${ifRevision ? "revision = :old" : "attribute_not_exists(pk)"} OR revision = :new`,
        ExpressionAttributeValues: { ":new": { S: revision }, ...(ifRevision && { ":old": { S: ifRevision } }) },
      };
      const { Attributes: old } = await client
        .send(new PutItemCommand({ TableName, Item, ReturnValues: "ALL_OLD", ...condition }))
        .catch(asConflict)
        .catch(async (error) => {
          if (error instanceof Conflict) await deleteOverflow(Item);
          throw error;
        });
      if (old?.revision?.S !== revision) await deleteOverflow(old);
      return { revision };
    },

    async putNew(items) {
      const prepared = await Promise.all(items.map((item) => prepare(item, randomUUID())));
      const requests: WriteRequest[] = prepared.map((Item) => ({ PutRequest: { Item } }));
      await inBatches(requests, BATCH_WRITES, async (batch) => {
        const reply = await client.send(new BatchWriteItemCommand({ RequestItems: { [TableName]: batch } }));
        return reply.UnprocessedItems?.[TableName];
      });
    },

    async delete(key, ifRevision) {
      const condition = ifRevision && {
        ConditionExpression: "revision = :old",
        ExpressionAttributeValues: { ":old": { S: ifRevision } },
      };
      const { Attributes: old } = await client
        .send(new DeleteItemCommand({ TableName, Key: keyOf(key), ReturnValues: "ALL_OLD", ...condition }))
        .catch(asConflict);
      await deleteOverflow(old);
      return old !== undefined;
    },

    async count(key, { id, amounts, expiresAt, forget = [] }) {
      const names = Object.keys(amounts);
      const additions = names.map((name) => `${COUNTER_PREFIX}${name} :${name}`).join(", ");
      const forgotten = Object.fromEntries(forget.map((old, index) => [`#old${index}`, ADDED_PREFIX + old]));
      const command = new UpdateItemCommand({
        TableName,
        Key: keyOf(key),
        ConditionExpression: "attribute_not_exists(#added)",
        UpdateExpression: [
          `ADD ${additions}`,
          `SET #added = :true, format_version = :version, doc = :doc, ${TTL_ATTRIBUTE} = :expires`,
          ...(forget.length > 0 ? [`REMOVE ${Object.keys(forgotten).join(", ")}`] : []),
        ].join(" "),
        ExpressionAttributeNames: { "#added": ADDED_PREFIX + id, ...forgotten },
        ExpressionAttributeValues: {
          ...Object.fromEntries(names.map((name) => [`:${name}`, { N: String(amounts[name]) }])),
          ":true": { BOOL: true },
          ":version": { N: String(FORMAT_VERSION) },
          ":doc": { S: "null" },
          ":expires": epochSeconds(expiresAt),
        },
        ReturnValues: "ALL_NEW",
      });
      try {
        return countersOf((await client.send(command).catch(asConflict)).Attributes ?? {});
      } catch (error) {
        if (error instanceof Conflict) return undefined;
        throw error;
      }
    },
  };
}
