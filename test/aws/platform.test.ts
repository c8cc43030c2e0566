import { join } from "node:path";
import { S3Client } from "@aws-sdk/client-s3";
import { Key } from "aws-cdk-lib/aws-kms";
import { afterAll, afterEach, expect, it } from "vitest";
import { API_ROOT } from "../../shared/api/client.ts";
import { s3Store } from "../../shared/storage/s3.ts";
import { collect, textOf } from "../shared/storage/conformance.ts";
import { invokeOverHttp } from "./harness/gateway.ts";
import { deployStage } from "./harness/stage.ts";

// A stage with a customer's key and no analytics.
const stage = await deployStage((stack) => ({
  contractsDir: join(import.meta.dirname, "fixtures", "contracts"),
  suitesDir: join(import.meta.dirname, "fixtures", "suites"),
  encryptionKey: new Key(stack, "Key"),
  analytics: false,
}));
afterAll(stage.stop);

const { template, proxy } = stage;
afterEach(() => expect(proxy.violations.splice(0)).toEqual([]));

const check = await stage.start("check");
const results = s3Store(new S3Client(stage.moto.config), template.one("S3::Bucket", "WeirAnalyticsResults").name);
const countResults = async () => (await collect(results.list(""))).length;

it("publishes a file, runs a suite on it and sweeps", async () => {
  const [key, body] = ["customers/2027-01-04.csv", "id,email\n1,a@example.com\n2,\n"];
  await stage.landing.put(key, body);
  await stage.drain(check);
  expect(await textOf(stage.clean, key)).toBe(body);
  await stage.drain(await stage.start("suite"), template.one("SQS::Queue", "WeirAnalyticsJobs").ref);
  expect(await countResults()).toBe(2);
  await (await stage.start("timer")).invoke({ job: "sweep" });
});

it("lets the API finish an interrupted run, results included, before it releases the file", async () => {
  const api = await stage.start("api");
  const call = async (method: string, path: string, body = "") => {
    const request = {
      method,
      url: API_ROOT + path,
      headers: { "content-type": "application/json" },
      body: Buffer.from(body),
    };
    const reply = await invokeOverHttp(api, request, { iam: { userArn: "arn:aws:iam::123456789012:user/ana" } });
    return JSON.parse(reply.body.toString());
  };
  const before = await countResults();
  const [key, body] = ["orders/2027-01-05.csv", "id,amount,country\n1,10,Atlantis\n"];
  await stage.landing.put(key, body);
  proxy.breaks = ({ action }) => action === "sns:Publish";
  expect(await stage.deliver(check, await stage.receive(stage.resources.queueUrl))).toBe(false);
  proxy.breaks = undefined;
  expect(await countResults()).toBe(before);

  const { items } = await call("GET", "/monitors/runs?action=BLOCK&search=orders");
  await call("POST", `/monitors/runs/${items[0].run_id}/release`, JSON.stringify({ reason: "A new country" }));
  expect(await countResults()).toBe(before + 1);
  await stage.drain(check);
  expect(await textOf(stage.clean, key)).toBe(body);
});

it("is refused by the harness where a role lacks the key", async () => {
  const statements = stage.policyOf("check");
  const withoutKeys = statements.filter(({ Action }) => !String(Action).includes("kms:"));
  statements.splice(0, Infinity, ...withoutKeys);
  await stage.landing.put("customers/2027-01-06.csv", "id,email\n1,a@example.com\n");
  await stage.drain(check);
  expect(proxy.violations.splice(0)).not.toEqual([]);
  expect(await stage.clean.head("customers/2027-01-06.csv")).toBeUndefined();
});
