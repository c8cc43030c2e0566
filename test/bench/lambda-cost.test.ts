import { expect, test } from "vitest";
import { athenaCost, idleCost, requestCost } from "../../bench/lambda/cost.ts";
import { usageOf } from "../../bench/lambda/usage.ts";

const exchange = (action, start = 0, end = 1, input = {}) => ({
  needs: [{ action }],
  call: { body: JSON.stringify(input) },
  reply: { status: 200, body: "{}" },
  start,
  end,
});
const measured = (...exchanges) => ({ ownMs: 0, cpuMs: 0, fileBytes: 0, logBytes: 0, usage: usageOf(exchanges) });

test("tagging a landed file is billed as an event, besides its landing and Weir's own", () => {
  const aMillion = (...actions) => requestCost(measured(...actions.map((action) => exchange(action)))).messages * 1e6;
  // Three requests to the queue at $0.40 a million, and the landing's event at $1.
  expect(aMillion()).toBeCloseTo(2.2);
  expect(aMillion("s3:PutObjectVersionTagging", "events:PutEvents")).toBeCloseTo(4.2);
});

test("every queue that Lambda polls is billed", () => {
  const cost = idleCost(measured(), { polledQueues: 3, alarmMetrics: 0, metrics: 0 });
  expect(cost["SQS, idle polling"]).toBeCloseTo(0.7776);
});

test("Athena bills each query's bytes, and at least 10 MB", () => {
  expect(athenaCost([2 ** 40, 2 ** 39])).toBe(7.5);
  expect(athenaCost([0])).toBe(athenaCost([10 * 2 ** 20]));
});

test("requests in sequence are counted even where a slow one overlaps them", () => {
  const [slow, ...chain] = [exchange("s3:Get", 0, 9), exchange("s3:Get", 0, 2), exchange("s3:Get", 3, 5)];
  expect(usageOf([slow, ...chain]).inSequence).toBe(2);
});

test("each item of a batch is billed by its size, again for each of its indexes", () => {
  const items = [{ doc: { S: "x".repeat(1500) }, all: { S: "run#0" } }, { doc: { S: "x" } }];
  const input = { RequestItems: { weir: items.map((Item) => ({ PutRequest: { Item } })) } };
  expect(usageOf([exchange("dynamodb:BatchWriteItem", 0, 1, input)]).writeUnits).toBe(5);
});
