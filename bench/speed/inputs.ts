/** Inputs in other shapes and formats than the main benchmark's. Each file is written only once. */
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { openSession, type Session } from "../../shared/sql/duckdb/session.ts";
import { quoteText } from "../../shared/sql/quote.ts";
import { TOOLS } from "./contenders.ts";
import { ordersFile } from "./workload.ts";
import { copyWith } from "./writers.ts";

export const FOLDER = join(TOOLS, "bench");

export async function once(
  name: string,
  write: (draft: string, session: Session) => Promise<unknown>,
): Promise<string> {
  const path = join(FOLDER, name);
  if (existsSync(path)) return path;
  await mkdir(dirname(path), { recursive: true });
  const session = await openSession();
  await write(`${path}.draft`, session).finally(session.close);
  await rename(`${path}.draft`, path);
  return path;
}

export const copied = (name: string, query: string, options = "format csv"): Promise<string> =>
  once(name, (draft, session) => copyWith(options)(session, query, draft));

export const written = (name: string, value: unknown): Promise<string> =>
  once(name, (draft) => writeFile(draft, JSON.stringify(value)));

export const orders = async (rows: number): Promise<string> =>
  `read_parquet(${quoteText(await ordersFile(FOLDER, { rows, format: "parquet" }))})`;

/** A folder of part files, each with 100 orders. */
export async function partsFolder(count: number, format: "csv" | "parquet"): Promise<string> {
  const source = await orders(1_000_000);
  return once(`parts-${count}-${format}`, async (draft, session) => {
    await mkdir(draft, { recursive: true });
    await session.query(`create table orders as from ${source} limit ${100 * count}`);
    for (let part = 0; part < count; part++) {
      const path = join(draft, `part-${String(part).padStart(5, "0")}.${format}`);
      await session.query(`copy (from orders limit 100 offset ${100 * part}) to ${quoteText(path)}`);
    }
  });
}

export function wideFile(columns: number, rows: number): Promise<string> {
  const kinds = [
    "hash(i, #) % 1000",
    "hash(i, #) % 100000 / 100",
    "'v' || hash(i, #) % 50",
    "date '2026-01-01' + (hash(i, #) % 365)::int",
  ];
  const values = Array.from(
    { length: columns },
    (_, at) => `${kinds[at % 4]?.replace("#", String(at))} as field_${at}`,
  );
  return copied(`wide-${columns}x${rows}.csv`, `select ${values} from range(${rows}) numbers(i)`);
}

/** Orders as an application logs them: nested, with a list, escapes and an optional field, in two orders of keys. */
export async function events(rows: number): Promise<string> {
  const members = [
    "'order_id', order_id, 'status', status",
    "'customer', {id: customer_id, email: email, address: {country: country, zip: zip}}",
    "'lines', [{sku: sku, quantity: quantity, price: amount} for line in range(1 + quantity % 3)]",
    "'tags', [status, country], 'created_at', created_at, 'is_gift', quantity = 7",
  ];
  const note = `'note', 'Said "leave it" at the café' || chr(10) || zip`;
  const record = `if(customer_id % 3 = 0, json_object(${[note, ...members.toReversed()]}), json_object(${members}))`;
  const asLines = "format csv, header false, quote '', escape ''";
  return copied(`events-${rows}.jsonl`, `select ${record} from ${await orders(rows)}`, asLines);
}
