import type { ZodType } from "zod";
import type { FormatOptions, RelationColumn } from "../formats/types.ts";
import type { ColumnType, DIMENSIONS } from "../verdict/types.ts";

/**
 * What differs between SQL engines. Arguments and results are SQL unless they say otherwise; everything
 * outside a dialect is written in the SQL that DuckDB and Trino share. A member may throw `Unevaluable`.
 */
export interface Dialect {
  /** Whether a regular expression (RE2 syntax, not SQL) is found in the text. */
  contains(text: string, regex: string): string;
  /** Whether the whole text matches a regular expression. */
  matches(text: string, regex: string): string;
  /** A value stored as `sqlType`, as DuckDB would spell it in a CSV file. */
  toText(value: string, sqlType: string): string;
  /** A bigint from digits that may end in `.0`; null if they do not fit. */
  toInteger(digits: string): string;
  /** A value stored as a number type: null for NaN and infinity, and a 32-bit float as the decimal that it prints as. */
  storedNumber(value: string, sqlType: string): string;
  /** A value stored as a date or timestamp type, as a timestamp without zone; in UTC if it had one. */
  storedTime(value: string, sqlType: string): string;
  /** A timestamp without zone from ISO 8601 text, null if the calendar has no such day; in UTC if `zoned`. */
  parseIsoTime(text: string, zoned: boolean): string;
  /** The same from text in a Java pattern without optional sections; in UTC if the pattern has an offset. */
  parseTime(text: string, pattern: string): string;
  /** Whether a value prints as exactly this text in a `Spelling.layout`. It saves a regular expression. */
  printsAs?(value: string, text: string, layout: string): string;
  /** What clocks in the zone `to` (a name, not SQL) show when those in `from` show `time`. */
  shiftZone(time: string, from: string, to: string): string;
  /** An aggregate. It may estimate, unless `cheap` says that the rows are few. */
  distinctCount(value: string, cheap: boolean): string;
  /** A whole number of 32 bits, from a value of any type. */
  hash?(value: string): string;
  /** An aggregate: the exact quantile, interpolated between neighbours. */
  quantile(value: string, share: number): string;
  /** A rule's own expression, written in DuckDB's dialect. */
  userSql(sql: string): string;
}

/** A rule cannot be evaluated, which puts it in state `error`. The message holds no cell's text. */
export class Unevaluable extends Error {
  override name = "Unevaluable";
}

/** One way in which text spells values of a type. */
export interface Spelling {
  type: "integer" | "number" | "boolean" | "date" | "timestamp";
  /** What the whole text must match, in the syntax that JavaScript and RE2 share. */
  regex: string;
  /** A Java pattern; absent for ISO 8601. */
  pattern?: string;
  /** Where each value has only one text, so that text can stand for it: `integer`, or the form of a timestamp. */
  layout?: "integer" | "0000-00-00 00:00:00" | "0000-00-00T00:00:00";
  /** Integers beyond 64 bits. */
  wide?: true;
  /** Whether all or only some times carry an offset from UTC. */
  offsets?: "all" | "some";
}

export interface NumberStyle {
  decimal: string;
  thousands?: string;
  /** How a negative number is written, besides with a leading minus. */
  negative?: "trailing_minus" | "parentheses";
}

/** A column, with what is known about its values. */
export interface Field extends Pick<RelationColumn, "writtenAs" | "shape" | "holds"> {
  name: string;
  sql: string;
  /** What every value can be read as. */
  type: ColumnType;
  /** The SQL type of a column that is not stored as text. */
  storedAs?: string;
  /** For stored numbers, once they are profiled: whether any is NaN or infinite. */
  hasNonFinite?: boolean;
  /** Whether the file itself says that the values are not text. */
  typedByFile: boolean;
  /** How text spells the values: all of them, or, where `type` is `string`, some. */
  spelling?: Spelling;
  numbers: NumberStyle;
  /** The Java pattern that the contract gives, by which even a number such as 20270104 is a date. */
  datePattern?: string;
  /** Day and month could be either way round. */
  ambiguous?: true;
  declared?: ColumnType;
  pii: boolean;
}

export interface Context {
  dialect: Dialect;
  /** The zone of times that name none. */
  timezone: string;
  arrivedAt: string;
}

export type Literal = string | number | boolean;

export interface Bounds<Bound = number> {
  min?: Bound;
  max?: Bound;
}

export interface Reference {
  reference?: string;
  dataset?: string;
  column?: string[];
  format?: FormatOptions;
  grace: number;
}

export interface Control {
  sidecar: string;
  field?: string;
  tolerance: number;
  grace: number;
}

interface Entry<Argument> {
  /** For the reference docs. */
  summary: string;
  dimension: (typeof DIMENSIONS)[number];
  columns: { min: number; max: number };
  /** Parses `check_against_value`, which is undefined where the rule has none, into plain JSON. */
  argument: ZodType<Argument>;
  example: { column_name?: string; check_against_value?: unknown };
}

/** Judges each value alone. Over several columns, a row fails where any of them does. */
export interface ValueCheck<Argument = unknown> extends Entry<Argument> {
  kind: "value";
  /** Otherwise nulls are left out of the evaluated rows. */
  judgesNulls?: true;
  /** It reads the value as a number or a date, so a failed row may also be one that is neither. */
  parses?: true;
  /** A condition. Where it is null, the value could not be read, and fails. */
  passes(field: Field, argument: Argument, context: Context): string;
  /** Ends the sentence "3 of 10 rows have amount …". `mayBeText` says that a column is text with no declared type. */
  fault(argument: Argument, mayBeText?: boolean): string;
}

/** No two rows share the columns' values. */
export interface KeyCheck extends Entry<undefined> {
  kind: "key";
  nulls: "ignored" | "equal" | "failing";
}

/** Holds an aggregate within bounds. */
export interface StatisticCheck<Argument extends Bounds = Bounds> extends Entry<Argument> {
  kind: "statistic";
  reads: "numbers" | "decimals" | "values";
  /** What it is where there are no values, if it is anything. */
  ofNoValues?: number;
  aggregate(values: string[], argument: Argument, context: Context): string;
  label(argument: Argument): string;
}

export type Check =
  | ValueCheck
  | KeyCheck
  | StatisticCheck
  | (Entry<string> & { kind: "sql" })
  | (Entry<Record<string, ColumnType>> & { kind: "schema" })
  | (Entry<Bounds> & { kind: "size" })
  | (Entry<Reference> & { kind: "reference" })
  | (Entry<Control> & { kind: "control" });
