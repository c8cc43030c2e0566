/**
 * Works out how far from its forecast a value may lie. On each side the range must hold two things:
 * - what is probable, given the forecast's past errors and the chance in a file of this size;
 * - what the series has already shown, plus the smallest change that matters.
 */
import { DAY } from "../../util/time.ts";
import type { Reading } from "../baseline/series.ts";
import { FEW_VALUES, LEARNING_RUNS, MOST, PRIOR_RUNS, RANGE_MARGIN, RECENT_RUNS, TAIL_DEGREES } from "../tuning.ts";
import { binomialReach, dispersionOf } from "./binomial.ts";
import type { Detection, DetectorContext, Observed } from "./detector.ts";
import { FADING, type Forecast, type ForecastError, forecast, type Points } from "./forecast.ts";
import type { Unit } from "./units.ts";

/** Above or below the forecast. */
type Side = 1 | -1;

export function compareWithForecast(observed: Observed, context: DetectorContext): Detection {
  const { unit, series, rows } = observed;
  const teaching = series.filter(({ teaches }) => teaches);
  const known = teaching.length > 0 ? sinceLastingStep(teaching, unit) : series;
  const usualRows = known.reduce((total, reading) => total + reading.rows, 0) / known.length;
  // A file counts by its rows, but a large one cannot make up for the differences between days.
  const weightOf = (count: number): number => (2 * count) / (count + usualRows);
  const points: Points = { readings: known, values: [], weights: [] };
  for (const reading of known) {
    points.values.push(unit.toScale(reading.value));
    points.weights.push(weightOf(reading.rows));
  }
  const fit = forecast(points, context.now, context.cadence);
  const errors = withoutWorst(fit.errors);
  const variance = recentVariance(errors);

  // Chance in a share is binomial, and is allowed for apart. For other units it is only a first guess at the errors.
  const isShare = unit.name === "share";
  const chanceVariance = unit.noise(usualRows) ** 2;
  const ownVariance = isShare
    ? Math.max(0, variance - chanceVariance)
    : (errors.length * variance + PRIOR_RUNS * chanceVariance) / (errors.length + PRIOR_RUNS);
  const sigma = Math.sqrt((ownVariance * fit.staleness) / Math.min(1, weightOf(rows)));
  const ownReach = sigma * studentScore(context.alarmScore, errors.length + PRIOR_RUNS);
  const dispersion = isShare
    ? dispersionOf(unit.fromScale(fit.expected), usualRows, variance / chanceVariance, errors.length)
    : 1;
  const levels = teaching.length > 0 ? recentLevels(points, observed, usualRows) : [];

  function limitsToward(side: Side): { probable: number; shown: number; end: number } {
    const centre = centreToward(side, fit, observed);
    const offset = side * (centre - fit.expected);
    const chanceReach = isShare
      ? binomialReach({ unit, known, centre, side, rows: rows / dispersion, score: context.alarmScore })
      : 0;
    const probable = offset + context.leniency * Math.hypot(ownReach, chanceReach);
    const shown = shownToward(side, observed, fit, levels);
    const reach = Math.max(
      (probable - offset) / RANGE_MARGIN + offset,
      shown + (context.leniency * unit.warnAt) / RANGE_MARGIN,
    );
    return { probable, shown, end: fit.expected + side * reach };
  }

  const [below, above] = [limitsToward(-1), limitsToward(1)];
  const change = unit.toScale(observed.value) - fit.expected;
  const { probable, shown } = change < 0 ? below : above;
  // A series that never moved has no errors to measure by, and its range is then taken to span ten.
  const standardError = variance > Number.EPSILON ? Math.sqrt(variance) : (above.end - below.end) / 10;
  const [lower, upper] = [unit.fromScale(below.end), unit.fromScale(above.end)];
  // A share that may be almost anything tells nothing by going a little further.
  const isTelling = !isShare || upper - lower < MOST;
  return {
    expected: unit.fromScale(fit.expected),
    lower,
    upper,
    zScore: Math.abs(change) / standardError,
    excess: Math.abs(change) / probable,
    effect: isTelling ? (Math.abs(change) - shown) / context.leniency : 0,
    rows,
  };
}

/**
 * A harmless change, such as a blank column that is filled in, raises no finding and so starts no new normal. If it was
 * one huge step that has held for over a week, what came before it would only excuse the way back.
 */
function sinceLastingStep(readings: Reading[], unit: Unit): Reading[] {
  const latest = unit.toScale(readings.at(-1)?.value ?? 0);
  const isFar = ({ value }: Reading): boolean => Math.abs(unit.toScale(value) - latest) >= unit.blockAt;
  const start = readings.findIndex((reading) => !isFar(reading));
  if (start < LEARNING_RUNS) return readings;
  const since = readings.slice(start);
  const span = (since.at(-1)?.time ?? 0) - (since[0]?.time ?? 0);
  return span >= 7 * DAY && since.length >= FEW_VALUES && !since.some(isFar) ? since : readings;
}

/** The largest error may have been a fault that nobody knew of, and must not hide the next. */
function withoutWorst(errors: ForecastError[]): ForecastError[] {
  if (errors.length <= FEW_VALUES) return errors;
  const sizeOf = ({ error, weight }: ForecastError): number => weight * error ** 2;
  const worst = errors.reduce((largest, each) => (sizeOf(each) > sizeOf(largest) ? each : largest));
  return errors.filter((each) => each !== worst);
}

function recentVariance(errors: ForecastError[]): number {
  let sum = 0;
  let total = 0;
  for (const { error, weight } of errors) {
    sum = sum * FADING + weight * error ** 2;
    total = total * FADING + weight;
  }
  return total && sum / total;
}

/** The value of Student's t that is as improbable as a normal score, by Wallace's approximation. */
function studentScore(normalScore: number, errorCount: number): number {
  const degrees = Math.min(TAIL_DEGREES, errorCount);
  return Math.sqrt(degrees * (Math.exp(normalScore ** 2 / (degrees - 0.5)) - 1));
}

const furthest = (side: Side, values: number[]): number => side * Math.max(...values.map((value) => side * value));

function secondFurthest(side: Side, values: number[]): number | undefined {
  let first = Number.NEGATIVE_INFINITY;
  let second = Number.NEGATIVE_INFINITY;
  for (const value of values) {
    second = Math.max(second, Math.min(first, side * value));
    first = Math.max(first, side * value);
  }
  return values.length > 1 ? side * second : undefined;
}

/** Where there are several fair guesses, a value is measured from the nearest. */
function centreToward(side: Side, fit: Forecast, { keeps }: Observed): number {
  const trustsSeason = fit.isPractised && keeps !== "latest";
  return furthest(side, [fit.expected, ...fit.withoutTrend, ...(trustsSeason ? [] : [fit.withoutSeason])]);
}

/** The latest values of the current normal. Those of much smaller files are mostly chance. */
function recentLevels({ readings, values }: Points, { rows }: Observed, usualRows: number): number[] {
  const restart = readings.findLastIndex(({ restarts }) => restarts);
  const start = Math.max(restart, readings.length - RECENT_RUNS);
  const fewestRows = Math.min(rows, usualRows) / 2;
  return values.filter((_, index) => index >= start && (readings[index]?.rows ?? 0) >= fewestRows);
}

/** How far from the forecast the series has been without anything being wrong. */
function shownToward(side: Side, observed: Observed, fit: Forecast, levels: number[]): number {
  const { unit, keeps = "recent", alsoNormal = [], usualJump } = observed;
  const normal = [fit.expected, ...fit.withoutTrend, ...alsoNormal.map(unit.toScale)];
  // One value alone is no precedent.
  const heldTwice = secondFurthest(side, levels);
  // A total that keeps growing does not go back to where it was.
  const mayReturn = keeps === "recent" ? unit.name === "share" || fit.withoutTrend.length === 0 : side > 0;
  if (heldTwice !== undefined && mayReturn) normal.push(heldTwice);
  return Math.max(side * (furthest(side, normal) - fit.expected), usualJump?.[side > 0 ? "rise" : "fall"] ?? 0);
}
