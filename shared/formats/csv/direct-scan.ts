/**
 * The fast path for CSV: DuckDB parses the file directly, several times faster than Weir's own parser. DuckDB accepts
 * some damage silently, so the lines are checked meanwhile, and any suspect one sends the file to Weir's parser.
 */
import { open } from "node:fs/promises";
import type { FormatOptions } from "../../model/contract.ts";
import { quoteText } from "../../sql/quote.ts";
import { isUtf8, NUL_RUN } from "../bytes/text.ts";
import { csvScan } from "../csv-scan.ts";
import type { Header } from "../header/find.ts";
import { repeatableNames, repeatTest } from "../header/repeated-header.ts";
import { RowLines } from "../row-lines.ts";
import { isFooterRow } from "../rows/footer.ts";
import type { TextRow } from "../rows/rows.ts";
import type { FileSource } from "../types.ts";
import type { CsvDialect } from "./dialect.ts";
import { END_MARK, splitRecords } from "./parse.ts";
import { swallowsRows } from "./stray-quotes.ts";

const CHUNK_BYTES = 1024 * 1024;
const [LF, CR, QUOTE] = [10, 13, 34];

interface LineCounts {
  lines: RowLines;
  emptyLines: number;
  endsInLineBreak: boolean;
}

export interface CsvPart {
  source: FileSource;
  dialect: CsvDialect;
}

interface DirectScan {
  sql: string;
  /** Of each part. Resolves to undefined if a line is suspect. */
  counts: Promise<LineCounts[] | undefined>;
}

/** Parts with the same key can be read in one scan. There is none if the dialect or options rule out the fast path. */
export function scanKey({ source, dialect }: CsvPart, options: FormatOptions): string | undefined {
  const { delimiter, header } = dialect;
  if (!isStandard(dialect) || !isUtf8(options.encoding)) return undefined;
  if (!hasSimpleTop(source.head, header) || !hasUniformRows(header, options)) return undefined;
  return JSON.stringify([delimiter, header.dataLine, header.fields, header.names]);
}

/** The parts must have the same `scanKey`. */
export function directScan(parts: [CsvPart, ...CsvPart[]]): DirectScan {
  const [{ source: first, dialect }] = parts;
  const { delimiter, header } = dialect;
  const settings = `header = false, skip = ${header.dataLine - 1}, delim = ${quoteText(delimiter)}, quote = '"', escape = '"'`;
  const sources = parts.map(({ source }) => source);
  const lines = { meanBytes: meanLineBytes(first.head, header) };
  return { sql: csvScan(sources, header.fields, settings, lines), counts: countEach(parts) };
}

function meanLineBytes(head: Buffer, { dataLine }: Header): number {
  const lines = head
    .toString("latin1")
    .split("\n")
    .slice(dataLine - 1);
  return lines.join("\n").length / Math.max(1, lines.length - 1);
}

async function countEach(parts: CsvPart[]): Promise<LineCounts[] | undefined> {
  const all: LineCounts[] = [];
  for (const { source, dialect } of parts) {
    const counts = await countLines(source, dialect);
    if (!counts) return undefined;
    all.push(counts);
  }
  return all;
}

function isStandard({ delimiter, quote, escape: escapeMark, spaced }: CsvDialect): boolean {
  return Buffer.byteLength(delimiter) === 1 && delimiter !== " " && quote === '"' && escapeMark === quote && !spaced;
}

/** DuckDB counts the lines above the data differently once they hold quotes or mixed line ends. */
function hasSimpleTop(head: Buffer, header: Header): boolean {
  const linesAbove = header.dataLine - 1;
  const top = head.toString("latin1").split("\n", linesAbove + 1);
  const isSimple = (line: string, index: number): boolean =>
    !/\r./s.test(line) && (index >= linesAbove - 1 || !line.includes('"'));
  return top.length > linesAbove && top.every(isSimple) && header.rows.every(({ span }) => !span);
}

/** Whether every line below the header should be a full row of several columns. */
function hasUniformRows({ names, fields }: Header, { trailer, skip_footer, pad_short_rows }: FormatOptions): boolean {
  if (trailer !== undefined || skip_footer || pad_short_rows) return false;
  return names.length > 1 && fields <= names.length + 1;
}

/**
 * Returns undefined if a line is suspect.
 * It looks at little more than line ends, so it costs far less than a parse.
 */
async function countLines({ path, size }: FileSource, dialect: CsvDialect): Promise<LineCounts | undefined> {
  const isSuspect = suspectLineTest(dialect);
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size + 1));
  const file = await open(path);
  try {
    let linesAbove = dialect.header.dataLine - 1;
    const counts = { lines: new RowLines(), emptyLines: 0, endsInLineBreak: true };
    counts.lines.breaks = "lf";
    let line = 1;
    let lastRow: TextRow | undefined;
    for (let position = 0; position < size; ) {
      let { bytesRead: length } = await file.read(buffer, 0, buffer.length, position);
      if (length > 0 && length < buffer.length && buffer[length - 1] !== LF) {
        counts.endsInLineBreak = buffer[length - 1] === CR;
        buffer[length++] = LF;
      }
      const chunk = buffer.subarray(0, length);
      if (chunk.includes(0) && chunk.includes(NUL_RUN)) return undefined;
      if (chunk.includes(QUOTE) && mayReopenQuotes(chunk.toString("latin1"), dialect)) return undefined;
      const findRowEnd = dialect.multiline ? rowEndFinder(chunk) : (from: number) => chunk.indexOf(LF, from);
      let start = 0;
      let lastStart = -1;
      for (let next = findRowEnd(0); next >= 0; next = findRowEnd(start)) {
        const end = chunk[next - 1] === CR ? next - 1 : next;
        const span = dialect.multiline ? countSpan(chunk, start, next) : 1;
        if (linesAbove > 0) linesAbove--;
        else if (end <= start) counts.emptyLines++;
        else {
          if (isSuspect(chunk, start, end)) return undefined;
          counts.lines.addRow(line, span);
          lastStart = start;
        }
        line += span;
        start = next + 1;
      }
      if (start === 0) return undefined;
      if (lastStart >= 0) lastRow = parseLine(chunk, lastStart, start, dialect);
      position += start;
    }
    return lastRow && (lastRow.text.endsWith(END_MARK) || isFooterRow(lastRow, dialect.header)) ? undefined : counts;
  } finally {
    await file.close();
  }
}

/** How many lines the row takes that ends at the line break `end`. */
function countSpan(chunk: Buffer, start: number, end: number): number {
  let span = 1;
  for (let at = chunk.indexOf(LF, start); at < end; at = chunk.indexOf(LF, at + 1)) span++;
  return span;
}

/** DuckDB reads `"a" "b"` as one field and drops its inner quotes. Doubled quotes inside text are harmless. */
function mayReopenQuotes(text: string, { delimiter }: CsvDialect): boolean {
  for (const { index } of text.matchAll(/" +(?=")/g)) {
    let before = index;
    while (text[before] === '"') before--;
    if ((index - before) % 2 === 1) return true;
    while (text[before] === " ") before--;
    if (`${delimiter}\r\n`.includes(text.charAt(before))) return true;
  }
  return false;
}

/** Returns a function that finds the next line break outside quotes. It is used only where fields hold line breaks. */
function rowEndFinder(chunk: Buffer): (from: number) => number {
  let opening = chunk.indexOf(QUOTE);
  return (from) => {
    let end = chunk.indexOf(LF, from);
    while (opening >= 0 && opening < end) {
      const closing = chunk.indexOf(QUOTE, opening + 1);
      if (closing < 0) return -1;
      if (closing > end) end = chunk.indexOf(LF, closing);
      opening = chunk.indexOf(QUOTE, closing + 1);
    }
    return end;
  };
}

type LineTest = (chunk: Buffer, start: number, end: number) => boolean;

function parseLine(chunk: Buffer, start: number, end: number, dialect: CsvDialect): TextRow | undefined {
  return splitRecords({ text: chunk.toString("utf8", start, end), line: dialect.skipped + 1 }, dialect, true, 1)
    .rows[0];
}

/**
 * Tests for lines that DuckDB would wrongly accept: a repeated header, a row of bare separators, rows swallowed by
 * stray quotes, and empty surplus fields (it reads `1,Smith, John,` as three fields).
 */
function suspectLineTest(dialect: CsvDialect): LineTest {
  const { delimiter, header, multiline, trustsQuotes } = dialect;
  const separator = delimiter.charCodeAt(0);
  const repeatsHeader = repeatedHeaderTest(dialect);
  const endsInSeparator = header.fields > header.names.length;
  return (chunk, start, end) => {
    if (repeatsHeader(chunk, start, end)) return true;
    const spansLines = multiline && chunk.indexOf(LF, start) < end;
    if (spansLines && !trustsQuotes && swallowsRows(chunk.toString("utf8", start, end), dialect)) return true;
    if (chunk[end - 1] !== separator) return endsInSeparator;
    const separators = countSeparators(chunk, start, end, separator);
    return separators !== header.fields - 1 || separators === end - start;
  };
}

/** For speed, a line is parsed only if its first field starts like one of the names. */
function repeatedHeaderTest(dialect: CsvDialect): LineTest {
  const separator = dialect.delimiter.charCodeAt(0);
  const names = repeatableNames(dialect.header).map((name) => Buffer.from(name));
  const starts = new Set(names.map((name) => hashFieldStart(name, 0, name.length, separator)));
  const repeats = repeatTest(dialect.header);
  return (chunk, start, end) =>
    starts.has(hashFieldStart(chunk, start, end, separator)) &&
    repeats(parseLine(chunk, start, end, dialect)?.cells ?? []);
}

const HASHED_CHARACTERS = 4;

/** Packs the first few ASCII letters and digits of a line's first field into one number, ignoring case. */
function hashFieldStart(bytes: Buffer, start: number, end: number, separator: number): number {
  let hash = 0;
  for (let at = start, taken = 0; at < end && taken < HASHED_CHARACTERS && bytes[at] !== separator; at++) {
    const byte = bytes[at] ?? 0;
    const lower = byte | 0x20;
    if ((lower >= 0x61 && lower <= 0x7a) || (byte >= 0x30 && byte <= 0x39)) {
      hash = (hash << 7) | lower;
      taken++;
    }
  }
  return hash;
}

/** Counts the separators outside quotes, on bytes for speed. Returns -1 if the line's quotes are not simply paired. */
function countSeparators(chunk: Buffer, start: number, end: number, separator: number): number {
  let count = 0;
  let quoted = false;
  for (let at = start; at < end; at++) {
    const byte = chunk[at];
    if (byte === separator && !quoted) count++;
    else if (byte === QUOTE) {
      if (!quoted && at > start && chunk[at - 1] !== separator && chunk[at - 1] !== QUOTE) return -1;
      quoted = !quoted;
    }
  }
  return quoted ? -1 : count;
}
