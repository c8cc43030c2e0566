import { describe, expect, it } from "vitest";
import { createStageStack } from "../../cdk/stack.ts";
import { newApp, synth } from "./synth.ts";

const stageWith = (settings) => synth(createStageStack(newApp(), "test", settings));
const defaults = stageWith({});

const policiesOf = ({ raw }, type, policy = "DeletionPolicy") => [
  ...new Set(Object.values(raw.Resources).flatMap((each) => (each.Type === `AWS::${type}` ? each[policy] : []))),
];
const memoryOf = (template) =>
  Object.fromEntries(
    template.all("Lambda::Function").map(({ properties }) => [properties.Handler, properties.MemorySize]),
  );
const concurrencyOf = (template) =>
  template.all("Lambda::EventSourceMapping").map(({ properties }) => properties.ScalingConfig.MaximumConcurrency);

describe("on a new account", () => {
  it("no function asks for more than 512 MB", () => {
    expect(new Set(Object.values(memoryOf(defaults)))).toEqual(new Set([512]));
  });

  it("ten functions at once are enough for every queue, the timer and a call to the API", () => {
    expect(concurrencyOf(defaults).reduce((sum, each) => sum + each, 2)).toBeLessThanOrEqual(10);
    expect(JSON.stringify(defaults.raw)).not.toContain("ReservedConcurrentExecutions");
  });

  it("a throttled message is back a minute after its function's timeout, and has at least five tries", () => {
    for (const { properties } of defaults.all("Lambda::EventSourceMapping")) {
      const queue = defaults.all("SQS::Queue").find(({ arn }) => arn === properties.EventSourceArn).properties;
      const worker = defaults.all("Lambda::Function").find(({ ref }) => ref === properties.FunctionName).properties;
      expect(queue.VisibilityTimeout - worker.Timeout).toBe(60);
      if (queue.RedrivePolicy) expect(queue.RedrivePolicy.maxReceiveCount).toBeGreaterThanOrEqual(5);
    }
  });
});

it("gives a larger stage's memory to the functions that read files, and runs five tests at once", () => {
  const large = stageWith({ memorySize: 3008, maxConcurrency: 20 });
  expect(memoryOf(large)).toEqual({
    "check.handler": 3008,
    "dead-letter.handler": 3008,
    "suite.handler": 3008,
    "api.handler": 1024,
    "timer.handler": 1024,
  });
  expect(concurrencyOf(large)).toEqual([20, 2, 5]);
});

describe("deleting the stack", () => {
  it.each(["S3::Bucket", "Logs::LogGroup"])("keeps each %s, unless a failed deployment has just made it", (type) => {
    expect(policiesOf(defaults, type)).toEqual(["RetainExceptOnCreate"]);
    expect(policiesOf(defaults, type, "UpdateReplacePolicy")).toEqual(["Retain"]);
  });

  it("never tries to delete the protected ledger, which would fail a rollback", () => {
    expect(defaults.one("DynamoDB::Table", "Weir").properties.DeletionProtectionEnabled).toBe(true);
    expect(policiesOf(defaults, "DynamoDB::Table")).toEqual(["Retain"]);
  });

  it("deletes the data only if asked to, and never a policy that may be attached", () => {
    const disposable = stageWith({ retainData: false });
    for (const type of ["S3::Bucket", "DynamoDB::Table", "Logs::LogGroup"]) {
      expect(policiesOf(disposable, type)).toEqual(["Delete"]);
    }
    expect(disposable.one("DynamoDB::Table", "Weir").properties.DeletionProtectionEnabled).toBe(false);
    expect(policiesOf(disposable, "IAM::ManagedPolicy")).toEqual(["RetainExceptOnCreate"]);
    expect(disposable.nag()).toEqual([]);
  });
});
