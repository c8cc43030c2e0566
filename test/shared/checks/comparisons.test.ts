import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseContract, parseRule } from "../../../shared/contract/parse.ts";
import { backfill } from "../../../shared/offline/backfill.ts";
import { replay } from "../../../shared/offline/replay.ts";
import { reviewRun } from "../../../shared/review/decisions.ts";
import { getRun } from "../../../shared/review/queries.ts";
import { findRuleSqlProblem } from "../../../shared/sql/vet/rules.ts";
import { collect } from "../../../shared/util/collections.ts";
import { withScratch } from "../../../shared/util/temporary.ts";
import { MINUTE } from "../../../shared/util/time.ts";
import { withoutValues } from "../../../shared/verdict/without-values.ts";
import { useClock } from "../../support/clock.ts";
import { SIGNATURE, testGate } from "../../support/gate.ts";
import { measure, rule, textFile } from "../measure/measuring.ts";

const tick = useClock();
const MANDATORY = { is_mandatory: true };
const rows = (count, first = 0) =>
  `id,amount\n${Array.from({ length: count }, (_, n) => `${first + n},10`).join("\n")}\n`;

/** Replays a file a day, and gives the result of the rule `r` in each. */
const replayed = (texts, rules) =>
  withScratch(async (dir) => {
    for (const [day, text] of texts.entries()) writeFileSync(join(dir, `feed_2027-01-${10 + day}.csv`), text);
    const found = [];
    for await (const run of replay(dir, { contract: parseContract({ rules }) })) {
      found.push({ action: run.action, ...run.results.find(({ id }) => id === "r") });
    }
    return found;
  });
const sized = (...counts) => counts.map((count, day) => rows(count, 1000 * day));
const states = (results) => results.map(({ state }) => state);

describe("change_from_previous", () => {
  test("the first delivery is a finding that holds nothing, and a held one is no baseline", async () => {
    const limit = rule("r", "change_from_previous", null, ["-10%", "10%"], MANDATORY);
    const [first, second, held, next] = await replayed(sized(100, 110, 150, 99), [limit]);
    expect(first).toMatchObject({ state: "error", severity: "MEDIUM", action: "LOG" });
    expect(second).toMatchObject({ state: "passing", observed: 110, expected: 100 });
    expect(held).toMatchObject({
      action: "BLOCK",
      message: "The row count is 150, against 110 in the previous delivery (+36.36%); expected -10% to +10%",
    });
    expect(next).toMatchObject({ state: "passing", expected: 110 });
  });

  test("a replay accepts a change that lasts, as a person would", async () => {
    const limit = rule("r", "change_from_previous", null, { max: "10%" }, MANDATORY);
    const results = await replayed(sized(10, 20, 20, 20, 20), [limit]);
    expect(states(results)).toEqual(["error", "breaking", "breaking", "breaking", "passing"]);
  });

  test("amounts are exact to the cent, and several deliveries can make the baseline", async () => {
    const sums = ["1000000000", "1000000000.01", "1000000000.03"].map((amount) => `id,amount\n1,${amount}\n`);
    const cent = rule("r", "change_from_previous", "amount", [0.01, 0.01]);
    expect(states(await replayed(sums, [cent]))).toEqual(["error", "passing", "breaking"]);
    const limit = rule("r", "change_from_previous", null, { sql: "count(id)", last: 2, of: "max", below: 0 });
    expect((await replayed(sized(9, 5, 4, 5), [limit])).at(-1)).toMatchObject({ state: "breaking", expected: 5 });
  });

  test("a held delivery that is released as normal becomes the baseline", async () => {
    const rules = [rule("r", "change_from_previous", null, { max: "10%" }, MANDATORY)];
    const { gate, land } = await testGate({ contracts: [{ dataset: "orders", rules }] });
    await land("orders/2027-01-01.csv", rows(20));
    const held = await land("orders/2027-01-02.csv", rows(40));
    await reviewRun(gate, held.run_id, { type: "release", as_normal: true }, SIGNATURE);
    expect([held.action, (await land("orders/2027-01-03.csv", rows(41))).action]).toEqual(["BLOCK", "PASS"]);
  });

  test("a file dated before all others is compared with the next one", async () => {
    const rules = [rule("r", "change_from_previous", null, [0, 2], MANDATORY)];
    const { land } = await testGate({ contracts: [{ dataset: "orders", rules }] });
    await land("orders/2027-01-01.csv", rows(20));
    expect(await land("orders/2026-01-01.csv", rows(21))).toMatchObject({ action: "BLOCK" });
    expect(await land("orders/2026-01-02.csv", rows(19))).toMatchObject({ action: "PASS" });
  });

  test("the gate keeps the figure in the ledger, and an edited rule starts afresh", async () => {
    const contractWith = (column) => ({
      dataset: "orders",
      rules: [rule("r", "change_from_previous", column, [0, 5])],
    });
    const { gate, land } = await testGate({ contracts: [contractWith(null)] });
    const resultOf = async (key, text) =>
      (await getRun(gate, (await land(key, text)).run_id)).results.find(({ id }) => id === "r");
    await land("orders/2027-01-01.csv", rows(20));
    expect(await resultOf("orders/2027-01-02.csv", rows(26))).toMatchObject({ state: "breaking", expected: 20 });
    gate.contracts = [parseContract(contractWith("amount"))];
    expect(await resultOf("orders/2027-01-03.csv", rows(27))).toMatchObject({ state: "error" });
  });
});

describe("difference_from_dataset", () => {
  const against = (other, limit, column = null, own = rows(9)) =>
    measure(textFile(own), [rule("r", "difference_from_dataset", column, { dataset: "other", ...limit })], {
      companions: other && { "dataset other": [textFile(other)] },
    }).then(({ result }) => result("r"));

  test.each([
    ["equal counts", rows(9), {}, null, "passing"],
    ["unequal counts", rows(10), {}, null, "breaking"],
    ["a count on its bound", rows(10), { min: "-10%" }, null, "passing"],
    ["a count on its strict bound", rows(10), { above: "-10%" }, null, "breaking"],
    ["a total under another name", "total\n89.99\n", { column: "total", min: 0, max: 0.01 }, "amount", "passing"],
    ["means", rows(3), { statistic: "mean" }, "amount", "passing"],
    ["an empty other file", "id,amount\n", { min: "-10%" }, null, "breaking"],
    ["another file with words", "amount\n90\nn/a\n", {}, "amount", "error"],
    ["another file without the column", "total\n90\n", {}, "amount", "error"],
    ["no other file", undefined, {}, null, "error"],
  ])("%s", async (_, other, limit, column, state) => {
    expect(await against(other, limit, column)).toMatchObject({ state });
  });

  const SAME_COUNT = rule("r", "difference_from_dataset", null, { dataset: "orders" }, MANDATORY);
  const paired = () => testGate({ contracts: [{ dataset: "invoices", rules: [SAME_COUNT] }] });

  test.each([
    [10, "BLOCK"],
    [12, "PASS"],
  ])("a file of %i rows waits for the other dataset's file of its date", async (count, action) => {
    const { land, drain, runs } = await paired();
    await land("orders/2027-01-01.csv", rows(10));
    expect(await land("invoices/2027-01-02.csv", rows(count))).toBeUndefined();
    await land("orders/2027-01-02.csv", rows(12));
    tick(5 * MINUTE);
    await drain();
    expect(await runs({ dataset: "invoices" })).toMatchObject([{ action }]);
  });

  test("after its grace, a file is compared with the latest one", async () => {
    const { land, drain, runs } = await paired();
    await land("orders/2027-01-01.csv", rows(10));
    await land("invoices/2027-01-02.csv", rows(10));
    tick(16 * MINUTE);
    await drain();
    expect(await runs({ dataset: "invoices" })).toMatchObject([{ action: "PASS" }]);
  });

  test("a late file is compared with the other dataset's file of its date", async () => {
    const { land } = await paired();
    await land("orders/2027-01-01.csv", rows(10));
    await land("orders/2027-01-02.csv", rows(12));
    expect(await land("invoices/2027-01-01.csv", rows(10))).toMatchObject({ action: "PASS" });
    expect(await land("invoices/2027-01-01.csv", rows(12))).toMatchObject({ action: "BLOCK" });
  });

  test("a replay and a backfill report the rule, and hold no file for want of the other dataset", async () => {
    expect(await replayed(sized(10), [SAME_COUNT])).toMatchObject([{ state: "error", action: "LOG" }]);
    const { gate, upload } = await paired();
    upload("invoices/2027-01-01.csv", rows(10));
    expect(await collect(backfill(gate, gate.landing, ""))).toMatchObject([{ action: "LOG" }]);
  });

  test("the gate compares with the other dataset's latest file, and keeps its personal total out", async () => {
    const limit = { dataset: "payroll", column: "pay", grace: "0s" };
    const { gate, land } = await testGate({
      contracts: [
        { dataset: "payroll", columns: { pay: { pii: true } } },
        { dataset: "ledger", rules: [rule("r", "difference_from_dataset", "amount", limit)] },
      ],
    });
    await land("payroll/2027-01-01.csv", "id,pay\n1,73519\n");
    const run = await getRun(gate, (await land("ledger/2027-01-01.csv", rows(9))).run_id);
    expect(run.results.find(({ id }) => id === "r").state).toBe("breaking");
    expect(JSON.stringify(run.results)).not.toMatch(/73,?519/);
  });
});

describe("figures that can equal a cell", () => {
  const file = textFile("team,pay,born\na,73519,1981-03-17\na,73519,1981-03-17\n");
  const rules = [
    rule("max", "max_in_range", "pay", { max: 1 }),
    rule("date", "min_in_range", "born", { min: "2000-01-01" }),
    rule("sql", "aggregate_in_range", null, { sql: "count(*) * 0 + max(pay)", max: 1 }),
    rule("grouped", "min_in_range", "born", { min: "2000-01-01" }, { group_by: "team" }),
    rule("change", "change_from_previous", null, { sql: "min(pay)", max: 1 }),
    rule("counted", "aggregate_in_range", null, { sql: "count(distinct pay)", min: 2 }),
  ];
  const VALUES = /73,?519|1981/;

  test("are never stated of a personal column, which may still be counted", async () => {
    const { results, result } = await measure(file, { columns: { pay: { pii: true }, born: { pii: true } }, rules });
    expect(states(rules.map(({ rule_id }) => result(rule_id)))).toEqual([
      "breaking",
      "breaking",
      "breaking",
      "breaking",
      "error",
      "breaking",
    ]);
    expect(JSON.stringify(results)).not.toMatch(VALUES);
    expect(result("counted").observed).toBe(1);
  });

  test("are taken out if only history knows the column to be personal", async () => {
    const limit = rule("r", "max_in_range", "code", { max: 1 });
    const [, later] = await replayed(["id,code\n1,536-22-8726\n2,212-55-1234\n", "id,code\n3,536228727\n"], [limit]);
    expect(later.state).toBe("breaking");
    expect(JSON.stringify(later)).not.toMatch(/536,?228/);
  });

  test("are stated of other columns, but not in alerts", async () => {
    const { results } = await measure(file, { columns: { pay: { pii: false }, born: { pii: false } }, rules });
    expect(results.filter(({ message }) => VALUES.test(message))).toHaveLength(5);
    expect(JSON.stringify(results.map(withoutValues))).not.toMatch(VALUES);
  });
});

test.each([
  ["(select max(a) from read_csv('other.csv'))", /no subquery/],
  ["length(getenv('HOME'))", /may not call getenv/],
  ["1; select 2", /no semicolon/],
  ["max(a)) or (1", /brackets do not match/],
])("the aggregate %s is refused", async (sql, cause) => {
  const vet = async () => findRuleSqlProblem(parseRule(rule("r", "aggregate_in_range", null, { sql, min: 0 })));
  expect(await vet().catch(String)).toMatch(cause);
});

test.each([{ holds: "count(*) > 1", min: 1 }, { holds: "true", sql: "1" }, { min: 1 }])(
  "the aggregate %j is refused",
  (argument) => {
    expect(() => parseRule(rule("r", "aggregate_in_range", null, argument))).toThrow("or a condition as holds alone");
  },
);
