// Seeds a ledger, then reports each read route's time and items read, how soon the dashboard shows, and a full export.
import { mkdtemp, rm } from "node:fs/promises";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { median } from "simple-statistics";
import { createApi } from "../../shared/api/app.ts";
import { API_ROOT, type ApiClient, apiClient, type FetchApi, searchOf } from "../../shared/api/client.ts";
import { serveLocally } from "../../shared/api/serve.ts";
import { openLedger } from "../../shared/ledger/table.ts";
import { createTable, LOCAL_TABLE, startDynamo } from "../../shared/local/dynamo.ts";
import { openLocal } from "../../shared/local/open.ts";
import { DAY, now, shift } from "../../shared/util/time.ts";
import { launchChromium } from "./chromium.ts";
import { countReads, type Reads } from "./counting.ts";
import { measureExport } from "./export.ts";
import { datasetName, judgedFile, seed, seedDataset } from "./seed.ts";

const { values } = parseArgs({
  options: {
    datasets: { type: "string", default: "1000" },
    runs: { type: "string", default: "100000" },
    repeats: { type: "string", default: "7" },
  },
});
const datasets = Number(values.datasets);
const runs = Number(values.runs);
const repeats = Number(values.repeats);
if (![datasets, runs, repeats].every((count) => Number.isInteger(count) && count > 0)) {
  throw new Error("--datasets, --runs and --repeats take whole numbers above 0");
}

const WIDE_COLUMNS = 1000;
const WIDE_RUNS = 10;

interface Subjects {
  dataset: string;
  runId: string;
  alertId: string;
  wideDataset: string;
  wideRunId: string;
  cursor?: string;
}

async function subjectsOf(api: ApiClient, wideDataset: string): Promise<Subjects> {
  const dataset = datasetName(0);
  const [run] = (await api.runs({ dataset })).items;
  const [wideRun] = (await api.runs({ dataset: wideDataset })).items;
  if (!run?.alert_id || !wideRun) throw new Error("The seeded runs are missing");
  const cursor = (await api.runs()).next ?? undefined;
  return { dataset, runId: run.run_id, alertId: run.alert_id, wideDataset, wideRunId: wideRun.run_id, cursor };
}

function routesOf({ dataset, runId, alertId, wideDataset, wideRunId, cursor }: Subjects): Record<string, string> {
  const to = shift(now(), (-runs / datasets / 2) * DAY);
  return {
    status: "/status",
    "status, 500 a page": "/status?limit=500",
    dataset: `/dataset${searchOf({ dataset })}`,
    runs: "/monitors/runs",
    "runs, second page": `/monitors/runs${searchOf({ cursor })}`,
    "runs of a dataset": `/monitors/runs${searchOf({ dataset })}`,
    "runs up to a time": `/monitors/runs${searchOf({ to })}`,
    "runs by action": "/monitors/runs?action=BLOCK",
    "runs by state": "/monitors/runs?state=held",
    "runs by action and state": "/monitors/runs?action=WARN&state=released",
    run: `/monitors/runs/${runId}`,
    "run of 1,000 columns": `/monitors/runs/${wideRunId}`,
    history: `/monitors/history${searchOf({ dataset, id: "row_count" })}`,
    "history of 1,000 columns": `/monitors/history${searchOf({ dataset: wideDataset, id: "row_count" })}`,
    alerts: "/alerts",
    alert: `/alerts/${alertId}`,
    "runs of an alert": `/alerts/${alertId}/runs`,
    reviews: "/reviews",
    rules: `/rules${searchOf({ dataset })}`,
  };
}

async function repeated<Sample>(take: () => Promise<Sample>): Promise<Sample[]> {
  const samples: Sample[] = [];
  while (samples.length < repeats) samples.push(await take());
  return samples;
}

async function measureRoutes(fetchApi: FetchApi, reads: Reads, routes: Record<string, string>): Promise<void> {
  const rows: Record<string, Record<string, number>> = {};
  for (const [name, path] of Object.entries(routes)) {
    const samples = await repeated(async () => {
      Object.assign(reads, { requests: 0, items: 0 });
      const startedAt = performance.now();
      const response = await fetchApi(new Request(`http://localhost${API_ROOT}${path}`));
      const body = await response.text();
      if (!response.ok) throw new Error(`${path}: ${body}`);
      return { ms: performance.now() - startedAt, body };
    });
    const body = samples[0]?.body ?? "";
    rows[name] = {
      "median ms": Math.round(median(samples.map(({ ms }) => ms))),
      "items returned": JSON.parse(body).items?.length ?? 1,
      "items read": reads.items,
      requests: reads.requests,
      kB: Math.ceil(Buffer.byteLength(body) / 1000),
    };
  }
  console.table(rows);
}

async function measurePages(fetchApi: FetchApi, reads: Reads, { dataset, wideRunId }: Subjects): Promise<void> {
  const views = [
    { name: "overview", hash: "#/", shows: ".trend" },
    { name: "dataset", hash: `#/dataset${searchOf({ name: dataset })}`, shows: "canvas" },
    { name: "run of 1,000 columns", hash: `#/runs/${wideRunId}`, shows: "tbody tr" },
  ];
  const [server, browser] = await Promise.all([serveLocally(fetchApi, 0), launchChromium()]);
  try {
    // From source, the first request builds the page.
    await fetch(server.url);
    const rows: Record<string, Record<string, number>> = {};
    for (const { name, hash, shows } of views) {
      const samples = await repeated(async () => {
        const page = await browser.newPage();
        await page.goto(`${server.url}${hash}`, { waitUntil: "commit" });
        const data = await page.evaluate(async (selector) => {
          while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
          return performance.now();
        }, shows);
        const paint = await page.evaluate(async () => {
          for (;;) {
            const [entry] = performance.getEntriesByName("first-contentful-paint");
            if (entry) return entry.startTime;
            await new Promise(requestAnimationFrame);
          }
        });
        await page.waitForLoadState("networkidle");
        await page.close();
        return { paint, data };
      });
      rows[name] = {
        "first paint, median ms": Math.round(median(samples.map(({ paint }) => paint))),
        "data shown, median ms": Math.round(median(samples.map(({ data }) => data))),
      };
    }
    console.table(rows);
    console.table({ "export of every run": await measureExport(browser, server.url, reads) });
  } finally {
    await Promise.all([browser.close(), server.close()]);
  }
}

const folder = await mkdtemp(join(tmpdir(), "weir-bench-"));
// The ledger is the benchmark's own, so that its client can be counted.
const [local, dynamo] = await Promise.all([openLocal(folder), startDynamo(join(folder, "ledger"))]);
try {
  await createTable(dynamo.client);
  const gate = {
    ...local.gate,
    settings: { ...local.gate.settings, stage: "bench" },
    ledger: openLedger(dynamo.client, LOCAL_TABLE),
  };
  console.log(`Node ${process.version}, ${process.arch}, ${cpus().length} cores, dynalite in this process`);
  console.log(`Seeding ${datasets} datasets and ${runs} runs of 12 columns…`);
  await seed(gate, await judgedFile(folder, 12), datasets, runs);
  const wideDataset = await seedDataset(gate, await judgedFile(folder, WIDE_COLUMNS), datasets, WIDE_RUNS);

  const app = createApi(gate, { reviewer: () => "bench" });
  const fetchApi: FetchApi = (request) => app.fetch(request);
  const subjects = await subjectsOf(apiClient(fetchApi), wideDataset);
  const reads = countReads(dynamo.client);
  await measureRoutes(fetchApi, reads, routesOf(subjects));
  await measurePages(fetchApi, reads, subjects);
} finally {
  await Promise.all([local.close(), dynamo.close()]);
  await rm(folder, { recursive: true, force: true });
}
