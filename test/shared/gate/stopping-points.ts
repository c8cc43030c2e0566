// Each of these takes one run to a point at which a worker fails, dies or waits. They import nothing from Weir, so that
// they can drive an earlier release too: `world` is its `testGate()`, with its `handleTask` and `handleDeadLetter`.

import { dieWhileJudging } from "../../support/crash.ts";

export const KEY = "orders/a.csv";
const GOOD = "id,quantity\n1,5\n2,6\n";
const BAD = "id,quantity\n1,5\n,6\n";
const ORDERS = { dataset: "orders", match: "orders/**", columns: { id: { required: true } } };
const MINUTE = 60_000;

function denied() {
  throw Object.assign(new Error("no access"), { name: "AccessDenied", $metadata: {} });
}

/** Runs `work` while one method fails. */
async function failing(target, method, work) {
  const real = target[method];
  target[method] = denied;
  await work().catch(() => {});
  target[method] = real;
}

/** Runs `work` until it calls one method, which never returns. */
async function dying(target, method, work) {
  const real = target[method];
  await new Promise<void>((died) => {
    target[method] = () => new Promise(() => died());
    work();
  });
  target[method] = real;
}

const lands = (world, text) => {
  const event = world.upload(KEY, text);
  return (gate = world.gate) => world.handleTask(gate, event);
};

const isDeadLetter = (world, text) => () => world.handleDeadLetter(world.gate, world.upload(KEY, text));

async function decides(world, decision) {
  const { run_id: runId } = await world.land(KEY, BAD);
  const task = { type: "review", runId, reviewId: "review-1", decision, signature: { by: "reviewer", reason: "why" } };
  return () => world.handleTask(world.gate, task);
}

const RELEASE = { type: "release", as_normal: false };

const REFERS_TO_CUSTOMERS = {
  rule_id: "known",
  is_mandatory: true,
  check_type: "referential_integrity",
  column_name: "id",
  check_against_value: { dataset: "customers", column: "id", grace: "2h" },
};

/** `ends` is the run's state once it has been resumed, and `alerts` how many alerts on the run are sent after that. */
export const STOPPING_POINTS = {
  "died while judging": {
    ends: "published",
    reach: (world) => dieWhileJudging(world.gate, lands(world, GOOD)),
  },
  "died while judging, three times": {
    ends: "held",
    alerts: 1,
    async reach(world) {
      const attempt = lands(world, GOOD);
      for (let crash = 0; crash < 3; crash++) {
        await dieWhileJudging(world.gate, attempt);
        world.tick(16 * MINUTE);
      }
    },
  },
  "waits for the remote engine": {
    ends: "published",
    options: { contracts: [], settings: { maxLocalBytes: 1 } },
    async reach(world) {
      const measurement = { rowCount: 2, columns: [], results: [] };
      world.gate.remote = async ({ progress }) => (progress === "started" ? { measurement } : { progress: "started" });
      await lands(world, GOOD)();
    },
  },
  "waits for a newer reference": {
    ends: "published",
    options: { contracts: [{ ...ORDERS, rules: [REFERS_TO_CUSTOMERS] }] },
    async reach(world) {
      await world.land("customers/2027-01-03.csv", "id\n1\n");
      world.tick(180 * MINUTE);
      await lands(world, GOOD)();
      await world.land("customers/2027-01-04.csv", "id\n1\n2\n");
    },
  },
  "failed on an erased version": {
    ends: "gone",
    async reach(world) {
      const attempt = lands(world, GOOD);
      await world.gate.landing.delete(KEY, "v1");
      await failing(world.gate.ledger, "query", attempt);
    },
  },
  "died while publishing": {
    ends: "published",
    reach: (world) => dying(world.gate.clean, "copyFrom", lands(world, GOOD)),
  },
  "failed to publish": {
    ends: "published",
    reach: (world) => failing(world.gate.clean, "copyFrom", lands(world, GOOD)),
  },
  "failed to record": {
    ends: "published",
    reach: (world) => failing(world.gate.ledger, "count", lands(world, GOOD)),
  },
  "failed to emit its event": {
    ends: "published",
    reach: (world) => failing(world.gate, "emit", lands(world, GOOD)),
  },
  "failed to quarantine": {
    ends: "held",
    alerts: 1,
    reach: (world) => failing(world.gate.quarantine, "copyFrom", lands(world, BAD)),
  },
  "failed to alert": {
    ends: "held",
    alerts: 1,
    reach: (world) => failing(world.gate, "notify", lands(world, BAD)),
  },
  "failed after it alerted": {
    ends: "held",
    reach: (world) => failing(world.gate, "emit", lands(world, BAD)),
  },
  "gave up publishing, and died": {
    ends: "held",
    alerts: 1,
    reach: (world) =>
      failing(world.gate.clean, "copyFrom", () => dying(world.gate, "notify", isDeadLetter(world, GOOD))),
  },
  "gave up, and failed to quarantine": {
    ends: "held",
    reach: (world) => failing(world.gate.quarantine, "copyFrom", isDeadLetter(world, BAD)),
  },
  "failed to publish a release": {
    ends: "released",
    async reach(world) {
      const release = await decides(world, RELEASE);
      await world.gate.landing.delete(KEY, "v1");
      await failing(world.gate.clean, "copyFrom", release);
    },
  },
  "died while rejecting": {
    ends: "rejected",
    reach: async (world) => dying(world.gate.landing, "tag", await decides(world, { type: "reject" })),
  },
  "failed to recheck": {
    ends: "published",
    async reach(world) {
      const recheck = await decides(world, { type: "recheck" });
      world.gate.contracts = [];
      await failing(world.gate.quarantine, "download", recheck);
    },
  },
  "died while being superseded": {
    ends: "superseded",
    async reach(world) {
      await world.land(KEY, BAD);
      world.tick(MINUTE);
      await lands(world, GOOD)();
      await dying(world.gate.landing, "tag", world.drain);
    },
  },
  "finished as held": { ends: "held", reach: (world) => lands(world, BAD)() },
  "finished as rejected": { ends: "rejected", reach: async (world) => (await decides(world, { type: "reject" }))() },
};
