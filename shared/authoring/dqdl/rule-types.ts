/** What each type of DQDL rule means. The sources are AWS's reference and, where that is silent, Deequ. */
import { quoteName } from "../../sql/quote.ts";
import { counted } from "../../util/numbers.ts";
import { unknownName } from "../../util/validation.ts";
import { ANY_AGGREGATE, ROW_COUNT, readAggregate } from "../importing/aggregate-query.ts";
import { type ImportedCheck, toIntegerBounds } from "../importing/checks.ts";
import { isPlainExpression, readQuery } from "../importing/query.ts";
import { columnValuesSql, dataTypeSql, freshnessSql } from "./column-values.ts";
import { boundsOf, comparisonSql, numberOf } from "./conditions.ts";
import { DIFFERENCES, type Note } from "./differences.ts";
import type { Meaning, RowTest } from "./meaning.ts";
import { aggregateMatch, readMatchedAggregate, referentialIntegrity, rowCountMatch } from "./other-datasets.ts";
import { toDuckDb, withStandardText } from "./spark-sql.ts";
import { type Condition, MalformedRuleset, NotCarried, type Operand, type SimpleRule } from "./syntax.ts";

export interface TranslationContext {
  /** What a query may call the table, besides `primary`. */
  table?: string;
  note: Note;
}

/** A rule that has what its type needs. */
interface Given extends TranslationContext {
  names: string[];
  /** The first of `names`, quoted for SQL. */
  column: string;
  condition: Condition;
  threshold?: Condition;
}

interface RuleType {
  parameters: [min: number, max: number];
  /** Without this key, the rule needs a condition. */
  condition?: "none" | "optional";
  takesThreshold?: true;
  mean(given: Given): Meaning;
}

const NONE: RuleType["parameters"] = [0, 0];
const ONE: RuleType["parameters"] = [1, 1];
const TWO: RuleType["parameters"] = [2, 2];
const SOME: RuleType["parameters"] = [1, Infinity];

/** A figure of one column, which `check_type` measures if the catalog has such a check. */
const statistic = (sqlOf: (column: string) => string, check_type?: string): RuleType => ({
  parameters: ONE,
  mean: ({ names, column, condition }) => ({
    figure: { sql: sqlOf(column), check_type: check_type ?? ANY_AGGREGATE, columns: check_type ? names : undefined },
    condition,
  }),
});

const valueTest = (sqlOf: (column: string, condition: Condition, note: Note) => string): RuleType => ({
  parameters: ONE,
  takesThreshold: true,
  mean: ({ column, condition, threshold, note }) => ({ passes: sqlOf(column, condition, note), share: threshold }),
});

function completeness({ names, column, note }: Given): RowTest {
  note(DIFFERENCES.emptyFields);
  return { passes: `${column} is not null`, check: { check_type: "is_not_null", column_name: names } };
}

/** How many of a column's values occur once. */
const singlesSql = (column: string): string => `coalesce(list_histogram(map_values(histogram(${column})))[1], 0)`;

/** Every copy of a key fails, and not just the later ones. A row is left out only if its whole key is null. */
function uniqueness({ names, column }: Given): RowTest {
  const key = names.map(quoteName);
  const scope = key.map((name) => `${name} is not null`).join(" or ");
  const isSingle = names.length === 1;
  return {
    passes: `count(*) over (partition by ${key.join(", ")}) = 1`,
    scope,
    strictCheck: isSingle
      ? { check_type: "is_unique", column_name: names }
      : { check_type: "duplicates", column_name: names, filter_condition: scope },
    shareSql: isSingle ? `${singlesSql(column)} / nullif(count(${column}), 0)` : null,
  };
}

/** Only the first row of each key is counted, which makes the share one of distinct keys. */
function uniqueValueRatio(given: Given): RowTest {
  const { names, column, condition } = given;
  const test = uniqueness(given);
  const isFirst = `row_number() over (partition by ${names.map(quoteName).join(", ")}) = 1`;
  return {
    ...test,
    passes: `case when ${isFirst} then ${test.passes} end`,
    share: condition,
    shareSql: test.shareSql && `${singlesSql(column)} / nullif(count(distinct ${column}), 0)`,
  };
}

const ONE_TABLE =
  "only a query on primary alone, with no join, grouping or subquery, becomes a rule; put it in a suite";

/** With a condition, the query gives one number. Without, it selects the rows that pass. */
function customSql({ names: [sql = ""], condition, threshold, table, note }: Given): Meaning {
  const query = readQuery(withStandardText(sql), ["primary", table ?? "primary"]);
  if (!query?.select.every(isPlainExpression)) throw new NotCarried(ONE_TABLE);
  const where = query.where && toDuckDb(query.where);
  const figure = readAggregate({ select: query.select.map(toDuckDb), where });
  if (condition) {
    if (!figure || threshold)
      throw new NotCarried("a query with a condition must give one aggregate, with no threshold");
    return { figure, condition };
  }
  if (figure || !where) throw new NotCarried("a query with no condition must select rows by a where clause");
  if (!query.select.includes("*")) note(DIFFERENCES.selectedKey);
  return { passes: `coalesce(${where}, false)`, share: threshold };
}

/** A ratio within the file is an aggregate. In Glue, 0 to 0 is 1, and any other figure to 0 is 0. */
function aggregateRatio({ names, condition, note }: Given): Meaning {
  const [own, other] = [readMatchedAggregate(names[0] ?? ""), readMatchedAggregate(names[1] ?? "")];
  if (own.alias || other.alias) return { checks: [aggregateMatch(own, other, condition, note)] };
  const [top, bottom] = [own, other].map(({ name, column }) => `${name}(${quoteName(column)})`);
  const sql = `case when ${top} = ${bottom} then 1 when ${bottom} = 0 then 0 else ${top} / nullif(${bottom}, 0) end`;
  return { figure: { sql, check_type: ANY_AGGREGATE }, condition };
}

function countCheck(check_type: string, condition: Condition, endOf: (operand: Operand) => number): ImportedCheck {
  const bounds = boundsOf(condition, endOf);
  if (!bounds) throw new NotCarried("Weir checks this figure by a range");
  return { check_type, check_against_value: toIntegerBounds(bounds) };
}

function bytesOf(operand: Operand): number {
  const power = operand.kind === "quantity" ? ["B", "KB", "MB", "GB", "TB"].indexOf(operand.unit) : -1;
  if (operand.kind !== "quantity" || power < 0) throw new NotCarried("it needs a size such as 2 MB");
  return operand.amount * 1024 ** power;
}

const RULE_TYPES: Record<string, RuleType> = {
  RowCount: {
    parameters: NONE,
    mean: ({ condition }) => ({ figure: { sql: "count(*)", check_type: ROW_COUNT }, condition }),
  },
  ColumnCount: {
    parameters: NONE,
    mean({ condition, note }) {
      note(DIFFERENCES.structs);
      return { checks: [countCheck("column_count_in_range", condition, numberOf)] };
    },
  },
  FileSize: {
    parameters: [0, 1],
    mean({ names, condition, note }) {
      if (names.length > 0) throw new NotCarried("Weir checks the file that landed, not a path");
      note(DIFFERENCES.sizes);
      return { checks: [countCheck("file_size_in_range", condition, bytesOf)] };
    },
  },
  ColumnExists: {
    parameters: ONE,
    condition: "none",
    mean: ({ names }) => ({ checks: [{ check_type: "column_exists", column_name: names }] }),
  },
  IsComplete: { parameters: ONE, condition: "none", mean: completeness },
  Completeness: { parameters: ONE, mean: (given) => ({ ...completeness(given), share: given.condition }) },
  IsUnique: { parameters: SOME, condition: "none", mean: uniqueness },
  Uniqueness: { parameters: SOME, mean: (given) => ({ ...uniqueness(given), share: given.condition }) },
  UniqueValueRatio: { parameters: SOME, mean: uniqueValueRatio },
  IsPrimaryKey: {
    parameters: SOME,
    condition: "none",
    mean: ({ names }) => ({ checks: [{ check_type: "primary_key", column_name: names }] }),
  },
  ColumnValues: valueTest(columnValuesSql),
  ColumnLength: valueTest((column, condition) => comparisonSql(`coalesce(length(${column}), 0)`, condition)),
  DataFreshness: valueTest(freshnessSql),
  ColumnDataType: valueTest((column, condition, note) => {
    note(DIFFERENCES.casts);
    return dataTypeSql(column, condition);
  }),
  Sum: statistic((column) => `sum(${column})`, "sum_in_range"),
  Mean: statistic((column) => `avg(${column})`, "mean_in_range"),
  StandardDeviation: statistic((column) => `stddev_pop(${column})`),
  // DuckDB's entropy is in bits, and Glue's in nats.
  Entropy: statistic((column) => `entropy(${column}) filter (where ${column} is not null) * ln(2)`),
  // Null counts as one value.
  DistinctValuesCount: statistic((column) => `count(distinct ${column}) + sign(count(*) - count(${column}))`),
  ColumnCorrelation: {
    parameters: TWO,
    mean: ({ names, condition }) => ({
      figure: { sql: `corr(${names.map(quoteName).join(", ")})`, check_type: "correlation_in_range", columns: names },
      condition,
    }),
  },
  CustomSql: { parameters: ONE, condition: "optional", takesThreshold: true, mean: customSql },
  AggregateMatch: { parameters: TWO, mean: aggregateRatio },
  RowCountMatch: {
    parameters: ONE,
    mean: ({ names: [alias = ""], condition, note }) => ({ checks: [rowCountMatch(alias, condition, note)] }),
  },
  ReferentialIntegrity: {
    parameters: TWO,
    mean: ({ names: [own = "", target = ""], condition, note }) => ({
      checks: referentialIntegrity(own, target, condition, note),
    }),
  },
};

const NO_COUNTERPART: Record<string, string> = {
  DetectAnomalies: "Weir's monitors look for anomalies with no rule, by methods of their own",
  DatasetMatch: "compare two tables row by row in a suite",
  SchemaMatch: "list the columns in a schema_match rule",
  ColumnNamesMatchPattern: "Weir has no check on the names of columns; list them, and set strict: true",
  FileFreshness: "give the contract a schedule, which reports a late file",
  FileUniqueness: "the repeated_content monitor reports a file that came before",
  FileMatch: "Weir has no check on checksums",
};

/** AWS's own reference spells some types in two ways, such as CustomSql and CustomSQL. */
const nameIn = (table: object, type: string): string =>
  Object.keys(table).find((name) => name.toLowerCase() === type.toLowerCase()) ?? "";

function checkForm({ type, parameters, condition, line }: SimpleRule, known: RuleType): void {
  const [min, max] = known.parameters;
  if (parameters.length < min || parameters.length > max) {
    const wanted =
      parameters.length < min ? `needs ${counted(min, "parameter")}` : `takes ${counted(max, "parameter")}`;
    throw new MalformedRuleset(line, `${type} ${wanted}, but has ${parameters.length}`);
  }
  if (!condition && !known.condition) throw new MalformedRuleset(line, `${type} needs a condition, such as > 0`);
  if (condition && known.condition === "none") throw new MalformedRuleset(line, `${type} takes no condition`);
}

/** Throws `NotCarried` or `MalformedRuleset`. */
export function meaningOf(rule: SimpleRule, context: TranslationContext): Meaning {
  const known = RULE_TYPES[nameIn(RULE_TYPES, rule.type)];
  if (!known) {
    const advice = NO_COUNTERPART[nameIn(NO_COUNTERPART, rule.type)];
    throw new NotCarried(advice ?? unknownName("rule type", rule.type, Object.keys(RULE_TYPES)));
  }
  checkForm(rule, known);
  const option = [...rule.options.keys()].find((name) => name !== "threshold" || !known.takesThreshold);
  if (option) throw new NotCarried(`Weir has no counterpart for "with ${option}" on ${rule.type}`);
  const meaning = known.mean({
    ...context,
    names: rule.parameters,
    column: quoteName(rule.parameters[0] ?? ""),
    condition: rule.condition as Condition,
    threshold: rule.options.get("threshold"),
  });
  return { ...meaning, filter: rule.where === undefined ? undefined : toDuckDb(withStandardText(rule.where)) };
}
