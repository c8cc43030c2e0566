import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CHECKS } from "../../../shared/checks/catalog/catalog.ts";
import { measure, rule, tableFile, textFile } from "./measuring.ts";

const COLUMNS = { id: "BIGINT", gross: "DOUBLE", net: "DOUBLE", day: "DATE", due: "DATE", code: "VARCHAR" };
const NAMES = Object.keys(COLUMNS);

const amount = fc.constantFrom(-5, 0, 9, 10, 950.5, 1200);
const day = fc.constantFrom("2027-01-02", "2027-01-04", "2027-01-09");
const row = fc.tuple(
  fc.integer({ min: 1, max: 4 }),
  amount,
  amount,
  day,
  day,
  fc.constantFrom("ab", "test", "x@y.org"),
);
const table = fc.array(row, { minLength: 1, maxLength: 6 });

const TEXTS = ["unknown", "1,200.00", "$9", "NaN", "-Infinity", "1e999", "2027-02-30", " 9"];
const SHAPES = [{ $numberDecimal: "-5" }, {}, [-5], []];

const CONDITIONS = [
  ...["gross >= net", "gross <> 0", "gross + net > 20", "gross between 0 and net", "gross not in (0, 9)"],
  ...["greatest(gross, net) = gross", "coalesce(gross, 0) >= 0", "try_cast(gross as double) > 0", "abs(net) < 10"],
  ...["gross > 9 or net > 9", "gross is null or gross > 9", "due >= day", "due <> day", "day > '2027-01-02'"],
  ...[
    "gross = 9",
    "gross in (9, 10)",
    "gross = '9'",
    "gross in ('9', '10')",
    "trim(cast(day as varchar)) > '2027-01-02'",
  ],
];

/** Checks of text can read any text, so they use `code`, which is made unreadable only by changing its shape. */
const CATALOG = [
  ...CONDITIONS.map((condition) => ["custom_sql", null, condition]),
  ["custom_sql", null, "code not like 't%'"],
  ["is_type", "gross", "integer"],
  ["is_numeric", "code"],
  ["date_format", "day", "dd/MM/yyyy"],
  ["value_in_range", "gross, net", [0, 1000]],
  ["is_greater_than", "gross", 0],
  ["is_less_than", "day", "2027-01-04"],
  ["not_in_future", "due"],
  ["is_equal_to", "net", 9],
  ["value_in_list", "gross", [9, 10]],
  ["not_in_list", "gross", [0, -5]],
  ["not_in_list", "code", ["test"]],
  ["length_equal", "code", 2],
  ["length_in_range", "code", { max: 3 }],
  ["matches_regex", "code", "^[^t]"],
  ...["email", "phone", "pincode", "uuid", "url"].map((format) => [`valid_${format}`, "code"]),
  ["is_unique", "id"],
  ["is_unique", "code"],
  ["duplicates", "id, code"],
  ["primary_key", "id"],
  ["schema_match", null, { gross: "int" }],
  ["row_count_in_range", null, [2, 3]],
  ["distinct_count_in_range", "id", [2, 3]],
  ["sum_in_range", "gross", [0, 100]],
  ["mean_in_range", "gross", [0, 100]],
  ["stddev_in_range", "gross", { max: 10 }],
  ["quantile_in_range", "gross", { quantile: 0.9, max: 100 }],
  ["min_in_range", "gross", { min: 0 }],
  ["max_in_range", "day", { max: "2027-01-04" }],
  ["aggregate_in_range", null, { sql: "sum(gross) - max(net)", min: 0 }],
  ["aggregate_in_range", null, { holds: "min(gross) >= 0 or max(net) < 10" }],
  ["difference_from_dataset", "gross", { reference: "ids.csv", column: "id", min: 0, max: 100 }],
  ["correlation_in_range", "gross, net", { min: 0.5 }],
  ["referential_integrity", "id", { reference: "ids.csv" }],
  ["control_total", "net", { sidecar: "a.ctl", field: "total" }],
  ["control_count", null, { sidecar: "a.ctl", field: "rows" }],
];

/** These cannot fail on a table with no nulls, read no value, or are judged only with history. */
const LEFT_OUT = [
  "is_not_null",
  "is_not_blank",
  "file_size_in_range",
  "column_exists",
  "column_count_in_range",
  "change_from_previous",
];

const options = fc.record({
  filter_condition: fc.constantFrom(
    null,
    null,
    "net > 9",
    "day = '2027-01-04'",
    "gross >= net and id < 4",
    "due < day or id = 1",
  ),
  threshold: fc.constantFrom(0, 0, 0.3, 0.5),
  tolerated_rows: fc.constantFrom(0, 0, 1),
});

/** A threshold lets a statistic leave out unreadable values, so statistics are given none. */
const rules = fc.tuple(...CATALOG.map(() => options)).map((drawn) =>
  CATALOG.map(([check, column, argument], at) => {
    const { filter_condition } = drawn[at];
    const isFigure = ["statistic", "control", "extreme", "aggregate", "comparison"].includes(CHECKS[check].kind);
    return rule(`${at} ${check}`, check, column, argument, isFigure ? { filter_condition } : drawn[at]);
  }),
);

test("the property covers the catalog", () => {
  expect(new Set([...CATALOG.map(([check]) => check), ...LEFT_OUT])).toEqual(new Set(Object.keys(CHECKS)));
});

test.each(["csv", "jsonl", "parquet"])(
  "an unreadable value in %s never makes a failing rule pass",
  async (format) => {
    const companions = {
      "reference ids.csv": [textFile("id\n1\n2\n", "ids.csv")],
      "sidecar a.ctl": [textFile("total=19\nrows=2\n", "a.ctl")],
    };
    const spoils = fc.tuple(
      fc.nat(),
      fc.constantFrom(...NAMES),
      fc.constantFrom(...TEXTS, ...(format === "jsonl" ? SHAPES : [])),
    );
    const failing = async (columns, rows, written) => {
      // Without a declared type, an unreadable key is just a different key.
      const contract = { columns: { id: "integer" }, rules: written };
      const { results } = await measure(await tableFile(format, columns, rows), contract, { companions });
      return results.filter(({ state }) => state === "breaking" || state === "error").map(({ id }) => id);
    };
    const property = fc.asyncProperty(
      table,
      rules,
      fc.array(spoils, { minLength: 3, maxLength: 3 }),
      async (rows, written, changes) => {
        const before = await failing(COLUMNS, rows, written);
        for (const [at, name, value] of changes) {
          if (name === "code" && typeof value === "string") continue;
          const spoiled = rows.with(at % rows.length, rows[at % rows.length].with(NAMES.indexOf(name), value));
          const isStorable = COLUMNS[name] === "DOUBLE" && /NaN|Infinity/.test(value);
          const after = await failing(isStorable ? COLUMNS : { ...COLUMNS, [name]: "VARCHAR" }, spoiled, written);
          const excused = written.filter(({ rule_id }) => before.includes(rule_id) && !after.includes(rule_id));
          expect(excused, JSON.stringify(spoiled)).toEqual([]);
        }
      },
    );
    await fc.assert(property, { seed: 2027, numRuns: Number(process.env.RUNS ?? 2), endOnFailure: true });
  },
  120_000,
);

test.each(SHAPES.map((shape) => [shape]))("%j in place of a number is not null", async (shape) => {
  const file = await tableFile("jsonl", { gross: "VARCHAR" }, [[10], [11], [null], [shape]]);
  const { result } = await measure(file, {
    rules: [rule("optional", "custom_sql", null, "gross is null or gross > 9")],
  });
  expect(result("optional")).toMatchObject({ state: "breaking", failed_rows: 1 });
});

describe("equality", () => {
  const columns = { a: "VARCHAR", b: "VARCHAR", paid: "VARCHAR", note: "VARCHAR" };
  const number = fc.constantFrom("0", "0.00", "5", "10", "10.0");
  const flag = fc.constantFrom("true", "TRUE", "false", "False");
  const rows = fc.array(fc.tuple(number, number, flag, fc.constantFrom("x", null)), { minLength: 2, maxLength: 4 });
  const conditions = [
    ...["a = '0'", "a != '0'", "a in ('0', '10')", "a not in ('0', 'N/A')", "a = b", "a <> b", "a not in (b, 5)"],
    ...["paid", "paid = true", "paid = 'true'", "paid <> 'false'", "paid in ('true', 'unknown')"],
  ];
  const rules = [
    ...conditions.flatMap((sql) => [
      rule(sql, "custom_sql", null, sql),
      rule(`where ${sql}`, "is_not_null", "note", null, { filter_condition: sql }),
    ]),
    rule("forbidden", "not_in_list", "a", ["0", "10"]),
    rule("forbidden flag", "not_in_list", "paid", ["true"]),
  ];

  async function expectNoneExcused(contract, before, after) {
    const failing = async (table) => {
      const { results } = await measure(await tableFile("csv", columns, table), contract);
      expect(results.filter(({ state }) => state === "error")).toEqual([]);
      return results.filter(({ state }) => state === "breaking").map(({ id }) => id);
    };
    expect(await failing(after)).toEqual(expect.arrayContaining(await failing(before)));
  }
  const holds = (property) =>
    fc.assert(property, { seed: 2027, numRuns: Number(process.env.RUNS ?? 8), endOnFailure: true });

  test("in one row does not depend on whether another row can be read", async () => {
    const stray = fc.constantFrom(["oops", "5", "true", "x"], ["N/A", "TBD", "maybe", "x"], ["5", "?", "", "x"]);
    await holds(
      fc.asyncProperty(rows, stray, (table, added) => expectNoneExcused({ rules }, table, [...table, added])),
    );
  }, 120_000);

  // Without a declared type, an unreadable value is just a code that differs from the literal.
  test("with a value of a declared type still fails once that value is unreadable", async () => {
    // A rule that lists a word expects words, and reads its column as text.
    const typed = rules.filter(({ rule_id }) => !/N\/A|unknown|forbidden/.test(rule_id));
    const contract = { columns: { a: "number", b: "number", paid: "boolean" }, rules: typed };
    await holds(
      fc.asyncProperty(rows, fc.nat(2), ([first, ...others], at) =>
        expectNoneExcused(contract, [first, ...others], [first.with(at, "oops"), ...others]),
      ),
    );
  }, 120_000);
});
