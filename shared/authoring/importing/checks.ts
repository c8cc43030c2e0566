/** The parts of rules that every import builds. */
import type { StatisticBounds } from "../../checks/bounds.ts";
import { roundToDigits } from "../../util/numbers.ts";

/** How many rows a rule lets fail. */
export type Tolerance = {
  threshold?: number | { below: number };
  tolerated_rows?: number;
};

/** A rule without its id, severity and description. */
export type ImportedCheck = {
  check_type: string;
  column_name?: string[];
  check_against_value?: unknown;
  filter_condition?: string;
} & Tolerance;

export const withoutUndefined = <Keys extends object>(keys: Keys): Keys =>
  Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== undefined)) as Keys;

/** Joins the conditions that are given with `and`. */
export function conjunction(...conditions: (string | undefined)[]): string | undefined {
  const given = conditions.filter((condition) => condition !== undefined);
  return given.length > 1 ? `(${given.join(") and (")})` : given[0];
}

/** Converts bounds on a count to inclusive whole numbers. */
export function toIntegerBounds({ min, max, above, below, not_between }: StatisticBounds): StatisticBounds {
  const least = above === undefined ? min && Math.ceil(min) : Math.floor(above) + 1;
  const most = below === undefined ? max && Math.floor(max) : Math.ceil(below) - 1;
  return withoutUndefined({ min: least && Math.max(0, least), max: most, not_between });
}

/** Takes off what binary fractions add, as in 1 − 0.95. */
export const tidy = (value: number): number => roundToDigits(Number(value.toFixed(14)), 14);

/** Converts bounds on the share of failing rows. Gives undefined unless they allow none to fail, and set a maximum. */
export function shareTolerance({ min = 0, max, above, below }: StatisticBounds): Tolerance | undefined {
  if (min > 0 || (above !== undefined && above >= 0)) return undefined;
  if (below !== undefined) return below > 0 ? { threshold: { below: tidy(below) } } : undefined;
  if (max === undefined || max < 0) return undefined;
  return max === 0 ? {} : { threshold: tidy(max) };
}

/** Like `shareTolerance`, for bounds on the number of failing rows. */
export function countTolerance(bounds: StatisticBounds): Tolerance | undefined {
  const { min = 0, max } = toIntegerBounds(bounds);
  if (max === undefined || max < 0 || min > 0) return undefined;
  return max === 0 ? {} : { tolerated_rows: max };
}
