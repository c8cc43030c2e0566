/** The rules of orders.yaml and a basic profile as hand-written SQL, with the types known. */
import { DuckDBInstance } from "@duckdb/node-api";
import { quoteText } from "../../shared/sql/quote.ts";

const TYPES = {
  order_id: "BIGINT",
  customer_id: "INTEGER",
  email: "VARCHAR",
  status: "VARCHAR",
  country: "VARCHAR",
  quantity: "INTEGER",
  amount: "DOUBLE",
  discount: "DOUBLE",
  order_date: "DATE",
  created_at: "TIMESTAMP",
  zip: "VARCHAR",
  sku: "VARCHAR",
};

const FAILS = {
  id_filled: "order_id is null",
  customer_filled: "customer_id is null",
  email_filled: "email is null",
  status_filled: "status is null",
  date_filled: "order_date is null",
  paid_has_amount: "status = 'PAID' and amount is null",
  email_form: "not regexp_matches(email, '^[\\w.+-]+@[\\w.-]+\\.[a-z]{2,}$')",
  zip_form: "not regexp_matches(zip, '^\\d{5}$')",
  sku_form: "not regexp_matches(sku, '^SKU-\\d{6}$')",
  status_known: "status not in ('NEW', 'PAID', 'SHIPPED', 'RETURNED')",
  country_known: "country not in ('DE', 'FR', 'GB', 'IN', 'US', 'BR', 'JP', 'ES')",
  country_length: "length(country) <> 2",
  quantity_range: "quantity not between 1 and 100",
  discount_range: "discount not between 0 and 0.5",
  date_range: "order_date not between date '2026-01-01' and date '2026-12-31'",
  amount_positive: "amount <= 0",
  amount_modest: "amount >= 10000",
  discount_below_amount: "discount > amount",
};

const path = quoteText(process.argv[2] ?? "");
const instance = await DuckDBInstance.create(":memory:", {
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
});
const connection = await instance.connect();
const first = async (sql: string): Promise<Record<string, unknown>> =>
  (await connection.runAndReadAll(sql)).getRowObjectsJS()[0] ?? {};

const columns = Object.entries(TYPES).map(([name, type]) => `${name}: '${type}'`);
const text = path.endsWith(".csv'")
  ? `read_csv(${path}, header = true, auto_detect = false, columns = {${columns}})`
  : `read_json(${path}, columns = {${columns}})`;
await connection.run(
  path.endsWith(".parquet'")
    ? `create view orders as from read_parquet(${path})`
    : `create table orders as from ${text}`,
);

const profile = Object.entries(TYPES).flatMap(([name, type]) =>
  [
    ...["count", "approx_count_distinct"],
    ...(type === "VARCHAR" ? [] : ["min", "max"]),
    ...(/INT|DOUBLE/.test(type) ? ["avg", "stddev_samp"] : []),
  ].map((aggregate) => `${aggregate}(${name})`),
);
const rules = Object.entries(FAILS).map(([rule, condition]) => `count_if(${condition}) as ${rule}`);
const scan = await first(`select count(*) as n, ${[...rules, ...profile]} from orders`);
const surplus = async (key: string): Promise<number> =>
  Number(scan.n) - Number((await first(`select count(*) as n from (select 1 from orders group by ${key})`)).n);

const failed = {
  ...Object.fromEntries(Object.keys(FAILS).map((rule) => [rule, Number(scan[rule])])),
  id_unique: await surplus("order_id"),
  pair_unique: await surplus("customer_id, created_at"),
};
console.log(JSON.stringify({ rows: Number(scan.n), failed }));
