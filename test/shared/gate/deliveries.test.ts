import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { parseTask } from "../../../functions/message.ts";
import { parseContract } from "../../../shared/contract/parse.ts";
import { folderRunId } from "../../../shared/gate/deliveries/delivery.ts";
import { createProgress } from "../../../shared/gate/state/progress.ts";
import { readPartName } from "../../../shared/object-keys/layouts.ts";
import { placeKey } from "../../../shared/object-keys/placement.ts";
import { backfill } from "../../../shared/offline/backfill.ts";
import { checkFile } from "../../../shared/offline/check-file.ts";
import { replay } from "../../../shared/offline/replay.ts";
import { reviewRun } from "../../../shared/review/decisions.ts";
import { purge } from "../../../shared/review/purge.ts";
import { getRun } from "../../../shared/review/queries.ts";
import { collect } from "../../../shared/util/collections.ts";
import { DAY, MINUTE } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { folderWith } from "../../support/folders.ts";
import { badOrders, ORDERS, orders, SIGNATURE, testGate } from "../../support/gate.ts";
import { contractFor, jobOutput, PRODUCERS } from "../../support/producers.ts";

const tick = useClock();

async function table(contract = {}, options = {}) {
  const world = await testGate({ contracts: [{ ...ORDERS, ...contract }], ...options });
  const { gate } = world;
  return {
    ...world,
    clean: () => gate.clean.keys().map((key) => key.replace("orders/", "")),
    remove: (prefix = "") => Promise.all(gate.landing.keys(`orders/${prefix}`).map((key) => gate.landing.delete(key))),
    findings: async ({ run_id }) => (await getRun(gate, run_id)).results.filter(({ state }) => state === "breaking"),
    /** Lands the files, lets the quiet period pass, and returns the new runs. */
    async write(files) {
      const before = new Set((await world.runs()).map(({ run_id }) => run_id));
      for (const [name, text] of Object.entries(files)) await handleTask(gate, world.upload(`orders/${name}`, text));
      tick(11 * MINUTE);
      await world.drain();
      return (await world.runs()).filter(({ run_id }) => !before.has(run_id));
    },
  };
}

describe("names", () => {
  test.each([
    ["run-DataSink0-1-part-block-0-r-00000-snappy.parquet", "Glue", ""],
    ["run-1799042400000-part-block-0-0-r-00001-snappy.parquet", "Glue", ""],
    ["part-00001-tid-2641638007781713294-650fddf7-e431-4332-b836-8978e76dda14-22-1-c000.csv", "Spark", ""],
    ["000001_0_650fddf7-e431-4332-b836-8978e76dda14_20270104_060000_00012_abcde.gz", "Athena", ""],
    ["venue_0001_part_00.psv.gz", "Redshift", "venue_"],
    ["lineorder_serial_0001.gz", "Redshift", "lineorder_serial_"],
    ["12000-15-650fddf7-e431-4332-b836-8978e76dda14-00001.parquet", "Iceberg", ""],
    ["00000-15-650fddf7-e431-4332-b836-8978e76dda14-00001-deletes.puffin", "Iceberg", ""],
    ["part-650fddf7-e431-4332-b836-8978e76dda14-0", "Flink", ""],
    ["part-f50fddf7-e431-4332-b836-8978e76dda14-12.json", "Flink", ""],
    ["compacted-part-f50fddf7-e431-4332-b836-8978e76dda14-3-12", "Flink", ""],
    ["part-f50fddf7-e431-4332-b836-8978e76dda14-task-0-file-0", "Flink", ""],
    ["000003_0_copy_2", "Hive", ""],
    ["20270104_060000_00012_abcde_bucket-00000.gz", "Athena", ""],
    ["venue_pipe_0001_part_00.parquet", "Redshift", "venue_pipe_"],
    ["venue_000.gz", "Redshift", "venue_"],
    ["data_12_7_10.snappy.parquet", "Snowflake", ""],
    ["stats_20270104_0_1_0.csv.gz", "Snowflake", "stats_20270104_"],
  ])("%s is a part", (name, producer, prefix) => expect(readPartName(name)).toMatchObject({ producer, prefix }));

  test.each([
    "data_2027_1_4.csv",
    "orders_1_4_27.csv",
    "202701_1.csv",
    "orders_001.csv",
    "report_2027_part_01.xlsx",
    "orders_0104.gz",
    "20270104-1134010000.parquet",
    "clicks-1-2027-01-04-06-00-00-650fddf7-e431-4332-b836-8978e76dda14.gz",
    "LOAD00000001.csv",
    "part-numbers.csv",
  ])("%s is a file", (name) => expect(readPartName(name)).toBeUndefined());

  test.each([
    ["MMddyyyy", "orders_01042027.csv", "2027-01-04T00:00:00.000Z"],
    ["ddMMMyy", "orders_04JAN27.csv", "2027-01-04T00:00:00.000Z"],
    ["dd-MM-yyyy[_HHmm]", "orders_04-01-2027_0930.csv", "2027-01-04T09:30:00.000Z"],
    ["MMddyyyy", "orders_02302027.csv", undefined],
  ])("key_date %s reads %s", (key_date, key, date) => {
    const { dataset, datedAt } = placeKey(key, [parseContract({ match: "orders_*", key_date })]);
    expect([dataset, datedAt]).toEqual(["orders", date]);
  });
});

test("Flink's files are one delivery whatever their ids, and a later one is judged alone", async () => {
  const { write } = await table();
  const name = (first, number) => `dt=1/part-${first}50fddf7-e431-4332-b836-8978e76dda14-${number}.csv`;
  const first = await write({ [name("6", 0)]: orders(2), [name("f", 0)]: orders(3) });
  const later = await write({ [name("f", 1)]: orders(4) });
  expect([first, later]).toMatchObject([[{ row_count: 5 }], [{ row_count: 4 }]]);
});

describe("partitions", () => {
  const job = (name, ...folders) => ({
    ...Object.fromEntries(folders.map((folder) => [`${folder}/part-00000-${name}.csv`, orders()])),
    _SUCCESS: "",
  });

  test("are columns, row by row, in text and in Parquet", async () => {
    const { write, findings } = await table({ columns: { country: { required: true, values: ["DE", "A/B"] } } });
    const folders = ["country=DE", "country=A%2FB", "country=XX"];
    const [text] = await write(Object.fromEntries(folders.map((each, n) => [`v=a/${each}/part-0.csv`, orders(n + 2)])));
    expect(await findings(text)).toMatchObject([{ column: "country", message: expect.stringContaining("4 of 9") }]);

    const path = join(folderWith({}), "a.parquet");
    await (await (await DuckDBInstance.create()).connect()).run(`COPY (FROM range(5) t(id)) TO '${path}'`);
    const bytes = readFileSync(path);
    const [parquet] = await write(Object.fromEntries(folders.map((each) => [`v=b/${each}/part-0.parquet`, bytes])));
    expect((await findings(parquet))[0].message).toContain("5 of 15");
  });

  test("that a contract declares are not missed", async () => {
    const { write } = await table({ columns: { id: { required: true }, c: { required: true } } });
    expect(await write(job("a", "c=DE", "c=FR"))).toMatchObject([{ action: "PASS", dataset: "orders" }]);
  });

  test("are split like any other parts", async () => {
    const { write, gate } = await table({
      set_aside: { threshold: 0.5 },
      columns: { id: { min: 2 }, c: { required: true } },
    });
    const runs = await write({
      "c=a/part-0.csv": "id,n\n1,1\n2,1\n",
      "c=b/part-0.csv": "id,n\n3,1\n4,1\n",
      _SUCCESS: "",
    });
    expect(runs).toMatchObject([{ state: "published" }]);
    expect(gate.clean.text("orders/c=a/part-0.csv")).toBe("id,n\n2,1\n");
  });

  test("that are added stand alone, even if the landing folder is cleared between them", async () => {
    const { write, remove, clean } = await table();
    await write(job("a", "dt=2027-01-01"));
    expect(await write(job("b", "dt=2027-01-02"))).toMatchObject([{ file: "orders/dt=2027-01-02/", row_count: 20 }]);
    await remove();
    await write(job("c", "dt=2027-01-03"));
    expect(clean()).toHaveLength(4);
  });

  test("that a rerun deleted are removed, and purged ones are erased", async () => {
    const { write, remove, clean, gate } = await table();
    expect(await write(job("a", "c=DE", "c=FR"))).toMatchObject([{ file: "orders/", row_count: 40 }]);
    await remove();
    await write(job("b", "c=DE"));
    expect(clean()).toEqual(["_SUCCESS", "c=DE/part-00000-b.csv"]);
    await purge(gate, "orders/c=DE/", SIGNATURE);
    expect(clean()).toEqual(["_SUCCESS"]);
  });

  test("from before the deployment are left alone", async () => {
    const { write, upload } = await table();
    upload("orders/dt=2027-01-01/part-00000.csv", badOrders());
    tick(DAY);
    expect(await write(job("b", "dt=2027-01-02"))).toMatchObject([{ state: "published", row_count: 20 }]);
  });
});

describe("a folder's next job", () => {
  const glue = (job, text = orders()) => ({ [`run-${job}-part-r-00000`]: text });

  test("appends, past a job that is held, which can still be released", async () => {
    const { write, clean, gate } = await table();
    await write(glue(1));
    const [held] = await write(glue(2, badOrders()));
    expect(await write(glue(3))).toMatchObject([{ state: "published", row_count: 20 }]);
    expect(clean()).toEqual(["_SUCCESS", "run-1-part-r-00000", "run-3-part-r-00000"]);
    await reviewRun(gate, held.run_id, { type: "release", as_normal: false }, SIGNATURE);
    expect(clean()).toHaveLength(4);
  });

  test("keeps what a lifecycle rule expired", async () => {
    const { write, remove, clean, gate } = await table();
    await write(glue(1));
    await remove();
    const detail = { object: { key: "orders/run-1-part-r-00000" }, reason: "Lifecycle Expiration" };
    const event = { "detail-type": "Object Deleted", time: new Date().toISOString(), detail };
    await handleTask(gate, await parseTask(JSON.stringify(event), gate.landing));
    await write(glue(2));
    expect(clean()).toHaveLength(3);
  });

  test("mends a held job by overwriting its bad part", async () => {
    const { write, runs, clean } = await table();
    await write({ "000000_0": orders(), "000001_0": badOrders(), "000002_0": "" });
    expect(await write({ "000001_0": orders() })).toMatchObject([{ state: "published", row_count: 40 }]);
    expect((await runs()).map(({ state }) => state)).toEqual(["published", "superseded"]);
    expect(clean()).toHaveLength(4);
  });

  test.each([
    ["new names", (n) => `part-0000${n}-b.csv`],
    ["the same names", (n) => `part-0000${n}-a.csv`],
  ])("with %s leaves the old one whole if its source vanishes in mid-copy", async (_, name) => {
    const { write, remove, gate } = await table({}, { versioned: false });
    await write({ "part-00000-a.csv": orders(), "part-00001-a.csv": orders() });
    const contents = () => gate.clean.keys().map((key) => [key, gate.clean.text(key)]);
    const before = contents();
    for (const store of [gate.clean, gate.quarantine]) {
      const { copyFrom } = store;
      store.copyFrom = async (source, object, key) => {
        if (object.key.includes("00001")) await remove();
        return copyFrom(source, object, key);
      };
    }
    await remove();
    expect(await write({ [name(0)]: orders(), [name(1)]: orders() })).toMatchObject([{ state: "gone" }]);
    expect(contents()).toEqual(before);
    expect(gate.quarantine.keys()).toEqual([]);
  });

  test("replaces what an earlier version published file by file, and does not judge that again", async () => {
    const { write, upload, remove, clean, gate } = await table();
    for (const name of ["run-1-part-r-00000", "run-2-part-r-00000"]) {
      upload(`orders/${name}`, orders());
      gate.clean.write(`orders/${name}`, gate.landing.text(`orders/${name}`));
    }
    await remove("run-2");
    expect(await write(glue(3))).toMatchObject([{ row_count: 20 }]);
    expect(clean()).toEqual(["_SUCCESS", "run-1-part-r-00000", "run-3-part-r-00000"]);
  });
});

describe("a folder that version 0.1.0 formed and held", () => {
  async function held() {
    const world = await table();
    const { gate } = world;
    gate.clean.write("orders/d=1/part-00000-old.csv", orders());
    tick(MINUTE);
    const objects = [gate.landing.write("orders/d=1/part-00000-a.csv", badOrders())];
    const runId = folderRunId(objects);
    await createProgress(gate, { runId, key: "orders/d=1/", objects, landedAt: objects[0].lastModified });
    await handleTask(gate, { type: "resume", runId });
    return { ...world, runId };
  }

  test("replaces its folder when it is released", async () => {
    const { gate, runId, clean } = await held();
    await reviewRun(gate, runId, { type: "release", as_normal: false }, SIGNATURE);
    expect(clean()).toEqual(["d=1/_SUCCESS", "d=1/part-00000-a.csv"]);
  });

  test("is superseded by a rerun", async () => {
    const { remove, write, runs, clean } = await held();
    await remove();
    tick(MINUTE);
    await write({ "d=1/part-00000-b.csv": orders() });
    expect((await runs()).map(({ state }) => state)).toEqual(["published", "superseded"]);
    expect(clean()).toEqual(["d=1/_SUCCESS", "d=1/part-00000-b.csv"]);
  });
});

describe("a manifest", () => {
  const manifest = (counts) =>
    JSON.stringify({
      entries: counts.map((record_count, n) => ({
        url: `s3://landing/orders/a_000${n}_part_00`,
        meta: { record_count },
      })),
    });
  const parts = () => ({ a_0000_part_00: orders(3), a_0001_part_00: orders(4) });

  test.each([
    [manifest([3, 5]), "a_0001_part_00 has 4 rows, but the manifest says 5"],
    [manifest([3, 4, 1]), "lists 3 parts, and 1 did not land"],
    ['{"entries": [', "cannot be read"],
  ])("holds parts that it does not describe", async (a_manifest, message) => {
    const { write, findings } = await table();
    const [run] = await write({ ...parts(), a_manifest });
    expect(await findings(run)).toMatchObject([{ id: "manifest", message: expect.stringContaining(message) }]);
    expect(await write({ a_manifest: manifest([3, 4]) })).toMatchObject([{ state: "published" }]);
  });

  test("removes the parts that it leaves out, and leads to the clean bucket", async () => {
    const { write, clean, gate } = await table();
    const runs = await write({ ...parts(), a_manifest: manifest([3, 4]), b_0000_part_00: orders(3) });
    expect(runs.map(({ file }) => file).sort()).toEqual(["orders/a_*", "orders/b_*"]);
    await write({ a_0000_part_00: orders(6), a_manifest: manifest([6]) });
    expect(clean()).toEqual(["_SUCCESS_b_", "a_0000_part_00", "a_manifest", "b_0000_part_00"]);
    expect(gate.clean.text("orders/a_manifest")).toContain("s3://clean/orders/a_0000_part_00");
  });

  test("is data if it is only named like one", async () => {
    expect(await (await table()).write({ cargo_manifest: orders() })).toMatchObject([{ row_count: 20 }]);
  });
});

test("declared parts wait for their marker, and are held if it never comes", async () => {
  const { write, clean, gate, drain, runs } = await table({ match: "orders/*/*.csv", delivery: { complete: "READY" } });
  expect(await write({ "1/a.csv": orders(), "1/b.csv": orders(), "2/a.csv": orders() })).toEqual([]);
  expect(await write({ "1/READY": "" })).toMatchObject([{ file: "orders/1/", row_count: 40 }]);
  expect(clean()).toEqual(["1/READY", "1/a.csv", "1/b.csv"]);
  tick(DAY);
  await handleTask(gate, { type: "folder", folder: "orders/2/" });
  await drain();
  expect(await runs({ state: "held" })).toMatchObject([{ file: "orders/2/" }]);
});

test.each([[["id", "name"]], [["Op", "id", "name"]]])("DMS's load and changes share the header %j", async (header) => {
  const { write } = await table({ format: { header }, columns: { id: { type: "integer" }, Op: { required: true } } });
  expect(await write({ "LOAD00000001.csv": "1,Ann\n2,Bo\n" })).toMatchObject([{ action: "PASS", row_count: 2 }]);
  expect(await write({ "20270104-061000123.csv": "U,1,Al\nD,2,Bo\n" })).toMatchObject([
    { action: "PASS", row_count: 2 },
  ]);
  expect(await write({ "20270104-062000123.csv": "I,x,Cy\n" })).toMatchObject([{ action: "BLOCK" }]);
});

const UUID = "0a1b2c3d-1b2c-4d3e-8f40-5a6b7c8d9e0f";

test.each([
  ["Delta", `c=DE/part-00000-${UUID}-c000.snappy.parquet`, "_delta_log/00000000000000000000.json"],
  ["Iceberg", `data/00000-0-${UUID}-00001.parquet`, `metadata/00001-${UUID}.metadata.json`],
  ["Hudi", `de/${UUID}-0_0-1-2_20270104060000123.parquet`, ".hoodie/hoodie.properties"],
])("none of a table in %s format is published, and its owners are told once", async (format, data, log) => {
  const { write, clean, emails, runs } = await table();
  for (const text of ["first", "second"]) await write({ [data]: text, [log]: text });
  expect([clean(), await runs()]).toEqual([[], []]);
  expect(emails().map(({ body }) => body)).toEqual([expect.stringContaining(format)]);
});

test("what is not data is ignored, or passed through as unchecked", async () => {
  const { write, clean, gate } = await table({}, { settings: { ignore: ["*.log"], passThrough: ["orders/*.pdf"] } });
  const runs = await write({ "a.log": "x", "a.csv.done": "", "a.ok": "", "terms.pdf": "%PDF-" });
  expect(runs).toMatchObject([{ file: "orders/terms.pdf", state: "published", row_count: null }]);
  expect((await getRun(gate, runs[0].run_id)).results).toMatchObject([{ id: "unchecked" }]);
  expect(clean()).toEqual(["terms.pdf"]);
});

test.each(Object.keys(PRODUCERS))("check, replay and backfill see a job of %s as one delivery", async (name) => {
  const files = jobOutput(name, 1, { bad: true });
  const contract = parseContract(contractFor(name));
  const dir = join(folderWith(files), name);
  const { gate, upload } = await testGate({ contracts: [contractFor(name)] });
  for (const [key, body] of Object.entries(files)) upload(key, body);
  const runs = [
    await checkFile(dir, { contract }),
    ...(await collect(replay(dir, { contract }))),
    ...(await collect(backfill(gate, gate.landing, ""))),
  ];
  expect(runs).toMatchObject(Array(3).fill({ action: "BLOCK", row_count: 6 }));
});
