/** Which past deliveries were quiet, and whether the feed is usually quiet at their time of the week. */
import { quantile } from "simple-statistics";
import { groupBy } from "../../util/collections.ts";
import { DAY, HOUR } from "../../util/time.ts";
import { hourOfDay, hourOfWeek, isWeekend, weekday } from "../detectors/forecast.ts";
import { LEARNING_RUNS, QUIET_SHARE, RECENT_RUNS, WINDOW_ROWS } from "../tuning.ts";
import { type Baseline, isIntraday, type PastDelivery } from "./baseline.ts";
import { type FileStats, type HourTotal, hasFindings, isFinding } from "./observation.ts";

/** How a closed day shows: with few rows or none, or with the rows of a delivery just before. */
export const QUIETNESS = ["few rows", "same rows"] as const;
export type Quietness = (typeof QUIETNESS)[number];

/** A delivery, or an hour of them from before the window of deliveries. */
export interface Sighting {
  time: number;
  rows: number;
  quietness?: Quietness;
  delivery?: PastDelivery;
  /** It or the delivery before it was damaged, which hides whether their rows were the same. */
  mayRepeat?: boolean;
}

export type JudgedFile = Pick<FileStats, "content" | "undated"> & { rowCount: number };

const FRIDAY = 5;

export interface Sightings {
  today: Sighting;
  sightings: Sighting[];
  /** Those from the same time of the week. */
  sightingsLike(sighting: Sighting): Sighting[];
}

export function sight(file: JudgedFile, baseline: Baseline, hours: HourTotal[]): Sightings {
  const today: Sighting = { time: baseline.now.time, rows: file.rowCount, quietness: repeats(file, baseline.arrivals) };
  const sightings = sightingsOf(baseline, hours);
  // Where most deliveries repeat, as for a list that seldom changes, a repeat says nothing of the day.
  if (sightings.filter(({ quietness }) => quietness).length >= sightings.length / 2) {
    for (const each of [...sightings, today]) each.quietness = undefined;
  }
  const sightingsLike = bySameTime(onePerPeriod(sightings, baseline), isIntraday(baseline.cadence));
  markFewRows([...sightings, today], sightingsLike);
  return { today, sightings, sightingsLike };
}

function sightingsOf({ arrivals, now }: Baseline, hours: HourTotal[]): Sighting[] {
  const start = arrivals[0]?.time ?? now.time;
  const olderHours = hours
    .map(({ hour, rows, files }) => ({ time: Date.parse(hour), rows: rows / files }))
    .filter(({ time }) => time + HOUR <= start);
  const isDamaged = arrivals.map(({ learned }) => hasFindings(learned));
  const deliveries = arrivals.map((delivery, index) => ({
    time: delivery.time,
    rows: delivery.rowCount,
    quietness: repeats(delivery.learned, arrivals.slice(0, index)),
    delivery,
    mayRepeat: isDamaged[index] || isDamaged[index - 1],
  }));
  return [...olderHours, ...deliveries];
}

function repeats({ content, undated }: Omit<JudgedFile, "rowCount">, before: PastDelivery[]): Quietness | undefined {
  const isSame = ({ learned }: PastDelivery): boolean =>
    content === learned.content || (undated !== undefined && undated === learned.undated);
  return content !== undefined && before.slice(-LEARNING_RUNS).some(isSame) ? "same rows" : undefined;
}

/** Whether a count is small beside the busier ones of these. */
export const isQuiet = (rows: number, others: number[]): boolean =>
  rows === 0 || (others.length > 0 && rows < QUIET_SHARE * quantile(others, 1 - QUIET_SHARE));

/** Compares each with the week before and after it, so that a feed which grows does not seem to have been closed. */
function markFewRows(sightings: Sighting[], sightingsLike: (sighting: Sighting) => Sighting[]): void {
  const nearlyQuiet: Sighting[] = [];
  for (const day of groupBy(sightings, ({ time }) => `${Math.floor(time / DAY)}`)) {
    const within = (days: number): Sighting[] =>
      sightings.filter(({ time }) => Math.abs(time - (day[0]?.time ?? 0)) <= days * DAY);
    const week = within(7);
    // A week of holidays does not show what a busy day has.
    const isHolidayWeek = week.some(wasDayOff) && week.filter(hadUsualRows).length < LEARNING_RUNS;
    const nearby = isHolidayWeek ? within(RECENT_RUNS) : week;
    const counts = nearby.map(({ rows }) => rows);
    // A repeat is a repeat, however small the day that it repeats, unless a handful of rows are alike by chance.
    for (const each of day.filter(({ quietness, rows }) => !quietness || rows < WINDOW_ROWS)) {
      if (isQuiet(each.rows, counts)) each.quietness = "few rows";
      else if (isQuiet(each.rows / 2, counts)) nearlyQuiet.push(each);
    }
  }
  // A weekend that is a little busier than most is still a weekend.
  const weekends = nearlyQuiet.filter((each) => isUsuallyOff({ ...each, quietness: "few rows" }, sightingsLike(each)));
  for (const each of weekends) each.quietness = "few rows";
}

export const wasDayOff = ({ delivery }: Sighting): boolean => delivery?.learned.dayOff === true;
const hadUsualRows = (each: Sighting): boolean =>
  !wasDayOff(each) && !isFinding(each.delivery?.learned.marks?.row_count);

/** The busiest delivery of each earlier day or hour. Sending a bad file again must not make its day look closed. */
function onePerPeriod(sightings: Sighting[], { now, cadence }: Baseline): Sighting[] {
  const periodOf = ({ time }: { time: number }): string => `${Math.floor(time / (isIntraday(cadence) ? HOUR : DAY))}`;
  const earlier = sightings.filter((each) => periodOf(each) !== periodOf(now));
  return groupBy(earlier, periodOf).map((group) => group.reduce((most, each) => (each.rows > most.rows ? each : most)));
}

/** Finds the sightings from the same time of the week, or in a feed's first week from the same hour of the day. */
function bySameTime(sightings: Sighting[], isHourly: boolean): (sighting: Sighting) => Sighting[] {
  const indexBy = (slotOf: (time: number) => number): ((time: number) => Sighting[] | undefined) => {
    const groups = groupBy(sightings, ({ time }) => `${slotOf(time)}`);
    const slots = new Map(groups.map((group) => [slotOf(group[0]?.time ?? 0), group]));
    return (time) => slots.get(slotOf(time));
  };
  const weekly = indexBy(isHourly ? hourOfWeek : weekday);
  const daily = isHourly ? indexBy(hourOfDay) : () => undefined;
  return (sighting) => {
    const sameInWeek = weekly(sighting.time) ?? [];
    const sameInDay = daily(sighting.time) ?? [];
    return isHourly && !isUsuallyOff(sighting, sameInWeek) && sameInWeek.length < 2 ? sameInDay : sameInWeek;
  };
}

/** One quiet Tuesday may be a fault, so it takes two. For a Saturday or a Sunday, one is enough. */
export function isUsuallyOff({ time, quietness }: Sighting, sameTime: Sighting[]): boolean {
  const alike = sameTime.filter((each) => quietness && each.quietness === quietness).length;
  const unknown = sameTime.filter((each) => quietness === "same rows" && !each.quietness && each.mayRepeat).length;
  return alike >= (isWeekend(time) ? 1 : 2) && alike >= (sameTime.length - unknown) / 2;
}

/** Whether the feed was not seen working at this time last week, and it is a time at which many feeds do not. */
export function isUntried({ time }: Sighting, sameTime: Sighting[], cadence: number): boolean {
  if (sameTime.length > 0 && sameTime.every(({ quietness }) => quietness)) return true;
  const isSomeonesWeekend = isWeekend(time) || weekday(time) === FRIDAY;
  const lastWeek = sameTime.findLast((each) => weekday(each.time) === weekday(time));
  return (
    (isSomeonesWeekend && (!lastWeek || lastWeek.quietness !== undefined)) ||
    (isIntraday(cadence) && sameTime.length === 0)
  );
}
