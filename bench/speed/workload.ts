import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { openSession } from "../../shared/sql/duckdb/session.ts";
import { copyWith, writeAvro, writeWorkbook, writeZippedCsv } from "./writers.ts";

const WRITERS = {
  parquet: copyWith("format parquet"),
  csv: copyWith("format csv"),
  jsonl: copyWith("format json"),
  "jsonl.gz": copyWith("format json, compression gzip"),
  json: copyWith("format json, array"),
  avro: writeAvro,
  xlsx: writeWorkbook,
  zip: writeZippedCsv,
};

export interface Workload {
  rows: number;
  format: keyof typeof WRITERS;
}

export const FORMATS = Object.keys(WRITERS) as Workload["format"][];

/** A number below `limit` that depends only on the row and the column. */
const pick = (column: number, limit: number): string => `cast(hash(i, ${column}) % ${limit} as integer)`;
const rarely = (column: number, fault: string, usual: string): string =>
  `case when ${pick(100 + column, 2000)} = 0 then ${fault} else ${usual} end`;

/** Unsorted orders. Four rules fail on one row in 2,000, so that the contenders have counts to agree on. */
function ordersSql(rows: number): string {
  const customer = pick(2, Math.ceil(rows / 5));
  return `select
    1000000 + (i * 7919) % ${rows} as order_id,
    ${customer} as customer_id,
    ${rarely(3, "'no-email'", `'user' || ${customer} || '@example.com'`)} as email,
    ${rarely(4, "'LOST'", `['NEW', 'PAID', 'SHIPPED', 'RETURNED'][1 + ${pick(4, 4)}]`)} as status,
    ['DE', 'FR', 'GB', 'IN', 'US', 'BR', 'JP', 'ES'][1 + ${pick(5, 8)}] as country,
    ${rarely(6, "0", `1 + ${pick(6, 20)}`)} as quantity,
    ${rarely(7, "null", `(100 + ${pick(7, 50_000)}) / 100`)} as amount,
    ${pick(8, 50)} / 100 as discount,
    date '2026-01-01' + ${pick(9, 365)} as order_date,
    timestamp '2026-01-01' + to_days(${pick(9, 365)}) + to_seconds(${pick(10, 86_400)}) as created_at,
    lpad(cast(${pick(11, 100_000)} as varchar), 5, '0') as zip,
    'SKU-' || lpad(cast(${pick(12, 20_000)} as varchar), 6, '0') as sku
  from range(${rows}) numbers(i)`;
}

/** Returns the file's path, after writing the file if it does not exist. */
export async function ordersFile(folder: string, { rows, format }: Workload): Promise<string> {
  const path = join(folder, `orders-${rows}.${format}`);
  if (existsSync(path)) return path;
  const session = await openSession();
  try {
    await WRITERS[format](session, ordersSql(rows), `${path}.draft`);
  } finally {
    await session.close();
  }
  await rename(`${path}.draft`, path);
  return path;
}
