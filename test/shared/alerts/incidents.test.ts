import { describe, expect, test } from "vitest";
import { sweepIncidents } from "../../../shared/alerts/resolve.ts";
import { parseContract } from "../../../shared/contract/parse.ts";
import { reviewAlert } from "../../../shared/review/bulk-decisions.ts";
import { setAlertState } from "../../../shared/review/decisions.ts";
import { getStatus } from "../../../shared/review/queries.ts";
import { suppress } from "../../../shared/review/suppress.ts";
import { sendBriefing } from "../../../shared/sweeps/briefing.ts";
import { sweep } from "../../../shared/sweeps/sweep.ts";
import { DAY, HOUR, MINUTE } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { today, useClock } from "../../support/clock.ts";
import { badOrders, ORDERS, orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();
const notNull = { check_type: "is_not_null", column_name: "id" };
const WARNING = { ...ORDERS, columns: {}, rules: [{ rule_id: "has_id", ...notNull }], monitors: { null_ratio: "off" } };
const subjects = ({ emails }) => emails().map(({ subject }) => subject.replace("[Weir qa] ", ""));

test("the email says what broke and gives the commands; subscribers get JSON; neither holds a cell's text", async () => {
  const { land, notices } = await testGate({
    contracts: [{ ...ORDERS, owners: ["team@example.com"], columns: { status: { values: ["NEW"] } } }],
  });
  const { run_id, headline } = await land("orders/a\nAction: PASS.csv", "status\nNEW\nsecret-value\n");
  const email = notices.find(({ format }) => format === "text");
  expect(email).toMatchObject({ dataset: "orders", severity: "CRITICAL", owners: ["team@example.com"] });
  expect(email.body.split("\n")).toEqual([
    "Stage: qa",
    "Dataset: orders",
    "File: orders/a Action: PASS.csv",
    "Action: BLOCK (CRITICAL)",
    "",
    `1. ${headline}`,
    expect.stringMatching(/^Contract: orders\. \d+ checks ran, \d+ still learning\.$/),
    "",
    "The file is held. It is not in the clean bucket, so consumers do not have it.",
    `Location: s3://quarantine/${run_id}/orders/a Action: PASS.csv`,
    "",
    "Inspect:",
    `  weir show ${run_id} --stage qa`,
    "",
    "Release, or reject:",
    `  weir release ${run_id} --reason "..." --stage qa`,
    `  weir reject ${run_id} --reason "..." --stage qa`,
    "Add --as-normal to a release to teach the baseline.",
  ]);
  const json = notices.filter(({ format }) => format === "json").map(({ body }) => JSON.parse(body));
  expect(json).toMatchObject([
    { type: "run", run_id, action: "BLOCK" },
    { type: "alert", occasion: "opened" },
  ]);
  expect(JSON.stringify(notices)).not.toContain("secret-value");
});

test("many files failing at once send one email, a digest with the count, and a notice on recovery", async () => {
  const world = await testGate();
  const { gate, upload, land, alerts } = world;
  const events = Array.from({ length: 40 }, (_, file) => upload(`orders/${file}.csv`, badOrders()));
  for (let at = 0; at < 40; at += 8)
    await Promise.all(events.slice(at, at + 8).map((event) => handleTask(gate, event)));
  await sweep(gate);
  expect(subjects(world)).toEqual([expect.stringMatching(/^BLOCK orders: /)]);
  for (let sweeps = 0; sweeps < 2; sweeps++) {
    tick(15 * MINUTE);
    await sweep(gate);
  }
  await land("orders/good.csv", orders());
  expect(subjects(world).slice(1)).toEqual(["BLOCK orders: 40 files so far", "Recovered: orders"]);
  expect(world.emails()[2].body).toContain("40 files still held");
  expect(await alerts()).toMatchObject([{ state: "open", files: 40, held: 40 }]);
});

test("digests grow rarer while an incident lasts, and the last one counts every file", async () => {
  const world = await testGate();
  for (let file = 0; file < 18; file++) {
    await world.land(`orders/${file}.csv`, badOrders());
    tick(15 * MINUTE);
  }
  tick(4 * HOUR);
  await sweepIncidents(world.gate);
  expect(subjects(world).slice(1)).toEqual([2, 3, 5, 9, 17, 18].map((files) => `BLOCK orders: ${files} files so far`));
});

test("checking a large incident again counts no file twice and mails nobody", async () => {
  const world = await testGate();
  for (let file = 0; file < 32; file++) await world.land(`orders/${file}.csv`, badOrders());
  const [{ alert_id }] = await world.alerts();
  await reviewAlert(world.gate, alert_id, { type: "recheck" }, SIGNATURE);
  await world.drain();
  expect(await world.alerts()).toMatchObject([{ files: 32, held: 32 }]);
  expect(world.emails()).toHaveLength(1);
});

test("in observe mode the email says how to accept a change, since there is nothing to release", async () => {
  const { land, emails } = await testGate({ settings: { mode: "observe" } });
  const { run_id } = await land("orders/a.csv", badOrders());
  expect(emails()[0].body).toContain(`weir release ${run_id} --as-normal`);
});

test("a corrected file ends its alert in one email, which asks for no release", async () => {
  const world = await testGate();
  await world.land("orders/2027-01-04.csv", badOrders());
  tick(MINUTE);
  await world.land("orders/2027-01-04.csv", orders());
  expect(subjects(world).slice(1)).toEqual(["Resolved: orders"]);
});

test("an acknowledged alert reopens when its finding comes back after a recovery", async () => {
  const world = await testGate();
  const { alert_id } = await world.land("orders/1.csv", badOrders());
  await setAlertState(world.gate, alert_id, "acknowledged", SIGNATURE);
  await world.land("orders/2.csv", orders());
  await world.land("orders/3.csv", badOrders());
  expect(await world.alerts()).toMatchObject([{ alert_id, state: "open" }]);
});

test("a warning that is recorded twice, by a retry, stays open", async () => {
  const { gate, upload, alerts } = await testGate({ contracts: [WARNING] });
  const event = upload("orders/1.csv", badOrders());
  await expect(handleTask({ ...gate, notify: () => Promise.reject(new Error("down")) }, event)).rejects.toThrow("down");
  await handleTask(gate, event);
  expect(await alerts()).toMatchObject([{ state: "open", files: 1 }]);
});

test("a rise in severity is sent at once, and reopens an acknowledged alert", async () => {
  const world = await testGate({ contracts: [WARNING] });
  const { alert_id } = await world.land("orders/1.csv", badOrders());
  await setAlertState(world.gate, alert_id, "acknowledged", SIGNATURE);
  world.gate.contracts[0].rules[0].severity = "CRITICAL";
  await world.land("orders/2.csv", badOrders());
  expect(subjects(world)).toEqual([expect.stringMatching(/^WARN/), expect.stringMatching(/^Now BLOCK/)]);
  expect(await world.alerts()).toMatchObject([{ alert_id, state: "open", severity: "CRITICAL" }]);
});

test("so is a stricter action at the same severity", async () => {
  const world = await testGate({ contracts: [WARNING] });
  const { alert_id } = await world.land("orders/1.csv", badOrders());
  await setAlertState(world.gate, alert_id, "acknowledged", SIGNATURE);
  world.gate.contracts[0].actions = { ...world.gate.contracts[0].actions, HIGH: "BLOCK" };
  await world.land("orders/2.csv", badOrders());
  expect(subjects(world)).toEqual([expect.stringMatching(/^WARN/), expect.stringMatching(/^Now BLOCK/)]);
  expect(await world.alerts()).toMatchObject([{ alert_id, state: "open", action: "BLOCK" }]);
});

test("a warning resolves when a file is fine again, and a flapping feed does not mail every turn", async () => {
  const world = await testGate({ contracts: [WARNING] });
  for (let file = 0; file < 8; file++) await world.land(`orders/${file}.csv`, file % 2 ? orders() : badOrders());
  expect(subjects(world)).toEqual([expect.stringMatching(/^WARN/), "Recovered: orders"]);
  expect(await world.alerts()).toMatchObject([{ state: "resolved", files: 4 }]);
  tick(HOUR);
  await world.land("orders/9.csv", badOrders());
  expect(subjects(world).slice(2)).toEqual(["WARN orders: 4 files so far", expect.stringMatching(/^WARN orders: 2/)]);
  expect(await world.alerts()).toHaveLength(2);
});

test("a lost column does not become the baseline, and its alert stays open until a person closes it", async () => {
  const world = await testGate({ contracts: [] });
  for (let day = 0; day < 11; day++) {
    tick(DAY);
    await world.land(`orders/${today()}.csv`, day < 6 ? orders() : orders().replace(/,.*/g, ""));
  }
  expect(subjects(world).at(-1)).toBe("WARN orders: 5 files so far");
  expect(subjects(world).join()).not.toMatch(/Recovered|Baseline changed/);
  const [alert] = await world.alerts();
  expect(alert).toMatchObject({ finding: "schema", state: "open" });
  expect(await setAlertState(world.gate, alert.alert_id, "resolved", SIGNATURE)).toMatchObject({ state: "resolved" });
});

test("a lasting change of the columns' order becomes the baseline, and is announced as that", async () => {
  const world = await testGate({ contracts: [] });
  for (let day = 0; day < 11; day++) {
    tick(DAY);
    await world.land(`orders/${today()}.csv`, day < 6 ? orders() : orders().replace(/(.*),(.*)/g, "$2,$1"));
  }
  expect(subjects(world).at(-1)).toBe("Baseline changed: orders");
  expect(subjects(world).join()).not.toContain("Recovered");
});

describe("a file that never came", () => {
  const SCHEDULED = { ...ORDERS, schedule: { cron: "0 6 * * 1-5", timezone: "UTC", grace: "30m" } };
  async function sweepAfter({ gate }, ...waits) {
    for (const wait of waits) {
      tick(wait);
      await sweep(gate);
    }
  }

  test("is alerted once after its schedule's grace, and resolved on arrival", async () => {
    const world = await testGate({ contracts: [SCHEDULED] });
    await world.land("orders/2027-01-04.csv", orders());
    await sweepAfter(world, DAY + 29 * MINUTE);
    expect(subjects(world)).toEqual([]);
    await sweepAfter(world, 2 * MINUTE, HOUR, DAY);
    expect(subjects(world)).toEqual([expect.stringContaining("expected one at 2027-01-05 06:00 UTC")]);
    expect((await getStatus(world.gate, { limit: 1 })).items).toMatchObject([{ freshness: "delayed" }]);
    await world.land("orders/2027-01-06.csv", orders());
    expect(await world.alerts()).toMatchObject([{ finding: "late", state: "resolved" }]);
    expect((await getStatus(world.gate, { limit: 1 })).items).toMatchObject([{ freshness: "fresh" }]);
  });

  test("is still missed when the day before's is sent again", async () => {
    const world = await testGate({ contracts: [SCHEDULED] });
    await world.land("orders/2027-01-04.csv", orders());
    for (const wait of [23 * HOUR, 2 * HOUR, HOUR]) {
      await sweepAfter(world, wait);
      await world.land("orders/2027-01-04.csv", orders());
    }
    expect(await world.alerts()).toMatchObject([{ finding: "late", state: "open" }]);
  });

  test("is not missed where an hourly feed rewrites the day's file", async () => {
    const world = await testGate({ contracts: [{ ...ORDERS, schedule: { cron: "0 * * * *", grace: "10m" } }] });
    for (let hour = 0; hour < 4; hour++) {
      await world.land("orders/2027-01-04.csv", orders());
      await sweepAfter(world, HOUR);
    }
    expect(await world.alerts()).toEqual([]);
  });

  test("is alerted even if the dataset has never had one", async () => {
    const world = await testGate({ contracts: [SCHEDULED] });
    await sweepAfter(world, HOUR, DAY, DAY);
    expect(world.emails().map(({ body }) => body)).toEqual([expect.stringContaining("None has ever come")]);
  });

  test("is resolved by a first file whose dataset is named by its key", async () => {
    const world = await testGate({ contracts: [{ match: "in/**", schedule: SCHEDULED.schedule }] });
    world.gate.contracts[0].source = "contracts/orders.yaml";
    await sweepAfter(world, HOUR, DAY);
    await world.land("in/sales_2027-01-05.csv", orders());
    await sweepAfter(world, MINUTE);
    expect(await world.alerts()).toMatchObject([{ dataset: "orders", finding: "late", state: "resolved" }]);
  });

  test("is no longer missed, in alerts or briefings, once late is suppressed", async () => {
    const world = await testGate({ contracts: [SCHEDULED] });
    await world.land("orders/2027-01-04.csv", orders());
    await sweepAfter(world, 3 * DAY);
    await suppress(world.gate, "orders", { monitor: "late", from: today(), ...SIGNATURE });
    await sweepAfter(world, MINUTE);
    expect(await world.alerts()).toMatchObject([{ finding: "late", state: "resolved" }]);
    expect((await getStatus(world.gate, { limit: 1 })).items).toMatchObject([{ freshness: "unknown" }]);
    expect(await sendBriefing(world.gate)).toBe(false);
  });

  test("is alerted if the silence outlasts a suppressed holiday", async () => {
    const world = await testGate({ contracts: [SCHEDULED] });
    await world.land("orders/2027-01-04.csv", orders());
    await suppress(world.gate, "orders", { monitor: "late", from: "2027-01-05", until: "2027-01-05", ...SIGNATURE });
    await sweepAfter(world, DAY + HOUR, 22 * HOUR);
    expect(subjects(world)).toEqual([]);
    await sweepAfter(world, 2 * DAY);
    expect(await world.alerts()).toMatchObject([{ finding: "late", state: "open" }]);
  });

  test("is not missed under a name that a new contract has replaced", async () => {
    const world = await testGate({ contracts: [] });
    for (let day = 0; day < 10; day++) {
      tick(DAY);
      await world.land(`orders/${today()}.csv`, orders());
    }
    world.gate.contracts = [parseContract({ ...ORDERS, dataset: "sales" })];
    await sweepAfter(world, 2 * DAY);
    expect(subjects(world)).toEqual([]);
  });

  test("follows the learned rhythm, which skips weekends", async () => {
    const world = await testGate({ contracts: [] });
    for (let day = 0; day < 26; day++) {
      if (day > 0) tick(DAY);
      if (day % 7 < 5) await world.land(`orders/${today()}.csv`, orders());
    }
    await sweepAfter(world, DAY, DAY, 23 * HOUR);
    expect(subjects(world)).toEqual([]);
    await sweepAfter(world, DAY);
    expect(subjects(world)).toEqual([expect.stringContaining("usual rhythm")]);
  });
});

test("the briefing lists what needs attention, and with nothing to say is not sent", async () => {
  const fresh = { dataset: "stock", match: "stock/**", freshness: { column: "day" } };
  const { gate, land, emails } = await testGate({
    contracts: [ORDERS, fresh, { ...ORDERS, dataset: "trial", match: "trial/**", mode: "observe" }],
  });
  await land("orders/good.csv", orders());
  expect(await sendBriefing(gate)).toBe(false);
  await land("orders/bad.csv", badOrders());
  await land("trial/bad.csv", badOrders());
  await land("stock/a.csv", "day\n2026-12-01\n");
  expect(await sendBriefing(gate)).toBe(true);
  expect(emails().at(-1).body).toMatch(
    /Held files \(1\)\n- orders\/bad.csv.*\n {2}s3:\/\/quarantine\/.*\n\nStale datasets \(1\)\n- stock.*\n\nObserve mode would have held \(1\)\n- trial\/bad.csv/,
  );
});
