import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { newPath, parquet, read, rowsOf, saved, session } from "./read-file.ts";

test("keeps types, flattens structs and takes any name", async () => {
  const query = `SELECT 12345678901234567890.12::DECIMAL(22, 2) AS "a""b", 'N/A' AS "#2", DATE '2027-01-04' AS d,
    {'x, y)': 1, 'select': {'z': [{'q': 1.5}]}} AS s, MAP {'k': 1} AS m, '00000000-0000-0000-0000-000000000001'::UUID AS u`;
  const { relation, rows } = await read(await parquet("no-extension", query), { null_values: ["N/A"] });
  expect(relation?.columns.map(({ name, type }) => [name, type])).toEqual([
    ['a"b', "number"],
    ["#2", "string"],
    ["d", "date"],
    ["s.x, y)", "integer"],
    ["s.select.z", "list"],
    ["m", "map"],
    ["u", "string"],
  ]);
  expect(rows).toEqual([
    [
      "12345678901234567890.12",
      null,
      "2027-01-04",
      "1",
      "[{'q': 1.5}]",
      "{k=1}",
      "00000000-0000-0000-0000-000000000001",
    ],
  ]);
});

test("a cut file and a corrupt page are refused", async () => {
  const bytes = await readFile((await parquet("a", "SELECT md5(range::VARCHAR) AS a FROM range(5000)")).path);
  expect(await read(await saved("a.parquet", bytes.subarray(0, -9)))).toEqual({
    refused: "The Parquet file cannot be read: its footer is missing, so it is cut short or is not Parquet",
  });
  expect(await read(await saved("a.parquet", bytes.fill(255, 4, 200)))).toEqual({
    refused: "The Parquet file cannot be read: one of its data pages is corrupt",
  });
});

test("a single file has a rowid, unless a column of its own is in the way", async () => {
  const file = await parquet("a", "SELECT 7 AS a FROM range(2)");
  const { relation } = await read(file);
  expect([relation?.hasRowid, await rowsOf(`(SELECT rowid FROM ${relation?.table})`)]).toEqual([true, [["0"], ["1"]]]);
  expect((await read([file, file])).relation?.hasRowid).toBe(false);
  expect((await read(await parquet("a", "SELECT 7 AS file_row_number"))).relation?.hasRowid).toBe(false);
});

const MISMATCH = "The Parquet file cannot be read: one of its pages does not match its checksum";

// pyarrow wrote these with write_page_checksum: two row groups, several pages a column, and a dictionary for `city`.
test.each(["pages-v1.parquet", "pages-v2.parquet"])("a changed bit in any page of %s is refused", async (name) => {
  const bytes = await readFile(new URL(`checksummed/${name}`, import.meta.url));
  expect((await read(await saved(name, bytes))).rows).toHaveLength(40);
  const amounts = [20.5, 35.5, 59.5].map((amount) => Buffer.from(Float64Array.of(amount).buffer));
  for (const at of [...amounts.map((amount) => bytes.indexOf(amount) + 6), bytes.lastIndexOf("Pisa")]) {
    const changed = bytes.map((byte, index) => (index === at ? byte ^ 1 : byte));
    expect(await read(await saved(name, changed))).toEqual({ refused: MISMATCH });
  }
});

test("the checksum inside a gzip page is verified", async () => {
  const path = newPath();
  await session.query(`COPY (SELECT md5(range::VARCHAR) FROM range(500)) TO '${path}' (FORMAT parquet, CODEC gzip)`);
  const bytes = await readFile(path);
  expect((await read(await saved("a.parquet", bytes))).rows).toHaveLength(500);
  bytes[2000] ^= 1;
  expect(await read(await saved("a.parquet", bytes))).toEqual({ refused: MISMATCH });
});
