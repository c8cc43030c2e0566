import type * as z from "zod";
import { type Action, DEFAULT_ACTIONS, type Severity } from "./actions.ts";
import type { ColumnType } from "./profile.ts";
import type { formatSchemaFor } from "./schemas/format.ts";

/** A rule with its defaults filled in, its shorthand expanded and its argument validated. */
export interface Rule {
  id: string;
  description?: string;
  /** A key of the check catalog. */
  check: string;
  /** Limits the rule to one dataset. If absent, it applies to every dataset that the contract covers. */
  table?: string;
  /** Names or globs, which are matched against each file's columns. */
  columns: string[];
  /** `check_against_value`, as the catalog entry's schema parsed it. */
  argument: unknown;
  filter?: string;
  threshold: number;
  /** The share of failed rows must stay below the threshold, and may not equal it. */
  isThresholdExclusive?: true;
  /** Rows that may fail whatever the threshold. */
  toleratedRows: number;
  groupBy: string[];
  severity: Severity;
  dimension?: string;
  /** Set for the shorthand rules of a column that is not `required`. */
  skipIfAbsent: boolean;
}

export interface DeclaredColumn {
  name: string;
  type?: ColumnType;
  /** `false` says that the column may be absent. */
  required?: boolean;
  /** If absent, Weir detects whether the column is personal. */
  pii?: boolean;
  /** A Java pattern, where this column's dates are not ISO 8601. */
  dateFormat?: string;
}

export interface MonitorSetting {
  method?: "adaptive" | "deviation" | "zscore";
  /** Widens (`low`) or narrows (`high`) the adaptive range. */
  sensitivity?: "low" | "medium" | "high";
  /** Replaces the severity that the monitor would give. */
  severity?: Severity;
}

/** Which objects make one delivery, for a producer whose layout Weir does not recognise. */
export interface DeclaredDelivery {
  /** A glob over file names, in one folder and its partitions. */
  parts: string;
  /** The name of the marker or manifest that is written last, or how long no part must have arrived. */
  complete: { marker: string } | { quietFor: number };
}

/** The days on which a feed's producer is off. */
export interface Calendar {
  /** An ISO 3166 code in upper case, such as `JP` or `US-TX`. Its public holidays are days off. */
  country?: string;
  /** Other days off, as `2027-12-29`. */
  closed: string[];
}

/** A validated contract. Durations are in milliseconds. Inactive rules are left out. */
export interface Contract {
  /** The file that it came from; absent for the defaults. */
  source?: string;
  /** Set for a bare array of rules. It matches no key, and its rules join the contract of the dataset that they name. */
  isRuleList?: true;
  dataset?: string;
  match: string[];
  format: FormatOptions;
  columns: DeclaredColumn[];
  mode?: "enforce" | "observe";
  strict: boolean;
  /** The time zone of times that give none. */
  timezone: string;
  grain?: string[];
  freshness?: { column: string; maxDelay: number };
  schedule?: { cron: string; timezone: string; grace: number };
  calendar?: Calendar;
  /** A Java pattern for the date in an object key. It has at least a year and a month. */
  keyDate?: string;
  delivery?: DeclaredDelivery;
  /** Bad rows are left out of the published copy, while they are at most this share of the rows. */
  setAside?: { threshold: number };
  owners: string[];
  /** An http or https address that alerts link to. */
  runbook?: string;
  rules: Rule[];
  /** By monitor id (`null_ratio:amount`) or by name (`null_ratio`, for every column). */
  monitors: Record<string, MonitorSetting | "off">;
  actions: Record<Severity, Action>;
}

/** What an object key says about a file. */
export interface Placement {
  dataset: string;
  /** The date and time in the key, if it has one. */
  datedAt?: string;
  contract: Contract;
  /** Null where no contract claims the file, so that it gets the defaults. */
  contractName: string | null;
}

/** A contract's `format`. */
export type FormatOptions = z.infer<ReturnType<typeof formatSchemaFor>>;

/** What a file gets when no contract matches it: every adaptive monitor, and no rule. */
export const DEFAULT_CONTRACT: Contract = {
  match: [],
  format: {},
  columns: [],
  strict: false,
  timezone: "UTC",
  owners: [],
  rules: [],
  monitors: {},
  actions: DEFAULT_ACTIONS,
};
