/** Finds the records that a JSON object wraps, as in `{"Records": [...]}`, without holding the file in memory. */
import type { FormatOptions } from "../../model/contract.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { UnreadableFile } from "../types.ts";
import { Byte } from "./tokens.ts";

/** 1 for a byte that opens a list or an object, and -1 for one that closes it. */
const DEPTH_CHANGE = new Int8Array(256);
DEPTH_CHANGE[Byte.OpenList] = DEPTH_CHANGE[Byte.OpenObject] = 1;
DEPTH_CHANGE[Byte.CloseList] = DEPTH_CHANGE[Byte.CloseObject] = -1;
/** Most bytes are none of these, and are passed over with one test. */
const MATTERS = new Uint8Array(256);
for (const code of Buffer.from('"\\\n[]{}')) MATTERS[code] = 1;

/** An object whose first key holds an array of objects, or an empty one. */
const WRAPPER_START = /^\s*\{\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4}){0,1000}")\s*:\s*\[\s*[{\]]/u;

/** Thrown when a file that began like a wrapper proves to be something else. The reader starts again. */
export class NotWrapped extends Error {}

/** Returns undefined if the records are not wrapped, going by the contract or else by the file's start. */
export function unwrapperFor(start: string, { records }: FormatOptions): Unwrapper | undefined {
  if (records === false) return undefined;
  if (records !== undefined) return new Unwrapper(records.replace(/^\$\.|\[\*?\]$/g, ""), false);
  const quotedKey = WRAPPER_START.exec(start)?.[1];
  return quotedKey === undefined ? undefined : new Unwrapper(JSON.parse(quotedKey), true);
}

/**
 * Reduces JSON text to the arrays at `path`. Of the rest only line breaks are kept, so that line numbers stay true.
 * A file may hold several wrappers, one after another.
 */
export class Unwrapper {
  /** How many objects are around the records, once they have been found. */
  depth = 0;
  /** The current wrapper so far, without its records. It is parsed when it closes, to find damage. */
  private wrapper = "";
  private hasRecords = false;
  /** The brackets that are open in the wrapper, each with the key whose value it is. */
  private readonly open: { bracket: string; key?: string }[] = [];
  /** How many brackets are open in the array of records, its own included. */
  private depthInRecords = 0;
  /** The wrapper's latest string, in its quotes. Before a bracket in an object, it is the key. */
  private lastString = "";
  private inString = false;
  private isEscaped = false;
  private line = 1;

  /** @param isGuess Whether `path` came from the file, in which case it must be the only key of every wrapper. */
  constructor(
    private readonly path: string,
    private readonly isGuess: boolean,
  ) {}

  /** Takes the next chunk of UTF-8, which ends between characters. */
  push(chunk: Buffer, last: boolean): Buffer {
    const kept: Buffer[] = [];
    for (let at = 0; at < chunk.length; ) {
      const [wasInRecords, line] = [this.depthInRecords > 0, this.line];
      const end = this.endOfPiece(chunk, at);
      if (wasInRecords) kept.push(chunk.subarray(at, end.at));
      else {
        this.addToWrapper(chunk.toString("utf8", at, end.at), end.mark);
        const trace = "\n".repeat(this.line - line) + (this.depthInRecords > 0 ? "[" : "");
        if (trace) kept.push(Buffer.from(trace));
      }
      at = end.at;
    }
    // An array that is left open is reported by the reader of records.
    if (last && this.depthInRecords === 0) this.checkEnd();
    return kept.length === 1 ? (kept[0] as Buffer) : Buffer.concat(kept);
  }

  /**
   * Moves past the end of the records or, outside them, past the next bracket or unescaped quote, which is `mark`.
   * It stops sooner at the end of the chunk.
   */
  private endOfPiece(chunk: Buffer, from: number): { at: number; mark?: string } {
    let { inString, depthInRecords: depth, line } = this;
    let at = this.isEscaped ? from + 1 : from;
    let mark: string | undefined;
    for (const { length } = chunk; at < length; ) {
      const code = chunk[at++] as number;
      if (MATTERS[code] === 0) continue;
      if (code === Byte.LineFeed) line++;
      if (code === Byte.Quote) inString = !inString;
      else if (inString || DEPTH_CHANGE[code] === 0) {
        if (code === Byte.Backslash && inString) at++;
        continue;
      }
      if (depth > 0) depth += DEPTH_CHANGE[code] as number;
      if (depth > 0) continue;
      mark = String.fromCharCode(code);
      break;
    }
    Object.assign(this, { inString, depthInRecords: depth, line, isEscaped: at > chunk.length });
    return { at: Math.min(at, chunk.length), mark };
  }

  private addToWrapper(text: string, mark?: string): void {
    if (this.open.length === 0 && !/^\s*\{?$/.test(text)) throw this.refusal(this.noArray());
    this.wrapper += text;
    if (this.wrapper.length > LIMITS.lineBytes) {
      throw this.isGuess ? new NotWrapped() : pastLimit("lineBytes", "The JSON around the records");
    }
    if (mark === '"' && this.inString) this.lastString = mark;
    else if (mark === '"' || this.inString) this.lastString += text;
    else if (mark === "{" || mark === "[") this.openBracket(mark);
    else if (mark !== undefined) {
      this.open.pop();
      if (this.open.length === 0) this.closeWrapper();
    }
  }

  private openBracket(bracket: string): void {
    if (this.open.length >= LIMITS.nesting) throw pastLimit("nesting");
    const isInObjects = this.open.length > 0 && this.open.every((outer) => outer.bracket === "{");
    const key = isInObjects ? String(this.parse(this.lastString)) : undefined;
    const keys = [...this.open.slice(1).map((outer) => outer.key), key];
    if (bracket === "[" && isInObjects && keys.join(".") === this.path) {
      this.depth = keys.length;
      this.depthInRecords = 1;
      this.hasRecords = true;
      this.wrapper += "]";
    } else this.open.push({ bracket, key });
  }

  private closeWrapper(): void {
    const keys = Object.keys(this.parse(this.wrapper) as object);
    if (!this.hasRecords || (this.isGuess && keys.length > 1)) throw this.refusal(this.noArray());
    this.wrapper = "";
    this.hasRecords = false;
  }

  private checkEnd(): void {
    if (this.open.length === 0) return;
    // A wrapper that lacks only its last brace is cut short. Anything else may be a damaged line of JSON Lines.
    if (this.isGuess && !/^[^,]*\[\]\s*$/.test(this.wrapper)) throw new NotWrapped();
    throw new UnreadableFile(`Line ${this.line} ends the file before the object around the records is closed`);
  }

  private parse(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      throw this.refusal(`The object around the records is not valid JSON, at or before line ${this.line}`);
    }
  }

  private noArray(): string {
    return `The JSON at line ${this.line} is not an object with an array at "${this.path}" (format.records)`;
  }

  private refusal(message: string): Error {
    return this.isGuess ? new NotWrapped() : new UnreadableFile(message);
  }
}
