/** Plants marked values in files, and searches everything that Weir writes or sends for them. */
import { gunzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { renderReportWithHistory } from "../../../shared/report/history.ts";
import { compactResults } from "../../../shared/results/compact.ts";
import { eraseResults } from "../../../shared/results/erase.ts";
import { writeResults } from "../../../shared/results/write.ts";
import { purge } from "../../../shared/review/purge.ts";
import { getRun } from "../../../shared/review/queries.ts";
import { sendBriefing } from "../../../shared/sweeps/briefing.ts";
import { DAY } from "../../../shared/util/time.ts";
import { SIGNATURE, testGate } from "../../support/gate.ts";
import { memoryStore } from "../../support/memory-store.ts";
import { rule, sql, textFile } from "../measure/measuring.ts";
import { attachLogs, runtime } from "./logs.ts";

vi.setConfig({ testTimeout: 120_000 });

const asText = (value) => JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));

async function stage(contract?) {
  const world = await testGate({ contracts: contract ? [{ dataset: "feed", match: "feed/**", ...contract }] : [] });
  const { gate } = world;
  const results = memoryStore("s3://results", { versioned: false });
  Object.assign(gate, {
    onRun: (run) => writeResults(results, run, "qa"),
    eraseResults: (date, erasures) => eraseResults(results, date, erasures),
    report: (run) => renderReportWithHistory(gate, run),
  });
  const logs = attachLogs(gate);
  const rowsOf = async (body) => sql(`from '${textFile(body, "rows.parquet").path}'`);
  async function contents(store, key, version) {
    const { body } = store.find(key, version);
    return key.endsWith(".parquet") ? asText(await rowsOf(body)) : /id="data".*/.exec(body.toString())?.[0];
  }
  async function stored(store, wanted = /./) {
    const texts = [];
    for await (const { key, versionId } of store.versions("")) {
      if (wanted.test(key)) texts.push(await contents(store, key, versionId));
    }
    return texts.join("\n");
  }
  async function places() {
    await sendBriefing(gate);
    const items = await world.dynamo.scan();
    return {
      sent: asText([world.notices, world.events, await world.alerts()]),
      logs: logs.join(""),
      ledger: items.map(({ doc }) => doc.S ?? gunzipSync(doc.B).toString()).join("\n"),
      results: await stored(results),
      evidence: await stored(gate.quarantine, /\/_(failed_rows|report)/),
    };
  }
  return {
    ...world,
    results,
    logs,
    /** A purge cannot call back what was sent before it. */
    forgetSent() {
      for (const sent of [world.notices, world.events, logs]) sent.length = 0;
    },
    resultRows: async () => (await Promise.all(results.keys().map((key) => rowsOf(results.find(key).body)))).flat(),
    /** Where any of these stands, with or without thousands marks. */
    async find(marks) {
      const holds = (text) => marks.some((mark) => text.replace(/(?<=\d),(?=\d{3})/g, "").includes(mark));
      return Object.entries(await places()).flatMap(([place, text]) => (holds(text) ? place : []));
    },
  };
}

const csv = (header, count, row) => [header, ...Array.from({ length: count }, (_, n) => row(n))].join("\n");
const dayKey = (day) => `feed/2024-03-${String(day).padStart(2, "0")}.csv`;

test("with no contract, columns that look personal leave no extreme anywhere", async () => {
  const { land, find, gate } = await stage();
  const marks = ["4012888888881881", "5555555555554444", "987654321", "123456780", "1931-07-23", "7654321", "51.98765"];
  let run;
  for (let day = 1; day <= 6; day++) {
    const row = (n) => [
      ...[100 * day + n, n % 2 ? marks[0] : marks[1], n === 0 ? marks[2] : 123456780 + n - 1],
      ...[
        n === 0 ? marks[4] : `19${60 + n}-03-1${day}`,
        n === 0 ? marks[5] : 30000 + 977 * n,
        n ? 50 + n / 99 : marks[6],
      ],
      n + day,
    ];
    run = await land(dayKey(day), csv("order_id,ref,ssn,d,salary,latitude,amount", 20, row));
  }
  expect(await find(marks)).toEqual([]);
  const { columns } = await getRun(gate, run.run_id);
  expect(columns.filter(({ max }) => max !== null).map(({ name }) => name)).toEqual(["order_id", "amount"]);
});

test("a column stays personal when its values lose what showed it", async () => {
  const { land, find } = await stage();
  await land(dayKey(1), "n,code\n1,078-05-1120\n2,219-09-9999\n");
  await land(dayKey(2), "n,code\n3,457555462\n4,219099998\n");
  expect(await find(["457555462", "219099998"])).toEqual([]);
});

test("an alert gives the direction and size of a change in an ordinary column, and no figure", async () => {
  const rules = [
    rule("top", "quantile_in_range", "amount", { quantile: 1, max: 500 }, { severity: "Fatal" }),
    rule("each", "mean_in_range", "fee", { max: 50 }, { group_by: "shop" }),
  ];
  const { land, find, emails, gate } = await stage({ rules });
  const file = (day, amount, fee) =>
    csv("shop,amount,fee,note", 30, (n) => `s${n % 3},${n ? 20 + n : amount},${fee},d${day}x${n}`);
  for (let day = 1; day <= 6; day++) await land(dayKey(day), file(day, 60, 7.5));
  const run = await land(dayKey(7), file(7, 8642097, 753.25));
  expect(await find(["8642097", "753.25", "753.3", "is 753"])).toEqual(["ledger", "results", "evidence"]);
  expect(emails()[0].body).toContain("The quantile of amount is too high; expected at most 500");
  expect(emails()[0].body).toMatch(/of fee is about 100 times higher than usual/);
  expect((await getRun(gate, run.run_id)).columns[1].max).toBe(8642097);
});

test("the logs tell of a held file, with none of its cells or extremes", async () => {
  const rules = [rule("top", "quantile_in_range", "amount", { quantile: 1, max: 500 })];
  const { land, find, logs } = await stage({ rules, columns: { amount: { max: 500 }, code: "integer" } });
  await land(dayKey(1), "amount,code\n8642097,Zqcell\n-97531.5,2\n");
  for (const mark of ["8642097", "97531.5", "Zqcell"]) {
    const places = await find([mark]);
    expect(places).toContain("ledger");
    expect(places).not.toContain("logs");
  }
  for (const line of [/"message":"verdict".*"blocked"/, /BLOCK.*2024-03-01/, /quantile of amount is too high/, /ALERT/])
    expect(logs.join("")).toMatch(line);
});

test("a function logs a failure without the cell that the error quotes", async () => {
  const { find, logs } = await stage();
  const error = await sql("select cast('Zqcell' as integer)").catch((thrown) => thrown);
  expect(error.message).toContain("Zqcell");
  runtime.logFailure(error);
  expect(logs.join("")).toContain('"message":"failed"');
  expect(await find(["Zqcell"])).toEqual([]);
});

const PII = {
  columns: { id: { type: "integer" }, who: { pii: true }, email: { pii: true }, pay: { type: "integer", pii: true } },
  rules: [rule("short", "length_in_range", "*", [0, 0], { severity: "Fatal" })],
};
const [WHO, EMAIL, PAY] = ["Zebedee", "quux@example.org", "8675309"];

test.each([
  ["renamed", "a.csv", `id,x,y,z\n1,${WHO},${EMAIL},${PAY}\n2,Al,a@b.org,5\n`],
  ["shifted", "a.csv", `id,who,email,pay,extra\n${WHO},${EMAIL},${PAY},x,1\nAl,a@b.org,5,y,2\n`],
  [
    "shifted in one row",
    "a.csv",
    `id,who,email,pay,extra\n1,Al,a@b.org,5,x\n2,Bo,b@b.org,6,x\n3,Cy,,${EMAIL},${PAY}\n`,
  ],
  [
    "one place on in one row",
    "a.csv",
    `id,who,email,pay,extra\n1,Al,a@b.org,5,1\n2,Bo,b@b.org,6,2\n3,Cy,c@b.org,Sales,${PAY}\n`,
  ],
  ["swapped", "a.csv", `id,who,email,pay,extra\n1,${WHO},${PAY},${EMAIL},${PAY}\n2,Al,5,a@b.org,5\n`],
  ["headerless", "a.csv", `${WHO},Leeds\n${WHO}x,York\n`],
  ["headerless, with numbers", "a.csv", `1,${WHO},${EMAIL},${PAY}\n2,Al,a@b.org,5\n`],
  ["keys of a record", "a.jsonl", `{"${WHO}":${PAY},"Al":5}\n`],
  [
    "keys of a field",
    "a.jsonl",
    [EMAIL, WHO, "Al"].map((key, id) => JSON.stringify({ id, who: { [key]: 1 }, email: EMAIL, pay: 1 })).join("\n"),
  ],
  ["nested", "a.jsonl", `{"id":1,"person":{"who":"${WHO}","pay":${PAY}}}\n`],
])("pii columns that are %s show nowhere", async (_, name, text) => {
  const { land, find } = await stage(PII);
  expect((await land(`feed/${name}`, text)).state).toBe("held");
  expect(await find([WHO, EMAIL, PAY])).toEqual([]);
});

test.each([
  ["a declared number", { type: "number", max: 5 }, "9", "9", 3],
  ["a number, far down the file", { type: "number", max: 5 }, "9", "9", 250],
  ["an empty number", { type: "number", max: 5 }, "9", "", 250],
  ["a number of no declared type", { max: 5 }, "9", "9", 250],
  ["a date", { type: "date" }, "25/03/2024", "25/03/2024", 250],
  ["a boolean", { type: "boolean" }, "true", "true", 250],
])("a pii cell that trades places with %s in one row shows nowhere", async (_, other, usual, traded, at) => {
  const { land, find } = await stage({ columns: { who: { pii: true }, code: { type: "integer", pii: true }, other } });
  const row = (n) => (n === at ? `${n},${traded},${n},ZQd3` : `${n},Al${n},${n},${usual}`);
  expect((await land("feed/a.csv", csv("id,who,code,other", 300, row))).state).toBe("held");
  expect(await find(["ZQd3"])).toEqual([]);
});

test("a bad cell is still shown where its row's pii cells are in place", async () => {
  const { land, find } = await stage({ columns: { who: { pii: true }, pay: { pii: true }, amount: "number" } });
  await land("feed/a.csv", "who,pay,amount\nAl,10,1\nBo,20,12 EUR\n,30,3\nDi,40,4\n");
  expect(await find(["12 EUR"])).toEqual(["ledger", "evidence"]);
});

test.each([
  ["small files", false],
  ["a compacted file", true],
])("a purge reaches every copy of a file's extremes, in %s of the results table too", async (_, compacted) => {
  const { land, find, gate, drain, results, resultRows } = await stage({ columns: { id: { required: true } } });
  const file = (day, top, id = 1) => csv("id,amount", 20, (n) => `${n ? 100 * day + n : id},${top}`);
  for (let day = 1; day <= 5; day++) await land(dayKey(day), file(day, 60.5));
  const purged = await land(dayKey(6), file(6, 8642.097));
  await land(dayKey(7), file(7, 777777.5, ""));
  if (compacted) await compactResults(results, Date.now() + 3 * DAY);
  const marks = ["8642.097", "is 8642"];
  expect(await find(marks)).toEqual(["ledger", "results", "evidence"]);
  const before = await resultRows();

  await purge(gate, dayKey(6), SIGNATURE);
  await drain();
  expect(await find(marks)).toEqual([]);
  expect(await find(["777777.5"])).toEqual(["ledger", "results", "evidence"]);
  const [after, others] = [await resultRows(), ({ run_id }) => run_id !== purged.run_id];
  expect(after).toHaveLength(before.length);
  expect(after.filter(others)).toEqual(before.filter(others));
});

test("a purge reaches the figure that the next file was expected to have", async () => {
  const { land, find, gate, drain } = await stage();
  const file = (day, fee) => csv("id,fee", 20, (n) => `${100 * day + n},${fee}`);
  for (let day = 1; day <= 5; day++) await land(dayKey(day), file(day, 86420.5));
  await land(dayKey(6), file(6, 12.5));
  for (let day = 1; day <= 5; day++) await purge(gate, dayKey(day), SIGNATURE);
  await drain();
  expect(await find(["86420"])).toEqual([]);
});

test("a purge reaches the figure that a limit on change kept, and quoted in the next run", async () => {
  const { land, find, gate, drain } = await stage({
    rules: [rule("steady", "change_from_previous", "fee", { max: "10%" })],
  });
  await land(dayKey(1), "id,fee\n1,86420.5\n");
  await land(dayKey(2), "id,fee\n2,12.5\n");
  const marks = ["86420", "86,420"];
  expect(await find(marks)).toEqual(["ledger", "results"]);
  await purge(gate, dayKey(1), SIGNATURE);
  await drain();
  expect(await find(marks)).toEqual([]);
});

const PEOPLE = "Zqa Smith,Zqleeds,zq (type 2)\nZqb Jones,York,asthma\nZqc Brown,Bath,gout\nZqd Green,Hull,none\n";

test.each([
  ["that passed", undefined, false],
  ["that was held", { rules: [rule("short", "length_in_range", "*", [0, 0], { severity: "Fatal" })] }, false],
  ["in a compacted day", undefined, true],
])("a purge puts positions in place of the doubted names of a file %s", async (_, contract, compacted) => {
  const { land, find, gate, drain, results, resultRows, forgetSent } = await stage(contract);
  const marks = ["Zqa Smith", "Zqleeds", "q (type 2)"];
  const run = await land("feed/people.csv", PEOPLE);
  await land("feed/people.csv", `${PEOPLE}Zqe White,Ely,flu\n`);
  if (compacted) await compactResults(results, Date.now() + 3 * DAY);
  expect(await find(marks)).toEqual(expect.arrayContaining(["ledger", "results"]));

  await purge(gate, "feed/people.csv", SIGNATURE);
  await drain();
  forgetSent();
  expect(await find(marks)).toEqual([]);
  const positions = ["column1", "column2", "column3"];
  expect((await getRun(gate, run.run_id)).columns.map(({ name }) => name)).toEqual(positions);
  const profiles = (await resultRows()).filter((row) => row.run_id === run.run_id && row.record_type === "column");
  expect(profiles.map(({ column_name }) => column_name)).toEqual(positions);
});

test("a purge reaches a later file's finding that it lacks the doubted names", async () => {
  const { land, find, gate, drain, forgetSent } = await stage();
  await land(dayKey(1), PEOPLE);
  const later = await land(dayKey(2), "1,2,3\n4,5,6\n");
  expect(later.headline).toContain("Zqa Smith");
  await purge(gate, dayKey(1), SIGNATURE);
  await drain();
  forgetSent();
  expect(await find(["Zqa Smith", "Zqleeds"])).toEqual([]);
});

test("a first row stays in doubt, and is purged, though it shares a cell with that of the file before", async () => {
  const { land, find, gate, drain, forgetSent } = await stage();
  await land(dayKey(1), PEOPLE);
  await land(dayKey(2), PEOPLE.replace("Zqa Smith", "Zqx Young").replace("zq (type 2)", "zqflu"));
  await purge(gate, dayKey(2), SIGNATURE);
  await drain();
  forgetSent();
  expect(await find(["Zqx Young", "zqflu"])).toEqual([]);
});

test("a purge keeps the names of a header that was not in doubt", async () => {
  const { land, gate, drain, resultRows } = await stage();
  const run = await land(dayKey(1), "id,city\n1,York\n2,Bath\n");
  await purge(gate, dayKey(1), SIGNATURE);
  await drain();
  expect((await getRun(gate, run.run_id)).columns.map(({ name }) => name)).toEqual(["id", "city"]);
  expect((await resultRows()).map(({ result_id }) => result_id)).toContain("null_ratio:city");
});

test("later files with a true header are not faulted for the purge of the first, which doubted it", async () => {
  const { land, gate, drain } = await stage();
  const file = (day) => csv("Player,Team", 20, (n) => `P${"abcdefgh"[day]}${"abcdefghijklmnopqrst"[n]},Oslo`);
  expect((await land(dayKey(1), file(1))).headline).toContain("could be data");
  await purge(gate, dayKey(1), SIGNATURE);
  await drain();
  for (let day = 2; day <= 7; day++) expect((await land(dayKey(day), file(day))).action).toBe("PASS");
});
