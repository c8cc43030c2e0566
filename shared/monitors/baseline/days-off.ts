/** Learns when a feed is closed. Every delivery counts, held ones too, so that nobody has to review a weekend. */
import { median } from "simple-statistics";
import type { Contract } from "../../model/contract.ts";
import { DAY } from "../../util/time.ts";
import { isHoliday } from "../arrival/holidays.ts";
import { weekday } from "../detectors/forecast.ts";
import { LEARNING_RUNS, NEARLY_ALL, RECENT_RUNS, SLIGHT_SHARE } from "../tuning.ts";
import { type Baseline, gapsBetween, isIntraday, type PastDelivery } from "./baseline.ts";
import { type Closures, dayOf, evidenceOf, isBridge, isYearEnd, rememberedClosures } from "./closures.ts";
import type { HourTotal } from "./observation.ts";
import {
  isQuiet,
  isUntried,
  isUsuallyOff,
  type JudgedFile,
  QUIETNESS,
  type Quietness,
  type Sighting,
  sight,
  wasDayOff,
} from "./sightings.ts";

export interface DaysOff {
  /**
   * - `off`: the judged file is quiet, as the feed usually is at this time of the week.
   * - `holiday`: the day is in the contract's calendar, or the file is quiet on a holiday of the feed's likely country.
   * - `possible`: the file is quiet, and resembles the feed's days off or comes too early to tell.
   * - `working`: anything else.
   */
  today: "off" | "holiday" | "possible" | "working";
  quietness?: Quietness;
  /** The file is small, at a time that many people take off. That excuses its row count and nothing else. */
  isSlack?: true;
  /** The past deliveries that came on days off. */
  deliveries: Set<PastDelivery>;
  /** What to hand on to the next delivery. */
  closures?: Closures;
}

const NO_EVIDENCE = { closed: [], worked: [] };

/** For a feed whose single files say nothing of the day: only the contract's calendar counts. */
export function declaredDaysOff({ now }: Baseline, calendar: Contract["calendar"]): DaysOff {
  const day = dayOf(now);
  const isDeclared = calendar?.country ? isHoliday(day, calendar, NO_EVIDENCE) : calendar?.closed.includes(day);
  return { today: isDeclared ? "holiday" : "working", deliveries: new Set() };
}

export function daysOffOf(
  file: JudgedFile,
  baseline: Baseline,
  hours: HourTotal[],
  calendar: Contract["calendar"],
): DaysOff {
  if (baseline.cadence > 2 * DAY) return weeksOffOf(file.rowCount, baseline, calendar);
  const { today, sightings, sightingsLike } = sight(file, baseline, hours);
  const off = sightings.filter((each) => isUsuallyOff(each, sightingsLike(each)));
  const holidays = sightings.filter(wasDayOff);
  const deliveries = new Set([...off, ...holidays].flatMap(({ delivery }) => delivery ?? []));
  const { quietness } = today;
  // A feed that was quiet more than once in its first weeks has days off too, though they follow no weekday.
  const hasDaysOffWith = (kind: Quietness): boolean =>
    off.some((each) => each.quietness === kind) ||
    (kind === "few rows" && skipsDays(baseline)) ||
    new Set(sightings.filter((each) => each.quietness === kind && each.delivery?.learned.early).map(dayOf)).size > 1;
  // In a feed that has no days off, an earlier quiet day was a fault, and says nothing of its country.
  const kinds = QUIETNESS.filter(hasDaysOffWith);
  const isWorkingTime = (each: Sighting): boolean =>
    !kinds.some((kind) => isUsuallyOff({ time: each.time, rows: each.rows, quietness: kind }, sightingsLike(each)));
  const closed = sightings.filter((each) => each.quietness && kinds.includes(each.quietness) && isWorkingTime(each));
  const closures = isIntraday(baseline.cadence) ? undefined : rememberedClosures(baseline, closed.map(dayOf));
  const as = (verdict: DaysOff["today"]): DaysOff => ({ today: verdict, quietness, deliveries, closures });

  if (isUsuallyOff(today, sightingsLike(today))) return as("off");
  if (declaredDaysOff(baseline, calendar).today === "holiday") return as("holiday");
  const working = sightings.filter((each) => !each.quietness && isWorkingTime(each));
  const counts = working.slice(-RECENT_RUNS).map(({ rows }) => rows);
  const isSlow = kinds.length > 0 && isSlowTrade(file.rowCount, counts);
  if (!quietness && !isSlow) return as("working");

  const evidence = evidenceOf(closures, working);
  const isItsHoliday = (time: number): boolean =>
    !isIntraday(baseline.cadence) &&
    !evidence.worked.includes(dayOf({ time })) &&
    isHoliday(dayOf({ time }), calendar, evidence);
  const rests = (time: number): boolean => !working.some((each) => weekday(each.time) === weekday(time));
  if (isSlow) {
    const isNextToHoliday = isItsHoliday(today.time - DAY) || isItsHoliday(today.time + DAY);
    const endsYear = isYearEnd(today.time) && (isNextToHoliday || !isNearlyEmpty(file.rowCount, counts));
    if (endsYear || isBridge(today.time, isItsHoliday, rests)) {
      return { ...as(quietness ? "possible" : "working"), isSlack: true };
    }
    // Yesterday's closure may have been a holiday that is not yet known.
    if (!quietness && isBridge(today.time, (time) => evidence.closed.includes(dayOf({ time })), rests))
      return as("possible");
  }
  if (!quietness) return as("working");

  const resemblesDaysOff = kinds.includes(quietness);
  if (resemblesDaysOff && isItsHoliday(today.time)) return as("holiday");
  const mayBeHoliday = !isIntraday(baseline.cadence) && isHoliday(dayOf(today), calendar, NO_EVIDENCE);
  const isPossible = mayBeHoliday || resemblesDaysOff || isUntried(today, sightingsLike(today), baseline.cadence);
  return as(isPossible ? "possible" : "working");
}

/** A weekly file may be small for a holiday in the week before or after its date. */
function weeksOffOf(rowCount: number, { cadence, deliveries, now }: Baseline, calendar: Contract["calendar"]): DaysOff {
  const counts = deliveries.slice(-RECENT_RUNS).map((delivery) => delivery.rowCount);
  const off = new Set(deliveries.filter(({ learned }) => learned.dayOff));
  if (cadence > 8 * DAY || !isQuiet(rowCount / 2, counts)) return { today: "working", deliveries: off };
  const times = Array.from({ length: 14 }, (_, index) => now.time + (index - 7) * DAY);
  if (times.some(isYearEnd) && isSlowTrade(rowCount, counts) && !isNearlyEmpty(rowCount, counts))
    return { today: "working", isSlack: true, deliveries: off };
  const hasHoliday = times.some((time) => isHoliday(dayOf({ time }), calendar, NO_EVIDENCE));
  return { today: hasHoliday ? "possible" : "working", deliveries: off };
}

/** Whether a file has some rows, but under half of a busy one's. A list that is always as long has no slow days. */
function isSlowTrade(rowCount: number, counts: number[]): boolean {
  if (rowCount === 0 || counts.length < LEARNING_RUNS || !isQuiet(rowCount / 2, counts)) return false;
  return median(gapsBetween(counts).map(Math.abs)) > (1 - NEARLY_ALL) * median(counts);
}

const isNearlyEmpty = (rowCount: number, counts: number[]): boolean => rowCount < SLIGHT_SHARE * median(counts);

/** Whether a daily feed sends nothing at all on some day of the week. */
function skipsDays({ arrivals, cadence, mature }: Baseline): boolean {
  return mature && !isIntraday(cadence) && new Set(arrivals.map(({ time }) => weekday(time))).size < 7;
}
