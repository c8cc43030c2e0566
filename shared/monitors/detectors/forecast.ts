/** Exponential smoothing. Several models run side by side, and the one that has erred least gives the forecast. */
import { DAY, HOUR, MINUTE } from "../../util/time.ts";
import { isIntraday, type Moment } from "../baseline/baseline.ts";
import type { Reading } from "../baseline/series.ts";
import { LEARNING_RUNS, RECENT_RUNS, SMOOTHING } from "../tuning.ts";

/** A series on its unit's scale. A file has hundreds, and lists of numbers cost far less to make than lists of objects. */
export interface Points {
  /** Where a reading `restarts`, the series jumps to a new level, which is no error of a forecast. */
  readings: Reading[];
  values: number[];
  /** How much each counts, 1 being a file of the usual size. */
  weights: number[];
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

interface Fit extends Pick<Forecast, "expected" | "isPractised"> {
  model: Model;
  loss: number;
}

/** A file that is due on the hour may land a little before it. */
const hourNumber = (time: number): number => Math.floor((time + 10 * MINUTE) / HOUR);
const modulo = (number: number, cycle: number): number => number - cycle * Math.floor(number / cycle);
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

/** Older errors count for less, by this factor for each later one. */
export const FADING: number = 1 - 1 / RECENT_RUNS;

function modelsFor({ values }: Points, cadence: number): Model[] {
  if (values.every((value) => value === values[0])) return [STEADY];
  if (cadence > 2 * DAY) return UNSEASONAL;
  return isIntraday(cadence) ? INTRADAY : DAILY;
}

/** Forecasts the value at `target` from at least one point. */
export function forecast(points: Points, target: Moment, cadence: number): Forecast {
  const fits = modelsFor(points, cadence).flatMap((model) => smooth(points, target, model) ?? []);
  const leastLoss = (some: Fit[]): Fit => some.reduce((best, fit) => (fit.loss < best.loss ? fit : best));
  const { expected, isPractised, model } = leastLoss(fits);
  const errors: ForecastError[] = [];
  smooth(points, target, model, errors);
  const missed = Math.max(0, target.step - (points.readings.at(-1)?.step ?? 0) - 1);
  return {
    expected,
    withoutSeason: leastLoss(fits.filter((fit) => !fit.model.cycle)).expected,
    withoutTrend: model.trend > 0 && !model.cycle ? points.values.slice(-2) : [],
    isPractised,
    errors,
    staleness: 1 + missed * model.level ** 2,
  };
}

/** Gives nothing for a seasonal model that has not yet seen enough of its cycle. Its errors go into `errors`. */
function smooth(points: Points, target: Moment, model: Model, errors?: ForecastError[]): Fit | undefined {
  const { readings, values, weights } = points;
  // A model without a cycle has one season.
  const seasons: { offset: number; weight: number }[] = [];
  let level = values[0] ?? 0;
  let step = readings[0]?.step ?? 0;
  let slope = 0;
  let errorCount = 0;
  let errorSum = 0;
  let errorWeight = 0;
  for (let index = 0; index < readings.length; index++) {
    const reading = readings[index] as Reading;
    const weight = weights[index] as number;
    const steps = Math.max(1, reading.step - step);
    level += slope * steps;
    step = reading.step;
    const phase = model.cycle ? model.cycle(reading.time) : 0;
    const season = seasons[phase];
    const error = (values[index] as number) - level - (season ? season.offset : 0);
    if (reading.restarts) {
      level += error;
      slope = 0;
    }
    if (!season) seasons[phase] = { offset: reading.restarts ? 0 : error, weight };
    if (!season || reading.restarts) continue;

    errors?.push({ error, weight });
    errorCount++;
    errorSum = errorSum * FADING + weight * Math.abs(error);
    errorWeight = errorWeight * FADING + weight;
    season.weight += weight;
    const trust = Math.min(1, weight);
    // Until there are enough points to smooth, an estimate is their weighted mean.
    const meanRate = weight / season.weight;
    if (model.cycle) {
      level += model.level * trust * error;
      slope += (model.trend * trust * error) / steps;
      season.offset += Math.max(SMOOTHING.season * trust, meanRate) * (1 - model.level * trust) * error;
    } else {
      level += Math.max(model.level * trust, meanRate) * error;
      if (model.trend) slope += (Math.max(model.trend, 1 / errorCount) * trust * error) / steps;
    }
  }
  const season = seasons[model.cycle?.(target.time) ?? 0];
  if (model.cycle && (!season || errorCount < LEARNING_RUNS)) return undefined;
  return {
    model,
    expected: level + slope * (target.step - step) + (season?.offset ?? 0),
    // Few errors flatter whichever model was lucky.
    loss: (errorWeight && errorSum / errorWeight) * Math.sqrt(1 + LEARNING_RUNS / Math.max(1, errorCount)),
    isPractised: !model.cycle || Math.round(season?.weight ?? 0) > 2,
  };
}
