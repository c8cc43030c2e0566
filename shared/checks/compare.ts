/**
 * SQL that compares a column with the values in a rule. The rule's value decides how the column is read, so that every
 * file format gives the same answer.
 */

import type { Field, ValueContext } from "../profile/field.ts";
import { asBoolean, asDecimal, asNumber, asStrictNumber, asText, asTime, isUntyped } from "../profile/values/read.ts";
import {
  fitsSpelling,
  ISO_DATE,
  ISO_MIXED,
  ISO_ZONED,
  isNumeric,
  isTemporal,
  numberSpellings,
  PLAIN_NUMBERS,
  STRICT_BOOLEAN,
} from "../profile/values/spellings.ts";
import { quoteText } from "../sql/quote.ts";
import { isNumberText } from "../util/numbers.ts";
import type { Literal } from "./types.ts";

/** The two sides of a comparison, as SQL. */
type Sides = [column: string, value: string];

const { strict } = numberSpellings(PLAIN_NUMBERS);

export const isStrictNumber = (text: string): boolean => fitsSpelling(text, strict.number);

/** The instant of ISO 8601 text, taken to be in UTC where it names no zone. */
export function isoInstant(text: string): Date | undefined {
  if (!fitsSpelling(text, ISO_MIXED)) return undefined;
  const day = text.slice(0, 10);
  const zone = fitsSpelling(text, ISO_ZONED) || text === day ? "" : "Z";
  // `Date` needs a T before the time, no space before the zone, and minutes in an offset.
  const standard = text
    .replace(/^(.{10}) /, "$1T")
    .replace(/ (UTC|GMT)$/, "Z")
    .replace(" ", "")
    .replace(/(:\d\d(?:\.\d+)?[+-]\d\d)$/, "$1:00");
  const instant = new Date(standard + zone);
  // `Date` would roll February 30 over into March.
  return instant.toJSON() && new Date(day).toJSON().startsWith(day) ? instant : undefined;
}

export const timestampSql = (instant: Date): string =>
  `timestamp '${instant.toISOString().replace("T", " ").slice(0, -1)}'`;

function numberSides(field: Field, digits: string, context: ValueContext): Sides {
  const number = asNumber(field, context);
  if (!/^-?\d{1,38}$/.test(digits)) return [number, `cast(${quoteText(digits)} as double)`];
  if (Number.isSafeInteger(Number(digits))) return [number, digits];
  // A double would round an integer this long.
  const exact = "decimal(38, 0)";
  return [
    `coalesce(${asDecimal(field, context, 0)}, try_cast(${number} as ${exact}))`,
    `cast('${digits}' as ${exact})`,
  ];
}

/** A date stands for its whole day, so a range that ends on it includes its evening. */
function timeSides(field: Field, text: string, instant: Date, context: ValueContext): Sides {
  if (fitsSpelling(text, ISO_DATE)) return [`cast(${asTime(field, context)} as date)`, `date '${text}'`];
  return [asTime(field, context, fitsSpelling(text, ISO_ZONED) ? "UTC" : context.timezone), timestampSql(instant)];
}

/** `bound` is a number, the digits of one, or an ISO 8601 date or time. */
export function comparedSides(field: Field, bound: string | number, context: ValueContext): Sides {
  const text = String(bound);
  const instant = isoInstant(text);
  return instant ? timeSides(field, text, instant, context) : numberSides(field, text, context);
}

/** A condition such as `column >= bound`. */
export const compare = (field: Field, operator: string, bound: string | number, context: ValueContext): string =>
  comparedSides(field, bound, context).join(` ${operator} `);

/** A stored NaN or infinity prints as `nan`, `inf` or `-inf`, however the rule spells it. */
function printedForm({ storedAs, type }: Field, text: string): string {
  const [, sign, word] = /^(?:(-)|\+)?\.?(nan|inf)(?:inity)?$/i.exec(text) ?? [];
  return word && storedAs && type === "number" ? `${sign ?? ""}${word.toLowerCase()}` : text;
}

/** `1.10` is a version or a code, unless the file or the contract says that the column holds numbers. */
const staysAsWritten = (field: Field, text: string): boolean =>
  isUntyped(field) && field.holds !== "numbers" && /\.\d*[1-9]0+$/.test(text);

function equalitySides(field: Field, value: Literal, amongBooleans: boolean, context: ValueContext): Sides {
  const text = printedForm(field, String(value));
  // In a mixed list such as `[false, N/A]`, `false` means that word, and not also `no`, `N` and `0`.
  if (typeof value === "boolean" && !amongBooleans && field.type !== "boolean") {
    return [`lower(${asText(field, context)})`, quoteText(text)];
  }
  if (typeof value === "boolean" || (field.type === "boolean" && fitsSpelling(text, STRICT_BOOLEAN))) {
    return [asBoolean(field, context), text.toLowerCase()];
  }
  const looksNumeric = isNumberText(text) && (fitsSpelling(text, strict.number) || /^-?[1-9]\d*$/.test(text));
  const readsAsNumber = isNumeric(field.type) && looksNumeric && !staysAsWritten(field, text);
  if (typeof value === "number" || readsAsNumber) return numberSides(field, text, context);
  const instant = isTemporal(field.type) && isoInstant(text);
  return instant ? timeSides(field, text, instant, context) : [asText(field, context), quoteText(text)];
}

/** A condition: the value is in the list. It is null where the value cannot be read as the type of any listed one. */
export function isOneOf(field: Field, values: Literal[], context: ValueContext): string {
  const byReading = new Map<string, string[]>();
  const allBooleans = values.every((value) => typeof value === "boolean");
  for (const value of values) {
    const [column, sql] = equalitySides(field, value, allBooleans, context);
    const listed = byReading.get(column) ?? [];
    listed.push(sql);
    byReading.set(column, listed);
  }
  const tests = [...byReading].map(([column, listed]) => `${column} in (${listed.join(", ")})`);
  return tests.length > 1 ? `coalesce(${tests.join(" or ")}, ${tests.join(", ")})` : tests.join();
}

/**
 * Conditions, never null: the value is one of these texts in another spelling, as `0.00` is
 * `0` and `TRUE` is `true`.
 */
function respellsOneOf(field: Field, texts: string[], context: ValueContext): string[] {
  const numbers = texts.filter(isStrictNumber).map((text) => `cast(${quoteText(text)} as double)`);
  const booleans = texts
    .filter((text) => fitsSpelling(text, STRICT_BOOLEAN))
    .map((text) => quoteText(text.toLowerCase()));
  const isAmong = (value: string, listed: string[]): string[] =>
    listed.length > 0 ? [`coalesce(${value} in (${listed.join(", ")}), false)`] : [];
  return [
    ...isAmong(asStrictNumber(field, context), numbers),
    ...isAmong(`lower(${asText(field, context)})`, booleans),
  ];
}

/** The opposite of `isOneOf`, except that it finds a forbidden value in any spelling, even in a column of text. */
export function isNoneOf(field: Field, values: Literal[], context: ValueContext): string {
  const listed = isOneOf(field, values, context);
  if (field.declared === "string") return `not coalesce(${listed}, false)`;
  const texts = values.filter((value) => typeof value === "string");
  const respelled = isUntyped(field) ? respellsOneOf(field, texts, context) : [];
  return `not (${[listed, ...respelled].join(" or ")})`;
}
