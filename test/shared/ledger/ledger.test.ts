import { randomBytes } from "node:crypto";
import { ScanCommand, UpdateItemCommand } from "@aws-sdk/client-dynamodb";
import { afterEach, beforeEach, expect, test } from "vitest";
import { updateDoc } from "../../../shared/ledger/documents.ts";
import { ledgerHistory, saveObservation } from "../../../shared/ledger/history.ts";
import { listingAttributes, readPage } from "../../../shared/ledger/listing.ts";
import { openLedger } from "../../../shared/ledger/table.ts";
import { createTable, deleteExpired, LOCAL_TABLE, startDynamo } from "../../../shared/local/dynamo.ts";
import { memoryHistory } from "../../../shared/offline/memory-history.ts";
import { HOUR, MINUTE, shift } from "../../../shared/util/time.ts";

const KEY = { pk: "a", sk: "b" };
let dynamo;
let ledger;
let itemsRead;

beforeEach(async () => {
  dynamo = await startDynamo();
  await createTable(dynamo.client);
  const send = async (command) => {
    const reply = await dynamo.client.send(command);
    itemsRead += reply.ScannedCount ?? 0;
    return reply;
  };
  ledger = openLedger({ send }, LOCAL_TABLE);
});
afterEach(() => dynamo.close());

const scan = async () => (await dynamo.client.send(new ScanCommand({ TableName: LOCAL_TABLE }))).Items;

test("a document larger than an item comes back whole, and leaves nothing behind", async () => {
  const doc = JSON.parse(`{"__proto__": 1e17, "text": "${randomBytes(900_000).toString("base64")}"}`);
  await ledger.put(KEY, doc);
  expect(JSON.stringify((await ledger.get(KEY)).doc)).toBe(JSON.stringify(doc));
  await expect(ledger.put(KEY, doc, { ifRevision: null })).rejects.toMatchObject({ name: "Conflict" });
  await ledger.put(KEY, "small");
  expect(await scan()).toMatchObject([{ format_version: { N: "2" } }]);
});

test("an item of a later format is refused, not misread", async () => {
  await ledger.put(KEY, 1);
  const Key = { pk: { S: "a" }, sk: { S: "b" } };
  await dynamo.client.send(
    new UpdateItemCommand({ TableName: LOCAL_TABLE, Key, AttributeUpdates: { format_version: { Value: { N: "3" } } } }),
  );
  await expect(ledger.get(KEY)).rejects.toThrow("format version 3");
});

test("concurrent updates lose nothing", async () => {
  await Promise.all(Array.from({ length: 12 }, () => updateDoc<number>(ledger, KEY, (count = 0) => count + 1)));
  expect((await ledger.get(KEY)).doc).toBe(12);
});

test("expired items are deleted, and only those", async () => {
  await ledger.put(KEY, 1, { expiresAt: "2020-01-01T00:00:00Z" });
  await ledger.put({ pk: "a", sk: "later" }, 1, { expiresAt: "2200-01-01T00:00:00Z" });
  await ledger.put({ pk: "a", sk: "never" }, 1);
  await deleteExpired(dynamo.client);
  expect((await scan()).map(({ sk }) => sk.S)).toEqual(["later", "never"]);
});

test("a listing pages newest first through every filter, reading in step with the page", async () => {
  const all = Array.from({ length: 300 }, (_, i) => ({
    at: `t${1000 + i}`,
    dataset: `d${i % 3}`,
    action: i % 5 ? "PASS" : "BLOCK",
  }));
  await Promise.all(
    all.map((doc) =>
      ledger.put({ pk: doc.at, sk: "x" }, doc, { listing: listingAttributes("run", `${doc.at}#id`, doc) }),
    ),
  );
  const blocked = { name: "action", values: ["BLOCK"] };
  for (const [selection, wanted] of [
    [{}, () => true],
    [{ dataset: "d1" }, ({ dataset }) => dataset === "d1"],
    [{ facet: blocked }, ({ action }) => action === "BLOCK"],
    [
      { dataset: "d2", facet: blocked, from: "t1020", to: "t1200" },
      (doc) => doc.dataset === "d2" && doc.action === "BLOCK" && doc.at >= "t1020" && doc.at <= "t1200",
    ],
    [{ from: "t2", to: "t1" }, () => false],
  ]) {
    const found = [];
    for (let cursor = ""; cursor !== null; ) {
      itemsRead = 0;
      const { items, next } = await readPage(ledger, "run", { ...selection, cursor, limit: 20 });
      expect(itemsRead).toBeLessThanOrEqual(70);
      found.push(...items);
      cursor = next;
    }
    expect(found).toEqual(all.filter(wanted).reverse());
  }
});

test.each(["published", "checked"])("a long page of %s runs reads little more than it returns", async (state) => {
  const all = Array.from({ length: 450 }, (_, i) => ({ at: `t${1000 + i}`, action: i % 10 ? "PASS" : "LOG", state }));
  const put = (doc) => ledger.put({ pk: doc.at, sk: "x" }, doc, { listing: listingAttributes("run", doc.at, doc) });
  await Promise.all(all.map(put));
  itemsRead = 0;
  const { items } = await readPage(ledger, "run", { limit: 200 });
  expect(items).toEqual(all.slice(-200).reverse());
  expect(itemsRead).toBeLessThan(360);
});

test("stored history gives the monitors what a replay's does, with corrections, held runs and late files", async () => {
  const start = "2027-01-01T00:00:00.000Z";
  const memory = memoryHistory();
  const observations = Array.from({ length: 120 }, (_, i) => {
    const at = shift(start, i * 7 * MINUTE);
    return {
      runId: `run${i}`,
      slot: `key${i}`,
      at,
      arrivedAt: at,
      rowCount: i,
      standing: i % 9 === 0 ? "held" : "accepted",
      learned: { columns: [] },
    };
  });
  const correction = { ...observations[118], runId: "correction", arrivedAt: shift(start, 20 * HOUR), rowCount: 1 };
  for (const observation of [...observations, correction, observations[5]]) {
    memory.record(observation);
    await saveObservation(ledger, "d", observation, {
      corrects: observation === correction,
      wasHeld: false,
      expiresAt: "2200-01-01",
    });
  }
  for (const [slot, at] of [
    ["new", shift(start, 15 * HOUR)],
    ["late", shift(start, 5 * HOUR)],
    ["key119", observations[119].at],
  ]) {
    const query = {
      dataset: "d",
      runId: "judged",
      slot,
      at,
      arrivedAt: shift(start, 21 * HOUR),
      hoursSince: start,
    };
    const stored = await ledgerHistory(ledger).recall(query);
    expect(stored).toEqual(await memory.recall(query));
    expect(stored.earlier.filter(({ standing }) => standing === "accepted").length).toBeGreaterThan(25);
    expect(stored.earlier.map((one) => one.slot)).not.toContain(slot);
  }
});
