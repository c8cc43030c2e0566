/** A stream is a feed of frequent files whose boundaries mean nothing, so that one small file is no fault. */
import { sum } from "simple-statistics";
import { HOUR, MINUTE } from "../../util/time.ts";
import { isWeekend } from "../detectors/forecast.ts";
import { FEW_VALUES, RECENT_RUNS, SLIGHT_SHARE } from "../tuning.ts";
import type { Baseline, PastDelivery } from "./baseline.ts";
import type { HourTotal } from "./observation.ts";
import { isQuiet } from "./sightings.ts";

/** An hourly file may land a little early. */
const MORE_THAN_HOURLY = HOUR - 10 * MINUTE;

export function isStream({ cadence, deliveries }: Baseline): boolean {
  if (cadence >= MORE_THAN_HOURLY) return false;
  const recent = deliveries.slice(-RECENT_RUNS);
  return recent.filter(listsKnownKeys).length <= recent.length / 2;
}

/** A frequent snapshot, such as the state of every station, lists the same keys each time. Each file stands alone. */
const listsKnownKeys = ({ learned, rowCount }: PastDelivery): boolean =>
  rowCount >= FEW_VALUES &&
  learned.columns.some(
    ({ metrics }) => metrics.distinct_count === rowCount && (metrics.new_values ?? 1) < SLIGHT_SHARE,
  );

export const lastHourOf = ({ arrivals, now }: Baseline): PastDelivery[] =>
  arrivals.filter(({ time }) => time > now.time - HOUR);

/** The rows an hour that a stream is delivering, with this file, and the time over which that was measured. */
export function paceOf(baseline: Baseline, rowCount: number): { rowsAnHour: number; span: number } {
  const recent = lastHourOf(baseline);
  const span = baseline.now.time - (recent[0]?.time ?? baseline.now.time) + baseline.cadence;
  const rows = rowCount + sum(recent.map((delivery) => delivery.rowCount));
  return { rowsAnHour: Math.round((rows * HOUR) / span), span };
}

/** At night and at weekends, a stream's few rows are of other kinds than by day. */
export function isInLull(baseline: Baseline, rowCount: number, hours: HourTotal[]): boolean {
  const { rowsAnHour, span } = paceOf(baseline, rowCount);
  // A file that comes alone after a silence is all that the hour had.
  const isAlone = lastHourOf(baseline).length < 2;
  const rows = isAlone ? (rowsAnHour * span) / HOUR : rowsAnHour;
  // A weekend that is a little busier than a night is still a weekend.
  return isQuiet(
    isWeekend(baseline.now.time) ? rows / 2 : rows,
    hours.map((total) => total.rows),
  );
}
