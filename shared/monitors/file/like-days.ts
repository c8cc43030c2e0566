/**
 * A stream with nights and weekends has a wide range, since no forecast knows when a day will be slow. But once a day is
 * under way, its next hours follow those of earlier days that began like it.
 */
import { mean } from "simple-statistics";
import { DAY, HOUR } from "../../util/time.ts";
import type { Reading } from "../baseline/series.ts";
import { isQuiet } from "../baseline/sightings.ts";
import { FACTOR_CHANGE, RECENT_RUNS } from "../tuning.ts";

/** The rows an hour around `time` on each such day, scaled to how today began. `hours` has a reading for each hour. */
export function paceOnLikeDays(hours: Reading[], time: number): Reading[] {
  const byTime = new Map(hours.map((hour) => [hour.time, hour]));
  // A fault's own hours do not count as how the day began, so it keeps being reported.
  const start = hours.filter(({ teaches }) => teaches).slice(-2);
  const startOn = (ago: number): number => mean(start.map((hour) => byTime.get(hour.time - ago)?.value ?? 0));
  const counts = hours.map(({ value }) => value);
  if (start.length === 0 || isQuiet(startOn(0), counts)) return [];

  const earlierHour = Math.floor(time / HOUR - 0.5) * HOUR;
  const shareOfLater = (time - earlierHour) / HOUR - 0.5;
  return Array.from({ length: RECENT_RUNS }, (_, index) => (RECENT_RUNS - index) * DAY).flatMap((ago) => {
    const scale = startOn(0) / startOn(ago);
    const [earlier, later] = [byTime.get(earlierHour - ago), byTime.get(earlierHour + HOUR - ago)];
    const isAlike = Math.max(scale, 1 / scale) <= FACTOR_CHANGE.medium;
    if (!isAlike || !earlier?.teaches || !later?.teaches) return [];
    const value = scale * ((1 - shareOfLater) * earlier.value + shareOfLater * later.value);
    return { ...earlier, value, step: Math.floor(time / HOUR) - ago / DAY, restarts: false };
  });
}
