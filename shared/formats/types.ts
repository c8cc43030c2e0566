import type { DuckDBType } from "@duckdb/node-api";
import type { FormatOptions } from "../model/contract.ts";
import type { ColumnType } from "../model/profile.ts";
import type { Result } from "../model/result.ts";
import type { Session } from "../sql/duckdb/session.ts";
import type { Compression } from "./detect.ts";
import type { RowLines } from "./row-lines.ts";

/** A file on the local disk. Its format follows from `name`, the object key, and never from `path`. */
export interface DataFile {
  path: string;
  name: string;
}

/** A file that is ready to parse: decompressed, and at a path that DuckDB takes literally. */
export interface FileSource {
  path: string;
  size: number;
  /** Its first bytes. */
  head: Buffer;
  /** The key that it landed under, which is that of its archive if it came in one. */
  key?: string;
  /** Its name among the parts of a delivery; absent for a single file. */
  part?: string;
  /** The delivered file, and the compression that was taken off it, outermost first. */
  origin?: { file: DataFile; layers: Compression[] };
  /** How many bytes it took as it was delivered, which the limit on compression goes by. */
  deliveredBytes?: number;
  /** Where its rows are. The reader sets this, if the format has lines. */
  lines?: RowLines;
}

export interface ReadRequest {
  session: Session;
  sources: FileSource[];
  options: FormatOptions;
  /** The name of the table or view to create. */
  table: string;
}

/** Reads the files of one delivery into DuckDB. @throws UnreadableFile */
export type Reader = (request: ReadRequest) => Promise<Relation>;

/** A data file of an archive. It has no `source` if it is empty. */
export interface ArchiveMember {
  name: string;
  source?: FileSource;
}

/** Unpacks an archive's data files. Gives undefined for a document that is only packed like one, as xlsx is. */
export type Unpacker = (
  session: Session,
  archive: FileSource,
  options: FormatOptions,
) => Promise<ArchiveMember[] | undefined>;

export interface RelationColumn {
  /** Unique in the relation; a nested field is `address.city`. */
  name: string;
  /** The SQL identifier in `Relation.table`. Weir chooses it, so it needs no quoting. */
  sql: string;
  /**
   * `text` is a VARCHAR exactly as the file wrote it, whose type is inferred later from all its values.
   * Anything else is stored natively as `sqlType`.
   */
  type: ColumnType | "text";
  sqlType: string;
  /** For a list in a Parquet file, the type of its items. */
  itemType?: DuckDBType;
  /**
   * Set on `text` from JSON or a workbook if every value had this kind in the file. `strings` are not read as numbers
   * or booleans unless a contract says so. `numbers` use a decimal point, whatever `format.decimal` says.
   */
  holds?: "strings" | "numbers";
  /** The name in the file, if it repeated an earlier one and `name` therefore has a number added. */
  writtenAs?: string;
  /**
   * For JSON whose records differ in shape: SQL that gives `struct` or `list` where a record holds one in this column's
   * place, `outside` where its parent is not an object, and otherwise null.
   */
  shape?: string;
}

/** How the file was written. A change here is drift, even if the data reads the same. */
export interface Layout {
  /** A key of `FORMATS`. */
  format: string;
  delimiter?: string;
  /** The header's cells as written. */
  header?: string[];
  /** Lines that are neither the header, a judged row nor a malformed one. */
  skippedLines?: number;
  /** Of those, the lines above the header that `skip_rows` did not announce; for parts, the most in any one. */
  titleLines?: number;
  /** Of those, the empty lines among and below the rows. */
  emptyLines?: number;
  /** Whether the text, or that of every part, ends in a line break. */
  endsInLineBreak?: boolean;
  /** The columns that say where the rows are and not what they hold: partitions, and DMS's `Op`. */
  keyColumns?: string[];
  /** A sentence that says how the layouts of the parts differ. */
  partsDiffer?: string;
  /**
   * Why the header is uncertain. `missing`: the first row was clearly data. `assumed`: nothing showed whether it was
   * names or data. `unlikely`: it has no rows below it, and does not look like names.
   */
  headerDoubt?: "missing" | "assumed" | "unlikely";
}

/** How the short rows of a part were padded with nulls. */
export interface Padding {
  /** The `sql` of the part's columns, in its own order. */
  columns: string[];
  /** The most fields that one row lacked. */
  mostMissing: number;
}

export interface Relation {
  /** A table or view in the session, in file order. Scanning it again does not parse text again. */
  table: string;
  /** Empty for JSON with no records. `table` then has one VARCHAR column, `c0`, since SQL needs one. */
  columns: RelationColumn[];
  layout: Layout;
  /** Problems found while reading that still left rows to judge. */
  findings: Result[];
  /** Whether `table` has a `rowid`: each row's place, from 0. */
  hasRowid?: boolean;
  /** One for each order of columns in which some row was short. */
  paddings?: Padding[];
  /** The files that `table` reads each time it is scanned, so a locked session must still allow them. */
  paths: string[];
  /** The files that hold data, in the order of their rows. */
  sources?: FileSource[];
}

/** The file cannot be read as a table. The message names the cause and holds none of the file's text. */
export class UnreadableFile extends Error {
  override name = "UnreadableFile";
}

/** The file may be sound, but it unpacks to more than one machine should hold. */
export class TooLargeForDisk extends UnreadableFile {}
