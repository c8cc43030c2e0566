import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, expect, it } from "vitest";
import { land, textOf } from "../shared/storage/conformance.ts";
import { startGateway } from "./harness/gateway.ts";
import { deployStage } from "./harness/stage.ts";

const COMMAND = join(import.meta.dirname, "../../dist/cli/main.js");

// In observe mode, to show that the smoke test does not depend on it. moto runs no query, so Athena is left out.
const stage = await deployStage({ prefix: "in (new)/", mode: "observe", analytics: false });
const [gateway, check] = [await startGateway(stage), await stage.start("check")];
const folder = await mkdtemp(join(tmpdir(), "weir-commands-"));
afterAll(async () => {
  gateway.close();
  await Promise.all([stage.stop(), rm(folder, { recursive: true })]);
});
afterEach(() => expect(stage.proxy.violations.splice(0)).toEqual([]));

/** Runs the command with the stack's policy of this name, while the check function works. */
async function weir(policy: string, ...args: string[]) {
  let result: { status: number; stdout: string; stderr: string } | undefined;
  const options = { cwd: folder, env: stage.envOf(policy) };
  execFile(process.execPath, [COMMAND, ...args], options, (error, stdout, stderr) => {
    result = { status: Number(error?.code ?? 0), stdout, stderr };
  });
  while (!result) await Promise.all([stage.drain(check), sleep(200)]);
  return result;
}
const onStage = (policy: string, ...args: string[]) => weir(policy, ...args, "--stage", "test", "--json");
const lines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

it("passes the smoke test", async () => {
  const { status, stdout, stderr } = await onStage("Operate", "smoke");
  expect(lines(stdout).filter(({ ok }) => !ok)).toEqual([]);
  expect([status, lines(stdout).length, stderr]).toEqual([0, 8, ""]);
});

it("fails the smoke test at the step that is broken", async () => {
  stage.proxy.breaks = ({ action, resource }) =>
    action === "s3:PutObject" && resource.includes(stage.resources.watched[0].bucket);
  const { status, stdout } = await onStage("Operate", "smoke");
  stage.proxy.breaks = undefined;
  expect(status).toBe(1);
  expect(lines(stdout)).toMatchObject([{ ok: true }, { ok: false, error: "Access Denied" }]);
});

it("lets a reader look, and only a reviewer release, in the name that IAM gives", async () => {
  const [key, body] = ["in (new)/weir-smoke/held.csv", "id,note\n,no id\n"];
  const object = await land(stage.landing, key, body);
  await stage.drain(check);
  const runId = (await stage.landing.tags(object))["weir-run"];
  const release = ["release", runId, "--reason", "known gap"];

  expect((await onStage("Read", "runs", "--status", "held")).stdout).toContain(runId);
  expect(await onStage("Read", ...release)).toMatchObject({ status: 2, stderr: expect.stringContaining("403") });
  expect(await stage.clean.head(key)).toBeUndefined();

  expect(await onStage("Review", ...release)).toMatchObject({ status: 0 });
  expect(await textOf(stage.clean, key)).toBe(body);
  expect(await stage.landing.tags(object)).toMatchObject({ "weir-status": "passed" });
  expect(JSON.parse((await onStage("Read", "show", runId)).stdout).reviews).toMatchObject([
    { type: "release", by: "arn:aws:iam::123456789012:user/Review", reason: "known gap" },
  ]);
});

it("teaches a stage from local files, and signs a query with awkward characters", async () => {
  const dataset = "a b+c&d/é*";
  await writeFile(join(folder, "2026-12-01.csv"), "id\n1\n2\n");
  expect(await onStage("Operate", "backfill", folder, "--dataset", dataset)).toMatchObject({ status: 0 });
  const { items } = JSON.parse((await onStage("Read", "runs", "--dataset", dataset)).stdout);
  expect(items).toMatchObject([{ dataset, row_count: 2 }]);
});

it("checks a rule's SQL in the API's function before saving it", async () => {
  const add = async (check_against_value: string) => {
    const path = join(folder, ".rule.json");
    await writeFile(path, JSON.stringify({ rule_id: "r", check_type: "custom_sql", check_against_value }));
    return (await onStage("Review", "rules", "add", "orders", path)).status;
  };
  expect([await add("id >"), await add("id > 0")]).toEqual([2, 0]);
});

it("names a stage that is not deployed", async () => {
  expect(await weir("Read", "status", "--stage", "prod")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('No stage "prod" is deployed in us-east-1'),
  });
});
