import { memoryBytes } from "../sql/duckdb/database.ts";
import { quoteText } from "../sql/quote.ts";
import { columnSql } from "./sql.ts";

const DEFAULT_LINE_BYTES = 2_000_000;
/** The rows of one of DuckDB's row groups, with a margin for lines that are longer than was estimated. */
const MIN_BLOCK_ROWS = 1.12 * 122_880;
/** Each thread holds a block or two. */
const MAX_BLOCK = { bytes: 64_000_000, shareOfMemory: 1 / 16 };
/** Each block gets storage of its own for every column, which past this costs more than a second thread saves. */
const MANY_COLUMNS = 500;

interface Lines {
  /** The bytes of an average line. An estimate will do. */
  meanBytes: number;
  longestBytes?: number;
  /** Set to false if DuckDB could not tell where a line begins in the middle of the file. */
  isParallel?: boolean;
}

/** SQL that reads CSV files in turn with no auto-detection, as the text columns `c0`, `c1` and so on. */
export function csvScan(
  files: { path: string; size: number }[],
  width: number,
  settings: string,
  lines: Lines,
): string {
  const paths = files.map(({ path }) => quoteText(path));
  const columns = Array.from({ length: width }, (_, index) => `${columnSql(index)}: 'VARCHAR'`);
  const block = blockBytes(Math.max(...files.map(({ size }) => size)), width, lines);
  return `read_csv([${paths.join(", ")}], columns = {${columns.join(", ")}}, auto_detect = false, compression = 'none',
    hive_partitioning = false, allow_quoted_nulls = false, max_line_size = ${block}, buffer_size = ${block},
    parallel = ${lines.isParallel ?? true}, ${settings})`;
}

/**
 * DuckDB hands each thread a block of the file, which is a whole buffer if a line may be as long as one. The rows of a
 * block that does not fill a row group are stored a second time, so the file is cut into even blocks that do.
 */
function blockBytes(fileBytes: number, width: number, { meanBytes, longestBytes = 0 }: Lines): number {
  const fewest = width > MANY_COLUMNS ? 1 : 2;
  const blocks = Math.max(fewest, Math.floor(fileBytes / Math.max(1, MIN_BLOCK_ROWS * meanBytes)));
  const affordable = Math.min(MAX_BLOCK.bytes, MAX_BLOCK.shareOfMemory * memoryBytes());
  return Math.ceil(Math.max(DEFAULT_LINE_BYTES, longestBytes, Math.min(affordable, fileBytes / blocks + 1)));
}
