/** Turns a query that gives one number into a check. */
import type { StatisticBounds } from "../../checks/bounds.ts";
import { conjunction, countTolerance, type ImportedCheck, toIntegerBounds, withoutUndefined } from "./checks.ts";
import { isPlainExpression, NAME, pathOf, type TableQuery } from "./query.ts";

/** One figure of a table. */
export interface Aggregate {
  sql: string;
  /** The check of the catalog that measures it. */
  check_type: string;
  columns?: string[];
  quantile?: number;
  /** The condition that selects the rows to aggregate. */
  filter?: string;
}

const COLUMN = String.raw`(?<column>${NAME}(?:\.${NAME})*)`;
const SHARE = String.raw`(?<share>[01]?\.\d+|[01])`;

/** Compiles a pattern for a whole piece of SQL. A space in `source` matches any white space, or none. */
const sqlPattern = (source: string): RegExp => new RegExp(`^${source.replaceAll(" ", "\\s*")}$`, "isu");

const FILTERED = sqlPattern(String.raw`(?<aggregate>.+?\)) filter \( where\b (?<condition>.+)\)`);
const CALLS_AGGREGATE = /\b(count\w*|sum|avg|mean|min|max|median|stddev\w*|var\w+|corr|\w*(quant|percent)ile\w*)\s*\(/i;

export const ROW_COUNT = "row_count_in_range";
export const ANY_AGGREGATE = "aggregate_in_range";
const QUANTILE = "quantile_in_range";

const STATISTICS = (
  [
    [String.raw`count \( (?:\*|1) \)`, ROW_COUNT],
    [String.raw`count_?if \((?<condition>.+)\)`, ROW_COUNT],
    [String.raw`sum \( case\s+when\b (?<condition>.+?) \bthen\s+1\s+else\s+0\s+end \)`, ROW_COUNT],
    [String.raw`count \( case\s+when\b (?<condition>.+?) \bthen\s+1\s+end \)`, ROW_COUNT],
    [String.raw`count \( distinct\b ${COLUMN} \)`, "distinct_count_in_range"],
    [String.raw`count \( (?<filled>${NAME}(?:\.${NAME})*) \)`, ROW_COUNT],
    [String.raw`sum \( ${COLUMN} \)`, "sum_in_range"],
    [String.raw`(?:avg|mean) \( ${COLUMN} \)`, "mean_in_range"],
    [String.raw`stddev(?:_samp)? \( ${COLUMN} \)`, "stddev_in_range"],
    [String.raw`min \( ${COLUMN} \)`, "min_in_range"],
    [String.raw`max \( ${COLUMN} \)`, "max_in_range"],
    [String.raw`median \( ${COLUMN} \)`, QUANTILE, 0.5],
    [String.raw`(?:quantile_cont|percentile_cont|percentile) \( ${COLUMN} , ${SHARE} \)`, QUANTILE],
    [String.raw`percentile_cont \( ${SHARE} \) within\s+group \( order\s+by\b ${COLUMN}(?:\s+asc)? \)`, QUANTILE],
  ] satisfies [string, string, number?][]
).map(([source, check_type, quantile]) => ({ pattern: sqlPattern(source), check_type, quantile }));

/** Recognises an aggregate that the catalog has a check for. */
function asStatistic(sql: string, where: string | undefined): Aggregate | undefined {
  const filtered = FILTERED.exec(sql)?.groups;
  const call = filtered?.aggregate ?? sql;
  const statistic = STATISTICS.find(({ pattern }) => pattern.test(call));
  if (!statistic) return undefined;
  const { column, share, condition, filled } = statistic.pattern.exec(call)?.groups ?? {};
  const conditions = [filtered?.condition, condition, filled && `${filled} is not null`].map((one) => one?.trim());
  if (!conditions.every((one) => isPlainExpression(one ?? ""))) return undefined;
  return {
    sql: statistic.check_type === ROW_COUNT ? "count(*)" : call,
    check_type: statistic.check_type,
    columns: column ? [pathOf(column).join(".")] : undefined,
    quantile: share ? Number(share) : statistic.quantile,
    filter: conjunction(where, ...conditions),
  };
}

/** The figure that a query gives, or undefined if it does not select one aggregate. */
export function readAggregate({ select: [sql = "", ...others], where }: TableQuery): Aggregate | undefined {
  if (others.length > 0) return undefined;
  const isAggregate = isPlainExpression(sql) && CALLS_AGGREGATE.test(sql);
  return asStatistic(sql, where) ?? (isAggregate ? { sql, check_type: ANY_AGGREGATE, filter: where } : undefined);
}

/** The check that an aggregate lies within bounds. */
export function aggregateCheck(aggregate: Aggregate, bounds: StatisticBounds): ImportedCheck {
  const { sql, check_type, columns, quantile, filter } = aggregate;
  const argument = check_type === ANY_AGGREGATE ? { sql } : { quantile };
  return {
    check_type,
    column_name: columns,
    check_against_value: withoutUndefined({
      ...argument,
      ...(check_type.includes("count") ? toIntegerBounds(bounds) : bounds),
    }),
    filter_condition: filter,
  };
}

/** A limit on the rows that meet a condition becomes a check of each row, which can show the failing ones. */
export function rowLimitCheck({ check_type, filter }: Aggregate, bounds: StatisticBounds): ImportedCheck | undefined {
  const tolerance = check_type === ROW_COUNT && filter && countTolerance(bounds);
  return tolerance ? { check_type: "custom_sql", check_against_value: `not (${filter})`, ...tolerance } : undefined;
}
