/** What the ledger keeps about runs, alerts and datasets, and how lists of them are asked for. */
import type * as z from "zod";
import type { Action } from "./actions.ts";
import type { Run } from "./run.ts";
import type * as schemas from "./schemas/records.ts";

/**
 * Where a delivery stands. `checked` had no object to move (`weir check`, a suite), `skipped` is not data,
 * `superseded` was replaced by a newer version, and `gone` left the landing bucket before Weir could copy it.
 */
export const RUN_STATES = [
  "published",
  "held",
  "released",
  "rejected",
  "superseded",
  "checked",
  "skipped",
  "gone",
  "purged",
] as const;
export type RunState = (typeof RUN_STATES)[number];

export const ALERT_STATES = ["open", "acknowledged", "resolved"] as const;
export type AlertState = (typeof ALERT_STATES)[number];

export type RunDecision =
  | { type: "release"; as_normal: boolean }
  | { type: "reject" }
  | { type: "recheck" }
  | { type: "pass_finding"; finding: string };

export type ReviewType =
  RunDecision["type"] | "purge" | "suppress" | "activate" | "acknowledge" | "resolve" | "save_rule" | "delete_rule";

/**
 * What came of a decision on a held file: the state in which it left the run, `pending` until it is carried out, or
 * `refused` if it never was.
 */
export const REVIEW_OUTCOMES = ["pending", "refused", ...RUN_STATES] as const;

/** Who made a change, and why. */
export type Signature = z.infer<typeof schemas.signatureSchema>;

/** One entry in the audit trail. */
export type Review = z.infer<typeof schemas.reviewSchema>;

/** How many results count toward a score, and how many of those are good. */
export type Tally = z.infer<typeof schemas.tallySchema>;

/** A run as lists show it, without its columns and results. */
export type RunSummary = z.infer<typeof schemas.runSummarySchema>;

/** A run as it stands now, with suppressions and passed findings applied. */
export type RunDetail = Run & RunSummary & { reviews: Review[] };

/** What came of a decision on an alert's files. */
export type BulkOutcome = z.infer<typeof schemas.bulkOutcomeSchema>;

/** What a rule would have done to a dataset's latest file. */
export type RulePreview = z.infer<typeof schemas.rulePreviewSchema>;

export type MetricPoint = z.infer<typeof schemas.metricPointSchema>;
export type Alert = z.infer<typeof schemas.alertSchema>;
export type DatasetStatus = z.infer<typeof schemas.datasetStatusSchema>;
export type Freshness = DatasetStatus["freshness"];
export type Status = z.infer<typeof schemas.statusSchema>;
export type Suppression = z.infer<typeof schemas.suppressionSchema>;

/** A rule that is kept in the ledger, written as in a contract. */
export type StoredRule = z.infer<typeof schemas.storedRuleSchema>;

export interface PageRequest {
  limit: number;
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** `from` and `to` are ISO 8601 times in UTC, both included. */
export interface ListFilter extends PageRequest {
  dataset?: string;
  from?: string;
  to?: string;
}

export interface RunFilter extends ListFilter {
  action?: Action;
  state?: RunState;
  /** Text that the file's or the dataset's name contains, in any case. */
  search?: string;
}

export interface AlertFilter extends ListFilter {
  action?: Action;
  states: readonly AlertState[];
}

/** An API request has the time to record this many decisions. A worker records those of a larger one. */
export const MAX_DECISIONS_IN_REQUEST = 500;
