import { allocate, type Bytes, SLACK } from "../columns/column.ts";
import { KIND } from "./fields.ts";
import { Byte } from "./tokens.ts";

/** The letter that follows a backslash, for each byte that must be escaped and can stand in valid JSON. */
const ESCAPES = new Uint8Array(256);
for (const character of '"\\\t\n\r') ESCAPES[character.charCodeAt(0)] = JSON.stringify(character).charCodeAt(2);

/** Writes a list's cell: a JSON array in which each item is a string or null, so that DuckDB respells none. */
export class ListCell {
  text: Bytes = allocate(0);
  private size = 0;

  begin(): this {
    this.text.bytes[0] = Byte.OpenList;
    this.size = 1;
    return this;
  }

  /** Adds the item of this `KIND` that lies between `start` and `end`. */
  add(source: Buffer, start: number, end: number, kind: number): void {
    const bytes = this.reserve(2 * (end - start) + ',""'.length);
    let at = this.size;
    if (at > 1) bytes[at++] = Byte.Comma;
    if (kind === KIND.string || kind === KIND.null) {
      const first = at;
      let hasCodePoint = false;
      for (let from = start; from < end; from++) {
        hasCodePoint ||= source[from] === Byte.Backslash && source[from + 1] === Byte.LetterU;
        bytes[at++] = source[from] as number;
      }
      // Half of a surrogate pair is valid JSON that DuckDB refuses.
      if (hasCodePoint) at = first + bytes.write(wellFormed(source.toString("utf8", start, end)), first);
    } else {
      bytes[at++] = Byte.Quote;
      for (let from = start; from < end; from++) {
        const code = source[from] as number;
        const letter = ESCAPES[code] as number;
        if (letter !== 0) bytes[at++] = Byte.Backslash;
        bytes[at++] = letter === 0 ? code : letter;
      }
      bytes[at++] = Byte.Quote;
    }
    this.size = at;
  }

  /** Returns the length of `text`. */
  end(): number {
    this.reserve(1)[this.size] = Byte.CloseList;
    return this.size + 1;
  }

  private reserve(more: number): Buffer {
    const { bytes } = this.text;
    if (this.size + more + SLACK <= bytes.length) return bytes;
    this.text = allocate(2 * (this.size + more));
    bytes.copy(this.text.bytes, 0, 0, this.size);
    return this.text.bytes;
  }
}

const wellFormed = (json: string): string => JSON.stringify(JSON.parse(json).toWellFormed());
