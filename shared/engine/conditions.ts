/** Conditions that leave out what the profile has already settled, since DuckDB's parser is slow. */
import { asValue } from "../checks/read.ts";
import type { Context } from "../checks/types.ts";
import { shownSql } from "./cells.ts";
import type { SurveyedField } from "./survey.ts";
import type { Probe, Task } from "./tasks.ts";

export function any(conditions: string[]): string {
  if (conditions.includes("true")) return "true";
  const possible = conditions.filter((condition) => condition !== "false");
  return possible.length > 1 ? `(${possible.join(" or ")})` : (possible[0] ?? "false");
}

export function all(conditions: string[]): string {
  if (conditions.includes("false")) return "false";
  const open = conditions.filter((condition) => condition !== "true");
  return open.length > 1 ? `(${open.join(" and ")})` : (open[0] ?? "true");
}

export const filled = (field: SurveyedField): string => (field.profile.nulls > 0 ? `${field.sql} is not null` : "true");

export const allFilled = (fields: SurveyedField[]): string => all(fields.map(filled));

/** Where `passes` is null the value could not be read, and fails. */
export function fails(field: SurveyedField, passes: string, judgesNulls?: boolean): string {
  const isFilled = `${field.sql} is not null`;
  if (passes === "true" || (passes === isFilled && !(judgesNulls && field.profile.nulls > 0))) return "false";
  return all([judgesNulls ? "true" : filled(field), `not coalesce(${passes}, false)`]);
}

export function segmented({ segments }: Task, context: Context): Pick<Probe, "groupBy" | "labels"> {
  return {
    groupBy: segments.map((field) => asValue(field, context)),
    labels: segments.map((field) => `min(${shownSql(field, context)})`),
  };
}
