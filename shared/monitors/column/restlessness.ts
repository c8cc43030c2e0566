/**
 * Some feeds are noisy by nature: sensors drop out, car parks fill up. What a metric does in many of a dataset's
 * columns without being a fault, it may do in another for the first time.
 */
import type { Reading } from "../baseline/series.ts";
import type { Metric } from "../judge-metric.ts";
import { ALARM_SCORE, LEARNING_RUNS, RECENT_RUNS, RESTLESS_QUANTILE } from "../tuning.ts";

/** How far one metric jumps from file to file in the more restless of these columns, on its scale. */
export function usualJumpOf(columns: Metric[]): number {
  const [first] = columns;
  // Free text always has new values, and each date column keeps its own pace. Neither says anything of the next.
  const isComparable = first !== undefined && !first.name.startsWith("new") && first.unit.name !== "hours";
  if (!isComparable || columns.length < LEARNING_RUNS) return 0;
  const jumps = columns.map(largestJump).sort((a, b) => a - b);
  return jumps[Math.floor(RESTLESS_QUANTILE * (jumps.length - 1))] ?? 0;
}

/** The largest recent step between two ordinary values, less what chance explains. */
function largestJump({ series, unit }: Metric): number {
  let largest = 0;
  let before: Reading | undefined;
  for (const after of series.filter(({ teaches }) => teaches).slice(-RECENT_RUNS)) {
    if (before && !after.restarts && after.value !== before.value) {
      const step = Math.abs(unit.toScale(after.value) - unit.toScale(before.value));
      largest = Math.max(largest, step - ALARM_SCORE * unit.noise(Math.min(before.rows, after.rows)));
    }
    before = after;
  }
  return largest;
}
