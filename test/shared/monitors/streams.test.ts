import { describe, expect, test } from "vitest";
import { seeded } from "../../../bench/detection/random.ts";
import { nextDeadline } from "../../../shared/monitors/arrival/lateness.ts";
import { BASELINE_RUNS } from "../../../shared/monitors/tuning.ts";
import { alarmsOf, asJson, causes, DAY, HOUR, isWeekend, MINUTE, openStream, without } from "./feed.ts";

describe("a stream's volume", () => {
  test.each([
    ["young", 0],
    ["mature", 15],
  ])("passes a small last buffer in a %s stream, and the files after it", (_, days) => {
    const { play, orders } = openStream(10 * MINUTE);
    // A long pause gives it its age quickly.
    play(4 * HOUR);
    play(days * DAY, () => undefined);
    play(DAY);
    const runs = [1, 3, 10].flatMap((rows) => [...play(10 * MINUTE, () => orders(rows)), ...play(2 * HOUR)]);
    expect(runs[0].learned.early).toBe(days === 0 || undefined);
    expect(alarmsOf(runs)).toEqual([]);
  });

  test.each([20, 30])("passes one small file among its %i-minute files, and warns of a run of them", (gap) => {
    const { play, orders } = openStream(gap * MINUTE);
    play(2 * DAY);
    play(HOUR, () => orders(60));
    const small = (files) => play(files * gap * MINUTE, () => orders(3));
    expect(alarmsOf([...small(1), ...play(2 * HOUR)])).toEqual([]);
    expect(causes(small(2).at(-1))).toEqual(["row_count"]);
  });

  test.each([5, 10])("warns when three in four of its %i-minute files are lost on the third day", (gap) => {
    const { play, orders, around } = openStream(gap * MINUTE);
    expect(alarmsOf(play(2 * DAY + 9 * HOUR))).toEqual([]);
    const thinned = play(4 * HOUR, (_, index) => index % 4 === 3 && orders(around(60)));
    const first = thinned.find(({ alarmed }) => alarmed);
    expect(first && causes(first)).toEqual(["row_count"]);
    expect(first.time - thinned[0].time).toBeLessThanOrEqual(2 * HOUR);
    expect(thinned.map(({ action }) => action)).not.toContain("BLOCK");
    play(HOUR);
    expect(alarmsOf(play(4 * HOUR))).toEqual([]);
  });

  test.each([15, 30])("is late when three in four of its %i-minute files are lost", (gap) => {
    const { contract, play } = openStream(gap * MINUTE);
    const times = play(DAY + HOUR).map(({ time }) => time);
    const arrivals = times.map((time) => new Date(time).toISOString());
    expect(Date.parse(nextDeadline(contract, arrivals, []).lateAt)).toBeLessThan(times.at(-1) + 4 * gap * MINUTE);
  });

  test("warns of a fall in the middle of an office's day, and not of its nights, weekends or evenings", () => {
    const { play, orders, around } = openStream(30 * MINUTE);
    function officeRows(time) {
      const hour = new Date(time).getUTCHours();
      return hour < 8 || hour > 17 ? 3 : isWeekend(time) ? 12 : 50;
    }
    const office = (share) => (time) => orders(around(share * officeRows(time), 0.15));
    expect(alarmsOf(play(9 * DAY + 13 * HOUR, office(1)).slice(-7 * 48))).toEqual([]);
    const thinned = play(3 * HOUR, office(0.3));
    expect(causes(thinned[2])).toEqual(["row_count"]);
    expect(causes(thinned.at(-1))).toEqual(["row_count"]);
    expect(alarmsOf(play(DAY, office(1)))).toEqual([]);
  });

  test("warns when every file shrinks to a fifth", () => {
    const { play, orders, around } = openStream(15 * MINUTE);
    play(2 * DAY);
    expect(causes(play(2 * HOUR, () => orders(around(12))).at(-1))).toEqual(["row_count"]);
  });
});

describe("a stream's JSON fields", () => {
  function events(shares, settings = {}) {
    const stream = openStream(15 * MINUTE, settings);
    const random = seeded("fields");
    const optional = () =>
      Object.fromEntries(
        Object.entries<number>(shares).flatMap(([name, share]) =>
          random.next() < share ? [[name, random.pick(["ad", "mail", "search"])]] : [],
        ),
      );
    const records = () =>
      stream.orders(stream.around(25, 0.5), () => ({ country: random.pick(["DE", "FR", "US"]), ...optional() }));
    return { ...stream, records, healthy: (duration) => stream.play(duration, () => asJson(records())) };
  }

  test("may be absent where few records have them", () => {
    const { healthy } = events({ coupon: 0.01, referrer: 0.03, utm: 0.1 });
    expect(alarmsOf(healthy(2 * DAY))).toEqual([]);
  });

  test("are missed from the first file on where every record had them, until they return", () => {
    const { healthy, play, records } = events({ utm: 0.03 });
    healthy(DAY);
    const lost = play(DAY + 2 * HOUR, () => asJson(without(records(), "country")));
    expect(new Set(lost.map((run) => `${run.action} ${run.result("schema").schema.missing}`))).toEqual(
      new Set(["WARN country"]),
    );
    expect(alarmsOf(healthy(2 * HOUR))).toEqual([]);
  });

  test("are missed once enough records have gone by without a rare one", () => {
    const { healthy, play, records } = events({ utm: 0.05 });
    healthy(DAY);
    const lost = play(8 * HOUR, () => asJson(without(records(), "utm")));
    expect(lost[0].alarmed).toBe(false);
    expect(lost.at(-1).result("schema").schema.missing).toEqual(["utm"]);
  });

  test("are no longer missed once a person accepts the loss", () => {
    const { healthy, play, records } = events({ coupon: 0.01, utm: 0.05 });
    healthy(DAY);
    const lose = (duration) => play(duration, () => asJson(without(records(), "country")));
    lose(HOUR).at(-1).acceptAsNormal();
    expect(alarmsOf(lose(6 * HOUR))).toEqual([]);
  });
});

describe("a stream's fault that outlasts the window of history", () => {
  test.each([
    ["null_ratio:amount", (_, index) => (index % 10 === 0 ? {} : { amount: null })],
    ["magnitude:amount", ({ amount }) => ({ amount: 100 * amount })],
  ])("is reported as %s to its end, and the recovery passes", (id, change) => {
    const { play, orders, around } = openStream(15 * MINUTE);
    play(DAY);
    const faulty = play(2 * BASELINE_RUNS * 15 * MINUTE, () => orders(around(60), change));
    expect(new Set(faulty.map((run) => `${run.action} ${causes(run)}`))).toEqual(new Set([`WARN ${id}`]));
    expect(alarmsOf(play(3 * HOUR))).toEqual([]);
  });

  test("is still reported after a file too small to show it", () => {
    const { play, orders, around } = openStream(15 * MINUTE);
    play(DAY);
    const file = (rows) => orders(rows, ({ amount }) => ({ amount: 100 * amount }));
    const faulty = play(DAY, (_, index) => file(index % 30 === 29 ? 1 : around(60)));
    const large = faulty.filter(({ observation }) => observation.rowCount > 1);
    expect(large.filter((run) => !causes(run).includes("magnitude:amount")).length).toBe(0);
  });
});
