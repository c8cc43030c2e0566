import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { parseContract } from "../../../shared/contract/parse.ts";
import { openSource } from "../../../shared/formats/bytes/open.ts";
import { measureFile } from "../../../shared/measure/measure-file.ts";
import { compressAs } from "../../../shared/measure/split/compress.ts";
import { openSession } from "../../../shared/sql/duckdb/session.ts";
import { seeded } from "../formats/seeded.ts";

const session = await openSession();
afterAll(session.close);
let files = 0;
const newPath = () => join(session.scratch, `file-${files++}`);

async function load(name, path, format) {
  const contract = parseContract({ format, columns: { amount: { min: 0 } } });
  return measureFile({ files: [{ name, path }], contract, arrivedAt: "2027-01-04T00:00:00Z", hashKey: "key" });
}

/** Splits a file, and checks the copy afresh. */
async function split(name, bytes, format = {}) {
  const [path, copy, failed] = [newPath(), newPath(), newPath()];
  await writeFile(path, bytes);
  const file = await load(name, path, format);
  try {
    const good = await file.split({ ruleIds: file.rowRules, threshold: 1 });
    await writeFile(copy, await readFile(good.copies[0]));
    await file.writeFailedCsv(failed, { ruleIds: file.rowRules, personal: [] });
    const lines = await session.query(`select #1::int as line from read_csv('${failed}', header = true, delim = ',')`);
    const again = await load(name, copy, format);
    await again.close();
    expect(again.measurement.results.filter(({ state }) => state !== "passing")).toEqual([]);
    expect(again.measurement.rowCount + good.badRows).toBe(good.landedRows);
    expect(good.measurement.rowCount).toBe(again.measurement.rowCount);
    return { ...good, path, copy, bytes: await readFile(copy), lines: lines.map(({ line }) => line) };
  } finally {
    await file.close();
  }
}

const ENCODERS = {
  "utf-8": (text) => Buffer.from(text),
  "windows-1252": (text) => Buffer.from(text.replace("\ufeff", ""), "latin1"),
  "utf-16le": (text) => Buffer.from(text, "utf16le"),
  "utf-16be": (text) => Buffer.from(text, "utf16le").swap16(),
};

const deliveries = (kinds) =>
  fc.record({
    rows: fc
      .array(
        fc.record({
          kind: fc.constantFrom("good", "good", ...kinds),
          note: fc.constantFrom("plain", "café", "a, b", 'say "so"', "two\nlines", "x\r\n\r\ny", "}{", "\\", "[,]"),
        }),
        { minLength: 2, maxLength: 14 },
      )
      .filter((rows) => rows.some(({ kind }) => kind === "good") && rows.some(({ kind }) => kind !== "good")),
    eol: fc.constantFrom("\n", "\r\n"),
    bom: fc.constantFrom("", "\ufeff"),
    encoding: fc.constantFrom("utf-8", "utf-8", ...Object.keys(ENCODERS)),
    endsInBreak: fc.boolean(),
    isGzip: fc.boolean(),
  });

const amountOf = ({ kind }, id) => (kind === "broken" ? -1 - id : id);

/** Holds a file whose rows have lines of their own to the promises of the split. */
async function expectLinesSplit(name, top, texts, { rows, eol, bom, encoding, endsInBreak, isGzip }, format = {}) {
  const lines = texts.map((text, at) => text + (endsInBreak || at < texts.length - 1 ? eol : ""));
  const encode = (chosen) => ENCODERS[encoding](bom + top + chosen.join(""));
  const landed = isGzip ? gzipSync(encode(lines)) : encode(lines);
  const good = await split(name, landed, { ...format, encoding });
  expect(isGzip ? gunzipSync(good.bytes) : good.bytes).toEqual(
    encode(lines.filter((_, at) => rows[at].kind === "good")),
  );
  expect(good.landedRows).toBe(rows.length);
  const lineOf = (at) => (top + lines.slice(0, at).join("")).split("\n").length;
  expect(good.lines).toEqual(rows.flatMap(({ kind }, at) => (kind === "good" ? [] : lineOf(at))));
}

describe("good rows stay byte for byte, add up with the bad ones, and pass", { timeout: 120_000 }, () => {
  test("in CSV", async () => {
    const property = fc.asyncProperty(deliveries(["broken", "malformed"]), fc.boolean(), (delivery, hasTitle) => {
      const { eol, rows } = delivery;
      const texts = rows.map((row, id) => {
        const cells = `${id},"${row.note.replaceAll('"', '""')}",${amountOf(row, id)}`;
        return row.kind === "malformed" ? `${cells},7` : cells;
      });
      const top = `${hasTitle ? `Orders${eol}${eol}` : ""}id,note,amount${eol}`;
      return expectLinesSplit("a.csv", top, texts, delivery, {
        header: true,
        escape: '"',
        skip_rows: hasTitle ? 2 : 0,
      });
    });
    await fc.assert(property, seeded(30));
  });

  test("in JSON Lines", async () => {
    const property = fc.asyncProperty(deliveries(["broken", "malformed"]), (delivery) => {
      const texts = delivery.rows.map((row, id) =>
        row.kind === "malformed"
          ? `{"id": ${id}, oops}`
          : JSON.stringify({ id, note: row.note, amount: amountOf(row, id) }),
      );
      return expectLinesSplit("a.jsonl", "", texts, delivery);
    });
    await fc.assert(property, seeded(15));
  });

  test("in a JSON array", async () => {
    const property = fc.asyncProperty(deliveries(["broken"]), fc.constantFrom(0, 2), async (delivery, indent) => {
      const { rows, bom, encoding, eol } = delivery;
      const records = rows.map((row, id) => ({ id, about: { note: row.note }, amount: amountOf(row, id) }));
      const encode = (chosen) => ENCODERS[encoding](bom + JSON.stringify(chosen, null, indent).replaceAll("\n", eol));
      const good = await split("a.json", encode(records), { encoding });
      expect(good.bytes).toEqual(encode(records.filter(({ amount }) => amount >= 0)));
      expect(good.landedRows).toBe(rows.length);
    });
    await fc.assert(property, seeded(15));
  });
});

test.each(["\r\n", "\r"])("a file of several chunks is split, with lines that end in %j", async (eol) => {
  const lines = Array.from({ length: 30_000 }, (_, id) => `${id},${"x".repeat(70)},${id % 3 ? 1 : -1}${eol}`);
  const csv = (chosen) => `id,note,amount${eol}${chosen.join("")}`;
  const { bytes } = await split("a.csv", csv(lines));
  expect(bytes.toString() === csv(lines.filter((_, id) => id % 3))).toBe(true);
});

test("JSON keeps its wrapper, unless that may count the records", async () => {
  const records = [-1, 2, -3, 4].map((amount) => ({ amount }));
  const { bytes } = await split("a.json", JSON.stringify({ Records: records }));
  expect(bytes.toString()).toBe('{"Records":[{"amount":2},{"amount":4}]}');
  const counted = JSON.stringify({ page: { rows: records }, count: 4 });
  await expect(split("a.json", counted, { records: "page.rows" })).rejects.toThrow("a figure beside its records");
});

describe("a file that may be cut short", () => {
  const csv = "id,note,amount\n1,a,1\n2,b,2\n3,c,3\n";
  const json = '{"amount":1}\n{"amount":2}\n';
  test.each([
    ["a.csv", `${csv}4,d`, {}],
    ["a.csv", `${csv}4,"d, and`, {}],
    ["a.csv", `${csv}4,"two\nlin`, { skip_footer: 0 }],
    ["a.jsonl", `${json}{"amou`, {}],
    ["a.jsonl", `${json}{"paid":tr`, {}],
    ["a.jsonl", `${json}{"to":{"id":1}`, {}],
    ["a.txt", "01 10\n02 20\n03 30\n04 ", { type: "fixed", widths: { id: 2, amount: 3 }, skip_footer: 0 }],
  ])("is split only if its last line is ended: %s %j", async (name, text, format) => {
    await expect(split(name, text, format)).rejects.toThrow("may be cut short");
    expect((await split(name, `${text}\n`, format)).badRows).toBeGreaterThan(0);
  });

  test("is split if its trailer follows the short row", async () => {
    const { bytes } = await split("a.csv", `${csv}4,d\nEND`, { trailer: "^END$" });
    expect(bytes.toString()).toBe(`${csv}END`);
  });
});

test.each(["null", "true", "-1"])("%s among an array's records is not called invalid JSON", async (value) => {
  const path = newPath();
  await writeFile(path, `[{"amount":1},\n${value}]`);
  const file = await load("a.json", path, {});
  await file.close();
  expect(file.measurement.results[0].message).toBe("Line 2 is not a JSON object");
});

test("failed rows do not give a personal partition's value in the part's name", async () => {
  const files = ["ann", "bob"].map((who, day) => ({ name: `t/Who=${who}/day=${day}/a.csv`, path: newPath() }));
  for (const { path } of files) await writeFile(path, "id,amount\n1,-1\n2,2\n");
  const contract = parseContract({ columns: { amount: { min: 0 }, who: { pii: true } } });
  const file = await measureFile({ files, contract, arrivedAt: "2027-01-04T00:00:00Z", hashKey: "key" });
  const failed = newPath();
  await file.writeFailedCsv(failed, { ruleIds: file.rowRules, personal: [] });
  await file.close();
  expect((await readFile(failed, "utf8")).split("\n").slice(1, -1)).toEqual([
    "Who=***/day=0/a.csv,2,value_in_range:amount,1,-1,***,0",
    "Who=***/day=1/a.csv,2,value_in_range:amount,1,-1,***,1",
  ]);
});

test.each([
  ["2", []],
  ["1.0", ["is_unique:code"]],
])("a rule that passed is run on the good rows only if they read otherwise: %s", async (code, broken) => {
  const path = newPath();
  await writeFile(path, `code,amount\n1,1\n${code},2\n4,2\n${broken.length ? "x" : 3},-1\n`);
  const contract = parseContract({ columns: { amount: { min: 0 }, code: { unique: true } } });
  const files = [{ name: "a.csv", path }];
  const file = await measureFile({ files, contract, arrivedAt: "2027-01-04T00:00:00Z", hashKey: "key" });
  const good = await file.split({ ruleIds: file.rowRules, threshold: 1 }).finally(file.close);
  const unique = good.measurement.results.filter(({ column }) => column === "code");
  expect(unique).toMatchObject(broken.map((id) => ({ id, state: "breaking" })));
});

test("zstd stays zstd", async () => {
  const plain = newPath();
  await writeFile(plain, "id,amount\n1,5\n2,-5\n3,6\n");
  const { copy } = await split("a.csv.zst", await readFile(await compressAs(session, ["zstd"], plain)));
  const source = await openSource(session, { name: "a.csv.zst", path: copy });
  expect(source.origin.layers).toEqual(["zstd"]);
  expect(source.head.toString()).toBe("id,amount\n1,5\n3,6\n");
});

test.each([
  ["compression zstd, kv_metadata {owner: 'sales'}, field_ids {id: 7}", 500, "note"],
  ["compression uncompressed, write_timestamp_as_int96 true", 3, "note"],
  ["compression snappy", 3, "file_row_number"],
])("Parquet written with %s keeps its schema, metadata and order", async (options, every, note) => {
  const path = newPath();
  await session.query(`create or replace table orders (id int not null, amount decimal(9, 2), "Paid at" timestamp_ms,
      tags varchar[], place struct(city varchar, zip smallint), sent timestamp_ms not null default '2027-01-04',
      lots int[] not null default [1], ${note} text not null default 'x');
    insert into orders (id, amount, "Paid at", tags, place)
      select i, if(i % ${every} = 1, -1, i), '2027-01-04 10:00:00.123', ['a', i::varchar], ('Rome', i)
      from range(1000) numbers(i);
    insert into orders (id, amount) values (1000, -1);
    copy orders to '${path}' (format parquet, ${options})`);
  const { copy } = await split("a.parquet", await readFile(path));
  for (const select of [
    "select * exclude (file_name) from parquet_schema(FILE)",
    "select key, value from parquet_kv_metadata(FILE)",
    "select distinct compression from parquet_metadata(FILE)",
  ]) {
    const [landed, published] = [path, copy].map((file) => session.query(select.replace("FILE", `'${file}'`)));
    expect(await published).toEqual(await landed);
  }
  const good = await session.query(`from read_parquet('${path}') where amount >= 0`);
  expect(await session.query(`from read_parquet('${copy}')`)).toEqual(good);
});
