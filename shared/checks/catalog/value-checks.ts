/** The checks that judge one value at a time. */

import { count, datePattern, duration } from "../../model/schemas/values.ts";
import { asText, asTime, isOfType, readSpelled } from "../../profile/values/read.ts";
import { isTemporal, patternSpelling } from "../../profile/values/spellings.ts";
import { describeOutside } from "../bounds.ts";
import { compare, isNoneOf, isOneOf, timestampSql } from "../compare.ts";
import type { ValueCheck } from "../kinds/value.ts";
import type { Bounds } from "../types.ts";
import * as is from "./arguments.ts";

type Definition<Argument> = Omit<ValueCheck<Argument>, "kind" | "columns" | "dimension"> &
  Partial<Pick<ValueCheck, "dimension">>;

function valueCheck<Argument>(definition: Definition<Argument>): ValueCheck<Argument> {
  return { kind: "value", columns: { min: 1, max: Infinity }, dimension: "Validity", ...definition };
}

/** A check that the whole text matches `regex`, unless the rule gives a regular expression of its own. */
function patternCheck(
  name: string,
  column: string,
  description: string,
  regex: string,
): ValueCheck<string | undefined> {
  return valueCheck({
    summary: `The value is ${description}.`,
    argument: is.optional(is.regex),
    example: { column_name: column },
    passes(field, customRegex, context) {
      const text = asText(field, context);
      return customRegex ? context.dialect.contains(text, customRegex) : context.dialect.matches(text, regex);
    },
    fault: () => `that is not a valid ${name}`,
  });
}

function within<Bound>({ min, max }: Bounds<Bound>, test: (operator: string, bound: Bound) => string): string {
  const tests: string[] = [];
  if (min !== undefined) tests.push(test(">=", min));
  if (max !== undefined) tests.push(test("<=", max));
  return tests.join(" and ");
}

/** A message counts the allowed values, rather than listing them, when there are more than this. */
const MAX_VALUES_LISTED = 6;

/** The inside of a character class: spaces, control and format characters, and others that print as nothing. */
const INVISIBLE =
  String.raw`\p{Z}\p{Cc}\p{Cf}\x{34f}\x{115f}\x{1160}\x{17b4}\x{17b5}\x{180b}-\x{180f}\x{2800}\x{3164}` +
  String.raw`\x{fe00}-\x{fe0f}\x{ffa0}\x{e0100}-\x{e01ef}`;
const VISIBLE = `[^${INVISIBLE}]`;
/** A visible character beyond ASCII. U+FFFD is left out, since it marks a character that was lost in decoding. */
const NOT_ASCII = String.raw`[^\x00-\x7f${INVISIBLE}\x{fffd}]`;
const EMAIL_WORD = `(?:[\\w!#$%&'*+/=?^\`{|}~-]|${NOT_ASCII})+`;
const DOMAIN_LABEL = `(?:[A-Za-z0-9-]|${NOT_ASCII})+`;
const HEX = "[0-9A-Fa-f]";

const URL_PATTERN = patternCheck(
  "URL",
  "homepage",
  "an http, https or ftp URL with a host",
  `(?i:https?|ftps?)://(?:[^\\s/@]+@)?(?:${DOMAIN_LABEL}(?:\\.${DOMAIN_LABEL})*|\\[[0-9A-Fa-f:.]+\\])(?::\\d{1,5})?(?:[/?#]\\S*)?`,
);

export const VALUE_CHECKS: Record<string, ValueCheck> = {
  is_not_null: valueCheck({
    summary: "The value is not null. An empty string is not null.",
    dimension: "Completeness",
    argument: is.nothing,
    example: { column_name: "order_id" },
    judgesNulls: true,
    asks: "presence",
    passes: (field) => `${field.sql} is not null`,
    fault: () => "missing",
  }),
  column_exists: valueCheck({
    summary: "The file has the column, whatever its values.",
    dimension: "Completeness",
    argument: is.nothing,
    example: { column_name: "coupon" },
    judgesNulls: true,
    asks: "presence",
    passes: () => "true",
    fault: () => "absent",
  }),
  is_not_blank: valueCheck({
    summary: "The value is not null, empty, or only spaces and invisible characters of any script.",
    dimension: "Completeness",
    argument: is.nothing,
    example: { column_name: "name" },
    judgesNulls: true,
    passes: (field, _, context) => context.dialect.contains(asText(field, context), VISIBLE),
    fault: () => "missing or blank",
  }),
  is_type: valueCheck({
    summary: "The value has the type, without rounding: `7.0` is an integer and `7.5` is not.",
    argument: is.columnType,
    example: { column_name: "quantity", check_against_value: "integer" },
    asks: "type",
    checksType: true,
    passes: isOfType,
    fault: (type) => `that is not ${type === "integer" ? "an" : "a"} ${type}`,
  }),
  is_numeric: valueCheck({
    summary: "The value is a finite number.",
    argument: is.nothing,
    example: { column_name: "amount" },
    checksType: true,
    passes: (field, _, context) => isOfType(field, "number", context),
    fault: () => "that is not a number",
  }),
  date_format: valueCheck({
    summary: "The value is a real date in this Java pattern, or is stored as a date.",
    argument: datePattern,
    example: { column_name: "ordered_at", check_against_value: "yyyy-MM-dd HH:mm:ss" },
    passes: (field, pattern, context) =>
      field.storedAs && isTemporal(field.type)
        ? isOfType(field, patternSpelling(pattern).type, context)
        : `${readSpelled(field, patternSpelling(pattern), context)} is not null`,
    fault: (pattern) => `that is not a date in the form ${pattern}`,
  }),
  value_in_range: valueCheck({
    summary: "The number or date lies in the range, ends included. A bound that is a date stands for its whole day.",
    argument: is.range(is.bound),
    example: { column_name: "age", check_against_value: [18, 99] },
    parses: true,
    passes: (field, bounds, context) => within(bounds, (operator, bound) => compare(field, operator, bound, context)),
    fault: describeOutside,
  }),
  is_greater_than: valueCheck({
    summary: "The number or date is strictly greater.",
    argument: is.bound,
    example: { column_name: "amount", check_against_value: 0 },
    parses: true,
    passes: (field, bound, context) => compare(field, ">", bound, context),
    fault: (bound) => `not above ${bound}`,
  }),
  is_less_than: valueCheck({
    summary: "The number or date is strictly less.",
    argument: is.bound,
    example: { column_name: "born", check_against_value: "2010-01-01" },
    parses: true,
    passes: (field, bound, context) => compare(field, "<", bound, context),
    fault: (bound) => `not below ${bound}`,
  }),
  not_in_future: valueCheck({
    summary: "The date or time is not after the file's arrival, plus an optional allowance.",
    dimension: "Timeliness",
    argument: is.optional(duration),
    example: { column_name: "ordered_at", check_against_value: "5m" },
    parses: true,
    passes(field, allowance, context) {
      const latest = new Date(Date.parse(context.arrivedAt) + (allowance ?? 0));
      return `${asTime(field, context, "UTC")} <= ${timestampSql(latest)}`;
    },
    fault: () => "in the future",
  }),
  is_equal_to: valueCheck({
    summary: "The value equals the one given. Numbers compare as numbers, and text exactly.",
    dimension: "Consistency",
    argument: is.literal,
    example: { column_name: "currency", check_against_value: "EUR" },
    listsValues: true,
    passes: (field, value, context) => isOneOf(field, [value], context),
    fault: (value) => `other than ${value}`,
  }),
  value_in_list: valueCheck({
    summary: "The value equals one in the list.",
    argument: is.list,
    example: { column_name: "status", check_against_value: ["NEW", "PAID"] },
    listsValues: true,
    passes: isOneOf,
    fault: (values) =>
      values.length > MAX_VALUES_LISTED ? `outside the ${values.length} allowed values` : `not in ${values.join(", ")}`,
  }),
  not_in_list: valueCheck({
    summary: "The value equals none in the list.",
    argument: is.forbiddenList,
    example: { column_name: "city", check_against_value: ["unknown", "test"] },
    listsValues: true,
    passes: isNoneOf,
    fault: (values, mayBeText) =>
      mayBeText && values.every((value) => typeof value !== "string")
        ? "that is not of the forbidden values' type (a column of codes needs type: string), or is among them"
        : "among the forbidden values",
  }),
  length_equal: valueCheck({
    summary: "The text has exactly this many characters.",
    argument: count,
    example: { column_name: "zip", check_against_value: 5 },
    passes: (field, length, context) => `length(${asText(field, context)}) = ${length}`,
    fault: (length) => `of a length other than ${length}`,
  }),
  length_in_range: valueCheck({
    summary: "The number of characters lies in the range.",
    argument: is.range(count),
    example: { column_name: "name", check_against_value: [1, 80] },
    passes: (field, bounds, context) =>
      within(bounds, (operator, length) => `length(${asText(field, context)}) ${operator} ${length}`),
    fault: (bounds) => `of a length ${describeOutside(bounds)}`,
  }),
  matches_regex: valueCheck({
    summary: "The text contains a match for the regular expression.",
    argument: is.regex,
    example: { column_name: "sku", check_against_value: "^[A-Z]{3}-\\d{4}$" },
    passes: (field, regex, context) => context.dialect.contains(asText(field, context), regex),
    fault: (regex) => `that does not match ${regex}`,
  }),
  valid_email: patternCheck(
    "email address",
    "email",
    "an email address with a dotted domain",
    `${EMAIL_WORD}(?:\\.${EMAIL_WORD})*@(?:${DOMAIN_LABEL}\\.)+(?:[A-Za-z]|${NOT_ASCII})${DOMAIN_LABEL}`,
  ),
  valid_phone: patternCheck(
    "phone number",
    "phone",
    "a phone number: 7 to 15 digits, with an optional `+` and the usual separators",
    "\\+?\\(?\\d(?:\\)?[ .-]?\\(?\\d){6,14}",
  ),
  valid_pincode: patternCheck("PIN code", "pincode", "an Indian PIN code: six digits, the first not 0", "[1-9]\\d{5}"),
  valid_uuid: patternCheck(
    "UUID",
    "id",
    "a UUID with hyphens, in either case",
    `${HEX}{8}(?:-${HEX}{4}){3}-${HEX}{12}`,
  ),
  valid_url: {
    ...URL_PATTERN,
    passes(field, customRegex, context) {
      const matches = URL_PATTERN.passes(field, customRegex, context);
      if (customRegex) return matches;
      // This is a separate test because Trino 434 cannot repeat a class as large as that of all visible characters.
      return `${matches} and not ${context.dialect.contains(asText(field, context), `[${INVISIBLE}]`)}`;
    },
  } satisfies typeof URL_PATTERN,
};
