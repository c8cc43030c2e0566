import { DAY } from "../../util/time.ts";
import { pastLimit } from "../limits.ts";
import { type Cell, DAY_ZERO, DateCell, NumberCell, type Sheet } from "./cells.ts";
import type { Workbook } from "./workbook.ts";
import { type Attributes, RichText, toPlainText, visit } from "./xml.ts";

const DAYS_TO_1904 = 1462;
/** Excel counts a 29 February 1900, which never was. */
const FALSE_LEAP_DAY = 60;
const BOOLEANS = new Map([
  ["0", "false"],
  ["1", "true"],
  ["false", "false"],
  ["true", "true"],
]);

/** Reads the area from A1 to the farthest cell that has a value. Throws if the sheet is corrupt. */
export function readSheet(xml: Buffer, workbook: Workbook, maxCells: number): Sheet {
  const rows: Sheet = [];
  const inline = new RichText();
  let [row, column, width] = [0, 0, 0];
  let cell: Attributes | undefined;
  let stored = "";
  let hasFormula = false;

  function moveTo(nextRow: number, nextColumn: number): void {
    // A cell that came twice would hide the other from the checks.
    if (!(nextRow > row || (nextRow === row && nextColumn > column))) throw new Error("The cells are out of order");
    row = nextRow;
    column = nextColumn;
  }

  function place(value: Cell): void {
    width = Math.max(width, column);
    if (row * width > maxCells) throw pastLimit("workbookCells");
    while (rows.length < row) rows.push([]);
    const cells = rows[row - 1] as Cell[];
    while (cells.length < column - 1) cells.push(null);
    cells.push(value);
  }

  visit(xml, {
    open(name, attributes) {
      if (name === "c") {
        cell = attributes();
        stored = "";
        hasFormula = false;
        if (cell.r === undefined) moveTo(row, column + 1);
        else moveTo(...placeOf(cell.r));
      } else if (name === "row") moveTo(Number(attributes().r ?? row + 1), 0);
      else if (name === "f") hasFormula = true;
      else inline.open(name);
    },
    close(name, text) {
      if (!cell) return;
      if (name === "v") stored = text;
      else if (name !== "c") inline.close(name, text);
      else {
        const value = inline.take() || cellOf(cell, stored, hasFormula, workbook);
        if (value) place(value);
        cell = undefined;
      }
    },
  });
  for (const cells of rows) while (cells.length < width) cells.push(null);
  return rows;
}

/** The row and column of a reference such as `AA7`, from 1. */
function placeOf(reference: string): [row: number, column: number] {
  let [at, column] = [0, 0];
  for (; reference.charCodeAt(at) >= 65; at++) column = 26 * column + (reference.charCodeAt(at) & 31);
  const row = Number(reference.slice(at));
  if (column === 0 || !Number.isInteger(row)) throw new Error("A cell has no valid place");
  return [row, column];
}

function cellOf(
  { t: type = "n", s: style }: Attributes,
  stored: string,
  hasFormula: boolean,
  workbook: Workbook,
): Cell {
  // Excel marks a formula whose result is empty text with `str`.
  if (stored === "") return hasFormula && type !== "str" ? "#UNCALCULATED" : null;
  const value = storedValue(
    type,
    stored,
    style !== undefined && workbook.isDateStyle[Number(style)] === true,
    workbook,
  );
  if (value === undefined) throw new Error("A cell's value does not fit its type");
  return value;
}

function storedValue(type: string, stored: string, isDate: boolean, { strings, from1904 }: Workbook): Cell | undefined {
  switch (type) {
    case "n":
      if (!isDate) return new NumberCell(toPlainText(stored));
      return new DateCell(DAY_ZERO + daysSinceZero(Number(stored), from1904) * DAY);
    case "s":
      return strings[Number(stored)];
    case "b":
      return BOOLEANS.get(stored);
    case "d":
      return new DateCell(parseIso(stored));
    case "str":
    case "inlineStr":
    case "e":
      return toPlainText(stored);
    default:
      return undefined;
  }
}

function daysSinceZero(serial: number, from1904: boolean): number {
  const isTimeOfDay = serial >= 0 && serial < 1;
  if (isTimeOfDay) return serial;
  if (from1904) return serial + DAYS_TO_1904;
  return serial > 0 && serial < FALSE_LEAP_DAY ? serial + 1 : serial;
}

/** A time with no zone is kept as it is written, whatever the machine's zone. */
function parseIso(text: string): number {
  const dated = /^T?\d\d:/.test(text) ? `1899-12-30T${text.replace("T", "")}` : text;
  return Date.parse(/T[\d:.]+$/.test(dated) ? `${dated}Z` : dated);
}
