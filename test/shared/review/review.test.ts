import { describe, expect, test } from "vitest";
import { parseContract } from "../../../shared/contract/parse.ts";
import { decode } from "../../../shared/ledger/codec.ts";
import { reviewAlert } from "../../../shared/review/bulk-decisions.ts";
import { reviewRun, setAlertState } from "../../../shared/review/decisions.ts";
import { purge } from "../../../shared/review/purge.ts";
import { getDataset, getRun, getStatus, listReviews, metricHistory } from "../../../shared/review/queries.ts";
import { deleteRule, saveRule } from "../../../shared/review/stored-rules.ts";
import { activate, suppress } from "../../../shared/review/suppress.ts";
import { DAY, MINUTE } from "../../../shared/util/time.ts";
import { today, useClock } from "../../support/clock.ts";
import { badOrders, ORDERS, orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();
const RELEASE = { type: "release", as_normal: false } as const;
const refusal = (kind, text) => ({ name: "Refusal", kind, message: expect.stringContaining(text) });

describe("a held file", () => {
  test("is released as the bytes that were judged, with who, when and why, and its alert resolves", async () => {
    const { gate, land, upload, alerts, events } = await testGate({ versioned: false });
    const judged = badOrders();
    const { run_id } = await land("orders/a.csv", judged);
    tick(MINUTE);
    upload("orders/a.csv", "not yet checked");
    const { run, queued } = await reviewRun(gate, run_id, RELEASE, SIGNATURE);
    expect(queued).toBe(false);
    expect(run).toMatchObject({ state: "released", action: "BLOCK" });
    expect(run.reviews).toMatchObject([{ type: "release", ...SIGNATURE, at: "2027-01-04T06:01:00.000Z" }]);
    expect(gate.clean.text("orders/a.csv")).toBe(judged);
    expect(await alerts()).toMatchObject([{ state: "resolved", held: 0 }]);
    expect(events.map(({ type }) => type)).toEqual(["blocked", "released"]);
    await expect(reviewRun(gate, run_id, RELEASE, SIGNATURE)).rejects.toMatchObject(refusal("conflict", "is released"));
  });

  test("is superseded by a newer version that passes, and then cannot be released over it", async () => {
    const { gate, land, alerts } = await testGate();
    const { run_id } = await land("orders/a.csv", badOrders());
    tick(MINUTE);
    const newer = orders();
    await land("orders/a.csv", newer);
    expect(await alerts()).toMatchObject([{ state: "resolved" }]);
    await expect(reviewRun(gate, run_id, RELEASE, SIGNATURE)).rejects.toMatchObject(refusal("conflict", "superseded"));
    expect(gate.clean.text("orders/a.csv")).toBe(newer);
  });

  test("is not released once its bytes have been changed everywhere", async () => {
    const { gate, land, upload } = await testGate({ versioned: false });
    const { run_id } = await land("orders/a.csv", badOrders());
    const copy = await gate.quarantine.head(`${run_id}/orders/a.csv`);
    await gate.quarantine.delete(copy.key, copy.versionId);
    gate.quarantine.write(copy.key, "edited");
    upload("orders/a.csv", "edited");
    await expect(reviewRun(gate, run_id, RELEASE, SIGNATURE)).rejects.toMatchObject(
      refusal("conflict", "changed or deleted"),
    );
    expect(gate.clean.keys()).toEqual([]);
  });

  test("that is rejected stays out, and its record outlives retention while its samples do not", async () => {
    const { gate, land, runs } = await testGate();
    const { run_id } = await land("orders/a.csv", badOrders());
    await land("orders/b.csv", orders());
    const { run } = await reviewRun(gate, run_id, { type: "reject" }, SIGNATURE);
    expect(run.results[0].samples).toHaveLength(2);
    expect(gate.landing.find("orders/a.csv").tags["weir-status"]).toBe("rejected");
    tick(500 * DAY);
    expect(await runs()).toMatchObject([{ run_id, state: "rejected" }]);
    expect((await getRun(gate, run_id)).results[0]).toMatchObject({ failed_rows: 2, samples: [] });
  });

  test("is checked again under today's contract", async () => {
    const { gate, land, drain, runs, alerts } = await testGate();
    const { run_id } = await land("orders/a.csv", badOrders());
    await reviewRun(gate, run_id, { type: "recheck" }, SIGNATURE);
    await drain();
    expect(await alerts()).toMatchObject([{ state: "open", files: 1, held: 1 }]);
    expect(gate.quarantine.keys()).toContain(`${run_id}/_failed_rows.parquet`);
    gate.contracts = [parseContract({ ...ORDERS, columns: {} })];
    await reviewRun(gate, run_id, { type: "recheck" }, SIGNATURE);
    await drain();
    expect(await runs()).toMatchObject([{ run_id, action: "PASS", state: "published" }]);
    expect(await alerts()).toMatchObject([{ state: "resolved" }]);
    expect(gate.quarantine.keys()).toEqual([`${run_id}/orders/a.csv`]);
  });

  test.each([0, 1])("that a recheck puts in another dataset leaves the old one its %i other runs", async (others) => {
    const { gate, land, drain } = await testGate();
    if (others) await land("orders/2027-01-01.csv", orders());
    const { run_id } = await land("orders/2027-01-02.csv", badOrders());
    gate.contracts = [parseContract({ dataset: "sales", match: "orders/**" })];
    await reviewRun(gate, run_id, { type: "recheck" }, SIGNATURE);
    await drain();
    const status = await getStatus(gate, { limit: 10 });
    expect(status).toMatchObject({ score: 100, dataset_count: others + 1 });
    expect(status.items.map(({ last_run, trend }) => [last_run.state, trend.length])).toEqual(
      Array(others + 1).fill(["published", 1]),
    );
  });

  test.each([
    [false, "BLOCK"],
    [true, "PASS"],
  ])("released with as_normal %s makes the next like it %s", async (as_normal, action) => {
    const { gate, land } = await testGate({ contracts: [] });
    const deliver = (rows) => {
      tick(DAY);
      return land(`orders/${today()}.csv`, orders(rows));
    };
    for (let day = 0; day < 16; day++) await deliver(500 + ((day * 7) % 20));
    await reviewRun(gate, (await deliver(100)).run_id, { type: "release", as_normal }, SIGNATURE);
    expect((await deliver(101)).action).toBe(action);
  });
});

test.each([3, 12])("an incident of %i held files is released as one, and cannot be resolved before", async (files) => {
  const { gate, land, alerts, drain } = await testGate();
  for (let file = 0; file < files; file++) await land(`orders/${file}.csv`, badOrders());
  const [{ alert_id, held }] = await alerts();
  expect(held).toBe(files);
  await expect(setAlertState(gate, alert_id, "resolved", SIGNATURE)).rejects.toMatchObject(
    refusal("conflict", "held files"),
  );
  expect(await setAlertState(gate, alert_id, "acknowledged", SIGNATURE)).toMatchObject({ state: "acknowledged" });
  expect(await reviewAlert(gate, alert_id, RELEASE, SIGNATURE)).toMatchObject({ files });
  await drain();
  expect(gate.clean.keys()).toHaveLength(files);
  expect(await alerts()).toMatchObject([{ state: "resolved" }]);
  expect((await listReviews(gate, { limit: 50 })).items).toHaveLength(files + 1);
});

describe("scores", () => {
  const failing = "is_not_null:id";
  async function threeBadDays() {
    const world = await testGate();
    for (const day of ["01", "02", "03"]) await world.land(`orders/2027-01-${day}.csv`, badOrders());
    return { ...world, perfect: async () => (await world.runs()).map(({ score }) => score === 100).reverse() };
  }

  test("follow a suppression from its date to its end, and come back on activation", async () => {
    const { gate, perfect, land } = await threeBadDays();
    await suppress(gate, "orders", { monitor: failing, from: "2027-01-02", until: "2027-01-02", ...SIGNATURE });
    expect(await perfect()).toEqual([false, true, false]);
    await suppress(gate, "orders", { monitor: failing, from: "2027-01-03", ...SIGNATURE });
    expect(await perfect()).toEqual([false, true, true]);
    await activate(gate, "orders", failing, SIGNATURE, { from: "2027-01-02", until: "2027-01-02" });
    expect(await perfect()).toEqual([false, false, true]);
    expect(await getStatus(gate, { limit: 10 })).toMatchObject({
      score: 100,
      dataset_count: 1,
      items: [{ score: 100 }],
    });
    expect((await land("orders/2027-01-04.csv", badOrders())).action).toBe("PASS");
    const { items } = await metricHistory(gate, failing, { dataset: "orders", limit: 3 });
    expect(items.map(({ state, observed }) => `${state} ${observed}`)).toEqual([
      "suppressed 2",
      "suppressed 2",
      "breaking 2",
    ]);

    await activate(gate, "orders", failing, SIGNATURE);
    expect(await perfect()).toEqual([false, false, false, false]);
    expect((await getStatus(gate, { limit: 10 })).score).toBeLessThan(100);
  });

  test("rise when one finding is passed, which releases nothing", async () => {
    const { gate, runs, perfect } = await threeBadDays();
    const [{ run_id }] = await runs();
    const { run } = await reviewRun(gate, run_id, { type: "pass_finding", finding: failing }, SIGNATURE);
    expect(run).toMatchObject({ state: "held", score: 100 });
    expect(await perfect()).toEqual([false, false, true]);
  });

  test("take a suppression of a rule or column that the latest file did not show, but not of a misspelt column", async () => {
    const { gate, land } = await threeBadDays();
    await land("orders/2027-01-04.csv", "");
    const period = { from: "2027-01-01", ...SIGNATURE };
    for (const monitor of [failing, "null_ratio:quantity"]) await suppress(gate, "orders", { monitor, ...period });
    await expect(suppress(gate, "orders", { monitor: "null_ratio:qty", ...period })).rejects.toMatchObject(
      refusal("invalid", '"qty"'),
    );
    expect((await getDataset(gate, "orders")).suppressions).toHaveLength(2);
  });

  test("refuse a suppression of what does not exist", async () => {
    const { gate } = await threeBadDays();
    const period = { from: "2027-01-01", ...SIGNATURE };
    await expect(suppress(gate, "orders", { monitor: "row_cuont", ...period })).rejects.toMatchObject(
      refusal("invalid", "row_count"),
    );
    await expect(suppress(gate, "orders", { monitor: "schema:quantity", ...period })).rejects.toMatchObject(
      refusal("invalid", "whole file"),
    );
    await expect(suppress(gate, "odrers", { monitor: "row_count", ...period })).rejects.toMatchObject(
      refusal("not_found", "odrers"),
    );
  });
});

describe("stored rules", () => {
  const rule = { rule_id: "small", check_type: "custom_sql", check_against_value: "quantity < 5", is_mandatory: true };

  test("add to the contract's until they are deactivated or deleted", async () => {
    const { gate, land } = await testGate();
    await saveRule(gate, "orders", rule, SIGNATURE);
    expect((await land("orders/1.csv", orders())).action).toBe("BLOCK");
    await saveRule(gate, "orders", { ...rule, is_active: false }, SIGNATURE);
    expect((await land("orders/2.csv", orders())).action).toBe("PASS");
    await deleteRule(gate, "orders", "small", SIGNATURE);
    expect((await getDataset(gate, "orders")).rules).toEqual([]);
  });

  test.each([
    [{ check_type: "custom_sqll" }, "invalid"],
    [{ check_against_value: "quantity <" }, "invalid"],
    [{ check_against_value: "quantity <", is_active: false }, "invalid"],
    [{ table_name: "customers" }, "invalid"],
    [{ rule_id: "is_not_null:id" }, "conflict"],
  ])("are not saved with %o", async (change, kind) => {
    const { gate } = await testGate();
    await expect(saveRule(gate, "orders", { ...rule, ...change }, SIGNATURE)).rejects.toMatchObject({ kind });
    expect((await getDataset(gate, "orders")).rules).toEqual([]);
  });
});

test("purge erases every copy and sample of a key, records it, and leaves other keys and the landed file", async () => {
  const { gate, land, runs, alerts, dynamo } = await testGate({
    contracts: [{ ...ORDERS, columns: { name: { values: ["a"] } } }],
  });
  await land("orders/a.csv", "name\na\n");
  await land("orders/a.csv.2.csv", "name\na\na\n");
  tick(MINUTE);
  const { run_id } = await land("orders/a.csv", "name\nsecret-value\n");
  const ledgerText = async () => JSON.stringify((await dynamo.scan()).map(({ doc }) => decode([doc])));
  expect(await ledgerText()).toContain("secret-value");

  expect(await purge(gate, "orders/a.csv", SIGNATURE)).toEqual({ runs: 2 });
  expect(await ledgerText()).not.toContain("secret-value");
  expect([gate.clean.copies("orders/a.csv"), gate.quarantine.keys(), gate.clean.keys()]).toEqual([
    0,
    [],
    ["orders/a.csv.2.csv"],
  ]);
  expect(gate.landing.copies("orders/a.csv")).toBe(2);
  expect(await runs({ state: "purged" })).toHaveLength(2);
  expect((await getRun(gate, run_id)).reviews).toMatchObject([{ type: "purge", ...SIGNATURE }]);
  expect(await alerts()).toMatchObject([{ state: "resolved" }]);
  await expect(purge(gate, "orders/job/part-0.csv", SIGNATURE)).rejects.toThrow('purge "orders/job/"');
  await expect(purge(gate, "orders/never.csv", SIGNATURE)).rejects.toMatchObject({ kind: "not_found" });
});
