/**
 * npm run bench -- [--runs N] [--against PEER,...] [--cpu] [WORKLOAD...]
 * A workload is written like 10k.csv or 1M.jsonl.gz. The peers are in contenders.ts. `--cpu` gives processor time, which
 * a busy machine disturbs less than it does the clock.
 */
import { createReadStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { arch, availableParallelism } from "node:os";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { parseArgs } from "node:util";
import { median } from "simple-statistics";
import { type Contender, type Counts, contenders, TOOLS } from "./contenders.ts";
import { timeProcess } from "./time-process.ts";
import { FORMATS, ordersFile, type Workload } from "./workload.ts";

const MAIN_FORMATS = ["parquet", "csv", "jsonl", "jsonl.gz"];
const WORKLOADS = ["10k.csv", ...["1M", "10M"].flatMap((rows) => MAIN_FORMATS.map((format) => `${rows}.${format}`))];

function parseWorkload(name: string): Workload {
  const [, count, unit, extension] = /^(\d+)([kM])\.(.+)$/.exec(name) ?? [];
  const format = FORMATS.find((known) => known === extension);
  if (!format) throw new Error(`${name} is not a workload such as 1M.csv; the formats are ${FORMATS.join(", ")}`);
  return { rows: Number(count) * (unit === "k" ? 1e3 : 1e6), format };
}

function time(contender: Contender, path: string): { seconds: number; counts: Counts } {
  const { seconds, cpuSeconds, stdout, stderr } = timeProcess(contender.command(path), contender.env);
  if (!stdout) throw new Error(`${contender.name} gave no result: ${stderr}`);
  return { seconds: values.cpu ? cpuSeconds : seconds, counts: contender.counts(stdout) };
}

function summary({ rows, failed }: Counts): string {
  const failing = Object.entries(failed).filter(([, count]) => count !== 0);
  return `${rows} rows; ${failing
    .map(([rule, count]) => `${rule} ${count}`)
    .sort()
    .join(", ")}`;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "5" }, against: { type: "string" }, cpu: { type: "boolean" } },
});
const runs = Number(values.runs);
if (!Number.isInteger(runs) || runs < 1) throw new Error("--runs takes a whole number from 1");
const folder = join(TOOLS, "bench");
await mkdir(folder, { recursive: true });
const all = await contenders(values.against?.split(",").filter(Boolean));

const printRow = (cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);

console.log(
  `Median ${values.cpu ? "processor " : ""}time of ${runs} runs in turn; ${availableParallelism()} cores, ${arch()}, Node ${process.version}.`,
);
console.log("In brackets: that time divided by Weir's.\n");
printRow(["Workload", ...all.map(({ name }) => name)]);
printRow(["---", ...all.map(() => "---")]);
for (const name of positionals.length > 0 ? positionals : WORKLOADS) {
  const workload = parseWorkload(name);
  const unable = all.find(({ lacks }) => lacks?.includes(workload.format));
  if (unable) throw new Error(`${unable.name} does not read ${workload.format}; choose other peers with --against`);
  const path = await ordersFile(folder, workload);
  // Reading the file puts it in the page cache, so that the first contender does not pay for the disk.
  await finished(createReadStream(path, { highWaterMark: 2 ** 22 }).resume());
  const rounds = Array.from({ length: runs }, () => all.map((contender) => time(contender, path)));
  const answers = rounds[0]?.map(({ counts }) => summary(counts)) ?? [];
  if (new Set(answers).size > 1) {
    throw new Error(
      `The counts for ${name} differ:\n${all.map((one, at) => `${one.name}: ${answers[at]}`).join("\n")}`,
    );
  }
  const medians = all.map((_, index) => median(rounds.flatMap((round) => round[index]?.seconds ?? [])));
  const [weir = 0] = medians;
  const ratio = (seconds: number, index: number): string => (index > 0 ? ` (${(seconds / weir).toFixed(2)})` : "");
  printRow([name, ...medians.map((seconds, index) => `${seconds.toFixed(2)} s${ratio(seconds, index)}`)]);
}
