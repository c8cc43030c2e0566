import { sum } from "simple-statistics";
import { DEFAULT_MEMORY_MB } from "../../cdk/quotas.ts";
import { requestCount, type Usage } from "./usage.ts";

export const PRICES_DATED = "us-east-1 list prices of late 2026, from second-hand copies, with no free tier";

/** In dollars. */
const PRICE = {
  lambdaGbSecond: 0.0000133334,
  lambdaDiskGbSecond: 0.0000000309,
  lambdaRequest: 0.2e-6,
  s3Write: 5e-6,
  s3Read: 0.4e-6,
  s3TagMonth: 1e-6,
  s3GbMonth: 0.023,
  readUnit: 0.125e-6,
  writeUnit: 0.625e-6,
  /** Storage, and point-in-time recovery. */
  tableGbMonth: 0.25 + 0.2,
  sqsRequest: 0.4e-6,
  event: 1e-6,
  snsRequest: 0.5e-6,
  athenaTb: 5,
  logGb: 0.5,
  keyMonth: 1,
  metricMonth: 0.3,
  alarmMetricMonth: 0.1,
  dashboardMonth: 3,
};

/** In dollars: 2 DPUs for one minute, at $0.44 a DPU-hour. */
export const SMALLEST_GLUE_RUN = (0.44 * 2) / 60;

/** moto's speed says nothing about AWS's, so waiting is billed at these assumed rates. */
export const ASSUMED = { roundTripMs: 15, bytesPerSecond: 80e6 };

/** The larger `memorySize` that is priced. With this much, a function has about the two cores on which it is timed. */
export const LARGE_MEMORY_MB = 3008;
/** Lambda gives CPU in proportion to memory. */
const MB_PER_CORE = 1769;

export const FILES_A_DAY = 10_000;

const SWEEP_INTERVAL_SECONDS = 300;
const [MB, GB, TB] = [1024 ** 2, 1024 ** 3, 1024 ** 4];
/** The functions that read files have 10 GB of disk, of which half a GB is free. */
const BILLED_DISK_GB = 9.5;

export interface Measured {
  /** Time in the function, less the time spent waiting for AWS. */
  ownMs: number;
  /** The CPU time of all its threads. */
  cpuMs: number;
  fileBytes: number;
  logBytes: number;
  usage: Usage;
}

/** How long an invocation would take on Lambda, whose share of the CPU can hold its work back. */
export function billedMs({ ownMs, cpuMs, fileBytes, usage }: Measured, memoryMb: number): number {
  const workMs = Math.max(ownMs, cpuMs / (memoryMb / MB_PER_CORE));
  // The file is downloaded once and copied once.
  return workMs + usage.inSequence * ASSUMED.roundTripMs + (2000 * fileBytes) / ASSUMED.bytesPerSecond;
}

export function lambdaCost(measured: Measured, memoryMb: number): number {
  const perSecond = (memoryMb / 1024) * PRICE.lambdaGbSecond + BILLED_DISK_GB * PRICE.lambdaDiskGbSecond;
  return (billedMs(measured, memoryMb) / 1000) * perSecond + PRICE.lambdaRequest;
}

/** What an invocation's requests and logs cost. */
export function requestCost({ logBytes, usage }: Measured): Record<"s3" | "dynamoDb" | "messages", number> {
  // Its message is sent, received and deleted.
  const queue = (3 + requestCount(usage, /^sqs:/)) * PRICE.sqsRequest;
  // S3's own events are billed like Weir's. It emits one when the file lands, and another when it is tagged.
  const events = (1 + requestCount(usage, /^events:|^s3:Put.*Tagging/)) * PRICE.event;
  return {
    s3: requestCount(usage, /^s3:(Put|List)/) * PRICE.s3Write + requestCount(usage, /^s3:Get/) * PRICE.s3Read,
    dynamoDb: usage.readUnits * PRICE.readUnit + usage.writeUnits * PRICE.writeUnit,
    messages: queue + events + requestCount(usage, /^sns:/) * PRICE.snsRequest + (logBytes / GB) * PRICE.logGb,
  };
}

/** A file's rows in the results table are listed and read once, when their day is compacted. */
export const COMPACTION_COST = PRICE.s3Read + PRICE.s3Write / 1000;

/** Athena bills the bytes that each query scans, and at least 10 MB. */
export const athenaCost = (scannedBytes: number[]): number =>
  sum(scannedBytes.map((bytes) => (Math.max(bytes, 10 * MB) / TB) * PRICE.athenaTb));

/** The cost of storing one file's copy, tags and run for a month. */
export function storageCost({ fileBytes, usage }: Measured): Record<"copy" | "tags" | "run", number> {
  return {
    copy: (fileBytes / GB) * PRICE.s3GbMonth,
    tags: 3 * PRICE.s3TagMonth,
    run: (usage.storedBytes / GB) * PRICE.tableGbMonth,
  };
}

/** What a stack has that is billed while it is idle. */
export interface Standing {
  /** The queues that Lambda polls. */
  polledQueues: number;
  alarmMetrics: number;
  metrics: number;
}

/** The cost of a month in which no file lands. */
export function idleCost(sweep: Measured, { polledQueues, alarmMetrics, metrics }: Standing): Record<string, number> {
  const seconds = 30 * 86_400;
  const sweeps = seconds / SWEEP_INTERVAL_SECONDS;
  const perSweep = lambdaCost(sweep, DEFAULT_MEMORY_MB) + sum(Object.values(requestCost(sweep)));
  return {
    KMS: PRICE.keyMonth,
    CloudWatch: PRICE.dashboardMonth + alarmMetrics * PRICE.alarmMetricMonth + metrics * PRICE.metricMonth,
    // Lambda keeps up to five polls of 20 seconds open on each queue.
    "SQS, idle polling": ((polledQueues * 5 * seconds) / 20) * PRICE.sqsRequest,
    Sweeps: sweeps * perSweep,
  };
}
