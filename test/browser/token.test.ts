import { once } from "node:events";
import { join } from "node:path";
import { expect, it } from "vitest";
import { card, scratchFolder, serving, startBrowser, weir } from "./support.ts";

const { dir } = await scratchFolder({ "orders.csv": "id\n1\n" });
await once(weir("check", join(dir, "orders.csv"), "--dataset", "orders", "--state", dir), "exit");
const first = await serving("dashboard", "--state", dir);
const { origin, port } = new URL(first.url);
const open = await startBrowser();

const showsData = (page) => card(page, "Datasets").getByRole("link", { name: "orders" }).waitFor();
const saysWhatToDo = (page) => page.getByRole("alert").getByText("Open the address that Weir printed").waitFor();

it("opens in one click, leaves the token out of the address, and serves reloads and other tabs", async () => {
  const page = await open(first.url);
  await showsData(page);
  expect(page.url()).toBe(`${origin}/`);
  await page.reload();
  await showsData(page);

  const tab = await page.context().newPage();
  await tab.goto(`${origin}/#/dataset?name=orders`);
  await card(tab, "Latest run").waitFor();
  await tab.goto(`${origin}/?token=stale`);
  await showsData(tab);
  expect(await page.context().cookies()).toEqual([]);
});

it("keeps a deep link's place", async () => {
  const page = await open(`${first.url}#/dataset?name=orders`);
  await card(page, "Latest run").waitFor();
  expect(page.url()).toBe(`${origin}/#/dataset?name=orders`);
});

it("keeps the token in the address where the browser denies storage", async () => {
  const page = await open("about:blank");
  await page.addInitScript("Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })");
  await page.goto(first.url);
  await showsData(page);
  await page.reload();
  await showsData(page);
  expect(page.url()).toBe(first.url);
});

it.each(["/", "/?token=wrong#/runs", "/?token=%E2%80%A6"])("says what to do at %s", async (path) => {
  const page = await open(`${origin}${path}`);
  await saysWhatToDo(page);
  expect(await page.locator("main").innerText()).not.toContain("orders");
});

it("locks an open tab after a restart, until any tab opens the new address", async () => {
  const page = await open(first.url);
  await showsData(page);
  await first.stop();
  const second = await serving("dashboard", "--state", dir, "--port", port);
  try {
    expect(second.url).not.toBe(first.url);
    await saysWhatToDo(page);
    await (await page.context().newPage()).goto(second.url);
    await showsData(page);
  } finally {
    await second.stop();
  }
});
