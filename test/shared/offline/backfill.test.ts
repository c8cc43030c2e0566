import { expect, test } from "vitest";
import { openLedger } from "../../../shared/ledger/table.ts";
import { backfill } from "../../../shared/offline/backfill.ts";
import { getDataset } from "../../../shared/review/queries.ts";
import { collect } from "../../../shared/util/collections.ts";
import { badOrders, ORDERS, orders, testGate } from "../../support/gate.ts";

const FILES = 14;

/** A stage whose landing bucket holds a fortnight of files, and whose ledger calls `onRequest` before each request. */
async function stage(onRequest) {
  const world = await testGate({ contracts: [ORDERS] });
  for (let day = 0; day < FILES; day++)
    world.upload(`orders/2026-01-${10 + day}.csv`, day === 5 ? badOrders() : orders());
  const send = async (command) => onRequest(command) ?? world.dynamo.send(command);
  const gate = { ...world.gate, ledger: openLedger({ send }, "weir") };
  return { ...world, teach: () => collect(backfill(gate, gate.landing, "")) };
}

test("a backfill takes fewer than nine requests a file", async () => {
  let requests = 0;
  const { teach } = await stage(() => void requests++);
  expect(await teach()).toHaveLength(FILES);
  expect(requests / FILES).toBeLessThan(9);
});

test.each([30, 32, 34])("a backfill that fails at request %i goes on where it stopped", async (failing) => {
  let requests = 0;
  const { teach, gate, runs } = await stage(() =>
    ++requests === failing ? Promise.reject(new Error("cut")) : undefined,
  );
  await expect(teach()).rejects.toThrow("cut");
  const taught = await teach();
  expect(taught.map(({ action }) => action).join()).toMatch(/^(PASS,){5}BLOCK(,PASS){8}$/);
  expect(await runs()).toHaveLength(FILES);
  expect((await getDataset(gate, "orders")).status.last_run.run_id).toBe(taught.at(-1).run_id);
});

test("a backfill of a stage with several prefixes gives each file the contract and dataset that the gate would", async () => {
  const settings = { prefixes: ["raw/", "vendors/"] };
  const contracts = [{ match: "orders/**", columns: ORDERS.columns }];
  const [past, live] = [await testGate({ contracts, settings }), await testGate({ contracts, settings })];
  const keys = ["raw/orders/2026-01-10.csv", "vendors/orders/2026-01-11.csv"];
  const landed = [];
  for (const key of keys) {
    past.upload(key, badOrders());
    landed.push(await live.land(key, badOrders()));
  }
  const taught = await collect(backfill(past.gate, past.gate.landing, ""));
  expect(taught).toMatchObject(landed.map(({ file, dataset }) => ({ file, dataset, action: "BLOCK" })));
});
