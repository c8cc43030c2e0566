/** Carries rows that Weir parsed into DuckDB. Plain Parquet needs no escaping, and loads in a third of CSV's time. */
import { open } from "node:fs/promises";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { columnSql } from "../sql.ts";
import { TextColumn } from "./text-column.ts";

const MAGIC = Buffer.from("PAR1");

/** Some rows of the text columns `c0`, `c1` and so on. */
export class Batch {
  /** The rows that are complete, and so the number of the one being filled. */
  rows = 0;
  private readonly columns: TextColumn[] = [];

  column(index: number): TextColumn {
    if (index >= this.columns.length) this.widen(index + 1);
    return this.columns[index] as TextColumn;
  }

  /** Empties the row that is being filled. */
  discardRow(): void {
    for (const column of this.columns) column.discard(this.rows);
  }

  private widen(width: number): void {
    while (this.columns.length < width) this.columns.push(new TextColumn());
  }

  /** Moves the rows to a Parquet file of `width` columns, or of one, since Parquet needs one. */
  async flush(path: string, width: number): Promise<void> {
    const pages = Array.from({ length: Math.max(1, width) }, (_, index) => pageOf(this.column(index), this.rows));
    const pieces = [MAGIC, ...pages.flat(), footerOf(pages.map(sizeOf), this.rows), MAGIC];
    const file = await open(path, "w");
    try {
      const { bytesWritten } = await file.writev(pieces);
      // A full disk ends a write early, and is reported only by the next.
      if (bytesWritten < sizeOf(pieces)) await file.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
    } finally {
      await file.close();
    }
    for (const column of this.columns) column.clear();
    this.rows = 0;
  }
}

const sizeOf = (pieces: Uint8Array[]): number => pieces.reduce((sum, { length }) => sum + length, 0);

function written(write: (writer: ByteWriter) => void): Uint8Array {
  const writer = new ByteWriter(64);
  write(writer);
  return writer.getBytes();
}

function pageOf(column: TextColumn, rows: number): Uint8Array[] {
  const { filled, values } = column.contents(rows);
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

function footerOf(pageSizes: number[], rows: number): Uint8Array {
  let end = BigInt(MAGIC.length);
  const columns = pageSizes.map(BigInt).map((size, index) => {
    const start = end;
    end += size;
    return {
      file_offset: start,
      meta_data: {
        type: "BYTE_ARRAY" as const,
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
  const text = { type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" } as const;
  return written((writer) =>
    writeMetadata(writer, {
      version: 1,
      schema: [
        { name: "rows", num_children: columns.length },
        ...columns.map((_, index) => ({ ...text, name: columnSql(index) })),
      ],
      num_rows: BigInt(rows),
      row_groups: [{ columns, total_byte_size: end - BigInt(MAGIC.length), num_rows: BigInt(rows) }],
      metadata_length: 0,
    }),
  );
}
