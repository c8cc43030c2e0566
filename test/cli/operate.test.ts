import { existsSync, readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { folderWith, writeFiles } from "../support/folders.ts";
import { serving, weir, weirJson } from "./weir.ts";

const CONTRACT = `columns: { id: { unique: "\${keyed}" } }`;
const repeated = (id) => `id\n${id}\n${id}\n`;

it("takes held files from weir dev's alert to a decision, while it runs and after", { timeout: 180_000 }, async () => {
  const dir = folderWith({ "contracts/orders.yaml": CONTRACT });
  const dev = await serving(dir, "dev --var keyed=true");
  writeFiles(`${dir}/landing/orders`, {
    "1.csv": repeated(1),
    "2.csv": repeated(2),
    "3.csv": repeated(3),
    "4.csv": "id\n4\n",
  });
  await dev.prints(/(?:^(?:BLOCK|PASS ) {2}orders[\s\S]*){4}/m);

  // The command in the alert works as printed.
  const [, command, runId] = await dev.prints(/^ +weir (release (\w+) .*)$/m);
  expect(await weir(dir, command)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Released orders\/\d.csv/),
  });
  const released = await dev.get(`/monitors/runs/${runId}`);
  expect(readFileSync(`${dir}/clean/${released.file}`, "utf8")).toBe(
    readFileSync(`${dir}/landing/${released.file}`, "utf8"),
  );
  expect(await dev.stop()).toMatchObject({ status: 0, stderr: "" });

  const held = await weirJson(dir, "runs --status held --action BLOCK");
  expect(held.items).toHaveLength(2);
  const [first, second] = held.items;
  expect((await weir(dir, `reject ${first.run_id} --reason`, "sent twice")).stdout).toContain("now rejected");
  expect((await weir(dir, `show ${first.run_id}`)).stdout).toMatch(/^BLOCK.*is_unique:id.*rejected.*sent twice/s);
  expect((await weir(dir, `ack ${second.alert_id}`)).stdout).toContain("is acknowledged");
  expect((await weir(dir, `resolve ${second.alert_id}`)).stderr).toContain("still has held files");
  expect(await weirJson(dir, "redrive")).toEqual({ files: 0 });

  writeFiles(dir, { "contracts/orders.yaml": "columns: { id: integer }" });
  expect((await weir(dir, `recheck --alert ${second.alert_id}`)).stdout).toBe("Rechecked 1 file\n");
  expect([first, second].map(({ file }) => existsSync(`${dir}/clean/${file}`))).toEqual([false, true]);
  expect((await weir(dir, "alerts")).stdout).toBe("No alerts.\n");
  expect((await weir(dir, "alerts", "--status", "all")).stdout).toMatch("resolved");

  expect(await weirJson(dir, `purge ${second.file}`)).toEqual({ runs: 1 });
  expect(existsSync(`${dir}/clean/${second.file}`)).toBe(false);
  expect(await weir(dir, "show 0123456789")).toMatchObject({ status: 2, stdout: "" });
});

it("keeps rules and suppressions that the next check obeys", { timeout: 180_000 }, async () => {
  const dir = folderWith({ "ages.csv": "age\n17\n40\n" });
  const action = async () => (await weirJson(dir, "check ages.csv --state .")).action;
  const rule = "{ rule_id: adult, check_type: value_in_range, column_name: age, check_against_value: [18, 99] }";
  const unknown = expect.stringContaining('No file of "ages" has been judged yet');
  expect(await weir(dir, "rules add ages --state .", rule)).toMatchObject({ status: 0, stderr: unknown });
  expect((await weir(dir, "rules add ages", rule)).stderr).toContain("already");
  await weir(dir, "rules edit ages adult", '{"is_mandatory": true}');
  const { run_id, action: verdict } = await weirJson(dir, "check ages.csv --state .");
  expect(verdict).toBe("BLOCK");
  expect((await weir(dir, `pass ${run_id} adult`)).stdout).toMatch(/^Passed adult of ages.csv.*score 100/);
  expect(await action()).toBe("BLOCK");

  expect(await weirJson(dir, "suppress ages adult --from 2020-01-01")).toMatchObject({ monitor: "adult" });
  expect((await weir(dir, "status")).stdout).toMatch(/^Score 100 over 1 dataset/);
  expect((await weir(dir, "suppress ages adult")).stdout).toBe(
    "Suppressed adult on ages from the latest file's date\n",
  );
  await weir(dir, "activate ages adult");
  expect((await weir(dir, "rules deactivate ages adult")).stdout).toMatch(/adult +no +value_in_range/);
  expect(await action()).toBe("PASS");
  await weir(dir, "rules delete ages adult");
  expect((await weirJson(dir, "rules list ages")).items).toEqual([]);
});

it("runs the demo twice, and never in a folder of other files", { timeout: 180_000 }, async () => {
  const dir = folderWith({ "notes.txt": "" });
  for (const learns of [true, false]) {
    const demo = await serving(dir, "demo --days 2");
    const { items } = await demo.get("/monitors/runs");
    const { stdout } = await demo.stop();
    expect(items).toHaveLength(3 * 2 + 2);
    expect(stdout).toMatch(/PASS {3}payments.*demo's clean\/payments.*BLOCK {2}orders.*demo's quarantine/s);
    expect(stdout.startsWith("Learning")).toBe(learns);
  }
  expect((await weir(dir, "demo --dir .")).stderr).toContain("holds other files");
});
