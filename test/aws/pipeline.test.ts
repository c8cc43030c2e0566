import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import {
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  S3Client,
  UploadPartCommand,
} from "@aws-sdk/client-s3";
import { ChangeMessageVisibilityCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { afterAll, afterEach, expect, it } from "vitest";
import { MAX_RECEIVES } from "../../cdk/resources/messaging.ts";
import { loadRun } from "../../shared/ledger/runs.ts";
import { openLedger } from "../../shared/ledger/table.ts";
import { collect, land, textOf } from "../shared/storage/conformance.ts";
import { captureEvents, subscribeQueue } from "./harness/provision.ts";
import { deployStage } from "./harness/stage.ts";

const contractsDir = join(import.meta.dirname, "fixtures", "contracts");
const stage = await deployStage({ contractsDir, prefix: "in/", alertEmails: ["data@example.com"] });
afterAll(stage.stop);

const { moto, template, resources, proxy, landing, clean, quarantine } = stage;
const check = await stage.start("check");

/** A queue with the filter that the stack gives this address. */
function inboxOf(address: string) {
  const { properties } = template
    .all("SNS::Subscription")
    .find(({ properties }) => properties.Endpoint === address && properties.TopicArn === resources.topicArn);
  return subscribeQueue(moto, address.split("@")[0], resources.topicArn, properties.FilterPolicy);
}
const [everyone, sales] = [await inboxOf("data@example.com"), await inboxOf("sales@example.com")];
const machines = await subscribeQueue(moto, "machines", resources.topicArn, { format: ["json"] });
const events = await captureEvents(moto, "events", { source: ["weir"] });

const orders = (...rows: string[]) => `id,amount,country\n${rows.join("\n")}\n`;
const versionsOf = (store, key: string) => collect(store.versions(key));
const send = (body: unknown) =>
  stage.sqs.send(new SendMessageCommand({ QueueUrl: resources.queueUrl, MessageBody: JSON.stringify(body) }));

afterEach(async () => {
  Object.assign(proxy, { breaks: undefined, onExchange: undefined });
  for (const queue of [everyone, sales, machines, events]) await stage.take(queue);
  expect(proxy.violations.splice(0)).toEqual([]);
});

it("publishes a good file once, however often its event comes", async () => {
  const [key, body] = ["in/orders/2027-01-04.csv", orders("1,10,DE", "2,20,FR")];
  const object = await land(landing, key, body);
  const message = await stage.receive(resources.queueUrl);
  await send(JSON.parse(message.Body));
  await stage.deliver(check, message);
  await stage.drain(check);

  expect(await textOf(clean, key)).toBe(body);
  expect(await versionsOf(clean, key)).toHaveLength(1);
  const tags = await landing.tags(object);
  expect(tags).toMatchObject({ "weir-status": "passed", "weir-action": "PASS" });
  expect(await stage.take(events)).toMatchObject([
    {
      "detail-type": "passed",
      detail: { run_id: tags["weir-run"], row_count: 2, location: `${clean.location}/${key}` },
    },
  ]);
  expect(await stage.take(everyone)).toEqual([]);
});

it("holds a file that breaks a shipped reference, tells people and machines, and logs no cell", async () => {
  const [key, body] = ["in/orders/2027-01-05.csv", orders("1,10,Atlantis", "2,20,FR")];
  const object = await land(landing, key, body);
  await stage.drain(check);

  const { "weir-run": runId, "weir-status": status } = await landing.tags(object);
  expect(status).toBe("held");
  expect(await clean.head(key)).toBeUndefined();
  expect(await textOf(quarantine, `${runId}/${key}`)).toBe(body);
  expect((await collect(quarantine.list(runId))).some(({ key }) => key.endsWith(".html"))).toBe(true);

  const [emails, ownerEmails, notices] = [
    await stage.take(everyone),
    await stage.take(sales),
    await stage.take(machines),
  ];
  expect(emails).toMatchObject([{ Subject: expect.stringContaining("orders"), Message: expect.stringContaining(key) }]);
  expect(ownerEmails.map(({ Message }) => Message)).toEqual([emails[0].Message]);
  expect(notices.map(({ Message }) => JSON.parse(Message))).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: "run", run_id: runId, action: "BLOCK" }),
      expect.objectContaining({ type: "alert", dataset: "orders", held: 1 }),
    ]),
  );
  expect(await stage.take(events)).toMatchObject([{ "detail-type": "blocked" }]);
  expect(check.log()).toContain('"Blocked":1');
  expect(JSON.stringify([check.log(), emails, notices])).not.toContain("Atlantis");
});

it("tells an owner nothing about other datasets", async () => {
  await landing.put("in/stock/2027-01-04.parquet", "not Parquet");
  await stage.drain(check);
  expect((await stage.take(everyone)).map(({ Subject }) => Subject)).toEqual([
    "[Weir test] New dataset: in/stock",
    expect.stringContaining("BLOCK in/stock"),
  ]);
  expect(await stage.take(sales)).toEqual([]);
});

it("gets no event for keys outside its prefix, nor for its own output", async () => {
  await landing.put("elsewhere/orders.csv", orders("1,10,DE"));
  await clean.put("in/orders/copy.csv", orders("1,10,DE"));
  expect(await stage.take(resources.queueUrl)).toEqual([]);
});

it("leaves the newer version in the clean bucket when events come in reverse", async () => {
  const key = "in/orders/2027-01-06.csv";
  await landing.put(key, orders("1,10,DE"));
  await landing.put(key, orders("1,11,DE"));
  const [older, newer] = [await stage.receive(resources.queueUrl), await stage.receive(resources.queueUrl)];
  expect([await stage.deliver(check, newer), await stage.deliver(check, older)]).toEqual([true, true]);
  expect(await textOf(clean, key)).toBe(orders("1,11,DE"));
});

it.each(["raw", "form-encoded"])("finds a key with a space, a plus and a percent sign in a %s event", async (form) => {
  const key = `in/${form}/a b+c%20d.csv`;
  await landing.put(key, "id\n1\n");
  const [event] = await stage.take(resources.queueUrl);
  event.detail.object.key = form === "raw" ? key : `in/${form}/a+b%2Bc%2520d.csv`;
  await send(event);
  await stage.drain(check);
  expect(await textOf(clean, key)).toBe("id\n1\n");
});

// Their readers are loaded late, so only a real file shows that the bundle holds them whole.
it.each(["sheet.xlsx", "zstd.csv.zst", "gzipped.csv.gz", "lines.jsonl"])("reads %s", async (name) => {
  await landing.put(`in/${name}`, { path: join(import.meta.dirname, "../shared/formats/fixtures/same", name) });
  await stage.drain(check);
  expect(await stage.take(events)).toMatchObject([{ "detail-type": "passed" }]);
});

it("empties its disk of what a killed predecessor left, and of its own files", async () => {
  await mkdir(join(check.tmp, "weir-scratch"), { recursive: true });
  await writeFile(join(check.tmp, "weir-scratch", "left-behind.csv"), "x");
  await landing.put("in/tidy.csv", "id\n1\n");
  await stage.drain(check);
  expect(await readdir(check.tmp)).toEqual([]);
});

it("sends a task round again, without failing it, while another worker holds the file", async () => {
  const rival = await stage.start("check");
  const requeued = [];
  proxy.onExchange = ({ needs, call }) => {
    if (needs[0].action === "sqs:SendMessage") requeued.push(JSON.parse(call.body));
  };
  await landing.put("in/contended.csv", "id\n1\n");
  const message = await stage.receive(resources.queueUrl);
  await send(JSON.parse(message.Body));
  const twin = await stage.receive(resources.queueUrl);

  expect(await Promise.all([stage.deliver(check, message), stage.deliver(rival, twin)])).toEqual([true, true]);
  expect(requeued).toHaveLength(1);
  expect(JSON.parse(requeued[0].MessageBody)).toMatchObject({ type: "landed", key: "in/contended.csv" });
  expect(requeued[0].DelaySeconds).toBeGreaterThan(0);
  expect(await versionsOf(clean, "in/contended.csv")).toHaveLength(1);
  await rival.stop();
});

it("backs off from a failing task, then holds its file and alerts", async () => {
  const key = "in/unlucky.csv";
  const delays = [];
  proxy.breaks = ({ action, resource }) => action === "s3:PutObject" && resource.includes(resources.cleanBucket);
  proxy.onExchange = ({ needs, call }) => {
    if (needs[0].action === "sqs:ChangeMessageVisibility") delays.push(JSON.parse(call.body).VisibilityTimeout);
  };
  const object = await land(landing, key, "id\n1\n");
  const { queueUrl: QueueUrl, deadLetterQueueUrl } = resources;
  for (let message = await stage.receive(QueueUrl); message; message = await stage.receive(QueueUrl)) {
    if (await stage.deliver(check, message)) continue;
    const now = { QueueUrl, ReceiptHandle: message.ReceiptHandle, VisibilityTimeout: 0 };
    await stage.sqs.send(new ChangeMessageVisibilityCommand(now));
  }
  const [backoffs, insurances] = [delays.filter((delay) => delay <= 300), delays.filter((delay) => delay > 300)];
  expect(backoffs).toEqual([5, 10, 20, 40, 80, 160, 300, 300]);
  expect(backoffs).toHaveLength(MAX_RECEIVES);
  // Had the function been killed, the message would have come back a minute after its time was up.
  expect(insurances.length).toBeGreaterThanOrEqual(MAX_RECEIVES - 1);
  expect(insurances.every((delay) => delay > 900 && delay <= 960)).toBe(true);

  await stage.drain(await stage.start("dead-letter"), deadLetterQueueUrl);
  expect(await landing.tags(object)).toMatchObject({ "weir-status": "held", "weir-action": "BLOCK" });
  expect(await clean.head(key)).toBeUndefined();
  expect(await stage.take(everyone)).toMatchObject([
    { Subject: "[Weir test] New dataset: in/unlucky" },
    { Message: expect.stringContaining("AccessDenied") },
  ]);
});

it("takes the end of a multipart upload for its arrival", async () => {
  const s3 = new S3Client(moto.config);
  const object = { Bucket: landing.location.slice("s3://".length), Key: "in/orders/2027-01-09.csv" };
  const upload = { ...object, UploadId: (await s3.send(new CreateMultipartUploadCommand(object))).UploadId };
  const { ETag } = await s3.send(new UploadPartCommand({ ...upload, PartNumber: 1, Body: orders("9,10,DE") }));
  await sleep(1100);
  const MultipartUpload = { Parts: [{ PartNumber: 1, ETag }] };
  await s3.send(new CompleteMultipartUploadCommand({ ...upload, MultipartUpload }));
  await stage.drain(check);

  const landed = await landing.head(object.Key);
  const ledger = openLedger(new DynamoDBClient(moto.config), resources.table);
  const { summary } = await loadRun(ledger, (await landing.tags(landed))["weir-run"]);
  expect(Date.parse(summary.arrived_at)).toBeGreaterThan(Date.parse(landed.lastModified));
});

it("logs a dead letter that it can never understand, and lets it go", async () => {
  const { deadLetterQueueUrl: QueueUrl } = resources;
  const deadLetter = await stage.start("dead-letter");
  for (const MessageBody of ["hello", '{"type":"landed"}']) {
    await stage.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
    expect(await stage.deliver(deadLetter, await stage.receive(QueueUrl), QueueUrl)).toBe(true);
  }
  expect(deadLetter.log()).toContain('"body":"hello"');
});

it("sweeps and sends the briefing on the stack's schedules", async () => {
  await landing.put("in/briefed.parquet", "not Parquet");
  await stage.drain(check);
  await stage.take(everyone);
  const timer = await stage.start("timer");
  for (const job of ["sweep", "briefing"]) {
    const { properties } = template.one("Scheduler::Schedule", `WeirSchedules${job}`);
    await timer.invoke(JSON.parse(properties.Target.Input));
  }
  expect(await stage.take(everyone)).toMatchObject([{ Message: expect.stringContaining("in/briefed.parquet") }]);
});

it("fails a timer's invocation, and says why, when AWS refuses it", async () => {
  proxy.breaks = ({ action }) => action === "dynamodb:Query";
  const timer = await stage.start("timer");
  await expect(timer.invoke({ job: "sweep" })).rejects.toThrow("AccessDenied");
  expect(timer.log()).toContain('"Failures":1');
});
