import { expect, test } from "vitest";
import { readRecentHistory } from "../../../shared/ledger/recent-history.ts";
import { openLedger } from "../../../shared/ledger/table.ts";
import { MATURE_RUNS } from "../../../shared/monitors/tuning.ts";
import { reviewRun } from "../../../shared/review/decisions.ts";
import { purge } from "../../../shared/review/purge.ts";
import { deleteRule, saveRule } from "../../../shared/review/stored-rules.ts";
import { activate, suppress } from "../../../shared/review/suppress.ts";
import { DAY, now, SECOND } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { today, useClock } from "../../support/clock.ts";
import { orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();

test("a warm worker sees what another worker or a reviewer did a moment ago", async () => {
  const { gate: reviewer, dynamo, upload, events, drain } = await testGate();
  const [first, second] = [0, 1].map(() => ({ ...reviewer, ledger: openLedger(dynamo, "weir") }));
  async function land(worker, text) {
    tick(4 * SECOND);
    await handleTask(worker, upload(`orders/${now()}.csv`, text));
    return events.at(-1);
  }
  const action = async (worker, text) => (await land(worker, text)).action;
  // Monitors block only once a dataset is mature.
  for (let day = 0; day <= MATURE_RUNS; day++) {
    await land(first, orders(200));
    tick(DAY);
  }
  for (const worker of [first, second, first, second, first, second]) await land(worker, orders(200));

  const repeated = orders(200);
  const original = await land(first, repeated);
  expect([original.action, await action(second, repeated)]).toEqual(["PASS", "BLOCK"]);

  const rule = { rule_id: "small", check_type: "custom_sql", check_against_value: "quantity < 5", is_mandatory: true };
  await saveRule(reviewer, "orders", rule, SIGNATURE);
  expect(await action(first, orders(200))).toBe("BLOCK");
  await suppress(reviewer, "orders", { monitor: "small", from: today(), ...SIGNATURE });
  expect(await action(first, orders(200))).toBe("PASS");
  await activate(reviewer, "orders", "small", SIGNATURE);
  expect(await action(first, orders(200))).toBe("BLOCK");
  await deleteRule(reviewer, "orders", "small", SIGNATURE);
  expect(await action(first, orders(200))).toBe("PASS");

  const emptied = () => orders(200).replace(/,\d/g, ",");
  const held = await land(first, emptied());
  expect([held.action, await action(second, emptied())]).toEqual(["BLOCK", "BLOCK"]);
  await reviewRun(reviewer, held.run_id, { type: "release", as_normal: true }, SIGNATURE);
  await drain();
  expect([await action(second, emptied()), await action(first, emptied())]).toEqual(["PASS", "PASS"]);

  async function rememberedMetrics() {
    const { published } = await readRecentHistory(first.ledger, "orders");
    return published.find(({ runId }) => runId === original.run_id).learned.columns[0].metrics;
  }
  expect(await rememberedMetrics()).toHaveProperty("max");
  await purge(reviewer, original.file, SIGNATURE);
  expect(await rememberedMetrics()).not.toHaveProperty("max");

  // Judging must leave the remembered observations as they were read.
  await land(first, emptied());
  const cold = await readRecentHistory(openLedger(dynamo, "weir"), "orders");
  expect((await readRecentHistory(first.ledger, "orders")).published).toEqual(cold.published);
});
