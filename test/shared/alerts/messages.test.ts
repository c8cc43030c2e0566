import { describe, expect, test } from "vitest";
import { incidentKey, pointerKey } from "../../../shared/alerts/incident.ts";
import { subjectLine } from "../../../shared/alerts/subject.ts";
import { reviewAlert } from "../../../shared/review/bulk-decisions.ts";
import { setAlertState } from "../../../shared/review/decisions.ts";
import { sendBriefing } from "../../../shared/sweeps/briefing.ts";
import { sweep } from "../../../shared/sweeps/sweep.ts";
import { DAY, HOUR, MINUTE } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { badOrders, ORDERS, orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();
const PAGE = "https://weir.example.com/";
const RUNBOOK = "https://wiki.example.com/orders";
const subjects = ({ emails }) => emails().map(({ subject }) => subject.replace("[Weir qa] ", ""));
const json = ({ notices }) => notices.filter(({ format }) => format === "json").map(({ body }) => JSON.parse(body));
const linked = (contract = {}) =>
  testGate({ contracts: [{ ...ORDERS, runbook: RUNBOOK, ...contract }], settings: { dashboardUrl: PAGE } });

describe("a message leads somewhere", () => {
  test("about a run, its alert, a digest, a recovery and a release", async () => {
    const world = await linked();
    const first = await world.land("orders/1.csv", badOrders());
    tick(15 * MINUTE);
    const second = await world.land("orders/2.csv", badOrders());
    const good = await world.land("orders/3.csv", orders());
    await reviewAlert(world.gate, first.alert_id, { type: "release" }, SIGNATURE);

    const about = ({ run_id }, location, impact) => ({
      url: `${PAGE}#/runs/${run_id}`,
      runbook: RUNBOOK,
      location,
      impact: expect.stringContaining(impact),
    });
    const held = (run) => about(run, `s3://quarantine/${run.run_id}/${run.file}`, "consumers do not have it");
    expect(json(world)).toMatchObject([
      { type: "run", ...held(first) },
      { occasion: "opened", ...held(first) },
      { type: "run", ...held(second) },
      { occasion: "digest", ...held(second) },
      { occasion: "recovered", ...about(good, "s3://clean/orders/3.csv", "consumers can read it") },
      { occasion: "resolved", ...about(second, "s3://clean/orders/2.csv", "was released") },
    ]);
    const alerts = json(world).filter(({ type }) => type === "alert");
    for (const [index, { body }] of world.emails().entries()) {
      const { url, location, impact } = alerts[index];
      for (const part of [`Open the run: ${url}`, `Runbook: ${RUNBOOK}`, location, impact])
        expect(body).toContain(part);
    }
    const recovery = world.emails()[2].body;
    expect(recovery).not.toContain("BLOCK");
    expect(recovery).toContain(`Open the alert: ${PAGE}#/alerts/${first.alert_id}`);
  });

  test("about a late delivery, a new dataset and the briefing", async () => {
    const world = await linked({ schedule: { cron: "0 6 * * *", grace: "30m" } });
    await world.land("orders/2027-01-04.csv", orders());
    const other = await world.land("stock/a.csv", orders());
    tick(DAY + HOUR);
    await sweep(world.gate);
    await sendBriefing(world.gate);
    const [{ alert_id }] = await world.alerts();
    expect(json(world)).toMatchObject([
      { type: "new_dataset", url: `${PAGE}#/runs/${other.run_id}`, location: "s3://clean/stock/a.csv" },
      { url: `${PAGE}#/alerts/${alert_id}`, runbook: RUNBOOK, impact: expect.stringContaining("nothing newer") },
      { type: "briefing", delayed: 1, url: `${PAGE}#/`, impact: expect.stringContaining("old data") },
    ]);
    expect(world.emails()[2].body).toContain(`${PAGE}#/runs/`);
  });
});

test("a long subject is cut between words, and never inside a time", () => {
  const message = "No file has come; its usual rhythm expected one at 2027-01-05 06:00 UTC";
  for (let length = 1; length < 120; length++) {
    const subject = subjectLine(`[Weir prod] WARN ${"é".repeat(length)}: ${message}`);
    expect(Buffer.byteLength(subject)).toBeLessThan(100);
    expect(subject).toMatch(/WARN é/);
    expect(subject).toMatch(/(06:00 UTC|(é|é:|No|file|has|come;|its|usual|rhythm|expected|one|at)\.\.\.)$/);
  }
});

describe("with two things that can go wrong", () => {
  const rule = (column_name, severity) => ({ rule_id: column_name, check_type: "is_not_null", column_name, severity });
  const withRules = (a, b) =>
    testGate({
      contracts: [{ ...ORDERS, columns: {}, rules: [rule("a", a), rule("b", b)], monitors: { null_ratio: "off" } }],
    });
  let files = 0;
  const withNulls = (names) => `id,a,b\n${++files},${names.includes("a") ? "" : 1},${names.includes("b") ? "" : 1}\n`;
  const land = (world, names) => world.land(`orders/${files}.csv`, withNulls(names));

  test("a file that is blocked for a new reason is no recovery", async () => {
    const world = await withRules("Fatal", "Fatal");
    await land(world, "a");
    await land(world, "b");
    tick(HOUR);
    await sweep(world.gate);
    expect(subjects(world)).toEqual([expect.stringMatching(/^BLOCK/), expect.stringMatching(/^BLOCK/)]);
    await land(world, "");
    expect(subjects(world).slice(2)).toEqual(["Recovered: orders", "Recovered: orders"]);
  });

  test("a finding that gives way to another does not read as good news", async () => {
    const world = await withRules("Fatal", "Error");
    await land(world, "a");
    await land(world, "b");
    expect(subjects(world).at(-1)).toBe("Still failing: orders, for another reason");
  });

  test("an acknowledged alert does not swallow a second finding, even when that returns", async () => {
    const world = await withRules("Error", "Error");
    const { alert_id } = await land(world, "ab");
    await setAlertState(world.gate, alert_id, "acknowledged", SIGNATURE);
    expect(await land(world, "ab")).toMatchObject({ alert_id });
    await land(world, "a");
    expect(world.emails()).toHaveLength(1);
    const [returned, again] = [await land(world, "ab"), await land(world, "ab")];
    expect(returned.alert_id).not.toBe(alert_id);
    expect(again.alert_id).toBe(returned.alert_id);
    expect(subjects(world).slice(1)).toEqual([expect.stringMatching(/^WARN orders: .* b\b/)]);
  });

  test("a retry keeps a held file in the one alert that it chose", async () => {
    const world = await withRules("Fatal", "Fatal");
    await land(world, "a");
    const event = world.upload("orders/both.csv", withNulls("ab"));
    const { ledger } = world.gate;
    const put = (key, ...rest) => (key.sk === "SUMMARY" ? Promise.reject(new Error("down")) : ledger.put(key, ...rest));
    await expect(handleTask({ ...world.gate, ledger: { ...ledger, put } }, event)).rejects.toThrow("down");
    await land(world, "b");
    await handleTask(world.gate, event);
    expect((await world.alerts()).map(({ finding, held }) => `${finding} ${held}`).sort()).toEqual(["a 1", "b 2"]);
  });
});

describe("a lost field", () => {
  const declared = () =>
    testGate({ contracts: [{ ...ORDERS, columns: { id: {}, utm: {}, country: {} }, actions: { CRITICAL: "WARN" } }] });
  let files = 0;
  const land = (world, ...names) =>
    world.land(`orders/${++files}.csv`, `id,${names.join()}\n${files},${names.map(() => 1).join()}\n`);
  const states = async (world) => Object.fromEntries((await world.alerts()).map((each) => [each.alert_id, each.state]));

  test("gets its own alert beside an acknowledged one, until it returns", async () => {
    const world = await declared();
    const utm = await land(world, "country", "other");
    await setAlertState(world.gate, utm.alert_id, "acknowledged", SIGNATURE);
    const country = await land(world, "other");
    expect(subjects(world).at(-1)).toContain("country");
    expect(await states(world)).toEqual({ [utm.alert_id]: "acknowledged", [country.alert_id]: "open" });
    await land(world, "country", "other");
    expect(await states(world)).toEqual({ [utm.alert_id]: "acknowledged", [country.alert_id]: "resolved" });
  });

  test("whose alert version 0.1.0 stored under the finding's id still recovers, and can be closed", async () => {
    const world = await declared();
    const { ledger } = world.gate;
    const time = new Date().toISOString();
    const counts = { files: 1, held: 0, opened_at: time, updated_at: time };
    const told = { phase: "failing", severity: "HIGH", files: 1, at: time };
    const about = { dataset: "orders", finding: "schema" };
    await ledger.put(pointerKey("orders", "schema"), { ...about, alertId: "old" });
    await ledger.put(incidentKey("old"), {
      ...{ alert_id: "old", state: "open", severity: "HIGH", action: "WARN", message: "Missing column: utm" },
      ...about,
      ...counts,
      internal: { owners: [], details: [], lastArrival: time, recent: [], needsPerson: true, told },
    });
    await land(world, "utm", "country");
    await setAlertState(world.gate, "old", "resolved", SIGNATURE);
    expect(subjects(world)).toEqual(["Recovered: orders", "Resolved: orders"]);
  });
});
