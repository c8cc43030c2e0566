import { expect, test } from "vitest";
import { parseText } from "../../../shared/contract/document.ts";
import { columnFile, measure, queryFile } from "../engine/inspecting.ts";

async function failedRows(check, argument, file) {
  const yaml = `[{ rule_id: r, check_type: ${check}, column_name: x, check_against_value: ${argument} }]`;
  return (await measure(file, parseText(yaml, "c.yaml").value)).result("r").failed_rows;
}

test.each([
  ["not_in_list", "[NULL, N/A]", ["NULL", "N/A", "null", "Rome", null], 2],
  ["not_in_list", "[null, Null]", ["null", "Null", "NULL"], 2],
  ["not_in_list", "[NULL]", ["NULL", "Rome"], 1],
  ["not_in_list", '"[NULL, None, null]"', ["NULL", "None", "null", "Rome"], 3],
  ["not_in_list", "[FALSE, N/A]", ["FALSE", "N", "no", "0"], 1],
  ["not_in_list", "[.inf, 1e3, 007]", [".inf", "1e3", "007", "7", "x"], 3],
  ["value_in_list", "[A, NULL]", ["A", "NULL", null], 0],
  ["value_in_list", "[A, null]", ["A", "null", null], 1],
  ["value_in_list", "[True, False, unknown]", ["True", "false", "unknown", "y"], 1],
  ["value_in_list", "[true, false]", ["yes", "0", "maybe"], 1],
  ["value_in_range", "[NULL, 5]", [-9, 6], 1],
])("%s %s on %j fails %i", async (check, argument, values, failed) => {
  expect(await failedRows(check, argument, columnFile(values))).toBe(failed);
});

test("a stored NaN or infinity is found however the list spells it", async () => {
  const file = await queryFile("select unnest(['nan', '-inf', 'inf', '1'])::double as x");
  expect(await failedRows("not_in_list", "[NaN, -Infinity]", file)).toBe(2);
});
