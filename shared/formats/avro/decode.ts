import avro from "avsc";
import type { Batch } from "../columns/batch.ts";
import { allocate, type Column, SLACK } from "../columns/column.ts";
import { isPastLineLimit, LIMITS, pastLimit } from "../limits.ts";
import { UnreadableFile } from "../types.ts";
import { type Block, damaged } from "./container.ts";
import { type BlockCursor, type DirectCopy, readCount } from "./direct.ts";
import { type AvroColumn, type AvroTable, COUNTED, tableOf } from "./schema.ts";

/** Items such as nulls take no bytes, so a block may hold a few more items than bytes. */
const SPARE_ITEMS = 10_000;

/** The library's own `long` is a double, which is not exact past 53 bits. Weir only ever reads one. */
const EXACT_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === "bigint",
  compare: (a: bigint, b: bigint) => Math.sign(Number(a - b)),
});

export interface Decoder {
  /** One with no `direct` has its values in the batch as JSON. */
  columns: AvroColumn[];
  /** Adds a row to the batch for each record. False if the bytes are not exactly the records that the block counts. */
  decode(block: Block): boolean;
}

/** @throws UnreadableFile if the schema, given as JSON text, is invalid or past a limit. */
export function decoderFor(schema: string, batch: Batch): Decoder {
  let recordsRead = 0;
  let itemsLeft = 0;
  class Counted extends avro.types.LogicalType {
    override _fromValue(): null {
      if (--itemsLeft < 0) throw new RangeError("The block cannot hold so many items");
      return null;
    }
  }
  const { table, type } = compile(schema, { registry: { long: EXACT_LONG }, logicalTypes: { [COUNTED]: Counted } });

  const tooLong = (): Error => pastLimit("lineBytes", `Record ${recordsRead + 1}`);

  const copyAsJson =
    ({ toJson }: AvroColumn, { type: fieldType }: avro.types.RecordType["fields"][number]): DirectCopy["copy"] =>
    (from, to, row) => {
      const { value, offset } = fieldType.decode(block, from.at);
      if (offset < from.at) throw new RangeError("The block ends inside a value");
      from.at = offset;
      const json = JSON.stringify(toJson(value));
      if (isPastLineLimit(json)) throw tooLong();
      to.addText(row, json);
    };

  const fields = (type as avro.types.RecordType).fields.map(
    (field, index): { copy: DirectCopy["copy"]; to: Column } => {
      const [column, to] = [table.columns[index] as AvroColumn, batch.column(index)];
      to.type = column.direct?.stored ?? "BYTE_ARRAY";
      return { copy: column.direct?.copy ?? copyAsJson(column, field), to };
    },
  );

  const cursor: BlockCursor = { ...allocate(0), at: 0, end: 0 };
  let block: Buffer = Buffer.alloc(0);

  function decodeRecord(): void {
    const { union } = table;
    const [start, row] = [cursor.at, batch.rows++];
    if (!union || readCount(cursor, union.branches) === union.filled) {
      for (const { copy, to } of fields) {
        copy(cursor, to, row);
        if (cursor.at > cursor.end) throw new RangeError("The block ends inside a record");
      }
    }
    if (cursor.at - start > LIMITS.lineBytes) throw tooLong();
    recordsRead++;
  }

  function decode({ records, bytes }: Block): boolean {
    itemsLeft = bytes.length + SPARE_ITEMS;
    if (records > itemsLeft) return false;
    if (bytes.length + SLACK > cursor.bytes.length) Object.assign(cursor, allocate(bytes.length));
    block = bytes;
    cursor.at = 0;
    cursor.end = bytes.copy(cursor.bytes);
    try {
      for (let record = 0; record < records; record++) decodeRecord();
    } catch (error) {
      if (error instanceof UnreadableFile) throw error;
      return false;
    }
    return cursor.at === cursor.end;
  }
  return { columns: table.columns, decode };
}

function compile(schema: string, options: Partial<avro.ForSchemaOptions>): { table: AvroTable; type: avro.Type } {
  try {
    const table = tableOf(JSON.parse(schema));
    return { table, type: avro.Type.forSchema(table.decodeAs as avro.Schema, options) };
  } catch (error) {
    throw error instanceof UnreadableFile ? error : damaged("its schema is not valid");
  }
}
