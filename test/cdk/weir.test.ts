import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Stack } from "aws-cdk-lib";
import { Bucket, EventType } from "aws-cdk-lib/aws-s3";
import { SqsDestination } from "aws-cdk-lib/aws-s3-notifications";
import { Queue } from "aws-cdk-lib/aws-sqs";
import { describe, expect, it } from "vitest";
import { Weir } from "../../cdk/index.ts";
import { createStageStack } from "../../cdk/stack.ts";
import { readStage } from "../../cdk/stages.ts";
import { permits } from "../aws/harness/iam.ts";
import { newApp, newStack, scratch, synth } from "./synth.ts";

function folderOf(files: Record<string, string>) {
  const folder = mkdtempSync(join(scratch, "files-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

const KEY = "arn:aws:kms:us-east-1:123456789012:key/00000000-0000-0000-0000-00000000";
const [DATA_KEY, LANDING_KEY] = [`${KEY}0001`, `${KEY}0002`];

const prod = synth(createStageStack(newApp(), "prod", { guardReads: true, prefix: "in/" }));
const qa = synth(
  createStageStack(newApp(), "qa", {
    landingBucket: "theirs",
    landingKeyArn: LANDING_KEY,
    encryptionKeyArn: DATA_KEY,
    alertEmails: ["data@example.com"],
  }),
);

it("passes cdk-nag", () => {
  expect([...prod.nag(), ...qa.nag()]).toEqual([]);
});

it("gives two stages no name in common, so that one account holds both", () => {
  const NAMED = /"(?:(?:Bucket|Table|Queue|Topic|Function|Role|Alarm|Dashboard|LogGroup|ManagedPolicy)Name)":"[^"]+"/g;
  const names = ({ raw }) => [
    ...Object.values(raw.Outputs).flatMap(({ Export }) => Export?.Name ?? []),
    ...Object.values(raw.Resources).flatMap(({ Properties }) => Properties?.Name ?? []),
    ...(JSON.stringify(raw).match(NAMED) ?? []),
  ];
  expect(names(prod)).toContain("weir-prod-api");
  expect(names(prod).filter((name) => names(qa).includes(name))).toEqual([]);
});

it("refuses plain HTTP on every bucket, queue and topic", () => {
  const kinds = {
    "S3::Bucket": "S3::BucketPolicy",
    "SQS::Queue": "SQS::QueuePolicy",
    "SNS::Topic": "SNS::TopicPolicy",
  };
  for (const [type, policyType] of Object.entries(kinds)) {
    const guarded = prod
      .all(policyType)
      .flatMap(({ properties }) => properties.PolicyDocument.Statement)
      .filter(({ Effect, Condition }) => Effect === "Deny" && Condition.Bool?.["aws:SecureTransport"] === "false")
      .flatMap(({ Resource }) => Resource);
    expect(guarded).toEqual(expect.arrayContaining(prod.all(type).map(({ arn }) => arn)));
  }
});

it("lets no function change or delete a landed file", () => {
  const resource = `${prod.one("S3::Bucket", "WeirLanding").arn}/in/a.csv`;
  const all = prod.all("IAM::Policy").flatMap(({ properties }) => properties.PolicyDocument.Statement);
  const allowed = ["GetObject", "PutObject", "DeleteObject", "DeleteObjectVersion"].filter((call) =>
    permits(all, { action: `s3:${call}`, resource }),
  );
  expect(allowed).toEqual(["GetObject"]);
});

it("takes one message at a time, and lets a waiting run go round the queue", () => {
  for (const name of ["WeirCheck", "WeirDeadLetter"]) {
    const { properties } = prod.one("Lambda::EventSourceMapping", name);
    expect(properties).toMatchObject({ BatchSize: 1, FunctionResponseTypes: ["ReportBatchItemFailures"] });
  }
  const check = prod.one("Lambda::Function", "WeirCheck").properties;
  expect(check).toMatchObject({
    RecursiveLoop: "Allow",
    Runtime: "nodejs24.x",
    Architectures: ["arm64"],
  });
});

it("keeps each policy within IAM's size, with names as long as CloudFormation makes them", () => {
  const sizeOf = ({ properties }) =>
    JSON.stringify(properties.PolicyDocument).replace(/weir[a-z]+[0-9a-f]{8}/g, "x".repeat(63)).length;
  expect(Math.max(...qa.all("IAM::ManagedPolicy").map(sizeOf))).toBeLessThan(6144);
  expect(Math.max(...qa.all("IAM::Policy").map(sizeOf))).toBeLessThan(10_240);
});

it("asks IAM on every route of the API", () => {
  const routes = prod.all("ApiGatewayV2::Route").map(({ properties }) => properties.AuthorizationType);
  expect(routes).toEqual(["AWS_IAM", "AWS_IAM"]);
});

it("sends alarms, unfiltered, to a topic whose policy and key admit CloudWatch", () => {
  const topic = qa.one("SNS::Topic", "WeirAlarms").arn;
  const admitsCloudWatch = ({ Statement }) =>
    Statement.some(({ Principal }) => Principal.Service === "cloudwatch.amazonaws.com");
  expect(new Set(qa.all("CloudWatch::Alarm").flatMap(({ properties }) => properties.AlarmActions))).toEqual(
    new Set([topic]),
  );
  expect(admitsCloudWatch(qa.one("SNS::TopicPolicy", "WeirAlarms").properties.PolicyDocument)).toBe(true);
  expect(admitsCloudWatch(qa.one("KMS::Key", "WeirMessageKey").properties.KeyPolicy)).toBe(true);
  expect(qa.one("SNS::Subscription", "WeirAlarms").properties).toEqual({
    Endpoint: "data@example.com",
    Protocol: "email",
    TopicArn: topic,
  });
});

it("encrypts with a customer's key, and may use that and the landing bucket's", () => {
  for (const { properties } of qa.all("S3::Bucket"))
    expect(JSON.stringify(properties.BucketEncryption)).toContain(DATA_KEY);
  expect(qa.one("DynamoDB::Table", "Weir").properties.SSESpecification.KMSMasterKeyId).toBe(DATA_KEY);
  const may = (call: string, key: string) =>
    permits(qa.statementsOf("Check"), { action: `kms:${call}`, resource: key });
  expect([may("Decrypt", DATA_KEY), may("GenerateDataKey", DATA_KEY), may("Decrypt", LANDING_KEY)]).toEqual([
    true,
    true,
    true,
  ]);
  expect(may("GenerateDataKey", LANDING_KEY)).toBe(false);
  expect(JSON.stringify(qa.one("KMS::Key", "WeirMessageKey").properties.KeyPolicy)).toContain("events.amazonaws.com");
});

describe("a user's landing bucket", () => {
  const notificationsOf = ({ raw }) =>
    Object.values(raw.Resources).flatMap(({ Type, Properties }) =>
      Type === "Custom::S3BucketNotifications" ? Properties : [],
    );

  it("gets events added to its notifications", () => {
    expect(notificationsOf(qa)).toMatchObject([
      { BucketName: "theirs", Managed: false, NotificationConfiguration: { EventBridgeConfiguration: {} } },
    ]);
  });

  it("keeps events on where the app sets its notifications, even later", () => {
    const stack = newStack();
    const landingBucket = new Bucket(stack, "Theirs", { versioned: true });
    new Weir(stack, "Weir", { stage: "prod", landingBucket, guardReads: true });
    landingBucket.addEventNotification(EventType.OBJECT_REMOVED, new SqsDestination(new Queue(stack, "Removals")));
    const managed = notificationsOf(synth(stack)).find(({ Managed }) => Managed);
    expect(managed.NotificationConfiguration).toMatchObject({
      EventBridgeConfiguration: {},
      QueueConfigurations: [{}],
    });
  });
});

describe("guardReads", () => {
  const bucketPolicy = prod.one("S3::BucketPolicy", "WeirLanding").properties.PolicyDocument.Statement;
  const policy = [{ Effect: "Allow", Action: "s3:*", Resource: "*" }, ...bucketPolicy];
  const weir = prod.one("IAM::Role", "WeirCheckRole").arn;
  const [has, sets, names] = [
    "s3:ExistingObjectTag/weir-status",
    "s3:RequestObjectTag/weir-status",
    "s3:RequestObjectTagKeys",
  ];

  it.each([
    ["GetObject", "in/a", {}, false],
    ["GetObjectVersion", "in/a", { [has]: "held" }, false],
    ["GetObject", "in/a", { [has]: "passed" }, true],
    ["GetObject", "other/a", {}, true],
    ["GetObjectVersion", "in/a", { "aws:PrincipalArn": weir }, true],
    ["PutObject", "in/a", {}, true],
    ["PutObject", "in/a", { [sets]: "passed" }, false],
    ["PutObjectTagging", "in/a", { [sets]: "passed", [names]: "weir-status" }, false],
    ["PutObjectTagging", "in/a", { [names]: "team" }, true],
    ["PutObjectTagging", "in/a", {}, false],
    ["PutObjectVersionTagging", "in/a", { [sets]: "passed", [names]: "weir-status" }, false],
    ["ReplicateTags", "in/a", {}, false],
    ["PutObjectVersionTagging", "in/a", { [sets]: "passed", "aws:PrincipalArn": weir }, true],
  ])("%s on %s with %j is allowed: %s", (call, key, facts, allowed) => {
    const resource = `${prod.one("S3::Bucket", "WeirLanding").arn}/${key}`;
    const context = { "aws:PrincipalArn": "arn:aws:iam::123456789012:role/other", ...facts };
    expect(permits(policy, { action: `s3:${call}`, resource, context })).toBe(allowed);
  });

  it.each([
    ["is imported", (stack) => Bucket.fromBucketName(stack, "B", "theirs")],
    ["is not versioned", (stack) => new Bucket(stack, "B")],
    ["is in another stack", (stack) => new Bucket(new Stack(stack.node.root, "Other"), "B", { versioned: true })],
  ])("refuses a bucket that %s", (reason, create) => {
    const stack = newStack();
    const props = { stage: "prod", guardReads: true, landingBucket: create(stack) };
    expect(() => new Weir(stack, "Weir", props)).toThrow(reason);
  });
});

describe("contracts", () => {
  const referring = (reference: string) =>
    `rules: [{ rule_id: r, check_type: referential_integrity, column_name: id, check_against_value: { reference: ${reference} } }]`;
  const create = (props) => () => new Weir(newStack(), "Weir", { stage: "qa", ...props });

  it("ship with their variables filled in and their reference files", () => {
    const contractsDir = folderOf({
      "sales/orders.yaml": `match: \${stage}/\${area}/**\n${referring("../ids.csv")}`,
      "ids.csv": "id\n1\n",
    });
    const stack = newStack();
    new Weir(stack, "Weir", { stage: "qa", contractsDir, variables: { area: "eu" } });
    const template = synth(stack);
    const { S3Key } = template.one("Lambda::Function", "WeirCheck").properties.Code;
    const shipped = (name: string) => readFileSync(join(template.outdir, `asset.${S3Key.slice(0, -4)}`, name), "utf8");
    expect(JSON.parse(shipped("definition.json")).contracts).toContainEqual(
      expect.objectContaining({ match: ["qa/eu/**"], source: "contracts/sales/orders.yaml" }),
    );
    expect(shipped("contracts/ids.csv")).toBe("id\n1\n");
  });

  it.each([
    ["dataset: a\ncolums: {}", /orders\.yaml:2.*columns/],
    ["rules: [{ rule_id: r, check_type: custom_sql, check_against_value: 'a >' }]", /orders\.yaml: rule "r"/],
    [referring("../ids.csv"), /ids\.csv is outside/],
  ])("fail the synth when wrong: %s", (text, message) => {
    const folder = folderOf({ "contracts/orders.yaml": text, "ids.csv": "id\n" });
    expect(create({ contractsDir: join(folder, "contracts") })).toThrow(message);
  });

  it("fail the synth when a suite's SQL is wrong", () => {
    const suite = {
      source_system_name: "crm",
      tables: { a: "clean://a.csv" },
      tests: [{ name: "t", dq_group: "g", type: "count", source: "s3", query: "select from from" }],
    };
    expect(create({ suitesDir: folderOf({ "crm.json": JSON.stringify(suite) }) })).toThrow(/crm\.json.*"t"/);
  });

  it.each([
    [{ contractsDir: "contarcts" }, 'no folder "contarcts"'],
    [{ stage: "Prod 1" }, "lower-case"],
    [{ prefix: "in/*" }, "plain start of a key"],
  ])("are not deployed with %j", (props, message) => expect(create(props)).toThrow(message));
});

describe("stages in cdk.json", () => {
  const file = (stages) => join(folderOf({ "cdk.json": JSON.stringify({ context: { stages } }) }), "cdk.json");

  it("gives a stage's settings, or nothing without the file", () => {
    expect(readStage("qa", file({ qa: { variables: { a: "1" } } }))).toEqual({ variables: { a: "1" } });
    expect(readStage("qa", join(scratch, "absent.json"))).toBeUndefined();
  });

  it("names an unknown stage and an unknown key", () => {
    expect(() => readStage("prd", file({ prod: {} }))).toThrow('no stage "prd". Its stages are prod');
    expect(() => readStage("prod", file({ prod: { alertEmail: [] } }))).toThrow("alertEmail");
  });
});
