import { describe, expect, test } from "vitest";
import { importDqdl } from "../../shared/authoring/dqdl/import.ts";
import { CHECKS } from "../../shared/checks/catalog/catalog.ts";
import { CASES, COLUMNS, ROWS } from "../shared/checks/cases.ts";
import { columnFile, queryFile, rule, tableFile, textFile } from "../shared/measure/measuring.ts";
import { measureRemotely } from "./support/remote.ts";
import { expectSameOnBoth } from "./support/same-on-both.ts";

const ACROSS_FILES = [
  [rule("known", "referential_integrity", "customer", { reference: "c.csv", column: "id" }), { failed_rows: 4 }],
  [
    rule("count", "difference_from_dataset", null, { reference: "c.csv", max: "400%" }),
    { state: "passing", expected: 2 },
  ],
  [rule("sum", "difference_from_dataset", "id", { reference: "c.csv" }), { state: "breaking", expected: 30 }],
  [rule("total", "control_total", "amount", { sidecar: "{stem}.ctl", field: "total" }), { state: "passing" }],
  [rule("rows", "control_count", null, { sidecar: "{stem}.ctl", field: "rows" }), { state: "breaking", observed: 10 }],
].map(([written, expected]) => ({ rule: written, expected }));

describe.each(["csv", "jsonl", "parquet"])("on %s", (format) => {
  test("every check gives the counts worked out by hand, and the whole measurement is DuckDB's", async () => {
    const cases = [...CASES, ...ACROSS_FILES];
    expect(new Set(cases.map((one) => one.rule.check_type))).toEqual(new Set(Object.keys(CHECKS)));
    const companions = {
      "reference c.csv": [textFile("id\n10\n20\n", "c.csv")],
      "sidecar {stem}.ctl": [textFile("total=200\nrows=11\n", "data.ctl")],
    };
    const contract = { rules: cases.map((one) => one.rule), grain: ["id"], freshness: { column: "stamp" } };
    const { results } = await expectSameOnBoth(await tableFile(format, COLUMNS, ROWS), contract, { companions });
    for (const { rule: written, expected } of cases) {
      expect(results.find(({ id }) => id === written.rule_id)).toMatchObject(expected);
    }
  });
});

test("an imported ruleset gives what it does on DuckDB", async () => {
  const ruleset = `Rules = [
    Uniqueness "customer" > 0.1, UniqueValueRatio "customer" > 0.1, DistinctValuesCount "status" = 5,
    StandardDeviation "amount" < 9, Completeness "email" between 0.5 and 0.95, ColumnLength "pin" = 6,
    ColumnValues "status" in ["NEW", EMPTY, WHITESPACES_ONLY], ColumnValues "pin" matches "\\d+",
    ColumnValues "stamp" > (now() - 3 days), DataFreshness "day" <= 48 hours, ColumnDataType "amount" = "Double",
    (RowCount > 20) or (IsComplete "id"), AggregateMatch "sum(id)" "sum(amount)" < 1
  ]`;
  const { contracts, skipped } = await importDqdl(ruleset, "a.dqdl");
  expect(skipped).toEqual([]);
  const { results } = await expectSameOnBoth(await tableFile("parquet", COLUMNS, ROWS), contracts[0]);
  expect(results.filter(({ state }) => state === "error")).toEqual([]);
});

const numbered = (check, column, list) =>
  list.map((argument, index) => rule(`${check} ${index}`, check, column, argument));

test("regular expressions mean what they do in RE2", async () => {
  const values = [
    "123",
    "١٢٣",
    "123\n",
    "a\n1",
    "é",
    "É",
    "a b",
    "a\u00a0b",
    "a[b",
    "a&b",
    "-",
    "]",
    "😀",
    "x_y",
    "\v",
  ];
  const regexes = String.raw`^\d+$ ^\w+$ \s \S\S ^\D$ [\W] [^\d\s] \bb \Bb (?i)é ^.$ [a&b] [[a] ^[\]-]$ \xe9 \xa0 ^1 (?s)a.1 a.1`;
  const file = await tableFile(
    "parquet",
    { x: "VARCHAR" },
    values.map((value) => [value]),
  );
  await expectSameOnBoth(file, numbered("matches_regex", "x", regexes.split(" ")));
});

test("invisible characters and letters of other scripts are told apart alike", async () => {
  const values = [
    "https://user:secret@münchen.example.com:8080/a/long/path?b=c&d=größer#e",
    "https://example.com/a\u00a0b",
    "jürgen.müller-größer@straße.例え.example.com",
    "a\u200bb@example.com",
    "\u3000\u3000",
  ];
  const file = await tableFile(
    "parquet",
    { x: "VARCHAR" },
    values.map((value) => [value]),
  );
  const rules = ["valid_url", "valid_email", "is_not_blank"].map((check) => rule(check, check, "x"));
  const { results } = await expectSameOnBoth(file, { rules });
  expect(results.map(({ failed_rows }) => failed_rows)).toEqual([4, 4, 1]);
});

test("date patterns, offsets and zones are read alike", async () => {
  const byPattern = {
    "dd.MM.yy": ["04.01.27", "31.04.27", "29.02.00"],
    "yyyy/MM": ["2027/01", "2027/13"],
    yyyyMMddHHmm: ["202701041305", "202702301305"],
    "d MMMM yyyy h:mm a": ["4 January 2027 1:05 PM", "4 JANUARY 2027 12:05 am", "31 June 2027 1:05 PM"],
    "EEE, dd MMM yyyy HH:mm:ss Z": ["Mon, 04 Jan 2027 13:05:00 -0330"],
    "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX": ["2027-01-04T13:05:00.123456+01:00", "2027-01-04T13:05:00.123457Z"],
    "yyyy-DDD": ["2027-004", "2028-366"],
  };
  const columns = Object.entries(byPattern);
  const mixed = ["2027-01-04T13:05:00.1234567Z", "2027-07-01 23:30-0130", "2027-07-02"];
  const rows = [0, 1, 2].map((row) => [...columns.map(([, values]) => values[row] ?? null), mixed[row]]);
  const names = [...columns.map((_, index) => `d${index}`), "mixed"];
  const file = await tableFile("csv", Object.fromEntries(names.map((name) => [name, "VARCHAR"])), rows);
  const rules = [
    ...columns.map(([pattern], index) => rule(`format ${index}`, "date_format", `d${index}`, pattern)),
    rule("range", "value_in_range", "d*", ["2027-01-04 13:05:00", "2027-01-04T16:35:00Z"]),
    rule("summer", "is_less_than", "mixed", "2027-07-02 01:00:00"),
  ];
  await expectSameOnBoth(file, { rules, timezone: "Europe/Berlin", freshness: { column: "mixed" } });
});

test("stored numbers and times are spelled alike, and nested fields are reached", async () => {
  const file = await queryFile(`
    select x::double as "a, b", (1 / (x + 7))::float as single, try_cast(x as decimal(12, 3)) as exact, 7::utinyint as tiny,
      timestamptz '2027-01-04 10:00:00.25+02' as zoned, {'city': 'Oslo', 'geo': {'lat': x}} as address, [1, 2] as list
    from (values (1.5e0), (100), (0), (1e7), (1e16), (1.25e-5), (0.001), ('nan'), ('-inf'), (null)) t(x)`);
  const shown = ["a, b", "single", "exact", "zoned", "tiny", "address.city"];
  await expectSameOnBoth(file, [
    ...shown.map((name) => rule(name, "length_equal", [name], 0)),
    rule("nested", "is_greater_than", "address.geo.lat", 1),
    rule("high", "quantile_in_range", "exact", { quantile: 0.9, max: 1 }),
  ]);
});

test("a rule's own SQL keeps DuckDB's meaning", async () => {
  const conditions = [
    "quantity / 2 = 2.5",
    "id == 5 or amount != 0",
    "day between '2027-01-02' and '2027-01-05'",
    "stamp + interval 1 day > '2027-01-04T00:00:00'",
    "regexp_matches(code, '^\\d+$')",
    "upper(status) || 'x' like 'P%' and round(amount, 1) >= 20",
    "case when paid then coalesce(amount, 0) > 0 else year(day) = 2027 end",
    "amount != '0'",
    "paid = 'true'",
    "code <> status",
  ];
  await expectSameOnBoth(await tableFile("csv", COLUMNS, ROWS), numbered("custom_sql", null, conditions));
});

test("a function's text compared with a date is an error, since Trino does not cast it", async () => {
  const contract = numbered("custom_sql", null, ["trim(status) >= '2027-01-01'"]);
  const { results } = await measureRemotely(await tableFile("csv", COLUMNS, ROWS), contract);
  expect(results.filter(({ kind }) => kind === "rule")).toMatchObject([{ state: "error" }]);
});

test.each([
  ["quotes, nulls and empty strings", 'a,b,c\n"x, ""y""",,""\n\\N,5" pipe, z \n', {}],
  ["a BOM, CRLF, a title, empty rows and semicolons", '\ufeffSales\r\n\r\nid;note\r\n1;"a;b"\r\n;\r\n\r\n2;ü\r\n', {}],
  ["no header, with a BOM", "\ufeff1|N/A\n2|1,5\n", { header: ["id", "x"], null_values: ["N/A"], decimal: "," }],
  ["a separator at each line's end", "a\tb\t\n1\tx\t\n2\t\t\n", {}],
  ["one column", "a\nx\n\n\\N\n", {}],
])("a CSV with %s reads alike", async (_, text, format) => {
  await expectSameOnBoth(textFile(text), { format, rules: [rule("all", "length_equal", "*", 99)] });
});

test("a value past the first rows changes the column's type", async () => {
  const { columns } = await expectSameOnBoth(columnFile([...Array(500).keys(), "1.5"]), {});
  expect(columns[1].type).toBe("number");
});
