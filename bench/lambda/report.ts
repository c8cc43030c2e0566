/** Prints the tables of docs/performance.md's sections on the Lambda and on cost. */
import { sum } from "simple-statistics";
import { DEFAULT_MEMORY_MB } from "../../cdk/quotas.ts";
import {
  ASSUMED,
  athenaCost,
  billedMs,
  COMPACTION_COST,
  FILES_A_DAY,
  LARGE_MEMORY_MB,
  lambdaCost,
  type Measured,
  PRICES_DATED,
  requestCost,
  SMALLEST_GLUE_RUN,
  storageCost,
} from "./cost.ts";
import { requestCount } from "./usage.ts";

type Files = Record<string, Measured>;
type Row = [label: string, cell: (file: Measured) => string | number];

const SIZES = [DEFAULT_MEMORY_MB, LARGE_MEMORY_MB];
const MILLION = 1e6;
/** The fewest full scans that Athena makes of a CSV delivery. */
const CSV_SCANS = 4;

const figure = (value: number, digits = 0): string => value.toLocaleString("en-US", { maximumFractionDigits: digits });
const dollars = (value: number): string => `$${value.toFixed(2)}`;
const atEachSize = (label: string, cell: (file: Measured, memoryMb: number) => string): Row[] =>
  SIZES.map((size) => [`${label} at ${figure(size)} MB`, (file) => cell(file, size)]);

function printTable(title: string, files: Files, rows: Row[]): void {
  const header = [title, ...Object.keys(files)];
  const body = rows.map(([label, cell]) => [label, ...Object.values(files).map(cell)]);
  console.log(`\n${[header, header.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
}

export function printUsage(files: Files): void {
  printTable("One file", files, [
    ["Own work", ({ ownMs }) => `${figure(ownMs)} ms`],
    ["CPU time", ({ cpuMs }) => `${figure(cpuMs)} ms`],
    ["AWS requests", ({ usage }) => figure(requestCount(usage))],
    ["Of those, in sequence", ({ usage }) => usage.inSequence],
    ...atEachSize("Estimated time", (file, size) => `${figure(billedMs(file, size))} ms`),
  ]);
  const actions = new Set(Object.values(files).flatMap(({ usage }) => Object.keys(usage.requests)));
  printTable("Its requests", files, [
    ...[...actions].sort().map((action): Row => [action, ({ usage }) => figure(usage.requests[action] ?? 0, 1)]),
    ["Read units", ({ usage }) => figure(usage.readUnits, 1)],
    ["Write units", ({ usage }) => figure(usage.writeUnits, 1)],
  ]);
}

const fileCost = (file: Measured, memoryMb: number): number =>
  lambdaCost(file, memoryMb) + sum(Object.values(requestCost(file))) + COMPACTION_COST;

/** `idle` is the cost of a month in which no file lands. */
export function printCosts(files: Files, idle: number): void {
  const { roundTripMs, bytesPerSecond } = ASSUMED;
  console.log(
    `\n${PRICES_DATED}. A request in sequence is billed as ${roundTripMs} ms, and a transfer at ${bytesPerSecond / 1e6} MB/s.`,
  );
  printTable("A million files", files, [
    ["S3 requests", (file) => dollars(MILLION * (requestCost(file).s3 + COMPACTION_COST))],
    ["DynamoDB requests", (file) => dollars(MILLION * requestCost(file).dynamoDb)],
    ["Queues, events and logs", (file) => dollars(MILLION * requestCost(file).messages)],
    ...atEachSize("Lambda", (file, size) => dollars(MILLION * lambdaCost(file, size))),
    ...atEachSize("In all", (file, size) => dollars(MILLION * fileCost(file, size))),
  ]);
  printTable("Files for the price of the smallest Glue run", files, [
    ...atEachSize("Checked", (file, size) => figure(SMALLEST_GLUE_RUN / fileCost(file, size))),
  ]);

  const month = 30 * FILES_A_DAY;
  const records = (file: Measured): number => storageCost(file).run + storageCost(file).tags;
  printTable(`A month at ${figure(FILES_A_DAY)} files a day`, files, [
    ["An idle stage", () => dollars(idle)],
    ["Keeping its runs and tags for a month", (file) => dollars(month * records(file))],
    ...atEachSize("With checking,", (file, size) => dollars(idle + month * (records(file) + fileCost(file, size)))),
    ["Keeping its clean copies for a month", (file) => dollars(month * storageCost(file).copy)],
  ]);

  const large = athenaCost(Array(CSV_SCANS).fill(5 * 1024 ** 3));
  console.log(`\nOn Athena, 5 GiB of CSV scanned ${CSV_SCANS} times cost ${dollars(large)}.`);
  console.log(`A suite's smallest query costs $${athenaCost([0]).toFixed(6)}.`);
}
