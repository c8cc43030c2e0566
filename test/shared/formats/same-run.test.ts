import { join } from "node:path";
import { expect, test } from "vitest";
import { draftContract } from "../../../shared/authoring/draft/draft.ts";
import { toYaml } from "../../../shared/authoring/write.ts";
import { parseText } from "../../../shared/contract/document.ts";
import { parseContract } from "../../../shared/contract/parse.ts";
import { measureFile } from "../../../shared/measure/measure-file.ts";
import { parquet, saved } from "./read-file.ts";

const fixture = (name) => ({ path: join(import.meta.dirname, "fixtures/same", name), name });
const fromYaml = (yaml) => parseContract(parseText(yaml, "contract.yaml").value);

async function measure(file, format = {}) {
  const columns = { id: { unique: true, max: 2 }, day: "date", note: { required: true } };
  const contract = parseContract({ format, columns });
  const loaded = await measureFile({ files: [file], contract, arrivedAt: "2027-02-01T00:00:00Z", hashKey: "key" });
  await loaded.close();
  const { layout, shape, ...measurement } = loaded.measurement;
  // Where a row stands differs from one format to another.
  const results = measurement.results.map((result) => ({
    ...result,
    samples: result.samples?.map(({ weir_line, weir_part, ...cells }) => cells),
  }));
  return { ...measurement, results, content: shape.content };
}

const FIXED = [
  '1Zoë0123419.992027-01-14a, "b"; c',
  "2Bob99999 7.252027-01-02         ",
  "3Cy 00012   -32027-01-03plain    ",
];

test("zip and fixed-width text measure as CSV does", async () => {
  const expected = await measure(fixture("clean.csv"));
  expect(expected.results.filter(({ state }) => state === "breaking")).toHaveLength(2);
  expect(await measure(fixture("parts.zip"))).toEqual(expected);
  const widths = { id: 1, name: 3, zip: 5, amount: 5, day: 10, note: 9 };
  expect(await measure(await saved("a.dat", FIXED.join("\n")), { type: "fixed", widths })).toEqual(expected);
});

test("wrapped JSON measures as an array does", async () => {
  expect(await measure(fixture("cloudtrail.json.gz"))).toEqual(await measure(fixture("array.json")));
});

test("Avro measures as Parquet does", async () => {
  const query = `FROM read_csv('${fixture("clean.csv").path}', types = {zip: 'VARCHAR', amount: 'VARCHAR'})`;
  expect(await measure(fixture("snappy.avro"))).toEqual(await measure(await parquet("a.parquet", query)));
});

test("a drafted contract keeps the widths in their order", async () => {
  const { format } = fromYaml("format: { type: fixed, widths: { name: 3, 2020: 2 } }");
  const file = await saved("a.dat", "Ann12\nBob34\n");
  const draft = await draftContract([{ address: "a.dat", withFiles: (work) => work([file]) }], format);
  expect(draft.columns.get("2020").type).toBe("integer");
  expect(fromYaml(toYaml(draft)).format).toEqual(format);
});

test.each([
  [{ type: "fixed" }, "fixed needs widths"],
  [{ widths: { id: 1 } }, "add type: fixed"],
  [{ type: "fixed", widths: {} }, "must name at least one column"],
  [{ type: "fixed", widths: { id: 0 } }, "format.widths.id: must be at least 1"],
  [{ type: "fixed", widths: { id: 1 }, delimiter: "," }, "format.delimiter: is not for fixed-width text"],
  [{ records: true }, "must be the path of an array"],
])("the format %j is refused", (format, message) => {
  expect(() => parseContract({ format })).toThrow(message);
});
