import type { Session } from "../../sql/duckdb/session.ts";
import { quoteText } from "../../sql/quote.ts";
import { inPart } from "../bytes/source.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { columnNames } from "../names.ts";
import { alignColumns, noColumns, PART_INDEX, partsFindings } from "../parts.ts";
import { columnSql, isDataError, withNullValues } from "../sql.ts";
import { type FileSource, type ReadRequest, type Relation, UnreadableFile } from "../types.ts";
import { verifyChecksums } from "./checksums.ts";
import { checkNesting, type Leaf, leavesOf, writtenNames } from "./leaves.ts";

/** Consecutive parts with the same schema, which one scan can read. */
interface PartGroup {
  sources: FileSource[];
  leaves: Leaf[];
}

const MANY_PARTS = 16;
const SMALL_PART_BYTES = 128 * 1024;

/** DuckDB's errors, and what Weir says instead, since DuckDB's messages can quote a cell. */
const CAUSES: [RegExp, string][] = [
  [/No magic bytes|too small/, "its footer is missing, so it is cut short or is not Parquet"],
  [/encrypt/i, "it is encrypted"],
  [/Unsupported compression codec/, "it uses a compression codec that Weir cannot read"],
  [/not valid UTF8|Invalid string encoding|invalid unicode/i, "a text column holds bytes that are not UTF-8"],
  [/schema tree is too deep|depth/i, `it is past the nesting limit of ${LIMITS.parquetNesting} levels`],
  [/Not implemented|(not|only) supported|MAP_KEY_VALUE/i, "it uses a type or an encoding that Weir cannot read"],
];

/** Turns an error that the file caused into an `UnreadableFile`, and returns any other error as it is. */
export function explainParquetError(error: unknown, otherwise: string): unknown {
  if (!isDataError(error)) return error;
  const cause = CAUSES.find(([pattern]) => pattern.test(String(error)))?.[1] ?? otherwise;
  return new UnreadableFile(`The Parquet file cannot be read: ${cause}`);
}

const scanOf = (sources: FileSource[]): string =>
  `read_parquet([${sources.map((source) => quoteText(source.path)).join(", ")}], hive_partitioning = false)`;

export async function readParquet({ session, sources, options, table }: ReadRequest): Promise<Relation> {
  const groups = await groupBySchema(session, sources);
  // DuckDB numbers rows within one file, unless the file has a column of that name.
  const hasRowid = sources.length === 1 && !groups[0]?.leaves.some((leaf) => /^file_row_number/i.test(leaf.name));
  let columns = noColumns();
  const allLeaves: Leaf[] = [];
  const selects: string[] = [];
  let partsBefore = 0;
  for (const group of groups) {
    const part = group.sources[0]?.part;
    const aligned = alignColumns(columns, columnNames(group.leaves.map((leaf) => leaf.name)), part);
    columns = aligned.columns;
    const values = group.leaves.map((leaf, index) => {
      const position = aligned.positions[index] ?? index;
      checkSameType(leaf, allLeaves[position], part);
      allLeaves[position] = leaf;
      return `${leaf.type === "string" ? withNullValues(leaf.value, options) : leaf.value} AS ${columnSql(position)}`;
    });
    if (hasRowid) values.push("file_row_number AS rowid");
    const inGroup = group.sources.length > 1 ? "file_index" : "0";
    if (sources.length > 1) values.push(`(${partsBefore} + ${inGroup})::INTEGER AS ${PART_INDEX}`);
    partsBefore += group.sources.length;
    selects.push(`SELECT ${values.join(", ")} FROM ${scanOf(group.sources)}`);
  }
  await createRelation(session, table, selects.join(" UNION ALL BY NAME "), sources);
  const paths = sources.map((source) => source.path);
  const written = await writtenNames(session, paths, columns.names);
  return {
    table,
    columns: allLeaves.map(({ value, ...leaf }, index) => {
      const name = columns.names[index] ?? leaf.name;
      return { ...leaf, name, writtenAs: written.get(name), sql: columnSql(index) };
    }),
    layout: { format: "parquet" },
    findings: partsFindings(columns),
    hasRowid,
    paths,
  };
}

/** Parquet is scanned faster than it is copied, unless each scan would spend its time on opening many small parts. */
async function createRelation(session: Session, table: string, select: string, sources: FileSource[]): Promise<void> {
  const bytes = sources.reduce((sum, { size }) => sum + size, 0);
  if (sources.length >= MANY_PARTS && bytes / sources.length < SMALL_PART_BYTES) {
    try {
      await session.query(`CREATE TABLE ${table} AS ${select}`);
      return;
    } catch (error) {
      // The first scan of the view meets the same damage, and explains it.
      if (!isDataError(error)) throw error;
    }
  }
  await session.query(`CREATE VIEW ${table} AS ${select}`);
}

function checkSameType(leaf: Leaf, earlier: Leaf | undefined, part?: string): void {
  if (!earlier || earlier.sqlType === leaf.sqlType) return;
  throw new UnreadableFile(
    `Column ${leaf.name} is ${leaf.sqlType} in ${part} but ${earlier.sqlType} in the parts before it`,
  );
}

async function groupBySchema(session: Session, sources: FileSource[]): Promise<PartGroup[]> {
  const groups: PartGroup[] = [];
  const schemas = await storedSchemas(session, sources);
  const known = new Map<string, Leaf[]>();
  for (const source of sources) {
    const schema = schemas.get(source.path) ?? source.path;
    const leaves = known.get(schema) ?? (await inPart(source.part, () => readLeaves(session, source)));
    known.set(schema, leaves);
    await inPart(source.part, async () => verifyChecksums(source));
    const last = groups.at(-1);
    // A column of this name hides DuckDB's own, which tells the files of a scan apart.
    const hidesIndex = leaves.some(({ name }) => /^file_index/i.test(name));
    if (last && !hidesIndex && JSON.stringify(last.leaves) === JSON.stringify(leaves)) last.sources.push(source);
    else groups.push({ sources: [source], leaves });
  }
  return groups;
}

/** A digest of each part's schema, by its path, so that many parts need not be described one by one. */
async function storedSchemas(session: Session, sources: FileSource[]): Promise<Map<string, string>> {
  if (sources.length < MANY_PARTS) return new Map();
  const paths = sources.map(({ path }) => quoteText(path)).join(", ");
  try {
    const rows = await session.query(`SELECT file_name, md5(string_agg(node, ',' ORDER BY column_id)) AS digest
      FROM (SELECT file_name, column_id, to_json(struct_pack(*COLUMNS(* EXCLUDE (file_name)))) AS node FROM parquet_schema([${paths}]))
      GROUP BY file_name`);
    return new Map(rows.map(({ file_name, digest }) => [String(file_name), String(digest)]));
  } catch (error) {
    // Describing them one by one names the damaged part.
    if (!isDataError(error)) throw error;
    return new Map();
  }
}

async function readLeaves(session: Session, source: FileSource): Promise<Leaf[]> {
  const schema = await session.run(`FROM ${scanOf([source])} LIMIT 0`).catch((error: unknown) => {
    throw explainParquetError(error, "its footer or its schema is corrupt");
  });
  const leaves = schema.columnTypes().flatMap((type, index) => {
    checkNesting(type);
    return leavesOf(schema.columnName(index), type, `#${index + 1}`);
  });
  if (leaves.length > LIMITS.columns) throw pastLimit("columns");
  return leaves;
}
