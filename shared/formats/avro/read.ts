/** Reads Avro by turning each file into Parquet, so that types, nested fields and parts behave the same in both. */
import { open, rm } from "node:fs/promises";
import { type Session, timeAllowed } from "../../sql/duckdb/session.ts";
import { quoteName, quoteText } from "../../sql/quote.ts";
import { inPart, readHead, scratchPath } from "../bytes/source.ts";
import { Batch, batchScan } from "../columns/batch.ts";
import { readParquet } from "../parquet/read.ts";
import { lostRowsError } from "../rows/row-file.ts";
import { columnSql, isDataError } from "../sql.ts";
import type { FileSource, ReadRequest, Relation } from "../types.ts";
import { Container, damaged } from "./container.ts";
import { decoderFor } from "./decode.ts";
import type { AvroColumn } from "./schema.ts";

/** The copy is read a few times and then deleted, so compressing it would cost more than it saves. */
const PLAIN_PARQUET = "FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 1024, WRITE_BLOOM_FILTER false";

export async function readAvro(request: ReadRequest): Promise<Relation> {
  const sources: FileSource[] = [];
  for (const source of request.sources) {
    sources.push(await inPart(source.part, () => toParquet(request.session, source)));
  }
  const relation = await readParquet({ ...request, sources });
  return { ...relation, layout: { format: "avro" } };
}

async function toParquet(session: Session, source: FileSource): Promise<FileSource> {
  const path = scratchPath(session);
  const batches: string[] = [];
  try {
    const { columns, rows } = await writeBatches(session, source, batches);
    const query = `SELECT ${columns.map(typedValue).join(", ")} FROM ${batchScan(batches)}`;
    const [copied] = await session.query(`COPY (${query}) TO ${quoteText(path)} (${PLAIN_PARQUET})`).catch((error) => {
      // DuckDB's message would quote the value.
      throw isDataError(error) ? damaged("a value does not fit the type that its schema gives") : error;
    });
    if (Number(copied?.Count) !== rows) throw lostRowsError();
  } finally {
    await Promise.all(batches.map((batch) => rm(batch, { force: true })));
  }
  return { path, part: source.part, ...(await readHead(path)) };
}

/** JSON cannot hold raw bytes, so they are read as escaped text and then cast. A quoted name stays as it is. */
const withTextForBytes = (sqlType: string): string =>
  sqlType.replace(/"[^"]*"|BLOB/g, (token) => (token === "BLOB" ? "VARCHAR" : token));

function typedValue({ name, sqlType, direct }: AvroColumn, index: number): string {
  const stored = `scan.${columnSql(index)}`;
  const fromJson = `from_json_strict(${stored}, ${quoteText(JSON.stringify(withTextForBytes(sqlType)))})`;
  return `CAST(${direct ? (direct.sql?.(stored) ?? stored) : fromJson} AS ${sqlType}) AS ${quoteName(name)}`;
}

/** Adds the path of each batch to `paths`. There is at least one. */
async function writeBatches(
  session: Session,
  source: FileSource,
  paths: string[],
): Promise<{ columns: AvroColumn[]; rows: number }> {
  const input = await open(source.path);
  try {
    const container = new Container(input, source);
    const header = await container.readHeader();
    const batch = new Batch();
    const { columns, decode } = decoderFor(header.schema, batch);
    let rows = 0;
    async function flush(): Promise<void> {
      const path = scratchPath(session);
      paths.push(path);
      rows += batch.rows;
      await batch.flush(path, columns.length);
    }
    for await (const block of container.blocks(header)) {
      timeAllowed(session.deadline, Infinity);
      if (batch.isFull()) await flush();
      if (!decode(block)) throw container.damage();
    }
    await flush();
    return { columns, rows };
  } finally {
    await input.close();
  }
}
