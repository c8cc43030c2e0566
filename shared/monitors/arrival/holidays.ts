/** Whether a day is a holiday for a feed: by its contract's calendar, or else by the days that it took off before. */
import { sum } from "simple-statistics";
import type { Contract } from "../../model/contract.ts";
import { HOLIDAY_TUNING } from "../tuning.ts";
import { type Country, countries, dayNumber } from "./countries.ts";

/** Past working weekdays, such as `2027-01-04`. */
export interface Evidence {
  /** The feed was unexpectedly quiet, or absent. */
  closed: string[];
  worked: string[];
}

/** Some feeds never close. */
const NO_HOLIDAYS: Country = { code: "", hasHoliday: () => false };

/** About the twenty largest by GDP. */
const LARGE_ECONOMIES = new Set("AU BR CA CH CN DE ES FR GB ID IN IT JP KR MX NL RU SA TR US".split(" "));

export function isHoliday(day: string, calendar: Contract["calendar"], evidence: Evidence): boolean {
  if (calendar?.closed.includes(day)) return true;
  if (calendar?.country) {
    return countries().some(({ code, hasHoliday }) => code === calendar.country && hasHoliday(dayNumber(day)));
  }
  // A day is no evidence about itself. Nor is a declared closure, or a Sunday, which few countries need to list.
  const isTelling = (other: string): boolean =>
    other !== day && !calendar?.closed.includes(other) && new Date(other).getUTCDay() !== 0;
  const telling = { closed: evidence.closed.filter(isTelling), worked: evidence.worked.filter(isTelling) };
  return chanceOfHoliday(day, telling) >= HOLIDAY_TUNING.fairChance;
}

/** Bayes' rule, over all countries. */
function chanceOfHoliday(day: string, evidence: Evidence): number {
  const { closedOnHoliday, closedOtherwise } = HOLIDAY_TUNING;
  const [closed, worked] = [evidence.closed.map(dayNumber), evidence.worked.map(dayNumber)];
  const candidates = [...countries(), NO_HOLIDAYS];
  // How much better each explains the evidence than no holidays would, as a logarithm.
  const fits = candidates.map(
    ({ hasHoliday }) =>
      closed.filter(hasHoliday).length * Math.log(closedOnHoliday / closedOtherwise) +
      worked.filter(hasHoliday).length * Math.log((1 - closedOnHoliday) / (1 - closedOtherwise)),
  );
  const bestFit = Math.max(...fits);
  const weights = priorsOf(candidates).map((prior, index) => prior * Math.exp((fits[index] ?? 0) - bestFit));
  const asked = dayNumber(day);
  return sum(weights.filter((_, index) => candidates[index]?.hasHoliday(asked))) / sum(weights);
}

/** A country shares its weight with its regions. */
function priorsOf(candidates: Country[]): number[] {
  const nations = candidates.map(({ code }) => code.slice(0, 2));
  const sizes = new Map<string, number>();
  for (const nation of nations) sizes.set(nation, (sizes.get(nation) ?? 0) + 1);
  return nations.map(
    (nation) => (LARGE_ECONOMIES.has(nation) ? HOLIDAY_TUNING.largeEconomy : 1) / (sizes.get(nation) ?? 1),
  );
}
