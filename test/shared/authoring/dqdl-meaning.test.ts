import { beforeAll, describe, expect, test } from "vitest";
import { importDqdl } from "../../../shared/authoring/dqdl/import.ts";
import { toYaml } from "../../../shared/authoring/write.ts";
import { parseText } from "../../../shared/contract/document.ts";
import { measure, tableFile, textFile } from "../measure/measuring.ts";

const COLUMNS = { id: "BIGINT", n: "BIGINT", word: "VARCHAR", key: "VARCHAR", day: "DATE", stamp: "TIMESTAMP" };
// The file arrives at 11:00 on 2027-01-05.
// biome-ignore format: a table
const ROWS = [
  [1, 0, "ab", "a", "2027-01-01", "2027-01-04 11:00:00"],
  [2, null, "", "a", "2027-01-02", "2027-01-04 23:00:00"],
  [3, 20, "  ", "b", "2027-01-03", "2027-01-05 09:00:00"],
  [4, null, null, "c", null, "2027-01-05 10:00:00"],
  [5, 40, "it's", null, "2027-01-05", "2027-01-05 10:30:00"],
];

/** Each rule, and whether Glue passes it on those rows. */
const OUTCOMES = [
  ["RowCount between 4 and 6", true],
  ["RowCount between 5 and 7", false],
  ["RowCount between 3 and 5", false],
  ["RowCount not between 5 and 7", true],
  ["RowCount not between 4 and 7", false],
  ["RowCount != 5", false],
  ["RowCount in [4, 5]", true],
  ["RowCount not in [4, 5]", false],
  ['RowCount = 2 where "n > 0"', true],
  ["ColumnCount = 6", true],
  ["ColumnCount > 6", false],
  ['ColumnExists "WORD"', true],
  ['ColumnExists "nowhere"', false],
  ["FileSize > 5 B", true],
  ["FileSize > 1 MB", false],

  ['IsComplete "id"', true],
  ['IsComplete "word"', false],
  ['IsComplete "word" where "id < 4"', true],
  ['Completeness "word" >= 0.8', true],
  ['Completeness "word" > 0.8', false],
  ['Completeness "word" = 0.8', true],
  ['Completeness "word" = "1.0"', false],
  ['Completeness "n" between 0.5 and 0.7', true],
  ['Completeness "n" between 0.6 and 1.1', false],
  ['Completeness "id" between 0.5 and 1', false],

  ['IsUnique "n"', true],
  ['IsUnique "key"', false],
  ['IsUnique "key" "n"', true],
  ['IsPrimaryKey "n"', false],
  ['IsPrimaryKey "id"', true],
  ['Uniqueness "key" >= 0.5', true],
  ['Uniqueness "key" > 0.5', false],
  ['Uniqueness "key" = 0.5', true],
  ['Uniqueness "key" = 1 where "id > 1"', true],
  ['UniqueValueRatio "key" > 0.66', true],
  ['UniqueValueRatio "key" > 0.67', false],
  ['UniqueValueRatio "key" between 0.66 and 0.67', true],
  ['DistinctValuesCount "key" = 4', true],
  ['DistinctValuesCount "id" = 5', true],

  ['ColumnValues "id" between 0 and 6', true],
  ['ColumnValues "id" between 1 and 6', false],
  ['ColumnValues "id" between 0 and 5', false],
  ['ColumnValues "id" not between 5 and 9', true],
  ['ColumnValues "n" >= 0', false],
  ['ColumnValues "n" >= 0 with threshold >= 0.6', true],
  ['ColumnValues "n" >= 0 with threshold > 0.6', false],
  ['ColumnValues "n" >= 0 with threshold < 0.7', true],
  ['ColumnValues "n" > -1 where "n is not null"', true],
  ['ColumnValues "n" != 1', true],
  ['ColumnValues "n" != 20', false],
  ['ColumnValues "n" not in [1, 2]', true],
  ['ColumnValues "n" not in [1, NULL]', false],
  ['ColumnValues "n" in [0, 20, 40]', false],
  ['ColumnValues "n" in [0, 20, 40, NULL]', true],
  ['ColumnValues "n" = NULL with threshold = 0.4', true],
  ['ColumnValues "id" != NULL', true],
  [`ColumnValues "word" in ["ab", "it's", NULL, EMPTY, WHITESPACES_ONLY]`, true],
  [`ColumnValues "word" in ["ab", "it's", NULL, EMPTY]`, false],
  [`ColumnValues "word" in ["ab", "it's", NULL, WHITESPACES_ONLY]`, false],
  [`ColumnValues "word" in ["AB", "it's", NULL, EMPTY, WHITESPACES_ONLY]`, false],
  ['ColumnValues "word" not in [NULL, EMPTY, WHITESPACES_ONLY] with threshold = 0.4', true],
  ['ColumnValues "word" != EMPTY with threshold = 0.6', true],
  ['ColumnValues "word" != "x"', true],
  ['ColumnValues "word" matches "[a-z]*" with threshold = 0.2', true],
  ['ColumnValues "word" matches "b" where "id = 1"', false],
  ['ColumnValues "word" not matches "ab" with threshold = 0.6', true],
  [String.raw`ColumnValues "id" matches "^\d$"`, true],

  ['ColumnValues "day" between "2026-12-31" and "2027-01-06" with threshold >= 0.8', true],
  ['ColumnValues "day" between "2027-01-01" and "2027-01-05" with threshold = 0.4', true],
  ['ColumnValues "day" in [NULL, "2027-01-01"] with threshold = 0.4', true],
  ['ColumnValues "day" > (now() - 3 days) with threshold = 0.4', true],
  ['ColumnValues "stamp" <= "2027-01-05"', true],
  ['ColumnValues "stamp" <= now()', true],
  ['ColumnValues "stamp" < now()', false],
  ['DataFreshness "stamp" <= 24 hours', true],
  ['DataFreshness "stamp" < 1 days', false],
  ['DataFreshness "stamp" between 29 minutes and 25 hours', true],
  ['DataFreshness "stamp" between 30 minutes and 25 hours', false],
  ['DataFreshness "day" <= 30 days', false],

  ['ColumnLength "word" < 5', true],
  ['ColumnLength "word" between 0 and 5', false],
  ['ColumnLength "id" = 1', true],
  ['ColumnDataType "id" = "INTEGER"', true],
  ['ColumnDataType "n" = "Long"', false],
  ['ColumnDataType "word" = "Double" with threshold > 0', false],
  ['ColumnDataType "day" = "Date" with threshold >= 0.8', true],

  ['Sum "n" between 59 and 61', true],
  ['Sum "n" between 60 and 61', false],
  ['Mean "n" = 20', true],
  ['Mean "n" > 20', false],
  ['StandardDeviation "n" between 16.32 and 16.34', true],
  ['Entropy "key" between 1.039 and 1.04', true],
  ['ColumnCorrelation "id" "n" > 0.99', true],
  ['AggregateMatch "sum(id)" "sum(n)" = 0.25', true],
  ['AggregateMatch "avg(n)" "avg(orders.total)" > 1', false],
  ['AggregateMatch "sum(n)" "sum(shop.orders.total)" = 0.75', true],
  ['RowCountMatch "orders" >= 1.25', true],
  ['RowCountMatch "orders" > 1.25', false],
  ['RowCountMatch "nowhere" > 0', false],
  ['ReferentialIntegrity "id" "orders.{ref}" >= 0.8', true],
  ['ReferentialIntegrity "id" "orders.ref" > 0.8', false],
  ['ReferentialIntegrity "n" "orders.total" = 1.0', false],

  ['CustomSql "select count(*) from primary" between 5 and 10', false],
  ['CustomSql "SELECT COUNT(*) FROM primary WHERE n < 0" = 0', true],
  ['CustomSql "select count(*) from primary p where p.n >= 20" < 2', false],
  ['CustomSql "select max(n) - min(id) as span from primary" = 39', true],
  ['CustomSQL "select id from primary where n >= 0"', false],
  ['CustomSql "select id from primary where n >= 0" with threshold > 0.5', true],
  [`RowCount = 2 where "concat(word, key) is null"`, true],
  [String.raw`RowCount = 1 where "word = \"ab\""`, true],
  [String.raw`RowCount = 1 where "word = 'it\'s'"`, true],
  [String.raw`RowCount = 2 where "word rlike '^\\w+' and nvl(n, 0) <=> n"`, true],
  [`RowCount = 3 where "upper(word) not rlike 'A'"`, true],
  ['RowCount = 2 where "datediff(current_date(), `day`) > 2"', true],
  ['RowCount = 2 where "id / n > 0"', true],
  ['RowCount = 2 where "id / -(n / 1e-1) * 2 < 0"', true],
  ['RowCount = 0 where "id / 0.0 > 0 or id / abs(n) > 1"', true],
  ['RowCount = 1 where "id / .5 = 2"', true],
  ['CustomSql "select id from primary where id / n > 0" with threshold > 0.5', false],
  ['CustomSql "select count(*) / count(*) filter (where n > 0) from primary" = 2.5', true],
  ['CustomSql "select max(id) / min(n) from primary" > 1', false],
  ['RowCount = 1 where "!(n > 0) and id != 2"', true],
  ['RowCount = 1 where "day >= date_sub(current_date, 1)"', true],

  ['(IsComplete "id") and (IsUnique "id")', true],
  ['(IsComplete "id") AND (IsUnique "key")', false],
  ['(ColumnValues "n" >= 0) or (ColumnValues "n" = NULL)', false],
  ['(RowCount > 9) or ((IsComplete "id") and (IsUnique "id"))', true],
  ['(Mean "n" > 20) or (IsUnique "key")', false],
  ["RowCount = 5 or RowCount = 1 and RowCount = 2", true],
];

const ORDERS = "ref,total\n1,0\n2,20\n3,20\n4,40\n";

/** Whether each rule passes, once its contract has been written and read back. */
async function outcomesOf(rules, file, options = {}) {
  const lines = rules.map((rule, index) => `(${rule}) labels=["case"="${index}"]`);
  const { contracts, skipped } = await importDqdl(`Rules = [${lines.join(",\n")}]`, "a.dqdl", options);
  expect(skipped).toEqual([]);
  const contract = parseText(toYaml(contracts[0]), "a.yaml", {}).value;
  const { result } = await measure(file, contract, { companions: { "dataset orders": [textFile(ORDERS)] } });
  return rules.map((rule, index) => {
    const own = contracts[0].rules.filter(({ description }) => String(description).endsWith(`"case"="${index}"]`));
    const results = own.map(({ rule_id }) => result(rule_id));
    const errors = results.filter(({ state }) => state === "error").map(({ message }) => message);
    return errors.length > 0 && !rule.includes("nowhere") ? errors : results.every(({ state }) => state === "passing");
  });
}

describe.each(["csv", "parquet"])("on %s", (format) => {
  let outcomes: unknown[];
  beforeAll(async () => {
    outcomes = await outcomesOf(
      OUTCOMES.map(([rule]) => rule),
      await tableFile(format, COLUMNS, ROWS),
    );
  }, 120_000);

  test.each(OUTCOMES.map((outcome, index) => [...outcome, index]))("%s is %s", (_, passes, index) => {
    expect(outcomes[Number(index)]).toBe(passes);
  });
});

test("with --composite row, a row may pass either side of an or", async () => {
  const rules = [
    '(ColumnValues "n" >= 0) or (ColumnValues "n" = NULL)',
    '(ColumnValues "n" > 0) or (ColumnValues "n" = NULL)',
  ];
  expect(await outcomesOf(rules, await tableFile("csv", COLUMNS, ROWS), { composite: "row" })).toEqual([true, false]);
});

test("a value that is not of the rule's type fails its row, and counts toward the threshold", async () => {
  const rules = ['ColumnValues "n" > 0', 'ColumnValues "day" > "2027-01-01"'].flatMap((rule) =>
    [">=", ">"].map((operator) => `${rule} with threshold ${operator} 0.5`),
  );
  expect(await outcomesOf(rules, textFile("n,day\n1,2027-01-02\noops,soon\n"))).toEqual([true, false, true, false]);
});

test("a failing or is reported in the ruleset's own words", async () => {
  const either = '(ColumnValues "n" > 5) or (Completeness "word" > 0.99)';
  const { contracts } = await importDqdl(`Rules = [${either}]`, "a.dqdl");
  const { result } = await measure(await tableFile("csv", COLUMNS, ROWS), { rules: contracts[0].rules });
  expect(result("n_column_values_or").message).toBe(`The rows do not meet the condition: ${either}`);
});
