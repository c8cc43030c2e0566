import { expect, test } from "vitest";
import { ledgerHistory, saveObservation } from "../../../shared/ledger/history.ts";
import { readRecentHistory } from "../../../shared/ledger/recent-history.ts";
import { openLedger } from "../../../shared/ledger/table.ts";
import { memoryHistory } from "../../../shared/offline/memory-history.ts";
import { DAY, MINUTE, now, SECOND, shift } from "../../../shared/util/time.ts";
import { memoryDynamo } from "../../simulation/memory-dynamo.ts";
import { seededRandom } from "../../simulation/scheduler.ts";
import { useClock } from "../../support/clock.ts";

const tick = useClock("2027-01-04T06:30:00.000Z");

test.each([1, 2, 3])("warm functions recall what a replay would, whatever the others write (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const dynamo = memoryDynamo();
  const functions = [0, 1, 2].map(() => openLedger(dynamo, "weir"));
  const replay = memoryHistory();
  const inHand = new Map();
  const held = [];
  const save = (ledger, observation, wasHeld) =>
    saveObservation(ledger, "d", observation, { corrects: false, wasHeld, expiresAt: "2200-01-01" });

  for (let step = 0; step < 700; step++) {
    tick(random.pick([0, SECOND, 2 * SECOND, 3 * SECOND, 5 * SECOND, 20 * SECOND]));
    const ledger = random.pick([...functions, functions[0], functions[0]]);
    const judged = inHand.get(ledger);
    if (inHand.delete(ledger)) {
      await save(ledger, judged, false);
      replay.record(judged);
      if (judged.standing === "held") held.push(judged);
    } else if (held.length > 0 && random.chance(0.01)) {
      const accepted = { ...held.pop(), standing: "normal" };
      await save(ledger, accepted, true);
      replay.record(accepted);
    } else {
      const at = shift(now(), random.chance(0.03) ? -random.below(40 * MINUTE) : 0);
      const place = { runId: `run${step}`, slot: `run${step}`, at, arrivedAt: now() };
      const query = { ...place, dataset: "d", hoursSince: shift(at, -DAY) };
      const recalled = await ledgerHistory(ledger).recall(query);
      expect(recalled).toEqual(await ledgerHistory(openLedger(dynamo, "weir")).recall(query));
      const { earlier, later } = await replay.recall(query);
      expect(recalled).toMatchObject({ earlier, later });
      const standing = random.chance(0.03) ? "held" : "accepted";
      inHand.set(ledger, { ...place, rowCount: step, standing, learned: { columns: [] } });
    }
  }
});

test("a function forgets the wide histories that it read longest ago, and keeps a narrow one", async () => {
  const ledger = openLedger(memoryDynamo(), "weir");
  const widths = { narrow: 10, first: 20_000, second: 20_000, third: 20_000, huge: 60_000 };
  const readAt = async (dataset) => (await readRecentHistory(ledger, dataset)).loaded.at;
  const start = Date.now();
  for (const [dataset, width] of Object.entries(widths)) {
    const learned = { columns: Array(width).fill({ name: "c", metrics: {} }) };
    const observation = { runId: dataset, slot: dataset, at: now(), arrivedAt: now(), standing: "accepted", learned };
    await saveObservation(ledger, dataset, observation, { corrects: false, wasHeld: false, expiresAt: "2200-01-01" });
    await readAt(dataset);
  }
  tick(SECOND);
  const kept = [];
  for (const dataset of Object.keys(widths).reverse()) if ((await readAt(dataset)) === start) kept.push(dataset);
  expect(kept).toEqual(["third", "second", "narrow"]);
});
