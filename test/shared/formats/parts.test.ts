import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newPath, parquet, read, saved } from "./read-file.ts";

const parts = (extension: string, ...contents: string[]) =>
  Promise.all(contents.map((content, index) => saved(`in/part-${index}.${extension}`, content)));

test("CSV parts are matched by name, whatever their order, case or separator", async () => {
  expect(await read(await parts("csv", "", "id,name\n1,a\n", "NAME;Id\nb;2\n", "id,name\n"))).toMatchObject({
    columns: ["id", "name"],
    rows: [
      ["1", "a"],
      ["2", "b"],
    ],
    findings: [],
  });
});

test("a CSV part with other columns is a finding, and its values keep their columns", async () => {
  expect(await read(await parts("csv", "id,name\n1,a\n", "id,city\n2,b\n3\n"))).toMatchObject({
    columns: ["id", "name", "city"],
    rows: [
      ["1", "a", null],
      ["2", null, "b"],
    ],
    findings: [
      "breaking CRITICAL: The parts have different columns: part-1.csv lacks 1 of the columns before it and adds 1",
      "breaking CRITICAL: 1 of 3 rows is malformed: line 3 of part-1.csv has 1 field instead of 2",
    ],
  });
});

test("JSON parts may leave fields out", async () => {
  expect(await read(await parts("json", '{"a":1}\n', '[{"b":2}]'))).toMatchObject({
    rows: [
      ["1", null],
      [null, "2"],
    ],
    findings: [],
  });
});

test("a refusal names its part", async () => {
  expect(await read(await parts("json", '{"a":1}\n', '{"a":1}{'))).toEqual({
    refused: "Line 1 ends the file in the middle of a JSON record (in part-1.json)",
  });
  expect(await read(await parts("txt", "a\n1\n", '{"a":1}'))).toEqual({
    refused: "The parts have different formats: part-0.txt is CSV and part-1.txt is JSON",
  });
});

test("Parquet parts are matched by name and never cast", async () => {
  const first = await parquet("part-0.parquet", "SELECT 1 AS a, 'x' AS b");
  expect(await read([first, first, await parquet("part-2.parquet", "SELECT 'y' AS b, 2 AS a")])).toMatchObject({
    rows: [
      ["1", "x"],
      ["1", "x"],
      ["2", "y"],
    ],
    findings: [],
  });
  expect(await read([first, await parquet("part-1.parquet", "SELECT 2 AS a")])).toMatchObject({
    findings: [expect.stringContaining("part-1.parquet lacks 1")],
  });
  expect(await read([first, await parquet("part-1.parquet", "SELECT 1.5::DOUBLE AS a, 'y' AS b")])).toEqual({
    refused: "Column a is DOUBLE in part-1.parquet but INTEGER in the parts before it",
  });
});

test("a path is neither a pattern nor a source of columns", async () => {
  const folder = join(newPath(), "a=7");
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, "it's1.csv"), "a,b\nwrong,file\n");
  await writeFile(join(folder, "it's[1].csv"), "a,b\n1,2\n");
  expect((await read({ path: join(folder, "it's[1].csv"), name: "x.csv" })).rows).toEqual([["1", "2"]]);
  expect((await read({ path: join(folder, "it's1.csv"), name: "x.csv" })).rows).toEqual([["wrong", "file"]]);
});

test("a part whose line count misleads is read again, and its rows are not doubled", async () => {
  const late = `a,b\n${"1,2\n".repeat(100)}3,"x\ny"\n`;
  const { rows, findings } = await read(await parts("csv", late, late, late));
  expect([rows?.length, rows?.at(-1), findings]).toEqual([303, ["3", "x\ny"], []]);
});

test.each([
  ["id,amount\n2,6\n", undefined],
  ["amount,id\n6,2\n", "part-1.csv orders its columns otherwise than part-0.csv"],
  ["id;amount\n2;6\n", "part-1.csv has another separator than part-0.csv"],
  ["ID,Amount\n2,6\n", "part-1.csv spells its names otherwise than part-0.csv"],
])("the layout says how a part %j differs", async (second, difference) => {
  const { relation } = await read(await parts("csv", "id,amount\n1,5\n", second));
  expect(relation.layout.partsDiffer).toBe(difference);
});

test("many small Parquet parts keep their order and types, and a corrupt page in one is refused", async () => {
  const select = (at: number) => `select ${at} as id, [${at}] as lots, {'city': 'Rome'} as place, null as nothing`;
  const files = await Promise.all(Array.from({ length: 20 }, (_, at) => parquet(`in/part-${at}.parquet`, select(at))));
  const [few, many] = [await read(files.slice(0, 2)), await read(files)];
  expect(many.relation?.columns).toEqual(few.relation?.columns);
  expect(many.rows).toEqual(files.map((_, at) => [`${at}`, `[${at}]`, "Rome", null]));

  const text = await parquet("in/part-a.parquet", "select 'marker' as note");
  const bytes = (await readFile(text.path, "latin1")).replace("marker", "mar\xff\xffr");
  const corrupt = await saved("in/part-z.parquet", Buffer.from(bytes, "latin1"));
  expect((await read([...files.map(() => text), corrupt])).refused).toMatch("bytes that are not UTF-8");
});

test("among many Parquet parts, one with another schema or no footer is found", async () => {
  const alike = await Promise.all(
    Array.from({ length: 16 }, (_, at) =>
      parquet(`in/part-${at}.parquet`, "select 1 as id, 1.5::decimal(4, 1) as cost"),
    ),
  );
  const withLast = async (select: string) => read([...alike, await parquet("in/part-z.parquet", select)]);
  expect((await withLast("select 2.5::decimal(4, 1) as cost, 2 as id")).rows?.at(-1)).toEqual(["2", "2.5"]);
  expect((await withLast("select 1 as id, 1.5::decimal(4, 2) as cost")).refused).toMatch("DECIMAL(4,2) in part-z");
  const cut = await saved("in/part-z.parquet", "PAR1 and no more");
  expect((await read([...alike, cut])).refused).toMatch(/footer is missing.*part-z/);
});
