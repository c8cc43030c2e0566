import fc from "fast-check";
import { expect, test } from "vitest";
import { type Syntax, splitRecords } from "../../../../shared/formats/csv/parse.ts";
import { read, saved } from "../read-file.ts";
import { seeded } from "../seeded.ts";

const text = (units: string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });
const noise = text(["x", "y", ",", ",", '"', '""', "\n", "\n", "\r", "\r\n", " ", "\\", ";", "é", "\ufeff", "a,b"], 30);

test("any table that is written as CSV reads back exactly", async () => {
  const cell = fc.option(text(["x", "1", ",", ";", "\t", '"', "\n", "\r", " ", "\\", "😀", "\0"], 5));
  const tables = fc.array(fc.tuple(fc.nat().map(String), cell, cell), { maxLength: 8 });
  const property = fc.asyncProperty(
    tables,
    fc.constantFrom(",", ";", "\t"),
    fc.constantFrom("\n", "\r\n", "\r"),
    async (rows, delimiter, lineEnd) => {
      const spell = (value: string | null) =>
        value === null
          ? ""
          : /^$|["\r\n]/.test(value) || value.includes(delimiter)
            ? `"${value.replaceAll('"', '""')}"`
            : value;
      const csv = [["id", "a", "b"], ...rows].map((row) => row.map(spell).join(delimiter)).join(lineEnd);
      expect(await read(await saved("a.csv", csv))).toMatchObject({ columns: ["id", "a", "b"], rows, findings: [] });
    },
  );
  await fc.assert(property, seeded(120));
});

test("DuckDB's parser and Weir's give the same rows and the same damage", async () => {
  const field = fc.oneof(
    text(["x", " ", '"'], 3),
    text(["x", ",", '""', "\n", " "], 4).map((value) => `"${value}"`),
    text(["x", " ", '"', '""', '"" "'], 5),
  );
  const nearlyRight = fc
    .array(fc.array(field, { minLength: 2, maxLength: 3 }), { maxLength: 3 })
    .map((rows) => rows.join("\n"));
  const tops = fc.constantFrom("a,b\n", "a,b\r\n", '\ufeff"a","b"\n', "T\n\na,b\n", "\r\n\r\na,b\r\n", "a,b,\n");
  const property = fc.asyncProperty(tops, fc.oneof(noise, nearlyRight), async (top, body) => {
    const options = { delimiter: ",", escape: '"', header: true };
    const file = await saved("a.csv", top + body);
    const { relation: _direct, ...direct } = await read(file, options);
    // UTF-16 is never handed to DuckDB.
    const wide = await saved("a.csv", Buffer.from(top + body, "utf16le"));
    const { relation: _own, ...own } = await read(wide, { ...options, encoding: "utf-16le" });
    expect(direct).toEqual(own);
  });
  await fc.assert(property, seeded(150));
});

test("parts that are read in one scan give the same as parts that are parsed in turn", async () => {
  const row = fc.constantFrom("1,x", '2,"y\nz"', '3,""', "4,", "");
  const damage = fc.constantFrom("5", "6,x,", "a,b", ",", '7,"x" "y"', '8,"open', "Total,3");
  const body = fc.array(fc.oneof({ arbitrary: row, weight: 15 }, { arbitrary: damage, weight: 1 }), { maxLength: 4 });
  const top = fc.oneof({ arbitrary: fc.constant("a,b"), weight: 6 }, fc.constantFrom("b,a", "\ufeffa,b", "T\n\na,b"));
  const part = fc
    .tuple(top, body, fc.constantFrom("\n", "\n", "\r\n"), fc.boolean())
    .map(([header, rows, lineEnd, isEnded]) => [header, ...rows].join(lineEnd) + (isEnded ? lineEnd : ""));
  const property = fc.asyncProperty(fc.array(part, { minLength: 2, maxLength: 5 }), async (parts) => {
    async function readAs(encoding: BufferEncoding) {
      const files = await Promise.all(parts.map((text, at) => saved(`t/${at}.csv`, Buffer.from(text, encoding))));
      const { relation, ...found } = await read(files, { delimiter: ",", header: true, encoding });
      const lines = relation?.sources?.map(({ lines }) => lines?.stretches);
      return { ...found, layout: relation?.layout, lines };
    }
    expect(await readAs("utf-8")).toEqual(await readAs("utf-16le"));
  });
  await fc.assert(property, seeded(60));
});

test("records do not depend on where the text is cut into chunks", () => {
  const syntaxes = fc.record<Syntax>({
    delimiter: fc.constantFrom(",", ",,", " "),
    quote: fc.constant('"'),
    escape: fc.constantFrom('"', "\\"),
    spaced: fc.boolean(),
    skipped: fc.nat(1),
  });
  const property = fc.property(noise, noise, syntaxes, (before, after, syntax) => {
    const first = splitRecords({ text: before, line: 1 }, syntax, false);
    const second = splitRecords({ ...first.rest, text: first.rest.text + after }, syntax, true);
    expect([...first.rows, ...second.rows]).toEqual(splitRecords({ text: before + after, line: 1 }, syntax, true).rows);
  });
  fc.assert(property, seeded(3000));
});

test("any bytes give a relation or a refusal", async () => {
  const property = fc.asyncProperty(fc.oneof(noise, fc.uint8Array()), async (content) => {
    const { refused, columns, rows } = await read(await saved("a", content));
    expect(refused !== undefined || rows.every((row) => row.length === columns.length)).toBe(true);
  });
  await fc.assert(property, seeded(150));
});

test("damage far past the sample is found, with its line", async () => {
  const good = '1,"x\ny",\n'.repeat(40_000);
  const { rows, findings } = await read(await saved("a.csv", `a,b,c\n${good}2,x,y,\n${good}`));
  expect([rows?.length, findings]).toEqual([80_000, [expect.stringContaining("line 80002 has 4 fields instead of 3")]]);
  const latin = Buffer.from(`a,b\n${"1,2\n".repeat(100_000)}é,3\n`, "latin1");
  expect((await read(await saved("a.csv", latin))).refused).toMatch("Line 100002 is not valid UTF-8");
});
