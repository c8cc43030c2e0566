import { countLineBreaks } from "../bytes/text.ts";
import type { Bytes } from "../columns/column.ts";
import type { JsonField } from "./fields.ts";
import { Byte } from "./tokens.ts";

/**
 * The bytes that lead up to a field's value, such as `, "id": ` or `{"id":`. Records repeat them, so the parser
 * compares them with a lead that it has read before, four bytes at a time, and need not read them again.
 */
export class Lead {
  readonly length: number;
  readonly lineFeeds: number;
  readonly crossesLine: boolean;
  private readonly words: number[] = [];
  /** The last four bytes, which may overlap `words`. No lead is shorter. */
  private readonly lastWord: number;

  constructor(
    readonly field: JsonField,
    bytes: Buffer,
  ) {
    const text = bytes.toString("latin1");
    this.length = bytes.length;
    this.lineFeeds = countLineBreaks(text);
    this.crossesLine = /[\r\n]/.test(text);
    for (let at = 0; at + 4 < bytes.length; at += 4) this.words.push(bytes.readInt32LE(at));
    this.lastWord = bytes.readInt32LE(bytes.length - 4);
  }

  /** Whether the lead stands at `at`, with no more white space after it. */
  standsAt(bytes: Bytes["bytes"], view: Bytes["words"], at: number): boolean {
    const { words } = this;
    for (let index = 0; index < words.length; index++) {
      if (view.getInt32(at + 4 * index, true) !== words[index]) return false;
    }
    const end = at + this.length;
    return view.getInt32(end - 4, true) === this.lastWord && (bytes[end] as number) > Byte.Space;
  }
}

export function hashOf(bytes: Buffer, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
  return hash;
}
