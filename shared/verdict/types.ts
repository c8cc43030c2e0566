export const SEVERITIES = ["LOW", "MEDIUM", "HIGH", "CRITICAL"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const ACTIONS = ["PASS", "LOG", "WARN", "BLOCK"] as const;
export type Action = (typeof ACTIONS)[number];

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

export type ScalarType = "string" | "integer" | "number" | "boolean" | "date" | "timestamp";
export type ColumnType = ScalarType | "time" | "binary" | "list" | "struct" | "map";

/** A cell as a sample shows it. Numbers that a double cannot hold exactly are strings. */
export type Cell = string | number | boolean | null;

export interface ColumnProfile {
  name: string;
  type: ColumnType;
  nulls: number;
  empty: number;
  distinct: number;
  /** Numbers, or ISO 8601 for dates and timestamps. Null for text and for `pii` columns. */
  min: number | string | null;
  max: number | string | null;
  mean: number | null;
  stddev: number | null;
  pii?: true;
}

export interface SchemaDifference {
  missing: string[];
  added: string[];
  retyped: { column: string; from: ColumnType; to: ColumnType }[];
  respelled: { from: string; to: string }[];
  reordered: boolean;
}

export interface SegmentResult {
  /** A cell value, so it is kept and shown only where samples are. */
  segment: Record<string, Cell>;
  state: ResultState;
  failed_rows?: number;
  evaluated_rows?: number;
  observed?: number | null;
}

export interface Result {
  /** A `rule_id`, or a monitor such as `row_count`, `schema` or `null_ratio:amount`. */
  id: string;
  /** `file` is about reading the file at all; such a result cannot be suppressed. */
  kind: "rule" | "monitor" | "file";
  /** The `check_type`, or the monitor's name without its column. */
  type: string;
  column: string | null;
  dimension: string;
  state: ResultState;
  /** What it weighs when it breaks. */
  severity: Severity;
  /** Holds no cell's text. It may state a statistic, so alerts and logs take it through `withoutValues`. */
  message: string;

  failed_rows?: number;
  evaluated_rows?: number;
  samples?: Record<string, Cell>[];
  segments?: SegmentResult[];

  observed?: number | null;
  expected?: number | null;
  lower?: number | null;
  upper?: number | null;
  deviation?: number | null;
  z_score?: number | null;
  schema?: SchemaDifference;

  /** The id of the breaking result that probably explains this one; the two read as one finding. */
  caused_by?: string;
  /** Set on the run at which a lasting change became the new normal. */
  baseline_changed?: true;
  /** Its alert stays open until a person closes it. */
  needs_person?: true;
  /** What the check itself found, where a suppression or a reviewer has set another `state`. */
  found_state?: ResultState;
}

export interface Verdict {
  action: Action;
  severity: Severity;
  batch_status: "PASS" | "FAIL";
  score: number;
  /** How many checks judged the file, and how many have too little history to. */
  checks: { ran: number; learning: number };
}

export interface Run extends Verdict {
  run_id: string;
  dataset: string;
  file: string;
  /** Its place in history: the date in the key, else its arrival. Like all times here, ISO 8601 in UTC. */
  at: string;
  arrived_at: string;
  checked_at: string;
  duration_ms: number;
  bytes: number;
  /** In `observe` the action is what Weir would have done; the file is published regardless. */
  mode: "enforce" | "observe";
  /** Dated before the dataset's newest accepted file. */
  backfill: boolean;
  /** The name of the contract that applied. Absent in runs that were stored before this was recorded. */
  contract?: string | null;
  row_count: number | null;
  /** Lines of a text file that are neither its header nor a row: titles, empty rows, a footer. */
  skipped_lines?: number;
  columns: ColumnProfile[];
  /** Findings come first, the likely cause before what follows from it. */
  results: Result[];
}
