/** Summarises a sample of each column's values and fingerprints the rows, for the monitors. */
import { createHmac, randomBytes } from "node:crypto";
import type { Relation } from "../formats/types.ts";
import type { Session } from "../sql/duckdb/session.ts";
import { clamp } from "../util/numbers.ts";
import type { MeasuredColumn, ProfiledField } from "./field.ts";
import { summarizeValues, type ValueSummary } from "./value-summary.ts";
import { isTemporal } from "./values/spellings.ts";

/** What the adaptive monitors watch besides the column statistics. It never holds a cell's text. */
export interface ContentProfile {
  /** By position. Null for a column that is not sampled, or has no value in the sample. */
  columns: (ValueSummary | null)[];
  /** The share of rows that are surplus copies. It is estimated in a large file, and absent in an empty one. */
  duplicates?: number;
  /** A keyed digest of the rows. */
  content: string;
  /** The same without the date columns, if the file has both kinds. */
  undated?: string;
  /** A keyed digest of the column names, which are data if the file has no header. */
  header: string;
}

export const SAMPLE_ROWS = { min: 128, max: 2048 };
const SAMPLE_CELLS = 65_536;
const SAMPLED_TYPES = new Set(["string", "integer", "number", "boolean"]);
const MAX_VALUE_LENGTH = 1024;
/** The text columns share this many sketched values, within `SKETCH_SIZE` for each. */
const SKETCHED_VALUES = 2048;
const SKETCH_SIZE = { min: 8, max: 48 };

/** Copies are counted among about this many rows at most. */
const MAX_COMPARED_ROWS = 200_000;

/** Rows are sampled in blocks of 2^16. The step is that size divided by the golden ratio. */
const BLOCK = { bits: 16, rows: 65_536, step: 40_503 };

type Column = MeasuredColumn & Pick<ProfiledField, "sql" | "storedAs">;

interface Scan {
  /** For each sampled column, its text in rows that are spread evenly over the file. A null is empty. */
  sample: string[][];
  /** Sums of the hashes of whole rows, so that their order does not matter but which row holds a value does. */
  all: string;
  undated: string;
  duplicates: number;
}

export async function profileContent(
  session: Session,
  relation: Relation,
  fields: ProfiledField[],
  rowCount: number,
  hashKey: string,
): Promise<ContentProfile> {
  const columns = fields.map((field): Column => ({ ...field.profile, sql: field.sql, storedAs: field.storedAs }));
  const digest = (text: string): string => createHmac("sha256", hashKey).update(text).digest("base64url");
  const textColumns = columns.filter((column) => column.type === "string").length;
  const sketchSize = clamp(Math.floor(SKETCHED_VALUES / textColumns), SKETCH_SIZE.min, SKETCH_SIZE.max);
  const sampled = columns.filter((column) => SAMPLED_TYPES.has(column.type) && column.nulls < rowCount);
  const scan = rowCount > 0 ? await scanRows(session, relation, { columns, sampled }, rowCount) : undefined;
  const summaries = new Map(
    sampled.map((column, index) => [
      column,
      summarizeValues(scan?.sample[index] ?? [], column, { sketchSize, digest }),
    ]),
  );

  // History holds these, so any change to what is digested would hide a repeat of an earlier file.
  const fingerprint = (rowsHash?: string): string => digest(JSON.stringify([rowCount, rowsHash, []])).slice(0, 16);
  const undated = columns.filter(({ type }) => !isTemporal(type));
  const hasBothKinds = undated.length > 0 && undated.length < columns.length;
  return {
    columns: columns.map((column) => summaries.get(column) ?? null),
    duplicates: scan?.duplicates,
    header: digest(JSON.stringify(columns.map(({ name }) => name))).slice(0, 8),
    content: fingerprint(scan?.all),
    undated: hasBothKinds ? fingerprint(scan?.undated) : undefined,
  };
}

/** Samples and hashes in one pass, since reading the rows is most of the cost. */
async function scanRows(
  session: Session,
  { table, hasRowid }: Relation,
  { columns, sampled }: { columns: Column[]; sampled: Column[] },
  rowCount: number,
): Promise<Scan> {
  const size = clamp(Math.floor(SAMPLE_CELLS / sampled.length), SAMPLE_ROWS.min, SAMPLE_ROWS.max);
  const isSampled = rowCount > size ? evenlySpread(size, rowCount) : "true";
  // Numbering the rows takes several times as long as using a rowid that they already have.
  const rows = hasRowid || rowCount <= size ? table : `(select *, row_number() over () - 1 as rowid from ${table})`;
  const texts = sampled.map(({ sql, storedAs }) => (storedAs ? `${sql}::varchar` : sql));
  // No file can know this mark. Splitting on it takes a third of the time of parsing JSON.
  const mark = `<${randomBytes(8).toString("base64url")}>`;
  const cut = `list_transform([${texts.join(", ")}]::varchar[], lambda text: coalesce(left(text, ${MAX_VALUE_LENGTH}), ''))`;
  const cells = `list_aggregate(${cut}, 'string_agg', '${mark}')`;
  const hashOf = (group: Column[]): string => `hash(${["0", ...group.map((column) => column.sql)].join(", ")})`;
  // A slice that is chosen by hash keeps the copies of a row together.
  const inSlice = `whole % ${Math.ceil(rowCount / MAX_COMPARED_ROWS)} = 0`;
  const [row = {}] = await session.query(
    `select string_agg(cells, '${mark}') as sampled,
            sum(whole)::varchar as all_rows, sum(undated)::varchar as undated,
            count(*) filter (${inSlice}) as compared, count(distinct whole) filter (${inSlice}) as different
     from (select cells, undated, hash(undated, dated) as whole
           from (select case when ${isSampled} then ${cells} end as cells,
                        ${hashOf(columns.filter(({ type }) => !isTemporal(type)))} as undated,
                        ${hashOf(columns.filter(({ type }) => isTemporal(type)))} as dated
                 from ${rows}))`,
  );
  // Only a file with very few different rows can leave the slice empty.
  const duplicates = Number(row.compared) > 0 ? 1 - Number(row.different) / Number(row.compared) : 1;
  const sample = toColumns(String(row.sampled ?? "").split(mark), sampled.length);
  return { sample, all: String(row.all_rows), undated: String(row.undated), duplicates };
}

/** Deals cells that are listed row by row out to their columns. */
function toColumns(cells: string[], width: number): string[][] {
  const columns = Array.from({ length: width }, (): string[] => []);
  cells.forEach((cell, index) => {
    columns[index % width]?.push(cell);
  });
  return columns;
}

/** A condition that about `size` rows meet. Taking every nth row could line up with a cycle in the data; this cannot. */
function evenlySpread(size: number, rowCount: number): string {
  const blockStride = Math.ceil(rowCount / (BLOCK.rows * size));
  const rowsPerBlock = Math.ceil((BLOCK.rows * size * blockStride) / rowCount);
  const chosen = `(rowid * ${BLOCK.step}) & ${BLOCK.rows - 1} < ${rowsPerBlock}`;
  return blockStride > 1 ? `${chosen} and (rowid >> ${BLOCK.bits}) % ${blockStride} = 0` : chosen;
}
