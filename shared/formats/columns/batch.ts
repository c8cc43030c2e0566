/** Carries rows that Weir parsed into DuckDB. Plain Parquet needs no escaping, and loads in a third of CSV's time. */
import { open } from "node:fs/promises";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { quoteText } from "../../sql/quote.ts";
import { columnSql } from "../sql.ts";
import { Column } from "./column.ts";

const MAGIC = Buffer.from("PAR1");
/** A row group of DuckDB's has this many rows. */
const FULL = { rows: 122_880, bytes: 32 * 1024 * 1024 };

/** SQL that reads flushed batches as one table, named `scan`. */
export const batchScan = (paths: string[]): string =>
  `read_parquet([${paths.map(quoteText).join(", ")}], union_by_name = true, hive_partitioning = false) AS scan`;

/** Some rows of the columns `c0`, `c1` and so on. */
export class Batch {
  /** The rows that are complete, and so the number of the one being filled. */
  rows = 0;
  private readonly columns: Column[] = [];

  column(index: number): Column {
    if (index >= this.columns.length) this.widen(index + 1);
    return this.columns[index] as Column;
  }

  /** Whether it is time to flush it. */
  isFull(): boolean {
    return this.rows >= FULL.rows || this.columns.reduce((sum, { size }) => sum + size, 0) >= FULL.bytes;
  }

  /** Empties the row that is being filled. */
  discardRow(): void {
    for (const column of this.columns) column.discard(this.rows);
  }

  private widen(width: number): void {
    while (this.columns.length < width) this.columns.push(new Column());
  }

  /**
   * Moves the rows to a Parquet file of `width` columns, or of one, since Parquet needs one. The batch can be filled
   * again at once, but not flushed until this is done.
   */
  async flush(path: string, width: number): Promise<void> {
    const columns = Array.from({ length: Math.max(1, width) }, (_, index) => this.column(index));
    const pages = columns.map((column) => pageOf(column, this.rows));
    const chunks = columns.map(({ type }, index) => ({ type, bytes: sizeOf(pages[index] ?? []) }));
    const pieces = [MAGIC, ...pages.flat(), footerOf(chunks, this.rows), MAGIC];
    this.rows = 0;
    const file = await open(path, "w");
    try {
      const { bytesWritten } = await file.writev(pieces);
      // A full disk ends a write early, and is reported only by the next.
      if (bytesWritten < sizeOf(pieces)) await file.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
    } finally {
      await file.close();
    }
  }
}

const sizeOf = (pieces: Uint8Array[]): number => pieces.reduce((sum, { length }) => sum + length, 0);

function written(write: (writer: ByteWriter) => void): Uint8Array {
  const writer = new ByteWriter(64);
  write(writer);
  return writer.getBytes();
}

function pageOf(column: Column, rows: number): Uint8Array[] {
  const { filled, values } = column.take(rows);
  // The definition levels are one bit-packed run, which its size in bytes precedes.
  const run = written((writer) => writer.appendVarInt((filled.length << 1) | 1));
  const body = [written((writer) => writer.appendUint32(run.length + filled.length)), run, filled, values];
  const header = written((writer) =>
    writePageHeader(writer, {
      type: "DATA_PAGE",
      uncompressed_page_size: sizeOf(body),
      compressed_page_size: sizeOf(body),
      data_page_header: {
        num_values: rows,
        encoding: "PLAIN",
        definition_level_encoding: "RLE",
        repetition_level_encoding: "RLE",
      },
    }),
  );
  return [header, ...body];
}

function footerOf(chunks: { type: Column["type"]; bytes: number }[], rows: number): Uint8Array {
  let end = BigInt(MAGIC.length);
  const columns = chunks.map(({ type, bytes }, index) => {
    const [start, size] = [end, BigInt(bytes)];
    end += size;
    return {
      file_offset: start,
      meta_data: {
        type,
        encodings: ["PLAIN" as const, "RLE" as const],
        path_in_schema: [columnSql(index)],
        codec: "UNCOMPRESSED" as const,
        num_values: BigInt(rows),
        total_uncompressed_size: size,
        total_compressed_size: size,
        data_page_offset: start,
      },
    };
  });
  const elements = chunks.map(({ type }, index) => ({
    name: columnSql(index),
    type,
    repetition_type: "OPTIONAL" as const,
    ...(type === "BYTE_ARRAY" && { converted_type: "UTF8" as const }),
  }));
  return written((writer) =>
    writeMetadata(writer, {
      version: 1,
      schema: [{ name: "rows", num_children: columns.length }, ...elements],
      num_rows: BigInt(rows),
      row_groups: [{ columns, total_byte_size: end - BigInt(MAGIC.length), num_rows: BigInt(rows) }],
      metadata_length: 0,
    }),
  );
}
