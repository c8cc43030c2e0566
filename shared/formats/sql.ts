import type { FormatOptions } from "../model/contract.ts";
import { quoteText } from "../sql/quote.ts";

/** SQL for the text columns `c0`, `c1`…, and the number of rows that it must give. */
export interface Scan {
  sql: string;
  /** A promise if they are counted while DuckDB reads. It gives undefined if the scan cannot be trusted. */
  rows: number | Promise<number | undefined>;
}

export const columnSql = (index: number): string => `c${index}`;

/** A NUL would end the statement if it stood in a literal. */
const textLiteral = (text: string): string => text.split("\0").map(quoteText).join(" || chr(0) || ");

/** SQL that turns the contract's `null_values` into nulls. */
export function withNullValues(value: string, { null_values: nulls = [] }: FormatOptions): string {
  return nulls.length
    ? `CASE WHEN ${value} IN (${nulls.map(textLiteral).join(", ")}) THEN NULL ELSE ${value} END`
    : value;
}

/** Whether DuckDB failed on the bytes that it was given, as opposed to running out of memory, disk or time. */
export function isDataError(error: unknown): boolean {
  if (!(error instanceof Error) || error.constructor !== Error) return false;
  return !/^(Out of Memory|INTERRUPT|Permission) Error|^IO Error: (Could not write|Cannot open)/i.test(error.message);
}
