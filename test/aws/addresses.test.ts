import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, expect, it } from "vitest";
import { COMMAND } from "../cli/weir.ts";
import { folderWith } from "../support/folders.ts";
import { startMoto } from "./moto.ts";

const CONTRACT = `rules:
  - { rule_id: total, check_type: control_total, column_name: n, check_against_value: { sidecar: "{stem}.ctl", field: total }, severity: Fatal }
  - { rule_id: known, check_type: referential_integrity, column_name: n, check_against_value: { reference: ../known.csv, column: n }, severity: Fatal }`;

const OBJECTS = {
  "in/known.csv": "n\n1\n2\n",
  "in/a b+c/2027-01-01.csv": "n\n1\n2\n",
  "in/a b+c/2027-01-01.ctl": "total=3\n",
  "in/a b+c/2027-01-02.csv": "n\n1\n9\n",
  "in/a b+c/2027-01-02.ctl": "total=10\n",
  "in/a b+c/2027-02-01.csv": "n\n2\n",
  "in/a b+c/2027-02-01.ctl": "total=5\n",
  "in/a b+c_old/2027-01-01.csv": "other\nx\n",
  "in/sales/dt=2027-01-04/part-00000.csv": "n\n1\n",
  "in/sales/dt=2027-01-04/part-00001.csv": "n\n2\n",
  "in/sales/dt=2027-01-04/_SUCCESS": "",
};

const moto = await startMoto();
afterAll(moto.stop);
const client = new S3Client(moto.config);
await client.send(new CreateBucketCommand({ Bucket: "lake" }));
for (const [Key, Body] of Object.entries({ ...OBJECTS, "in/sales/": "" })) {
  await client.send(new PutObjectCommand({ Bucket: "lake", Key, Body: Buffer.from(Body) }));
}

/** Runs the command in a folder that holds `files`, and checks that it leaves no download behind. */
async function weir(args, files = {}) {
  const cwd = folderWith({ "contracts/c.yaml": CONTRACT, "contracts/none.yaml": "{}", ...files });
  const TMPDIR = folderWith({});
  const env = { ...process.env, ...moto.env, TMPDIR };
  const outcome = await new Promise((resolve) =>
    execFile(process.execPath, [COMMAND, ...args], { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
  expect(readdirSync(TMPDIR)).toEqual([]);
  return outcome;
}

const verdicts = ({ stdout, stderr }) =>
  (stdout || stderr)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .map(({ file, dataset, action, row_count, results }) => ({
      file,
      dataset,
      action,
      row_count,
      failed: results.filter(({ state }) => state === "breaking" || state === "error").map(({ id }) => id),
    }));

it.each([
  ["check", "in/a b+c/2027-01-01.csv", [[]]],
  ["check", "in/a b+c", [[], ["known"], ["total"]]],
  ["replay", "in/a b+c/", [[], ["known"], ["total"]]],
])("%s of %s finds sidecars and references, and judges as it does on disk", async (command, key, failed) => {
  const options = ["--contract", "contracts/c.yaml", "--json"];
  const inBucket = verdicts(await weir([command, `s3://lake/${key}`, ...options]));
  expect(inBucket.map((verdict) => verdict.failed)).toEqual(failed);
  expect(inBucket).toEqual(verdicts(await weir([command, key, ...options], OBJECTS)));
});

it("checks the parts under a prefix as one delivery", async () => {
  expect(verdicts(await weir(["check", "s3://lake/in/sales", "--json"]))).toMatchObject([
    { file: "in/sales/dt=2027-01-04/", dataset: "in/sales", row_count: 2 },
  ]);
});

it("compares two contracts on the objects whose names begin alike", async () => {
  const contracts = ["--contract", "contracts/c.yaml", "--against", "contracts/none.yaml"];
  expect(await weir(["replay", "s3://lake/in/a b+c/2027-01", ...contracts])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(
      /^\w+ -> BLOCK {2}2027-01-02.csv.*-> no run {2}2027-01-02.ctl.*4 files: 3 changed, 1 newly blocked/s,
    ),
  });
});

it.each([
  ["in/known.csv", "known"],
  ["in/sales", "sales"],
])("drafts a contract from %s", async (key, dataset) => {
  const { stdout } = await weir(["init", `s3://lake/${key}`, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ dataset, columns: { n: { type: "integer" } } });
});

it.each([
  ["check s3://lake/in/known.cs", "s3://lake/in/known.cs: no such object or prefix"],
  ["check s3://absent/a.csv", "s3://absent/a.csv: The specified bucket does not exist"],
  ["replay s3://lake/in/known.csv", "is an object, not a prefix"],
  ["init s3://", "has no bucket"],
])("exits with 2 on `weir %s`", async (line, message) => {
  expect(await weir(line.split(" "))).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});
