import { readFileSync } from "node:fs";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { read, saved } from "./read-file.ts";

const workbook = () => unzipSync(readFileSync(new URL("fixtures/cells.xlsx", import.meta.url)));

/** What the cell B2 reads as, with the format `code` as style 1. */
async function cellValue(cell: string, code = "General", rewrite = (xml: string) => xml) {
  const entries = workbook();
  const text = (place, word) => `<c r="${place}" t="inlineStr"><is><t>${word}</t></is></c>`;
  const rows = `<row r="1">${text("A1", "id")}${text("B1", "amount")}</row><row r="2"><c r="A2"><v>1</v></c>${cell}</row>`;
  const parts = {
    "xl/worksheets/sheet1.xml": `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
    "xl/workbook.xml": strFromU8(entries["xl/workbook.xml"]),
    "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='${code}'/></numFmts>
      <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
  };
  for (const [name, xml] of Object.entries(parts)) entries[name] = strToU8(rewrite(xml));
  const { rows: found, refused } = await read(await saved("a.xlsx", zipSync(entries)), { header: true });
  return found ? found[0][1] : refused;
}

const CORRUPT = "The workbook is cut short or corrupt, or is not xlsx";

test.each([
  ['<c r="B2"><f>0-5</f><v>-5</v></c>', "-5"],
  ['<c r="B2" t="str"><f>""</f><v></v></c>', null],
  ['<c r="B2"><f>0-5</f><v></v></c>', "#UNCALCULATED"],
  ['<c r="B2" s="0"><f>0-5</f><v /></c>', "#UNCALCULATED"],
  ['<c r="B2"><f t="shared" si="0"/></c>', "#UNCALCULATED"],
  ["<c><v>19.989999999999998</v></c>", "19.99"],
  ["<c><v>1.50</v></c>", "1.5"],
  ["<c><v>12345678901234567890</v></c>", "12345678901234567890"],
  ['<c t="d"><v>2027-01-04T09:30:00</v></c>', "2027-01-04 09:30:00"],
  ['<c t="d"><v>09:30:00.25</v></c>', "09:30:00.250"],
  ['<c t="inlineStr"><is><t>&#128512; &amp;lt; _x000A__x005F_x0041_</t></is></c>', "😀 &lt; \n_x0041_"],
  ['<c t="inlineStr"><is><t>a<![CDATA[<&amp;>]]>b</t></is></c>', "a<&amp;>b"],
  ['<c t="inlineStr"><is>\n<r><t>東</t></r> <r><t>京</t></r><rPh><t>トウ</t></rPh></is></c>', "東京"],
  ['<c t="inlineStr"><is><t>a\r\nb&#13;c</t></is></c>', "a\nb\rc"],
  ['<c t="inlineStr"><v>text</v></c>', "text"],
  ['<c t="str"><is><t>text</t></is></c>', "text"],
  ["<c><is><t>text</t></is></c>", "text"],
  ['<c t="inlineStr"><f>A2</f></c>', "#UNCALCULATED"],
  ["<c t=s><v>0</v></c>", CORRUPT],
  ['<c t="s"><v>999</v></c>', CORRUPT],
  ['<c r="A2"><v>2</v></c>', CORRUPT],
  ['<c r="B2"><v>2</c>', CORRUPT],
])("the cell %s reads as %s", async (cell, value) => {
  expect(await cellValue(cell)).toBe(value);
});

test.each([
  ...["dd/mm/yyyy", "yyyymmdd", "[$-409]mmmm d, yyyy;@", 'yyyy"年"m"月"', "[h]:mm:ss.00", "h:mm AM/PM"].map((code) => [
    code,
    "2027-01-04",
  ]),
  ...["yyyy-mm-ddThh:mm:ss", "yyyy-mm-ddThh:mm:ss.000Z"].map((code) => [code, "2027-01-04"]),
  ...["General", "@", "0.00E+00", '0 "days"', "#,##0.00 USD", "[Red]0;\\d0", '"yes";"no"'].map((code) => [
    code,
    "46391",
  ]),
])("with the format %s, a number reads as %s", async (code, value) => {
  expect(await cellValue('<c r="B2" s="1"><v>46391</v></c>', code)).toBe(value);
});

test("a format that the workbook defines replaces the built-in one with its id", async () => {
  const withId = (xml) => xml.replaceAll('"164"', '"71"');
  expect(await cellValue('<c r="B2" s="1"><v>46391</v></c>', "#,##0.00", withId)).toBe("46391");
});

test.each([
  [1, "1900-01-01"],
  [59, "1900-02-28"],
  [61, "1900-03-01"],
])("day %s is %s, as Excel shows it", async (serial, date) => {
  expect(await cellValue(`<c r="B2" s="1"><v>${serial}</v></c>`, "d/m/y")).toBe(date);
});

test.each(["1", "true"])("days are counted from 1904 if date1904 is %s", async (flag) => {
  const from1904 = (xml) =>
    xml.replace(/<workbookPr[^>]*>/, "").replace("<sheets", `<workbookPr date1904="${flag}"/>$&`);
  expect(await cellValue('<c r="B2" s="1"><v>44929</v></c>', "d/m/y", from1904)).toBe("2027-01-04");
  expect(await cellValue('<c r="B2" s="1"><v>0.5</v></c>', "h:mm", from1904)).toBe("12:00:00");
});

test("elements may have a prefix, as .NET writes them", async () => {
  expect(
    await cellValue('<c r="B2" s="1"><v>46391</v></c>', "d/m/y", (xml) => xml.replace(/<\/?(?=\w)/g, "$&x:")),
  ).toBe("2027-01-04");
});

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

test("a sheet that is only a chart is passed over", async () => {
  const entries = workbook();
  const insert = (part, before, xml) => (entries[part] = strToU8(strFromU8(entries[part]).replace(before, `${xml}$&`)));
  insert("xl/workbook.xml", "</sheets>", '<sheet name="Chart" sheetId="9" r:id="chart"/>');
  insert(
    "xl/_rels/workbook.xml.rels",
    "</Relationships>",
    '<Relationship Id="chart" Type="a/chartsheet" Target="c.xml"/>',
  );
  expect(await rowsIn(zipSync(entries))).toEqual(await rowsIn(zipSync(workbook())));
});

test("a workbook that lists a sheet which it does not have is refused", async () => {
  const entries = workbook();
  const listed = strFromU8(entries["xl/workbook.xml"]).replace("</sheets>", '<sheet name="Lost" r:id="lost"/>$&');
  expect(await rowsIn(zipSync({ ...entries, "xl/workbook.xml": strToU8(listed) }))).toBe(CORRUPT);
});

test("text that is not UTF-8 is refused, and not replaced", async () => {
  const sheet = '<worksheet><sheetData><row><c t="str"><v>café</v></c></row></sheetData></worksheet>';
  const entries = { ...workbook(), "xl/worksheets/sheet1.xml": Buffer.from(sheet, "latin1") };
  expect(await rowsIn(zipSync(entries))).toBe(CORRUPT);
});

test("a line break after the zip does no harm, and a Word document is named for what it is not", async () => {
  expect(await rowsIn(Buffer.concat([zipSync(workbook()), Buffer.from("\r\n")]))).toBeInstanceOf(Array);
  expect(await rowsIn(zipSync({ "word/document.xml": strToU8("<document/>") }))).toContain("not an xlsx workbook");
});
