/** The one interface of the adaptive, `deviation` and `zscore` methods. */
import type { Moment } from "../baseline/baseline.ts";
import type { Reading } from "../baseline/series.ts";
import type { Unit } from "./units.ts";

/** Gives nothing where it has no history to judge by. */
export type Detector = (observed: Observed, context: DetectorContext) => Detection | undefined;

/** A metric's value in the judged file, with its history. */
export interface Observed {
  value: number;
  /** How many rows it was taken from. */
  rows: number;
  unit: Unit;
  series: Reading[];
  /** It is a share of values that are missing, or that stand in for missing ones. */
  countsLoss?: boolean;
  /** Values that are normal for a reason that the series does not show. */
  alsoNormal?: number[];
  /** How far the metric jumps in the dataset's other columns. */
  usualJump?: Jump;
  /**
   * What is normal besides values near the forecast.
   * - `recent`, the default: any level that the series has lately held more than once.
   * - `recent highs`: only such levels above the forecast. A Sunday's rows are too few for a Wednesday.
   * - `latest`: those, and the level of the latest values whatever the season suggests.
   */
  keeps?: "recent" | "recent highs" | "latest";
}

/** Steps on a unit's scale. They are kept apart, since columns that were filled in are no precedent for one that empties. */
export interface Jump {
  rise: number;
  fall: number;
}

export interface DetectorContext {
  now: Moment;
  /** The usual time between readings, in milliseconds. */
  cadence: number;
  /** The tail probability at which a value alarms, as a normal score. */
  alarmScore: number;
  /** A factor on the width of the range. */
  leniency: number;
}

export interface Detection {
  /** In the metric's own unit. */
  expected: number;
  lower: number;
  upper: number;
  /** How many standard deviations the value is from `expected`. */
  zScore: number;
  /** How improbable the value is: its distance from `expected` over the distance that has the alarm's probability. */
  excess: number;
  /** How large the change is: how far the value lies beyond what has been normal, on the unit's scale. */
  effect: number;
  /** How many rows show the change, in this file and in those just before it. */
  rows: number;
}

export const isOutside = ({ lower, upper }: Detection, value: number): boolean => value < lower || value > upper;

/** Whether a change is both improbable and large enough to matter. */
export const isSignificant = ({ excess, effect }: Detection, unit: Unit): boolean =>
  excess >= 1 && effect >= unit.warnAt;

/** The score to reach where a second sign agrees. Two scores of z are as improbable as one of z times the root of 2. */
export const corroborated = (alarmScore: number): number => alarmScore / Math.SQRT2;

export const deviationOf = (observed: number, expected: number): number =>
  Math.abs(observed - expected) / Math.max(Math.abs(expected), 1);
