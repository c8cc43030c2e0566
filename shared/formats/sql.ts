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

const DEFAULT_LINE_BYTES = 2_000_000;
const MAX_BUFFER_BYTES = 32_000_000;
/** Each block that a thread reads gets storage of its own for every column, which past this costs more than it saves. */
const MAX_PARALLEL_COLUMNS = 1000;

/** SQL that reads CSV files in turn with no auto-detection, as the text columns `c0`, `c1` and so on. */
export function csvScan(
  files: { path: string; size: number }[],
  width: number,
  settings: string,
  { longestLine = 0, isParallel = true } = {},
): string {
  const size = Math.max(...files.map((file) => file.size));
  const paths = files.map(({ path }) => quoteText(path));
  const lineBytes = Math.max(DEFAULT_LINE_BYTES, longestLine);
  // DuckDB hands each thread a block of four maximum lines, and loses rows unless a buffer is whole blocks.
  const blockBytes = 4 * lineBytes;
  // A buffer that fills a row group saves a copy, but it must stay small enough for each thread to have its own.
  const bufferBytes = blockBytes * Math.max(1, Math.floor(Math.min(size / 3, MAX_BUFFER_BYTES) / blockBytes));
  const columns = Array.from({ length: width }, (_, index) => `${columnSql(index)}: 'VARCHAR'`);
  return `read_csv([${paths.join(", ")}], columns = {${columns.join(", ")}}, auto_detect = false, compression = 'none',
    hive_partitioning = false, allow_quoted_nulls = false, max_line_size = ${lineBytes}, buffer_size = ${bufferBytes},
    parallel = ${isParallel && width <= MAX_PARALLEL_COLUMNS}, ${settings})`;
}

/** Whether DuckDB failed on the bytes that it was given, as opposed to running out of memory, disk or time. */
export function isDataError(error: unknown): boolean {
  if (!(error instanceof Error) || error.constructor !== Error) return false;
  return !/^(Out of Memory|INTERRUPT|Permission) Error|^IO Error: (Could not write|Cannot open)/i.test(error.message);
}
