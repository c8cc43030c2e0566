/**
 * The usual types of a table's own fields go straight from a block's bytes into a column. That is several times faster
 * than the general way, in which the library decodes a value and DuckDB reads it from JSON.
 */
import { isUtf8 } from "node:buffer";
import type { Bytes, Column } from "../columns/column.ts";
import { UnreadableFile } from "../types.ts";

/** A position in a block. A function that meets damage throws a `RangeError`, or leaves `at` past `end`. */
export interface BlockCursor extends Bytes {
  at: number;
  end: number;
}

export interface DirectCopy {
  stored: Column["type"];
  copy(from: BlockCursor, to: Column, row: number): void;
  /** SQL for the value, if a cast of what is stored does not give it. */
  sql?(stored: string): string;
}

export const notUtf8 = (): Error =>
  new UnreadableFile("The Avro file cannot be read: a string holds bytes that are not UTF-8");

/** The upper 32 bits of the last integer that `readLow` read. */
let high = 0;

/** Reads a zig-zag integer of up to 64 bits, and returns its lower half. */
function readLow(from: BlockCursor): number {
  const { bytes } = from;
  let low = 0;
  let upper = 0;
  for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    if (shift > 63) throw new RangeError("The integer is too long");
    byte = bytes[from.at++] as number;
    const bits = byte & 0x7f;
    if (shift < 32) low |= bits << shift;
    if (shift >= 28) upper |= shift === 28 ? bits >> 4 : bits << (shift - 32);
  }
  const sign = -(low & 1);
  high = (upper >>> 1) ^ sign;
  return ((low >>> 1) | (upper << 31)) ^ sign;
}

/** Reads a length or a union's branch, which must be below `limit`. */
export function readCount(from: BlockCursor, limit: number): number {
  const count = readLow(from);
  if (high !== 0 || count < 0 || count >= limit) throw new RangeError("The count is out of range");
  return count;
}

const integer: DirectCopy = { stored: "INT64", copy: (from, to, row) => to.addWords(row, readLow(from), high) };

const double: DirectCopy = {
  stored: "DOUBLE",
  copy(from, to, row) {
    to.addWords(row, from.words.getInt32(from.at, true), from.words.getInt32(from.at + 4, true));
    from.at += 8;
  },
};

const boolean: DirectCopy = {
  stored: "INT64",
  copy: (from, to, row) => to.addWords(row, from.bytes[from.at++] as number, 0),
};

const string: DirectCopy = {
  stored: "BYTE_ARRAY",
  copy(from, to, row) {
    const end = readCount(from, from.end - from.at) + from.at;
    let bits = 0;
    for (let at = from.at; at < end; at++) bits |= from.bytes[at] as number;
    if (bits >= 0x80 && !isUtf8(from.bytes.subarray(from.at, end))) throw notUtf8();
    to.addBytes(row, from, from.at, end);
    from.at = end;
  },
};

export const DIRECT = { integer, double, boolean, string };

/** A count of days or smaller units since 1970, which is infinite beyond `limit`. */
export const directTime = (limit: bigint, toTime: (count: string) => string): DirectCopy => ({
  ...integer,
  sql: (count) =>
    `CASE WHEN ${count} > ${limit} THEN 'infinity' WHEN ${count} < -${limit} THEN '-infinity' ELSE ${toTime(count)} END`,
});

/** For a union of nulls and one other type, which is the branch `filled`. */
export function directOrNull(direct: DirectCopy, filled: number, branches: number): DirectCopy {
  const { copy } = direct;
  return {
    ...direct,
    copy(from, to, row) {
      if (readCount(from, branches) === filled) copy(from, to, row);
    },
  };
}
