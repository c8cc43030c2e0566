import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, measure, open, rule, sql, textFile } from "./measuring.ts";

const format = { header: true, pad_short_rows: true };
const lines = (...rows) => `${rows.join("\n")}\n`;

/** All that Weir shows of the files: the run's results and profile, and both files of failed rows. */
async function shown(files, contract, personal = []) {
  const file = await open(files[0], { format, ...contract }, { files });
  const [csv, parquet] = [join(folder, "failed.csv"), join(folder, "failed.parquet")];
  await file.writeFailedCsv(csv, { ruleIds: file.rowRules, personal });
  await file.writeFailedRows(parquet);
  await file.close();
  return {
    run: JSON.stringify([file.measurement.results, file.measurement.columns]),
    csv: await readFile(csv, "utf8"),
    parquet: JSON.stringify(await sql(`select columns(*)::varchar from '${parquet}'`)),
  };
}

const rules = [
  rule("known", "value_in_list", "plan", ["basic", "plus"]),
  rule("by_plan", "is_not_null", "note", undefined, { group_by: "plan" }),
];
const contract = { columns: { member: { pii: true } }, rules };

test("a pii value that a short row moves left is masked wherever it could be shown", async () => {
  const file = textFile(
    lines("id,city,plan,member,note", "1,Oslo,gold,Ann,hi", "2,Rome,Zelda,hi", "3,Quincy,hi", "4,Bern,basic,Bo,hi"),
  );
  const { run, csv, parquet } = await shown([file], contract);
  expect(run + csv + parquet).not.toMatch(/Zelda|Quincy/);
  expect(run).toContain("gold");
  expect(csv.split("\n").slice(1, -1)).toEqual([
    "2,known,1,Oslo,gold,***,hi",
    "3,known; by_plan,2,Rome,***,***,",
    "4,known; by_plan,3,***,***,,",
  ]);
});

test("each part's own order of columns decides where the value can be", async () => {
  const parts = [
    textFile(lines("member,id,plan,note", "Ann,1,basic,hi"), "a.csv"),
    textFile(lines("id,plan,member,note", "2,plus,Bo,hi", "3,Zelda,hi"), "b.csv"),
  ];
  const { run, csv, parquet } = await shown(parts, contract);
  expect(run + csv + parquet).not.toContain("Zelda");
  expect(csv).toContain("b.csv,3,known; by_plan,***,3,***,");
});

test("a column that only earlier files showed to be personal is followed too", async () => {
  const file = textFile(lines("id,plan,member,note", "1,plus,Bo,hi", "2,Zelda,hi"));
  expect((await shown([file], { rules }, ["member"])).csv).toContain("2,***,***,");
});

test("a range that may end in a pii number is masked, and another is kept", async () => {
  const ageOf = async (short, ref) => {
    const file = textFile(lines("id,age,ref,note", `1,20,${ref},a`, `2,60,${ref},b`, short));
    return (await measure(file, { format, columns: { ref: { pii: true } } })).column("age");
  };
  expect(await ageOf("3,77120,c", "48213")).toMatchObject({ masked: "displaced", max: null });
  expect(await ageOf("3,40,912", "48213")).toMatchObject({ min: 20, max: 60 });
  expect(await ageOf("3,70,Bo", "Ann")).toMatchObject({ min: 20, max: 70 });
});
