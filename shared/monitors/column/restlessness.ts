/**
 * Some feeds are noisy by nature: sensors drop out, car parks fill up. What a metric does in many of a dataset's
 * columns without being a fault, it may do in another for the first time.
 */
import type { Reading } from "../baseline/series.ts";
import type { Jump } from "../detectors/detector.ts";
import type { Metric } from "../judge-metric.ts";
import { ALARM_SCORE, LEARNING_RUNS, RECENT_RUNS, RESTLESS_QUANTILE } from "../tuning.ts";

const STILL: Jump = { rise: 0, fall: 0 };

/** How far one metric jumps from file to file in the more restless of these columns. */
export function usualJumpOf(columns: Metric[]): Jump {
  const [first] = columns;
  // Free text always has new values, and each date column keeps its own pace. Neither says anything of the next.
  const isComparable = first !== undefined && !first.name.startsWith("new") && first.unit.name !== "hours";
  if (!isComparable || columns.length < LEARNING_RUNS) return STILL;
  const jumps = columns.map(largestJump);
  const usual = (direction: keyof Jump): number =>
    jumps.map((jump) => jump[direction]).sort((a, b) => a - b)[Math.floor(RESTLESS_QUANTILE * (jumps.length - 1))] ?? 0;
  return { rise: usual("rise"), fall: usual("fall") };
}

/** The largest recent steps between two ordinary values, less what chance explains. */
function largestJump({ series, unit }: Metric): Jump {
  const largest = { ...STILL };
  let before: Reading | undefined;
  for (const after of series.filter(({ teaches }) => teaches).slice(-RECENT_RUNS)) {
    if (before && !after.restarts && after.value !== before.value) {
      const step = unit.toScale(after.value) - unit.toScale(before.value);
      const chance = ALARM_SCORE * unit.noise(Math.min(before.rows, after.rows));
      largest.rise = Math.max(largest.rise, step - chance);
      largest.fall = Math.max(largest.fall, -step - chance);
    }
    before = after;
  }
  return largest;
}
