import { Stack } from "aws-cdk-lib";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { describe, expect, it } from "vitest";
import { Weir } from "../../cdk/index.ts";
import { createStageStack } from "../../cdk/stack.ts";
import { permits } from "../aws/harness/iam.ts";
import { folderWith } from "../support/folders.ts";
import { newApp, newStack, synth } from "./synth.ts";

const keyArn = (id: string) => `arn:aws:kms:us-east-1:123456789012:key/${id}`;
const create =
  (propsOf, stack = newStack()) =>
  () =>
    new Weir(stack, "Weir", { stage: "prod", ...propsOf(stack) });
const named = (stack, name: string, id = name) => Bucket.fromBucketName(stack, id, name);

describe("a stage on the team's buckets", () => {
  const template = synth(
    createStageStack(newApp(), "prod", {
      watch: [
        { bucket: "lake", prefix: "raw/", keyArn: keyArn("lake") },
        { bucket: "lake", prefix: "source=sap/", keyArn: keyArn("lake") },
        { bucket: "sftp", prefix: "vendors/", keyArn: keyArn("sftp") },
      ],
      cleanBucket: { bucket: "lake", prefix: "clean/", keyArn: keyArn("lake") },
    }),
  );
  const statements = template.all("IAM::Policy").flatMap(({ properties }) => properties.PolicyDocument.Statement);

  it("passes cdk-nag", () => expect(template.nag()).toEqual([]));

  it("makes neither a landing nor a clean bucket, and names the team's in its outputs", () => {
    expect(template.all("S3::Bucket").filter(({ id }) => /Landing|Clean/.test(id))).toEqual([]);
    expect(Object.values(template.raw.Outputs).map(({ Value }) => Value)).toEqual(
      expect.arrayContaining(["s3://lake/raw/,s3://lake/source=sap/,s3://sftp/vendors/", "s3://lake/clean/"]),
    );
  });

  it("switches on each bucket's events once, without testing its other destinations", () => {
    expect(template.all("Custom::S3BucketNotifications").map(({ properties }) => properties)).toMatchObject([
      { BucketName: "lake", Managed: false, SkipDestinationValidation: true },
      { BucketName: "sftp", Managed: false, SkipDestinationValidation: true },
    ]);
  });

  it.each(["WeirLanded", "WeirExpired"])("matches a prefix in %s whether or not S3 encodes the key", (rule) => {
    expect(template.one("Events::Rule", rule).properties.EventPattern.detail.$or[1]).toEqual({
      bucket: { name: ["lake"] },
      object: { key: [{ prefix: "source=sap/" }, { prefix: "source%3Dsap/" }] },
    });
  });

  it.each([
    ["lake/raw/a", ["GetObject"]],
    ["sftp/vendors/a", ["GetObject"]],
    ["sftp/raw/a", []],
    ["lake/clean/raw/a", ["GetObject", "PutObject", "DeleteObjectVersion"]],
    ["lake/finance/a", []],
  ])("lets its functions do to %s only %j", (path, calls) => {
    const may = (call) => permits(statements, { action: `s3:${call}`, resource: `arn:aws:s3:::${path}` });
    expect(["GetObject", "PutObject", "DeleteObjectVersion"].filter(may)).toEqual(calls);
  });

  it("decrypts with each bucket's key, and encrypts only with the clean one's", () => {
    const keysFor = (action) => ["lake", "sftp"].filter((id) => permits(statements, { action, resource: keyArn(id) }));
    expect([keysFor("kms:Decrypt"), keysFor("kms:GenerateDataKey")]).toEqual([["lake", "sftp"], ["lake"]]);
  });
});

describe("ten watched buckets, each with a key", () => {
  const synthWith = (bucketLength: number, prefixLength: number) => {
    const watch = Array.from({ length: 10 }, (_, index) => ({
      bucket: `b${index}`.padEnd(bucketLength, "x"),
      prefix: `p${index}/`.padStart(prefixLength, "x"),
      keyArn: keyArn(`1234abcd-12ab-34cd-56ef-12345678901${index}`),
    }));
    return synth(
      createStageStack(newApp(), "prod", { watch, encryptionKeyArn: keyArn("1234abcd-12ab-34cd-56ef-12345678901a") }),
    );
  };

  it("fit in AWS's limits with long names", () => {
    const { PolicyDocument } = synthWith(40, 20).one("IAM::ManagedPolicy", "WeirOperate").properties;
    expect(JSON.stringify(PolicyDocument).replace(/weir[a-z]+[0-9a-f]{8}/g, "x".repeat(63)).length).toBeLessThan(6144);
  });

  it("fail the synth if they do not", () => {
    expect(() => synthWith(63, 250)).toThrow(/^(?=.*policy of \S+Operate)(?=.*event pattern of)(?=.*environment of)/s);
  });
});

it("lets a suite read clean:// under the clean prefix alone", () => {
  const suite = {
    source_system_name: "crm",
    after: ["orders"],
    tables: { a: "clean://orders/*.csv" },
    tests: [{ name: "t", dq_group: "g", type: "count", source: "s3", query: "select count(*) from a" }],
  };
  const stack = newStack();
  const suitesDir = folderWith({ "crm.json": JSON.stringify(suite) });
  create(() => ({ suitesDir, cleanBucket: { bucket: named(stack, "lake"), prefix: "clean/" } }), stack)();
  const { Statement } = synth(stack).one("IAM::Policy", "WeirSuite").properties.PolicyDocument;
  const may = (key) => permits(Statement, { action: "s3:GetObject", resource: `arn:aws:s3:::lake/${key}` });
  expect([may("clean/orders/a.csv"), may("orders/a.csv")]).toEqual([true, false]);
});

describe("the synth refuses", () => {
  it.each([
    [["a/", "a/"], "could collide"],
    [["a/b/", "a/"], "could collide"],
    [["", "a/"], "could collide"],
    [["sales", "sales_eu/"], "could collide"],
    [["a/", "/b/"], "plain start of a key"],
    [[], "1 to 10 locations"],
  ])("to watch %j in buckets of their own", (prefixes, message) => {
    const watchOf = (stack) => prefixes.map((prefix, index) => ({ bucket: named(stack, `bucket${index}`), prefix }));
    expect(create((stack) => ({ watch: watchOf(stack) }))).toThrow(message);
  });

  it("both prefix and watch", () => {
    expect(create(() => ({ prefix: "a/", watch: [{ prefix: "b/" }] }))).toThrow("not both");
  });

  it.each([
    ["", "clean/"],
    ["raw/", ""],
    ["raw/", "raw/clean/"],
    ["data/raw/", "data/"],
    ["cl", "clean/"],
  ])("to watch %j and publish to %j in one bucket", (prefix, cleanPrefix) => {
    const props = (stack) => ({
      watch: [{ bucket: named(stack, "lake"), prefix }],
      cleanBucket: { bucket: named(stack, "lake", "Again"), prefix: cleanPrefix },
    });
    expect(create(props)).toThrow(`s3://lake/${cleanPrefix} overlaps the watched s3://lake/${prefix}`);
  });

  it.each([
    ["itself", (_, bucket) => bucket],
    ["its reference", (stack, bucket) => named(stack, bucket.bucketName, "Again")],
    ["the name that it was given", (stack) => named(stack, "lake", "Again")],
  ])("a clean bucket that is the landing bucket, by %s", (_, again) => {
    const props = (stack) => {
      const landingBucket = new Bucket(stack, "Lake", { versioned: true, bucketName: "lake" });
      return { landingBucket, cleanBucket: again(stack, landingBucket) };
    };
    expect(create(props)).toThrow("overlaps");
  });

  it("a clean bucket that is not versioned", () => {
    expect(create((stack) => ({ cleanBucket: new Bucket(stack, "Theirs") }))).toThrow("must be versioned");
  });

  it.each(["clean", "/clean/", "a//", "*/"])("the clean prefix %j", (prefix) => {
    expect(create((stack) => ({ cleanBucket: { bucket: named(stack, "lake"), prefix } }))).toThrow("ends in a slash");
  });

  it("a producer that is a session, and so would match no request", () => {
    const producers = ["arn:aws:sts::123456789012:assumed-role/spark/job"];
    expect(create(() => ({ guardReads: { producers } }))).toThrow("must be a role's or user's ARN");
  });
});

describe("a bucket of another account or region", () => {
  const env = { account: "123456789012", region: "us-east-1" };
  const elsewhere = (stack, where) => Bucket.fromBucketAttributes(stack, "B", { bucketName: "far", ...where });

  it.each([
    ["landingBucket", { region: "eu-west-1" }, "in the region eu-west-1"],
    ["landingBucket", { account: "210987654321" }, "in the account 210987654321"],
    ["cleanBucket", { region: "eu-west-1" }, "in the region eu-west-1"],
  ])("fails the synth as %s with %j", (prop, where, message) => {
    const stack = new Stack(newApp(), "Test", { env });
    expect(create(() => ({ [prop]: elsewhere(stack, where) }), stack)).toThrow(message);
  });

  it("is left for CloudFormation to compare if the stack could go anywhere", () => {
    const stack = newStack();
    create(() => ({ landingBucket: elsewhere(stack, { region: "eu-west-1" }) }), stack)();
    const assertions = Object.values(synth(stack).raw.Rules).flatMap(({ Assertions }) => Assertions);
    expect(assertions.map(({ Assert }) => Assert)).toContainEqual({
      "Fn::Equals": [{ Ref: "AWS::Region" }, "eu-west-1"],
    });
  });
});
