/** Turns one number and its history into a result: detect, grade, and see whether a change has become normal. */
import type { Severity } from "../model/actions.ts";
import type { Result } from "../model/result.ts";
import { clamp, roundToDigits } from "../util/numbers.ts";
import { DAY } from "../util/time.ts";
import { gapsBetween } from "./baseline/baseline.ts";
import { isLearning, settled, settles } from "./baseline/series.ts";
import { MONITORS, type MonitorName } from "./catalog.ts";
import type { MonitorContext } from "./context.ts";
import { detectAdaptively } from "./detectors/adaptive.ts";
import {
  corroborated,
  type Detection,
  type Detector,
  type DetectorContext,
  deviationOf,
} from "./detectors/detector.ts";
import { detectByDeviation, detectByZScore } from "./detectors/trailing-mean.ts";
import { isWholeNumber } from "./detectors/units.ts";
import { atMost, type Finding, finding, stillLearning } from "./finding.ts";
import type { Figure } from "./monitor.ts";
import { severityOf } from "./severity.ts";
import { ALARM_SCORE, FEW_VALUES, MATURE_RUNS, SETTLING_RUNS, WINDOW_ROWS } from "./tuning.ts";

export interface Metric extends Figure {
  name: MonitorName;
  column?: string;
}

const DETECTORS = {
  adaptive: detectAdaptively,
  deviation: detectByDeviation,
  zscore: detectByZScore,
} satisfies Record<string, Detector>;

/** What a contract's `sensitivity` means, as a factor on the range. */
const LENIENCY = { low: 1.5, medium: 1, high: 0.7 };

export function methodOf(
  name: MonitorName,
  column: string | undefined,
  context: MonitorContext,
): keyof typeof DETECTORS {
  const setting = context.settingOf(name, column);
  return (setting !== "off" && setting.method) || "adaptive";
}

export function judgeMetric(metric: Metric, context: MonitorContext): Finding {
  const { name, column, value, unit } = metric;
  const method = methodOf(name, column, context);
  const series = method === "adaptive" ? metric.series : (metric.asTaken ?? metric.series);
  const detectorContext = detectorContextFor(metric, context);
  const observed = series === metric.series ? metric : { ...metric, series };
  const exact = isLearning(series) ? undefined : DETECTORS[method](observed, detectorContext);
  if (!exact) return finding(name, column, { ...stillLearning(metric.fact, series.length), observed: value });

  const detection = method === "adaptive" ? forDisplay(exact, metric) : exact;
  const grading = method === "adaptive" && name === "row_count" ? "adaptiveRowCount" : method;
  const graded = severityOf(grading, { value, unit, deviation: deviationOf(value, detection.expected), ...detection });
  const figures = figuresOf(metric, detection, method === "adaptive");
  if (!graded) return finding(name, column, { state: "passing", ...figures });
  if (method !== "adaptive") return finding(name, column, { state: "breaking", severity: graded, ...figures });

  const harm = harmOf(graded, metric, detection);
  const isDamage = harm === "CRITICAL";
  if (
    !isDamage &&
    settles(series, detectorContext.now, (earlier) => areOneChange([...earlier, value], metric, detection))
  ) {
    const after = forDisplay(detectAdaptively({ ...metric, series: settled(series) }, detectorContext), metric);
    const range = { ...after, lower: Math.min(after.lower, value), upper: Math.max(after.upper, value) };
    return finding(name, column, { state: "passing", mark: "settled", ...figuresOf(metric, range, true, "now") });
  }
  const severity = inCircumstances(harm, metric, detection, context);
  // If it taught, a fault in small files would become normal before there were rows enough to report it.
  const isUnconfirmed = context.isStream && !context.isInLull && severity === "LOW" && harm !== "LOW";
  return finding(name, column, { state: "breaking", severity, isDamage, isAdaptive: true, isUnconfirmed, ...figures });
}

/** The score that a column's metric must reach, so that wide and frequent feeds raise no more false alarms a day. */
export function columnAlarmScore(context: MonitorContext): number {
  // A column's metrics move together, and count as about three that do not.
  return alarmScoreFor(SETTLING_RUNS * context.measurement.columns.length, context.baseline.cadence);
}

function alarmScoreFor(metrics: number, cadence: number): number {
  const trialsADay = metrics * Math.max(1, DAY / cadence);
  return Math.sqrt(ALARM_SCORE ** 2 + 2 * Math.log(trialsADay));
}

function detectorContextFor(metric: Metric, context: MonitorContext): DetectorContext {
  const setting = context.settingOf(metric.name, metric.column);
  const { now, cadence } = metric.clock ?? context.baseline;
  const score = metric.column === undefined ? alarmScoreFor(1, cadence) : columnAlarmScore(context);
  return {
    now,
    cadence,
    alarmScore: metric.isCorroborated ? corroborated(score) : score,
    leniency: LENIENCY[(setting !== "off" && setting.sensitivity) || "medium"],
  };
}

/** Lowers a severity to what this metric can give in the direction in which it moved. */
function harmOf(graded: Severity, { name, value, limits }: Metric, { expected }: Detection): Severity {
  const direction = value < expected ? "fall" : "rise";
  const { worst, limits: usual } = MONITORS[name];
  return [usual?.[direction], limits?.[direction]].reduce<Severity>(
    (severity, limit) => atMost(severity, limit ?? severity),
    atMost(graded, worst),
  );
}

/** Lowers a severity where the baseline is young, the rows are few, or the day is not an ordinary one. */
function inCircumstances(harm: Severity, metric: Metric, { rows }: Detection, context: MonitorContext): Severity {
  const { baseline, daysOff, isStream, isInLull } = context;
  if (metric.column !== undefined) {
    const isDamage = harm === "CRITICAL";
    if (isInLull && !isDamage) return "LOW";
    if (isStream && rows < (isDamage ? FEW_VALUES : WINDOW_ROWS)) return "LOW";
  }
  const mayBlock = baseline.mature && metric.series.length >= MATURE_RUNS && daysOff.today === "working" && !isInLull;
  return mayBlock ? harm : atMost(harm, "HIGH");
}

/** Whether values tell of one change: all to one side of the forecast, and closer to each other than to it. */
function areOneChange(values: number[], { unit }: Metric, { expected, lower, upper }: Detection): boolean {
  const distanceOf = (value: number): number => unit.toScale(value) - unit.toScale(expected);
  const distances = values.map(distanceOf);
  const last = distances.at(-1) ?? 0;
  const leeway = Math.max(Math.abs(distanceOf(last < 0 ? lower : upper)), Math.abs(last) / SETTLING_RUNS);
  return distances.every((each) => each * last > 0) && gapsBetween(distances).every((gap) => Math.abs(gap) <= leeway);
}

/** Rounds the figures, and ends the range at the least that the metric can be. */
function forDisplay(detection: Detection, { name, unit, value, series }: Metric): Detection {
  const isNeverNegative = unit.name === "number" && series.every((reading) => reading.value >= 0);
  const least = name === "row_count" ? 1 : isNeverNegative ? Math.min(0, value) : Number.NEGATIVE_INFINITY;
  const lower = Math.min(Math.max(detection.lower, least), detection.expected);
  const { expected, upper, zScore, excess, effect, rows } = detection;
  return { expected: rounded(expected), lower: rounded(lower), upper: rounded(upper), zScore, excess, effect, rows };
}

type Figures = Pick<Result, "observed" | "expected" | "lower" | "upper" | "deviation" | "z_score" | "message">;

function figuresOf({ value, unit, fact }: Metric, detection: Detection, isRounded: boolean, lead = "usually"): Figures {
  const { expected, lower, upper, zScore } = detection;
  // Rounded outward, the ends of a range would take in a count that lies outside it.
  const ends =
    isWholeNumber(unit) && Math.ceil(lower) <= upper ? [Math.ceil(lower), Math.floor(upper)] : [lower, upper];
  const [from, to] = ends.map(unit.format);
  const deviation = deviationOf(value, expected);
  return {
    observed: value,
    expected,
    lower,
    upper,
    deviation: isRounded ? rounded(deviation) : deviation,
    z_score: isRounded ? rounded(zScore) : zScore,
    message: `${fact}; ${lead} ${from === to ? from : `${from} to ${to}`}`,
  };
}

/** To seven digits, and finite, as JSON needs. */
export const rounded = (value: number): number =>
  Number.isInteger(value) ? value : roundToDigits(clamp(value || 0, -1e308, 1e308), 7);
