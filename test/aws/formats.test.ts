import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { land } from "../shared/storage/conformance.ts";
import { captureEvents } from "./harness/provision.ts";
import { deployStage } from "./harness/stage.ts";

const stage = await deployStage({ contractsDir: join(import.meta.dirname, "fixtures", "contracts") });
afterAll(stage.stop);

const check = await stage.start("check");
const events = await captureEvents(stage.moto, "events", { source: ["weir"] });

it.each([
  "snappy.avro",
  "zstandard.avro",
  "parts.zip",
  "cloudtrail.json.gz",
  "lines.jsonl",
  "sheet.xlsx",
  "zstd.csv.zst",
])("the bundled function reads %s, and publishes it as it landed", async (name) => {
  const bytes = await readFile(join(import.meta.dirname, "../shared/formats/fixtures/same", name));
  await land(stage.landing, `vendor/${name}`, bytes);
  await stage.drain(check);
  expect(await stage.take(events)).toMatchObject([{ "detail-type": "passed", detail: { row_count: 3 } }]);
  expect((await stage.clean.head(`vendor/${name}`)).size).toBe(bytes.length);
});
