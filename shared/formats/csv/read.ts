import type { FormatOptions } from "../../model/contract.ts";
import { inPart, readHead } from "../bytes/source.ts";
import { LIMITS } from "../limits.ts";
import { appendRows, appendScan, type Grid, gridRelation, openGrid } from "../rows/grid.ts";
import type { PartLayout } from "../rows/layout.ts";
import type { TextRow } from "../rows/rows.ts";
import { isDataError } from "../sql.ts";
import { type FileSource, type ReadRequest, type Relation, UnreadableFile } from "../types.ts";
import { type CsvDialect, detectDialect } from "./dialect.ts";
import { type CsvPart, directScan, scanKey } from "./direct-scan.ts";
import { RecordReader } from "./records.ts";
import { rejectSwallowedRows } from "./stray-quotes.ts";

/** Room for a header and a row, both as long as a line may be, in UTF-16. */
const MAX_HEAD_BYTES = 4 * LIMITS.lineBytes;
/** Twice the most rows of a sheet, since Excel may save every empty row as bare separators. */
const MAX_HEAD_LINES = 2 ** 21;
const HEAD_GROWTH = 5;
/** One damaged part has its whole batch read again. */
const MAX_BATCH = { parts: 100, bytes: 32_000_000 };

export async function readCsv({ session, sources, options, table }: ReadRequest): Promise<Relation> {
  const grid = openGrid(session, table, options);
  const parts: PartLayout[] = [];
  for await (const batch of batchesOf(sources, options)) parts.push(...(await appendBatch(grid, batch)));
  const [first, ...others] = parts;
  if (!first) throw new UnreadableFile("The file is empty: it has no header and no rows");
  return gridRelation(grid, "csv", [first, ...others]);
}

/** Consecutive parts that one scan can read, if they have a `key`. */
interface Batch {
  parts: [CsvPart, ...CsvPart[]];
  key?: string;
}

/** Leaves out blank parts. A query costs more than a small part does, so those that are alike go together. */
async function* batchesOf(sources: FileSource[], options: FormatOptions): AsyncGenerator<Batch> {
  let batch: Batch | undefined;
  for (const source of sources) {
    const dialect = await inPart(source.part, () => findDialect(source, options));
    if (!dialect) continue;
    const part = { source, dialect };
    const key = scanKey(part, options);
    if (key && key === batch?.key && hasRoom(batch)) batch.parts.push(part);
    else {
      if (batch) yield batch;
      batch = { parts: [part], key };
    }
  }
  if (batch) yield batch;
}

const hasRoom = ({ parts }: Batch): boolean =>
  parts.length < MAX_BATCH.parts && parts.reduce((bytes, { source }) => bytes + source.size, 0) < MAX_BATCH.bytes;

async function appendBatch(grid: Grid, { parts, key }: Batch): Promise<PartLayout[]> {
  const [first] = parts;
  const direct = key && (await inPart(first.source.part, () => appendDirect(grid, parts)));
  if (direct) return direct;
  if (parts.length === 1) return [await inPart(first.source.part, () => appendParsed(grid, first))];
  const layouts: PartLayout[] = [];
  for (const part of parts) layouts.push(...(await appendBatch(grid, { parts: [part], key })));
  return layouts;
}

const layoutOf = ({ source, dialect }: CsvPart): Pick<PartLayout, "part" | "header" | "delimiter"> => ({
  part: source.part,
  header: dialect.header,
  delimiter: dialect.delimiter,
});

/** Has DuckDB parse the parts. Adds nothing and returns undefined if its reading cannot be trusted. */
async function appendDirect(grid: Grid, parts: Batch["parts"]): Promise<PartLayout[] | undefined> {
  const [{ source, dialect }] = parts;
  const scan = directScan(parts);
  const rows = scan.counts.then((counts) => counts?.reduce((sum, { lines }) => sum + lines.rows, 0));
  // If DuckDB fails first, nothing awaits the count, and its rejection must not go unhandled.
  rows.catch(() => undefined);
  try {
    const isAdded = await appendScan(grid, dialect.header.names, { sql: scan.sql, rows }, source.part);
    const counts = isAdded && (await scan.counts);
    if (!counts) return undefined;
    return parts.map((part, index) => {
      const { lines, emptyLines = 0, endsInLineBreak } = counts[index] ?? {};
      part.source.lines = lines;
      return { ...layoutOf(part), emptyLines, endsInLineBreak, footerLines: 0 };
    });
  } catch (error) {
    // Fall back to Weir's parser: DuckDB names no line, and refuses harmless things such as mixed line ends.
    if (!isDataError(error)) throw error;
    return undefined;
  }
}

async function appendParsed(grid: Grid, part: CsvPart): Promise<PartLayout> {
  const { source, dialect } = part;
  const reader = new RecordReader(source.path, dialect, grid.options.encoding);
  async function* records(): AsyncGenerator<TextRow[]> {
    for await (const rows of reader.batches()) {
      yield rows.some(({ span }) => span) ? rows.flatMap((row) => rejectSwallowedRows(row, dialect)) : rows;
    }
  }
  const skipped = await appendRows(grid, dialect.header, records(), source);
  if (source.lines) source.lines.breaks = "cr or lf";
  return { ...layoutOf(part), ...skipped, endsInLineBreak: reader.endsInLineBreak };
}

/** Reads more and more of the file into `source.head`, until its dialect is clear. Returns undefined if the file is blank. */
async function findDialect(source: FileSource, options: FormatOptions): Promise<CsvDialect | undefined> {
  for (;;) {
    const { path, size, head } = source;
    const dialect = detectDialect(head, head.length === size, options);
    if (dialect || head.length === size) return dialect;
    const lines = head.toString("latin1").split(/\r\n?|\n/, MAX_HEAD_LINES).length;
    if (head.length >= MAX_HEAD_BYTES || lines === MAX_HEAD_LINES) {
      throw new UnreadableFile("The file begins with too many empty lines to find its header");
    }
    Object.assign(source, await readHead(path, Math.min(MAX_HEAD_BYTES, HEAD_GROWTH * head.length)));
  }
}
