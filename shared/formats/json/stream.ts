import type { Batch } from "../columns/batch.ts";
import { allocate, SLACK } from "../columns/column.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { RowLines } from "../row-lines.ts";
import { type Damage, noteDamage } from "../rows/damage.ts";
import { UnreadableFile } from "../types.ts";
import { countRecord, type JsonFields } from "./fields.ts";
import { RecordParser } from "./parse.ts";
import { Byte, type Cursor, peek } from "./tokens.ts";

/** An error this near the end of a chunk may only be a token that continues in the next chunk. */
const LONGEST_TOKEN = "-Infinity".length;

/** The start of a JSON value that is not an object. */
const OTHER_VALUE = /^(\[|"|-?\d|(null|true|false)\b)/;

const CLOSING_COMMA = "closes after a comma, which JSON does not allow";

/** Where the cursor is in an array of records, named by what may come next. */
type ArrayPosition = "outside" | "first" | "record" | "separator";

export interface LineCounts {
  emptyLines: number;
  endsInLineBreak: boolean;
}

/**
 * Turns JSON into rows of a batch. It takes objects one after another, on separate lines or not, and
 * arrays of them. A bad record can be skipped only in JSON Lines, where it is clear how many records were lost.
 */
export class RecordStream {
  readonly rowLines: RowLines = new RowLines();
  private readonly cursor: Cursor = { ...allocate(0), at: 0, line: 1, crossedLine: true };
  /** The part of the cursor's bytes that is in use. */
  private text: Buffer = Buffer.alloc(0);
  private readonly parser: RecordParser;
  private position: ArrayPosition = "outside";
  private isJsonLines = true;
  private hasRecords = false;
  private firstFault?: string;
  private pendingLength = 0;
  /** Records so far, whole or malformed. */
  private records = 0;
  private lastByte = Byte.LineFeed;

  constructor(
    private readonly fields: JsonFields,
    batch: Batch,
    private readonly damage: Damage,
    private readonly part?: string,
  ) {
    this.parser = new RecordParser(this.cursor, fields, batch);
  }

  /** Takes the next chunk of UTF-8, and adds a row for each record that it completes. */
  push(chunk: Buffer, last: boolean): void {
    const { cursor } = this;
    this.lastByte = chunk.at(-1) ?? this.lastByte;
    this.append(chunk);
    const { length } = this.text;
    // A long record is tried again only when the text has doubled, which keeps the work linear.
    if (!last && length < 2 * this.pendingLength) return;
    for (let code = peek(cursor); cursor.at < length; code = peek(cursor)) {
      if (!this.acceptPunctuation(code) && !this.readRecord(last)) break;
    }
    this.pendingLength = length - cursor.at;
    if (last && this.position !== "outside") throw this.refusal("ends the file before its array is closed");
    if (last && this.isJsonLines && !this.rowLines.sharesLines) this.rowLines.breaks = "lf";
    if (this.firstFault && !this.isJsonLines) throw new UnreadableFile(this.firstFault);
  }

  /** Call it after the last chunk. Returns undefined unless each record has a line of its own. */
  lineCounts(): LineCounts | undefined {
    if (!this.isJsonLines) return undefined;
    const endsInLineBreak = this.lastByte === Byte.LineFeed;
    const lines = this.cursor.line - Number(endsInLineBreak);
    // Lines that end in a bare CR are not counted, so there may be more records than lines.
    return { emptyLines: Math.max(0, lines - this.records), endsInLineBreak };
  }

  /** Drops the text before the cursor, and adds the chunk to the rest. */
  private append(chunk: Buffer): void {
    const { cursor } = this;
    const rest = this.text.subarray(cursor.at);
    const length = rest.length + chunk.length;
    if (length + SLACK > cursor.bytes.length) Object.assign(cursor, allocate(2 * length));
    rest.copy(cursor.bytes);
    chunk.copy(cursor.bytes, rest.length);
    cursor.bytes.fill(0, length, length + SLACK);
    cursor.at = 0;
    this.text = cursor.bytes.subarray(0, length);
  }

  private acceptPunctuation(code: number): boolean {
    const { cursor } = this;
    const next = this.positionAfter(code);
    if (!next) return false;
    if (next === "first") this.isJsonLines = false;
    this.position = next;
    cursor.at++;
    return true;
  }

  /** Returns undefined if the byte is not array punctuation, and so should begin a record. */
  private positionAfter(code: number): ArrayPosition | undefined {
    switch (this.position) {
      case "outside": {
        // In JSON Lines, an array is a malformed record.
        const mayOpen = !this.firstFault && !(this.isJsonLines && this.hasRecords);
        return code === Byte.OpenList && mayOpen ? "first" : undefined;
      }
      case "first":
        return code === Byte.CloseList ? "outside" : undefined;
      case "record":
        if (code === Byte.CloseList) throw this.refusal(CLOSING_COMMA);
        return undefined;
      case "separator":
        if (code === Byte.CloseList) return "outside";
        if (code === Byte.Comma) return "record";
        throw this.refusal("is not valid JSON");
    }
  }

  /** Reads one record into the batch, or skips a malformed line. Returns false if more text is needed. */
  private readRecord(last: boolean): boolean {
    const { cursor, parser, text } = this;
    const { at: start, line, crossedLine: startsLine } = cursor;
    cursor.crossedLine = false;
    const isParsed = parser.parse();
    this.checkLength(line, cursor.at - start);
    if (!startsLine || (isParsed && cursor.crossedLine)) this.isJsonLines = false;
    if (isParsed && !parser.repeatsKey) {
      countRecord(this.fields, cursor.at - start);
      parser.keep();
      this.hasRecords = true;
      this.rowLines.addRow(line);
      this.records++;
      if (this.position !== "outside") this.position = "separator";
      cursor.crossedLine = false;
      return true;
    }
    parser.discard();
    const mayContinue =
      text.length - cursor.at <= LONGEST_TOKEN || (this.isJsonLines && !text.includes(Byte.LineFeed, start));
    if (last || !mayContinue) {
      this.skipLine(start, line, isParsed);
      return true;
    }
    this.checkLength(line, text.length - start);
    Object.assign(cursor, { at: start, line, crossedLine: startsLine });
    return false;
  }

  /** Skips the malformed record that begins at `start`. The cursor is on its fault. */
  private skipLine(start: number, line: number, isParsed: boolean): void {
    const { cursor, text } = this;
    const fault = cursor.at;
    const problem = isParsed ? "has the same key twice" : describeFault(text, start, fault);
    const lineEnd = text.indexOf(Byte.LineFeed, start);
    const end = lineEnd < 0 ? text.length : lineEnd;
    const skipped = text.toString("utf8", start, end);
    // The line cannot be skipped if it opens an indented record, or if braces or a CR suggest several records on it.
    if (!this.isJsonLines || /^\{\s*$|\}\s*\{|\r./.test(skipped)) throw this.refusal(problem);
    this.firstFault ??= `Line ${line} ${problem}`;
    noteDamage(this.damage, line, problem, this.part);
    this.rowLines.addMalformed(line, problem);
    this.rowLines.lastRowIsUnfinished = lineEnd < 0 && !isParsed && (fault >= end || !skipped.trimEnd().endsWith("}"));
    this.records++;
    Object.assign(cursor, { at: end, line });
  }

  private checkLength(line: number, bytes: number): void {
    if (bytes <= LIMITS.lineBytes) return;
    const { message } = pastLimit("lineBytes", `The record on line ${line}`);
    const mayBeWrapper = this.records === 0 && this.position === "outside";
    throw new UnreadableFile(mayBeWrapper ? `${message}; set format.records if it wraps an array of rows` : message);
  }

  private refusal(problem: string): UnreadableFile {
    return new UnreadableFile(this.firstFault ?? `Line ${this.cursor.line} ${problem}`);
  }
}

function describeFault(text: Buffer, start: number, fault: number): string {
  if (fault >= text.length) return "ends the file in the middle of a JSON record";
  const [before, found] = [text.toString("utf8", start, fault), text.toString("latin1", fault, fault + 1)];
  if (found === "/") return "has a comment, which JSON does not allow";
  if (/[\]}]/.test(found) && before.trimEnd().endsWith(",")) return CLOSING_COMMA;
  const beginning = text.toString("latin1", start, start + LONGEST_TOKEN);
  return OTHER_VALUE.test(beginning) ? "is not a JSON object" : "is not valid JSON";
}
