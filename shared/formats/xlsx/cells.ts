import { DAY } from "../../util/time.ts";
import type { TextRow } from "../rows/rows.ts";

/** Excel keeps a time of day as a fraction of its day zero. */
export const DAY_ZERO = Date.UTC(1899, 11, 30);

/** An integer, or a decimal that is too short to be written any shorter. */
const IN_FINAL_FORM = /^-?(?:\d+|(?=.{1,15}$)(?:[1-9]\d*\.|0\.(?!0{6}))\d*[1-9])$/;

/** A number, kept apart from text that looks like one. */
export class NumberCell {
  readonly digits: string;

  /** Excel stores 19.99 as 19.989999999999998, so decimals are shortened. Integers keep all their digits. */
  constructor(stored: string) {
    this.digits = IN_FINAL_FORM.test(stored) || !Number.isFinite(Number(stored)) ? stored : String(Number(stored));
  }
}

export class DateCell {
  /** In whole milliseconds. NaN if it is no date. */
  readonly instant: number;

  constructor(instant: number) {
    const whole = Math.round(instant);
    // A fraction of a day that was written with few digits can leave a whole second a millisecond short.
    this.instant = new Date(whole + Number((whole + 1) % 1000 === 0)).getTime();
  }
}

export type Cell = string | NumberCell | DateCell | null;
export type Sheet = Cell[][];

export const isNumberCell = (cell?: Cell): cell is NumberCell => cell instanceof NumberCell;

/** A sheet as rows of text. A column's dates are ISO 8601, with a time if any of them has one. */
export function toRows(sheet: Sheet): TextRow[] {
  const isTimed = (sheet[0] ?? []).map((_, column) =>
    sheet.some((cells) => {
      const cell = cells[column];
      return cell instanceof DateCell && cell.instant % DAY !== 0;
    }),
  );
  const writeDate = dateWriter();
  const toText = (cell: Cell, column: number): string | null => {
    if (cell === null || typeof cell === "string") return cell;
    return cell instanceof NumberCell ? cell.digits : writeDate(cell.instant, isTimed[column] === true);
  };
  return sheet.map((cells, index) => new SheetRow(cells.map(toText), index + 1));
}

class SheetRow implements TextRow {
  constructor(
    readonly cells: TextRow["cells"],
    readonly line: number,
  ) {}

  /** Few rows are asked for it. */
  get text(): string {
    return this.cells.slice(0, this.cells.findLastIndex(Boolean) + 1).join(",");
  }
}

/** `toISOString` is slow, and days recur. */
function dateWriter(): (instant: number, withTime: boolean) => string {
  const days = new Map<number, string>();
  const padded = (value: number, length = 2): string => String(Math.floor(value)).padStart(length, "0");
  return (instant, withTime) => {
    if (Number.isNaN(instant)) return "#VALUE!";
    const day = Math.floor(instant / DAY) * DAY;
    const date = days.get(day) ?? new Date(day).toISOString().replace(/T.*/, "");
    days.set(day, date);
    if (!withTime && day !== DAY_ZERO) return date;
    const [ms, seconds] = [(instant - day) % 1000, (instant - day) / 1000];
    const time = `${padded(seconds / 3600)}:${padded((seconds / 60) % 60)}:${padded(seconds % 60)}${ms ? `.${padded(ms, 3)}` : ""}`;
    return day === DAY_ZERO ? time : `${date} ${time}`;
  };
}
