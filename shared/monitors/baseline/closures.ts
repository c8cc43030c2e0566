/** The working days on which a feed was closed. Holidays are months apart, so these outlive the window of history. */
import { DAY, latest } from "../../util/time.ts";
import type { Evidence } from "../arrival/holidays.ts";
import { weekday } from "../detectors/forecast.ts";
import { LEARNING_RUNS } from "../tuning.ts";
import type { Baseline } from "./baseline.ts";
import type { FileStats } from "./observation.ts";

export type Closures = NonNullable<FileStats["closures"]>;

const YEAR = 366 * DAY;
/** The days around Christmas and the New Year, as month and day. */
const YEAR_END = { from: "12-22", to: "01-02" };

export const dayOf = ({ time }: { time: number }): string => new Date(time).toISOString().slice(0, 10);

/** Joins the closures in the window of history to those that the last delivery handed on. */
export function rememberedClosures({ arrivals, now }: Baseline, inWindow: string[]): Closures | undefined {
  // The first deliveries of the window have none before them to show a repeat.
  const windowStart = dayOf(arrivals[LEARNING_RUNS] ?? arrivals[0] ?? now);
  const { since = windowStart, days = [] } = arrivals.at(-1)?.learned.closures ?? {};
  const yearAgo = dayOf({ time: now.time - YEAR });
  const closed = [...new Set([...days.filter((day) => day < windowStart), ...inWindow])].filter((day) => day > yearAgo);
  return closed.length > 0 ? { since: latest(since, yearAgo), days: closed } : undefined;
}

/** Before the first of the `working` deliveries, the feed is taken to have worked on the same weekdays unless closed. */
export function evidenceOf(closures: Closures | undefined, working: { time: number }[]): Evidence {
  const worked = working.map(dayOf);
  if (!closures) return { closed: [], worked };
  const weekdays = new Set(working.map(({ time }) => weekday(time)));
  for (let time = Date.parse(closures.since); time + DAY <= (working[0]?.time ?? 0); time += DAY) {
    if (weekdays.has(weekday(time)) && !closures.days.includes(dayOf({ time }))) worked.push(dayOf({ time }));
  }
  return { closed: closures.days, worked };
}

export function isYearEnd(time: number): boolean {
  const monthAndDay = dayOf({ time }).slice(5);
  return monthAndDay >= YEAR_END.from || monthAndDay <= YEAR_END.to;
}

/** Whether a day lies between a holiday and another free day. */
export function isBridge(
  time: number,
  isHoliday: (time: number) => boolean,
  rests: (time: number) => boolean,
): boolean {
  const neighbours = [time - DAY, time + DAY];
  return neighbours.some(isHoliday) && neighbours.every((day) => isHoliday(day) || rests(day));
}
