/** Bytes that can also be read four at a time. At least `SLACK` more follow the last one that is in use. */
export interface Bytes {
  bytes: Buffer;
  words: DataView;
}

export const SLACK = 8;

export function allocate(size: number): Bytes {
  const bytes = Buffer.allocUnsafeSlow(size + SLACK);
  return { bytes, words: new DataView(bytes.buffer) };
}

const LENGTH_BYTES = 4;
const UTF8_BYTES_PER_UNIT = 3;
/** Below this, a loop copies faster than a call into Node does. */
const LONG_VALUE_BYTES = 128;

/** The cells of one column, laid out as a page of Parquet is. A row that is given no value is null. */
export class Column {
  /** Text, unless a type of eight bytes is set. */
  type: "BYTE_ARRAY" | "INT64" | "DOUBLE" = "BYTE_ARRAY";
  /** Text is its length and then its UTF-8. */
  private values = allocate(0);
  private capacity = 0;
  /** Holds the values that were last taken. */
  private spare = allocate(0);
  /** The bytes of its values. */
  size = 0;
  /** The last row that was given a value, and `size` before that. */
  private lastRow = -1;
  private sizeBefore = 0;
  /** A bit for each row, set if it has no value. Only the rows up to `lastRow` are marked. */
  private nulls = new Uint8Array(0);

  /** Gives a row its value, from valid UTF-8. Rows must come in order, and a second value replaces the first. */
  addBytes(row: number, source: Bytes, start: number, end: number): void {
    const length = end - start;
    const at = this.begin(row, length);
    const { bytes, words } = this.values;
    words.setInt32(at - LENGTH_BYTES, length, true);
    this.size = at + length;
    if (length > LONG_VALUE_BYTES) source.bytes.copy(bytes, at, start, end);
    else
      for (let done = 0; done < length; done += 4)
        words.setInt32(at + done, source.words.getInt32(start + done, true), true);
  }

  addText(row: number, text: string): void {
    const at = this.begin(row, UTF8_BYTES_PER_UNIT * text.length);
    const length = this.values.bytes.write(text, at);
    this.values.words.setInt32(at - LENGTH_BYTES, length, true);
    this.size = at + length;
  }

  /** Gives a row a value of eight bytes, as its lower and upper half. */
  addWords(row: number, low: number, high: number): void {
    const at = this.begin(row, 4);
    this.values.words.setInt32(at - LENGTH_BYTES, low, true);
    this.values.words.setInt32(at, high, true);
    this.size = at + 4;
  }

  /** Takes back the row's value, if it is the last that was given one. */
  discard(row: number): void {
    if (row !== this.lastRow) return;
    this.size = this.sizeBefore;
    this.lastRow--;
  }

  /**
   * Empties the column. Gives a bit for each of its `rows`, set if it has a value, and the values, which are valid until
   * the next call.
   */
  take(rows: number): { filled: Uint8Array; values: Uint8Array } {
    this.skipTo(rows);
    const filled = this.nulls.subarray(0, Math.ceil(rows / 8)).map((bits) => ~bits);
    const values = this.values.bytes.subarray(0, this.size);
    // Memory is kept for later rows only if these needed it.
    [this.values, this.spare] = [this.spare, this.size < this.capacity / 4 ? allocate(0) : this.values];
    this.capacity = this.values.bytes.length - SLACK;
    this.size = 0;
    this.lastRow = -1;
    this.nulls.fill(0);
    return { filled, values };
  }

  /** Makes room for the row's value, and returns where that goes. */
  private begin(row: number, length: number): number {
    if (row !== this.lastRow + 1) this.skipTo(row);
    this.lastRow = row;
    this.sizeBefore = this.size;
    const at = this.size + LENGTH_BYTES;
    if (at + length > this.capacity) this.grow(at + length);
    return at;
  }

  /** Makes `row` the next one, and those that it skips null. */
  private skipTo(row: number): void {
    this.discard(row);
    if (row > 8 * this.nulls.length) {
      const nulls = new Uint8Array(Math.ceil(row / 4));
      nulls.set(this.nulls);
      this.nulls = nulls;
    }
    const { nulls } = this;
    for (let skipped = this.lastRow + 1; skipped < row; skipped++) {
      nulls[skipped >> 3] = (nulls[skipped >> 3] as number) | (1 << (skipped & 7));
    }
  }

  private grow(size: number): void {
    const { bytes } = this.values;
    // The last batch shows how much is likely to be needed.
    this.capacity = Math.max(2 * size, this.spare.bytes.length - SLACK);
    this.values = allocate(this.capacity);
    bytes.copy(this.values.bytes, 0, 0, this.size);
  }
}
