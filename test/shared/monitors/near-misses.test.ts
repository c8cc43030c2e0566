import { expect, test } from "vitest";
import { DAY, isWeekend, openFeed } from "./feed.ts";

test.each([
  ["2027-03-29", "WARN"],
  ["2027-09-20", "BLOCK"],
])("a weekly file of %s with a tenth of the rows is a %s", (day, action) => {
  const feed = openFeed();
  const time = Date.parse(day);
  for (let week = 20; week > 0; week--) feed.deliver(feed.orders(feed.around(300)), time - week * 7 * DAY);
  expect(feed.deliver(feed.orders(30), time).action).toBe(action);
});

test("weekends of about a quarter of the rows pass, whichever side of it they fall", () => {
  const feed = openFeed();
  const start = Date.parse("2027-08-30");
  const runs = Array.from({ length: 56 }, (_, day) => {
    const time = start + day * DAY;
    return feed.deliver(feed.orders(isWeekend(time) ? [60, 90, 55][day % 3] : feed.around(300)), time);
  });
  expect(runs.slice(14).flatMap(({ findings }) => findings)).toEqual([]);
});

test("a name with a digit is no new pattern, but a mistyped code is", () => {
  const feed = openFeed();
  const brands = ["Ampol", "Shell", "7 Eleven", "BP", "United", "Puma"];
  const file = (known, code = "INC") =>
    feed.orders(100, ({ id }, row) => ({ brand: brands[row % known], ticket: `${row % 3 ? "INC" : code}${id}` }));
  for (let day = 0; day < 16; day++) feed.deliver(file(day === 1 ? 6 : 3));
  expect(feed.deliver(file(6)).findings).toEqual([]);
  expect(feed.deliver(file(3, "IMC")).findings).toMatchObject([{ id: "new_patterns:ticket" }]);
});

test("typos in a short list are reported even if its first files each brought a new value", () => {
  const feed = openFeed();
  for (let day = 0; day < 8; day++) {
    feed.deliver(feed.orders(200, (_, index) => (index === 0 && day % 2 ? { status: `rare${"abcdefgh"[day]}` } : {})));
  }
  const mistyped = ({ status }, index) => ({
    status: index < 60 ? "qxzjkvw"[index % 7] + "qxzjkvwyf"[index % 9] + status.slice(2) : status,
  });
  expect(feed.deliver(feed.orders(200, mistyped)).result("distinct_count:status").severity).toBe("HIGH");
});

test("a short report that loses its one large figure warns", () => {
  const feed = openFeed();
  const report = (largest) =>
    [largest, 9000, 4000, 900, 300, 80, 20, 5, 0, 0].map((count, tool) => ({
      tool: `tool ${"abcdefghij"[tool]}`,
      count: count && feed.around(count, 0.4),
    }));
  for (let day = 0; day < 20; day++) feed.deliver(report(4_000_000));
  expect(feed.deliver(report(0)).result("mean:count").severity).toBe("HIGH");
});
