/** Parses one JSON record into flat cells. `JSON.parse` and DuckDB would both respell or round its numbers. */
import { Batch } from "../columns/batch.ts";
import { allocate } from "../columns/column.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { childField, type JsonField, type JsonFields, KIND } from "./fields.ts";
import { hashOf, Lead } from "./lead.ts";
import { ListCell } from "./list.ts";
import { accept, Byte, type Cursor, endOfNumber, endOfPlainText, peek, skipLiteral, skipString } from "./tokens.ts";

/** Enough for a field to come first or later, with a few kinds of spacing. */
const LEADS_PER_FIELD = 8;

/** Writes a record's values to the batch as it meets them, and takes them back unless the record is kept. */
export class RecordParser {
  repeatsKey = false;
  /** The kinds of value that the record is the first to give to a field. */
  private newKinds: { field: JsonField; kind: number }[] = [];
  private readonly list = new ListCell();

  constructor(
    private readonly cursor: Cursor,
    private readonly fields: JsonFields,
    private readonly batch: Batch,
  ) {}

  /** Reads the object at the cursor. Call `keep` or `discard` next. */
  parse(): boolean {
    this.repeatsKey = false;
    this.fields.parses++;
    return peek(this.cursor) === Byte.OpenObject && this.readObject(this.fields.root, 1);
  }

  keep(): void {
    this.batch.rows++;
    if (this.newKinds.length === 0) return;
    for (const { field, kind } of this.newKinds) field.kinds |= kind;
    this.newKinds = [];
  }

  discard(): void {
    this.batch.discardRow();
    this.newKinds = [];
  }

  /** Nearly all the time of a read is spent here, so the position is a local and the usual values come first. */
  private readObject(parent: JsonField, depth: number): boolean {
    if (depth > LIMITS.nesting) throw pastLimit("nesting");
    const { cursor, batch } = this;
    const { bytes, words } = cursor;
    const { parses } = this.fields;
    let { at } = cursor;
    let field: JsonField | undefined;
    for (;;) {
      let lead: Lead | boolean | undefined = field ? field.next : parent.first;
      if (lead?.standsAt(bytes, words, at)) {
        at += lead.length;
        if (lead.crossesLine) {
          cursor.line += lead.lineFeeds;
          cursor.crossedLine = true;
        }
      } else {
        cursor.at = at;
        lead = this.readLead(parent, field);
        if (typeof lead === "boolean") return lead;
        at = cursor.at;
      }
      field = lead.field;
      if (field.lastParse === parses) this.repeatsKey = true;
      field.lastParse = parses;

      const isString = bytes[at] === Byte.Quote;
      const start = isString ? at + 1 : at;
      const end = isString ? endOfPlainText(words, start) : endOfNumber(bytes, start);
      let kind: number = isString ? KIND.string : KIND.number;
      if (isString ? bytes[end] === Byte.Quote : end > start) {
        batch.column(field.slot).addBytes(batch.rows, cursor, start, end);
        at = isString ? end + 1 : end;
      } else {
        cursor.at = at;
        kind = this.readOtherValue(field, depth + 1);
        if (!kind) return false;
        at = cursor.at;
      }
      if (!(field.kinds & kind)) this.newKinds.push({ field, kind });
    }
  }

  /** Reads up to the object's next value. If there is none, returns whether the object was properly closed. */
  private readLead(parent: JsonField, previous?: JsonField): Lead | boolean {
    const { cursor } = this;
    const { at: start, bytes, words } = cursor;
    if (!previous) cursor.at++;
    if (accept(cursor, Byte.CloseObject)) return true;
    if ((previous && !accept(cursor, Byte.Comma)) || peek(cursor) !== Byte.Quote) return false;
    const keyStart = cursor.at;
    if (!skipString(cursor)) return false;
    const keyEnd = cursor.at;
    if (!accept(cursor, Byte.Colon)) return false;
    peek(cursor);

    const hash = hashOf(bytes, start, cursor.at);
    let lead = parent.leads.get(hash);
    if (!lead?.standsAt(bytes, words, start)) {
      const field = childField(this.fields, parent, decodeString(bytes, keyStart, keyEnd));
      lead = new Lead(field, bytes.subarray(start, cursor.at));
      if (parent.leads.size < LEADS_PER_FIELD * parent.children.size) parent.leads.set(hash, lead);
    }
    if (previous) previous.next = lead;
    else parent.first = lead;
    return lead;
  }

  /** Reads a value that is neither a number nor a string without escapes, and returns its `KIND`. */
  private readOtherValue(field: JsonField, depth: number): number {
    const { cursor } = this;
    const { at: start, bytes } = cursor;
    const row = this.batch.rows;
    const column = this.batch.column(field.slot);
    if (bytes[start] === Byte.OpenObject && !field.isMap) {
      // Its cell is its opening brace, which is `OBJECT_CELL`.
      column.addBytes(row, cursor, start, start + 1);
      return this.readObject(field, depth) ? KIND.object : 0;
    }
    const list = bytes[start] === Byte.OpenList ? this.list.begin() : undefined;
    const kind = skipValue(cursor, depth, list);
    if (!kind) return 0;
    if (kind === KIND.string) column.addText(row, decodeString(bytes, start, cursor.at));
    else if (list) {
      const length = list.end();
      column.addBytes(row, list.text, 0, length);
    } else if (kind !== KIND.null) column.addBytes(row, cursor, start, cursor.at);
    return kind;
  }
}

/** Adds the fields of a record, as far as it is valid. It does not note their kinds. */
export function addFieldsOf(record: string, fields: JsonFields): void {
  const cursor = { ...allocate(Buffer.byteLength(record)), at: 0, line: 1, crossedLine: false };
  cursor.bytes.fill(0).write(record);
  new RecordParser(cursor, fields, new Batch()).parse();
}

const decodeString = (bytes: Buffer, start: number, end: number): string =>
  JSON.parse(bytes.toString("utf8", start, end));

/** Skips a value and returns its `KIND`. A list's items are added to `list`. */
function skipValue(cursor: Cursor, depth: number, list?: ListCell): number {
  const code = peek(cursor);
  if (code === Byte.Quote) return skipString(cursor) ? KIND.string : 0;
  if (code !== Byte.OpenList && code !== Byte.OpenObject) return skipLiteral(cursor);
  if (depth > LIMITS.nesting) throw pastLimit("nesting");
  const isList = code === Byte.OpenList;
  const close = isList ? Byte.CloseList : Byte.CloseObject;
  const kind = isList ? KIND.list : KIND.map;
  cursor.at++;
  if (accept(cursor, close)) return kind;
  do {
    if (!isList && !(peek(cursor) === Byte.Quote && skipString(cursor) && accept(cursor, Byte.Colon))) return 0;
    peek(cursor);
    const start = cursor.at;
    const itemKind = skipValue(cursor, depth + 1);
    if (!itemKind) return 0;
    list?.add(cursor.bytes, start, cursor.at, itemKind);
  } while (accept(cursor, Byte.Comma));
  return accept(cursor, close) ? kind : 0;
}
