import { expect, test } from "vitest";
import { saveObservation } from "../../../shared/ledger/history.ts";
import { keys } from "../../../shared/ledger/keys.ts";
import { openLedger } from "../../../shared/ledger/table.ts";
import { directDynamo } from "../../support/direct-dynamo.ts";

const HOUR = "2027-01-04T06:00:00.000Z";

function save(ledger, runId) {
  const observation = { runId, slot: runId, at: HOUR, arrivedAt: HOUR, rowCount: 10, standing: "accepted" };
  const options = { corrects: false, wasHeld: false, expiresAt: "2200-01-01" };
  return saveObservation(ledger, "d", { ...observation, learned: { columns: [] } }, options);
}

const totalOf = async (dynamo) => (await openLedger(dynamo, "weir").get(keys.hours("d", HOUR))).counters;

const stop = () => Promise.reject(new Error("crashed"));
const FAULTS = {
  "the worker stops before": () => stop(),
  "the worker stops after": (send) => send().then(stop),
  "the SDK repeats": (send) => send().then(send),
};

test.each(Object.keys(FAULTS).flatMap((fault) => ["PutItem", "UpdateItem"].map((request) => [fault, request])))(
  "an hour counts a file once if %s its %s",
  async (fault, request) => {
    const dynamo = await directDynamo();
    const send = (command) =>
      command.constructor.name.startsWith(request) ? FAULTS[fault](() => dynamo.send(command)) : dynamo.send(command);
    await save(openLedger({ send }, "weir"), "first").catch(() => {});
    const ledger = openLedger(dynamo, "weir");
    for (const runId of ["second", "third", "first", "fourth", "first", "second"]) await save(ledger, runId);
    expect(await totalOf(dynamo)).toMatchObject({ files: 4, rows: 40 });
  },
);

test("an hour's item does not grow with its files", async () => {
  const dynamo = await directDynamo();
  const ledger = openLedger(dynamo, "weir");
  for (let file = 0; file < 20; file++) await save(ledger, `run${file}`);
  const item = (await dynamo.scan()).find(({ sk }) => sk.S === HOUR);
  expect(JSON.stringify(item).match(/run\d+/g)).toEqual(["run19"]);
});
