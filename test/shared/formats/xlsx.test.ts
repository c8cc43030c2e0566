import { readFileSync } from "node:fs";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { read, saved } from "./read-file.ts";

test.each([
  ['<c r="B2"><f>0-5</f><v>-5</v></c>', "-5"],
  ['<c r="B2" t="str"><f>""</f><v></v></c>', null],
  ['<c r="B2"><f>0-5</f><v></v></c>', "#UNCALCULATED"],
  ['<c r="B2" s="0"><f>0-5</f><v /></c>', "#UNCALCULATED"],
  ['<c r="B2"><f t="shared" si="0"/></c>', "#UNCALCULATED"],
])("the formula %s reads as %s", async (cell, value) => {
  const entries = unzipSync(readFileSync(new URL("fixtures/cells.xlsx", import.meta.url)));
  const text = (place, word) => `<c r="${place}" t="inlineStr"><is><t>${word}</t></is></c>`;
  const rows = `<row r="1">${text("A1", "id")}${text("B1", "amount")}</row><row r="2"><c r="A2"><v>1</v></c>${cell}</row>`;
  entries["xl/worksheets/sheet1.xml"] = strToU8(`<worksheet><sheetData>${rows}</sheetData></worksheet>`);
  expect((await read(await saved("a.xlsx", zipSync(entries)))).rows).toEqual([["1", value]]);
});

const workbook = () => unzipSync(readFileSync(new URL("fixtures/cells.xlsx", import.meta.url)));
const rowsIn = async (bytes) => {
  const { rows, refused } = await read(await saved("a.xlsx", bytes));
  return rows ?? refused;
};

test.each(["xl/worksheets/sheet1.xml", "xl/media/logo.png"])("a changed bit in %s is refused", async (name) => {
  const entries = { ...workbook(), "xl/media/logo.png": strToU8("a picture of the company's logo") };
  const bytes = Buffer.from(zipSync(entries, { level: 0 }));
  expect(await rowsIn(bytes)).toBeInstanceOf(Array);
  bytes[bytes.indexOf(entries[name]) + 20] ^= 1;
  expect(await rowsIn(bytes)).toBe("The workbook is corrupt: one of its parts does not match its checksum");
});

test.each([
  ["at the root", (name) => name.replace("xl/", "")],
  ["in another folder", (name) => name.replace("xl/", "Book/parts/")],
  ["under another name", (name) => name.replace("workbook.xml", "main.xml")],
])("a workbook whose parts are %s is read", async (_, rename) => {
  const moved = Object.entries(workbook()).map(([name, content]) => [
    rename(name),
    name.endsWith(".rels") ? strToU8(strFromU8(content).replace(/(?<=Target=")[^"]+/g, rename)) : content,
  ]);
  const rows = await rowsIn(zipSync(Object.fromEntries(moved)));
  expect(rows).toBeInstanceOf(Array);
  expect(rows).toEqual(await rowsIn(zipSync(workbook())));
});

test("a line break after the zip does no harm, and a Word document is named for what it is not", async () => {
  expect(await rowsIn(Buffer.concat([zipSync(workbook()), Buffer.from("\r\n")]))).toBeInstanceOf(Array);
  expect(await rowsIn(zipSync({ "word/document.xml": strToU8("<document/>") }))).toContain("not an xlsx workbook");
});
