import { describe, expect, test } from "vitest";
import { alarmsOf, causes, DAY, isWeekend, measure, openFeed, START } from "./feed.ts";

const NAMES = ["id", "status", "customer", "amount"];
const isFridayOrSaturday = (time) => isWeekend(time + DAY);

const closedOn =
  (...dates) =>
  (time) =>
    isWeekend(time) || dates.includes(new Date(time).toISOString().slice(0, 10));

/** An office that delivers every day. On a closed day the file has `quiet` rows, or repeats the day before. */
function office(isClosed, quiet, settings = {}, start = START) {
  const feed = openFeed(settings);
  let time = start - DAY;
  let rows = [];
  function day(closed = isClosed(time + DAY), change = undefined, size = 100) {
    time += DAY;
    if (!closed) rows = feed.orders(feed.around(size), change);
    else if (quiet !== "repeat") rows = feed.orders(quiet && feed.around(quiet));
    return feed.deliver(measure(rows, NAMES), time);
  }
  const days = (count) => Array.from({ length: count }, () => day());
  return { day, days, until: (date) => days((Date.parse(date) - time) / DAY - 1) };
}

describe.each([
  ["empty weekends", isWeekend, 0],
  ["tiny weekends", isWeekend, 4],
  ["weekends that repeat Friday", isWeekend, "repeat"],
  ["empty Fridays and Saturdays", isFridayOrSaturday, 0],
  ["tiny Fridays and Saturdays", isFridayOrSaturday, 4],
  ["Fridays and Saturdays that repeat Thursday", isFridayOrSaturday, "repeat"],
])("%s", (_, isClosed, quiet) => {
  test.each([0, 5])("are never held, and learned in two weeks from weekday %i with no review", (offset) => {
    const runs = office(isClosed, quiet, {}, START + offset * DAY).days(35);
    expect(alarmsOf(runs.filter(({ action }) => action === "BLOCK"))).toEqual([]);
    expect(alarmsOf(runs.slice(14))).toEqual([]);
  });

  test("do not excuse such a Wednesday", () => {
    const { day, until } = office(isClosed, quiet);
    until("2027-02-17");
    const run = day(true);
    expect(run.alarmed).toBe(true);
    expect(causes(run)).toEqual([quiet === "repeat" ? "repeated_content" : "row_count"]);
    expect(alarmsOf([day()])).toEqual([]);
  });
});

describe.each([0, 4, "repeat"])("a holiday with %s for rows", (quiet) => {
  // Presidents' Day in the United States.
  const HOLIDAY = "2027-02-15";

  test.each([
    ["its country", { country: "US", closed: [] }],
    ["the date", { closed: [HOLIDAY] }],
  ])("passes where the calendar names %s, and so do the days after it", (_, calendar) => {
    const { until, days } = office(closedOn(HOLIDAY), quiet, { calendar });
    until(HOLIDAY);
    expect(alarmsOf(days(8))).toEqual([]);
  });

  test("is reported where the calendar names another country", () => {
    const { until, day } = office(closedOn(HOLIDAY), quiet, { calendar: { country: "DE", closed: [] } });
    until(HOLIDAY);
    expect(day().alarmed).toBe(true);
  });

  test("is not held with no calendar", () => {
    const { until, day, days } = office(closedOn(HOLIDAY), quiet);
    until(HOLIDAY);
    expect(day().action).not.toBe("BLOCK");
    expect(alarmsOf(days(8))).toEqual([]);
  });

  test("passes with no calendar once earlier ones point to a country", () => {
    const closed = closedOn("2026-11-26", "2026-12-25", "2027-01-01", "2027-01-18", HOLIDAY);
    const { until, days } = office(closed, quiet, {}, START - 56 * DAY);
    until(HOLIDAY);
    expect(alarmsOf(days(8))).toEqual([]);
  });
});

test("a holiday that is older than the window of history still points to the country", () => {
  const { until, day } = office(closedOn("2026-09-07", "2026-11-11", "2026-11-26"), 0, {}, Date.UTC(2026, 7, 17));
  until("2026-11-26");
  expect(day().result("row_count").message).toBe("The file has no rows, on a holiday");
});

test("weekends that repeat Friday stay normal while most of them come damaged", () => {
  const { until, day, days } = office(isWeekend, "repeat");
  until("2027-01-23");
  for (let week = 0; week < 4; week++) {
    day(false, () => ({ amount: null }));
    days(6);
  }
  expect(day().action).toBe("PASS");
});

describe("a day that many people take off", () => {
  const calendar = { country: "US", closed: [] };
  function on(date) {
    const { until, day } = office(closedOn("2026-11-26", "2026-12-25"), 0, { calendar }, Date.UTC(2026, 9, 12));
    until(date);
    return day;
  }

  test.each(["2026-11-27", "2026-12-29"])("may be slow, as %s is", (date) => {
    expect(on(date)(false, undefined, 15).action).toBe("PASS");
  });

  test("is not the day before a holiday in midweek", () => {
    expect(on("2026-11-25")(false, undefined, 15).alarmed).toBe(true);
  });

  test("is not held when it follows a holiday that is not yet known", () => {
    const { until, day } = office(closedOn("2026-11-26"), 0, {}, Date.UTC(2026, 9, 12));
    until("2026-11-27");
    expect(day(false, undefined, 30).action).not.toBe("BLOCK");
  });

  test.each([4, "repeat"])("does not upset the weekends around it, which have %s for rows", (quiet) => {
    const { until, day } = office(isWeekend, quiet, { calendar }, Date.UTC(2026, 9, 12));
    until("2026-12-22");
    const runs = Array.from({ length: 13 }, () => day(undefined, undefined, 20));
    expect(runs.map(({ action }) => action)).not.toContain("BLOCK");
    expect(alarmsOf([day(), day()])).toEqual([]);
  });

  test("may not be empty, nearly empty or damaged", () => {
    expect(on("2026-12-29")(false, undefined, 3).alarmed).toBe(true);
    expect(on("2026-12-29")(true).alarmed).toBe(true);
    expect(on("2026-12-29")(false, () => ({ amount: null }), 40).action).toBe("BLOCK");
  });

  test.each([
    ["sales", (feed) => feed.around(300, 0.1), false],
    ["a list that is always as long", () => 300, true],
  ])("in a weekly file of %s", (_, size, alarms) => {
    const feed = openFeed();
    const christmasWeek = Date.UTC(2026, 11, 28);
    for (let week = 20; week > 0; week--) feed.deliver(feed.orders(size(feed)), christmasWeek - week * 7 * DAY);
    expect(feed.deliver(feed.orders(60), christmasWeek).alarmed).toBe(alarms);
  });
});

test("an empty Saturday is held in a feed that works every day, and still reported a week later", () => {
  const { until, day } = office(() => false, 0);
  const actions = ["2027-02-20", "2027-02-27"].map((date) => until(date) && day(true).action);
  expect(actions).toEqual(["BLOCK", expect.stringMatching(/WARN|BLOCK/)]);
});
