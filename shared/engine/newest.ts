import { ownTime, shift } from "../checks/read.ts";
import { isoText } from "./cells.ts";
import type { Workbench } from "./engine.ts";
import type { SurveyedField } from "./survey.ts";

/** The newest value of the freshness column, in UTC. A date counts as its end of day. */
export async function newestValue(field: SurveyedField, bench: Workbench): Promise<string | null> {
  const { sql, utc } = ownTime(field, bench);
  const isDay = [field.declared, field.type, field.spelling?.type].includes("date") && !utc;
  const newest = isDay ? `date_trunc('day', max(${sql})) + interval '86399' second` : `max(${sql})`;
  const inUtc = shift(newest, utc ? "UTC" : bench.timezone, "UTC", bench);
  const from = field.tally?.from ?? bench.table;
  const [row] = await bench.engine.query(`select cast(${inUtc} as varchar) as newest from ${from}`);
  if (!row?.newest) return null;
  return new Date(Date.parse(isoText(row.newest, "timestamp", true)) + (isDay ? 999 : 0)).toJSON();
}
