/** Finds the file and the line of a relation's row. Rows are numbered from 1, through all the parts in turn. */

import type { RowLines } from "../../formats/row-lines.ts";
import type { FileSource, Relation } from "../../formats/types.ts";
import type { Cell } from "../../model/profile.ts";

export interface LinedPart {
  source: FileSource;
  lines: RowLines;
  /** How many rows the parts before it have. */
  rowsBefore: number;
}

/** Returns no parts if the format has no lines. */
export function linedParts({ sources = [] }: Pick<Relation, "sources">, rowCount: number): LinedPart[] {
  const parts: LinedPart[] = [];
  let rowsBefore = 0;
  for (const source of sources) {
    if (!source.lines) continue;
    parts.push({ source, lines: source.lines, rowsBefore });
    rowsBefore += source.lines.rows;
  }
  return rowsBefore === rowCount ? parts : [];
}

export const countMalformed = (parts: LinedPart[]): number =>
  parts.reduce((sum, { lines }) => sum + lines.malformedRows, 0);

/** The cells that say where a sampled row is. */
export function placeOf(parts: LinedPart[], row: number): Record<string, Cell> {
  const found = parts.findLast(({ rowsBefore }) => rowsBefore < row);
  if (!found) return {};
  const { source, lines, rowsBefore } = found;
  const { line } = lines.find(row - rowsBefore - 1);
  return source.part ? { weir_part: source.part, weir_line: line } : { weir_line: line };
}
