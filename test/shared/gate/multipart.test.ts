import { describe, expect, test } from "vitest";
import { sweep } from "../../../shared/sweeps/sweep.ts";
import { HOUR, MINUTE, now, SECOND, shift } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { badOrders, ORDERS, orders, testGate } from "../../support/gate.ts";

const tick = useClock();

async function slowUploads(rule?) {
  const world = await testGate({
    contracts: [{ ...ORDERS, rules: rule ? [{ rule_id: "rule", is_mandatory: true, ...rule }] : [] }],
  });
  await sweep(world.gate);
  const begunAt = shift(now(), SECOND);
  tick(HOUR);
  const complete = (key, text) => world.upload(key, text, { begunAt });
  async function wait(milliseconds) {
    tick(milliseconds);
    await world.drain();
  }
  return { ...world, complete, wait, arrive: (key, text) => handleTask(world.gate, complete(key, text)) };
}

describe("a file whose upload began an hour before it ended", () => {
  const NOT_IN_FUTURE = { check_type: "not_in_future", column_name: "at" };
  const recentRow = () => `id,at\n1,${shift(now(), -MINUTE)}\n`;

  test("arrives at the time of its event, so rows written meanwhile are not in the future", async () => {
    const { complete, gate, runs } = await slowUploads(NOT_IN_FUTURE);
    const event = complete("orders/a.csv", recentRow());
    tick(5 * MINUTE);
    await handleTask(gate, event);
    expect(await runs()).toMatchObject([{ state: "published", arrived_at: event.at }]);
  });

  test("arrives when the sweep finds it, if its event is lost", async () => {
    const { complete, gate, runs, drain } = await slowUploads(NOT_IN_FUTURE);
    complete("orders/a.csv", recentRow());
    await sweep(gate);
    await drain();
    expect(await runs()).toMatchObject([{ state: "published", arrived_at: now() }]);
  });

  test("has all of its sidecar's grace", async () => {
    const check_against_value = { sidecar: "{stem}.json", field: "rows", grace: "10m" };
    const { arrive, land, wait, gate } = await slowUploads({ check_type: "control_count", check_against_value });
    await arrive("orders/a.csv", orders());
    await wait(9 * MINUTE);
    await land("orders/a.json", '{"rows": 20}');
    await wait(MINUTE / 2);
    expect(gate.clean.keys()).toEqual(["orders/a.csv"]);
  });

  test("does not replace a version that began later, as in S3", async () => {
    const { arrive, land, gate } = await slowUploads();
    const newer = orders();
    await land("orders/a.csv", newer);
    tick(MINUTE);
    await arrive("orders/a.csv", orders());
    expect(gate.clean.text("orders/a.csv")).toBe(newer);
  });
});

describe("parts whose uploads began together", () => {
  const part = (number) => `orders/batch/part-0000${number}.csv`;

  test.each(["arrive", "complete"])(
    "wait for a quiet period after the last ends, with a part that %ss",
    async (how) => {
      const world = await slowUploads();
      const { arrive, wait, gate, runs } = world;
      await arrive(part(0), orders());
      await wait(6 * MINUTE);
      await world[how](part(1), orders());
      await wait(6 * MINUTE);
      expect(gate.clean.keys()).toEqual([]);
      await arrive(part(2), badOrders());
      await wait(10 * MINUTE);
      expect(await runs()).toMatchObject([{ state: "held", row_count: 60 }]);
    },
  );

  test("are not completed by a marker that was copied ahead of them", async () => {
    const { arrive, land, wait, gate, upload } = await slowUploads();
    const marker = upload("orders/batch/_SUCCESS", "");
    tick(MINUTE);
    await arrive(part(0), orders());
    await handleTask(gate, marker);
    await wait(MINUTE);
    await land(part(1), orders());
    expect(gate.clean.keys()).toEqual([]);
    await wait(10 * MINUTE);
    expect(gate.clean.keys()).toEqual(["orders/batch/_SUCCESS", part(0), part(1)]);
  });

  test("are completed by their marker at once, though its event overtakes theirs", async () => {
    const { complete, upload, gate, drain } = await slowUploads();
    const [ofPart, ofMarker] = [complete(part(0), orders()), upload("orders/batch/_SUCCESS", "")];
    tick(5 * SECOND);
    for (const event of [ofMarker, ofPart]) {
      await handleTask(gate, event);
      await drain();
    }
    expect(gate.clean.keys()).toEqual(["orders/batch/_SUCCESS", part(0)]);
  });
});
