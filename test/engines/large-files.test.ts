import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test, vi } from "vitest";
import { smokeAthena } from "../../cli/commands/smoke.ts";
import { localApi } from "../../cli/targets/local-api.ts";
import { apiClient } from "../../shared/api/client.ts";
import { parseContract } from "../../shared/contract/parse.ts";
import { openLocal } from "../../shared/local/open.ts";
import { ObjectGone } from "../../shared/model/object-store.ts";
import { listRuns } from "../../shared/review/queries.ts";
import { handleTask } from "../../shared/worker/tasks.ts";
import { queryFile, rule, textFile } from "../shared/measure/measuring.ts";
import {
  athena,
  finish,
  keysIn,
  landed,
  landing,
  measureRemotely,
  onTrino,
  remote,
  root,
  staging,
} from "./support/remote.ts";

afterEach(async () => {
  athena.limits.bytesScanned = Number.POSITIVE_INFINITY;
  await athena.idle();
  expect(await keysIn(staging)).toEqual([]);
  expect((await onTrino("show tables")).rows).toEqual([]);
});

const heldFor = (reason) => ({
  rowCount: null,
  results: [{ kind: "file", severity: "CRITICAL", state: "breaking", message: expect.stringMatching(reason) }],
});

test("the gate sends a large file to Athena by itself, and acts on the verdict", async () => {
  const local = await openLocal(join(root, "gate"), { settings: { maxLocalBytes: 10, pollInterval: 200 } });
  const gate = Object.assign(local.gate, { remote });
  const texts = { "good/a.csv": "id,amount\n1,2.5\n2,\n", "bad/a.csv": 'id,note\n1,"two\nlines"\n' };
  try {
    for (const [key, text] of Object.entries(texts)) {
      await gate.landing.put(key, text);
      await handleTask(gate, { type: "landed", key });
    }
    const runs = async () => (await listRuns(gate, { limit: 10 })).items;
    await vi.waitFor(async () => expect(await runs()).toHaveLength(2), { timeout: 300_000, interval: 500 });
    await local.idle();
    expect((await runs()).sort((a, b) => a.file.localeCompare(b.file))).toMatchObject([
      {
        state: "held",
        action: "BLOCK",
        headline: expect.stringMatching(/Athena cannot read .* line break inside quotes/),
      },
      { state: "published", action: "PASS", row_count: 2 },
    ]);
    expect(await keysIn(gate.clean)).toEqual(["good/a.csv"]);
    expect(readFileSync(join(gate.clean.location, "good/a.csv"), "utf8")).toBe(texts["good/a.csv"]);
  } finally {
    await local.close();
  }
});

test("the smoke test sends its file to Athena, and reports what Athena refuses", async () => {
  const local = await openLocal(join(root, "smoke"), { settings: { pollInterval: 200 } });
  const { gate } = local;
  const tags = new Map();
  const put = gate.landing.put;
  Object.assign(gate, { remote, contracts: [parseContract({ dataset: "weir-smoke", match: "weir-smoke/*" })] });
  // A folder sends no events and keeps no tags, as a bucket does.
  Object.assign(gate.landing, {
    put: (key, body) => put(key, body).then(() => gate.enqueue({ type: "landed", key })),
    tag: async ({ key }, added) => void tags.set(key, added),
    tags: async ({ key }) => tags.get(key) ?? {},
  });
  try {
    const before = athena.queries.size;
    await smokeAthena(gate, apiClient(localApi(gate)));
    expect(athena.queries.size).toBeGreaterThan(before);
    athena.limits.bytesScanned = 1;
    await expect(smokeAthena(gate, apiClient(localApi(gate)))).rejects.toThrow(/held .* cap on bytes scanned/);
  } finally {
    await local.close();
  }
});

test("the measurement is of the pinned bytes, whatever lands beside or over them", async () => {
  const request = await landed(textFile("id\n1\n2\n"));
  const { progress } = await remote(request);
  await landing.put(request.files[0].key, "id\n1\n2\n3\n");
  await landing.put(`${request.files[0].key}.old`, "id\n4\n");
  expect(await finish({ ...request, progress })).toMatchObject({ rowCount: 2 });
  await expect(remote(request)).rejects.toThrow(ObjectGone);
});

test("gzip parts are one table; a copy that expires and a full quota only cost time", async () => {
  const parts = [
    textFile(gzipSync("id\n1\n2\n"), "part-0.csv.gz"),
    textFile("", "part-1.csv"),
    textFile("id\n2\n", "part-2.csv"),
  ];
  const request = await landed(parts, [rule("key", "is_unique", "id")]);
  athena.refuse("StartQueryExecution", ...Array(3).fill("TooManyRequestsException"));
  const { progress } = await remote(request);
  await staging.delete((await keysIn(staging))[0]);
  expect(await finish({ ...request, progress })).toMatchObject({ rowCount: 3, results: [{ failed_rows: 1 }] });
});

test("a rule that Athena cannot run is an error, and the others still run", async () => {
  const { results } = await measureRemotely(textFile("a,b\n1,secret\n"), [
    rule("foreign", "custom_sql", null, "list_contains([1], a)"),
    rule("failing", "custom_sql", null, "cast(b as integer) > 0"),
    rule("fine", "is_not_null", "a"),
  ]);
  expect(results.map(({ state }) => state)).toEqual(["error", "error", "passing"]);
  expect(results[0].message).toContain("Athena cannot run list_contains()");
  expect(JSON.stringify(results)).not.toContain("secret");
});

test("a query that Athena calls retryable is sent again", async () => {
  const request = await landed(textFile("id\n1\n"));
  const created = await remote(request);
  await athena.idle();
  const { progress } = await remote({ ...request, progress: created.progress });
  await athena.idle();
  const audit = [...athena.queries.values()].at(-1);
  audit.status = { State: "FAILED", AthenaError: { ErrorCategory: 1, Retryable: true } };
  expect(await finish({ ...request, progress })).toMatchObject({ rowCount: 1 });
  expect([...athena.queries.values()].filter(({ sql }) => sql === audit.sql)).toHaveLength(2);
});

test("a query past the workgroup's cap holds the file", async () => {
  athena.limits.bytesScanned = 1;
  expect(await measureRemotely(textFile("a,b\n1,2\n"))).toMatchObject(heldFor(/cap on bytes scanned/));
});

const rows = "a,b\n".concat("1,x\n".repeat(100));

test.each([
  ["a short row", `${rows}3\n`, /1 line has more or fewer fields/],
  ["an open quote", `${rows}3,"x\n`, /quote that is not closed/],
  ["Latin-1 past the head", Buffer.from(`a,b\n${"1,x\n".repeat(300_000)}3,\xe9\n`, "latin1"), /not UTF-8/],
  ["a control byte", `${rows}3,x\x01y\n`, /U\+0001/],
  ["its header again", `${rows}a,b\n`, /header again/],
  ["backslash escapes", 'a,b\n1,"x \\" y"\n2,"x \\", y"\n', /escaped other than by doubling/],
])("a CSV with %s is held with that reason", async (_, text, reason) => {
  expect(await measureRemotely(textFile(text))).toMatchObject(heldFor(reason));
});

test("what else Athena cannot read is held with its reason", async () => {
  const cut = gzipSync(`a,b\n${Array.from({ length: 5000 }, (_, index) => `${index},x\n`).join("")}`).subarray(0, -200);
  const refusals = [
    [textFile(cut, "data.csv.gz"), /could not be checked on Athena/],
    [textFile("Obj\x01", "data.avro"), /but it is Avro/],
    [textFile("PAR1 cut short", "data.parquet"), /footer is missing/],
    [await queryFile("select 1::ubigint as big"), /column big faithfully: its type is UBIGINT/],
    [[textFile("a,b\n1,x\n", "part-0.csv"), textFile("b,a\nx,1\n", "part-1.csv")], /other columns/],
  ];
  for (const [files, reason] of refusals) expect(await measureRemotely(files)).toMatchObject(heldFor(reason));
});
