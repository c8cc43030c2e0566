import { describe, expect, test } from "vitest";
import { parseContract } from "../../../shared/contract/parse.ts";
import { ruleKey } from "../../../shared/ledger/datasets.ts";
import { reviewRun } from "../../../shared/review/decisions.ts";
import { getDataset, getRun } from "../../../shared/review/queries.ts";
import { sweep } from "../../../shared/sweeps/sweep.ts";
import { DAY, HOUR } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { today, useClock } from "../../support/clock.ts";
import { orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();
const usual = (day = 0) => orders(200 + ((day * 7) % 20));

/** A stage with 16 daily files under the name that `keyOf` gives. */
async function mature(keyOf = (date) => `acme/orders_${date}.csv`, options = {}) {
  const world = await testGate({ contracts: [], ...options });
  for (let day = 0; day < 16; day++) {
    await world.land(keyOf(today()), usual(day));
    tick(DAY);
  }
  return world;
}

const announced = ({ emails }) => emails().flatMap(({ subject }) => /New dataset: (.*)/.exec(subject)?.[1] ?? []);

describe("text after the date", () => {
  test("leaves a file with its dataset's history, whatever its columns", async () => {
    const world = await mature();
    for (const suffix of ["_v2", "_corrected", " - Copy", "_von Anna", "b"]) {
      const run = await world.land(`acme/orders_${today()}${suffix}.csv`, orders(3));
      expect(run).toMatchObject({ dataset: "acme/orders", state: "held" });
    }
    const other = await world.land(`acme/orders_${today()}_x.csv`, "code,city\na,Rome\n");
    expect(other.dataset).toBe("acme/orders");
    expect(announced(world)).toEqual([]);
  });

  test("does so where the date is the whole name", async () => {
    const { land } = await mature((date) => `orders/${date}.csv`, { contracts: [{ match: "orders/**" }] });
    for (const suffix of ["final", "anna"]) {
      expect(await land(`orders/${today()}_${suffix}.csv`, orders(3))).toMatchObject({
        dataset: "orders",
        state: "held",
      });
    }
  });

  test("leaves a file with its contract from the first", async () => {
    const { land } = await testGate({ contracts: [{ dataset: "orders", columns: { amount: { min: 0 } } }] });
    const run = await land("acme/orders_20270106_v2.csv", "id,amount\n1,-5\n");
    expect(run).toMatchObject({ dataset: "orders", contract: "orders", state: "held" });
  });

  test("that marks a resend stays in the dataset, though it comes on several days", async () => {
    const { land } = await mature();
    for (let day = 0; day < 3; day++) {
      await land(`acme/orders_${today()}.csv`, usual(day));
      expect(await land(`acme/orders_${today()}_v2.csv`, orders(3))).toMatchObject({ state: "held" });
      tick(DAY);
    }
  });

  test.each([
    ["north_america", 1],
    ["v2", 4],
  ])("such as %s names a dataset once it recurs beside the other", async (suffix, firstDays) => {
    const world = await mature();
    const datasets = [];
    for (let day = 0; day < 7; day++) {
      await world.land(`acme/orders_${today()}.csv`, usual(day));
      datasets.push((await world.land(`acme/orders_${today()}_${suffix}.csv`, usual(day + 1))).dataset);
      tick(DAY);
    }
    const own = `acme/orders_${suffix}`;
    expect(datasets).toEqual([...Array(firstDays).fill("acme/orders"), ...Array(7 - firstDays).fill(own)]);
    expect(announced(world)).toEqual([own]);
  });

  test("that comes twice, weeks apart, is no region", async () => {
    const { land } = await mature();
    await land("acme/orders_2027-01-05_anna.csv", usual());
    expect(await land(`acme/orders_${today()}_anna.csv`, orders(3))).toMatchObject({ state: "held" });
  });

  test("keeps regions apart from their first day, and a region's resend with that region", async () => {
    const { land } = await testGate({ contracts: [] });
    for (const region of ["eu", "us"]) {
      expect((await land(`orders_20270101_${region}.csv`, usual())).dataset).toBe(`orders_${region}`);
    }
    await land("orders_20270101.csv", usual());
    expect((await land("orders_20270102_eu.csv", usual())).dataset).toBe("orders_eu");
    expect((await land("orders_20270102_us_v2.csv", usual())).dataset).toBe("orders_us");
  });

  test("does not merge a stored dataset into that of a contract", async () => {
    const { gate, land } = await testGate({ contracts: [] });
    await land("in/orders_20270101_eu.csv", usual());
    gate.contracts = [parseContract({ dataset: "orders" })];
    await land("in/orders_20270102.csv", usual());
    expect(await land("in/orders_20270102_eu.csv", usual())).toMatchObject({
      dataset: "in/orders_eu",
      contract: "orders",
    });
  });

  test("does not let yesterday's resend stand in for today's file", async () => {
    const { gate, land } = await mature();
    const yesterday = new Date(Date.now() - DAY).toISOString().slice(0, 10);
    await land(`acme/orders_${yesterday}_v2.csv`, usual());
    tick(6 * HOUR);
    await sweep(gate);
    expect((await getDataset(gate, "acme/orders")).status.late_since).toBeDefined();
  });
});

test("another letter case leaves a file with its history", async () => {
  const { land } = await mature();
  for (const name of ["acme/Orders", "ACME/ORDERS"]) {
    expect(await land(`${name}_${today()}.CSV`, orders(3))).toMatchObject({ dataset: "acme/orders", state: "held" });
  }
});

test("another case, extension or separator leaves a file with its dataset's contract", async () => {
  const contract = { match: ["inv/inv_1_*.csv", "!**/*.tsv"], columns: { id: { required: true } } };
  const { gate, land } = await testGate({ contracts: [] });
  gate.contracts = [{ ...parseContract(contract), source: "inv.yaml" }];
  const contractOf = async (name) => (await land(`inv/${name}`, usual())).contract;
  for (const name of ["inv_1_20270101.CSV", "inv_1_20270102.csv.gz", "inv_1_20270103.txt", "inv-1-20270104.csv"]) {
    expect(await contractOf(name)).toBe("inv");
  }
  expect([await contractOf("inv_2_20261230.csv"), await contractOf("inv_1_20261231.tsv")]).toEqual([null, null]);
});

describe("a date outside the history", () => {
  test.each(["2026-01-20", "2027-01-03", "2027-01-05", "2028-01-20"])(
    "%s is judged against the nearest files",
    async (date) => {
      const { gate, land } = await mature();
      expect(await land(`acme/orders_${date}_001.csv`, orders(3))).toMatchObject({ state: "held" });
      const good = await land(`acme/orders_${date}_002.csv`, usual(1));
      expect(good.action).toBe("PASS");
      const next = await land(`acme/orders_${today()}.csv`, usual());
      const { lower, upper } = (await getRun(gate, next.run_id)).results.find(({ id }) => id === "row_count");
      expect([next.action, lower > 120, upper < 320]).toEqual(["PASS", true, true]);
    },
  );
});

test("of two identical exports that land together, one is held as in turn", async () => {
  const { gate, upload, runs } = await mature();
  const text = usual();
  const events = ["001", "002"].map((number) => upload(`acme/orders_${today()}_${number}.csv`, text));
  await Promise.all(events.map((event) => handleTask(gate, event)));
  const [first, second] = await runs();
  expect([first.state, second.state].sort()).toEqual(["held", "published"]);
});

test("a new dataset is announced once, if the stage has others", async () => {
  const world = await testGate({ contracts: [] });
  await world.land("orders_20270101.csv", usual());
  expect(world.notices).toEqual([]);
  const events = ["01", "02"].map((day) => world.upload(`orders_eu_202701${day}.csv`, usual()));
  await Promise.all(events.map((event) => handleTask(world.gate, event)));
  await world.land("orders_eu_20261201.csv", usual());
  expect(announced(world)).toEqual(["orders_eu"]);
  expect(JSON.parse(world.notices[1].body)).toMatchObject({
    type: "new_dataset",
    dataset: "orders_eu",
    contract: null,
  });
});

test("a run names its contract, and counts its checks", async () => {
  const { land } = await testGate({ settings: { prefixes: ["incoming/"] } });
  const claimed = await land("incoming/orders/a.csv", usual());
  expect(claimed.contract).toBe("orders");
  expect(claimed.checks.ran).toBeGreaterThan(0);
  const unclaimed = await land("incoming/other/a.csv", usual());
  expect(unclaimed).toMatchObject({ contract: null, score: 100, checks: { ran: 0 } });
  expect(unclaimed.checks.learning).toBeGreaterThan(5);
});

test("unclaimed: hold holds a file until a contract claims it", async () => {
  const { gate, land, drain, runs } = await testGate({ settings: { unclaimed: "hold" } });
  expect(await land("orders/a.csv", usual())).toMatchObject({ state: "published" });
  const held = await land("other/a.csv", usual());
  expect(held).toMatchObject({ state: "held", headline: expect.stringContaining("No contract claims") });
  gate.contracts.push(parseContract({ match: "other/**" }));
  await reviewRun(gate, held.run_id, { type: "recheck" }, SIGNATURE);
  await drain();
  expect(await runs({ state: "held" })).toEqual([]);
});

describe("a temporary name", () => {
  test.each([
    "a.csv.filepart",
    "a.csv._COPYING_",
    "a.csv.part",
    "a.CSV.TMP",
    "a.csv.crdownload",
    "a.csv.3f2b8c1e.partial",
    "a.csv.tmp.4711",
    "~$a.xlsx",
    "part-00000.csv._COPYING_",
  ])("such as %s is ignored", async (name) => {
    const { land, gate, queue } = await testGate();
    expect(await land(`orders/${name}`, usual())).toBeUndefined();
    expect([gate.clean.keys(), queue]).toEqual([[], []]);
  });

  test("is reported once if it is still there after a day, and no later file ends that alert", async () => {
    const { gate, upload, land, emails, alerts } = await testGate();
    await sweep(gate);
    upload("orders/stuck.csv.filepart", usual());
    await gate.landing.delete(upload("orders/renamed.csv.filepart", usual()).key);
    tick(23 * HOUR);
    await sweep(gate);
    expect(emails()).toEqual([]);
    for (let pass = 0; pass < 3; pass++) {
      tick(2 * HOUR);
      await sweep(gate);
    }
    await land("orders/a.csv", usual());
    expect(emails().map(({ body }) => body)).toEqual([expect.stringContaining("orders/stuck.csv.filepart")]);
    expect(await alerts()).toMatchObject([{ dataset: "orders", state: "open" }]);
  });
});

test("another dataset's file is read with that dataset's format", async () => {
  const known = { rule_id: "known", check_type: "referential_integrity", column_name: "id", is_mandatory: true };
  const { land } = await testGate({
    contracts: [
      { dataset: "customers", format: { header: ["id", "name"] } },
      { dataset: "orders", rules: [{ ...known, check_against_value: { dataset: "customers", grace: "0s" } }] },
    ],
  });
  await land("customers/a.csv", "a,Ann\nb,Bo\n");
  expect(await land("orders/a.csv", "id,quantity\na,1\nb,2\n")).toMatchObject({ action: "PASS" });
});

test("a stored rule that is no longer accepted is an error of its own severity, and the rest still run", async () => {
  const { gate, land } = await testGate();
  const rule = { rule_id: "code", check_type: "matches_regex", column_name: "id", check_against_value: "^\\d{,3}$" };
  await gate.ledger.put(ruleKey("orders", "code"), { dataset: "orders", rule: { ...rule, is_mandatory: true } });
  const { results, action } = await getRun(gate, (await land("orders/a.csv", usual())).run_id);
  expect(action).toBe("BLOCK");
  expect(results.slice(0, 2)).toMatchObject([
    { id: "code", type: "matches_regex", state: "error", message: expect.stringContaining("{0,3}") },
    { id: "is_not_null:id", state: "passing" },
  ]);
});
