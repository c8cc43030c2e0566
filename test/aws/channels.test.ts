import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { SNSClient, SubscribeCommand } from "@aws-sdk/client-sns";
import { ChangeMessageVisibilityCommand } from "@aws-sdk/client-sqs";
import { expect, it, onTestFinished } from "vitest";
import { webhook } from "../support/webhook.ts";
import { startGateway } from "./harness/gateway.ts";
import { subscribeQueue } from "./harness/provision.ts";
import { deployStage } from "./harness/stage.ts";

const COMMAND = join(import.meta.dirname, "../../dist/cli/main.js");
const KEY = "0123456789abcdef0123456789abcdef";

/** Stores the channel's secret, and subscribes its queue as the template does. */
async function connect({ moto, template }, name, SecretString) {
  await new SecretsManagerClient(moto.config).send(new CreateSecretCommand({ Name: name, SecretString }));
  const { properties } = template.one("SNS::Subscription", `WeirChannels${name}`);
  const { FilterPolicy, RawMessageDelivery, ...subscription } = properties;
  const Attributes = { FilterPolicy: JSON.stringify(FilterPolicy), RawMessageDelivery: String(RawMessageDelivery) };
  await new SNSClient(moto.config).send(new SubscribeCommand({ ...subscription, Attributes }));
}

it("pages through the bundled function, retries, resolves, and keeps what is refused", async () => {
  const pager = await webhook({ status: 429, headers: { "retry-after": "600" } });
  const stage = await deployStage({
    channels: { pager: { type: "pagerduty", secret: "pager", eventsUrl: pager.url } },
  });
  onTestFinished(stage.stop);
  const { moto, template, resources } = stage;
  await connect(stage, "pager", `${KEY}\n`);
  const inbox = await subscribeQueue(moto, "inbox", resources.topicArn, { format: ["text"] });
  const [queue, unsent] = ["Messages", "Unsent"].map((id) => template.one("SQS::Queue", `WeirChannelspager${id}`).ref);
  const [check, channel] = [await stage.start("check"), await stage.start("channel")];
  async function land(key, text) {
    await stage.landing.put(key, text);
    await stage.drain(check);
  }
  const actions = () => pager.received.map(({ event_action }) => event_action);

  // The verdict and the email do not wait for the channel, which is throttled and is told to wait.
  await land("weir-smoke/a.csv", "id,n\n1,1\n,2\n");
  expect(await stage.take(inbox)).toMatchObject([{ Subject: expect.stringContaining("BLOCK") }]);
  const trigger = await stage.receive(queue);
  const waits = [];
  stage.proxy.onExchange = ({ call }) => waits.push(/"VisibilityTimeout":(\d+)/.exec(call.body)?.[1]);
  expect(await stage.deliver(channel, trigger, queue)).toBe(false);
  expect(Number(waits.find(Boolean))).toBeGreaterThanOrEqual(600);
  expect(pager.received).toMatchObject([{ routing_key: KEY, payload: { severity: "critical" } }]);

  // A corrected file resolves the alert, and only then is the trigger retried.
  await land("weir-smoke/a.csv", "id,n\n1,1\n2,2\n");
  await stage.drain(channel, queue);
  const retryNow = { QueueUrl: queue, ReceiptHandle: trigger.ReceiptHandle, VisibilityTimeout: 0 };
  await stage.sqs.send(new ChangeMessageVisibilityCommand(retryNow));
  await stage.drain(channel, queue);
  expect(actions()).toEqual(["trigger", "resolve", "resolve"]);
  expect(new Set(pager.received.map(({ dedup_key }) => dedup_key)).size).toBe(1);

  pager.answers.push({ status: 400, body: `Invalid routing key ${KEY}` });
  await land("weir-smoke/b.csv", "id,n\n3,1\n,2\n");
  await stage.drain(channel, queue);
  expect(await stage.take(unsent)).toMatchObject([{ occasion: "opened", last_file: "weir-smoke/b.csv" }]);
  expect(channel.log()).toContain("It answered 400");
  expect(channel.log()).not.toContain(KEY);
  expect(stage.proxy.violations).toEqual([]);
}, 300_000);

it("tries a channel in the smoke test, whatever it is routed, and reports a refusal", async () => {
  const pager = await webhook();
  const channels = { pager: { type: "pagerduty", secret: "pager", eventsUrl: pager.url, datasets: ["orders"] } };
  const stage = await deployStage({ channels, analytics: false });
  onTestFinished(stage.stop);
  await connect(stage, "pager", KEY);
  onTestFinished((await startGateway(stage)).close);
  const [check, channel] = [await stage.start("check"), await stage.start("channel")];
  const [queue, unsent] = ["Messages", "Unsent"].map(
    (id) => stage.template.one("SQS::Queue", `WeirChannelspager${id}`).ref,
  );
  async function smoke() {
    let result: [status: number, lastStep: object] | undefined;
    execFile(
      process.execPath,
      [COMMAND, "smoke", "--stage", "test", "--json"],
      { env: stage.envOf("Operate") },
      (error, stdout) => {
        result = [Number(error?.code ?? 0), JSON.parse(stdout.trim().split("\n").at(-1))];
      },
    );
    while (!result) await Promise.all([stage.drain(check), stage.drain(channel, queue), sleep(200)]);
    return result;
  }

  expect(await smoke()).toEqual([0, { step: "the channel pager takes a test message", ok: true }]);
  expect(pager.received).toMatchObject([
    { event_action: "trigger", payload: { severity: "info" } },
    { event_action: "resolve" },
  ]);

  pager.answers.push({ status: 400 });
  expect(await smoke()).toMatchObject([1, { ok: false, error: expect.stringContaining("It answered 400") }]);
  expect(await stage.take(unsent)).toEqual([]);
  expect(stage.proxy.violations).toEqual([]);
});
