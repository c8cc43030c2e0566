import type { DuckDBType } from "@duckdb/node-api";
import type { RelationColumn } from "../formats/types.ts";
import type { ColumnProfile, ColumnType } from "../model/profile.ts";
import type { AggregateSource } from "../sql/aggregates.ts";
import type { Dialect } from "../sql/dialect.ts";
import type { Engine } from "../sql/engine.ts";
import type { MaskReason } from "./personal/masking.ts";

/** One way of writing a type's values as text. */
export interface Spelling {
  type: "integer" | "number" | "boolean" | "date" | "timestamp";
  /** What the whole text must match, in the syntax that JavaScript and RE2 share. */
  regex: string;
  /** A Java pattern; absent for ISO 8601. */
  pattern?: string;
  /** Set if each value has only one text, so that the text can be compared in its place. */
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
  /** For a list in a Parquet file, the type of its items. */
  itemType?: DuckDBType;
  /** For stored numbers, once they are profiled: whether any is NaN or infinite. */
  hasNonFinite?: boolean;
  /** Whether the file gives the column a type, as Parquet does and CSV does not. */
  typedByFile: boolean;
  /** How the values are written. If `type` is `string`, only some of them are written this way. */
  spelling?: Spelling;
  numbers: NumberStyle;
  /** The contract's Java date pattern. With one, even a number such as 20270104 is a date. */
  datePattern?: string;
  /** Day and month could be either way round. */
  ambiguous?: true;
  declared?: ColumnType;
  pii: boolean;
  /** A condition for the short rows, in which a personal value may have moved into this column. */
  mayHoldPii?: string;
}

/** What is needed to write the SQL that reads a value. */
export interface ValueContext {
  dialect: Dialect;
  /** The time zone of times that have none. */
  timezone: string;
  arrivedAt: string;
}

/** Adds the table to query, and the engine to query it on. */
export interface QueryContext extends ValueContext {
  engine: Engine;
  table: string;
}

export interface MeasuredColumn extends ColumnProfile {
  /** Whether the file stores it as text, so that its type was inferred. */
  inferred: boolean;
  /** For dates and timestamps spelled as text: `iso`, or the Java pattern that they follow. */
  dateFormat?: string;
  /** Day and month could be either way round, so `dateFormat` is only one reading. */
  ambiguous?: true;
  /** Why the column is masked. */
  masked?: MaskReason;
  /** The contract says `pii: false`. */
  isExempt?: true;
  /**
   * For masked integers, in place of `min` and `max`: their lengths as text, and whether few values between them are
   * missing.
   */
  outline?: { widths: number[]; isDense: boolean };
}

export interface ProfiledField extends Field {
  profile: MeasuredColumn;
  /** A table of its distinct values and their counts, if there are few. */
  valueCounts?: AggregateSource;
  /** For text that looks like numbers in another style: a sentence that says which `format` keys would read them. */
  numberAdvice?: string;
  /** A sentence that suggests `null_values` or `date_format`. It is shown only if a rule failed to read a value. */
  typeAdvice?: string;
}
