/**
 * npm run bench:lambda: the packaged check function under aws-lambda-ric, against moto and dynalite.
 * `-- stream` measures only the stream of small files.
 */
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { arch, availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { median, sum } from "simple-statistics";
import { parse } from "yaml";
import { METRIC_NAMES } from "../../functions/deployment.ts";
import { keys } from "../../shared/ledger/keys.ts";
import { DAY, HOUR, hourOf, now, SECOND, shift } from "../../shared/util/time.ts";
import type { RunningFunction } from "../../test/aws/harness/lambda.ts";
import type { Exchange } from "../../test/aws/harness/proxy.ts";
import { deployStage } from "../../test/aws/harness/stage.ts";
import { TOOLS } from "../speed/contenders.ts";
import { ordersFile, type Workload } from "../speed/workload.ts";
import {
  ASSUMED,
  athenaCost,
  fileCost,
  idleCost,
  MEMORY_MB,
  type Measured,
  PRICES_DATED,
  SMALLEST_GLUE_RUN,
  storageCost,
} from "./cost.ts";
import { meanUsage, requestCount, usageOf } from "./usage.ts";

const HISTORY = 70;
const RUNS = 21;
const EVEN_RUNS = 3;
const EVEN_ANSWER_MS = 300;
const FILES_A_DAY = 10_000;
const STREAM_INTERVAL = DAY / FILES_A_DAY;
const STREAM_ROWS = 1000;
const STREAM_RUNS = 50;
/** The fewest full scans that Athena makes of a CSV delivery. */
const CSV_SCANS = 4;
const folder = join(TOOLS, "bench");

/** Installs aws-lambda-ric, which needs cmake and a C++ compiler, and returns its entry point. */
async function installRuntimeClient(): Promise<string> {
  const prefix = join(TOOLS, "lambda-ric");
  const client = join(prefix, "node_modules", "aws-lambda-ric");
  if (!existsSync(join(client, "rapid-client.node"))) {
    await mkdir(prefix, { recursive: true });
    const manifest = { dependencies: { "aws-lambda-ric": "4.0.2" }, allowScripts: { "aws-lambda-ric": true } };
    await writeFile(join(prefix, "package.json"), JSON.stringify(manifest));
    execSync("npm install --prefix . --no-audit --no-fund", { cwd: prefix, stdio: "inherit" });
  }
  return join(client, "index.mjs");
}

/** The benchmark's 20 rules, each tolerating the planted faults, so that files pass as most real ones do. */
async function writeContracts(): Promise<string> {
  const { rules } = parse(await readFile(new URL("../speed/orders.yaml", import.meta.url), "utf8"));
  const contract = { match: "ruled/**", rules: rules.map((rule: object) => ({ ...rule, threshold: 0.01 })) };
  const dir = join(folder, "contracts");
  await mkdir(dir, { recursive: true });
  await writeFile(join(dir, "orders.json"), JSON.stringify(contract));
  return dir;
}

const runtime = await installRuntimeClient();
const stage = await deployStage({ contractsDir: await writeContracts(), memorySize: MEMORY_MB }, { largeLedger: true });
const queueDelay =
  Math.max(...stage.template.all("SQS::Queue").map(({ properties }) => properties.DelaySeconds ?? 0)) * SECOND;

async function measure(worker: RunningFunction, fileBytes: number, invoke: () => Promise<unknown>): Promise<Measured> {
  const exchanges: Exchange[] = [];
  stage.proxy.onExchange = (exchange) => exchanges.push(exchange);
  const logged = worker.log().length;
  await invoke();
  const usage = usageOf(exchanges);
  return { ownMs: worker.lastDurationMs() - usage.waitingMs, fileBytes, logBytes: worker.log().length - logged, usage };
}

/** Lands a file, and measures its check once the queue's delay is over. */
async function check(worker: RunningFunction, key: string, workload: Workload, delay = 0): Promise<Measured> {
  const path = await ordersFile(folder, workload);
  await stage.landing.put(key, { path });
  await sleep(delay);
  const measured = await measure(worker, (await stat(path)).size, () => stage.drain(worker));
  if (!(await stage.clean.head(key))) throw new Error(`${key} was not published:\n${worker.log().slice(-2000)}`);
  return measured;
}

/**
 * Checks `history` files and then `runs` more, of which it returns the mean usage and the median work. A few last files
 * give the requests in sequence. For those, every answer takes equally long, so that requests made together overlap.
 */
async function feed(
  history: number,
  runs: number,
  next: (file: number, delay?: number) => Promise<Measured>,
): Promise<Measured> {
  let file = 0;
  async function some(count: number, delay?: number): Promise<Measured[]> {
    const measured: Measured[] = [];
    while (measured.length < count) measured.push(await next(file++, delay));
    return measured;
  }
  await some(history);
  const measured = await some(runs, queueDelay);
  stage.proxy.minimumMs = EVEN_ANSWER_MS;
  const even = await some(Math.min(EVEN_RUNS, runs - 1), queueDelay);
  stage.proxy.minimumMs = 0;
  const middle = (figure: (one: Measured) => number, of = measured): number => median(of.map(figure));
  return {
    ownMs: middle(({ ownMs }) => ownMs),
    fileBytes: middle(({ fileBytes }) => fileBytes),
    logBytes: middle(({ logBytes }) => logBytes),
    usage: {
      ...meanUsage(measured.map(({ usage }) => usage)),
      inSequence: middle(({ usage }) => usage.inSequence, even),
    },
  };
}

/** One file for each day up to today. */
function daily(
  worker: RunningFunction,
  dataset: string,
  history: number,
  runs: number,
  workload: (day: number) => Workload,
): Promise<Measured> {
  return feed(history, runs, (day, delay) => {
    const date = shift(now(), (day - history - runs - EVEN_RUNS) * DAY).slice(0, 10);
    return check(worker, `${dataset}/${date}.${workload(day).format}`, workload(day), delay);
  });
}

/** Gives a stream the hourly totals that it would have after a month. */
async function seedHours(dataset: string): Promise<void> {
  const client = new DynamoDBClient({ ...stage.moto.config, endpoint: stage.ledgerEndpoint });
  const files = Math.round(FILES_A_DAY / 24);
  const totals = { count_files: files, count_rows: files * STREAM_ROWS, count_warnings: 0 };
  const numbers = mapValues({ ...totals, format_version: 1, expires: 4e9 }, (value) => ({ N: String(value) }));
  for (let hours = 1; hours <= 30 * 24; hours++) {
    const { pk, sk } = keys.hours(dataset, hourOf(shift(now(), -hours * HOUR)));
    const Item = { pk: { S: pk }, sk: { S: sk }, doc: { S: "null" }, ...numbers };
    await client.send(new PutItemCommand({ TableName: stage.resources.table, Item }));
  }
}

/** A month-old stream of small files. A new function takes over for the measured ones, so its cold reads count. */
async function stream(): Promise<Measured> {
  await seedHours("ruled/stream");
  let worker = await stage.start("check", runtime);
  const start = shift(now(), -(HISTORY + STREAM_RUNS + EVEN_RUNS) * STREAM_INTERVAL);
  return feed(HISTORY, STREAM_RUNS, async (file, delay) => {
    if (file === HISTORY) worker = await stage.start("check", runtime);
    const time = shift(start, file * STREAM_INTERVAL).replace(/[-:]|\.\d+/g, "");
    return check(worker, `ruled/stream/${time}.csv`, { rows: STREAM_ROWS + ((file * 37) % 151), format: "csv" }, delay);
  });
}

function printTable(header: string[], rows: (string | number)[][]): void {
  const lines = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}

function printCosts(title: string, columns: Record<string, Record<string, number>>, digits: number): void {
  const costs = Object.values(columns).map(
    (cost): Record<string, number> => ({ ...cost, Total: sum(Object.values(cost)) }),
  );
  const rows = Object.keys(costs[0] ?? {}).map((name) => [
    name,
    ...costs.map((cost) => `$${cost[name]?.toFixed(digits)}`),
  ]);
  printTable([title, ...Object.keys(columns)], rows);
}

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

async function measureInit(): Promise<number> {
  const inits: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const cold = await stage.start("check", runtime);
    inits.push(cold.initMs);
    await cold.stop();
  }
  return median(inits);
}

async function dailyFeeds(): Promise<Record<string, Measured>> {
  const worker = await stage.start("check", runtime);
  const tenThousand = (day: number): Workload => ({ rows: 10_000 + ((day * 37) % 101), format: "csv" });
  const small = await daily(worker, "ruled/small", HISTORY, RUNS, tenThousand);
  const unruled = await daily(worker, "unruled", HISTORY, RUNS, tenThousand);
  // The large files have little history, so they are charged the DynamoDB capacity of the small feed's full history.
  async function large(format: Workload["format"]): Promise<Measured> {
    const measured = await daily(worker, `ruled/${format}`, 1, 2, (day) => ({ rows: 1_000_000 + day, format }));
    const { readUnits, writeUnits } = small.usage;
    return { ...measured, usage: { ...measured.usage, readUnits, writeUnits } };
  }
  return {
    "10k CSV, no rules": unruled,
    "10k CSV": small,
    "1M Parquet": await large("parquet"),
    "1M CSV": await large("csv"),
  };
}

const rounded = (value: number): number => Number(value.toFixed(1));

try {
  console.log(`${availableParallelism()} cores, ${arch()}, Node ${process.version}`);
  const isStreamOnly = process.argv.includes("stream");
  if (!isStreamOnly)
    console.log(`Initialization, from the start of the process: ${(await measureInit()).toFixed(0)} ms`);
  const files: Record<string, Measured> = {
    "A stream, 1k CSV": await stream(),
    ...(!isStreamOnly && (await dailyFeeds())),
  };
  const timer = await stage.start("timer", runtime);
  await timer.invoke({ job: "sweep" });
  const sweep = await measure(timer, 0, () => timer.invoke({ job: "sweep" }));

  printTable(
    ["File", "Own work", "AWS requests", "To DynamoDB", "In sequence", "Read units", "Write units"],
    Object.entries(files).map(([name, { ownMs, usage }]) => [
      name,
      `${ownMs.toFixed(0)} ms`,
      ...[
        requestCount(usage),
        requestCount(usage, /^dynamodb:/),
        usage.inSequence,
        usage.readUnits,
        usage.writeUnits,
      ].map(rounded),
    ]),
  );
  const usages = Object.values(files).map(({ usage }) => usage.requests);
  const actions = [...new Set(usages.flatMap(Object.keys))].sort();
  printTable(
    ["Request", ...Object.keys(files)],
    actions.map((action) => [action, ...usages.map((requests) => rounded(requests[action] ?? 0))]),
  );

  console.log(
    `\n${PRICES_DATED}. A request in sequence is billed as ${ASSUMED.roundTripMs} ms, and a transfer at ${ASSUMED.bytesPerSecond / 1e6} MB/s.`,
  );
  console.log(`A fiftieth of the smallest Glue run is $${(SMALLEST_GLUE_RUN / 50).toFixed(6)}.`);
  printCosts("One file", mapValues(files, fileCost), 7);
  const alarms = stage.template.all("CloudWatch::Alarm");
  const idle = idleCost(sweep, {
    polledQueues: stage.template.all("Lambda::EventSourceMapping").length,
    alarmMetrics: sum(alarms.map(({ properties }) => (properties.Metrics?.length ?? 2) - 1)),
    metrics: METRIC_NAMES.length,
  });
  const month = (file: Measured): Record<string, number> => ({
    ...mapValues({ ...fileCost(file), ...storageCost(file) }, (cost) => cost * 30 * FILES_A_DAY),
    ...idle,
  });
  printCosts("A month at 10,000 files a day", mapValues(files, month), 2);
  printTable(
    ["On Athena", "Its queries"],
    [
      ...[5, 50].map((gib) => [
        `${gib} GiB of CSV, scanned ${CSV_SCANS} times`,
        `$${athenaCost(Array(CSV_SCANS).fill(gib * 1024 ** 3)).toFixed(3)}`,
      ]),
      ["A suite's smallest query", `$${athenaCost([0]).toFixed(6)}`],
    ],
  );
} finally {
  await stage.stop();
}
