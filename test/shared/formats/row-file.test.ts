import { expect, test } from "vitest";
import { openRowFile } from "../../../shared/formats/rows/row-file.ts";
import { rowsOf, session } from "./read-file.ts";

test("no row is lost or cut where one of DuckDB's buffers ends", async () => {
  const file = openRowFile(session);
  const value = "x".repeat(997);
  for (let batch = 0; batch < 50; batch++) await file.write(Array(1000).fill(`"${value}"`));
  const counted = await rowsOf(`(SELECT c0, count(*) FROM ${file.scan(1).sql} GROUP BY c0)`);
  expect(counted).toEqual([[value, "50000"]]);
});

test("nor where a file of short rows is cut into blocks", async () => {
  const file = openRowFile(session);
  await file.write(Array.from({ length: 300_000 }, (_, row) => `"value, ""${1_000_000 + row}"""`));
  const isInPlace = `c0 = 'value, "' || (999999 + place) || '"'`;
  const numbered = `(SELECT c0, row_number() OVER () AS place FROM ${file.scan(1).sql})`;
  expect(await rowsOf(`(SELECT count(*) FROM ${numbered} WHERE ${isInPlace})`)).toEqual([["300000"]]);
});
