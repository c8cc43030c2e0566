/** Writes a query's rows in the formats that DuckDB cannot write. */
import { createWriteStream } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { DuckDBTypeId } from "@duckdb/node-api";
import avro from "avsc";
import { strToU8, zipSync } from "fflate";
import type { Session } from "../../shared/sql/duckdb/session.ts";
import { quoteText } from "../../shared/sql/quote.ts";
import { DAY } from "../../shared/util/time.ts";

export type Writer = (session: Session, query: string, path: string) => Promise<unknown>;

export const copyWith =
  (options: string): Writer =>
  (session, query, path) =>
    session.query(`copy (${query}) to ${quoteText(path)} (${options})`);

export const writeZippedCsv: Writer = async (session, query, path) => {
  await copyWith("format csv")(session, query, path);
  await writeFile(path, zipSync({ "orders.csv": await readFile(path) }));
};

const AVRO_TYPES: Partial<Record<DuckDBTypeId, unknown>> = {
  [DuckDBTypeId.BIGINT]: "long",
  [DuckDBTypeId.INTEGER]: "int",
  [DuckDBTypeId.DOUBLE]: "double",
  [DuckDBTypeId.VARCHAR]: "string",
  [DuckDBTypeId.DATE]: { type: "int", logicalType: "date" },
  [DuckDBTypeId.TIMESTAMP]: { type: "long", logicalType: "timestamp-millis" },
};

/** With deflate, and every field nullable, as Spark and Kafka Connect write it. */
export const writeAvro: Writer = async (session, query, path) => {
  const result = await session.run(query);
  const fields = result
    .columnNames()
    .map((name, at) => ({ name, type: ["null", AVRO_TYPES[result.columnTypeId(at)]] }));
  const toAvro = (value: unknown, at: number): unknown => {
    if (value instanceof Date) return value.getTime() / (result.columnTypeId(at) === DuckDBTypeId.DATE ? DAY : 1);
    return typeof value === "bigint" ? Number(value) : value;
  };
  async function* records(): AsyncGenerator<unknown> {
    for await (const rows of result.yieldRowsJs()) {
      for (const row of rows) yield Object.fromEntries(fields.map(({ name }, at) => [name, toAvro(row[at], at)]));
    }
  }
  const schema = { type: "record", name: "Order", fields } as avro.Schema;
  const encoder = new avro.streams.BlockEncoder(schema, { codec: "deflate" });
  await pipeline(Readable.from(records()), encoder, createWriteStream(path));
};

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const EXCEL_DAY_ZERO = Date.UTC(1899, 11, 30);

/** One sheet as Excel saves it: text in a shared table, and dates as numbers with a style. */
export const writeWorkbook: Writer = async (session, query, path) => {
  const records = await session.query(query);
  const strings = new Map<string, number>();
  function content(value: unknown): string {
    if (value instanceof Date) return ` s="1"><v>${(value.getTime() - EXCEL_DAY_ZERO) / DAY}</v>`;
    if (typeof value !== "string") return `><v>${value}</v>`;
    if (!strings.has(value)) strings.set(value, strings.size);
    return ` t="s"><v>${strings.get(value)}</v>`;
  }
  const rows = [Object.keys(records[0] ?? {}), ...records.map(Object.values)].map((values, row) => {
    const cells = values.map((value, column) =>
      value === null ? "" : `<c r="${String.fromCharCode(65 + column)}${row + 1}"${content(value)}</c>`,
    );
    return `<row r="${row + 1}" spans="1:${values.length}">${cells.join("")}</row>`;
  });
  const related = (targets: Record<string, string>): string => {
    const links = Object.entries(targets).map(
      ([type, target]) => `<Relationship Id="${type}" Type="${RELATIONS}/${type}" Target="${target}"/>`,
    );
    return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${links.join("")}</Relationships>`;
  };
  const typed = (part: string, type: string): string =>
    `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  const parts = {
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">${typed("workbook", "sheet.main")}${typed("sharedStrings", "sharedStrings")}</Types>`,
    "_rels/.rels": related({ officeDocument: "xl/workbook.xml" }),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets><sheet name="orders" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": related({
      worksheet: "sheet.xml",
      sharedStrings: "sharedStrings.xml",
      styles: "styles.xml",
    }),
    "xl/styles.xml": `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    "xl/sheet.xml": `<worksheet ${MAIN}><dimension ref="A1"/><sheetData>${rows.join("")}</sheetData></worksheet>`,
    "xl/sharedStrings.xml": `<sst ${MAIN}>${[...strings.keys()].map((text) => `<si><t>${text}</t></si>`).join("")}</sst>`,
  };
  await writeFile(path, zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))));
};
