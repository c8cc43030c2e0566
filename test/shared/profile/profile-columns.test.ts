import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seeded } from "../formats/seeded.ts";
import { columnFile, measure, queryFile, rule, textFile } from "../measure/measuring.ts";

/** Measures several columns in one file, since each file costs a session. */
async function profiles(columns: string[][], contract = {}, request = {}) {
  const height = Math.max(...columns.map((values) => values.length));
  const rows = Array.from({ length: height }, (_, row) => columns.map((values) => values[row] ?? ""));
  const lines = [columns.map((_, at) => `x${at}`), ...rows].map((row, n) => [n || "n", ...row].join("\t"));
  return (await measure(textFile(lines.join("\n"), "data.tsv"), contract, request)).columns.slice(1);
}

test("a column among many of its kind has the same profile as among few", { timeout: 60_000 }, async () => {
  const kinds = [
    fc.integer().map(String),
    fc.integer({ min: -1e6, max: 1e6 }).map((cents) => String(cents / 100)),
    fc.constantFrom("2027-01-04", "2026-12-31", "2027-02-28"),
    fc.constantFrom("1/2/2027", "3/4/2027", "5/6/2027", "13/1/2027"),
    fc.constantFrom("true", "FALSE"),
    fc.constantFrom("x", "y", '""'),
  ];
  const odd = fc.constantFrom("", "", "007", "1.5", "NaN", "2027-02-30");
  const tables = fc.constantFrom(...kinds).chain((kind) => {
    const cell = fc.oneof({ arbitrary: kind, weight: 800 }, { arbitrary: odd, weight: 1 });
    // The type is guessed from the first hundred rows, so some odd values disprove a guess.
    return fc.array(fc.array(cell, { minLength: 200, maxLength: 200 }), { minLength: 12, maxLength: 12 });
  });
  const unnamed = (columns) => columns.map(({ name, ...profile }) => profile);
  const property = fc.asyncProperty(tables, async (columns) => {
    const few = [...(await profiles(columns.slice(0, 6))), ...(await profiles(columns.slice(6)))];
    expect(unnamed(await profiles(columns))).toEqual(unnamed(few));
  });
  await fc.assert(property, seeded(12));
});

test("a text column's type loses nothing", async () => {
  const cases = [
    [["1", "-2", "0"], { type: "integer", min: -2, max: 1, distinct: 3 }],
    [["17243.0", "17243", "5.00"], { type: "integer", max: 17243, distinct: 2 }],
    [["9007199254740993", "9007199254740992"], { type: "integer", max: "9007199254740993", distinct: 2 }],
    [["9223372036854775808", "1"], { type: "string" }],
    [["12345678901234567890", "12345678901234567891"], { type: "string", distinct: 2 }],
    [["1234567890123456789", "1.5"], { type: "string" }],
    [["007", "12"], { type: "string", min: null }],
    [["+4930901820", "+4930901821"], { type: "string" }],
    [["1.5", "2", "1e-05", ".5"], { type: "number", min: 0.00001, max: 2 }],
    [["1e200", "-1e200"], { type: "number", stddev: null }],
    ...["NaN", "Infinity", "1e999", "0x1F", "1_000", " 1"].map((odd) => [["1", odd], { type: "string" }]),
    [["TRUE", "false"], { type: "boolean", distinct: 2 }],
    [["2027-01-04", "2028-02-29"], { type: "date", min: "2027-01-04", dateFormat: "iso" }],
    ...["2027-02-30", "2027-1-4", "infinity"].map((odd) => [["2027-01-04", odd], { type: "string" }]),
    [["2027-01-04T10:00:00", "2027-01-04T09:00:00"], { type: "timestamp", min: "2027-01-04T09:00:00" }],
    [["2027-01-04 10:00:00", "2027-01-04 24:00:00"], { type: "string" }],
    [["2027-01-04", "2027-01-04 10:00:00.250"], { type: "timestamp", max: "2027-01-04T10:00:00.25" }],
    [
      ["2027-01-04T10:00:00+02:00", "2027-01-04T08:00Z"],
      { type: "timestamp", max: "2027-01-04T08:00:00Z", distinct: 1 },
    ],
    [["1000000000001", "1000000000002", "1000000000003"], { mean: 1000000000002, stddev: 1 }],
    [[], { type: "string", distinct: 0, nulls: 4 }],
  ];
  expect(await profiles(cases.map(([values]) => values))).toMatchObject(cases.map(([, expected]) => expected));
});

test("a type comes from every value, however late", async () => {
  const late = (usual, last) => [...Array(300).fill(usual), last];
  const columns = [
    late("1", "1.5"),
    late("1", "01"),
    late("1", "1.0"),
    late("", "2027-01-04"),
    late("2027-01-04 10:00:00", "2027-01-04 10:00:0"),
    late("04/01/2027", "01/13/2027"),
    late("04/01/2027", "13/01/2027"),
  ];
  expect(await profiles(columns)).toMatchObject([
    { type: "number", max: 1.5 },
    { type: "string", distinct: 2 },
    { type: "integer", distinct: 1 },
    { type: "date", nulls: 300 },
    { type: "string" },
    { type: "date", dateFormat: "M/d/yyyy", max: "2027-04-01" },
    { type: "date", dateFormat: "d/M/yyyy", min: "2027-01-04" },
  ]);
});

test("a declared type holds where every value fits it, and keeps long ids apart", async () => {
  const ids = ["12345678901234567890", "12345678901234567891"];
  const columns = { x0: "integer", x1: "number", x2: "number", x3: "integer", x4: "boolean", x5: "string" };
  expect(await profiles([ids, ids, ["007", "1"], ["1", "1.5"], ["Y", "0"], ["1", "1.0"]], { columns })).toMatchObject([
    { type: "integer", distinct: 2, max: ids[1] },
    { type: "integer", distinct: 2 },
    { type: "number", max: 7 },
    { type: "number" },
    { type: "boolean", distinct: 2 },
    { type: "string", distinct: 2 },
  ]);
});

test("an empty string is not null", async () => {
  const { column } = await measure(columnFile(["a", "", null, null]));
  expect(column("x")).toMatchObject({ nulls: 2, empty: 1, distinct: 2 });
});

test("stored NaN and infinity are neither null nor numbers, and a float is the decimal that it prints as", async () => {
  const file = await queryFile("select unnest(['0.1', 'nan', 'inf', null]::float[]) as x");
  const rules = [rule("numeric", "is_numeric", "x"), rule("range", "value_in_range", "x", { max: 0.1 })];
  const { column, result } = await measure(file, rules);
  expect(column("x")).toMatchObject({ type: "number", nulls: 1, min: 0.1, max: 0.1, mean: 0.1 });
  expect([result("numeric").failed_rows, result("range").failed_rows]).toEqual([2, 2]);
});

test("digits in a JSON string stay a string", async () => {
  const { columns } = await measure(textFile('{"a":"12","b":12,"c":"2027-01-04"}', "data.jsonl"));
  expect(columns.map(({ type }) => type)).toEqual(["string", "integer", "date"]);
});

describe("dates", () => {
  const inJanuary = rule("january", "value_in_range", "x", ["2027-01-01", "2027-01-31"]);

  test("an unambiguous spelling gives the same dates as ISO 8601", async () => {
    const spellings = {
      "d.M.yyyy": "25.01.2027",
      "M/d/yy": "1/25/27",
      "yyyy/M/d": "2027/01/25",
      "d-MMM-yyyy": "25-JAN-2027",
      "MMM d, yyyy": "Jan 25, 2027",
      "M/d/yyyy h:mm a": "1/25/2027 12:00 AM",
    };
    const columns = await profiles(Object.values(spellings).map((value) => [value]));
    expect(columns.map(({ dateFormat }) => dateFormat)).toEqual(Object.keys(spellings));
    for (const { min } of columns) expect(min).toMatch(/^2027-01-25(T00:00:00)?$/);
  });

  test("an undecided order is a note, and an error for a rule that depends on it", async () => {
    const { column, result } = await measure(columnFile(["04/01/2027", "05/01/2027"]), [inJanuary]);
    expect(column("x")).toMatchObject({ type: "date", ambiguous: true, min: null });
    expect(result("ambiguous_format:x")).toMatchObject({ severity: "LOW", message: /format\.date_format/ });
    expect(result("january").state).toBe("error");
    expect(result("january").message).toContain("format.date_format");
  });

  test.each([
    ["the column's pattern", { columns: { x: { date_format: "dd/MM/yyyy" } } }, {}, 0],
    ["the file's pattern", { format: { date_format: "MM/dd/yyyy" } }, {}, 2],
    ["history", {}, { knownDateFormats: { x: "d/M/yyyy" } }, 0],
  ])("%s settles the order", async (_, contract, request, failed) => {
    const file = columnFile(["04/01/2027", "05/01/2027"]);
    const { result } = await measure(file, { ...contract, rules: [inJanuary] }, request);
    expect(result("january").failed_rows).toBe(failed);
    expect(result("ambiguous_format:x")).toBeUndefined();
  });

  test("one bad value among dates in another spelling fails alone", async () => {
    const { result } = await measure(columnFile(["25/01/2027", "soon", "04/01/2027"]), [inJanuary]);
    expect(result("january")).toMatchObject({ failed_rows: 1, samples: [{ x: "soon" }] });
  });

  test("a declared date holds no time of day", async () => {
    const contract = { columns: { x: "date" } };
    const stored = await queryFile("select unnest(['2027-01-04', '2027-01-04 10:00']::timestamp[]) as x");
    for (const file of [columnFile(["2027-01-04", "2027-01-04 10:00:00"]), stored]) {
      expect((await measure(file, contract)).result("is_type:x").failed_rows).toBe(1);
    }
  });

  test("a column's own pattern is the only one that it accepts", async () => {
    const contract = { columns: { x: { type: "date", date_format: "yyyyMMdd" } } };
    expect((await measure(await queryFile("select 20270104 as x"), contract)).results[0].state).toBe("passing");
    expect((await measure(columnFile(["20270104"]), contract)).column("x").min).toBe("2027-01-04");
    expect((await measure(columnFile(["20270104", "2027-01-04"]), contract)).result("is_type:x").failed_rows).toBe(1);
  });

  test.each([
    ["yyyy/MM", ["2027/01"], ["2027/1", "2027/13"]],
    ["yyyy-M-d[ HH:mm]", ["2027-1-4", "2027-01-04 10:00"], ["2027-01-04 1:00"]],
    [
      "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
      ["2027-01-04T10:00:00.120Z", "2027-01-04T10:00:00.120-05:00"],
      ["2027-01-04T10:00:00Z"],
    ],
    ["yyyy-DDD", ["2028-366", "2027-001"], ["2027-366"]],
    ["HH:mm", ["23:59"], ["24:00"]],
  ])("date_format %s", async (pattern, good, bad) => {
    const { result } = await measure(columnFile([...good, ...bad]), [rule("r", "date_format", "x", pattern)]);
    expect(result("r").samples.map(({ x }) => x)).toEqual(bad);
  });

  test.each([
    ["UTC", ["2027-01-03", "2027-01-04"], "2027-01-04T23:59:59.999Z"],
    ["Europe/Berlin", ["2027-07-04"], "2027-07-04T21:59:59.999Z"],
    ["America/New_York", ["2027-01-04 10:00:00", "never"], "2027-01-04T15:00:00.000Z"],
    ["Asia/Tokyo", ["2027-01-04T10:00:00Z", "2027-01-04T18:00:00"], "2027-01-04T10:00:00.000Z"],
    ["UTC", ["9999-12-31"], null],
    ["UTC", [null], null],
  ])("the newest value in %s of %j", async (timezone, values, newest) => {
    expect((await measure(columnFile(values), { timezone, freshness: { column: "x" } })).newest).toBe(newest);
  });

  test("a stored instant is judged on the contract's calendar", async () => {
    const file = await queryFile("select timestamptz '2027-01-31 23:30:00+00' as x");
    const inSql = rule("sql", "custom_sql", null, "month(x) = 1");
    for (const [timezone, failed] of Object.entries({ UTC: 0, "Europe/Berlin": 1 })) {
      const { column, results } = await measure(file, { timezone, rules: [inJanuary, inSql] });
      expect(column("x").max).toBe("2027-01-31T23:30:00Z");
      expect(results.map((result) => result.failed_rows)).toEqual([failed, failed]);
    }
  });
});

describe("numbers in another style", () => {
  const file = () => textFile("n;x\n1;1.234,5\n2;0,25\n");
  const positive = rule("positive", "is_greater_than", "x", 0.2);

  test("are not guessed, and the finding names the keys", async () => {
    const { column, result } = await measure(file(), [positive]);
    expect(column("x").type).toBe("string");
    expect(result("ambiguous_format:x").severity).toBe("LOW");
    expect(result("positive").message).toMatch(/2 of 2 rows.*format\.decimal.*format\.thousands/);
  });

  test.each([
    [["1,5", "2"], 'a decimal comma; set format.decimal to ","'],
    [["1,234"], 'a decimal comma; set format.decimal to ",", or format.thousands to ","'],
    [["12.5", "1,234.50"], 'thousands marks; set format.thousands to ","'],
    [["1\u00a0234,50"], 'thousands marks; set format.decimal to "," and format.thousands to "\\u00a0"'],
  ])("%j seem to have %s", async (values, advice) => {
    expect((await measure(columnFile(values))).results[0].message).toBe(`The numbers in x seem to have ${advice}`);
  });

  test("are read once the contract says how", async () => {
    const { column, results } = await measure(file(), { format: { decimal: ",", thousands: "." }, rules: [positive] });
    expect(column("x")).toMatchObject({ type: "number", min: 0.25, max: 1234.5 });
    expect(results).toMatchObject([{ id: "positive", state: "passing" }]);
  });
});
