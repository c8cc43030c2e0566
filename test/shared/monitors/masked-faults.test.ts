import { expect, test } from "vitest";
import { alarmsOf, causes, measure, openFeed } from "./feed.ts";

test("zeros in a list of the same regions are reported, though chance would explain them in random rows", () => {
  const feed = openFeed();
  const regions = (zeros) =>
    Array.from({ length: 20 }, (_, row) => ({ region: `R${row}`, cases: row < zeros ? 0 : feed.around(40, 0.5) }));
  const usual = Array.from({ length: 30 }, () => feed.deliver(regions(4)));
  expect(alarmsOf([...usual, feed.deliver(regions(6))])).toEqual([]);
  expect(causes(feed.deliver(regions(10)))).toEqual(["zero_ratio:cases"]);
});

test("a mean that halves as values turn into zeros is no outlier", () => {
  const feed = openFeed();
  const huts = (full) =>
    Array.from({ length: 400 }, (_, row) => ({ hut: `H${row}`, beds: row < full ? 0 : feed.around(30) }));
  for (let day = 0; day < 20; day++) feed.deliver(huts(200));
  expect(feed.deliver(huts(220)).action).toBe("PASS");
  expect(causes(feed.deliver(huts(296)))).toEqual(["mean:beds"]);
});

test("columns that were once filled in are no precedent for one that goes blank", () => {
  const feed = openFeed();
  const file = (isFilled, change) =>
    feed.orders(200, (_, row) => {
      const added = isFilled ? feed.around(50) : null;
      return { width: added, height: added, depth: added, ...change?.(row) };
    });
  for (let day = 0; day < 24; day++) feed.deliver(file(day >= 10));
  expect(causes(feed.deliver(file(true, (row) => row % 3 === 0 && { amount: null })))).toEqual(["null_ratio:amount"]);
});

test("two new values in a tiny file are reported where there has only ever been one", () => {
  const feed = openFeed();
  const others = () => Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`rate${at}`, feed.around(900)]));
  const rates = (typos = []) => Array.from({ length: 5 }, (_, row) => ({ ...others(), retired: typos[row] ?? "N/A" }));
  for (let day = 0; day < 24; day++) feed.deliver(rates());
  expect(feed.deliver(rates(["N/Q", "X/A"])).findings).toMatchObject([{ column: "retired" }]);
});

test("new values in a growing list that is only sampled are reported", () => {
  const feed = openFeed();
  const name = (row) => [...String(row)].map((digit) => "abcdefghij"[digit]).join("");
  const places = (day, change = (_) => "") => {
    const sample = Array.from({ length: 300 }, (_, row) => ({ place: name(row) + change(row) }));
    const sampled = measure(sample);
    const rowCount = 1000 + day;
    const columns = sampled.columns.map((column) => ({ ...column, distinct: rowCount }));
    return { ...sampled, rowCount, columns, shape: { ...sampled.shape, content: `day ${day}` } };
  };
  for (let day = 0; day < 20; day++) feed.deliver(places(day));
  expect(causes(feed.deliver(places(20, (row) => (row % 5 < 2 ? "x" : ""))))).toEqual(["new_values:place"]);
});

test("an accepted standstill ends when the content changes again, and a later repeat warns", () => {
  const feed = openFeed();
  feed.steady(20);
  const last = feed.orders(200);
  const closed = Array.from({ length: 4 }, () => feed.deliver(last));
  expect(closed.map(({ action }) => action)).toEqual(["PASS", "BLOCK", "BLOCK", "BLOCK"]);
  closed[3].acceptAsNormal();
  expect(feed.deliver(last).action).toBe("PASS");

  feed.steady(9);
  const stale = feed.orders(200);
  feed.deliver(stale);
  expect(feed.deliver(stale)).toMatchObject({ action: "WARN", findings: [{ id: "repeated_content" }] });
});
