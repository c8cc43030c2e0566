import { foldName } from "../../formats/names.ts";
import type { Measurement } from "../../measure/types.ts";
import { maskProfile } from "../../profile/personal/masking.ts";
import type { History } from "../baseline/history.ts";
import { SETTLING_RUNS } from "../tuning.ts";

/** A column whose values looked personal in several earlier files stays so, even if this file's have lost their dashes. */
export function maskRemembered(measurement: Measurement, { earlier }: History): Measurement {
  const votes = new Map<string, number>();
  for (const { name } of earlier.flatMap(({ learned }) => learned.columns.filter(({ personal }) => personal))) {
    votes.set(foldName(name), (votes.get(foldName(name)) ?? 0) + 1);
  }
  if (votes.size === 0) return measurement;
  const needed = Math.min(SETTLING_RUNS, Math.ceil(earlier.length / 2));
  const columns = measurement.columns.map((column) =>
    !column.pii && !column.isExempt && (votes.get(foldName(column.name)) ?? 0) >= needed
      ? maskProfile(column, "values")
      : column,
  );
  return { ...measurement, columns };
}
