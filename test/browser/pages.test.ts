import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { orders } from "../support/gate.ts";
import { button, card, scratchFolder, serving, startBrowser, stat, weir } from "./support.ts";

const MARKUP = "</script><marquee>x</marquee>";
const DATASET = `a/b+c & ${MARKUP}?#%`;
const rule = { rule_id: MARKUP, check_type: "value_in_list", column_name: "=1+1", check_against_value: ["fine"] };
const wide = (cell) => Array.from({ length: 1000 }, (_, column) => cell(column)).join(",");

const { dir } = await scratchFolder({
  "odd.csv": `=1+1,__proto__,${MARKUP}\n${MARKUP},1,2\nfine,3,4\n`,
  "odd.json": JSON.stringify([rule]),
  "wide.csv": [wide((column) => `c${column}`), wide((column) => column), wide((column) => column + 1)].join("\n"),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((day) => [`feed/2026-03-0${day}.csv`, orders(day === 6 ? 20 : 200)])),
});
const at = (name) => join(dir, name);
const fileUrl = (name) => pathToFileURL(at(name)).href;
const finish = (...args) => once(weir(...args), "exit");

await finish(
  "check",
  at("odd.csv"),
  "--contract",
  at("odd.json"),
  "--dataset",
  DATASET,
  "--state",
  dir,
  "--html",
  at("odd.html"),
);
await finish("check", at("wide.csv"), "--dataset", "wide", "--state", dir);
await finish("replay", at("feed"), "--html", at("replay.html"));
const dashboard = await serving("dashboard", "--state", dir);
const open = await startBrowser();

async function expectPlainText(page) {
  expect(await card(page, "Findings").locator("td code").allInnerTexts()).toContain(MARKUP);
  expect(await card(page, "Column profile").locator("td strong").allInnerTexts()).toEqual([
    "=1+1",
    "__proto__",
    MARKUP,
  ]);
  expect(await page.locator("marquee").count()).toBe(0);
}

it("keeps a file's text as text, in the dashboard and in its exports", async () => {
  const page = await open(dashboard.url);
  await card(page, "Datasets").getByRole("link", { name: DATASET }).click();
  await card(page, "Latest run").getByRole("link").click();
  await card(page, "Findings").waitFor();
  await expectPlainText(page);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(card(page, "Column profile"), "Export CSV").click(),
  ]);
  expect(await readFile(await download.path(), "utf8")).toContain(`\r\n"'=1+1","string",0,0,2,`);
});

it("opens a run's report with no network", async () => {
  const page = await open(fileUrl("odd.html"), { offline: true });
  await card(page, "Findings").waitFor();
  await expectPlainText(page);
});

it("leads from a replay's report to a run and its history", async () => {
  const page = await open(fileUrl("replay.html"), { offline: true });
  expect(await stat(page, "Passed")).toBe("5");
  await page.getByRole("link", { name: "2026-03-06.csv" }).click();
  await card(page, "Findings").getByRole("slider").press("End");
  expect(await page.locator(".tooltip").innerText()).toMatch(/6 Mar 2026\s+Breaking\s+20\s+Expected/);
});

it("says on a phone that no contract applied and that the checks are still learning", async () => {
  const phone = { viewport: { width: 390, height: 800 } };
  const unchecked = /No contract applied; \d+ checks? ran, [\d,]+ still learning/;
  const page = await open(dashboard.url, phone);
  await card(page, "Datasets").getByText(unchecked).waitFor();
  await page.getByRole("link", { name: "Runs" }).click();
  await card(page, "Newest first").getByText(unchecked).waitFor();

  const report = await open(fileUrl("replay.html"), phone);
  await report.getByRole("link", { name: "2026-03-01.csv" }).click();
  await report.locator(".stats").getByText(unchecked).waitFor();
  expect(await card(report, "Findings").innerText()).toMatch(/No contract applied. \d+ checks are still learning/);
  expect(await report.locator("main").innerText()).not.toContain("checks hold");
});

it("draws only a part of a 1,000-column run, and searches all of it", async () => {
  const page = await open(`${dashboard.url}#/dataset?name=wide`);
  await card(page, "Latest run").getByRole("link").click();
  const profile = card(page, "Column profile");
  await profile.getByText("25 of 1,000").waitFor();
  await profile.getByRole("searchbox").fill("c999");
  expect(await profile.locator("td strong").allInnerTexts()).toEqual(["c999"]);
});

it("says what is missing, and that the server has stopped", async () => {
  const page = await open(`${dashboard.url}#/runs/none`);
  expect(await page.getByRole("alert").innerText()).toContain("There is no run none");
  expect(await dashboard.stop()).toEqual([0, null]);
  await page.getByRole("link", { name: "Activity" }).click();
  await page.getByRole("alert").getByText("Weir did not answer").waitFor();
});
