import { describe, expect, test } from "vitest";
import { applyOverrides } from "../../../shared/verdict/overrides.ts";
import { measure, openFeed } from "./feed.ts";

const CLEAN = { titleLines: 0, emptyLines: 0, endsInLineBreak: true };
const withLayout = (file, layout) => ({ ...file, layout: { ...file.layout, ...layout } });

function feedOf(layout, days = 6) {
  const feed = openFeed();
  const send = (change = {}) => feed.deliver(withLayout(measure(feed.orders(200)), change));
  for (let day = 0; day < days; day++) send(layout);
  return send;
}

describe.each([
  [{ titleLines: 1 }, "Above the table, 1 line skipped, where there are usually none"],
  [{ emptyLines: 3 }, "3 empty rows skipped, where there are usually none"],
  [{ endsInLineBreak: false }, "The file does not end in a line break as it always has, so it may be cut short"],
])("%j", (change, message) => {
  const changed = { ...CLEAN, ...change };

  test("is drift in a feed that never had it, until it settles", () => {
    const send = feedOf(CLEAN);
    const runs = Array.from({ length: 5 }, () => send(changed));
    expect(runs[0].findings).toMatchObject([{ id: "schema", severity: "HIGH", message }]);
    expect(runs.map(({ action }) => action)).toEqual(["WARN", "WARN", "WARN", "PASS", "PASS"]);
  });

  test("changes nothing with no history, or where it is usual", () => {
    expect(feedOf(CLEAN, 0)(changed)).toMatchObject({ action: "PASS", score: 100 });
    expect(feedOf(changed)(changed).action).toBe("PASS");
  });

  test("is not held against history that did not record it, and is after two files that did", () => {
    expect(feedOf({})(changed).action).toBe("PASS");
    const send = feedOf({});
    expect([CLEAN, CLEAN, changed].map((layout) => send(layout).action)).toEqual(["PASS", "PASS", "WARN"]);
  });
});

test("a line more than the usual title is drift", () => {
  expect(feedOf({ titleLines: 2 })({ titleLines: 3 }).action).toBe("WARN");
});

test("empty rows settle though their number varies", () => {
  const send = feedOf(CLEAN);
  const actions = [1, 2, 3, 4, 9].map((emptyLines) => send({ ...CLEAN, emptyLines }).action);
  expect(actions).toEqual(["WARN", "WARN", "WARN", "PASS", "PASS"]);
});

test("parts that are spelled differently are drift from the first delivery", () => {
  const run = feedOf(CLEAN, 0)({ partsDiffer: "b has another separator than a" });
  expect(run.findings).toMatchObject([{ id: "schema", message: "Among the parts, b has another separator than a" }]);
});

describe.each([
  ["no header", withLayout(measure([{ column1: 1, column2: "x" }]), { header: undefined, headerDoubt: "missing" })],
  ["no rows and strange names", measure([], ["Zugriff", "verweigert"])],
])("a file with %s", (_, file) => {
  test("is not held where nothing names other columns", () => {
    expect(openFeed().deliver(file).action).toBe("PASS");
  });

  test("is held by a contract's column, or by one earlier file, and cannot be suppressed", () => {
    const learning = openFeed();
    learning.steady(1);
    for (const feed of [openFeed({ columns: [{ name: "amount" }] }), learning]) {
      const { action, results } = feed.deliver(file);
      const suppressed = applyOverrides(results, "2027-01-05", [{ monitor: "header", from: "2027-01-01" }]);
      expect([action, suppressed[0]]).toMatchObject(["BLOCK", { id: "header", kind: "file", state: "breaking" }]);
    }
  });
});

test("a header with no rows passes if it has a known column", () => {
  expect(openFeed({ columns: [{ name: "ID" }] }).deliver(measure([], ["id"])).action).toBe("PASS");
});

test("a lone line that is unlike names is held, unless a contract knows it", () => {
  const file = withLayout(measure([], ["Offene Posten"]), { headerDoubt: "unlikely" });
  const run = openFeed().deliver(file);
  expect([run.action, run.result("header").message]).toEqual(["BLOCK", expect.stringContaining("format.header")]);
  expect(openFeed({ columns: [{ name: "Offene Posten" }] }).deliver(file).action).toBe("PASS");
});

test("a header that was only assumed is noted until a contract or a second file confirms it", () => {
  const file = withLayout(measure([{ Player: "Ann", Team: "Oslo" }]), { headerDoubt: "assumed" });
  const feed = openFeed();
  expect(feed.deliver(file).result("header")).toMatchObject({ state: "breaking", severity: "LOW" });
  expect(feed.deliver(file).result("header")).toBeUndefined();
  const declared = openFeed({ columns: [{ name: "player" }] });
  expect(declared.deliver(file).result("header")).toBeUndefined();
});
