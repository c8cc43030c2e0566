import fc from "fast-check";
import { expect, test } from "vitest";
import { Unwrapper } from "../../../../shared/formats/json/unwrap.ts";
import { read, saved } from "../read-file.ts";

test("keeps just the records, on their own lines, wherever the chunks end", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[]:,a\n') });
  const value = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }));
  const records = fc.array(fc.dictionary(text, value), { maxLength: 3 });
  const property = fc.property(value, records, fc.integer({ min: 1, max: 9 }), (other, rows, size) => {
    const json = JSON.stringify({ rows: [other], page: { other, rows, after: other } }, null, 1);
    const unwrapper = new Unwrapper("page.rows", false);
    let kept = "";
    const characters = Array.from(json);
    for (let at = 0; at < characters.length; at += size) {
      kept += unwrapper.push(Buffer.from(characters.slice(at, at + size).join("")), false);
    }
    kept += unwrapper.push(Buffer.alloc(0), true);
    expect(JSON.stringify(JSON.parse(kept))).toBe(JSON.stringify(rows));
    expect(kept.split("\n")).toHaveLength(json.split("\n").length);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a wrapper may be larger than one record may", async () => {
  const record = JSON.stringify({ text: "x".repeat(1024 * 1024) });
  const { rows } = await read(await saved("a.json", `{"Records":[${Array(17).fill(record)}]}`));
  expect(rows).toHaveLength(17);
});

test.each([
  ['{"items":[{"a":1}],"id":1}\n{"items":[],"id":2}\n', ["items", "id"]],
  ['{"items":[{"a":1}]}\n{"id":2}\n', ["items", "id"]],
  ['{"tags":["a"]}\n{"tags":["b"]}\n', ["tags"]],
])("%j only begins like a wrapper", async (json, columns) => {
  expect(await read(await saved("a.jsonl", json))).toMatchObject({ columns, rows: { length: 2 }, findings: [] });
});

test("damage around the records is found", async () => {
  const { refused } = await read(await saved("a.json", '{"data":[{"a":1}],"count":}'), { records: "data" });
  expect(refused).toBe("The object around the records is not valid JSON, at or before line 1");
});
