import { beforeAll, describe, expect, test } from "vitest";
import { CHECKS } from "../../../shared/checks/catalog/catalog.ts";
import { parseRule } from "../../../shared/contract/parse.ts";
import { measure, rule, tableFile } from "../measure/measuring.ts";
import { ARRIVED_AT, CASES, COLUMNS, ROWS } from "./cases.ts";

describe.each(["csv", "jsonl", "parquet"])("on %s", (format) => {
  let measured: Awaited<ReturnType<typeof measure>>;
  beforeAll(async () => {
    const rules = CASES.map((one) => one.rule);
    measured = await measure(await tableFile(format, COLUMNS, ROWS), rules, { arrivedAt: ARRIVED_AT });
  });

  test.each(CASES)("$rule.rule_id", ({ rule, expected }) => {
    const result = measured.result(rule.rule_id);
    expect(result, result?.message).toMatchObject(expected);
    if (result.state === "breaking" && result.failed_rows) expect(result.samples).toHaveLength(result.failed_rows);
  });
});

test("every check on one file has a hand-worked case", () => {
  const covered = new Set(CASES.map((one) => one.rule.check_type));
  const uncovered = Object.keys(CHECKS).filter((name) => !covered.has(name));
  expect(uncovered).toEqual(["difference_from_dataset", "referential_integrity", "control_total", "control_count"]);
});

test.each(Object.entries(CHECKS))("the example of %s is a valid rule that survives JSON", (name, { example }) => {
  const parsed = parseRule({ rule_id: "example", check_type: name, ...example });
  expect(JSON.parse(JSON.stringify(parsed))).toEqual(parsed);
});

test.each([
  ["value_in_list", "[01, 1.50, 7, 'a, b', 12345678901234567890]", ["01", "1.50", 7, "a, b", "12345678901234567890"]],
  ["value_in_range", "[0, None]", { min: 0 }],
  ["value_in_range", "18, 99", { min: "18", max: "99" }],
  ["valid_email", "None", undefined],
  ["matches_regex", "[A-Z]", "[A-Z]"],
  ["matches_regex", "(?i)abc", "(?i)abc"],
  ["is_type", "decimal(10,2)", "number"],
  ["is_type", "TimestampNTZType()", "timestamp"],
  ["not_in_future", "1h30m", 5_400_000],
])("%s reads %s", (check, written, argument) => {
  expect(parseRule(rule("r", check, "x", written)).argument).toEqual(argument);
});

test.each([
  ["value_in_range", [9, 1], /min is above max/],
  ["value_in_range", [1, "2027-01-01"], /both be numbers or both dates/],
  ["value_in_range", ["2027-02-30", null], /ISO 8601/],
  ["value_in_range", [null, null], /needs a min or a max/],
  ["is_greater_than", "other_column", /use custom_sql/],
  ["matches_regex", "a(?=b)", /look-around/],
  ["matches_regex", "\\u00e9", /RE2 patterns have no/],
  ["matches_regex", "a(", /regular expression/],
  ["date_format", "YYYY-MM-DD", /"YYYY" is not part/],
  ["min_in_range", { min: 1, not_between: ["2027-01-01", "2027-01-02"] }, /all be numbers or all dates/],
  ["change_from_previous", ["-10%", 500], /all be amounts or all percentages/],
  ["change_from_previous", ["10%", "-10%"], /min is above max/],
  ["change_from_previous", { last: 7 }, /needs a min or a max/],
  ["is_not_null", 5, /takes no check_against_value/],
  ["referential_integrity", { column: "id" }, /either a reference or a dataset/],
  ["control_total", { sidecar: "{name}" }, /its own sidecar/],
])("%s refuses %j", (check, written, message) => {
  expect(() => parseRule(rule("r", check, "x", written))).toThrow(message);
});
