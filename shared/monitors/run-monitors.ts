/** Runs every monitor on a measured file. It is pure: history comes in, and what to add to it goes out. */
import type { Contract } from "../model/contract.ts";
import type { Result } from "../model/result.ts";
import { DAY, shift } from "../util/time.ts";
import { type HistoryWindow, isBackfill } from "./baseline/history.ts";
import type { FileStats } from "./baseline/observation.ts";
import type { MonitorName } from "./catalog.ts";
import { orderByCause } from "./causes.ts";
import { judgeColumns } from "./column/judge-columns.ts";
import { isHeaderless } from "./column/match-columns.ts";
import { contextFor, type MonitorContext, type MonitorRequest } from "./context.ts";
import { TRAILING_WINDOW } from "./detectors/trailing-mean.ts";
import { judgeDuplicates, judgeExecutionTime } from "./file/figures.ts";
import { judgeFreshness } from "./file/freshness.ts";
import { judgeHeader } from "./file/header.ts";
import { layoutStats } from "./file/layout.ts";
import { judgeRepeat } from "./file/repeats.ts";
import { acceptedVolume, judgeRowCount } from "./file/row-count.ts";
import { judgeSchema } from "./file/schema.ts";
import { type Finding, finding, toResult } from "./finding.ts";
import { rounded } from "./judge-metric.ts";
import { markFindings } from "./marks.ts";
import { RECENT_RUNS } from "./tuning.ts";

export interface MonitorOutcome {
  /** The likely cause first. */
  results: Result[];
  learned: FileStats;
  backfill: boolean;
}

/** How much history the monitors need for a delivery dated `at`. */
export function historyWindow(contract: Contract, at: string): HistoryWindow {
  const settings = Object.values(contract.monitors);
  const usesTrailingMean = settings.some(
    (setting) => setting !== "off" && (setting.method ?? "adaptive") !== "adaptive",
  );
  return {
    since: usesTrailingMean ? shift(at, -TRAILING_WINDOW) : undefined,
    hoursSince: shift(at, -(RECENT_RUNS + 1) * DAY),
  };
}

export function runMonitors(request: MonitorRequest): MonitorOutcome {
  const { measurement, history } = request;
  const backfill = isBackfill(history, request.arrivedAt);
  const accepted = acceptedVolume(history);
  if (measurement.rowCount === null) return { results: [], learned: { columns: [], ...accepted }, backfill };

  const context = contextFor(request, measurement.rowCount, backfill);
  const { stats, findings: ofRows, endsEarly } = context.rowCount === 0 ? withNoRows(context) : judgeRows(context);
  const findings = orderByCause(applySettings([judgeRowCount(context, accepted, endsEarly), ...ofRows], context));
  const { today, quietness, isSlack, closures } = context.daysOff;
  const learned: FileStats = {
    ...stats,
    ...accepted,
    closures,
    early: !context.baseline.mature || undefined,
    dayOff: (quietness && (today === "off" || today === "holiday")) || isSlack || undefined,
  };
  markFindings(learned, findings, context);
  return { results: [...judgeHeader(context), ...findings.map(toResult)], learned, backfill };
}

interface JudgedRows {
  stats: FileStats;
  findings: Finding[];
  endsEarly: boolean;
}

function judgeRows(context: MonitorContext): JudgedRows {
  const { measurement } = context;
  const { shape } = measurement;
  const headerless = isHeaderless(context);
  const columns = judgeColumns(context, headerless);
  const stats: FileStats = {
    columns: columns.stats,
    ...layoutStats(measurement),
    headerless: headerless || undefined,
    duplicates: shape?.duplicates && rounded(shape.duplicates),
    header: shape?.header,
    content: shape?.content,
    undated: shape?.undated,
    durationMs: Math.max(1, Math.round(context.durationMs)),
  };
  const settled = columns.findings.some(({ type, mark }) => type === "inferred_type" && mark === "settled");
  const findings = [
    judgeSchema(stats, { retyped: columns.retyped, settled }, context),
    judgeRepeat(stats, context),
    judgeDuplicates(stats, context),
    judgeFreshness(context),
    ...columns.findings,
    judgeExecutionTime(stats, context),
  ];
  return { stats, findings: findings.filter((each) => each !== undefined), endsEarly: columns.endsEarly };
}

/** With no rows, only the row count has anything to judge. */
function withNoRows({ measurement, contract }: MonitorContext): JudgedRows {
  const exception = (name: MonitorName, column?: string): Finding =>
    finding(name, column, { state: "exception", message: "There are no rows to judge" });
  const ofFile: MonitorName[] = ["schema", "repeated_content", "duplicate_rows", "execution_time"];
  if (contract.freshness) ofFile.push("freshness");
  const ofColumn: MonitorName[] = ["inferred_type", "null_ratio", "distinct_count"];
  const findings = [
    ...ofFile.map((name) => exception(name)),
    ...measurement.columns.flatMap((column) => ofColumn.map((name) => exception(name, column.name))),
  ];
  return { stats: { columns: [] }, findings, endsEarly: false };
}

/** Applies what the contract and people have said of each monitor. */
function applySettings(findings: Finding[], { settingOf, isSuppressed }: MonitorContext): Finding[] {
  return findings.flatMap((each) => {
    const setting = settingOf(each.type, each.column ?? undefined);
    if (setting === "off") return [];
    const severity = (each.type !== "execution_time" && setting.severity) || each.severity;
    if (isSuppressed?.(each.id) || isSuppressed?.(each.type)) {
      return { ...each, severity, isSuppressed: true, baseline_changed: undefined };
    }
    return severity === each.severity ? each : { ...each, severity };
  });
}
