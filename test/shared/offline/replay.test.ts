import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseContract } from "../../../shared/contract/parse.ts";
import { replay } from "../../../shared/offline/replay.ts";

async function replayed(files, options) {
  const dir = await mkdtemp(join(tmpdir(), "weir-replay-"));
  onTestFinished(() => rm(dir, { recursive: true }));
  for (const [name, text] of files) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), text);
  }
  const runs = [];
  for await (const run of replay(dir, options)) runs.push(run);
  return runs;
}

const dayOf = (index) => new Date(Date.UTC(2027, 0, 1 + index)).toISOString().slice(0, 10);
const lines = (count, line) => Array.from({ length: count }, (_, row) => `${line(row)}\n`).join("");
const orders = (day, count) =>
  `id,amount\n${lines(count, (row) => `${1000 + day * 100 + row},${10 + ((row * 7 + day) % 13)}.5`)}`;
const daily = (texts) => texts.map((text, day) => [`orders_${dayOf(day)}.csv`, text]);
const resultOf = (run, id) => run.results.find((result) => result.id === id);

test("blocks a drop, and assumes that a reviewer accepts one that holds for three deliveries", async () => {
  const counts = [...Array(16).fill(100), 10, 100, 20, 20, 20, 20];
  const runs = await replayed(daily(counts.map((count, day) => orders(day, count))));
  const actions = [...Array(16).fill("PASS"), "BLOCK", "PASS", "BLOCK", "BLOCK", "BLOCK", "PASS"];
  expect(runs.map(({ action }) => action)).toEqual(actions);
});

test("judges data files and part folders as one dataset, in date order, and reports progress", async () => {
  const progress = [];
  const files = [
    ["a_2027-01-03.csv", orders(3, 3)],
    ["b/2027-01-02/part-00000.csv", orders(1, 1)],
    ["b/2027-01-02/part-00001.csv", orders(2, 1)],
    ["b/2027-01-02/_SUCCESS", ""],
    ["c_20270101.csv", orders(0, 1)],
    ["notes.pdf", "%PDF-"],
  ];
  const runs = await replayed(files, { onProgress: (done, total) => progress.push(`${done}/${total}`) });
  expect(runs.map((run) => [run.file, run.arrived_at.slice(0, 10), run.row_count])).toEqual([
    ["c_20270101.csv", "2027-01-01", 1],
    ["b/2027-01-02/", "2027-01-02", 2],
    ["a_2027-01-03.csv", "2027-01-03", 3],
  ]);
  expect(new Set(runs.map(({ dataset }) => dataset)).size).toBe(1);
  expect(progress).toEqual(["0/3", "1/3", "2/3", "3/3"]);
});

const dated = (format) => (day) => {
  const [year, month, date] = dayOf(day).split("-");
  return `id,ordered\n${lines(5, (row) => `${100 + day * 5 + row},${format(year, month, date)}`)}`;
};
const iso = dated((year, month, date) => `${year}-${month}-${date}`);
const dayFirst = dated((year, month, date) => `${date}/${month}/${year}`);
const monthFirst = dated((year, month, date) => `${month}/${date}/${year}`);

test("reads dates by the file just before, though it measures files ahead", async () => {
  const runs = await replayed(daily([...[0, 1, 2, 3, 4, 5].map(monthFirst), monthFirst(14), monthFirst(32)]));
  expect(resultOf(runs[5], "ambiguous_format:ordered")).toBeDefined();
  expect(resultOf(runs[7], "ambiguous_format:ordered")).toBeUndefined();
});

test("holds dates to the format that history gives", async () => {
  const texts = [...[10, 11, 12, 13, 14].map(dayFirst), dayFirst(32), monthFirst(16), iso(17)];
  const runs = await replayed(daily(texts));
  expect(runs.map((run) => resultOf(run, "date_format:ordered").state).slice(3)).toEqual([
    "learning",
    "passing",
    "passing",
    "breaking",
    "breaking",
  ]);
  expect(runs[5].columns[1].max).toBe("2027-02-02");
});

test.each([
  [{ columns: { ordered: { type: "date" } } }, "breaking"],
  [{ columns: { ordered: { type: "date" } }, format: { date_format: "dd/MM/yyyy" } }, "passing"],
  [{ columns: { ordered: { type: "date", date_format: "dd/MM/yyyy" } } }, "passing"],
])("under %j a first file of day-first dates is %s", async (contract, state) => {
  const [run] = await replayed(daily([dayFirst(20)]), { contract: parseContract(contract) });
  expect(resultOf(run, "date_format:ordered").state).toBe(state);
});

test("follows the columns of files that have no header by their position", async () => {
  const word = (number) => `w${"abcdefghij"[number % 10]}`;
  const people = (day, blank) =>
    lines(40, (row) => `Person ${word(day)}${word(row)}${word(row >> 3)},${blank && row % 2 ? "" : word(day + row)}`);
  const runs = await replayed(daily([...[0, 1, 2, 3, 4, 5].map((day) => people(day)), people(6, true)]));
  expect(runs.map(({ action }) => action)).toEqual([...Array(6).fill("LOG"), "WARN"]);
  expect(runs[6].results[0].id).toBe("null_ratio:column2");
  expect(JSON.stringify(runs[6].results)).not.toContain("Person");
});

test.each([
  [0.1, "passing"],
  [0.01, "breaking"],
])("with a threshold of %s, one word among 20 declared numbers leaves the schema %s", async (threshold, state) => {
  const contract = parseContract({ columns: { amount: { type: "number", threshold } } });
  const [run] = await replayed(daily([`${orders(0, 19)}1,lots\n`]), { contract });
  expect(resultOf(run, "schema").state).toBe(state);
});

test("gives the same runs each time, though a sketch keeps only some of a column's values", async () => {
  const codes = (day) => `code\n${lines(400, (row) => `c${(row % 200) + day * (day > 11 ? 9 : 1)}x`)}`;
  const files = daily(Array.from({ length: 16 }, (_, day) => codes(day)));
  const untimed = async () =>
    (await replayed(files, { contract: parseContract({ dataset: "codes" }) })).map(({ run_id, results }) => [
      run_id,
      results.filter(({ id }) => id !== "execution_time"),
    ]);
  expect(await untimed()).toEqual(await untimed());
});

test.each([
  ["folders", (day, part) => `${day}/${part}.csv`],
  ["names", (day, part) => `${day}_${part}.csv`],
])("joins the parts that a contract declares, by the dates in their %s", async (_, nameOf) => {
  const files = [0, 1].flatMap((day) => ["a", "b"].map((part) => [nameOf(dayOf(day), part), orders(day, 3)]));
  const runs = await replayed(files, { contract: parseContract({ delivery: { parts: "*.csv", complete: "10m" } }) });
  expect(runs.map(({ row_count }) => row_count)).toEqual([6, 6]);
});
