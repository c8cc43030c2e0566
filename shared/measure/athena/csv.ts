/**
 * Reads CSV on Athena. Its own CSV readers cannot tell null from "", and silently pad or cut ragged rows, so the table
 * holds whole lines and SQL splits them.
 */
import { isUtf8, NUL_RUN } from "../../formats/bytes/text.ts";
import { detectDialect } from "../../formats/csv/dialect.ts";
import { repeatableNames } from "../../formats/header/repeated-header.ts";
import { headerLayout, linesAbove, textColumns } from "../../formats/rows/layout.ts";
import { columnSql, withNullValues } from "../../formats/sql.ts";
import { type Layout, type Relation, UnreadableFile } from "../../formats/types.ts";
import type { FormatOptions } from "../../model/contract.ts";
import type { Result } from "../../model/result.ts";
import { quoteText } from "../../sql/quote.ts";
import { escapeRegex } from "../../util/text.ts";
import { describeFault, linesSql } from "./lines.ts";

export interface CsvSchema {
  format: "csv";
  names: string[];
  header?: string[];
  delimiter: string;
  quote: string;
  /** Lines above the first row. */
  skipped: number;
  /** How many separators end each row without making a column. */
  closing: number;
  /** What the first rows showed. Parts may differ in this and still be one table. */
  sampled?: { layout: Partial<Layout>; findings: Result[]; repeatable: string[] };
}

const unfaithful = (why: string): UnreadableFile =>
  new UnreadableFile(`Athena cannot read this CSV faithfully: ${why}`);

/** Why Athena cannot follow these options, if so. The text completes the sentence "Athena …". */
export function findOptionProblem(options: FormatOptions): string | undefined {
  const { encoding, trailer, skip_footer, pad_short_rows, quote = '"', escape: escapeMark = quote } = options;
  if (!isUtf8(encoding)) return "reads only UTF-8";
  if (trailer !== undefined) return "cannot tell which line is the trailer";
  if (skip_footer) return "cannot tell which lines are the footer";
  if (pad_short_rows) return "does not pad short rows";
  return escapeMark && escapeMark !== quote && escapeMark !== '"' ? "reads no escape but a doubled quote" : undefined;
}

/** Detects the schema from a file's first bytes. Returns undefined for a blank file. @throws UnreadableFile */
export function csvSchema(head: Buffer, isWholeFile: boolean, options: FormatOptions): CsvSchema | undefined {
  const problem = findOptionProblem(options);
  if (problem) throw unfaithful(`it ${problem}`);
  const dialect = detectDialect(head, isWholeFile, options);
  if (!dialect && isWholeFile) return undefined;
  if (!dialect) throw unfaithful("its header was not found");
  const { delimiter, quote, header } = dialect;
  if (delimiter.length > 1 || delimiter === "\x01" || dialect.spaced) {
    throw unfaithful("its separator is not one printable character");
  }
  if (quote && dialect.escape !== quote) throw unfaithful("its quotes are escaped other than by doubling");
  const layout = { ...headerLayout(header, options), skippedLines: linesAbove(header) };
  return {
    format: "csv",
    names: header.names,
    header: layout.header,
    sampled: { layout, findings: header.findings, repeatable: repeatableNames(header) },
    delimiter,
    quote,
    skipped: header.dataLine - 1,
    closing: header.fields - header.names.length,
  };
}

function patterns({ delimiter, quote }: CsvSchema): { separator: string; field: string } {
  const separator = escapeRegex(delimiter);
  const mark = escapeRegex(quote);
  const quoted = `${mark}[^${mark}]*(?:${mark}${mark}[^${mark}]*)*${mark}`;
  return { separator, field: quote ? `(?:${quoted}|(?!${mark})[^${separator}]*)` : `[^${separator}]*` };
}

function isBlankSql(schema: CsvSchema): string {
  // With one column, an empty line is how a null is written.
  if (schema.names.length === 1) return "false";
  return `regexp_like(line, ${quoteText(`^(?:\\s*|${patterns(schema).separator}*)$`)})`;
}

/** What each count of `csvAudit` means. */
const FAULTS = {
  undecodable: "bytes that are not UTF-8",
  cut: "the control character U+0001",
  unclosed: "a line break inside quotes, or a quote that is not closed",
  ragged: "more or fewer fields than the header",
  repeated: "the header again",
  zeroed: "a run of NUL bytes",
};

/** Normalises a line as `looseName` does, and compares it with the header. */
function repeatsHeaderSql({ sampled, delimiter, closing }: CsvSchema): string {
  if (!sampled?.repeatable.length) return "false";
  const ignored = [" ", "\t", '"', "_", "\ufeff", "-"].filter((mark) => mark !== delimiter).join("");
  const header = sampled.repeatable.join(delimiter) + delimiter.repeat(closing);
  return `regexp_replace(lower(line), ${quoteText(`[${ignored}]`)}, '') = ${quoteText(header)}`;
}

/** SQL that counts the lines that Athena would misread, by cause. */
export function csvAudit(table: string, schema: CsvSchema): string {
  const { separator, field } = patterns(schema);
  const matches = (rest: string): string => `regexp_like(line, ${quoteText(`^${field}${rest}$`)})`;
  const isFullRow = matches(`(?:${separator}${field}){${schema.names.length - 1}}${separator}{${schema.closing}}`);
  return `select count_if(undecodable) as undecodable, count_if(cut) as cut,
      count_if(not ${matches(`(?:${separator}${field})*`)}) as unclosed,
      count_if(not ${isFullRow} and not ${isBlankSql(schema)}) as ragged,
      count_if(${repeatsHeaderSql(schema)}) as repeated,
      count_if(strpos(line, rpad('', ${NUL_RUN.length}, chr(0))) > 0) as zeroed,
      count_if(${isBlankSql(schema)}) as blank
    from ${linesSql(table, schema.skipped)}`;
}

/** Returns the number of empty lines. @throws UnreadableFile if the audit found a fault. */
export function checkAudit(counts: Record<string, unknown> = {}): number {
  const fault = describeFault(counts, FAULTS);
  if (fault) throw unfaithful(fault);
  return Number(counts.blank);
}

export function csvRelation(table: string, schema: CsvSchema, options: FormatOptions, emptyLines: number): Relation {
  const { names, header, delimiter, quote, sampled } = schema;
  const skippedLines = (sampled?.layout.skippedLines ?? 0) + emptyLines;
  const { separator, field } = patterns(schema);
  const [mark, split] = [quoteText(quote), `split(line, ${quoteText(delimiter)})`];
  const extract = `regexp_extract_all(line || ${quoteText(delimiter)}, ${quoteText(`(${field})${separator}`)}, 1)`;
  const unquoted = `if(starts_with(f, ${mark}), replace(substr(f, 2, length(f) - 2), ${mark} || ${mark}, ${mark}), nullif(f, ''))`;
  const cells = quote
    ? `transform(if(strpos(line, ${mark}) = 0, ${split}, ${extract}), f -> ${unquoted})`
    : `transform(${split}, f -> nullif(f, ''))`;
  const values = names.map((_, index) => `${withNullValues(`cells[${index + 1}]`, options)} as ${columnSql(index)}`);
  return {
    table: `(select ${values.join(", ")} from (select ${cells} as cells from ${linesSql(table, schema.skipped)} where not ${isBlankSql(schema)}) as split)`,
    columns: textColumns(names, header),
    layout: { format: "csv", delimiter, header, ...sampled?.layout, skippedLines, emptyLines },
    findings: sampled?.findings ?? [],
    paths: [],
  };
}
