/** Judges every column of a file, and gives what history keeps of each. */
import { foldName } from "../../formats/names.ts";
import type { SchemaDifference } from "../../model/result.ts";
import { SAMPLE_ROWS } from "../../profile/content.ts";
import { VALUE_HASH_LENGTH } from "../../profile/value-summary.ts";
import { groupBy } from "../../util/collections.ts";
import type { ColumnStats } from "../baseline/observation.ts";
import { seriesOf } from "../baseline/series.ts";
import type { MonitorName } from "../catalog.ts";
import type { MonitorContext } from "../context.ts";
import type { Finding } from "../finding.ts";
import { judgeMetric, type Metric, rounded } from "../judge-metric.ts";
import { type Figure, INFORMS } from "../monitor.ts";
import { FEW_VALUES } from "../tuning.ts";
import { crossChecked, movedToward } from "./cross-checks.ts";
import { dateFormatOf, judgeDateFormat } from "./date-format.ts";
import { type ColumnFacts, decimalMarkOf, factsOf } from "./facts.ts";
import { type MatchedColumn, matchColumns } from "./match-columns.ts";
import { COLUMN_METRICS, type ColumnMetric } from "./metrics.ts";
import { toStored } from "./novelty.ts";
import { usualJumpOf } from "./restlessness.ts";
import { judgeType, typeOf } from "./type.ts";

export interface JudgedColumns {
  findings: Finding[];
  stats: ColumnStats[];
  retyped: SchemaDifference["retyped"];
  /** The newest date of a column that keeps pace with deliveries is improbably early, as in a file that is cut short. */
  endsEarly: boolean;
}

/** A metric, and whether the column's role lets it alarm. */
type RoleMetric = Metric & { isWatched: boolean };

const METRICS = Object.entries(COLUMN_METRICS) as [MonitorName, ColumnMetric][];

export function judgeColumns(context: MonitorContext, isHeaderless: boolean): JudgedColumns {
  const declared = new Map(context.contract.columns.map((column) => [foldName(column.name), column]));
  const columns = matchColumns(context, isHeaderless).map((matched) => {
    const declaration = declared.get(foldName(matched.column.name));
    const facts = factsOf(matched, declaration, context);
    const stats = statsOf(matched, facts);
    const type = judgeType(matched, declaration, context);
    const spelling = [type.finding, judgeDateFormat(matched, declaration, context) ?? []].flat();
    return { stats, spelling, retyped: type.retyped, metrics: metricsOf(stats, facts, context) };
  });

  const watched = columns.flatMap(({ metrics }) => metrics.filter(({ isWatched }) => isWatched));
  for (const group of groupBy(watched, ({ name }) => name)) {
    const usualJump = usualJumpOf(group);
    for (const metric of group) metric.usualJump = usualJump;
  }

  let endsEarly = false;
  const findings = columns.flatMap(({ spelling, metrics }) => {
    const judged = metrics.map((metric) => {
      const result = judgeMetric(metric, context);
      endsEarly ||= metric.name === "max" && metric.unit.name === "hours" && !metric.limits && movedToward(-1, result);
      return result;
    });
    return [...spelling, ...crossChecked(judged)];
  });
  return {
    findings,
    stats: columns.map(({ stats }) => stats),
    retyped: columns.flatMap(({ retyped }) => retyped ?? []),
    endsEarly,
  };
}

function statsOf({ column, spelled, summary }: MatchedColumn, facts: ColumnFacts): ColumnStats {
  const metrics: ColumnStats["metrics"] = {};
  for (const [name, { read }] of METRICS) {
    const value = read(facts);
    if (value !== undefined && Number.isFinite(value)) metrics[name] = rounded(value);
  }
  return {
    name: column.name,
    spelled: spelled === column.name ? undefined : spelled,
    type: typeOf(column, facts.rowCount),
    dateFormat: dateFormatOf(column),
    decimalMark: decimalMarkOf(summary),
    namesPeriod: summary?.namesPeriod || undefined,
    personal: column.masked === "values" || undefined,
    metrics,
    values: toStored(summary?.sketch),
    patterns: toStored(summary?.patterns),
  };
}

function metricsOf(stats: ColumnStats, facts: ColumnFacts, context: MonitorContext): RoleMetric[] {
  const { role, sources, rowCount, filled } = facts;
  // A few notes in a column that is mostly blank have no usual look.
  const hasFewValues = filled < Math.min(FEW_VALUES, rowCount / 2);
  return METRICS.flatMap(([name, entry]) => {
    const value = stats.metrics[name];
    if (value === undefined) return [];
    if (!entry.isAlwaysListed && value === 0 && sources.every((source) => !source.stats.metrics[name])) return [];

    const isWatched = role !== undefined && entry.roles.includes(role);
    const isHarmless = (hasFewValues && entry.basis !== "rows") || entry.isHarmless?.(facts);
    const rowsOf = BASES[entry.basis ?? "values"];
    const figure: Figure = {
      value,
      rows: rowsOf(stats, rowCount),
      unit: entry.unit,
      countsLoss: entry.countsLoss,
      series: seriesOf(sources, name, (past) => past.metrics[name], rowsOf),
      fact: entry.describe(stats.name, entry.unit.format(value)),
      limits: isWatched && !isHarmless ? undefined : INFORMS,
    };
    return Object.assign(entry.adjust?.(figure, facts, context) ?? figure, { name, column: stats.name, isWatched });
  });
}

const sampled = ({ metrics }: ColumnStats, rows: number): number =>
  Math.min(SAMPLE_ROWS.max, rows * (1 - (metrics.null_ratio ?? 0)));

/** How many of what it is taken from a metric has in a file. */
const BASES = {
  rows: (_, rows) => Math.max(1, rows),
  values: (stats, rows) => Math.max(1, sampled(stats, rows)),
  "nonzero values": (stats, rows) => Math.max(1, sampled(stats, rows) * (1 - (stats.metrics.zero_ratio ?? 0))),
  "distinct values": ({ metrics, values }) =>
    Math.max(1, Math.min(metrics.distinct_count ?? 1, (values?.hashes.length ?? 0) / VALUE_HASH_LENGTH)),
} satisfies Record<string, (stats: ColumnStats, rows: number) => number>;
