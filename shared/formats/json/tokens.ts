/** Steps over the tokens of JSON, in UTF-8. Nothing is decoded, so a number keeps its spelling. */
import type { Bytes } from "../columns/column.ts";
import { KIND } from "./fields.ts";

/**
 * A position in JSON. A zero byte follows the text, and no token may hold one, so no loop needs to look for the end.
 * A function that fails returns false or 0, and leaves `at` on the error.
 */
export interface Cursor extends Bytes {
  at: number;
  line: number;
  /** Set on passing a line end, which may be a bare CR. */
  crossedLine: boolean;
}

/** An enum, since the bundler puts its values in place, and turns a constant into a variable. */
export enum Byte {
  Tab = 9,
  LineFeed = 10,
  Return = 13,
  Space = 32,
  Quote = 34,
  Plus = 43,
  Comma = 44,
  Minus = 45,
  Point = 46,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  OpenList = 91,
  Backslash = 92,
  CloseList = 93,
  LetterE = 101,
  LetterU = 117,
  OpenObject = 123,
  CloseObject = 125,
}

const SHORT_ESCAPES = new Set(Buffer.from('"\\/bfnrt'));
const UNICODE_ESCAPE = /^u[\da-fA-F]{4}/;

/** Python writes NaN and Infinity bare. As text they fail a check for numbers, just as they do in CSV. */
const WORDS = Object.entries({
  null: KIND.null,
  true: KIND.boolean,
  false: KIND.boolean,
  NaN: KIND.number,
  Infinity: KIND.number,
  "-Infinity": KIND.number,
}).map(([word, kind]) => ({ word: Buffer.from(word), kind }));

/** Skips white space, and returns the next byte. */
export function peek(cursor: Cursor): number {
  const code = cursor.bytes[cursor.at] as number;
  return code > Byte.Space ? code : skipSpace(cursor);
}

function skipSpace(cursor: Cursor): number {
  for (; ; cursor.at++) {
    const code = cursor.bytes[cursor.at] as number;
    if (code === Byte.LineFeed) cursor.line++;
    if (code === Byte.LineFeed || code === Byte.Return) cursor.crossedLine = true;
    else if (code !== Byte.Space && code !== Byte.Tab) return code;
  }
}

export function accept(cursor: Cursor, code: number): boolean {
  if (peek(cursor) !== code) return false;
  cursor.at++;
  return true;
}

/** Where a string's plain text stops: at a quote, a backslash or a control character. It tests four bytes at once. */
export function endOfPlainText(words: DataView, from: number): number {
  for (let at = from; ; at += 4) {
    const word = words.getInt32(at, true);
    // The first turns a quote and the control characters into the bytes below 0x21, and the second a backslash into 0.
    const low = word ^ 0x02020202;
    const zero = word ^ 0x5c5c5c5c;
    // Subtracting sets the top bit of such a byte.
    const stops = (((low - 0x21212121) & ~low) | ((zero - 0x01010101) & ~zero)) & 0x80808080;
    if (stops !== 0) return at + ((31 - Math.clz32(stops & -stops)) >> 3);
  }
}

export function skipString(cursor: Cursor): boolean {
  const { bytes, words } = cursor;
  let at = endOfPlainText(words, cursor.at + 1);
  while (bytes[at] === Byte.Backslash && isEscape(bytes, at + 1)) at = endOfPlainText(words, at + 2);
  const isClosed = bytes[at] === Byte.Quote;
  cursor.at = isClosed ? at + 1 : at;
  return isClosed;
}

const isEscape = (bytes: Buffer, at: number): boolean =>
  SHORT_ESCAPES.has(bytes[at] as number) || UNICODE_ESCAPE.test(bytes.toString("latin1", at, at + 5));

const isDigit = (code: number): boolean => code >= Byte.Zero && code <= Byte.Nine;

function endOfDigits(bytes: Buffer, from: number): number {
  let at = from;
  while (isDigit(bytes[at] as number)) at++;
  return at;
}

/** Gives `from` if no number starts there. */
export function endOfNumber(bytes: Buffer, from: number): number {
  let at = bytes[from] === Byte.Minus ? from + 1 : from;
  if (!isDigit(bytes[at] as number)) return from;
  at = bytes[at] === Byte.Zero ? at + 1 : endOfDigits(bytes, at + 1);
  if (bytes[at] === Byte.Point && isDigit(bytes[at + 1] as number)) at = endOfDigits(bytes, at + 2);
  if (((bytes[at] as number) | 0x20) === Byte.LetterE) {
    const exponent = bytes[at + 1] === Byte.Plus || bytes[at + 1] === Byte.Minus ? at + 2 : at + 1;
    if (isDigit(bytes[exponent] as number)) at = endOfDigits(bytes, exponent);
  }
  return at;
}

/** Skips a number, a boolean or null, and returns its `KIND`. */
export function skipLiteral(cursor: Cursor): number {
  const { bytes, at } = cursor;
  cursor.at = endOfNumber(bytes, at);
  if (cursor.at > at) return KIND.number;
  for (const { word, kind } of WORDS) {
    let same = 0;
    while (same < word.length && bytes[at + same] === word[same]) same++;
    if (same < word.length) continue;
    cursor.at += same;
    return kind;
  }
  return 0;
}
