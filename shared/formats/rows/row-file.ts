import { appendFile, rm } from "node:fs/promises";
import type { Session } from "../../sql/duckdb/session.ts";
import { scratchPath } from "../bytes/source.ts";
import { csvScan } from "../csv-scan.ts";
import type { Scan } from "../sql.ts";

/** A scratch CSV file, in one unambiguous dialect, that carries the rows Weir parsed into DuckDB. */
interface RowFile {
  /** Each line is fields made by `toField`, joined by commas. Fields missing at its end are null. */
  write(lines: string[]): Promise<void>;
  scan(width: number): Scan & { rows: number };
  remove(): Promise<void>;
}

const WRITES_BETWEEN_DEADLINE_CHECKS = 64;
const UTF8_BYTES_PER_UNIT = 3;

export function toField(cell: string | null): string {
  if (cell === null) return "";
  return `"${cell.includes('"') ? cell.replaceAll('"', '""') : cell}"`;
}

export function openRowFile(session: Session): RowFile {
  const path = scratchPath(session);
  let longest = 0;
  let breaksInFields = false;
  let writes = 0;
  let size = 0;
  let rows = 0;
  return {
    async write(lines) {
      for (const line of lines) {
        longest = Math.max(longest, line.length);
        breaksInFields ||= line.includes("\n") || line.includes("\r");
      }
      // DuckDB skips empty lines, so each line ends in a spare field. It strips a leading BOM, so a header comes first.
      const text = (writes === 0 ? "rows\n" : "") + (lines.length > 0 ? `${lines.join(",\n")},\n` : "");
      if (text) await appendFile(path, text);
      size += text.length;
      rows += lines.length;
      // Any query throws once the session's deadline has passed.
      if (++writes % WRITES_BETWEEN_DEADLINE_CHECKS === 0) await session.query("SELECT 1");
    },
    scan(width) {
      const settings = `header = true, delim = ',', quote = '"', escape = '"', new_line = '\\n', null_padding = true`;
      const lines = {
        meanBytes: size / Math.max(1, rows),
        longestBytes: UTF8_BYTES_PER_UNIT * (longest + 2),
        isParallel: !breaksInFields,
      };
      return { sql: csvScan([{ path, size }], width + 1, settings, lines), rows };
    },
    remove: () => rm(path, { force: true }),
  };
}

/** Weir wrote these rows itself, so a wrong count is Weir's fault and not the file's. */
export const lostRowsError = (): Error => new Error("DuckDB did not load every row that was read");
