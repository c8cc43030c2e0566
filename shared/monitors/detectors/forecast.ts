/** Exponential smoothing. Several models run side by side, and the one that has erred least gives the forecast. */
import { DAY, HOUR, MINUTE } from "../../util/time.ts";
import { isIntraday, type Moment } from "../baseline/baseline.ts";
import { LEARNING_RUNS, RECENT_RUNS, SMOOTHING } from "../tuning.ts";

interface Point extends Moment {
  value: number;
  /** How much it counts, 1 being a file of the usual size. */
  weight: number;
  /** The series jumps to a new level here, which is no error of a forecast. */
  restarts: boolean;
}

export interface ForecastError {
  error: number;
  weight: number;
}

export interface Forecast {
  expected: number;
  /** What the best model without a season expects. */
  withoutSeason: number;
  /** If `expected` follows a trend, which may end at any time: the latest values. */
  withoutTrend: number[];
  /** False if `expected` rests on a point of a cycle that has been seen only once or twice. */
  isPractised: boolean;
  /** The errors that the model made on the points, each forecast from those before it. */
  errors: ForecastError[];
  /** How many times its usual variance the error has, after the deliveries that taught nothing since the last point. */
  staleness: number;
}

/** The share of each error that moves the level and the trend, and the cycle that the season follows. */
interface Model {
  level: number;
  trend: number;
  cycle?: (time: number) => number;
}

interface Fit extends Pick<Forecast, "expected" | "errors" | "isPractised"> {
  model: Model;
  loss: number;
}

/** A file that is due on the hour may land a little before it. */
const hourNumber = (time: number): number => Math.floor((time + 10 * MINUTE) / HOUR);
const modulo = (number: number, cycle: number): number => ((number % cycle) + cycle) % cycle;
/** 0 is Sunday. The first of January 1970 was a Thursday. */
export const weekday = (time: number): number => modulo(Math.floor(time / DAY) + 4, 7);
export const isWeekend = (time: number): boolean => weekday(time) % 6 === 0;
export const hourOfDay = (time: number): number => modulo(hourNumber(time), 24);
export const hourOfWeek = (time: number): number => modulo(hourNumber(time), 7 * 24);

const { slow, medium, fast } = SMOOTHING;
const STEADY: Model = { level: slow, trend: 0 };
const UNSEASONAL: Model[] = [STEADY, { level: medium, trend: 0 }, { level: fast, trend: SMOOTHING.trend }];
const seasonal = (cycle: Model["cycle"]): Model[] => [
  { level: slow, trend: 0, cycle },
  { level: medium, trend: slow, cycle },
];
const DAILY = [...UNSEASONAL, ...seasonal(weekday)];
const INTRADAY = [...DAILY, ...seasonal(hourOfDay), ...seasonal(hourOfWeek)];

function modelsFor(points: Point[], cadence: number): Model[] {
  if (points.every(({ value }) => value === points[0]?.value)) return [STEADY];
  if (cadence > 2 * DAY) return UNSEASONAL;
  return isIntraday(cadence) ? INTRADAY : DAILY;
}

/** Forecasts the value at `target` from at least one point. */
export function forecast(points: Point[], target: Moment, cadence: number): Forecast {
  const fits = modelsFor(points, cadence).flatMap((model) => smooth(points, target, model) ?? []);
  const leastLoss = (some: Fit[]): Fit => some.reduce((best, fit) => (fit.loss < best.loss ? fit : best));
  const { expected, errors, isPractised, model } = leastLoss(fits);
  const missed = Math.max(0, target.step - (points.at(-1)?.step ?? 0) - 1);
  return {
    expected,
    withoutSeason: leastLoss(fits.filter((fit) => !fit.model.cycle)).expected,
    withoutTrend: model.trend > 0 && !model.cycle ? points.slice(-2).map(({ value }) => value) : [],
    isPractised,
    errors,
    staleness: 1 + missed * model.level ** 2,
  };
}

/** Gives nothing for a seasonal model that has not yet seen enough of its cycle. */
function smooth(points: Point[], target: Moment, model: Model): Fit | undefined {
  // A model without a cycle has one season.
  const seasons: { offset: number; weight: number }[] = [];
  const errors: ForecastError[] = [];
  let level = points[0]?.value ?? 0;
  let step = points[0]?.step ?? 0;
  let slope = 0;
  for (const point of points) {
    const steps = Math.max(1, point.step - step);
    level += slope * steps;
    step = point.step;
    const phase = model.cycle?.(point.time) ?? 0;
    const season = seasons[phase];
    const error = point.value - level - (season?.offset ?? 0);
    if (point.restarts) [level, slope] = [level + error, 0];
    if (!season) seasons[phase] = { offset: point.restarts ? 0 : error, weight: point.weight };
    if (!season || point.restarts) continue;

    errors.push({ error, weight: point.weight });
    season.weight += point.weight;
    const trust = Math.min(1, point.weight);
    // Until there are enough points to smooth, an estimate is their weighted mean.
    const meanRate = point.weight / season.weight;
    if (model.cycle) {
      level += model.level * trust * error;
      slope += (model.trend * trust * error) / steps;
      season.offset += Math.max(SMOOTHING.season * trust, meanRate) * (1 - model.level * trust) * error;
    } else {
      level += Math.max(model.level * trust, meanRate) * error;
      if (model.trend) slope += (Math.max(model.trend, 1 / errors.length) * trust * error) / steps;
    }
  }
  const season = seasons[model.cycle?.(target.time) ?? 0];
  if (model.cycle && (!season || errors.length < LEARNING_RUNS)) return undefined;
  return {
    model,
    errors,
    expected: level + slope * (target.step - step) + (season?.offset ?? 0),
    // Few errors flatter whichever model was lucky.
    loss: recentMean(errors, Math.abs) * Math.sqrt(1 + LEARNING_RUNS / Math.max(1, errors.length)),
    isPractised: !model.cycle || Math.round(season?.weight ?? 0) > 2,
  };
}

/** The weighted mean of a measure of the errors, in which older ones count for less. */
export function recentMean(errors: ForecastError[], measure: (error: number) => number): number {
  const fading = 1 - 1 / RECENT_RUNS;
  let sum = 0;
  let total = 0;
  for (const { error, weight } of errors) {
    sum = sum * fading + weight * measure(error);
    total = total * fading + weight;
  }
  return total && sum / total;
}
