import { expect, test } from "vitest";
import { reviewAlert } from "../../../shared/review/bulk-decisions.ts";
import { badOrders, orders, SIGNATURE, testGate } from "../../support/gate.ts";

test.each([2, 11])("the command in a message about %i held files leaves out one that came later", async (count) => {
  const { gate, land, drain, emails, runs } = await testGate();
  for (const name of "abcdefghijk".slice(0, count)) await land(`orders/${name}.csv`, badOrders());
  await land("orders/good.csv", orders());
  const [, alertId, asOf] = emails()
    .at(-1)
    .body.match(/weir release --alert (\w+) --as-of (\S+) /);
  await land("orders/later.csv", badOrders());

  await reviewAlert(gate, alertId, { type: "release" }, SIGNATURE, { checked_at: asOf });
  await drain();
  expect(await runs({ state: "released" })).toHaveLength(count);
  expect(await runs({ state: "held" })).toMatchObject([{ file: "orders/later.csv", alert_id: alertId }]);
});
