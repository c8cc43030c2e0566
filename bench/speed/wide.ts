/**
 * npm run bench:wide -- [--runs N] [WORD...] times the command on other formats, shapes and jobs. With words, it runs
 * only the cases whose name contains one.
 */
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { median } from "simple-statistics";
import { parse } from "yaml";
import { copied, events, FOLDER, once, orders, partsFolder, wideFile, written } from "./inputs.ts";
import { smallFiles } from "./small-files.ts";
import { timeProcess } from "./time-process.ts";
import { ordersFile, type Workload } from "./workload.ts";

const WEIR = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const CONTRACT = fileURLToPath(new URL("orders.yaml", import.meta.url));
const RULES = ["--contract", CONTRACT];
const REPORT_PEAK = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;
const MILLION = 1_000_000;

interface Job {
  args: string[];
  env?: Record<string, string>;
  before?(): Promise<unknown>;
}

const check = (path: string, ...more: string[]): Job => ({ args: ["check", path, "--json", ...more] });
const csv = (rows: number): Promise<string> => ordersFile(FOLDER, { rows, format: "csv" });
const withOneGigabyte = (job: Job): Job => ({ ...job, env: { WEIR_MEMORY_MB: "1024" } });
const ordersIn = async (workload: Workload): Promise<Job> => check(await ordersFile(FOLDER, workload), ...RULES);
const ordersAs = async (name: string, options: string): Promise<Job> =>
  check(await copied(name, `from ${await orders(MILLION)}`, options), ...RULES);

async function withRules(count: number): Promise<Job> {
  const rules = Array.from({ length: count }, (_, at) => ({
    rule_id: `rule_${at}`,
    check_type: "is_less_than",
    column_name: ["order_id", "customer_id", "quantity", "amount"][at % 4],
    check_against_value: 5 * MILLION + at,
  }));
  return check(await csv(MILLION), "--contract", await written(`rules-${count}.json`, rules));
}

/** A million orders of which ten break a rule. With `setAside`, the check also writes the copy without them. */
async function withTenBadRows(extension: string, setAside: boolean): Promise<Job> {
  const values = `if(order_id % 100000 = 7, 'LOST', replace(status, 'LOST', 'NEW')) as status,
    replace(email, 'no-email', 'user@example.com') as email, greatest(quantity, 1) as quantity,
    coalesce(amount, 1) as amount, order_id - 1000000 as customer_id`;
  const query = `select * replace (${values}) from ${await orders(MILLION)}`;
  const path = await copied(`ten-bad.${extension}`, query, `format ${extension}`);
  const blocking = { ...parse(await readFile(CONTRACT, "utf8")), actions: { HIGH: "BLOCK" } };
  const contract = setAside ? { ...blocking, set_aside: { threshold: 0.01 } } : blocking;
  return check(path, "--contract", await written(setAside ? "splitting.json" : "blocking.json", contract));
}

/** A daily feed of 2,000 rows. */
async function feed(days: number): Promise<string> {
  const source = await orders(MILLION);
  for (let day = 0; day < days; day++) {
    const date = new Date(Date.UTC(2025, 0, 1 + day)).toISOString().slice(0, 10);
    const dated = `replace (date '${date}' as order_date, date '${date}' + created_at::time as created_at)`;
    await copied(
      `feed-${days}/${date}.csv`,
      `select * ${dated} from ${source} limit ${2000 + (day % 9)} offset ${day * 2010}`,
    );
  }
  return join(FOLDER, `feed-${days}`);
}

async function withHistory(days: number): Promise<Job> {
  const [learnedState, state] = [join(FOLDER, `taught-${days}`), join(FOLDER, "state")];
  run({ args: ["backfill", await feed(days), "--dataset", "orders", "--state", learnedState] });
  return {
    ...check(await csv(10_000), "--dataset", "orders", "--state", state),
    before: () => rm(state, { recursive: true, force: true }).then(() => cp(learnedState, state, { recursive: true })),
  };
}

async function backfillOf(count: number): Promise<Job> {
  const state = join(FOLDER, "state");
  return {
    args: ["backfill", await smallFiles(count), "--state", state],
    before: () => rm(state, { recursive: true, force: true }),
  };
}

const JOBS: Record<string, () => Promise<Job>> = {
  "1M rows, gzip CSV": () => ordersAs("orders.csv.gz", "format csv, compression gzip"),
  "1M rows, zstd CSV": () => ordersAs("orders.csv.zst", "format csv, compression zstd"),
  "1M rows, zipped CSV": () => ordersIn({ rows: MILLION, format: "zip" }),
  "1M rows, JSON array": () => ordersIn({ rows: MILLION, format: "json" }),
  "1M rows, JSON array in a wrapper": async () => {
    const array = await readFile(await ordersFile(FOLDER, { rows: MILLION, format: "json" }), "utf8");
    return check(await once("wrapped.json", (draft) => writeFile(draft, `{"Records":${array}}`)), ...RULES);
  },
  "1M rows, Avro": () => ordersIn({ rows: MILLION, format: "avro" }),
  "100k rows, xlsx": () => ordersIn({ rows: 100_000, format: "xlsx" }),
  "1M nested events, JSON Lines": async () => check(await events(MILLION)),
  "1M rows, every one failing 3 rules": async () => {
    const broken = `select * replace ('LOST' as status, -amount as amount, 'none' as email) from ${await orders(MILLION)}`;
    return check(await copied("failing.csv", broken), ...RULES);
  },
  "1M rows, ten bad, CSV, held": () => withTenBadRows("csv", false),
  "1M rows, ten bad, CSV, split": () => withTenBadRows("csv", true),
  "1M rows, ten bad, Parquet, held": () => withTenBadRows("parquet", false),
  "1M rows, ten bad, Parquet, split": () => withTenBadRows("parquet", true),
  "20k rows of 5 kB text": async () =>
    check(
      await copied(
        "text.csv",
        "select i as id, repeat(md5(i::varchar) || ', \"so\" ', 128) as body from range(20000) numbers(i)",
      ),
    ),
  "100 columns, 10k rows": async () => check(await wideFile(100, 10_000)),
  "1,000 columns, 10k rows": async () => check(await wideFile(1000, 10_000)),
  "5,000 columns, 1k rows": async () => check(await wideFile(5000, 1000)),
  "2,000 parts of 100 rows, CSV": async () => check(await partsFolder(2000, "csv"), ...RULES),
  "2,000 parts of 100 rows, Parquet": async () => check(await partsFolder(2000, "parquet"), ...RULES),
  "20 rules, 1M rows": () => withRules(20),
  "200 rules, 1M rows": () => withRules(200),
  "10k rows, 30 runs of history": () => withHistory(30),
  "10k rows, 300 runs of history": () => withHistory(300),
  "10M rows, CSV, 1 GB": async () => withOneGigabyte(check(await csv(10 * MILLION), ...RULES)),
  "10M rows, Parquet, 1 GB": async () =>
    withOneGigabyte(check(await ordersFile(FOLDER, { rows: 10 * MILLION, format: "parquet" }), ...RULES)),
  "replay, 30 files of 2k rows": async () => ({ args: ["replay", await feed(30), "--json"] }),
  "replay, 300 files of 2k rows": async () => ({ args: ["replay", await feed(300), "--json"] }),
  "backfill, 300 files of 100 rows": () => backfillOf(300),
  "backfill, 10,000 files of 100 rows": () => backfillOf(10_000),
  "init, 1M rows": async () => ({ args: ["init", await csv(MILLION)] }),
  "suite of a count and stats, 1M rows": async () => {
    const tests = [
      {
        name: "repeats",
        type: "count",
        query: "select order_id from orders group by 1 having count(*) > 1",
        expect: { max: 0 },
      },
      { name: "profile", type: "stats", query: "select * from orders" },
    ];
    const tables = { orders: await ordersFile(FOLDER, { rows: MILLION, format: "parquet" }) };
    return { args: ["suite", await written("suite.json", { source_system_name: "bench", tables, tests }), "--json"] };
  },
};

function run({ args, env }: Job): { seconds: number; cpuSeconds: number; megabytes: number } {
  const { status, stdout, stderr, seconds, cpuSeconds } = timeProcess(
    [process.execPath, "--import", REPORT_PEAK, WEIR, ...args],
    env,
  );
  const unread = args[0] === "check" && status !== 2 && JSON.parse(stdout).row_count === null;
  if (status === null || status > 1 || unread) {
    throw new Error(`weir ${args.join(" ")} failed: ${stderr}${stdout.slice(0, 900)}`);
  }
  return { seconds, cpuSeconds, megabytes: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024 };
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "3" } },
});
await mkdir(FOLDER, { recursive: true });
console.log(
  `Median of ${values.runs} runs.\n\n| Job | Time | Processor time | Peak memory |\n| --- | --- | --- | --- |`,
);
for (const [name, prepare] of Object.entries(JOBS)) {
  if (positionals.length > 0 && !positionals.some((word) => name.includes(word))) continue;
  const job = await prepare();
  const runs = [];
  for (let round = 0; round < Number(values.runs); round++) {
    await job.before?.();
    runs.push(run(job));
  }
  const peak = Math.max(...runs.map(({ megabytes }) => megabytes));
  const times = [runs.map(({ seconds }) => seconds), runs.map(({ cpuSeconds }) => cpuSeconds)];
  console.log(`| ${name} | ${times.map((all) => `${median(all).toFixed(2)} s`).join(" | ")} | ${peak.toFixed(0)} MB |`);
}
