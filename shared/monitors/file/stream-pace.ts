/** A stream's volume is the rows of its last hour, and its history is the totals of earlier hours. */
import { sum } from "simple-statistics";
import { formatCount } from "../../util/numbers.ts";
import { HOUR } from "../../util/time.ts";
import type { HourTotal } from "../baseline/observation.ts";
import { hasLasted, type Reading } from "../baseline/series.ts";
import { lastHourOf, paceOf } from "../baseline/streams.ts";
import type { MonitorContext } from "../context.ts";
import type { Metric } from "../judge-metric.ts";

interface Pace extends Required<Pick<Metric, "value" | "rows" | "series" | "fact" | "keeps" | "clock" | "limits">> {
  /** The rows an hour, had every file of the last hour been like this one. */
  ownPace: number;
  /** The rows an hour of the files before this one, if the last hour had any. */
  paceBefore?: number;
}

/** `acceptedAt` is when a person last accepted another volume. The hours before it no longer count. */
export function streamPace({ baseline, history, rowCount }: MonitorContext, acceptedAt: string | undefined): Pace {
  const { rowsAnHour, span } = paceOf(baseline, rowCount);
  const thisHour = Math.floor(baseline.now.time / HOUR) * HOUR;
  // The first hour of all, or of a new normal, is only part of one. The last hour is the one being judged.
  const start = acceptedAt ?? history.hours[0]?.hour ?? "";
  const hours = history.hours.filter(({ hour }) => hour > start && Date.parse(hour) < thisHour - HOUR);
  const middle = Math.max(thisHour - HOUR, baseline.now.time - span / 2);
  const before = lastHourOf(baseline);
  const rowsBefore = sum(before.map((delivery) => delivery.rowCount));
  const spanBefore = span - baseline.cadence;
  return {
    value: rowsAnHour,
    paceBefore: spanBefore > 0 ? (rowsBefore * HOUR) / spanBefore : undefined,
    ownPace: (rowCount * (before.length + 1) * HOUR) / span,
    rows: Math.min(1, span / HOUR),
    series: hourSeries(hours),
    fact: `Rows are arriving at ${formatCount(rowsAnHour)} an hour`,
    keeps: "latest",
    clock: { now: { time: middle, step: thisHour / HOUR }, cadence: HOUR },
    // The files that do come are good, so none is held for those that do not.
    limits: { fall: "HIGH" },
  };
}

/** An hour in which the volume warned teaches only once such hours have lasted. */
function hourSeries(hours: HourTotal[]): Reading[] {
  let warned: Reading[] = [];
  return hours.map(({ hour, rows, warnings }) => {
    const time = Date.parse(hour);
    const reading = { time, step: time / HOUR, value: rows, rows: 1, teaches: !warnings, restarts: false };
    warned = warnings ? [...warned, reading] : [];
    if (hasLasted(warned.length, time - (warned[0]?.time ?? time))) {
      for (const [index, each] of warned.entries()) Object.assign(each, { teaches: true, restarts: index === 0 });
    }
    return reading;
  });
}
