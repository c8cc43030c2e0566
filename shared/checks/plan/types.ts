import type { Contract, Rule } from "../../model/contract.ts";
import type { Cell } from "../../model/profile.ts";
import type { Result } from "../../model/result.ts";
import type { ColumnFinder } from "../../profile/column-names.ts";
import type { ProfiledField, QueryContext } from "../../profile/field.ts";
import type { AggregateSource } from "../../sql/aggregates.ts";
import type { Suspects } from "../../sql/engine.ts";
import type { Companions } from "../companions/locate.ts";
import type { Binding, ChosenReadings, Clause } from "../expressions/bind.ts";
import type { Check } from "../types.ts";

/** The profiled file that rules are evaluated on. */
export interface FileContext extends QueryContext {
  contract: Contract;
  fields: ProfiledField[];
  find: ColumnFinder<ProfiledField>;
  /** Columns whose names differ only in case or spacing, by their folded name. */
  namesakes: Map<string, ProfiledField[]>;
  /** The columns that identify a row. Every sample shows them. */
  key: ProfiledField[];
  rowCount: number;
  /** The delivery's size; absent for rows that came from no file. */
  bytes?: number;
  companions: Companions;
  /** Says where in the file a row is, by its number. Absent if the format has no lines. */
  locate?(row: number): Record<string, Cell>;
  /** Set where `table` has a row for each item of a list, and `fields` include those of the items. */
  items?: ListItems;
}

/** The items of a list column, seen as rows. */
export interface ListItems {
  /** The name of the list. */
  name: string;
  fields: ProfiledField[];
  /** Turns the file's rows into one row for each item. */
  rows: RowSource;
}

/** Builds a FROM clause on top of a table. */
export type RowSource = (table: string) => string;

/** A rule whose names have been resolved against a file. It gives one result. A kind of check may extend it. */
export interface BoundRule<Entry extends Check = Check> {
  /** The id of the result. */
  id: string;
  rule: Rule;
  check: Entry;
  fields: ProfiledField[];
  /** The `group_by` columns. */
  segments: ProfiledField[];
  /** Set where the rule judges the items of a list, and not rows. */
  items?: ListItems;
  filter?: Clause;
  /** All the SQL that the user wrote in the rule. */
  userSql: string[];
  /** The columns that this SQL names. */
  bindings: Binding[];
}

/** The rows that a rule applies to. */
export interface RuleScope {
  table: string;
  /** The rows that pass the filter, with a column for each binding. */
  rows: RowSource;
  /** A condition: the filter could not read the row, so it may not belong. */
  unsure: string;
  readings: ChosenReadings;
}

/** The SQL that evaluates a rule. Plans with the same `from` and `groupBy` share a scan. */
export interface RulePlan extends AggregateSource {
  groupBy: string[];
  /** Aggregates that show each segment's value. */
  labels: string[];
  /**
   * What the rule is judged by:
   * - `evaluated` and `failed` count rows, and `failed:N` counts the failures of the Nth column alone;
   * - `unreadable` counts the failed rows with a value that the rule could not read;
   * - `observed` is the value of a statistic.
   */
  aggregates: Record<string, string>;
  /** A FROM clause with the failed rows of `table`. With `sampleSize` it may stop after that many. */
  failedRows(table: string, sampleSize?: number): string;
  /** A few rows among which are all that fail. */
  suspects?: Suspects;
}

export type RuleOutcome = Pick<
  Result,
  "state" | "message" | "failed_rows" | "evaluated_rows" | "observed" | "expected" | "lower" | "upper"
> &
  Partial<Pick<Result, "column">>;
