/** Selects and converts the cells that people see in samples of failed rows. Personal values are masked. */
import type { Cell, ColumnType } from "../model/profile.ts";
import type { Field, MeasuredColumn, ValueContext } from "./field.ts";
import { isPersonalValue } from "./personal/detect.ts";
import { asText, unconvertedTime } from "./values/read.ts";
import { fitsSpelling, isNumeric, isTemporal, numberSpellings, PLAIN_NUMBERS } from "./values/spellings.ts";

export const MASK = "***";
const MAX_CELL_LENGTH = 200;
const NUMBER = numberSpellings(PLAIN_NUMBERS).strict.number;

/** Converts a timestamp that SQL cast to text into ISO 8601. */
export function toIsoText(value: unknown, type: ColumnType, utc: boolean): string {
  const [day = "", time = "00:00:00"] = String(value).split(" ");
  return type === "date" ? day : `${day}T${time.replace(/\.0+$|(\.\d*[1-9])0+$/, "$1")}${utc ? "Z" : ""}`;
}

export const maskedSql = ({ sql }: Field): string => `case when ${sql} is not null then '${MASK}' end`;

/** SQL that masks the field in the rows that meet `condition`, and gives `value` in the others. */
export const maskedWhere = (condition: string | undefined, field: Field, value: string): string =>
  condition ? `case when ${condition} then ${maskedSql(field)} else ${value} end` : value;

/** The SQL for a cell in a sample. A `pii` value is masked before it leaves the engine. */
export function sampleCellSql(field: Field, context: ValueContext): string {
  if (field.pii) return maskedSql(field);
  const isStoredTime = field.storedAs && isTemporal(field.type);
  const text = isStoredTime ? `cast(${unconvertedTime(field, context).sql} as varchar)` : asText(field, context);
  return maskedWhere(field.mayHoldPii, field, `substr(${text}, 1, ${MAX_CELL_LENGTH + 1})`);
}

/** Whether single cells that look personal are masked, in a column that is not masked as a whole. */
export const masksSingleCells = ({ profile }: { profile?: MeasuredColumn }): boolean =>
  profile?.type === "string" && !profile.isExempt;

function toCell(field: Field & { profile?: MeasuredColumn }, value: unknown, context: ValueContext): Cell {
  if (value === null || value === undefined) return null;
  const text = String(value);
  if (field.pii || (masksSingleCells(field) && isPersonalValue(text))) return MASK;
  if (field.storedAs && isTemporal(field.type)) return toIsoText(text, field.type, unconvertedTime(field, context).utc);
  if (field.type === "boolean" && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  const isPlainNumber = isNumeric(field.type) && field.numbers.decimal === "." && fitsSpelling(text, NUMBER);
  if (isPlainNumber && Number.isFinite(Number(text))) return Number(text);
  return text.length > MAX_CELL_LENGTH ? `${[...text].slice(0, MAX_CELL_LENGTH).join("")}…` : text;
}

export const selectSampleCells = (fields: Field[], context: ValueContext): string[] =>
  fields.map((field, index) => `${sampleCellSql(field, context)} as s${index}`);

/** Converts a row of that select list into cells, by column name. */
export const toSampleRow = (
  fields: Field[],
  row: Record<string, unknown>,
  context: ValueContext,
): Record<string, Cell> =>
  Object.fromEntries(fields.map((field, index) => [field.name, toCell(field, row[`s${index}`], context)]));
