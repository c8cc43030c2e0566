import { randomUUID } from "node:crypto";
import {
  CreateBucketCommand,
  HeadObjectCommand,
  ListMultipartUploadsCommand,
  PutBucketVersioningCommand,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { afterAll, describe, expect, it } from "vitest";
import { stageParts, stagingPrefix } from "../../shared/measure/athena/staging.ts";
import { ObjectGone } from "../../shared/model/object-store.ts";
import { routedStore } from "../../shared/storage/routed.ts";
import { s3Store } from "../../shared/storage/s3.ts";
import { sharedStore } from "../../shared/storage/shared-bucket.ts";
import { collect, conformance, land, textOf } from "../shared/storage/conformance.ts";
import { startMoto } from "./moto.ts";

const moto = await startMoto();
afterAll(moto.stop);

const MIB = 1024 ** 2;
// Small enough that the suite's largest object goes in ranges and in parts.
const SIZES = { range: 4 * MIB, singleRequest: 6 * MIB, part: 5 * MIB };

const client = new S3Client(moto.config);
const sent: string[] = [];
client.middlewareStack.add(
  (next, { commandName }) =>
    async (args) => {
      sent.push(commandName);
      const { CopySource, CopySourceIfMatch: IfMatch } = args.input;
      if (IfMatch) {
        // moto ignores this condition on a copy, but applies it to a read.
        const { host: Bucket, pathname, searchParams } = new URL(`s3://${CopySource}`);
        const [Key, VersionId] = [decodeURIComponent(pathname.slice(1)), searchParams.get("versionId") ?? undefined];
        await client.send(new HeadObjectCommand({ Bucket, Key, VersionId, IfMatch }));
      }
      if (commandName.startsWith("ListObject")) args.input.MaxKeys = 2;
      return next(args);
    },
  { step: "initialize" },
);

async function newBucket(Status?: "Enabled" | "Suspended") {
  const Bucket = randomUUID();
  await client.send(new CreateBucketCommand({ Bucket }));
  if (Status) await client.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status } }));
  return { Bucket, store: s3Store(client, Bucket, SIZES) };
}

describe("versioned", () => conformance(async () => (await newBucket("Enabled")).store, { versioned: true }));
describe("never versioned", () => conformance(async () => (await newBucket()).store, { versioned: false }));

const folderOf = (bucket: string, writer = "prod") => sharedStore(client, { bucket, prefix: "clean/", writer }, SIZES);

describe("a folder of a shared bucket", () => {
  conformance(async () => folderOf((await newBucket("Enabled")).Bucket), { versioned: true });

  it("erases what it wrote in any way, but no version from before versioning, another stage or another key", async () => {
    const [{ Bucket, store: whole }, source] = [await newBucket(), await newBucket()];
    const shared = folderOf(Bucket);
    await whole.put("clean/a", "before versioning");
    await client.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: "Enabled" } }));
    await folderOf(Bucket, "qa").put("a", "of another stage");
    await shared.put("b", "copied from another key");
    await whole.copyFrom(whole, await whole.head("clean/b"), "clean/a");
    const theirs = await collect(whole.versions("clean/a"));

    await shared.put("a", "text");
    await shared.put("a", { path: import.meta.filename });
    await shared.copyFrom(source.store, await land(source.store, "large", Buffer.alloc(7 * MIB)), "a");
    const Metadata = { full: "x".repeat(2020) };
    await client.send(new PutObjectCommand({ Bucket: source.Bucket, Key: "full", Body: "x", Metadata }));
    await shared.copyFrom(source.store, await source.store.head("full"), "a");
    const written = await client.send(new HeadObjectCommand({ Bucket, Key: "clean/a" }));
    expect(Object.keys(written.Metadata)).toEqual(["weir-copy"]);

    for (const { key, versionId } of await collect(shared.versions("a"))) await shared.delete(key, versionId);
    expect(theirs).toHaveLength(3);
    expect(await collect(whole.versions("clean/a"))).toEqual(theirs);
    expect(await shared.head("a")).toMatchObject({ isForeign: true });
  });

  it.each([undefined, "Suspended"] as const)("changes nothing while its versioning is %s", async (status) => {
    const { Bucket, store: whole } = await newBucket(status);
    const [shared, theirs] = [folderOf(Bucket), await land(whole, "clean/a", "theirs")];
    const changes = [() => shared.put("a", "x"), () => shared.copyFrom(whole, theirs, "a"), () => shared.delete("a")];
    for (const change of changes) await expect(change()).rejects.toMatchObject({ name: "VersioningNotEnabled" });
    expect(await collect(whole.versions(""))).toEqual([theirs]);
  });
});

it("stages a delivery for Athena from whichever watched bucket holds it", async () => {
  const [one, two, staging] = [await newBucket("Enabled"), await newBucket("Enabled"), await newBucket()];
  const store = routedStore([
    { prefix: "a/", store: one.store },
    { prefix: "b/", store: two.store },
  ]);
  const object = await land(two.store, "b/large file.csv", "rows");
  const request = { runId: "run", store, files: [object] };
  await stageParts(staging.store, request, [{ object, gzipped: false }]);
  expect(await textOf(staging.store, `${stagingPrefix(request)}0/part-0`)).toBe("rows");
});

it("copies a large object in parts, with its headers", async () => {
  const [source, target] = [await newBucket("Enabled"), await newBucket("Enabled")];
  const headers = { ContentType: "text/csv", Metadata: { origin: "crm" } };
  await client.send(
    new PutObjectCommand({ Bucket: source.Bucket, Key: "a", Body: Buffer.alloc(11 * MIB), ...headers }),
  );
  sent.length = 0;
  await target.store.copyFrom(source.store, await source.store.head("a"), "a");
  expect(sent.filter((name) => name === "UploadPartCopyCommand")).toHaveLength(3);
  expect(await client.send(new HeadObjectCommand({ Bucket: target.Bucket, Key: "a" }))).toMatchObject(headers);
});

it("abandons a copy in parts whose source changes under it", async () => {
  const [source, target] = [await newBucket(), await newBucket()];
  const object = await land(source.store, "a", Buffer.alloc(11 * MIB));
  const interfering = {
    async send(command) {
      if (command.constructor.name === "CreateMultipartUploadCommand") await source.store.put("a", "new");
      return client.send(command);
    },
  };
  const copying = s3Store(interfering, target.Bucket, SIZES).copyFrom(source.store, object, "a");
  await expect(copying).rejects.toThrow(ObjectGone);
  expect(await collect(target.store.list(""))).toEqual([]);
  expect((await client.send(new ListMultipartUploadsCommand({ Bucket: target.Bucket }))).Uploads).toBeUndefined();
});

it("keeps the uploader's tags and adds what fits in ten", async () => {
  const { store } = await newBucket("Enabled");
  const object = await land(store, "a", "x");
  const theirs = Object.fromEntries([..."abcdefghi"].map((name) => [name, "1"]));
  await store.tag(object, theirs);
  await store.tag(object, { status: "passed", run: "1" });
  expect(await store.tags(object)).toEqual({ ...theirs, status: "passed" });
});

it("does not take the version null for a pin", async () => {
  const { store } = await newBucket("Suspended");
  const old = await land(store, "a", "old");
  await store.put("a", "new");
  expect(old.versionId).toBeUndefined();
  await expect(store.read(old, 0, 3)).rejects.toThrow(ObjectGone);
});

it("does not mistake a missing target bucket for a missing source", async () => {
  const { store } = await newBucket();
  const copying = s3Store(client, "no-such-bucket").copyFrom(store, await land(store, "a", "x"), "a");
  await expect(copying).rejects.toMatchObject({ name: "NoSuchBucket" });
});
