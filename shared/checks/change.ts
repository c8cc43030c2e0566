/** Compares a figure of a file with a baseline: the same figure of earlier deliveries, or of another dataset. */

import { createHash } from "node:crypto";
import { max, mean, median, min } from "simple-statistics";
import type { Rule } from "../model/contract.ts";
import type { Result } from "../model/result.ts";
import { clamp, roundToDecimals, roundToDigits, withThousands } from "../util/numbers.ts";
import { describeBounds, isWithin, mapBounds, type StatisticBounds } from "./bounds.ts";

export const CHANGE_CHECK = "change_from_previous";

/** Bounds on a figure minus its baseline. */
export interface DifferenceLimit extends StatisticBounds {
  /** The bounds are percentages of the baseline. */
  isPercent: boolean;
}

export const BASELINES: Record<"mean" | "median" | "min" | "max", (figures: number[]) => number> = {
  mean,
  median,
  min,
  max,
};

export interface ChangeLimit extends DifferenceLimit {
  sql?: string;
  /** How many deliveries make the baseline, and how their figures are combined. */
  last: number;
  of: keyof typeof BASELINES;
}

/** What history keeps of a delivery for these rules, by `figureKey`. */
export type Figures = Record<string, number>;

/** A double holds this many decimal digits. */
const DOUBLE_DIGITS = 15;
const PERCENT_DIGITS = 12;

export const describeFigure = (subject: string, figure: number): string => `${subject} is ${withThousands(figure)}`;

/** Subtracts without the noise of binary fractions, so that a difference of one cent is 0.01. */
function differenceOf(figure: number, baseline: number): number {
  const wholeDigits = Math.floor(Math.log10(Math.max(Math.abs(figure), Math.abs(baseline)))) + 1;
  return roundToDecimals(figure - baseline, clamp(DOUBLE_DIGITS - wholeDigits, 0, 100));
}

/** Any change from a baseline of zero is an infinite percentage. */
export function compareWithBaseline(
  figure: number,
  baseline: number,
  limit: DifferenceLimit,
): { holds: boolean; difference: string; expected: string } {
  const amount = differenceOf(figure, baseline);
  const change = limit.isPercent && amount !== 0 ? roundToDigits((100 * amount) / baseline, PERCENT_DIGITS) : amount;
  const unit = limit.isPercent ? "%" : "";
  const signed = (value: number): string => `${value > 0 ? "+" : ""}${withThousands(value)}${unit}`;
  const shown = limit.isPercent ? roundToDigits(change, 4) : change;
  return {
    holds: isWithin(change, limit),
    difference: Number.isFinite(change) ? signed(shown) : "a change from zero",
    expected: `expected ${describeBounds(mapBounds(limit, signed))}`,
  };
}

/** Names what a rule measures, so that a rule that was edited is never compared with figures of something else. */
function figureKey({ columns, filter, argument }: Rule): string {
  const measured = JSON.stringify([columns, filter, (argument as ChangeLimit).sql]);
  return createHash("sha256").update(measured).digest("base64url").slice(0, 12);
}

/**
 * Finishes the results of the rules that limit change. `earlier` and `later` have the figures of the published
 * deliveries, oldest first. Returns the figures that this delivery adds, but for those that are personal.
 */
export function judgeChanges(
  results: Result[],
  rules: Rule[],
  { earlier, later }: Record<"earlier" | "later", (Figures | undefined)[]>,
  isPersonal: (result: Result) => boolean,
): { results: Result[]; figures: Figures } {
  const figures: Figures = {};
  const judged = results.map((result) => {
    const rule = result.type === CHANGE_CHECK && rules.find(({ id }) => id === result.id);
    if (!rule || result.state !== "learning" || typeof result.observed !== "number") return result;
    const key = figureKey(rule);
    if (!isPersonal(result)) figures[key] = result.observed;
    const seriesOf = (deliveries: typeof earlier): number[] => deliveries.flatMap((kept) => kept?.[key] ?? []);
    const [series, [next]] = [seriesOf(earlier), seriesOf(later)];
    const limit = rule.argument as ChangeLimit;
    // An old date in a file's name must not excuse it from the limit.
    if (series.length === 0 && next !== undefined) return judgeChangeToNext(result, result.observed, next, limit);
    return judgeChange(result, result.observed, series, limit);
  });
  return { results: judged, figures };
}

function judgeChange(result: Result, figure: number, series: number[], limit: ChangeLimit): Result {
  const recent = series.slice(-limit.last);
  if (recent.length === 0) {
    // Only a published delivery starts a baseline. At the rule's own severity, every delivery could be held.
    const message = "The rule could not be evaluated: no earlier published delivery has this figure";
    const severity = result.severity === "LOW" ? "LOW" : "MEDIUM";
    return { ...result, state: "error", severity, message };
  }
  const baseline = roundToDigits(BASELINES[limit.of](recent), DOUBLE_DIGITS + 1);
  const { holds, difference, expected } = compareWithBaseline(figure, baseline, limit);
  const source =
    recent.length > 1 ? `as the ${limit.of} of ${recent.length} earlier deliveries` : "in the previous delivery";
  const message = `${result.message}, against ${withThousands(baseline)} ${source} (${difference}); ${expected}`;
  return { ...result, state: holds ? "passing" : "breaking", expected: baseline, message };
}

function judgeChangeToNext(result: Result, figure: number, next: number, limit: ChangeLimit): Result {
  const { holds, difference, expected } = compareWithBaseline(next, figure, limit);
  const message = `${result.message}, and the next delivery has ${withThousands(next)} (${difference}); ${expected}`;
  return { ...result, state: holds ? "passing" : "breaking", expected: next, message };
}
