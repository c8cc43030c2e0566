export type TextCell = string | null;
export type TextCells = TextCell[];

/** A record of a CSV file or a row of a sheet. */
export interface TextRow {
  cells: TextCells;
  /** The line on which it begins, from 1. */
  line: number;
  /** How many lines it takes, where line breaks inside its fields make that more than one. */
  span?: number;
  /** As the file wrote it, without its line break. */
  text: string;
  /** Set if no cell needs quoting: none is an empty string or holds a comma, a quote or a line break. */
  bare?: boolean;
  /** Why it cannot be read. It completes the sentence "line 7 …". */
  problem?: string;
}

export function isBlank(row: TextRow): boolean {
  const { cells, problem } = row;
  return !problem && (cells.every((cell) => cell === null) || (cells.length === 1 && row.text.trim() === ""));
}

export const isComment = ({ text }: TextRow): boolean => /^"?(#|%[% ]|\/\/)/.test(text);

export const lineAfter = ({ line, span = 1 }: TextRow): number => line + span;

export const isFilled = (cell?: TextCell): cell is string => Boolean(cell?.trim());

export const filledCells = ({ cells }: TextRow): string[] => cells.filter(isFilled);

/** How many names a row would give as a header. A blank first cell counts, since pandas leaves its index unnamed. */
export const countNames = (row: TextRow): number => filledCells(row).length + Number(!isFilled(row.cells[0]));

/** The number of fields up to and including the last filled one. */
export const filledWidthOf = ({ cells }: TextRow): number => cells.findLastIndex(isFilled) + 1;

/** The most frequent number. A tie goes to the first. */
export function mostFrequent(values: number[]): number | undefined {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

export const usualFieldCount = (rows: TextRow[]): number | undefined =>
  mostFrequent(rows.map(({ cells }) => cells.length));
