import type { Measurement } from "../types.ts";

export interface SplitRequest {
  /** The rules whose failed rows are left out. Malformed rows always are. */
  ruleIds: string[];
  /** The largest share of the rows that may be left out. */
  threshold: number;
}

/** A delivery without its bad rows. */
export interface GoodRows {
  badRows: number;
  /** Good and bad together. */
  landedRows: number;
  /** The path of each file's copy, in the delivery's order. A file with no bad row has none. They go with the session. */
  copies: (string | undefined)[];
  /** Of the good rows alone. Its results may leave out rules that they cannot break. */
  measurement: Measurement;
}

/** The message completes the sentence "No rows were set aside, because …", and holds none of the file's text. */
export class CannotSplit extends Error {
  override name = "CannotSplit";
}
