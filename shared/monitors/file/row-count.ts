/** Judges how many rows a file has: against working days, against days off, or for a stream over the last hour. */
import { median } from "simple-statistics";
import { counted } from "../../util/numbers.ts";
import { DAY } from "../../util/time.ts";
import type { History } from "../baseline/history.ts";
import { type FileStats, isFinding, isPublished } from "../baseline/observation.ts";
import { currentValues, isLearning, type Reading, seriesOf, wholeFiles } from "../baseline/series.ts";
import { movedToward } from "../column/cross-checks.ts";
import type { MonitorContext } from "../context.ts";
import { rowsUnit } from "../detectors/units.ts";
import { type Finding, finding, subjectOf } from "../finding.ts";
import { judgeMetric, type Metric, methodOf } from "../judge-metric.ts";
import { paceOnLikeDays } from "./like-days.ts";
import { streamPace } from "./stream-pace.ts";

type AcceptedVolume = Pick<FileStats, "emptyIsNormal" | "volumeAcceptedAt">;

/** What people have accepted about the dataset's volume, however long ago. */
export function acceptedVolume({ earlier }: History): AcceptedVolume {
  const accepted: AcceptedVolume = {};
  for (const { at, standing, rowCount, learned } of earlier) {
    const isAccepted = standing === "normal" && isFinding(learned.marks?.row_count);
    if (learned.emptyIsNormal || (isAccepted && rowCount === 0)) accepted.emptyIsNormal = true;
    accepted.volumeAcceptedAt = isAccepted && rowCount ? at : (learned.volumeAcceptedAt ?? accepted.volumeAcceptedAt);
  }
  return accepted;
}

/** `endsEarly` says that the file's dates stop short too, so that less of a drop is needed. */
export function judgeRowCount(context: MonitorContext, accepted: AcceptedVolume, endsEarly: boolean): Finding {
  const { baseline, rowCount, daysOff } = context;
  const fact = `${subjectOf(context)} has ${rowCount === 0 ? "no rows" : counted(rowCount, "row")}`;
  const passes = (reason: string): Finding =>
    finding("row_count", undefined, { state: "passing", observed: rowCount, message: `${fact}, ${reason}` });
  const isAdaptive = methodOf("row_count", undefined, context) === "adaptive";

  if (isAdaptive && daysOff.today === "holiday") return passes("on a holiday");
  if (isAdaptive && daysOff.isSlack) return passes("at a time that many people take off");
  if (isAdaptive && context.isStream) return judgePace(context, accepted.volumeAcceptedAt);
  if (isAdaptive && daysOff.today === "off" && daysOff.quietness === "few rows") {
    const result = judgeMetric(
      { ...volumeMetric(rowCount, daysOffSeries(context), fact), limits: { rise: "LOW" } },
      context,
    );
    return result.severity === "HIGH" ? result : passes("as is usual on a day off");
  }

  const working = baseline.deliveries.filter((delivery) => !isAdaptive || !daysOff.deliveries.has(delivery));
  const series = seriesOf(
    wholeFiles(working),
    "row_count",
    (_, delivery) => delivery.rowCount,
    () => 1,
  );
  const metric = { ...volumeMetric(rowCount, series, fact), alsoNormal: peaksAMonthAgo(series, baseline.now.time) };
  if (rowCount > 0) {
    const alone = judgeMetric(metric, context);
    const isInDoubt = isAdaptive && alone.severity === "LOW" && rowCount < (alone.expected ?? 0);
    if (!endsEarly || !isInDoubt) return alone;
    return judgeMetric({ ...metric, isCorroborated: true, limits: { fall: "HIGH" } }, context);
  }

  if (isLearning(series)) return passes("which passes while the row count is learning");
  if (accepted.emptyIsNormal) return passes("which has been accepted as normal");
  const result = judgeMetric(metric, context);
  if (!isAdaptive && result.state === "breaking") return result;
  // However short the history or wide its range, a working day with no rows is held.
  return { ...result, state: "breaking", severity: daysOff.today === "working" ? "CRITICAL" : "HIGH", isDamage: true };
}

function judgePace(context: MonitorContext, acceptedAt: string | undefined): Finding {
  const { series, value, fact, ownPace, paceBefore = 0, ...pace } = streamPace(context, acceptedAt);
  const judge = (readings: Reading[], details?: Partial<Metric>): Finding =>
    judgeMetric({ ...volumeMetric(value, readings, fact), ...pace, ...details }, context);
  const byHour = judge(series);
  const isInDoubt = byHour.severity !== "HIGH" && movedToward(-1, byHour);
  const byDay =
    isInDoubt &&
    judge(paceOnLikeDays(series, pace.clock.now.time), {
      keeps: "recent",
      isCorroborated: true,
      limits: { fall: "HIGH", rise: "LOW" },
    });
  const result = byDay && byDay.severity === "HIGH" ? byDay : byHour;
  // A file of the usual size is not reported for the small ones before it.
  const expected = result.expected ?? 0;
  const sharesTheChange = (ownPace - expected) / (value - expected) > 0.5;
  // Nor is one small file, even where it is half of an hour's files.
  const isAlone = value < expected && paceBefore > value + (expected - value) / 2;
  return sharesTheChange && !isAlone ? result : { ...result, severity: "LOW" };
}

function volumeMetric(value: number, series: Reading[], fact: string): Metric {
  const lastWeek = currentValues(series).slice(-7);
  const unit = rowsUnit(lastWeek.length > 0 ? median(lastWeek) : 0);
  return { name: "row_count", value, rows: 1, series, fact, unit, keeps: "recent highs" };
}

/** Every published day off teaches, since the first ones warned only for being unlike working days. */
function daysOffSeries({ daysOff }: MonitorContext): Reading[] {
  return [...daysOff.deliveries]
    .filter(isPublished)
    .sort((a, b) => a.step - b.step)
    .map(({ step, time, rowCount }) => ({ step, time, value: rowCount, rows: 1, teaches: true, restarts: false }));
}

/**
 * The counts from the same point of the month before. A month is too long a cycle to forecast, and a month-end peak is
 * no damage. They only ever raise the upper end of the range.
 */
function peaksAMonthAgo(series: Reading[], time: number): number[] {
  const usual = currentValues(series).at(-1) ?? 0;
  const dayOf = (moment: number): number => new Date(moment).getUTCDate();
  // The turn of a month moves by a few days with its length and its weekends.
  const isAtTurn = (moment: number): boolean => dayOf(moment + 3 * DAY) <= 6;
  const isMonthAgo = (earlier: number): boolean =>
    Math.round((time - earlier) / (10 * DAY)) === 3 &&
    (dayOf(earlier) === dayOf(time) || (isAtTurn(earlier) && isAtTurn(time)));
  return series.filter((each) => each.value > usual && isMonthAgo(each.time)).map(({ value }) => value);
}
