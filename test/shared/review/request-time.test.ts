import { expect, test, vi } from "vitest";
import { apiClient } from "../../../shared/api/client.ts";
import { parseRule } from "../../../shared/contract/parse.ts";
import { reviewAlert } from "../../../shared/review/bulk-decisions.ts";
import { reviewRun } from "../../../shared/review/decisions.ts";
import { purge } from "../../../shared/review/purge.ts";
import { getRun } from "../../../shared/review/queries.ts";
import { tryRule } from "../../../shared/review/try-rule.ts";
import { MINUTE } from "../../../shared/util/time.ts";
import { handleDeadLetter, handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { badOrders, ORDERS, orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();
const RELEASE = { type: "release", as_normal: false } as const;
const MIB = 1024 ** 2;

/** Makes a store say that each of its objects has this size. */
function inflate(store, size) {
  const { head } = store;
  store.head = async (...where) => {
    const object = await head(...where);
    return object && { ...object, size };
  };
}

async function landJob({ land, upload, drain, runs }, texts, job = "a") {
  tick(MINUTE);
  for (const [index, text] of texts.entries()) upload(`orders/day/part-0000${index}-${job}.csv`, text);
  await land("orders/day/_SUCCESS", "");
  tick(15 * MINUTE);
  await drain();
  return (await runs())[0];
}

test("files that are each small enough to release within a request are queued if together they are not", async () => {
  const { gate, land, drain } = await testGate();
  inflate(gate.landing, 150 * MIB);
  const [{ alert_id }] = [await land("orders/a.csv", badOrders()), await land("orders/b.csv", badOrders())];
  expect(await reviewAlert(gate, alert_id, RELEASE, SIGNATURE)).toMatchObject({ files: 2, queued: true });
  expect(gate.clean.keys()).toEqual([]);
  await drain();
  expect(gate.clean.keys()).toEqual(["orders/a.csv", "orders/b.csv"]);
});

test("a rejection copies nothing, so it is done at once whatever the size", async () => {
  const { gate, land } = await testGate();
  inflate(gate.landing, 500 * MIB);
  const { run_id } = await land("orders/a.csv", badOrders());
  expect(await reviewRun(gate, run_id, { type: "reject" }, SIGNATURE)).toMatchObject({ run: { state: "rejected" } });
});

test("a small job is queued if its release removes many earlier parts", async () => {
  const stage = await testGate();
  const earlier = Array.from({ length: 10 }, () => orders());
  await landJob(stage, earlier);
  for (const key of stage.gate.landing.keys("orders/day/part")) await stage.gate.landing.delete(key);
  const { run_id } = await landJob(stage, [badOrders()], "b");
  expect(await reviewRun(stage.gate, run_id, RELEASE, SIGNATURE)).toMatchObject({ queued: true });
  await stage.drain();
  expect(stage.gate.clean.keys("orders/day/part")).toEqual(["orders/day/part-00000-b.csv"]);
});

test("a rule is not tried if the reference that it needs is too large to download within a request", async () => {
  const { gate, land } = await testGate();
  await land("customers.csv", "id\n1\n");
  const run = await land("orders/a.csv", orders());
  inflate(gate.clean, 500 * MIB);
  const download = vi.spyOn(gate.clean, "download");
  const rule = parseRule({
    rule_id: "known",
    check_type: "referential_integrity",
    column_name: "id",
    check_against_value: { reference: "customers.csv", column: "id" },
  });
  expect(await tryRule(gate, rule, run)).toMatchObject({ not_tried: expect.stringContaining("over 50 MB") });
  expect(download).not.toHaveBeenCalled();
});

test("a decision on thousands of runs is a few messages, which may come twice and reach only the alert's runs", async () => {
  const { gate, land, drain, queue } = await testGate({
    contracts: [ORDERS, { ...ORDERS, dataset: "other", match: "other/**" }],
  });
  const [own, other] = [await land("orders/a.csv", badOrders()), await land("other/b.csv", badOrders())];
  const runs = [...Array.from({ length: 1001 }, (_, index) => `unknown${index}`), own.run_id, other.run_id];
  expect(await reviewAlert(gate, own.alert_id, RELEASE, SIGNATURE, { runs })).toMatchObject({ queued: true });
  expect(queue).toHaveLength(2);
  await handleTask(gate, queue[1].task);
  await drain();
  expect(gate.clean.keys()).toEqual(["orders/a.csv"]);
  expect((await getRun(gate, own.run_id)).reviews).toMatchObject([{ ...SIGNATURE, outcome: "released" }]);
});

async function withManyCopies() {
  const stage = await testGate();
  await stage.land("orders/a.csv", orders());
  for (let copy = 0; copy < 500; copy++) stage.gate.clean.write("orders/a.csv", "id\n1\n");
  expect(await purge(stage.gate, "orders/a.csv", SIGNATURE)).toEqual({ runs: 1, queued: true });
  return stage;
}

test("a purge of many versions is done by a worker", async () => {
  const { gate, drain, runs } = await withManyCopies();
  await drain();
  expect(gate.clean.keys()).toEqual([]);
  expect(await runs()).toMatchObject([{ state: "purged" }]);
});

test("a queued purge that keeps failing says so in an alert", async () => {
  const { gate, queue, emails } = await withManyCopies();
  gate.clean.delete = () => Promise.reject(new Error("denied"));
  await handleDeadLetter(gate, queue[0].task);
  expect(JSON.stringify(emails())).toContain("The purge that reviewer asked for may be unfinished");
});

test("a request that the gateway cut off says that it may be partly done", async () => {
  const api = apiClient(() => Response.json({ message: "Service Unavailable" }, { status: 503 }));
  await expect(api.redrive("fixed")).rejects.toThrow("partly done");
  await expect(api.status()).rejects.toThrow(/Unavailable$/);
});
