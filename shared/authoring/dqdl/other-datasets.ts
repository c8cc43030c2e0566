/** The rules that compare with a reference dataset. */
import { mapBounds, type StatisticBounds } from "../../checks/bounds.ts";
import { type ImportedCheck, tidy, withoutUndefined } from "../importing/checks.ts";
import { boundsOf, numberOf } from "./conditions.ts";
import { DIFFERENCES, type Note } from "./differences.ts";
import { passingTolerance } from "./meaning.ts";
import { type Condition, NotCarried } from "./syntax.ts";

/** In the Data Catalog, an alias is `database.table`. */
function datasetOf(alias: string, note: Note): string {
  note(DIFFERENCES.alias);
  return alias.split(".").at(-1) ?? alias;
}

/** A ratio of 0.9 is a difference of -10%. */
function ratioBounds(condition: Condition): StatisticBounds<string> {
  const bounds = boundsOf(condition, numberOf);
  if (!bounds) throw new NotCarried("Weir compares with another dataset by a range");
  return mapBounds(bounds, (ratio) => `${tidy(100 * tidy(ratio - 1))}%`);
}

export function rowCountMatch(alias: string, condition: Condition, note: Note): ImportedCheck {
  const check_against_value = { dataset: datasetOf(alias, note), ...ratioBounds(condition) };
  return { check_type: "difference_from_dataset", check_against_value };
}

export interface MatchedAggregate {
  name: "sum" | "avg";
  column: string;
  /** Absent for the dataset that is checked. */
  alias?: string;
}

export function readMatchedAggregate(text: string): MatchedAggregate {
  const [, name, alias, column] = /^\s*(sum|avg)\s*\(\s*(?:(.+)\.)?([^.]+?)\s*\)\s*$/i.exec(text) ?? [];
  if (!name || !column) throw new NotCarried("AggregateMatch takes sum(column) or avg(column)");
  return { name: name.toLowerCase() === "sum" ? "sum" : "avg", column, alias: alias === "primary" ? undefined : alias };
}

export function aggregateMatch(
  own: MatchedAggregate,
  other: MatchedAggregate,
  condition: Condition,
  note: Note,
): ImportedCheck {
  if (own.alias || !other.alias) throw new NotCarried("Weir needs this dataset's figure first, and the other's second");
  if (own.name !== other.name) throw new NotCarried("Weir compares a sum with a sum, and a mean with a mean");
  return {
    check_type: "difference_from_dataset",
    column_name: [own.column],
    check_against_value: withoutUndefined({
      dataset: datasetOf(other.alias, note),
      column: [other.column],
      statistic: own.name === "avg" ? "mean" : undefined,
      ...ratioBounds(condition),
    }),
  };
}

const namesIn = (list: string): string[] => list.split(",").map((name) => name.trim());

/** `target` is `alias.column` or `alias.{a,b}`. */
export function referentialIntegrity(own: string, target: string, condition: Condition, note: Note): ImportedCheck[] {
  const [, alias, several, one = ""] = /^(.+)\.(?:\{(.+)\}|([^.{}]+))$/.exec(target) ?? [];
  if (!alias) throw new NotCarried("its reference is not alias.column or alias.{a,b}");
  const tolerance = passingTolerance(condition);
  if (!tolerance) throw new NotCarried("it demands missing keys; Weir only limits them");
  const column_name = namesIn(own);
  const check_against_value = { dataset: datasetOf(alias, note), column: namesIn(several ?? one) };
  const check = { check_type: "referential_integrity", column_name, check_against_value, ...tolerance };
  note(tolerance.threshold ? DIFFERENCES.missingKeys : DIFFERENCES.nullKeys);
  return tolerance.threshold ? [check] : [check, { check_type: "is_not_null", column_name }];
}
