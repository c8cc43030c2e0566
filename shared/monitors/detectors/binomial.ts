/** How far chance alone moves a share. In a small file, or near 0% and 100%, a normal approximation is far off. */
import { clamp } from "../../util/numbers.ts";
import type { Reading } from "../baseline/series.ts";
import { FEW_VALUES, RECENT_RUNS, WINDOW_ROWS } from "../tuning.ts";
import { RIGHT_ANGLE, type Unit } from "./units.ts";

interface Question {
  unit: Unit;
  /** The readings that the forecast came from. */
  known: Reading[];
  /** The forecast, as an angle. */
  centre: number;
  side: 1 | -1;
  rows: number;
  score: number;
}

const PRECISION = 0.002;

/** The angle from `centre` at which a share of `rows` values is as improbable as a normal `score`. */
export function binomialReach({ unit, known, centre, side, rows: trials, score }: Question): number {
  let rows = 0;
  let hits = 0;
  for (const reading of known) {
    rows += reading.rows;
    hits += reading.value * reading.rows;
  }
  // What was never seen in n rows may still be in one row of 2n. Weeks of tiny files say more than their rows do.
  const rarest = 0.5 / Math.max(rows + 1, WINDOW_ROWS * Math.min(known.length, RECENT_RUNS));
  const forecast = unit.toScale(clamp(unit.fromScale(centre), rarest, 1 - rarest));
  // A mean of angles understates a rare share in small files, which the share of all their rows does not.
  const pooled = unit.toScale(hits / (rows + 1) + rarest);
  const gap = side * (pooled - forecast);
  const start = gap > 0 && gap < unit.noise(rows / known.length) ? pooled : forecast;

  const usual = unit.fromScale(start);
  let [within, beyond] = [0, RIGHT_ANGLE];
  while (beyond - within > PRECISION) {
    const middle = (within + beyond) / 2;
    if (trials * deviance(unit.fromScale(start + side * middle), usual) < score ** 2) within = middle;
    else beyond = middle;
  }
  return beyond + side * (start - centre);
}

/**
 * How much of chance a share shows, up to 1. A file that lists the same regions each day is no random draw of rows, and
 * its shares hold stiller than chance would let them. `ratio` is the variance of `count` errors over that of chance.
 */
export function dispersionOf(share: number, rows: number, ratio: number, count: number): number {
  // A share that is usually in no row at all would hold still in any case.
  const evidence = count * Math.min(1, rows * Math.min(share, 1 - share));
  return Math.min(1, (evidence * ratio + FEW_VALUES) / (evidence + FEW_VALUES));
}

/** The binomial deviance of one trial. */
function deviance(share: number, usual: number): number {
  const term = (observed: number, expected: number): number =>
    observed > 0 ? observed * Math.log(observed / expected) : 0;
  return 2 * (term(share, usual) + term(1 - share, 1 - usual));
}
