import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { rule, textFile } from "../shared/measure/measuring.ts";
import { measureRemotely } from "./support/remote.ts";
import { expectSameOnBoth } from "./support/same-on-both.ts";

const jsonLines = (...lines) => textFile(`${lines.join("\n")}\n`, "data.jsonl");

test("numbers keep their digits, strings their escapes, and records of other shapes are counted alike", async () => {
  const file = jsonLines(
    '\ufeff{"id":9007199254740993,"price":1.50,"zip":"007","note":"a\\"b\\\\","ok":true,"a":{"b":{"c":1}},"tags":["x",1.10]}\r',
    "",
    ' { "id" : 9007199254740992, "price" : NaN, "zip" : "", "note" : "n12 \\u00e9 😀", "a" : -6, "tags" : [], "":1 } ',
    '{"id":3,"price":{"$numberDecimal":"-5"},"note":"NA","ok":null,"a":{"b":[1]},"tags":[null,{"k":"v"}],"it\'s":{}}',
    '{"id":3,"price":-1e3,"zip":null,"note":"{\\"k\\": 1}","ok":false,"a":{"b":{"c":-2}},"tags":null}',
    "{}",
  );
  const { results, rowCount } = await expectSameOnBoth(file, {
    format: { null_values: ["NA"] },
    columns: { price: { min: 0 }, "a.b.c": { min: 0 }, note: { required: true }, tags: { required: true } },
    rules: [rule("key", "is_unique", "id")],
  });
  expect(rowCount).toBe(5);
  expect(results.find(({ id }) => id === "key")).toMatchObject({ failed_rows: 1 });
});

test("in gzip, fields that come only after the sampled start are found, and an object of ids stays one column", async () => {
  const padding = "x".repeat(2000);
  const early = Array.from({ length: 600 }, (_, id) => JSON.stringify({ id, padding, byUser: { [`u${id}`]: 1.5 } }));
  const late = '{"id":-1,"late":{"deep":{"amount":-5}}}';
  const file = textFile(gzipSync([...early, late].join("\n")), "data.jsonl.gz");
  const { columns } = await expectSameOnBoth(file, { columns: { "late.deep.amount": { min: 0 } } });
  expect(columns.map(({ name }) => name)).toEqual(["id", "padding", "byUser", "late.deep.amount"]);
});

test("malformed lines are counted as DuckDB counts them, and tolerated as the contract says", async () => {
  const bad = ['{"id":01}', "[1]", "null", "{1:2}", '{"id":"a\x01"}', '{"id":1,}', "{'id':1}", '{"id":"cut'];
  const file = jsonLines('{"id":1}', ...bad, '{"id":2}');
  const { results } = await expectSameOnBoth(file, { format: { malformed_threshold: 0.9 } });
  expect(results).toMatchObject([{ id: "malformed_rows", state: "passing", failed_rows: 8, evaluated_rows: 10 }]);
});

test("parts with different fields are one table", async () => {
  const parts = [textFile('{"a":1}\n', "part-0.json"), textFile(gzipSync('{"b":2,"a":null}\n'), "part-1.json.gz")];
  expect(await measureRemotely(parts)).toMatchObject({
    rowCount: 2,
    columns: [
      { name: "a", nulls: 1 },
      { name: "b", nulls: 1 },
    ],
  });
});

test.each([
  ["an array", '[{"a":1}]', /only JSON Lines/],
  ["a wrapper", '{"Records":[{"a":1}]}', /only JSON Lines/],
  ["records with no line break between them", '{"a":1}\n{"a":2}{"a":3}\n', /1 line has several records/],
  ["a repeated key", '{"a":1}\n{"a":{"b":2,"b":3}}\n', /1 line has the same key twice/],
  ["Latin-1", Buffer.from('{"a":"\xe9"}\n', "latin1"), /not UTF-8/],
])("JSON with %s is held with that reason", async (_, text, reason) => {
  expect(await measureRemotely(textFile(text, "data.json"))).toMatchObject({
    rowCount: null,
    results: [{ state: "breaking", message: expect.stringMatching(reason) }],
  });
});
