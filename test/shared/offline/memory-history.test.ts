import fc from "fast-check";
import { expect, test } from "vitest";
import { selectHistory } from "../../../shared/monitors/baseline/history.ts";
import { memoryHistory } from "../../../shared/offline/memory-history.ts";
import { MINUTE } from "../../../shared/util/time.ts";

const time = (step) => new Date(Date.UTC(2027, 0, 4) + 25 * MINUTE * step).toISOString();

test.each([1, 2, 3])("a replay recalls what it would choose from all its runs (seed %s)", async (seed) => {
  const draws = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 3000 });
  const random = () => draws.pop() / 1000;
  const [history, all] = [memoryHistory(), new Map()];
  for (let step = 0; step < 300; step++) {
    const sometimesEarlier = () => (random() < 0.05 ? Math.floor(random() * step) : step);
    const run = {
      runId: `run${sometimesEarlier()}`,
      slot: `slot${sometimesEarlier()}`,
      at: time(2 * Math.floor(sometimesEarlier() / 2)),
      arrivedAt: time(step),
      standing: random() < 0.25 ? "held" : "normal",
      rowCount: step,
      learned: { findingsSince: random() < 0.3 ? time(step - 130) : undefined },
    };
    const query = { ...run, hoursSince: time(step - 150), since: random() < 0.3 ? time(step - 120) : undefined };
    expect(await history.recall(query)).toEqual(selectHistory([...all.values()], query));
    history.record(run);
    all.set(run.runId, run);
  }
});
