import { withThousands } from "../util/numbers.ts";
import { TooLargeForDisk, UnreadableFile } from "./types.ts";

const MIB = 1024 * 1024;

export const LIMITS = {
  columns: 5_000,
  /** One CSV or JSON record, line breaks inside it included. */
  lineBytes: 16 * MIB,
  nesting: 32,
  /** DuckDB's time doubles with each level of a nested list. */
  parquetNesting: 18,
  decompressedBytes: 8 * 1024 * MIB,
  /** Decompressed bytes for each compressed byte, once a file has passed `expansionFloorBytes`. */
  expansion: 250,
  expansionFloorBytes: 256 * MIB,
  /** Cells (rows times fields) for each byte of JSON, once a delivery has passed `sparsenessFloorCells`. */
  sparseness: 25,
  sparsenessFloorCells: 100_000_000,
  /** A workbook is parsed in memory. */
  workbookBytes: 128 * MIB,
  workbookCells: 20_000_000,
  archiveMembers: 10_000,
  /** A block is decoded in memory. Writers make blocks of about 64 KiB. */
  avroBlockBytes: 64 * MIB,
} as const;

const size = (bytes: number): string => `${withThousands(bytes / MIB)} MiB`;

const DESCRIPTIONS = {
  columns: `column limit of ${withThousands(LIMITS.columns)}`,
  lineBytes: `line length limit of ${size(LIMITS.lineBytes)}`,
  nesting: `nesting limit of ${LIMITS.nesting} levels`,
  parquetNesting: `nesting limit of ${LIMITS.parquetNesting} levels for Parquet and Avro`,
  decompressedBytes: `decompressed size limit of ${size(LIMITS.decompressedBytes)}`,
  expansion: `decompressed size limit of ${LIMITS.expansion} times its compressed size`,
  sparseness: `sparseness limit of ${LIMITS.sparseness} cells, nearly all null, for each byte of JSON`,
  workbookBytes: `decompressed size limit of ${size(LIMITS.workbookBytes)} for a workbook`,
  workbookCells: `cell limit of ${withThousands(LIMITS.workbookCells)} for a workbook`,
  archiveMembers: `limit of ${withThousands(LIMITS.archiveMembers)} members for an archive`,
  avroBlockBytes: `size limit of ${size(LIMITS.avroBlockBytes)} for an Avro block`,
};

export function pastLimit(limit: keyof typeof DESCRIPTIONS, subject = "The file"): UnreadableFile {
  return new UnreadableFile(`${subject} is past the ${DESCRIPTIONS[limit]}`);
}

/** @throws UnreadableFile if `packedBytes` have grown too far in being decompressed. */
export function checkUnpackedSize(bytes: number, packedBytes: number): void {
  if (bytes > LIMITS.decompressedBytes) throw new TooLargeForDisk(pastLimit("decompressedBytes").message);
  if (bytes > LIMITS.expansionFloorBytes && bytes > packedBytes * LIMITS.expansion) throw pastLimit("expansion");
}

export function isPastLineLimit(text: string): boolean {
  // A UTF-16 unit takes at most three bytes, so the bytes of a short line need not be counted.
  return text.length > LIMITS.lineBytes / 3 && Buffer.byteLength(text) > LIMITS.lineBytes;
}
