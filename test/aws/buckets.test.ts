import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CopyObjectCommand, HeadObjectCommand, PutBucketVersioningCommand, PutObjectCommand } from "@aws-sdk/client-s3";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { Key } from "aws-cdk-lib/aws-kms";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { afterAll, afterEach, expect, it, vi } from "vitest";
import { s3Store } from "../../shared/storage/s3.ts";
import { collect, land, textOf } from "../shared/storage/conformance.ts";
import { writeFiles } from "../support/folders.ts";
import { invokeOverHttp } from "./harness/gateway.ts";
import { captureEvents } from "./harness/provision.ts";
import { deployStage, roleArn } from "./harness/stage.ts";

const contractsDir = mkdtempSync(join(tmpdir(), "weir-test-"));
writeFiles(contractsDir, {
  "orders.yaml": "match: orders/**\ncolumns: { id: { required: true } }",
  "bank.yaml": `match: bank/*.csv
rules:
  - { rule_id: total, check_type: control_count, is_mandatory: true, check_against_value: { sidecar: "{stem}.ctl" } }`,
});

// The lake is both watched and published to.
const stage = await deployStage(
  (stack) => {
    const lake = new Bucket(stack, "Lake", { versioned: true, encryptionKey: new Key(stack, "LakeKey") });
    return {
      contractsDir,
      watch: [{ prefix: "vendor/" }, { bucket: lake, prefix: "raw/" }],
      cleanBucket: { bucket: lake, prefix: "clean/" },
      guardReads: { producers: [roleArn("spark")] },
    };
  },
  { largeLedger: true },
);
afterAll(async () => {
  await stage.stop();
  rmSync(contractsDir, { recursive: true });
});

const { s3, proxy, resources, landing, quarantine, clean: lake } = stage;
const LAKE = resources.cleanBucket;
const [check, api] = await Promise.all([stage.start("check"), stage.start("api")]);
const events = await captureEvents(stage.moto, "events", { source: ["weir"] });
afterEach(async () => {
  await stage.take(events);
  expect(proxy.violations.splice(0)).toEqual([]);
});

const WATCHED = [
  { prefix: "vendor/", store: landing },
  { prefix: "raw/", store: lake },
];

let files = 0;
const orders = () => `id,note\n${++files},x\n`;
const send = (task) =>
  stage.sqs.send(new SendMessageCommand({ QueueUrl: resources.queueUrl, MessageBody: JSON.stringify(task) }));
const keysUnder = async (prefix) => (await collect(lake.list(prefix))).map(({ key }) => key.slice(prefix.length));
const setVersioning = (Status) =>
  s3.send(new PutBucketVersioningCommand({ Bucket: LAKE, VersioningConfiguration: { Status } }));

async function textsOfVersions(key) {
  const versions = (await collect(lake.versions(key))).filter((version) => version.key === key);
  return Promise.all(versions.map(async (each) => Buffer.from(await lake.read(each, 0, each.size)).toString()));
}

async function deliver(store, key, body) {
  const object = await land(store, key, body);
  await stage.drain(check);
  return { object, tags: await store.tags(object) };
}

async function callApi(method, path, body = "") {
  const call = { method, url: `/api/dq${path}`, headers: { host: "api", "content-type": "application/json" } };
  const reply = await invokeOverHttp(
    api,
    { ...call, body: Buffer.from(body) },
    { iam: { userArn: roleArn("reviewer") } },
  );
  expect(reply.status, reply.body.toString()).toBe(200);
  return reply.body.toString();
}

async function post(path, input = {}) {
  await callApi("POST", path, JSON.stringify({ reason: "asked for", ...input }));
  await stage.drain(check);
}

it.each(WATCHED)("holds a file under $prefix, and publishes it when it is released", async ({ prefix, store }) => {
  const [key, body] = [`${prefix}orders/held.csv`, `id,note\n,${prefix}\n`];
  const { object, tags } = await deliver(store, key, body);
  expect(tags["weir-status"]).toBe("held");
  expect(await textOf(quarantine, `${tags["weir-run"]}/${key}`)).toBe(body);
  expect(await lake.head(`clean/${key}`)).toBeUndefined();

  await post(`/monitors/runs/${tags["weir-run"]}/release`);
  expect(await textOf(lake, `clean/${key}`)).toBe(body);
  expect(await store.tags(object)).toMatchObject({ "weir-status": "passed" });
  expect((await stage.take(events)).at(-1).detail.location).toBe(`s3://${LAKE}/clean/${key}`);
});

it("finds a sidecar beside a file of the second bucket", async () => {
  await lake.put("raw/bank/a.ctl", "1\n");
  await lake.put("raw/bank/b.ctl", "7\n");
  expect((await deliver(lake, "raw/bank/a.csv", orders())).tags["weir-status"]).toBe("passed");
  expect((await deliver(lake, "raw/bank/b.csv", orders())).tags["weir-status"]).toBe("held");
});

it("gets no event for one bucket's prefix in the other bucket, nor for its own copies", async () => {
  await landing.put("raw/orders/stray.csv", orders());
  await lake.put("vendor/orders/stray.csv", orders());
  await lake.put("clean/raw/orders/stray.csv", orders());
  expect(await stage.take(resources.queueUrl)).toEqual([]);
});

it("keeps a copy's headers, and names the clean bucket's key", async () => {
  const headers = { ContentType: "text/csv", CacheControl: "no-cache", Metadata: { origin: "crm" } };
  await s3.send(new PutObjectCommand({ Bucket: LAKE, Key: "raw/orders/headers.csv", Body: orders(), ...headers }));
  await stage.drain(check);
  expect(await s3.send(new HeadObjectCommand({ Bucket: LAKE, Key: "clean/raw/orders/headers.csv" }))).toMatchObject({
    ...headers,
    SSEKMSKeyId: stage.template.one("KMS::Key", "LakeKey").arn,
  });
});

it.each(["SHA512", "XXHASH64"])("reads a file that was uploaded with a %s checksum", async (ChecksumAlgorithm) => {
  const [Key, Body] = [`raw/orders/${ChecksumAlgorithm}.csv`, orders()];
  const sent = new PutObjectCommand({ Bucket: LAKE, Key, Body });
  // The SDK cannot compute these, and moto stores whatever it is given.
  const checksum = {
    [`x-amz-checksum-${ChecksumAlgorithm.toLowerCase()}`]: createHash("sha512").update(Body).digest("base64"),
  };
  sent.middlewareStack.add(
    (next) => (args) => {
      Object.assign(args.request.headers, checksum, { "x-amz-sdk-checksum-algorithm": ChecksumAlgorithm });
      return next(args);
    },
    { step: "build", priority: "low" },
  );
  await s3.send(sent);
  await expect(textOf(lake, Key)).rejects.toThrow("not supported by the client");
  await stage.drain(check);
  expect(await lake.tags(await lake.head(Key))).toMatchObject({ "weir-status": "passed" });
});

it("lets a producer commit by rename, and a consumer read only what has passed", async () => {
  const [spark, analyst] = [s3Store(stage.s3As("spark"), LAKE), s3Store(stage.s3As("analyst"), LAKE)];
  const [key, body] = ["raw/orders/renamed.csv", orders()];
  const upload = await land(spark, "raw/orders/_temporary/0/renamed.csv", body);
  await spark.copyFrom(spark, upload, key);
  await spark.delete(upload.key);

  await expect(textOf(analyst, key)).rejects.toMatchObject({ $metadata: { httpStatusCode: 403 } });
  expect(proxy.violations.splice(0)).toMatchObject([{ caller: "analyst" }]);
  await stage.drain(check);
  expect(await textOf(analyst, key)).toBe(body);
});

it("purges its own versions of a key, and nobody else's", async () => {
  const key = "vendor/orders/purged.csv";
  await lake.put(`clean/${key}`, "before");
  await deliver(landing, key, orders());
  const CopySource = `${LAKE}/clean/${key}`;
  await s3.send(new CopyObjectCommand({ Bucket: LAKE, Key: `clean/${key}.bak`, CopySource }));
  await lake.put(`clean/${key}`, "between");
  await deliver(landing, key, orders());
  expect(await textsOfVersions(`clean/${key}`)).toHaveLength(4);

  await post("/purge", { key });
  expect(await textsOfVersions(`clean/${key}`)).toEqual(["between", "before"]);
  expect(await keysUnder(`clean/${key}`)).toEqual(["", ".bak"]);
});

it("replaces and purges a job's parts, and leaves the parts that were there before", async () => {
  const [table, published] = ["raw/orders/job/", "clean/raw/orders/job/"];
  await lake.put(`${published}0000_part_00`, "overwritten");
  await lake.put(`${published}0009_part_00`, "beside");
  async function unload(...names) {
    for (const { key } of await collect(lake.list(table))) await lake.delete(key);
    for (const name of names) await lake.put(table + name, orders());
    const entries = names.map((name) => ({ url: `s3://${LAKE}/${table}${name}` }));
    await lake.put(`${table}manifest`, JSON.stringify({ entries }));
    const manifest = async () => JSON.parse((await textOf(lake, `${published}manifest`)) ?? "{}");
    await vi.waitFor(
      async () => {
        await stage.drain(check);
        await send({ type: "folder", folder: table });
        expect((await manifest()).entries).toHaveLength(names.length);
      },
      { timeout: 60_000, interval: 1000 },
    );
    await stage.drain(check);
  }

  await unload("0000_part_00", "0001_part_00");
  expect(await keysUnder(published)).toEqual(["0000_part_00", "0001_part_00", "0009_part_00", "manifest"]);
  await unload("0000_part_00");
  expect(await keysUnder(published)).toEqual(["0000_part_00", "0009_part_00", "manifest"]);
  expect(await textOf(lake, `${published}manifest`)).toContain(`s3://${LAKE}/${published}0000_part_00`);

  await post("/purge", { key: table });
  const left = await collect(lake.versions(published));
  expect(left.map(({ key }) => key.slice(published.length))).toEqual(["0000_part_00", "0009_part_00"]);
  expect(await textOf(lake, `${published}0000_part_00`)).toBe("overwritten");
});

it("holds a file and overwrites nothing while versioning is suspended", async () => {
  const [key, body] = ["vendor/orders/suspended.csv", orders()];
  await setVersioning("Suspended");
  await lake.put(`clean/${key}`, "theirs");
  const object = await land(landing, key, body);
  const message = await stage.receive(resources.queueUrl);
  expect(await stage.deliver(check, message)).toBe(false);
  // This stands for the last of its retries.
  const deadLetter = await stage.start("dead-letter");
  expect(await stage.deliver(deadLetter, message)).toBe(true);
  const tags = await landing.tags(object);
  expect(tags["weir-status"]).toBe("held");
  expect(await textsOfVersions(`clean/${key}`)).toEqual(["theirs"]);
  expect(await callApi("GET", `/monitors/runs/${tags["weir-run"]}`)).toContain("until its versioning is on");

  await setVersioning("Enabled");
  await post("/redrive");
  expect(await textOf(lake, `clean/${key}`)).toBe(body);
});

it("opens a task that names no bucket, as queued ones do", async () => {
  const [key, body] = ["raw/orders/queued.csv", orders()];
  const { versionId, etag } = await land(lake, key, body);
  await stage.take(resources.queueUrl);
  await send({ type: "landed", key, versionId, etag });
  await stage.drain(check);
  expect(await textOf(lake, `clean/${key}`)).toBe(body);
});
