/** Writes a delivery's failed and malformed rows as a CSV file that its supplier can open in a spreadsheet. */

import { isAscii } from "node:buffer";
import { createReadStream, createWriteStream } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { columnNames } from "../../formats/names.ts";
import { openRowFile, toField } from "../../formats/rows/row-file.ts";
import type { Contract } from "../../model/contract.ts";
import type { ProfiledField } from "../../profile/field.ts";
import { numberedRows } from "../../sql/numbered-rows.ts";
import { quoteText } from "../../sql/quote.ts";
import { chunks } from "../../util/collections.ts";
import { brokenRules, type LoadedRows, selectFailures } from "./failures.ts";
import { maskedPartName, maskedValues } from "./masking.ts";
import { countMalformed, type LinedPart } from "./places.ts";
import { cutAtLines, rawCodec } from "./raw-text.ts";

const LINES_PER_WRITE = 50_000;
/** A spreadsheet runs a cell that starts like this, unless it is a plain number. */
const FORMULA = String.raw`^(\s*[-=+@－＝＋＠]|[\t\r])`;
const NUMBER = String.raw`[-+][\d.,]+([eE][-+]?\d+)?`;

export interface FailedCsvRequest {
  /** The rules whose failed rows are wanted. Malformed rows are always written. */
  ruleIds: string[];
  /** Columns to mask besides those that this file shows to be personal. */
  personal: string[];
}

/** One column of the CSV, with its SQL for a row that broke a rule and for a malformed one. */
interface Column {
  name: string;
  failed?: string;
  malformed?: string;
}

/** Returns false if there are no such rows. */
export async function writeFailedCsv(
  rows: LoadedRows,
  contract: Contract,
  { ruleIds, personal }: FailedCsvRequest,
  path: string,
): Promise<boolean> {
  const { session, fields, parts, context } = rows;
  const rules = brokenRules(rows, ruleIds);
  const hasMalformed = countMalformed(parts) > 0;
  if (rules.length === 0 && !hasMalformed) return false;

  const isMasked = ({ pii, name }: ProfiledField): boolean => pii || personal.includes(name);
  // Nothing says which field of a malformed line is the personal one.
  const showsText = !fields.some(isMasked) && !contract.columns.some(({ pii }) => pii);
  const values = maskedValues(rows, isMasked);
  const columns: Column[] = [
    ...placeColumns(parts, fields.filter(isMasked)),
    { name: "weir_failed_rules", failed: "array_to_string(weir_rules, '; ')", malformed: "'malformed_rows'" },
    ...(hasMalformed ? [{ name: "weir_problem", malformed: "problem" }] : []),
    ...fields.map(({ name }, index) => ({ name, failed: values[index] })),
    ...(hasMalformed && showsText ? [{ name: "weir_text", malformed: "text" }] : []),
  ];
  const cells = (kind: "failed" | "malformed"): string =>
    columns.map((column, index) => `cast(${column[kind] ?? "null"} as varchar) as cell${index}`).join(", ");

  const failures = await withLines(rows, await selectFailures(rows, rules));
  const failed = `${numberedRows(context.table)} join (${failures}) using (weir_row)`;
  const selects = [`select weir_index, weir_line, weir_row, ${cells("failed")} from ${failed}`];
  if (hasMalformed) {
    const malformed = await selectMalformed(rows, showsText, contract.format.encoding);
    selects.push(`select weir_index, weir_line, 0, ${cells("malformed")} from (${malformed})`);
  }
  const header = columnNames(columns.map(({ name }) => name)).map(quoteText);
  const all = [...selects, `select -1, 0, 0, ${header.join(", ")}`].join(" union all ");
  const select = columns.map((_, index) => defused(`cell${index}`)).join(", ");
  const ordered = `select ${select} from (${all}) order by weir_index, weir_line, weir_row`;
  // A locked session can write only to its scratch folder.
  const staged = join(session.scratch, "failed-rows.csv");
  await session.query(`copy (${ordered}) to ${quoteText(staged)} (header false)`);
  await moveForExcel(staged, path);
  return true;
}

function placeColumns(parts: LinedPart[], masked: ProfiledField[]): Column[] {
  if (parts.length === 0) return [{ name: "weir_row", failed: "weir_row" }];
  const line = { name: "weir_line", failed: "weir_line", malformed: "weir_line" };
  if (!parts.some(({ source }) => source.part)) return [line];
  const names = parts.map(({ source }) => quoteText(maskedPartName(source.part ?? "", masked)));
  const part = `[${names.join(", ")}][weir_index + 1]`;
  return [{ name: "weir_part", failed: part, malformed: part }, line];
}

function defused(cell: string): string {
  const isFormula = `regexp_matches(${cell}, '${FORMULA}') and not regexp_full_match(${cell}, '${NUMBER}')`;
  return `case when ${isFormula} then chr(39) || ${cell} else ${cell} end`;
}

/** Adds to a SELECT of `weir_row` the index of each row's part, and its line there. */
async function withLines({ session, parts }: LoadedRows, select: string): Promise<string> {
  if (parts.length === 0) return `select *, 0 as weir_index, 0 as weir_line from (${select})`;
  const file = openRowFile(session);
  await file.write([]);
  for (const [index, { lines, rowsBefore }] of parts.entries()) {
    for (const batch of chunks(lines.stretches, LINES_PER_WRITE)) {
      await file.write(batch.map(({ row, line, step }) => `${index},${rowsBefore + row + 1},${line},${step}`));
    }
  }
  const numbers = "c0::integer as weir_index, c1::bigint as first_row, c2::bigint as line, c3::bigint as step";
  return `select weir_row, weir_rules, weir_index, line + (weir_row - first_row) * step as weir_line
    from (${select}) asof join (select ${numbers} from ${file.scan(4).sql}) on weir_row >= first_row`;
}

/** A SELECT of the malformed rows' places and problems and, with `showsText`, their text. */
async function selectMalformed({ session, parts }: LoadedRows, showsText: boolean, encoding?: string): Promise<string> {
  const file = openRowFile(session);
  const codec = rawCodec(encoding);
  const decoder = new TextDecoder(encoding);
  const decode = (raw: string): string => decoder.decode(codec.toBytes(raw)).replace(/\r?\n$|\r$/, "");
  for (const [index, { source, lines }] of parts.entries()) {
    if (lines.malformedRows === 0) continue;
    if (showsText && lines.breaks) {
      for await (const pieces of cutAtLines(source.path, codec, lines.breaks, lines.malformed())) {
        const found = pieces.flatMap(({ text, range }) =>
          range ? `${index},${range.line},${toField(range.problem)},${toField(decode(text))}` : [],
        );
        await file.write(found);
      }
      continue;
    }
    const pending: string[] = [];
    for (const { line, problem } of lines.malformed()) {
      pending.push(`${index},${line},${toField(problem)}`);
      if (pending.length === LINES_PER_WRITE) await file.write(pending.splice(0));
    }
    await file.write(pending);
  }
  return `select c0::integer as weir_index, c1::bigint as weir_line, c2 as problem, c3 as text from ${file.scan(4).sql}`;
}

/** Excel takes a file for UTF-8 only if it has a byte order mark. Plain ASCII needs none. */
async function moveForExcel(from: string, to: string): Promise<void> {
  let isPlain = true;
  for await (const bytes of createReadStream(from)) isPlain &&= isAscii(bytes);
  await writeFile(to, isPlain ? "" : "\ufeff");
  await pipeline(createReadStream(from), createWriteStream(to, { flags: "a" }));
  await rm(from);
}
