import { mapBounds, type StatisticBounds } from "../../checks/bounds.ts";
import { number } from "../../model/schemas/values.ts";
import { quoteName, quoteText } from "../../sql/quote.ts";
import {
  ANY_AGGREGATE,
  aggregateCheck,
  ROW_COUNT,
  readAggregate,
  rowLimitCheck,
} from "../importing/aggregate-query.ts";
import type { ContractBuilder } from "../importing/builder.ts";
import { countTolerance, type ImportedCheck, shareTolerance, type Tolerance } from "../importing/checks.ts";
import { readQuery } from "../importing/query.ts";
import { type OdcsQuality, type OdcsTable, physicalName } from "./source.ts";

/** The checks that a quality rule becomes, or the reason that it is skipped. */
type Translation = ImportedCheck[] | string;

const OPERATORS: Record<string, (low: number, high: number) => StatisticBounds> = {
  mustBe: (value) => ({ min: value, max: value }),
  mustNotBe: (value) => ({ not_between: [value, value] }),
  mustBeGreaterThan: (above) => ({ above }),
  mustBeGreaterOrEqualTo: (min) => ({ min }),
  mustBeLessThan: (below) => ({ below }),
  mustBeLessOrEqualTo: (max) => ({ max }),
  mustBeBetween: (min, max) => ({ min, max }),
  mustNotBeBetween: (low, high) => ({ not_between: [low, high] }),
};
const KNOWN_KEYS = [
  "id",
  "name",
  "type",
  "metric",
  "rule",
  "query",
  "arguments",
  "unit",
  "severity",
  "dimension",
  "description",
];

/** Returns the bounds of each of the rule's operators, or undefined if it has none or one is not numeric. */
function boundsOf(quality: OdcsQuality): StatisticBounds[] | undefined {
  const bounds: StatisticBounds[] = [];
  for (const [name, toBounds] of Object.entries(OPERATORS)) {
    if (!(name in quality)) continue;
    const operands = [quality[name]].flat().map((value) => number.safeParse(value).data);
    const [low, high] = operands;
    if (low === undefined || operands.includes(undefined)) return undefined;
    bounds.push(toBounds(low, high ?? low));
  }
  return bounds.length > 0 ? bounds : undefined;
}

const toleranceOf = (bounds: StatisticBounds, isPercent: boolean): Tolerance | undefined =>
  isPercent ? shareTolerance(mapBounds(bounds, (percent) => percent / 100)) : countTolerance(bounds);

/** Bounds on the number or the percentage of the rows that meet a condition. */
function countCheck(condition: string, bounds: StatisticBounds, isPercent: boolean): ImportedCheck {
  if (!isPercent) return aggregateCheck({ sql: "count(*)", check_type: ROW_COUNT, filter: condition }, bounds);
  const sql = `100 * count(*) filter (where ${condition}) / nullif(count(*), 0)`;
  return aggregateCheck({ sql, check_type: ANY_AGGREGATE }, bounds);
}

const OWN_TABLE = "weir_this_table";

function fromSql(quality: OdcsQuality, bounds: StatisticBounds, table: OdcsTable, property?: string): Translation {
  const filled = (quality.query ?? "")
    .replace(/\$?\{(?:object|table|model)\}/g, OWN_TABLE)
    .replace(/(["`]?)\$?\{(?:property|column|field)\}\1/g, (mark) => (property ? quoteName(property) : mark));
  const query = readQuery(filled, [table.name, physicalName(table), OWN_TABLE]);
  const aggregate = query && readAggregate(query);
  if (!aggregate) return "only one aggregate of this table's rows becomes a rule; put this query in a suite";
  const column_name = property ? [property] : undefined;
  if (aggregate.check_type !== ROW_COUNT || quality.unit !== "percent") {
    const ofRows = rowLimitCheck(aggregate, bounds);
    return [ofRows ? { ...ofRows, column_name } : aggregateCheck(aggregate, bounds)];
  }
  const { filter = "true" } = aggregate;
  const tolerance = toleranceOf(bounds, true);
  if (!tolerance) return [countCheck(filter, bounds, true)];
  // A row whose condition is null does not fail, but must still count toward the total of a percentage.
  return [
    { check_type: "custom_sql", column_name, check_against_value: `not coalesce(${filter}, false)`, ...tolerance },
  ];
}

function fromMetric(metric: string, given: Record<string, unknown>, column: string | undefined): Translation {
  const column_name = column === undefined ? undefined : [column];
  const listed = (values: unknown): unknown[] => [values ?? []].flat().filter((value) => value !== null);
  switch (metric) {
    case "nullValues":
      return [{ check_type: "is_not_null", column_name }];
    case "missingValues": {
      const name = quoteName(column ?? "");
      const marks = listed(given.missingValues ?? [""]).map((value) => quoteText(String(value)));
      if (marks.length === 0) return [{ check_type: "is_not_null", column_name }];
      const present = `${name} is not null and cast(${name} as varchar) not in (${marks.join(", ")})`;
      return [{ check_type: "custom_sql", column_name, check_against_value: present }];
    }
    case "invalidValues":
    case "validValues":
      if (!given.validValues && !given.pattern) return "it gives neither validValues nor a pattern";
      return [
        {
          check_type: "value_in_list",
          column_name,
          check_against_value: given.validValues && listed(given.validValues),
        },
        { check_type: "matches_regex", column_name, check_against_value: given.pattern },
      ].filter((check) => check.check_against_value);
    case "duplicateValues":
    case "duplicateCount":
      if (column_name) return [{ check_type: "is_unique", column_name }];
      return [{ check_type: "duplicates", column_name: listed(given.properties).map(String) }];
    default:
      return `Weir has no check for the metric "${metric}"`;
  }
}

function checksForBounds(
  bounds: StatisticBounds,
  quality: OdcsQuality,
  table: OdcsTable,
  column?: string,
): Translation {
  if (quality.type === "sql") return fromSql(quality, bounds, table, column);
  const metric = quality.metric ?? quality.rule ?? "";
  if (metric === "rowCount") return [aggregateCheck({ sql: "count(*)", check_type: ROW_COUNT }, bounds)];
  const isPercent = quality.unit === "percent";
  const tolerance = toleranceOf(bounds, isPercent);
  if (!tolerance && metric === "nullValues" && column)
    return [countCheck(`${quoteName(column)} is null`, bounds, isPercent)];
  if (!tolerance) return "it demands failing rows; Weir only limits them";
  const checks = fromMetric(metric, { validValues: quality.validValues, ...quality.arguments }, column);
  return typeof checks === "string" ? checks : checks.map((check) => ({ ...check, ...tolerance }));
}

function translate(quality: OdcsQuality, table: OdcsTable, column: string | undefined): Translation {
  if (quality.type === "text") return "it is prose";
  if (quality.type === "custom") return `it is written for ${String(quality.engine ?? "another engine")}`;
  const each = boundsOf(quality)?.map((bounds) => checksForBounds(bounds, quality, table, column));
  if (!each) return "it has no operator that compares with a number";
  return each.find((checks) => typeof checks === "string") ?? each.filter((checks) => Array.isArray(checks)).flat();
}

const SEVERITY_WORDS: Record<string, string> = { info: "LOW", warning: "Warning", error: "Error", critical: "Fatal" };

/** Carries over the quality rules of a table, or of one of its columns. */
export function importQuality(builder: ContractBuilder, rules: OdcsQuality[], table: OdcsTable, column?: string): void {
  const physicalOf = (name: string): string =>
    physicalName(table.properties.find((each) => each.name === name) ?? { name });
  for (const [index, quality] of rules.entries()) {
    const where = `${[table.name, column].filter(Boolean).join(".")}, quality rule ${quality.name ?? index + 1}`;
    const checks = translate(quality, table, column);
    if (typeof checks === "string") {
      builder.skip(where, checks);
      continue;
    }
    builder.skipUnknownKeys(quality, [...KNOWN_KEYS, ...Object.keys(OPERATORS), "validValues"]);
    const { id, name, severity = "error", dimension, description } = quality;
    for (const check of checks) {
      builder.addRule(where, {
        rule_id: id ?? name,
        ...check,
        column_name: column === undefined ? check.column_name?.map(physicalOf) : check.column_name,
        severity: SEVERITY_WORDS[severity.toLowerCase()] ?? "Error",
        dimension: dimension === "conformity" ? "Validity" : dimension?.replace(/^./, (first) => first.toUpperCase()),
        description,
      });
    }
  }
}
