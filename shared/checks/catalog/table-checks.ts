/** The checks that look at more than one value: rows, keys, statistics and other files. */

import * as z from "zod";
import { count, number, size } from "../../model/schemas/values.ts";
import type { StatisticCheck } from "../kinds/statistic.ts";
import type { Bounds, Check } from "../types.ts";
import * as is from "./arguments.ts";

const NO_COLUMNS = { min: 0, max: 0 };
const SOME_COLUMNS = { min: 1, max: Infinity };
const ANY_COLUMNS = { min: 0, max: Infinity };

type Definition<Argument extends Bounds> = Omit<StatisticCheck<Argument>, "kind" | "columns" | "dimension" | "reads"> &
  Partial<Pick<StatisticCheck, "columns" | "dimension" | "reads">>;

function statistic<Argument extends Bounds>(definition: Definition<Argument>): StatisticCheck<Argument> {
  return { kind: "statistic", columns: SOME_COLUMNS, dimension: "Accuracy", reads: "numbers", ...definition };
}

export const TABLE_CHECKS: Record<string, Check> = {
  custom_sql: {
    kind: "sql",
    summary: "The SQL condition is true for the row. Rows where it is null are left out.",
    dimension: "Consistency",
    columns: ANY_COLUMNS,
    argument: z.string("expected an SQL condition").trim().min(1, "expected an SQL condition"),
    example: { check_against_value: "shipped_at >= ordered_at" },
  },
  is_unique: {
    kind: "key",
    nulls: "ignored",
    summary: "No value occurs twice. Nulls are ignored.",
    dimension: "Uniqueness",
    columns: SOME_COLUMNS,
    argument: is.nothing,
    example: { column_name: "order_id" },
  },
  duplicates: {
    kind: "key",
    nulls: "equal",
    summary: "No two rows share these columns, or all columns if none is named. Nulls count as equal.",
    dimension: "Uniqueness",
    columns: ANY_COLUMNS,
    argument: is.nothing,
    example: { column_name: "order_id, line" },
  },
  primary_key: {
    kind: "key",
    nulls: "failing",
    summary: "The columns are unique together, and none is null.",
    dimension: "Uniqueness",
    columns: SOME_COLUMNS,
    argument: is.nothing,
    example: { column_name: "order_id" },
  },
  schema_match: {
    kind: "schema",
    summary: "Each listed column is present and has the given type. Spark's type names work too.",
    dimension: "Consistency",
    columns: ANY_COLUMNS,
    argument: is.packed(z.record(z.string(), is.columnType, "expected a map of column to type")),
    example: { check_against_value: { order_id: "bigint", amount: "decimal(10,2)" } },
  },
  file_size_in_range: {
    kind: "size",
    counts: "bytes",
    summary: "The delivery's size as it landed, in bytes or with a unit.",
    dimension: "Completeness",
    columns: NO_COLUMNS,
    argument: is.range(size),
    example: { check_against_value: ["1kB", "2GB"] },
  },
  column_count_in_range: {
    kind: "size",
    counts: "columns",
    summary: "The number of columns. A struct counts as its fields.",
    dimension: "Consistency",
    columns: NO_COLUMNS,
    argument: is.statisticRange(count),
    example: { check_against_value: [12, 12] },
  },
  row_count_in_range: statistic({
    summary: "The number of rows. It is judged even when there are none.",
    dimension: "Completeness",
    columns: NO_COLUMNS,
    argument: is.statisticRange(count),
    example: { check_against_value: { min: 1 } },
    ofNoValues: 0,
    aggregate: () => "count(*)",
    label: () => "row count",
  }),
  distinct_count_in_range: statistic({
    summary: "The exact number of different values, nulls aside.",
    dimension: "Uniqueness",
    reads: "values",
    argument: is.statisticRange(count),
    example: { column_name: "region", check_against_value: [20, 21] },
    ofNoValues: 0,
    aggregate: ([value]) => `count(distinct ${value})`,
    label: () => "distinct count",
  }),
  sum_in_range: statistic({
    summary: "The sum, exact to 12 decimals.",
    reads: "decimals",
    argument: is.statisticRange(number),
    example: { column_name: "amount", check_against_value: [1000, 50000] },
    ofNoValues: 0,
    aggregate: ([value]) => `sum(${value})`,
    label: () => "sum",
  }),
  min_in_range: {
    kind: "extreme",
    aggregate: "min",
    summary: "The least number or the earliest date.",
    dimension: "Accuracy",
    columns: SOME_COLUMNS,
    argument: is.extremeRange,
    example: { column_name: "amount", check_against_value: { above: 0, max: 5 } },
  },
  max_in_range: {
    kind: "extreme",
    aggregate: "max",
    summary: "The greatest number or the latest date.",
    dimension: "Accuracy",
    columns: SOME_COLUMNS,
    argument: is.extremeRange,
    example: { column_name: "day", check_against_value: { min: "2027-01-01" } },
  },
  mean_in_range: statistic({
    summary: "The arithmetic mean.",
    argument: is.statisticRange(number),
    example: { column_name: "amount", check_against_value: [20, 60] },
    aggregate: ([value]) => `avg(${value})`,
    label: () => "mean",
  }),
  stddev_in_range: statistic({
    summary: "The sample standard deviation.",
    argument: is.statisticRange(number),
    example: { column_name: "amount", check_against_value: { max: 25 } },
    aggregate: ([value]) => `stddev_samp(${value})`,
    label: () => "standard deviation",
  }),
  quantile_in_range: statistic({
    summary: "An exact quantile, interpolated between neighbouring values.",
    argument: is.quantileRange,
    example: { column_name: "latency", check_against_value: { quantile: 0.95, max: 300 } },
    aggregate: ([value = ""], { quantile }, { dialect }) => dialect.quantile(value, quantile),
    label: ({ quantile }) => `${quantile} quantile`,
  }),
  correlation_in_range: statistic({
    summary: "Pearson's correlation, over the rows that have both values.",
    dimension: "Consistency",
    columns: { min: 2, max: 2 },
    argument: is.statisticRange(number),
    example: { column_name: "quantity, amount", check_against_value: { min: 0.5 } },
    // DuckDB gives 0 where a variance overflows. Zero times that variance is NaN, which fails.
    aggregate: ([x, y]) => `corr(${x}, ${y}) + 0 * var_pop(${x}) + 0 * var_pop(${y})`,
    label: () => "correlation",
  }),
  aggregate_in_range: {
    kind: "aggregate",
    summary: "The number that an SQL aggregate gives.",
    dimension: "Accuracy",
    columns: NO_COLUMNS,
    argument: is.aggregateRange,
    example: { check_against_value: { sql: "sum(tax) / sum(net)", below: 0.25 } },
  },
  change_from_previous: {
    kind: "change",
    summary: "The change in the row count, a column's sum or `sql` since the previous delivery.",
    dimension: "Consistency",
    columns: { min: 0, max: 1 },
    argument: is.changeLimit,
    example: { column_name: "amount", check_against_value: ["-10%", "25%"] },
  },
  difference_from_dataset: {
    kind: "comparison",
    summary: "The row count, or a column's sum or mean, is that of another file, or differs within the range.",
    dimension: "Integrity",
    columns: { min: 0, max: 1 },
    argument: is.comparison,
    example: { check_against_value: { dataset: "orders", min: "-1%", max: "1%" } },
  },
  referential_integrity: {
    kind: "reference",
    summary: "The key exists in another file. Rows with a null in the key are ignored.",
    dimension: "Integrity",
    columns: SOME_COLUMNS,
    argument: is.reference,
    example: { column_name: "customer_id", check_against_value: { dataset: "customers", column: "id" } },
  },
  control_total: {
    kind: "control",
    summary: "The column's sum is the figure in a sidecar file, give or take `tolerance`.",
    dimension: "Accuracy",
    columns: { min: 1, max: 1 },
    argument: is.control,
    example: { column_name: "amount", check_against_value: { sidecar: "{stem}.ctl", field: "total", tolerance: 0.01 } },
  },
  control_count: {
    kind: "control",
    summary: "The number of rows is the figure in a sidecar file, give or take `tolerance`.",
    dimension: "Accuracy",
    columns: NO_COLUMNS,
    argument: is.control,
    example: { check_against_value: { sidecar: "{stem}.ctl", field: "rows", grace: "30m" } },
  },
};
