import type { FormatOptions } from "../../model/contract.ts";
import type { Result } from "../../model/result.ts";
import type { Session } from "../../sql/duckdb/session.ts";
import { groupBy } from "../../util/collections.ts";
import type { Header } from "../header/find.ts";
import { alignColumns, noColumns, type PartColumns, partsFindings } from "../parts.ts";
import { RowLines } from "../row-lines.ts";
import { columnSql, type Scan, withNullValues } from "../sql.ts";
import type { FileSource, Layout, Padding, Relation } from "../types.ts";
import { type Damage, damageFindings, noDamage } from "./damage.ts";
import { gridLayout, type PartLayout, textColumns } from "./layout.ts";
import { lostRowsError, openRowFile, toField } from "./row-file.ts";
import { RowSorter } from "./row-sorter.ts";
import type { TextRow } from "./rows.ts";

const MAX_PENDING_LINES = 500_000;

/** A table of text that the parts of a CSV or xlsx delivery are added to in turn. */
export interface Grid {
  session: Session;
  table: string;
  options: FormatOptions;
  columns: PartColumns;
  rows: number;
  damage: Damage;
  findings: Result[];
  /** By the order of their columns. */
  paddings: Map<string, Padding>;
}

export function openGrid(session: Session, table: string, options: FormatOptions): Grid {
  return {
    session,
    table,
    options,
    columns: noColumns(),
    rows: 0,
    damage: noDamage(),
    findings: [],
    paddings: new Map(),
  };
}

/** Adds the rows of a scan. If their number is not `scan.rows`, takes them out again and returns false. */
export async function appendScan(grid: Grid, names: string[], scan: Scan, part?: string): Promise<boolean> {
  const { session, table, options } = grid;
  const knownColumns = grid.columns.names.length;
  const isFirstPart = knownColumns === 0;
  const { columns, positions } = alignColumns(grid.columns, names, part);
  const targets = positions.map(columnSql);
  const values = targets.map((target, index) => `${withNullValues(`scan.${columnSql(index)}`, options)} AS ${target}`);
  for (let index = knownColumns; !isFirstPart && index < columns.names.length; index++) {
    await session.query(`ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS ${columnSql(index)} VARCHAR`);
  }
  const into = isFirstPart ? `CREATE TABLE ${table} AS` : `INSERT INTO ${table} (${targets.join(", ")})`;
  const [before] = isFirstPart ? [] : await session.query(`SELECT coalesce(max(rowid), -1) AS last FROM ${table}`);
  const [added] = await session.query(`${into} SELECT ${values.join(", ")} FROM ${scan.sql} AS scan`);
  const rows = await scan.rows;
  if (Number(added?.Count) !== rows) {
    await session.query(before ? `DELETE FROM ${table} WHERE rowid > ${before.last}` : `DROP TABLE ${table}`);
    return false;
  }
  grid.rows += rows;
  grid.columns = columns;
  return true;
}

/** Adds rows that Weir parsed itself. Returns how many lines below the header were skipped. */
export async function appendRows(
  grid: Grid,
  header: Header,
  batches: AsyncIterable<TextRow[]> | Iterable<TextRow[]>,
  source: FileSource,
): Promise<Pick<PartLayout, "emptyLines" | "footerLines">> {
  const { part } = source;
  const rowLines = new RowLines();
  source.lines = rowLines;
  const file = openRowFile(grid.session);
  const width = header.names.length;
  const sorter = new RowSorter(header, grid.options, grid.damage, rowLines, part);
  let mostMissing = 0;
  async function write(rows: Iterable<TextRow>): Promise<void> {
    const lines: string[] = [];
    for (const row of rows) {
      rowLines.addRow(row.line, row.span);
      mostMissing = Math.max(mostMissing, header.fields - row.cells.length);
      lines.push(toLine(row, width));
      if (lines.length >= MAX_PENDING_LINES) await file.write(lines.splice(0));
    }
    await file.write(lines);
  }
  for await (const batch of batches) await write(sorter.push(batch));
  await write(sorter.finish(grid.findings));
  if (!(await appendScan(grid, header.names, file.scan(width), part))) throw lostRowsError();
  await file.remove();
  if (mostMissing > 0) notePadding(grid, header.names, mostMissing);
  return { emptyLines: sorter.emptyLines, footerLines: sorter.footerLines };
}

function notePadding(grid: Grid, names: string[], missing: number): void {
  const columns = alignColumns(grid.columns, names).positions.map(columnSql);
  const order = columns.join();
  grid.paddings.set(order, { columns, mostMissing: Math.max(missing, grid.paddings.get(order)?.mostMissing ?? 0) });
}

function toLine({ cells, bare }: TextRow, width: number): string {
  const named = cells.length > width ? cells.slice(0, width) : cells;
  return (bare ? named : named.map(toField)).join(",");
}

/** Several parts may give the same finding. This keeps the first that fails, or else the first. */
function onePerId(findings: Result[]): Result[] {
  return groupBy(findings, ({ id }) => id).flatMap(
    (results) => results.find(({ state }) => state === "breaking") ?? results.slice(0, 1),
  );
}

export function gridRelation(grid: Grid, format: Layout["format"], parts: [PartLayout, ...PartLayout[]]): Relation {
  const findings = [...grid.findings, ...parts.flatMap(({ header }) => header.findings)];
  return {
    table: grid.table,
    columns: textColumns(grid.columns.names, parts[0].header.written),
    layout: gridLayout(format, parts, grid.options),
    findings: [
      ...partsFindings(grid.columns),
      ...damageFindings(grid.damage, grid.rows, grid.options.malformed_threshold),
      ...onePerId(findings),
    ],
    paddings: [...grid.paddings.values()],
    hasRowid: true,
    paths: [],
  };
}
