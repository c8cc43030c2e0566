/** Writes a Parquet file again without some of its rows, with the same schema, codec and metadata. */

import type { FileSource } from "../../formats/types.ts";
import type { Session } from "../../sql/duckdb/session.ts";
import { quoteName, quoteText } from "../../sql/quote.ts";
import { type ParquetColumn, readColumns, sameColumn } from "./parquet-schema.ts";
import { CannotSplit } from "./types.ts";

/** Up to this many rows are left out by a filter. More take a join, after which the order must be restored. */
const MAX_LISTED_ROWS = 100;
const PLACE = "weir_place_in_file";

interface BadRows {
  /** From 0, and in order. */
  places: number[];
  /** A SELECT of the same numbers. */
  selectBad: string;
}

const scanOf = (path: string, options = ""): string =>
  `read_parquet(${quoteText(path)}, hive_partitioning = false${options})`;

export async function countParquetRows(session: Session, { path }: FileSource): Promise<number> {
  const [row] = await session.query(`select count(*) as rows from ${scanOf(path)}`);
  return Number(row?.rows);
}

export async function splitParquet(session: Session, { path }: FileSource, bad: BadRows, to: string): Promise<void> {
  const columns = await readColumns(session, path);
  await refuseNanoseconds(session, path, columns);
  const good = selectGood(path, columns, bad);
  const options = await writeOptions(session, path, columns);
  const values = columns.map(keepingOptional).join(", ");
  /** Returns the index of a column that came out otherwise, or -1. */
  async function write(from: string): Promise<number> {
    await session.query(`copy (select ${values} from ${from}) to ${quoteText(to)} (${options})`);
    const written = await readColumns(session, to);
    return columns.findIndex((column, index) => !sameColumn(column, written[index]));
  }

  let changed = await write(`(${good})`);
  if (columns[changed]?.isRequired) {
    // DuckDB marks a column as required only if it can tell that there are no nulls, as it always can from a table.
    await session.query(`create or replace table parquet_copy as from (${good}) limit 0`);
    for (const { name } of columns.filter(({ isRequired }) => isRequired))
      await session.query(`alter table parquet_copy alter ${quoteName(name)} set not null`);
    await session.query(`insert into parquet_copy ${good}`);
    changed = await write("parquet_copy");
    await session.query("drop table parquet_copy");
  }
  if (changed >= 0) throw new CannotSplit(`Weir cannot write column ${changed + 1} with the Parquet type that it has`);
}

/** DuckDB would mark an optional column as required if it has no nulls. It cannot see through a random condition. */
function keepingOptional({ name, isRequired }: ParquetColumn): string {
  return isRequired ? quoteName(name) : `case when random() < 2 then ${quoteName(name)} end as ${quoteName(name)}`;
}

function selectGood(path: string, columns: ParquetColumn[], { places, selectBad }: BadRows): string {
  const values = columns.map(({ name, isMillis }, index) => {
    const value = isMillis ? `#${index + 1}::timestamp_ms` : `#${index + 1}`;
    return `${value} as ${quoteName(name)}`;
  });
  // A column of this name hides DuckDB's own, which lets several threads read the file.
  const hidesPlace = columns.some(({ name }) => /^file_row_number/i.test(name));
  const place = hidesPlace ? "row_number() over () - 1" : "file_row_number";
  const rows = `(select ${values.join(", ")}, ${place} as ${PLACE} from ${scanOf(path)})`;
  const isGood =
    places.length <= MAX_LISTED_ROWS
      ? `not list_contains([${places.join(", ")}], ${PLACE})`
      : `${PLACE} not in (${selectBad}) order by ${PLACE}`;
  return `select * exclude (${PLACE}) from ${rows} where ${isGood}`;
}

/** DuckDB writes the old INT96 timestamps only to the microsecond. */
async function refuseNanoseconds(session: Session, path: string, columns: ParquetColumn[]): Promise<void> {
  const tests = columns.flatMap(({ isInt96 }, index) =>
    isInt96 ? `(isfinite(#${index + 1}) and nanosecond(#${index + 1}) % 1000 <> 0)` : [],
  );
  if (tests.length === 0) return;
  const scan = scanOf(path, ", int96_as = 'timestamp_ns'");
  const found = await session.query(`select 1 from ${scan} where ${tests.join(" or ")} limit 1`);
  if (found.length > 0) throw new CannotSplit("Weir cannot write INT96 timestamps to the nanosecond");
}

async function writeOptions(session: Session, path: string, columns: ParquetColumn[]): Promise<string> {
  const file = quoteText(path);
  const [chunk] = await session.query(`select compression from parquet_metadata(${file}) limit 1`);
  const pairs = await session.query(`select decode(key) as key, hex(value) as value from parquet_kv_metadata(${file})`);
  const metadata = pairs.map(({ key, value }) => `${quoteText(String(key))}: from_hex('${value ?? ""}')`);
  const ids = columns.flatMap(({ name, fieldId }) => (fieldId === null ? [] : `${quoteText(name)}: ${fieldId}`));

  const options = ["format parquet", `compression ${quoteText(String(chunk?.compression))}`];
  if (metadata.length > 0) options.push(`kv_metadata {${metadata.join(", ")}}`);
  if (ids.length > 0) options.push(`field_ids {${ids.join(", ")}}`);
  if (columns.some(({ hasInt96 }) => hasInt96)) options.push("write_timestamp_as_int96 true");
  return options.join(", ");
}
