/** The rules of orders.yaml and the profile of peer.py, by hand on Polars, as one lazy query. */
const pl = require("nodejs-polars");

const { col, lit } = pl;
const path = process.argv[2];

function scanText() {
  if (path.endsWith(".csv")) return pl.readCSV(path, { dtypes: { zip: pl.String } }).lazy();
  return path.endsWith(".json") ? pl.readJSON(path).lazy() : pl.scanJson(path);
}

function scan() {
  if (path.endsWith(".parquet")) return pl.scanParquet(path);
  if (path.endsWith(".avro")) return pl.readAvro(path).lazy();
  // Parsing the dates with a format is faster than having the reader do it.
  return scanText().withColumns(
    col("order_date").str.strptime(pl.Date, "%Y-%m-%d"),
    col("created_at").str.strptime(pl.Datetime("ms"), "%Y-%m-%d %H:%M:%S"),
  );
}

const outside = (name, low, high) => col(name).lt(low).or(col(name).gt(high));
const date = (text) => lit(text).cast(pl.Date);

const fails = {
  id_filled: col("order_id").isNull(),
  customer_filled: col("customer_id").isNull(),
  email_filled: col("email").isNull(),
  status_filled: col("status").isNull(),
  date_filled: col("order_date").isNull(),
  paid_has_amount: col("status").eq(lit("PAID")).and(col("amount").isNull()),
  email_form: col("email").str.contains("^[\\w.+-]+@[\\w.-]+\\.[a-z]{2,}$").not(),
  zip_form: col("zip").str.contains("^\\d{5}$").not(),
  sku_form: col("sku").str.contains("^SKU-\\d{6}$").not(),
  status_known: col("status").isIn(["NEW", "PAID", "SHIPPED", "RETURNED"]).not(),
  country_known: col("country").isIn(["DE", "FR", "GB", "IN", "US", "BR", "JP", "ES"]).not(),
  country_length: col("country").str.lengths().neq(2),
  quantity_range: outside("quantity", 1, 100),
  discount_range: outside("discount", 0, 0.5),
  date_range: outside("order_date", date("2026-01-01"), date("2026-12-31")),
  amount_positive: col("amount").ltEq(0),
  amount_modest: col("amount").gtEq(10000),
  discount_below_amount: col("discount").gt(col("amount")),
};

const NUMBERS = ["order_id", "customer_id", "quantity", "amount", "discount"];
const TIMES = ["order_date", "created_at"];
const TEXTS = ["email", "status", "country", "zip", "sku"];
const statistics = (names, ...methods) =>
  names.flatMap((name) => methods.map((method) => col(name)[method]().alias(`${name} ${method}`)));

const [found] = scan()
  .select(
    pl.len().alias("rows"),
    pl
      .struct([col("customer_id"), col("created_at")])
      .nUnique()
      .alias("pairs"),
    ...Object.entries(fails).map(([rule, failed]) => failed.sum().alias(rule)),
    ...statistics([...NUMBERS, ...TIMES, ...TEXTS], "count", "nUnique"),
    ...statistics([...NUMBERS, ...TIMES], "min", "max"),
    ...statistics(NUMBERS, "mean", "std"),
  )
  .collectSync()
  .toRecords();

const failed = {
  ...Object.fromEntries(Object.keys(fails).map((rule) => [rule, found[rule]])),
  id_unique: found.rows - found["order_id nUnique"],
  pair_unique: found.rows - found.pairs,
};
console.log(JSON.stringify({ rows: found.rows, failed, profile: found }));
