import { gzipSync } from "node:zlib";
import { DuckDBConnection } from "@duckdb/node-api";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../../shared/formats/limits.ts";
import { failedMeasurement } from "../../../shared/gate/judging/unread.ts";
import { redrive } from "../../../shared/review/bulk-decisions.ts";
import { MINUTE } from "../../../shared/util/time.ts";
import { handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { dieWhileJudging } from "../../support/crash.ts";
import { orders, SIGNATURE, testGate } from "../../support/gate.ts";

const tick = useClock();

/** A remote engine that answers at its second call, as Athena does at a later one. */
const answering = (measurement) => async (request) => (request.progress ? { measurement } : { progress: "started" });
const MEASURED = { rowCount: 777, columns: [], results: [] };

/** Kills a worker: it never gets past its download, and so leaves its lease on the run. */
async function crash({ gate }, task) {
  await dieWhileJudging(gate, (dying) => handleTask(dying, task));
  tick(16 * MINUTE);
}

async function attempt({ gate, upload }, key = "orders/a.csv", body: string | Buffer = orders()) {
  await handleTask(gate, upload(key, body));
}

/** Each lands a file that exhausts the function, and then leaves the function as it was. */
const EXHAUSTIONS = {
  async "ran out of time"(stage) {
    const deadline = vi.spyOn(stage.gate, "deadline").mockImplementation(() => Date.now());
    await attempt(stage);
    deadline.mockRestore();
  },
  async "ran out of disk space"(stage) {
    vi.spyOn(stage.gate.landing, "download").mockRejectedValueOnce(Object.assign(new Error(), { code: "ENOSPC" }));
    await attempt(stage);
  },
  async "decompressed size limit"(stage) {
    const { decompressedBytes } = LIMITS;
    Object.assign(LIMITS, { decompressedBytes: 10 });
    await attempt(stage, "orders/a.csv.gz", gzipSync(orders())).finally(() =>
      Object.assign(LIMITS, { decompressedBytes }),
    );
  },
  async "stopped the function"(stage) {
    const task = stage.upload("orders/a.csv", orders());
    for (let crashes = stage.gate.remote ? 2 : 3; crashes > 0; crashes--) await crash(stage, task);
    await handleTask(stage.gate, task);
  },
};

async function settledRuns({ drain, runs }) {
  for (let polls = 0; polls < 2; polls++) {
    tick(MINUTE);
    await drain();
  }
  return runs();
}

describe.each(Object.entries(EXHAUSTIONS))("a delivery that exhausts the function (%s)", (cause, exhaust) => {
  test("is measured on Athena and published, with no alert", async () => {
    const stage = await testGate({ contracts: [] });
    stage.gate.remote = answering(MEASURED);
    await exhaust(stage);
    expect(await settledRuns(stage)).toMatchObject([{ state: "published", row_count: 777 }]);
    expect(await stage.alerts()).toEqual([]);
  });

  test("is held with both reasons if Athena cannot read it, and a redrive tries the function again", async () => {
    const stage = await testGate();
    stage.gate.remote = answering(failedMeasurement("readable", "Athena cannot read this"));
    await exhaust(stage);
    const headline = expect.stringMatching(`${cause}.*, so it went to Athena. Athena cannot read this`);
    expect(await settledRuns(stage)).toMatchObject([{ state: "held", headline }]);
    await redrive(stage.gate, SIGNATURE);
    expect(await settledRuns(stage)).toMatchObject([{ state: "published", row_count: 20 }]);
  });

  test("is held in a stage without Athena, which the reason says", async () => {
    const stage = await testGate();
    await exhaust(stage);
    const headline = expect.stringMatching(`${cause}.*, and this stage has no Athena`);
    expect(await settledRuns(stage)).toMatchObject([{ state: "held", headline }]);
  });
});

test("one crash may be a fluke, so the function tries again", async () => {
  const stage = await testGate();
  stage.gate.remote = answering(MEASURED);
  const task = stage.upload("orders/a.csv", orders());
  await crash(stage, task);
  await handleTask(stage.gate, task);
  expect(await stage.runs()).toMatchObject([{ state: "published", row_count: 20 }]);
});

test("a file that is merely corrupt does not go to Athena", async () => {
  const stage = await testGate();
  stage.gate.remote = answering(MEASURED);
  expect(await stage.land("orders/a.parquet", "PAR1 cut short")).toMatchObject({ state: "held" });
});

test.each([
  ["goes to Athena", "quantity > 0", "Critical", { state: "published", row_count: 777 }],
  ["stays if the rule would not hold it", "quantity > 0", "Warning", { state: "published", row_count: 20 }],
  ["stays if Athena cannot run the rule", "list_contains([1], quantity)", "Critical", { state: "held", row_count: 20 }],
])("a file on which one rule's SQL runs out of memory %s", async (_, sql, severity, expected) => {
  const { run } = DuckDBConnection.prototype;
  const starve = vi.spyOn(DuckDBConnection.prototype, "run").mockImplementation(function (statement, ...rest) {
    if (statement.includes("424242") && /^\s*select/.test(statement) && !statement.includes("json_serialize_sql")) {
      return Promise.reject(new Error("Out of Memory Error: failed to allocate data"));
    }
    return run.call(this, statement, ...rest);
  });
  onTestFinished(() => starve.mockRestore());
  const rules = [{ rule_id: "r", check_type: "custom_sql", check_against_value: `${sql} or id = 424242`, severity }];
  const stage = await testGate({ contracts: [{ match: "orders/**", rules }] });
  stage.gate.remote = answering(MEASURED);
  await attempt(stage);
  expect(await settledRuns(stage)).toMatchObject([expected]);
});
