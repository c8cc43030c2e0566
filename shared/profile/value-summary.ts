/** Summarises a sample of one column's values, without keeping any of them. */
import { roundToDigits } from "../util/numbers.ts";
import type { MeasuredColumn } from "./field.ts";
import { isPlaceholder } from "./values/placeholders.ts";
import { DECIMAL_MARKS, type DecimalMark, isDigitCode, readWrittenNumber } from "./values/written-numbers.ts";

/** What a text value can contain. None may depend on which digits it has, or how many in a row. */
const TEXT_TRAITS = {
  upper: /\p{Lu}/u,
  lower: /\p{Ll}/u,
  digit: /\d/,
  symbol: /[^\p{L}\p{M}\p{N}\s]/u,
  padded: /^\s|\s$/,
  // The replacement character, a control code, or UTF-8 that was decoded as a one-byte encoding.
  garbled: /\uFFFD|[^\P{Cc}\t\n\r]|[\u00C2\u00C3][\u0080-\u00BF]|\u00E2\u20AC/u,
};

const NUMBER_TRAITS = {
  zero: (value: number) => value === 0,
  negative: (value: number) => value < 0,
  fraction: (value: number) => !Number.isInteger(value),
};

const PERIOD_WORD = String.raw`(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|spring|summer|autumn|fall|winter|q[1-4]|w\d\d)`;
const YEAR = String.raw`(?:fy ?\d\d|(?:fy ?)?(?:19|20)\d\d)`;
/** Such as `March`, `Jan-27`, `2027Q1`, `2027-01`, `01` and `FY27`. */
const PERIOD = new RegExp(
  `^(?:(?:${YEAR}[ /._-]?)?(?:${PERIOD_WORD}|0[1-9]|1[0-2])(?:[ /._-](?:${YEAR}|\\d\\d))?|${YEAR})$`,
  "i",
);

export type Trait = keyof typeof TEXT_TRAITS | keyof typeof NUMBER_TRAITS | "true" | "common" | "placeholder";

interface SketchedValue {
  /** A keyed hash of `VALUE_HASH_LENGTH` characters. */
  hash: string;
  /** Between 0 and 1, and the same for the same value in every file. */
  rank: number;
  share: number;
}

/** The most frequent values, and every one whose rank is below `reach`. */
export interface Sketch {
  values: SketchedValue[];
  reach: number;
}

export interface ValueSummary {
  /** How many values were sampled, nulls left out. */
  values: number;
  /** The share of those values that have each trait. `common` is the share of the most frequent value. */
  shares: Partial<Record<Trait, number>>;
  /** The geometric mean of the absolute values of the numbers other than zero. */
  magnitude?: number;
  /** The mean length of text. */
  length?: number;
  /** Whether every text value names a month, weekday, quarter or other period. */
  namesPeriod?: boolean;
  /** Of the text values. */
  sketch?: Sketch;
  /** Of the text values with each run of digits replaced by one 0. Absent if none has a digit. */
  patterns?: Sketch;
  /** Text read as numbers, under each decimal mark that fits at least half of the values. */
  asNumbers?: Partial<Record<DecimalMark, ValueSummary>>;
}

export const VALUE_HASH_LENGTH = 4;
const FREQUENT_VALUES = 4;
const MIN_NUMBER_SHARE = 0.5;
/** With this many distinct values, their mean does not reveal any of them. */
const MIN_VALUES_TO_HIDE = 10;

interface SketchOptions {
  sketchSize: number;
  digest(text: string): string;
}

export function summarizeValues(
  cells: (string | null)[],
  column: MeasuredColumn,
  options: SketchOptions,
): ValueSummary | null {
  const texts = cells.filter((cell): cell is string => cell !== null && cell !== "");
  if (texts.length === 0) return null;
  if (column.type === "string") return summarizeText(texts, column.masked, options);
  if (column.type === "boolean") return summarizeBooleans(texts);
  const numbers = texts.map(Number).filter(Number.isFinite);
  return numbers.length > 0 ? summarizeNumbers(countEach(numbers), column.masked) : null;
}

function summarizeBooleans(texts: string[]): ValueSummary {
  const counts = countEach(texts);
  const share = (pattern: RegExp): number => sumOver(counts, (text) => pattern.test(text)) / texts.length;
  const shares = { true: share(/^[ty1]/i), upper: share(TEXT_TRAITS.upper), lower: share(TEXT_TRAITS.lower) };
  return { values: texts.length, shares };
}

function summarizeNumbers(counts: Map<number, number>, masked: MeasuredColumn["masked"]): ValueSummary {
  const size = sumOver(counts, () => 1);
  const shares: ValueSummary["shares"] = { common: Math.max(...counts.values()) / size };
  for (const [trait, has] of Object.entries(NUMBER_TRAITS)) {
    shares[trait as Trait] = sumOver(counts, has) / size;
  }
  const nonZero = sumOver(counts, (value) => value !== 0);
  const logs = sumOver(counts, (value) => (value === 0 ? 0 : Math.log(Math.abs(value))));
  const magnitude = nonZero > 0 ? Math.exp(logs / nonZero) : undefined;
  if (!masked) return { values: size, shares, magnitude };
  // Two digits of the mean of many different values reveal none of them, and still show a change of unit.
  const hidesValues = masked !== "declared" && counts.size >= MIN_VALUES_TO_HIDE && (shares.common ?? 1) <= 0.5;
  return { values: size, shares, magnitude: hidesValues && magnitude ? roundToDigits(magnitude, 2) : undefined };
}

function summarizeText(texts: string[], masked: MeasuredColumn["masked"], options: SketchOptions): ValueSummary {
  const counts = countEach(texts);
  const shares: ValueSummary["shares"] = { common: Math.max(...counts.values()) / texts.length };
  // Thousands of ids or codes have only a few patterns, so those are tested in their place.
  const patterns = regroup(counts, (text) => text.replace(/\d+/g, "0"));
  for (const [trait, regex] of Object.entries(TEXT_TRAITS)) {
    shares[trait as Trait] = sumOver(patterns, (pattern) => regex.test(pattern)) / texts.length;
  }
  shares.placeholder = [...patterns.keys()].some(isPlaceholder) ? sumOver(counts, isPlaceholder) / texts.length : 0;
  const length = sumOver(counts, (text) => text.length) / texts.length;
  const namesPeriod = [...counts.keys()].every((text) => PERIOD.test(text));
  const summary = { values: texts.length, shares, length, namesPeriod, sketch: sketch(counts, texts.length, options) };
  if (!shares.digit) return summary;
  return {
    ...summary,
    patterns: sketch(patterns, texts.length, { ...options, sketchSize: Math.ceil(options.sketchSize / 2) }),
    asNumbers: shares.digit >= MIN_NUMBER_SHARE ? summarizeAsNumbers(counts, texts.length, masked) : undefined,
  };
}

function summarizeAsNumbers(
  counts: Map<string, number>,
  size: number,
  masked: MeasuredColumn["masked"],
): ValueSummary["asNumbers"] {
  // Among postcodes such as 02134, the ones without a leading zero are codes too.
  const codes = sumOver(counts, isDigitCode);
  if (codes > 0 && codes >= sumOver(counts, (text) => /\d[.,]\d/.test(text))) return undefined;
  let summaries: ValueSummary["asNumbers"];
  for (const mark of DECIMAL_MARKS) {
    const numbers = regroup(counts, (text) => readWrittenNumber(text, mark));
    if (sumOver(numbers, () => 1) < MIN_NUMBER_SHARE * size) continue;
    summaries = { ...summaries, [mark]: summarizeNumbers(numbers, masked) };
  }
  return summaries;
}

/** A bottom-k sketch: every file keeps its lowest-ranked values, so small sketches of different files overlap. */
function sketch(counts: Map<string, number>, size: number, { sketchSize, digest }: SketchOptions): Sketch {
  const all = Array.from(counts, ([text, count]) => ({ text, count, rank: rankOf(text) }));
  const reach = new Float64Array(all.map(({ rank }) => rank)).sort()[sketchSize] ?? 1;
  const lowest = all.filter(({ rank }) => rank <= reach).sort((a, b) => a.rank - b.rank);
  const frequent = all.filter(({ count }) => count > 1).sort((a, b) => b.count - a.count || a.rank - b.rank);
  const kept = new Set([...lowest.slice(0, sketchSize), ...frequent.slice(0, FREQUENT_VALUES)]);
  const values = [...kept].map(({ text, count, rank }) => ({
    hash: digest(text).slice(0, VALUE_HASH_LENGTH),
    rank,
    share: count / size,
  }));
  return { values, reach };
}

/** FNV-1a with a final mix. It only picks values, so it needs no key, which would cost ten times as much. */
function rankOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return ((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32;
}

function countEach<Value>(values: Value[]): Map<Value, number> {
  const counts = new Map<Value, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** The counts of what the texts convert to, leaving out those that convert to nothing. */
function regroup<Value>(counts: Map<string, number>, convert: (text: string) => Value | undefined): Map<Value, number> {
  const converted = new Map<Value, number>();
  counts.forEach((count, text) => {
    const value = convert(text);
    if (value !== undefined) converted.set(value, (converted.get(value) ?? 0) + count);
  });
  return converted;
}

/** Adds up a measure over all the values, taking it once for each distinct one. */
function sumOver<Value>(counts: Map<Value, number>, measure: (value: Value) => number | boolean): number {
  let sum = 0;
  counts.forEach((count, value) => {
    sum += count * Number(measure(value));
  });
  return sum;
}
