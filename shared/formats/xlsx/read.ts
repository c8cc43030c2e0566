import { readFile } from "node:fs/promises";
import type { FormatOptions } from "../../model/contract.ts";
import type { Result } from "../../model/result.ts";
import { chunks } from "../../util/collections.ts";
import { inPart } from "../bytes/source.ts";
import { ambiguity } from "../header/ambiguities.ts";
import { findHeader, type Header, SAMPLE_ROWS } from "../header/find.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { appendRows, gridRelation, openGrid } from "../rows/grid.ts";
import type { PartLayout } from "../rows/layout.ts";
import { isBlank, type TextRow } from "../rows/rows.ts";
import { type FileSource, type ReadRequest, type Relation, UnreadableFile } from "../types.ts";
import { isNumberCell, type Sheet, toRows } from "./cells.ts";
import { readSheet } from "./sheet.ts";
import { openWorkbook } from "./workbook.ts";

const MAX_NOTE_ROWS = 20;
const BATCH_ROWS = 10_000;

export async function readXlsx({ session, sources, options, table }: ReadRequest): Promise<Relation> {
  const grid = openGrid(session, table, options);
  const textColumns = new Set<string>();
  const parts: PartLayout[] = [];
  for (const source of sources) {
    await inPart(source.part, async () => {
      const { cells, unchecked } = await loadSheet(source, options);
      const found = findTable(cells, options);
      if (!found) return;
      const { sheet, rows, header } = found;
      if (unchecked > 0) grid.findings.push(uncheckedSheets(unchecked));
      const skipped = await appendRows(grid, header, chunks(rows, BATCH_ROWS), source);
      parts.push({ part: source.part, header, ...skipped });
      const body = rows.filter((row) => row.line >= header.dataLine && !isBlank(row));
      const data = body.slice(0, body.length - skipped.footerLines).map(({ line }) => sheet[line - 1] ?? []);
      header.names.forEach((name, column) => {
        if (!data.every((cells) => cells[column] === null || isNumberCell(cells[column]))) textColumns.add(name);
      });
    });
  }
  const [first, ...others] = parts;
  if (!first) throw new UnreadableFile("The sheet is empty: it has no header and no rows");
  const relation = gridRelation(grid, "xlsx", [first, ...others]);
  const columns = relation.columns.map((column) =>
    textColumns.has(column.name) ? column : { ...column, holds: "numbers" as const },
  );
  return { ...relation, columns };
}

/** Finds the header and drops empty columns on the left. A title may stand further left than its table does. */
function findTable(
  original: Sheet,
  options: FormatOptions,
): { sheet: Sheet; rows: TextRow[]; header: Header } | undefined {
  const sheet = withoutColumns(original, marginOf(original));
  const rows = toRows(sheet);
  const filled = rows.filter((row) => row.line > (options.skip_rows ?? 0) && !isBlank(row));
  const header = findHeader(filled.slice(0, SAMPLE_ROWS), options);
  if (!header) return undefined;
  const margin = marginOf(sheet.slice((header.rows[0]?.line ?? header.dataLine) - 1));
  return margin > 0 ? findTable(withoutColumns(sheet, margin), options) : { sheet, rows, header };
}

function uncheckedSheets(count: number): Result {
  const fact = `The workbook has ${count} other ${count === 1 ? "sheet that was" : "sheets that were"} not checked`;
  return {
    ...ambiguity("other_sheets", `${fact}; set format.ignore_other_sheets to true to accept that`),
    severity: "LOW",
  };
}

interface LoadedSheet {
  cells: Sheet;
  /** How many other sheets hold a table. */
  unchecked: number;
}

async function loadSheet({ path, size }: FileSource, options: FormatOptions): Promise<LoadedSheet> {
  const { sheet: name, ignore_other_sheets: ignoresOthers } = options;
  if (size > LIMITS.workbookBytes) throw pastLimit("workbookBytes");
  const bytes = await readFile(path);
  try {
    const workbook = await openWorkbook(bytes);
    const wanted = workbook.sheets.filter((sheet) => name === undefined || !ignoresOthers || sheet.name === name);
    let cellsLeft = LIMITS.workbookCells;
    const sheets = wanted.map(({ name: sheet, xml }) => {
      const data = readSheet(xml, workbook, cellsLeft);
      cellsLeft -= data.length * (data[0]?.length ?? 0);
      return { sheet, data };
    });
    return chooseSheet(sheets, name);
  } catch (error) {
    if (error instanceof UnreadableFile) throw error;
    throw new UnreadableFile("The workbook is cut short or corrupt, or is not xlsx");
  }
}

function chooseSheet(all: { sheet: string; data: Sheet }[], name?: string): LoadedSheet {
  const filled = all.map(({ data }) => data).filter((rows) => rows.length > 0);
  const tables = filled.filter((rows) => !isNotes(rows));
  if (name !== undefined) {
    const cells = all.find(({ sheet }) => sheet === name)?.data;
    if (!cells) throw new UnreadableFile(`The workbook has no sheet "${name}" (format.sheet)`);
    return { cells, unchecked: tables.filter((rows) => rows !== cells).length };
  }
  const sheets = tables.length > 0 ? tables : filled;
  if (sheets.length <= 1) return { cells: sheets[0] ?? [], unchecked: 0 };
  throw new UnreadableFile(`The workbook has ${sheets.length} sheets with data; set format.sheet to the one to check`);
}

/** Whether a sheet is only a few lines of text, one cell each. */
function isNotes(rows: Sheet): boolean {
  const lines = rows.map((cells) => cells.filter((cell) => cell !== null));
  return rows.length <= MAX_NOTE_ROWS && lines.every((cells) => cells.length <= 1 && !cells.some(isNumberCell));
}

/** How many columns on the left are empty. */
const marginOf = (sheet: Sheet): number =>
  sheet[0]?.findIndex((_, column) => sheet.some((cells) => cells[column] !== null)) ?? 0;

const withoutColumns = (sheet: Sheet, count: number): Sheet =>
  count > 0 ? sheet.map((cells) => cells.slice(count)) : sheet;
