/**
 * Reads numbers that are written for people, such as `€245,000.00`, `33,31 %` or `(45.10)`, so that the monitors can
 * watch them. A column's type never depends on this: `spellings.ts` accepts only what the contract describes.
 */

export const DECIMAL_MARKS = [".", ","] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

/** Thousands come in threes, or as in India: 12,34,567. */
const DIGITS: Record<DecimalMark, RegExp> = {
  ".": /^(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?$/,
  ",": /^(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d+)?$/,
};
const NOT_DIGIT_OR_MARK: Record<DecimalMark, RegExp> = { ".": /[^\d.]/g, ",": /[^\d,]/g };

/** What comes before the first digit, the digits with their marks, and what comes after the last. */
const PARTS = /^(\D{0,8})(\d(?:[\d.,'’\s]{0,30}\d)?)(\D{0,8})$/;
const SIGNS_AND_SPACES = /[-−+()\s]/g;
const NEGATIVE = /[-−(]/;
/** A percent sign, a currency sign such as `€` or `US$`, or a currency's usual short name. */
const UNIT = /^(?:%|[A-Z]{0,2}\p{Sc}|(?:kr|Kr|Rs|Rp|Fr)\.?|RM|zł|Kč|Ft|lei|円|元|원)?$/u;
/** A letter joined to digits by a hyphen, as in `PHP-1042`, makes a reference. */
const REFERENCE_PREFIX = /\p{L}-$/u;

let currencyCodes: Set<string> | undefined;

function isUnit(text: string): boolean {
  if (UNIT.test(text)) return true;
  if (!/^[A-Z]{3}$/.test(text)) return false;
  currencyCodes ??= new Set(Intl.supportedValuesOf("currency"));
  return currencyCodes.has(text);
}

/** Digits that name something: they have a leading zero, a dialling prefix, or more places than a number holds. */
export const isDigitCode = (text: string): boolean => /^(?:0\d+|\+\d{7,}|\d{16,})$/.test(text);

/** Undefined if the text is not a number with this decimal mark. */
export function readWrittenNumber(text: string, mark: DecimalMark): number | undefined {
  const parts = PARTS.exec(text.trim());
  if (!parts) return undefined;
  const [, before = "", digits = "", after = ""] = parts;
  if (!DIGITS[mark].test(digits) || isDigitCode(text) || REFERENCE_PREFIX.test(before)) return undefined;
  const around = before + after;
  if (!isUnit(around.replace(SIGNS_AND_SPACES, ""))) return undefined;
  const size = Number(digits.replace(NOT_DIGIT_OR_MARK[mark], "").replace(",", "."));
  return NEGATIVE.test(around) ? -size : size;
}
