import { describe, expect, test } from "vitest";
import { alarmsOf, causes, DAY, HOUR, MINUTE, measure, openFeed, openStream } from "./feed.ts";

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

describe("a growing list that is only sampled", () => {
  const name = (row) => [...String(row).padStart(4, "0")].map((digit) => "abcdefghij"[digit]).join("");
  /** A list of about 1,500 places, of which the sample holds the 500 from `first` on. */
  function places(rowCount, first, change = (_) => "") {
    const sample = Array.from({ length: 500 }, (_, row) => ({ place: name((first + row) % 1500) + change(row) }));
    const sampled = measure(sample);
    const columns = sampled.columns.map((column) => ({ ...column, distinct: rowCount }));
    return { ...sampled, rowCount, columns, shape: { ...sampled.shape, content: `${rowCount} ${first}` } };
  }

  test("passes when new rows first move the sample, and is not held for another order", () => {
    const feed = openFeed();
    for (let day = 0; day < 20; day++) feed.deliver(places(1500 + day, 0));
    expect(feed.deliver(places(1519, 500)).action).toBe("WARN");
    expect(feed.deliver(places(1520, 1000)).action).toBe("PASS");
  });

  test("has its typos reported once the samples have covered it", () => {
    const feed = openFeed();
    for (let day = 0; day < 24; day++) feed.deliver(places(1500 + day, 500 * day));
    const mistyped = places(1524, 0, (row) => (row % 2 ? "x" : ""));
    expect(causes(feed.deliver(mistyped))).toEqual(["new_values:place"]);
  });
});

test("a column that was filled in over a week ago may not go blank again", () => {
  const feed = openFeed();
  const file = (isFilled) => feed.orders(200, () => ({ fee: isFilled ? feed.around(50) : null }));
  const usual = Array.from({ length: 32 }, (_, day) => feed.deliver(file(day >= 20)));
  expect(alarmsOf(usual)).toEqual([]);
  expect(feed.deliver(file(false))).toMatchObject({ action: "BLOCK", findings: [{ id: "null_ratio:fee" }] });
});

test("zeros that last are reported in a stream whose single files swing as far", () => {
  const { play, orders, around } = openStream(20 * MINUTE);
  const file = (share) => orders(25, (_, row) => ({ edits: row < 25 * share ? 0 : around(5) }));
  expect(alarmsOf(play(DAY, (_, index) => file([0.4, 0, 0.36, 0.04, 0.2][index % 5])))).toEqual([]);
  const lasting = play(2 * HOUR, () => file(0.64));
  expect(lasting[0].action).toBe("PASS");
  expect(causes(lasting.at(-1))).toEqual(["zero_ratio:edits"]);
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
  feed.steady(1);
  expect(feed.deliver(last).action).toBe("BLOCK");
});
