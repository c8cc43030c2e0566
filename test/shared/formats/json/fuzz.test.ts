import fc from "fast-check";
import { expect, test } from "vitest";
import { Batch } from "../../../../shared/formats/columns/batch.ts";
import { columnsOf, noFields } from "../../../../shared/formats/json/fields.ts";
import { RecordStream } from "../../../../shared/formats/json/stream.ts";
import { readRelation } from "../../../../shared/formats/read.ts";
import { noDamage } from "../../../../shared/formats/rows/damage.ts";
import { UnreadableFile } from "../../../../shared/formats/types.ts";
import { read, rowsOf, saved, session } from "../read-file.ts";
import { seeded } from "../seeded.ts";

const strings = fc.string({
  unit: fc.constantFrom("x", '"', "\\", ",", "\n", "\r", "}", "{", " ", "😀", "\0"),
  maxLength: 4,
});
const scalars = fc.oneof(
  strings,
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.boolean(),
  fc.constant(null),
);
const records = fc.array(
  fc.record({ a: scalars, "b(": scalars, n: fc.record({ c: scalars }) }, { requiredKeys: ["a"] }),
  { minLength: 1 },
);
const layouts = fc.constantFrom<(values: unknown[]) => string>(
  (values) => values.map((value) => JSON.stringify(value)).join("\n"),
  (values) => values.map((value) => JSON.stringify(value)).join(""),
  (values) => JSON.stringify(values, null, 1),
  (values) => JSON.stringify(values),
);
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...'{}[]",:\\\n 0-.e')), { maxLength: 2 });
const edited = (json: string, changes: [number, number, string][]) =>
  changes.reduce(
    (text, [at, cut, put]) =>
      Array.from(text)
        .toSpliced(at % text.length, cut, put)
        .join(""),
    json,
  );

function parse(chunks: Buffer[]) {
  const [fields, batch, damage] = [noFields(), new Batch(), noDamage()];
  const stream = new RecordStream(fields, batch, damage);
  try {
    for (const [index, chunk] of chunks.entries()) stream.push(chunk, index === chunks.length - 1);
    const columns = columnsOf(fields).map(({ name, type, holds, field }) => {
      const { filled, values } = batch.column(field.slot).take(batch.rows);
      return { name, type, holds, filled: filled.join(), values: Buffer.from(values).toString("latin1") };
    });
    return { rows: batch.rows, columns, damage, lines: stream.rowLines, counts: stream.lineCounts() };
  } catch (error) {
    if (error instanceof UnreadableFile) return { refused: true };
    throw error;
  }
}

test("any records read back exactly, in any layout", async () => {
  const property = fc.asyncProperty(records, layouts, async (values, layout) => {
    const { columns = [], rows, findings } = await read(await saved("a.json", layout(values)));
    const expected = values.map((value) =>
      columns.map((name) => (name === "n.c" ? value.n?.c : value[name])?.toString() ?? null),
    );
    expect([rows, findings]).toEqual([expected, []]);
    expect(new Set(columns)).toEqual(new Set(values.flatMap(Object.keys).map((key) => (key === "n" ? "n.c" : key))));
  });
  await fc.assert(property, seeded(100));
});

test("a record is accepted exactly when JSON.parse accepts it", () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 3 }), edits, (value, changes) => {
    const json = `{"a":${edited(JSON.stringify(value), changes)}}`;
    const { rows, damage } = parse([Buffer.from(json)]);
    fc.pre(!damage?.examples.join().includes("same key"));
    const isValid = () => {
      try {
        return Boolean(JSON.parse(json));
      } catch {
        return false;
      }
    };
    expect(rows === 1 && damage?.rows === 0).toBe(isValid());
  });
  fc.assert(property, seeded(2000));
});

test("rows and damage do not depend on where the text is cut into chunks", () => {
  const property = fc.property(records, layouts, edits, fc.array(fc.nat(300)), (values, layout, changes, cuts) => {
    const json = Buffer.from(edited(layout(values), changes));
    const bounds = [0, ...cuts.toSorted((a, b) => a - b)];
    expect(parse(bounds.map((from, index) => json.subarray(from, bounds[index + 1])))).toEqual(parse([json]));
  });
  fc.assert(property, seeded(1000));
});

/** What can lead a reader to respell a value. Each is its JSON and the cell that it must give. */
const spelled = fc.constantFrom<[string, string | null]>(
  ...["1.0", "1.10", "1e3", "1E+400", "-0", "12345678901234567890", "0.1000000000000000055", "NaN", "true"].map(
    (json): [string, string] => [json, json],
  ),
  ["null", null],
  ['""', ""],
  ['"é!#]\x7f"', "é!#]\x7f"],
  ['"\\u00e9\\n\\""', 'é\n"'],
  ['"\\ud800"', "\ufffd"],
  [`"${"long ".repeat(40)}"`, "long ".repeat(40)],
);
const members = fc.uniqueArray(fc.tuple(fc.constantFrom("", "a", "ab", "abc", "abcdefgh", "é"), spelled), {
  selector: ([key]) => key,
  minLength: 1,
});
const damages = fc.constantFrom(..."      ", "cut", "repeat", "comma", "blank");

test("a record reads the same whatever came before it, and a damaged one leaves nothing behind", async () => {
  const line = fc.tuple(members, fc.constantFrom("", "", " ", " \t"), damages);
  const property = fc.asyncProperty(members, fc.array(line, { minLength: 12 }), async (first, others) => {
    const all = [[first, "", " "] as const, ...others];
    const json = all.map(([fields, space, damage]) => {
      const written = fields.map(([key, [value]]) => `"k${key}":${space}${value}`);
      if (damage === "repeat") written.push(written[0]);
      const end = { cut: ',"', comma: ",}" }[damage] ?? "}";
      return damage === "blank" ? "" : `{${written.join(`,${space}`)}${end}`;
    });
    const { columns, rows, relation } = await read(await saved("a.jsonl", `${json.join("\n")}\n`));
    const whole = all.flatMap(([fields, , damage], index) => (damage === " " ? { fields, line: index + 1 } : []));
    const cells = whole.map(({ fields }) => Object.fromEntries(fields.map(([key, [, cell]]) => [`k${key}`, cell])));
    expect(new Set(columns)).toEqual(new Set(cells.flatMap(Object.keys)));
    expect(rows).toEqual(cells.map((record) => columns.map((name) => record[name] ?? null)));
    const { lines } = relation.sources[0];
    expect(whole.map((_, row) => lines.find(row).line)).toEqual(whole.map(({ line }) => line));
    expect(lines.malformedRows).toBe(json.filter(Boolean).length - whole.length);
  });
  await fc.assert(property, seeded(80));
});

const MANY = 300_000;
const manyRows = Array.from({ length: MANY }, (_, id) => `{"id":${id},"zip":"é","mixed":[1]}\n`).join("");

async function endsOf(json: string) {
  const relation = await readRelation(session, [await saved("a.jsonl", json)], {}, `many${json.length}`);
  const misplaced = await rowsOf(`(FROM ${relation.table} WHERE c0 <> rowid::VARCHAR)`);
  const ends = await rowsOf(`(FROM ${relation.table} WHERE rowid IN (0, ${MANY}))`);
  return { holds: relation.columns.map(({ holds }) => holds), misplaced, ends };
}

test("many batches load in order, and DuckDB gets its threads back", async () => {
  const threads = () => session.query("SELECT current_setting('threads') AS threads");
  const before = await threads();
  expect(await endsOf(`${manyRows}{"id":${MANY}}`)).toEqual({
    holds: ["numbers", "strings", undefined],
    misplaced: [],
    ends: [
      ["0", "é", "[1]"],
      [`${MANY}`, null, null],
    ],
  });
  expect(await threads()).toEqual(before);
});

test("a field first seen on the last of many rows is kept, and kinds come from every value", async () => {
  expect(await endsOf(`${manyRows}{"id":${MANY},"zip":2,"mixed":"x","late":"a\\nb"}`)).toEqual({
    holds: ["numbers", undefined, undefined, "strings"],
    misplaced: [],
    ends: [
      ["0", "é", '["1"]', null, "list"],
      [`${MANY}`, "2", "x", "a\nb", null],
    ],
  });
});

test("a map that shows only after many rows has the file read again", async () => {
  const map = JSON.stringify(Object.fromEntries(Array.from({ length: 501 }, (_, key) => [key, 1])));
  const { ends } = await endsOf(`${manyRows}{"id":${MANY},"map":${map}}`);
  expect(ends).toEqual([
    ["0", "é", "[1]", null],
    [`${MANY}`, null, null, map],
  ]);
});

test.each([-17, -16, -8, -1])("a bad byte or a run of NULs is found %i bytes from a chunk's end", async (offset) => {
  const start = `{"a":1}\n{"a":"${"x".repeat(2 ** 20 + offset - 14)}`;
  const withBytes = async (bytes: Buffer) =>
    read(await saved("a.jsonl", Buffer.concat([Buffer.from(start), bytes, Buffer.from(`${"y".repeat(40)}"}`)])));
  expect((await withBytes(Buffer.from("😀"))).rows?.[1]?.[0].slice(-43, -39)).toBe("x😀y");
  expect((await withBytes(Buffer.from([0xf0, 0x9f]))).refused).toMatch("Line 2 is not valid UTF-8");
  expect((await withBytes(Buffer.alloc(16))).refused).toMatch("Line 2 has a run of NUL bytes");
});
