import { expect, test } from "vitest";
import { openLedger } from "../../../shared/ledger/table.ts";
import { writeResults } from "../../../shared/results/write.ts";
import { SECOND } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { ORDERS, orders, testGate } from "../../support/gate.ts";
import { memoryStore } from "../../support/memory-store.ts";
import { requestCounter } from "../../support/requests.ts";

const tick = useClock();

/** One warm function, whose requests are counted. */
function functionOf({ gate, dynamo }) {
  const counter = requestCounter();
  const results = counter.store(memoryStore("s3://results"));
  const counted = {
    ...gate,
    ledger: openLedger({ send: counter.wrap(dynamo.send) }, "weir"),
    landing: counter.store(gate.landing),
    clean: counter.store(gate.clean),
    quarantine: counter.store(gate.quarantine),
    notify: counter.wrap(gate.notify),
    emit: counter.wrap(gate.emit),
    enqueue: counter.wrap(gate.enqueue),
    onRun: (run, call) => writeResults(results, run, "qa", Date.now(), call.isNew),
  };
  return (task) => counter.count(() => handleTask(counted, task));
}

test.each([
  ["a contract", [ORDERS]],
  ["no contract", []],
])("a small file of a stream with %s takes 20 requests, 10 of them in sequence", async (_, contracts) => {
  const world = await testGate({ contracts });
  const functions = [functionOf(world), functionOf(world)];
  const counts = [];
  for (let file = 0; file < (contracts.length > 0 ? 74 : 22); file++) {
    const event = world.upload(`orders/${new Date().toISOString()}.csv`, orders());
    tick(2 * SECOND);
    counts.push(await functions[file % 2](event));
    tick(7 * SECOND);
  }
  expect(new Set(world.events.map(({ type }) => type))).toEqual(new Set(["passed"]));
  expect(counts.slice(-4)).toEqual(Array(4).fill({ requests: 20, inSequence: 10 }));
});
