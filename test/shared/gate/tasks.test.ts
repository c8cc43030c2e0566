import { describe, expect, test } from "vitest";
import { redrive } from "../../../shared/review/bulk-decisions.ts";
import { getRun } from "../../../shared/review/queries.ts";
import { sweep } from "../../../shared/sweeps/sweep.ts";
import { DAY, MINUTE, SECOND } from "../../../shared/util/time.ts";
import { handleDeadLetter, handleTask } from "../../../shared/worker/tasks.ts";
import { today, useClock } from "../../support/clock.ts";
import { dieWhileJudging } from "../../support/crash.ts";
import { badOrders, ORDERS, orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();
const denied = () =>
  Promise.reject(Object.assign(new Error("no s3:PutObject"), { name: "AccessDenied", $metadata: {} }));

describe("a landed file", () => {
  test("that passes is copied under its key, tagged and announced to downstream jobs", async () => {
    const { gate, land, events, notices } = await testGate();
    const text = orders();
    const run = await land("orders/2027-01-04.csv", text);
    expect(run).toMatchObject({ action: "PASS", state: "published", dataset: "orders", row_count: 20, score: 100 });
    expect(gate.clean.text("orders/2027-01-04.csv")).toBe(text);
    expect(gate.landing.find(run.file).tags).toEqual({
      "weir-status": "passed",
      "weir-action": "PASS",
      "weir-run": run.run_id,
    });
    expect(events).toMatchObject([{ type: "passed", location: "s3://clean/orders/2027-01-04.csv" }]);
    expect(notices).toEqual([]);
  });

  test("that breaks a mandatory rule is quarantined with its failed rows", async () => {
    const { gate, land, events } = await testGate();
    const { run_id, ...run } = await land("orders/2027-01-04.csv", badOrders());
    expect(run).toMatchObject({ action: "BLOCK", batch_status: "FAIL", state: "held" });
    expect(gate.clean.keys()).toEqual([]);
    expect(gate.quarantine.keys()).toEqual([
      `${run_id}/_failed_rows.csv`,
      `${run_id}/_failed_rows.parquet`,
      `${run_id}/orders/2027-01-04.csv`,
    ]);
    expect(events).toMatchObject([{ type: "blocked" }]);
  });

  test("that warns is published, but not announced as passed", async () => {
    const { gate, land, events, emails } = await testGate({
      contracts: [{ ...ORDERS, columns: { id: { required: true, severity: "Error" } } }],
    });
    expect(await land("orders/a.csv", badOrders())).toMatchObject({ action: "WARN", state: "published" });
    expect(gate.clean.keys()).toEqual(["orders/a.csv"]);
    expect(events).toMatchObject([{ type: "warned" }]);
    expect(emails()).toHaveLength(1);
  });

  test("that cannot be read is held, whatever the contract's actions say", async () => {
    const { land } = await testGate({ contracts: [{ ...ORDERS, actions: { CRITICAL: "PASS", HIGH: "PASS" } }] });
    const run = await land("orders/a.parquet", "PAR1 cut short");
    expect(run).toMatchObject({ action: "BLOCK", state: "held", row_count: null });
    expect(run.headline).toMatch(/parquet/i);
  });

  test("is published in observe mode, with what would have happened on record", async () => {
    const { gate, land, emails } = await testGate({ settings: { mode: "observe" } });
    expect(await land("orders/a.csv", badOrders())).toMatchObject({
      action: "BLOCK",
      mode: "observe",
      state: "published",
    });
    expect(gate.clean.keys()).toEqual(["orders/a.csv"]);
    expect(gate.quarantine.keys()).toEqual([expect.stringMatching(/^\w+\/_failed_rows.csv$/)]);
    expect(emails()[0].body).toContain("would have been held");
  });

  test("that two contracts claim is held with that reason", async () => {
    const { land } = await testGate({ contracts: [ORDERS, { ...ORDERS, dataset: "sales" }] });
    expect(await land("orders/a.csv", orders())).toMatchObject({
      state: "held",
      headline: expect.stringContaining("both claim"),
    });
  });

  test("over the size limit is held when there is no remote engine, and goes to it when there is", async () => {
    const { gate, land, drain, runs } = await testGate({ settings: { maxLocalBytes: 10 } });
    expect((await land("orders/a.csv", orders())).headline).toContain("size limit of 10");
    const measurement = { rowCount: 20, columns: [], results: [] };
    Object.assign(gate, {
      remote: async ({ progress }) => (progress === "started" ? { measurement } : { progress: "started" }),
    });
    expect(await land("big/b.csv", orders())).toBeUndefined();
    tick(MINUTE);
    await drain();
    expect(await runs({ dataset: "big/b" })).toMatchObject([{ state: "published", row_count: 20 }]);
  });
});

test("a steady feed that drops to a tenth is blocked and alerted, and its next normal file passes", async () => {
  const { land, emails } = await testGate({ contracts: [] });
  const deliver = (rows) => {
    tick(DAY);
    return land(`in/orders_${today()}.csv`, orders(rows));
  };
  for (let day = 0; day < 16; day++) expect((await deliver(500 + ((day * 7) % 20))).action).toBe("PASS");
  expect(await deliver(50)).toMatchObject({ action: "BLOCK", state: "held" });
  expect(emails().map(({ subject }) => subject)).toEqual([
    expect.stringMatching(/^\[Weir qa\] BLOCK in\/orders: .*50/),
  ]);
  expect(await deliver(510)).toMatchObject({ action: "PASS", state: "published" });
});

describe("what is not data", () => {
  test.each(["orders/", "orders/_tmp/a.csv", "orders/.a.csv.crc", "orders_$folder$", "_logs/_SUCCESS"])(
    "%s is ignored",
    async (key) => {
      const { land, gate } = await testGate();
      expect(await land(key, orders())).toBeUndefined();
      expect(gate.clean.keys()).toEqual([]);
    },
  );

  test("a PDF is recorded as skipped, unless a contract matches it", async () => {
    const { land, gate, notices } = await testGate();
    expect(await land("docs/a.pdf", "%PDF-1.7")).toMatchObject({ state: "skipped" });
    expect(notices).toEqual([]);
    expect(await land("orders/a.pdf", "%PDF-1.7\n\0\0")).toMatchObject({ state: "held" });
    expect(gate.clean.keys()).toEqual([]);
  });

  test("only keys under the prefix are looked at, even if the prefix looks hidden", async () => {
    const { land } = await testGate({ settings: { prefixes: ["_inbox/"] } });
    expect(await land("other/a.csv", orders())).toBeUndefined();
    expect(await land("_inbox/a.csv", orders())).toMatchObject({ state: "published" });
  });
});

describe("events", () => {
  test("repeated and out of order give one run and one copy each, and the newest version stays", async () => {
    const { gate, upload, runs } = await testGate();
    const newest = orders();
    const events = [upload("orders/a.csv", orders()), upload("orders/a.csv", newest)];
    for (const index of [1, 0, 1, 0]) await handleTask(gate, events[index]);
    expect((await runs()).map(({ state }) => state).sort()).toEqual(["published", "superseded"]);
    expect(gate.clean.text("orders/a.csv")).toBe(newest);
    expect(gate.clean.copies("orders/a.csv")).toBe(1);
  });

  test("for a version that was erased give a run that says so", async () => {
    const { gate, upload, runs } = await testGate();
    const event = upload("orders/a.csv", orders());
    await gate.landing.delete(event.key, event.versionId);
    await handleTask(gate, event);
    expect(await runs()).toMatchObject([{ state: "gone" }]);
  });

  test("that were lost are made up by the sweep, but not for files from before Weir or older than its memory", async () => {
    const { gate, upload, drain, runs } = await testGate({ settings: { historyRetentionDays: 2 } });
    upload("orders/before.csv", orders());
    tick(MINUTE);
    await sweep(gate);
    upload("orders/forgotten.csv", orders());
    tick(3 * DAY);
    upload("orders/lost.csv", orders());
    tick(20 * MINUTE);
    await sweep(gate);
    await drain();
    expect((await runs()).map(({ file }) => file)).toEqual(["orders/lost.csv"]);
  });
});

describe("when Weir itself fails", () => {
  test("a dead letter is held and alerted with the error, and redrive publishes it under the same run", async () => {
    const { gate, upload, runs, emails, alerts, drain } = await testGate();
    const { copyFrom } = gate.clean;
    gate.clean.copyFrom = denied;
    const event = upload("orders/a.csv", orders());
    await expect(handleTask(gate, event)).rejects.toThrow("no s3:PutObject");
    await handleDeadLetter(gate, event);
    const [held] = await runs();
    expect(held).toMatchObject({ action: "BLOCK", state: "held" });
    expect(emails()[0].body).toContain("AccessDenied: no s3:PutObject");

    gate.clean.copyFrom = copyFrom;
    expect(await redrive(gate, SIGNATURE)).toEqual({ files: 1 });
    await drain();
    expect(await runs()).toMatchObject([{ run_id: held.run_id, action: "PASS", state: "published" }]);
    expect(await alerts()).toMatchObject([{ state: "resolved" }]);
  });

  test("a file that Weir may not even look at is alerted, and found after a redrive however late", async () => {
    const { gate, upload, runs, emails, drain } = await testGate();
    const { head } = gate.landing;
    await sweep(gate);
    gate.landing.head = denied;
    await handleDeadLetter(gate, upload("orders/a.csv", orders()));
    expect(emails()[0].body).toContain("orders/a.csv: AccessDenied");
    tick(7 * DAY);
    for (let pass = 0; pass < 2; pass++) await sweep({ ...gate, enqueue: async () => {} });
    gate.landing.head = head;
    await redrive(gate, SIGNATURE);
    await sweep(gate);
    await drain();
    expect(await runs()).toMatchObject([{ state: "published", file: "orders/a.csv" }]);
  });

  test("a failure after publishing is alerted without calling the file held, and mended by the sweep", async () => {
    const { gate, upload, runs, emails, events, drain } = await testGate();
    const { emit } = gate;
    gate.emit = denied;
    await handleDeadLetter(gate, upload("orders/a.csv", orders()));
    expect(await runs()).toMatchObject([{ action: "PASS", state: "published" }]);
    expect(emails()[0].body).toContain("could not finish its work on orders/a.csv");
    gate.emit = emit;
    tick(30 * MINUTE);
    await sweep(gate);
    await drain();
    expect(events).toMatchObject([{ type: "passed" }]);
  });

  test.each(["tag", "onRun"])("an event goes out once, however often %s is denied beside it", async (failing) => {
    const { gate, upload, events } = await testGate();
    (failing === "tag" ? gate.landing : gate)[failing] = denied;
    const event = upload("orders/a.csv", orders());
    for (let attempt = 0; attempt < 3; attempt++) await expect(handleTask(gate, event)).rejects.toThrow("no s3");
    await handleDeadLetter(gate, event);
    expect(events).toMatchObject([{ type: "passed" }]);
  });

  test("a file that was counted, and then replaced before its retry, still enters the history", async () => {
    const { gate, upload, land, dynamo, runs } = await testGate();
    await land("orders/first.csv", orders());
    const event = upload("orders/a.csv", orders());
    const { count } = gate.ledger;
    await new Promise((died) => {
      const countAndDie = (...given) => count(...given).then(() => new Promise(() => died(undefined)));
      handleTask({ ...gate, ledger: { ...gate.ledger, count: countAndDie } }, event);
    });
    tick(16 * MINUTE);
    await land("orders/a.csv", orders());
    await handleTask(gate, event);
    const items = await dynamo.scan();
    const observations = items.filter(({ pk, sk }) => pk.S.startsWith("HISTORY#") && sk.S < "~");
    expect(observations).toHaveLength(Number(items.find((item) => item.count_files).count_files.N));
    expect(await runs({ state: "superseded" })).toHaveLength(1);
  });

  test("a file that keeps killing its worker is blocked with that reason", async () => {
    const { gate, upload, runs } = await testGate();
    const event = upload("orders/a.csv", orders());
    for (let death = 0; death < 3; death++) {
      await dieWhileJudging(gate, (dying) => handleTask(dying, event));
      await expect(handleTask(gate, event)).rejects.toMatchObject({ name: "Busy" });
      tick(16 * MINUTE);
    }
    await handleTask(gate, event);
    expect(await runs()).toMatchObject([{ state: "held", headline: expect.stringContaining("memory or time") }]);
  });
});

describe("part files", () => {
  const job = ({ upload }, name, texts) =>
    texts.map((text, part) => upload(`orders/day=1/part-0000${part}-${name}.csv`, text));

  test("are one delivery at _SUCCESS, and a passing rerun replaces them", async () => {
    const world = await testGate();
    const { gate, land, runs } = world;
    for (const event of job(world, "a", [orders(), orders(), orders()])) await handleTask(gate, event);
    tick(5 * SECOND);
    expect(await runs()).toEqual([]);
    expect(await land("orders/day=1/_SUCCESS", "")).toMatchObject({
      file: "orders/day=1/",
      row_count: 60,
      state: "published",
    });

    for (const key of gate.landing.keys()) await gate.landing.delete(key);
    job(world, "b", [orders(30), orders(30)]);
    tick(5 * SECOND);
    await land("orders/_SUCCESS", "");
    expect(gate.clean.keys("orders/day=1/").map((key) => key.slice(13))).toEqual([
      "_SUCCESS",
      "part-00000-b.csv",
      "part-00001-b.csv",
    ]);
    tick(DAY);
    await world.drain();
    expect(await runs()).toHaveLength(2);
  });

  test("that were published are not replaced by what is left when the landing folder is cleared up", async () => {
    const world = await testGate();
    const [first] = job(world, "a", [orders(), orders(), orders()]);
    tick(5 * SECOND);
    await world.land("orders/day=1/_SUCCESS", "");
    await world.gate.landing.delete(first.key);
    tick(DAY);
    await handleTask(world.gate, { type: "folder", folder: "orders/day=1/" });
    expect(await world.runs()).toMatchObject([{ row_count: 60 }]);
    expect(world.gate.clean.keys()).toContain(first.key);
  });

  test("with only an older marker wait for the quiet period, and one bad part holds them all", async () => {
    const world = await testGate();
    await world.land("orders/day=1/_SUCCESS", "");
    tick(MINUTE);
    for (const event of job(world, "a", [orders(), badOrders()])) await handleTask(world.gate, event);
    tick(9 * MINUTE);
    await world.drain();
    expect(await world.runs()).toEqual([]);
    tick(MINUTE);
    await world.drain();
    expect(await world.runs()).toMatchObject([{ state: "held", row_count: 40 }]);
    expect(world.gate.clean.keys()).toEqual([]);
  });
});

describe("companions", () => {
  const withRule = (rule) =>
    testGate({ contracts: [{ ...ORDERS, rules: [{ rule_id: "rule", is_mandatory: true, ...rule }] }] });
  const count = {
    check_type: "control_count",
    check_against_value: { sidecar: "{stem}.json", field: "rows", grace: "10m" },
  };

  test("a file waits for its sidecar, which is not judged as data", async () => {
    const { land, drain, runs, gate } = await withRule(count);
    expect(await land("orders/a.csv", orders())).toBeUndefined();
    expect(await land("orders/a.json", '{"rows": 20}')).toMatchObject({ state: "skipped" });
    tick(MINUTE);
    await drain();
    expect(await runs({ state: "published" })).toMatchObject([{ file: "orders/a.csv", action: "PASS" }]);
    await land("customers/a.json", '{"id": 1}');
    expect(gate.clean.keys()).toEqual(["customers/a.json", "orders/a.csv"]);
  });

  test("a sidecar that never comes holds the file after the grace period", async () => {
    const { land, drain, runs, gate } = await withRule(count);
    await land("orders/a.csv", orders());
    tick(11 * MINUTE);
    await drain();
    const [{ run_id }] = await runs({ state: "held" });
    expect((await getRun(gate, run_id)).results[0]).toMatchObject({ id: "rule", state: "error" });
  });

  test("a file that fails against yesterday's reference waits for today's", async () => {
    const { land, drain, runs } = await withRule({
      check_type: "referential_integrity",
      column_name: "id",
      check_against_value: { dataset: "customers", column: "id", grace: "10m" },
    });
    await land("customers/2027-01-04.csv", "id\n1\n");
    tick(DAY);
    expect(await land("orders/2027-01-05.csv", "id\n1\n2\n")).toBeUndefined();
    tick(MINUTE);
    await land("customers/2027-01-05.csv", "id\n1\n2\n");
    tick(MINUTE);
    await drain();
    expect(await runs({ dataset: "orders" })).toMatchObject([{ action: "PASS" }]);
  });
});
