import { withThousands } from "../util/numbers.ts";
import type { Bounds } from "./types.ts";

/** Describes the values that a range leaves out. */
export function describeOutside({ min, max }: Bounds<number | string>): string {
  if (min === undefined) return `above ${max}`;
  if (max === undefined) return `below ${min}`;
  return `outside ${min} to ${max}`;
}

/** Describes the values that a range allows. */
export function describeRange({ min, max }: Bounds<number | string>): string {
  if (min === undefined) return `at most ${withThousands(max ?? "")}`;
  if (max === undefined) return `at least ${withThousands(min)}`;
  return min === max ? withThousands(min) : `${withThousands(min)} to ${withThousands(max)}`;
}

/** A statistic must meet every bound that is given. */
export interface StatisticBounds<End = number> extends Bounds<End> {
  above?: End;
  below?: End;
  /** Its own ends are forbidden too. */
  not_between?: [End, End];
}

export const endsOf = <End>({ min, max, above, below, not_between: gap }: StatisticBounds<End>): End[] =>
  [min, max, above, below, ...(gap ?? [])].filter((end) => end !== undefined);

/** The bounds that are given, each converted. */
export function mapBounds<From, To>(bounds: StatisticBounds<From>, convert: (end: From) => To): StatisticBounds<To> {
  const converted: StatisticBounds<To> = {};
  for (const key of ["min", "max", "above", "below"] as const) {
    const end = bounds[key];
    if (end !== undefined) converted[key] = convert(end);
  }
  const gap = bounds.not_between;
  return gap ? { ...converted, not_between: [convert(gap[0]), convert(gap[1])] } : converted;
}

export function isWithin(value: number, bounds: StatisticBounds): boolean {
  const { min = -Infinity, max = Infinity, above, below, not_between: gap } = bounds;
  if (above !== undefined && value <= above) return false;
  if (below !== undefined && value >= below) return false;
  if (gap && value >= gap[0] && value <= gap[1]) return false;
  return value >= min && value <= max;
}

/** Ends the sentence "expected …". */
export function describeBounds({ min, max, above, below, not_between: gap }: StatisticBounds<number | string>): string {
  const parts = [
    (min ?? max) !== undefined && describeRange({ min, max }),
    above !== undefined && `above ${withThousands(above)}`,
    below !== undefined && `below ${withThousands(below)}`,
    gap && `not ${describeRange({ min: gap[0], max: gap[1] })}`,
  ];
  return parts.filter(Boolean).join(" and ");
}
