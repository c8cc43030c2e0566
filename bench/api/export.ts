import { readFile } from "node:fs/promises";
import type { Browser } from "playwright-core";
import type { Reads } from "./counting.ts";

/** Presses the dashboard's Export CSV on the page of all runs, and waits for the file. */
export async function measureExport(browser: Browser, url: string, reads: Reads): Promise<Record<string, number>> {
  const page = await browser.newPage();
  await page.goto(`${url}#/runs`, { waitUntil: "networkidle" });
  Object.assign(reads, { requests: 0, items: 0 });
  const [startedAt, cpuAtStart] = [performance.now(), process.cpuUsage()];
  const [download] = await Promise.all([
    page.waitForEvent("download", { timeout: 0 }),
    page.getByRole("button", { name: "Export CSV" }).click(),
  ]);
  const csv = await readFile(await download.path());
  const { user, system } = process.cpuUsage(cpuAtStart);
  const measured = {
    ms: Math.round(performance.now() - startedAt),
    "server's processor ms": Math.round((user + system) / 1000),
    rows: csv.toString().trimEnd().split("\r\n").length - 1,
    "items read": reads.items,
    requests: reads.requests,
    kB: Math.ceil(csv.length / 1000),
  };
  await page.close();
  return measured;
}
