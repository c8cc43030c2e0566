/**
 * npm run bench:lambda: the packaged check function under aws-lambda-ric, against moto and dynalite.
 * `-- stream` measures only the stream of small files.
 */
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { arch, availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DynamoDBClient, PutItemCommand } from "@aws-sdk/client-dynamodb";
import { mean, median, sum } from "simple-statistics";
import { parse } from "yaml";
import { METRIC_NAMES } from "../../functions/deployment.ts";
import { keys } from "../../shared/ledger/keys.ts";
import { DAY, HOUR, hourOf, now, SECOND, shift } from "../../shared/util/time.ts";
import type { RunningFunction } from "../../test/aws/harness/lambda.ts";
import type { Exchange } from "../../test/aws/harness/proxy.ts";
import { deployStage } from "../../test/aws/harness/stage.ts";
import { TOOLS } from "../speed/contenders.ts";
import { ordersFile, type Workload } from "../speed/workload.ts";
import { FILES_A_DAY, idleCost, LARGE_MEMORY_MB, type Measured } from "./cost.ts";
import { printCosts, printUsage } from "./report.ts";
import { meanUsage, type Usage, usageOf } from "./usage.ts";

const HISTORY = 70;
const RUNS = 11;
const LARGE_RUNS = 3;
const EVEN_ANSWER_MS = 300;
const STREAM_INTERVAL = DAY / FILES_A_DAY;
const STREAM_ROWS = 1000;
const STREAM_RUNS = 50;
const EVEN_RUNS = 3;
/** Linux counts CPU time in these. */
const TICK_MS = 10;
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
const stage = await deployStage(
  { contractsDir: await writeContracts(), memorySize: LARGE_MEMORY_MB },
  { largeLedger: true },
);
const queueDelay =
  Math.max(...stage.template.all("SQS::Queue").map(({ properties }) => properties.DelaySeconds ?? 0)) * SECOND;

function cpuMsOf({ pid }: RunningFunction): number {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11) ?? [];
  return (Number(user) + Number(system)) * TICK_MS;
}

async function measure(worker: RunningFunction, fileBytes: number, invoke: () => Promise<unknown>): Promise<Measured> {
  const exchanges: Exchange[] = [];
  stage.proxy.onExchange = (exchange) => exchanges.push(exchange);
  const [logged, cpuBefore] = [worker.log().length, cpuMsOf(worker)];
  await invoke();
  const usage = usageOf(exchanges);
  const ownMs = worker.lastDurationMs() - usage.waitingMs;
  return { ownMs, cpuMs: cpuMsOf(worker) - cpuBefore, fileBytes, logBytes: worker.log().length - logged, usage };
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

/** Checks a feed's next file. Only one that has waited out the queue's delay makes the usual requests. */
type Feed = (delay?: number) => Promise<Measured>;

async function checkSome(feed: Feed, count: number, delay?: number): Promise<Measured[]> {
  const measured: Measured[] = [];
  while (measured.length < count) measured.push(await feed(delay));
  return measured;
}

/** Every answer takes equally long, so that requests made together overlap, and those in sequence can be counted. */
async function checkEvenly(feed: Feed, count: number): Promise<Measured[]> {
  stage.proxy.minimumMs = EVEN_ANSWER_MS;
  const measured = await checkSome(feed, count, queueDelay);
  stage.proxy.minimumMs = 0;
  return measured;
}

function typical(measured: Measured[]): Measured {
  const all = (figure: Exclude<keyof Measured, "usage">): number[] => measured.map((one) => one[figure]);
  return {
    ownMs: median(all("ownMs")),
    cpuMs: mean(all("cpuMs")),
    fileBytes: median(all("fileBytes")),
    logBytes: median(all("logBytes")),
    usage: meanUsage(measured.map(({ usage }) => usage)),
  };
}

/** Gives a stream the hourly totals that it would have after a month. */
async function seedHours(dataset: string): Promise<void> {
  const client = new DynamoDBClient({ ...stage.moto.config, endpoint: stage.ledgerEndpoint });
  const files = Math.round(FILES_A_DAY / 24);
  const totals = { count_files: files, count_rows: files * STREAM_ROWS, count_warnings: 0 };
  const attributes = Object.entries({ ...totals, format_version: 1, expires: 4e9 });
  const numbers = Object.fromEntries(attributes.map(([name, value]) => [name, { N: String(value) }]));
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
  let file = 0;
  const feed: Feed = (delay) => {
    const time = shift(start, file * STREAM_INTERVAL).replace(/[-:]|\.\d+/g, "");
    const rows = STREAM_ROWS + ((file++ * 37) % 151);
    return check(worker, `ruled/stream/${time}.csv`, { rows, format: "csv" }, delay);
  };
  await checkSome(feed, HISTORY);
  worker = await stage.start("check", runtime);
  const measured = typical(await checkSome(feed, STREAM_RUNS, queueDelay));
  const inSequence = median((await checkEvenly(feed, EVEN_RUNS)).map(({ usage }) => usage.inSequence));
  return { ...measured, usage: { ...measured.usage, inSequence } };
}

async function measureInit(): Promise<number> {
  const inits: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const cold = await stage.start("check", runtime);
    inits.push(cold.initMs);
    await cold.stop();
  }
  return median(inits);
}

/** Feeds with a file for each day. They are checked in a rush, so they are charged the stream's use of DynamoDB. */
async function largerFiles({ readUnits, writeUnits, storedBytes }: Usage): Promise<Record<string, Measured>> {
  const worker = await stage.start("check", runtime);
  async function daily(name: string, history: number, runs: number, { rows, format }: Workload): Promise<Measured> {
    let day = 0;
    const feed: Feed = (delay) => {
      const date = shift(now(), (day - history - runs - 1) * DAY).slice(0, 10);
      const workload = { rows: rows + ((day++ * 37) % 101), format };
      return check(worker, `ruled/${name}/${date}.${format}`, workload, delay);
    };
    await checkSome(feed, history);
    const measured = typical(await checkSome(feed, runs));
    const { usage } = typical(await checkEvenly(feed, 1));
    return { ...measured, usage: { ...usage, readUnits, writeUnits, storedBytes } };
  }
  return {
    "10k CSV": await daily("small", HISTORY, RUNS, { rows: 10_000, format: "csv" }),
    "1M Parquet": await daily("parquet", 1, LARGE_RUNS, { rows: 1_000_000, format: "parquet" }),
    "1M CSV": await daily("csv", 1, LARGE_RUNS, { rows: 1_000_000, format: "csv" }),
  };
}

try {
  console.log(`${availableParallelism()} cores, ${arch()}, Node ${process.version}`);
  const isStreamOnly = process.argv.includes("stream");
  if (!isStreamOnly)
    console.log(`Initialization, from the start of the process: ${(await measureInit()).toFixed(0)} ms`);
  const small = await stream();
  const files = { "1k CSV": small, ...(!isStreamOnly && (await largerFiles(small.usage))) };
  const timer = await stage.start("timer", runtime);
  await timer.invoke({ job: "sweep" });
  const sweep = await measure(timer, 0, () => timer.invoke({ job: "sweep" }));
  const alarms = stage.template.all("CloudWatch::Alarm");
  const idle = idleCost(sweep, {
    polledQueues: stage.template.all("Lambda::EventSourceMapping").length,
    alarmMetrics: sum(alarms.map(({ properties }) => (properties.Metrics?.length ?? 2) - 1)),
    metrics: METRIC_NAMES.length,
  });
  printUsage(files);
  printCosts(files, sum(Object.values(idle)));
} finally {
  await stage.stop();
}
