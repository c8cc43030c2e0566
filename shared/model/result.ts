import type * as z from "zod";
import { severityRank } from "./actions.ts";
import type { resultSchema, schemaDifferenceSchema, segmentResultSchema } from "./schemas/run.ts";

export const RESULT_STATES = ["passing", "breaking", "learning", "suppressed", "exception", "error"] as const;

export type ResultState = (typeof RESULT_STATES)[number];

export const DIMENSIONS = [
  "Completeness",
  "Consistency",
  "Timeliness",
  "Accuracy",
  "Uniqueness",
  "Validity",
  "Integrity",
] as const;

/** The id of the result of a file that Weir itself failed on. `weir redrive` checks such files again. */
export const CHECK_FAILED = "check_failed";

/** The id of the result of a file that needs more memory, disk or time than it got. `weir redrive` retries these too. */
export const OUT_OF_RESOURCES = "resources";

/** What one rule, monitor or file check found. */
export interface Result extends z.infer<typeof resultSchema> {}

/** How a file's columns differ from the expected ones. */
export interface SchemaDifference extends z.infer<typeof schemaDifferenceSchema> {}

/** What a rule with `group_by` found in one group of rows. */
export interface SegmentResult extends z.infer<typeof segmentResultSchema> {}

/** A rule that could not be evaluated counts as failed. */
export const isFailure = (result: Result): boolean => result.state === "breaking" || result.state === "error";

/** The failures that people are shown: all but those that another failure explains. */
export function findings(results: Result[]): Result[] {
  const failures = results.filter(isFailure);
  const failed = new Set(failures.map((result) => result.id));
  return failures.filter((result) => !(result.caused_by && failed.has(result.caused_by)));
}

/** The result of a delivery that could not be checked at all. */
export function fileFailure(id: string, message: string): Result {
  return {
    id,
    kind: "file",
    type: id,
    column: null,
    dimension: "Validity",
    state: "breaking",
    severity: "CRITICAL",
    message,
  };
}

/** Sorts results: findings by severity, then the failures that they explain, then the rest in their given order. */
export function worstFirst(results: Result[]): Result[] {
  const leading = findings(results).sort((a, b) => severityRank(b.severity) - severityRank(a.severity));
  return [...new Set([...leading, ...results.filter(isFailure), ...results])];
}
