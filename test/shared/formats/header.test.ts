import fc from "fast-check";
import { expect, test } from "vitest";
import { detectDialect } from "../../../shared/formats/csv/dialect.ts";
import { read, saved } from "./read-file.ts";
import { seeded } from "./seeded.ts";

const pick = (values) => (row) => values[row % values.length];

/** Each makes a column's name and its value in each row. */
const TYPED = [
  ["id", (row) => `${101 + row}`],
  ["Amount", (row) => `${((row * 37) % 90) - 20}.50`],
  ["Booked", (row) => `2027-01-${10 + (row % 18)}`],
  ["flux", (row) => `${1 + (row % 9)}.5e-0${row % 4}`],
  ["Price (EUR)", (row) => `€${3 + row}.00`],
  ["Taken", (row) => `1/${1 + (row % 28)}/2027 9:30 AM`],
  ["2019", (row) => `${row * 13}`],
  ["1/22/20", (row) => `${row * 3}`],
];
const TEXT = [
  ["name", pick(["Ann Lee", "Bo", "Cy Young", "Di", "Ed", "Flo"])],
  ["Outcome", pick(["paid", "new", "paid"])],
  ["City", pick(["Oslo", "Kansas City", "Rome, Italy", "Pisa"])],
  ["Remark", pick(["", "", "late again", ""])],
];

const tables = fc
  .record({
    typed: fc.shuffledSubarray(TYPED),
    text: fc.shuffledSubarray(TEXT),
    textFirst: fc.boolean(),
    indexed: fc.boolean(),
    count: fc.constantFrom(2, 3, 8, 40, 150),
  })
  .map(({ typed, text, textFirst, indexed, count }) => {
    const index = indexed ? [["", (row) => `${row}`]] : [];
    const columns = [...index, ...(textFirst ? [...text, ...typed] : [...typed, ...text])];
    const rows = Array.from({ length: count }, (_, row) => columns.map(([, value]) => value(row)));
    return { names: columns.map(([name]) => name), rows, isTyped: typed.length > 0 };
  })
  .filter(({ names, rows }) => names.length > 1 && rows.every((row) => row.some(Boolean)));

const TITLES = [["Monthly report for January"], ["Orders"], ["# exported 2027-01-04"], ["Sales, all regions"]];
const DETAILS = [
  ["Account", "00-1234"],
  ["Period", "January"],
  ["Exported by:", "billing"],
  ["Branch", "North", "Currency", "EUR"],
];
const styles = fc.record({ delimiter: fc.constantFrom(",", ";", "\t"), padded: fc.boolean(), gap: fc.boolean() });

function write(lines, width, { delimiter, padded }) {
  const quoted = (cell) => (cell.includes(delimiter) ? `"${cell}"` : cell);
  const pad = (cells) => (padded ? [...cells, ...Array(Math.max(0, width - cells.length)).fill("")] : cells);
  return `${lines.map((cells) => pad(cells).map(quoted).join(delimiter)).join("\n")}\n`;
}

function detect(text, options = {}) {
  try {
    return detectDialect(Buffer.from(text), true, options).header;
  } catch (error) {
    return { findings: [{ message: error.message }] };
  }
}

const shown = (names) => names.map((name, at) => name || `column${at + 1}`);

test("a table under a title is read as the clean one", () => {
  const titles = fc.shuffledSubarray(TITLES, { maxLength: 3 });
  const property = fc.property(tables, titles, styles, ({ names, rows }, title, style) => {
    const above = [...title, ...(style.gap ? [[]] : [])];
    const text = write([...above, names, ...rows], names.length, style);
    expect(detect(text), text).toMatchObject({ names: shown(names), dataLine: above.length + 2, findings: [] });
  });
  fc.assert(property, seeded(600));
});

test("a table under export details is read, unless they could be its rows, and is never misread in silence", () => {
  const details = fc.shuffledSubarray([...TITLES, ...DETAILS], { minLength: 1, maxLength: 5 });
  const property = fc.property(tables, details, styles, ({ names, rows, isTyped }, lines, style) => {
    const above = [...lines, ...(style.gap ? [[]] : [])];
    const text = write([...above, names, ...rows], names.length, style);
    const header = detect(text);
    const right = { names: shown(names), dataLine: above.length + 2, findings: [] };
    // Right under other words, a blank first name may be the lower half of a header.
    const isWhole = style.gap || names[0] !== "";
    const isPlain = isTyped && isWhole && names.filter(Boolean).length > Math.max(...lines.map((line) => line.length));
    const isRagged = !style.padded || lines.some((line) => line.length > names.length);
    if (isPlain || header.dataLine === right.dataLine) expect(header, text).toMatchObject(right);
    else expect(header.findings.length > 0 || header.doubt !== undefined || isRagged, text).toBe(true);
    expect(detect(text, { skip_rows: above.length }), text).toMatchObject(right);
  });
  fc.assert(property, seeded(600));
});

test("a table with no header loses no row in silence", () => {
  const property = fc.property(tables, styles, ({ names, rows, isTyped }, style) => {
    const text = write(rows, names.length, style);
    const header = detect(text);
    if (isTyped) expect(header, text).toMatchObject({ dataLine: 1, doubt: "missing" });
    else expect(header.doubt, text).toBeDefined();
  });
  fc.assert(property, seeded(600));
});

test("a second header row is named, and header_rows settles it", () => {
  const property = fc.property(tables, styles, fc.boolean(), ({ names, rows, isTyped }, style, titled) => {
    fc.pre(isTyped && rows.length > 2);
    const units = names.map((name) => (TYPED.some(([typed]) => typed === name) ? "kg/m3" : ""));
    const text = write([...(titled ? [TITLES[0], []] : []), names, units, ...rows], names.length, style);
    expect(detect(text).findings, text).toMatchObject([{ message: expect.stringContaining("header_rows to 2") }]);
    expect(detect(text, { header_rows: 2 }), text).toMatchObject({ names: shown(names), findings: [] });
  });
  fc.assert(property, seeded(300));
});

test("a footer is named with its length, and skip_footer settles it", async () => {
  const notes = [["Source: the ledger"], ["* provisional"], ["Generated on 4 January 2027"], ["Total"]];
  const footers = fc.shuffledSubarray(notes, { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(tables, footers, styles, async ({ names, rows, isTyped }, footer, style) => {
    fc.pre(isTyped && rows.length > 3);
    const text = write([names, ...rows, ...(style.gap ? [[]] : []), ...footer], names.length, style);
    const file = await saved("a.csv", text);
    expect((await read(file)).findings, text).toEqual([expect.stringContaining(`skip_footer to ${footer.length}`)]);
    const settled = await read(file, { skip_footer: footer.length });
    expect([settled.rows.length, settled.findings], text).toEqual([rows.length, []]);
  });
  await fc.assert(property, seeded(40));
});

test("each line is the header, a judged row, a malformed row or a skipped line, in either parser", async () => {
  const lines = fc.array(fc.constantFrom("1,x", "2,", "3,y", "4,z", "", "", ",", " ", "5", "6,x,y", "A,B"));
  const clean = fc.array(fc.constantFrom("1,x", "2,", '3,"y"', ""));
  const tops = fc.constantFrom([], [""], ["A title", ""], ["Run on:,today", ","]);
  const ends = fc.tuple(fc.constantFrom("\n", "\r\n"), fc.boolean());
  const property = fc.asyncProperty(tops, fc.oneof(lines, clean), ends, async (top, body, [end, closed]) => {
    const all = [...top, "a,b", "0,w", ...body, "9,w"];
    const text = all.join(end) + (closed ? end : "");
    // UTF-16 is never handed to DuckDB.
    for (const encoding of ["utf-8", "utf-16le"]) {
      const { relation, rows } = await read(await saved("a.csv", Buffer.from(text, encoding)), { encoding });
      const malformed = relation.findings.find(({ id }) => id === "malformed_rows")?.failed_rows ?? 0;
      expect(1 + rows.length + malformed + relation.layout.skippedLines).toBe(all.length);
      expect(relation.layout).toMatchObject({ header: ["a", "b"], titleLines: top.length, endsInLineBreak: closed });
    }
  });
  await fc.assert(property, seeded(60));
});
