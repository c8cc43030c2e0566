import { expect, test } from "vitest";
import { importDqdl, isRuleset } from "../../../shared/authoring/dqdl/import.ts";

const imported = (rule) => importDqdl(`Rules = [\n  ${rule}\n]`, "a.dqdl");

const RULESET = `DefaultLabels = ["team"="sales"]
statuses = ["NEW", "a # b"]
query = "select count(*) from primary"
# A comment, with "quotes"
Rules = [
  ColumnValues "status" in $statuses, # another
  CustomSql $query > 0 labels=["team"="ops"],
  IsUnique id
]
Analyzers = [ Distribution "amount" with bins = 20, rebin = false, RowCount ]
`;

test("constants, comments, labels and analyzers are read", async () => {
  const { contracts, skipped } = await importDqdl(RULESET, "a.dqdl");
  expect(contracts[0].rules).toMatchObject([
    { rule_id: "status_column_values", check_against_value: `"status" is not null and "status" in ('NEW', 'a # b')` },
    { check_type: "row_count_in_range", description: 'CustomSql $query > 0 labels=["team"="ops"]' },
    { check_type: "is_unique", column_name: ["id"] },
  ]);
  expect(skipped.map((line) => line.split(":")[0])).toEqual([
    'line 10, Distribution "amount" with bins = 20, rebin = false',
    "line 10, RowCount",
    "line 1, DefaultLabels",
  ]);
});

test.each([
  ["CRLF", RULESET.replaceAll("\n", "\r\n")],
  ["curled quotes", RULESET.replace(/"([^"]*)"/g, "“$1”")],
  ["a JSON string", JSON.stringify(RULESET)],
  ["Glue's response", JSON.stringify({ Name: "r", Ruleset: RULESET })],
])("a ruleset with %s gives the same", async (_, text) => {
  expect(isRuleset("a.txt", text)).toBe(true);
  expect(await importDqdl(text, "a.txt")).toEqual(await importDqdl(RULESET, "a.dqdl"));
});

test("Glue's response names the dataset, and a query may use that name", async () => {
  const Ruleset = 'Rules = [CustomSql "select sum(n) from shop.orders" > 0]';
  const { contracts } = await importDqdl(JSON.stringify({ Ruleset, TargetTable: { TableName: "orders" } }), "a.json");
  expect(contracts).toMatchObject([{ dataset: "orders", rules: [{ check_type: "sum_in_range" }] }]);
});

test.each([
  ["RowCount > last()", [{ above: 0 }]],
  ["RowCount between last(1) * 0.9 and 1.1 * last()", [{ above: "-10%", below: "10%" }]],
  ["RowCount >= avg(last(7)) * 0.8", [{ last: 7, of: "mean", min: "-20%" }]],
  [
    'Mean "n" between min(last(10))-1 and max(last(10))+1',
    [
      { sql: 'avg("n")', last: 10, of: "min", above: -1 },
      { sql: 'avg("n")', last: 10, of: "max", below: 1 },
    ],
  ],
])("%s limits change", async (rule, limits) => {
  const { contracts, differences } = await imported(rule);
  expect(contracts[0].rules.map(({ check_against_value }) => check_against_value)).toEqual(limits);
  expect(differences).toEqual([expect.stringMatching(/^line 2: .* takes last\(\) as 0/)]);
});

test.each([
  ['DetectAnomalies "RowCount"', "monitors"],
  ['IsCompleet "a"', "IsComplete"],
  ["RowCount > avg(last(5)) - 2 * std(last(5))", "times or plus a number"],
  ["RowCount > avg(last(100))", "64"],
  ['Completeness "a" > 95', "can never pass"],
  ['ColumnValues "a" matches "(?=a)b"', "look-around"],
  ['ColumnValues "a" = "x" with ignoreCase = "true"', "with ignoreCase"],
  ['IsComplete "a" where "dayofweek(b) = 1"', "dayofweek()"],
  ['IsComplete "a" where "cast(b as int) = 1"', "this cast"],
  ['IsComplete "a" where "b = null"', "comparison with null"],
  ['IsComplete "a" where "b in (select 1)"', "no subquery"],
  ['CustomSql "select count(*) from primary join other using (id)" = 0', "suite"],
  ['(ColumnExists "a") or (ColumnExists "b")', "under or"],
])("%s is listed, with its line and the reason", async (rule, reason) => {
  const { contracts, skipped, differences } = await imported(rule);
  expect([contracts[0].rules, differences]).toEqual([[], []]);
  expect(skipped).toEqual([expect.stringMatching(/^line 2, /)]);
  expect(skipped[0].slice(rule.length)).toContain(reason);
});

test.each([
  ['IsUnique "a"\n  IsComplete "b"', 'a.dqdl:3: expected "," or "]", but found IsComplete'],
  ['IsUnique "a" IsComplete "b"', 'a.dqdl:2: expected "," or "]"'],
  ['IsComplete "a', "a.dqdl:2: a quote is never closed"],
  ["IsComplete 'a'", "a.dqdl:2: text goes in double quotes"],
  ["IsComplete", "a.dqdl:2: IsComplete needs 1 parameter, but has 0"],
  ['Mean "a"', "a.dqdl:2: Mean needs a condition"],
  ["RowCount between 1", 'a.dqdl:3: expected "and"'],
  ["RowCount > 0 -- some", "a comment starts with #"],
  ["CustomSql $missing > 0", /a.dqdl:2: .*missing/],
  ["(".repeat(5000), "a.dqdl:2: it is nested over the limit"],
])("malformed ruleset %# names its line", async (rule, message) => {
  await expect(imported(rule)).rejects.toThrow(message);
});
