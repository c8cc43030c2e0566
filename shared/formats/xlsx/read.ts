import { readFile } from "node:fs/promises";
import readWorkbook, { readSheet, SheetNotFoundError } from "read-excel-file/node";
import { appendRows, gridRelation, openGrid } from "../grid.ts";
import { findHeader, type Header, isBlank, SAMPLE_ROWS } from "../header.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { inPart, type ReadRequest, type Source } from "../source.ts";
import { type Relation, UnreadableFile } from "../types.ts";
import { prepareWorkbook } from "./archive.ts";
import { isNumeral, toNumeral, toRows } from "./cells.ts";

const MAX_NOTE_ROWS = 20;
const BATCH_ROWS = 10_000;

export async function readXlsx({ session, sources, options, table }: ReadRequest): Promise<Relation> {
  const grid = openGrid(session, table, options);
  const notNumbers = new Set<string>();
  let first: Header | undefined;
  for (const source of sources) {
    await inPart(source.part, async () => {
      const sheet = withoutMargin(await loadSheet(source, options.sheet));
      const rows = toRows(sheet);
      const filled = rows.filter((row) => row.line > (options.skip_rows ?? 0) && !isBlank(row));
      const header = findHeader(filled.slice(0, SAMPLE_ROWS), options);
      if (!header) return;
      first ??= header;
      const data = sheet.slice(header.dataLine - 1);
      header.names.forEach((name, column) => {
        if (!data.every((cells) => cells[column] === null || isNumeral(cells[column]))) notNumbers.add(name);
      });
      const batches = Array.from({ length: Math.ceil(rows.length / BATCH_ROWS) }, (_, index) =>
        rows.slice(index * BATCH_ROWS, (index + 1) * BATCH_ROWS),
      );
      await appendRows(grid, header, batches, source.part);
    });
  }
  if (!first) throw new UnreadableFile("The sheet is empty: it has no header and no rows");
  const relation = await gridRelation(grid, { format: "xlsx" }, first);
  const columns = relation.columns.map((column) =>
    notNumbers.has(column.name) ? column : { ...column, holds: "numbers" as const },
  );
  return { ...relation, columns };
}

async function loadSheet({ path, size }: Source, name: string | undefined): Promise<unknown[][]> {
  if (size > LIMITS.workbookBytes) throw pastLimit("workbookBytes");
  const bytes = await readFile(path);
  const settings = { trim: false, parseNumber: toNumeral };
  try {
    const workbook = await prepareWorkbook(bytes);
    if (name !== undefined) return await readSheet(workbook, name, settings);
    const filled = (await readWorkbook(workbook, settings))
      .map((sheet) => sheet.data)
      .filter((rows) => rows.length > 0);
    const tables = filled.filter((rows) => !isNotes(rows));
    const sheets = tables.length > 0 ? tables : filled;
    if (sheets.length <= 1) return sheets[0] ?? [];
    throw new UnreadableFile(
      `The workbook has ${sheets.length} sheets with data; set format.sheet to the one to check`,
    );
  } catch (error) {
    // The library can run out of stack on a large sheet when the machine is busy, which is no fault of the file.
    if (error instanceof UnreadableFile || /call stack/.test(String(error))) throw error;
    if (error instanceof SheetNotFoundError)
      throw new UnreadableFile(`The workbook has no sheet "${name}" (format.sheet)`);
    throw new UnreadableFile("The workbook is cut short or corrupt, or is not xlsx");
  }
}

/** A few lines of words, one cell each. */
function isNotes(rows: unknown[][]): boolean {
  const lines = rows.map((cells) => cells.filter((cell) => cell !== null));
  return rows.length <= MAX_NOTE_ROWS && lines.every((cells) => cells.length <= 1 && !cells.some(isNumeral));
}

/** A table need not begin in column A. */
function withoutMargin(sheet: unknown[][]): unknown[][] {
  const margin = sheet[0]?.findIndex((_, column) => sheet.some((cells) => cells[column] !== null)) ?? 0;
  return margin > 0 ? sheet.map((cells) => cells.slice(margin)) : sheet;
}
