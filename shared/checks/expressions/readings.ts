/** The SQL that reads a column for each kind of `Use` in a user's expression. */

import type { ProfiledField, ValueContext } from "../../profile/field.ts";
import { asBoolean, asNumber, asStrictNumber, asText, asTime, asType } from "../../profile/values/read.ts";
import {
  fitsSpelling,
  isNumeric,
  isTemporal,
  LOOSE_BOOLEAN,
  STRICT_BOOLEAN,
  TRUE_WORDS,
} from "../../profile/values/spellings.ts";
import { allOf, anyOf, when } from "../../sql/conditions.ts";
import { quoteText } from "../../sql/quote.ts";
import { isStrictNumber } from "../compare.ts";
import { hasNoValues, likelyType, SORTABLE_FORMS, type Use, type ValueType } from "./sql-uses.ts";

export interface ValueReading {
  sql: string;
  /** A condition, never null, that finds the values that cannot be read this way; and what was expected, in words. */
  unreadable?: { sql: string; expected: string };
}

/** A column as its type, which is how SQL written by users sees it. */
export function typedValue(field: ProfiledField, context: ValueContext): string {
  return field.storedAs || field.ambiguous ? field.sql : asType(field, field.type, context);
}

function parsedReading(field: ProfiledField, sql: string, expected: string): ValueReading {
  return { sql, unreadable: { sql: `(${field.sql} is not null and ${sql} is null)`, expected } };
}

function numberReading(field: ProfiledField, context: ValueContext): ValueReading {
  // SQL ranks NaN above every number, so it must count as unreadable.
  const isAllNumbers = isNumeric(field.type) && !field.hasNonFinite;
  if (!isAllNumbers) return parsedReading(field, asNumber(field, context), "a number");
  return { sql: field.storedAs === "FLOAT" ? asNumber(field, context) : typedValue(field, context) };
}

function timeReading(field: ProfiledField, context: ValueContext): ValueReading {
  const time = asTime(field, context);
  if (isTemporal(field.type)) return { sql: typedValue(field, context) };
  const isDay = (field.declared ?? field.spelling?.type) === "date";
  return parsedReading(field, isDay ? `cast(${time} as date)` : time, "a date");
}

function typedReading(field: ProfiledField, type: ValueType, context: ValueContext): ValueReading {
  if (hasNoValues(field)) return { sql: "null" };
  if (type === "time") return timeReading(field, context);
  if (field.type === "boolean") return { sql: typedValue(field, context) };
  const isBoolean = type === "boolean" || likelyType(field) === "boolean";
  return isBoolean ? parsedReading(field, asBoolean(field, context), "a boolean") : numberReading(field, context);
}

/** As text, `$10` sorts before `$9`. So text with digits is readable only if all its peers share a form that sorts. */
function sortedText(
  field: ProfiledField,
  peers: ProfiledField[],
  form: string | undefined,
  context: ValueContext,
): ValueReading {
  const { dialect } = context;
  const sql = asText(field, context);
  const allHave = (regex: string): string =>
    allOf(peers.map((peer) => `coalesce(${dialect.matches(asText(peer, context), regex)}, true)`));
  const hasDigits = `coalesce(${dialect.contains(sql, "\\d")}, false)`;
  const unsortable = form ? `not ${allHave(form)}` : `(${hasDigits} and not ${anyOf(SORTABLE_FORMS.map(allHave))})`;
  return { sql, unreadable: { sql: unsortable, expected: "a number or a date" } };
}

/** The column's text, except that a value which equals one of `literals` is spelled as that one is. */
function respelled(text: string, value: string, literals: { text: string; value: string }[]): string {
  if (literals.length === 0) return text;
  const [texts, values] = [literals.map((one) => quoteText(one.text)), literals.map((one) => one.value)];
  const cases = values.map((one, index) => `when ${one} then ${texts[index]}`).join(" ");
  // The first two tests keep a long list from parsing each value once for every literal.
  return `case when ${text} in (${texts.join(", ")}) then ${text}
    when ${value} in (${values.join(", ")}) then (case ${value} ${cases} end) else ${text} end`;
}

/** For equality with quoted literals. `0.00` equals `'0'`, even if other rows of the column hold words. */
function matchedText(field: ProfiledField, texts: string[], context: ValueContext): ValueReading {
  const columnText = asText(field, context);
  if (likelyType(field) !== "boolean") {
    const numbers = texts.filter(isStrictNumber).map((text) => ({ text, value: `cast(${quoteText(text)} as double)` }));
    const number = isNumeric(field.type) ? asNumber(field, context) : asStrictNumber(field, context);
    return { sql: respelled(columnText, number, numbers) };
  }
  const flags = texts
    .filter((text) => fitsSpelling(text, LOOSE_BOOLEAN))
    .map((text) => ({ text, value: String(TRUE_WORDS.includes(text.toLowerCase())) }));
  const { sql: flag, unreadable } = typedReading(field, "boolean", context);
  const asksOnlyBooleans = texts.every((text) => fitsSpelling(text, STRICT_BOOLEAN));
  return { sql: respelled(columnText, flag, flags), unreadable: asksOnlyBooleans ? unreadable : undefined };
}

/** Gives each value of the type one standard spelling, and leaves any other value as it is. */
function mixedText(field: ProfiledField, type: ValueType, context: ValueContext): ValueReading {
  const { dialect } = context;
  const text = asText(field, context);
  const spell: Record<ValueType, () => string> = {
    // Adding zero turns -0 into 0.
    number: () => `cast(${asStrictNumber(field, context)} + 0 as varchar)`,
    time: () => dialect.toText(`cast(${asTime(field, context)} as timestamp)`, "TIMESTAMP"),
    boolean: () => when(dialect.matches(text, STRICT_BOOLEAN.regex), `lower(${text})`),
  };
  return { sql: `coalesce(${spell[type]()}, ${text})` };
}

/** A cast to a float accepts `nan` and `inf`, which are not numbers to Weir. */
function floatCastReadings(field: ProfiledField, context: ValueContext): ValueReading[] {
  const text = asText(field, context);
  const cast = `try_cast(${text} as double)`;
  const notFinite = `(${cast} is not null and ${context.dialect.storedNumber(cast, "DOUBLE")} is null)`;
  const asWritten = { sql: text, unreadable: { sql: notFinite, expected: "a number" } };
  return likelyType(field) === "number" ? [asWritten, numberReading(field, context)] : [asWritten];
}

function valueReadings(field: ProfiledField, use: Use, context: ValueContext): ValueReading[] {
  const text = { sql: asText(field, context) };
  const likely = likelyType(field);
  if (use.as === "number" || use.as === "time" || use.as === "boolean") return [typedReading(field, use.as, context)];
  // The text that a list or a map prints as is not in the file, so it is never offered.
  if (field.type === "list" || field.type === "map") return [{ sql: field.sql }];
  if (use.as === "text" || (field.ambiguous && !field.declared)) return [text];
  if (hasNoValues(field)) return [{ sql: "null" }, text];
  if (use.as === "sorted text") return [sortedText(field, use.peers, use.form, context)];
  if (use.as === "one of") return [matchedText(field, use.texts, context)];
  if (use.as === "mixed") return [mixedText(field, use.type, context)];
  if (use.as === "stored") return [{ sql: field.sql }];
  if (use.as === "float cast" && field.type === "string") return floatCastReadings(field, context);
  if (!likely) return field.storedAs ? [{ sql: field.sql }, text] : [text];
  const typed = typedReading(field, likely, context);
  return field.type === "string" && !field.declared ? [text, typed] : [typed, text];
}

/** One reading, or two where the use leaves the type open: the likelier first. Throws `Unevaluable`. */
export function readingsOf(field: ProfiledField, use: Use, context: ValueContext): ValueReading[] {
  const { shape } = field;
  // An object where a value belongs has no text, but it is there.
  const present = shape ? when(`${shape} is not null or ${field.sql} is not null`, "true") : field.sql;
  const readings = use.as === "presence" ? [{ sql: present }] : valueReadings(field, use, context);
  if (!shape) return readings;
  const misshapen = use.as === "presence" ? `coalesce(${shape} = 'outside', false)` : `${shape} is not null`;
  return readings.map(({ sql, unreadable }: ValueReading) => ({
    sql,
    unreadable: { sql: anyOf([misshapen, unreadable?.sql ?? "false"]), expected: unreadable?.expected ?? "one value" },
  }));
}
