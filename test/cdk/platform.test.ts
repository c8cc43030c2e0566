import { join } from "node:path";
import { Size, Stack } from "aws-cdk-lib";
import { Annotations, Match, Template } from "aws-cdk-lib/assertions";
import { Vpc } from "aws-cdk-lib/aws-ec2";
import { Key } from "aws-cdk-lib/aws-kms";
import { Bucket } from "aws-cdk-lib/aws-s3";
import RECOMMENDED_FLAGS from "aws-cdk-lib/recommended-feature-flags.json";
import { describe, expect, it } from "vitest";
import { Weir } from "../../cdk/index.ts";
import { createStageStack } from "../../cdk/stack.ts";
import { permits } from "../aws/harness/iam.ts";
import { writeFiles } from "../support/folders.ts";
import { newApp, newStack, scratch, synth } from "./synth.ts";

const channels = { chat: { type: "slack", secret: "weir/slack" } };

function suitesWith(source) {
  const suite = {
    source_system_name: "crm",
    tables: { orders: "clean://orders/*.csv" },
    athena: { database: "mart", locations: "s3://mart/" },
    after: "orders",
    tests: [{ name: "loaded", type: "count", source, query: "select * from orders" }],
  };
  const folder = join(scratch, source);
  writeFiles(folder, { "crm.json": JSON.stringify(suite) });
  return folder;
}

const statementsIn = (template, type) =>
  template.all(type).flatMap(({ properties }) => properties.PolicyDocument.Statement);

describe("a stage in cdk.json with a VPC, access logs and no analytics", () => {
  const vpc = { id: "vpc-0123abcd", subnetIds: ["subnet-0123abcd", "subnet-4567abcd"] };
  const stack = createStageStack(newApp(), "prod", { vpc, accessLogsBucket: "logs", analytics: false, channels });
  const template = synth(stack);

  it("passes cdk-nag, with no warning", () => {
    expect(template.nag()).toEqual([]);
    expect(Annotations.fromStack(stack).findWarning("*", Match.anyValue())).toEqual([]);
  });

  it("runs every function in the subnets, with HTTPS as its only way out", () => {
    const group = template.one("EC2::SecurityGroup", "Weir");
    expect(template.all("Lambda::Function").map(({ properties }) => properties.VpcConfig)).toEqual(
      Array(6).fill({ SubnetIds: vpc.subnetIds, SecurityGroupIds: [group.arn] }),
    );
    expect(group.properties.SecurityGroupEgress).toMatchObject([{ FromPort: 443, ToPort: 443 }]);
  });

  it.each(["Check", "Timer", "Channelschat"])("lets Lambda attach %s to the VPC, and not its code", (name) => {
    const need = { action: "ec2:CreateNetworkInterface", resource: "*" };
    const context = { "lambda:SourceFunctionArn": "arn:aws:lambda:us-east-1:123456789012:function:weir" };
    const statements = template.statementsOf(name);
    expect([permits(statements, need), permits(statements, { ...need, context })]).toEqual([true, false]);
  });

  it("logs access to every bucket", () => {
    expect(template.all("S3::Bucket").map(({ properties }) => properties.LoggingConfiguration)).toEqual(
      ["landing", "clean", "quarantine", "results"].map((name) => ({
        DestinationBucketName: "logs",
        LogFilePrefix: `weir-prod/${name}/`,
      })),
    );
  });

  it("has nothing in Glue or Athena, and no right to either", () => {
    expect(JSON.stringify(template.raw)).not.toMatch(/glue:|athena:/i);
  });

  it("names each role, and Redshift's user, in its outputs", () => {
    const outputOf = (name) =>
      Object.entries(template.raw.Outputs).find(([id]) => id.startsWith(`Weir${name}`))[1].Value;
    const idOf = (name) => template.one("IAM::Role", `Weir${name}Role`).id;
    for (const name of ["Check", "DeadLetter", "Timer", "Api", "Suite"]) {
      expect(outputOf(`${name}Role`)).toEqual({ "Fn::GetAtt": [idOf(name), "Arn"] });
    }
    expect(outputOf("ChannelRolechat")).toEqual({ "Fn::GetAtt": [idOf("Channelschat"), "Arn"] });
    expect(outputOf("RedshiftUser")).toEqual({ "Fn::Join": ["", ["IAMR:", { Ref: idOf("Suite") }]] });
  });
});

describe.each([
  ["no feature flags", {}],
  ["the flags of cdk init", RECOMMENDED_FLAGS],
])("in an app with %s, a customer key and a platform stack", (_, flags) => {
  const stack = newStack(flags);
  const platform = new Stack(stack.node.root, "Platform");
  const weir = new Weir(stack, "Weir", {
    stage: "prod",
    channels,
    suitesDir: suitesWith("athena"),
    encryptionKey: new Key(stack, "Key", { enableKeyRotation: true }),
    vpc: new Vpc(platform, "Vpc"),
    accessLogsBucket: new Bucket(platform, "Logs"),
  });
  new Bucket(platform, "Lake").grantRead(weir.roles.suite);
  const template = synth(stack);

  it("has no cycle, and no finding of cdk-nag", () => {
    expect(() => Template.fromJSON(template.raw)).not.toThrow();
    expect(
      template
        .nag()
        .flatMap(({ violatingResources }) => violatingResources)
        .filter(({ constructPath }) => !constructPath.startsWith("Platform")),
    ).toEqual([]);
  });

  it("lets only its own rules and topic send to its queues", () => {
    const senders = statementsIn(template, "SQS::QueuePolicy").filter(({ Effect }) => Effect === "Allow");
    const own = [...template.all("Events::Rule"), template.one("SNS::Topic", "WeirAlerts")].map(({ arn }) => arn);
    expect(senders.map(({ Condition }) => Condition?.ArnEquals?.["aws:SourceArn"]).sort()).toEqual(own.sort());
  });

  it("lets services use its key and its schedules' roles only for this account", () => {
    const trusted = template
      .all("IAM::Role")
      .flatMap(({ properties }) => properties.AssumeRolePolicyDocument.Statement);
    const forServices = [
      ...template.one("KMS::Key", "WeirMessageKey").properties.KeyPolicy.Statement,
      ...trusted,
    ].filter(({ Principal }) => Principal.Service && Principal.Service !== "lambda.amazonaws.com");
    expect(new Set(forServices.flatMap(({ Principal }) => Principal.Service))).toEqual(
      new Set(["cloudwatch", "events", "sns", "scheduler"].map((name) => `${name}.amazonaws.com`)),
    );
    for (const { Condition } of forServices) expect(Condition?.StringEquals["aws:SourceAccount"]).toBe("123456789012");
  });

  it("admits S3's logs by the log bucket's policy, and leaves its ACLs off", () => {
    const theirs = synth(platform);
    expect(statementsIn(theirs, "S3::BucketPolicy")).toMatchObject([
      { Principal: { Service: "logging.s3.amazonaws.com" }, Resource: expect.stringMatching(/\/weir-prod\/\*$/) },
    ]);
    expect(JSON.stringify(theirs.raw)).not.toContain("AccessControl");
  });

  // The actions are those that Athena's user guide lists for CREATE TABLE and DROP TABLE.
  it.each(["Check", "DeadLetter"])("lets %s check a delivery on Athena", (name) => {
    const glue = (resource) => `arn:aws:glue:us-east-1:123456789012:${resource}`;
    const calls = [
      "GetDatabase",
      "GetDatabases",
      "GetTable",
      "GetTables",
      "GetPartitions",
      "CreateTable",
      "DeleteTable",
    ];
    const needs = [
      ...["catalog", "database/dq_staging_db_prod", "table/dq_staging_db_prod/t"].flatMap((resource) =>
        calls.map((call) => ({ action: `glue:${call}`, resource: glue(resource) })),
      ),
      { action: "glue:GetDatabase", resource: glue("database/default") },
    ];
    expect(needs.filter((need) => !permits(template.statementsOf(name), need))).toEqual([]);
  });
});

it("keeps suites on files without analytics", () => {
  const stack = newStack();
  new Weir(stack, "Weir", { stage: "prod", analytics: false, suitesDir: suitesWith("s3") });
  expect(synth(stack).one("Events::Rule", "WeirAnalyticscrmafter").properties.State).toBe("ENABLED");
});

it.each([
  [
    "cannot query Athena while the stage has analytics: false",
    () => ({ analytics: false, suitesDir: suitesWith("athena") }),
  ],
  ["memorySize must be from 128 to 10240", () => ({ memorySize: 16_000 })],
  ["athenaScanLimit must be at least 10 MB", () => ({ athenaScanLimit: Size.mebibytes(1) })],
  ['timeZone "Berlin" must be a name', () => ({ briefing: { hour: 7, timeZone: "Berlin" } })],
  ["hour must be a whole number from 0 to 23", () => ({ briefing: { hour: 24, timeZone: "UTC" } })],
  ["vpcSubnets and securityGroups need vpc", () => ({ securityGroups: [] })],
  [
    "only to a bucket with SSE-S3",
    (stack) => ({ accessLogsBucket: new Bucket(stack, "B", { encryptionKey: new Key(stack, "K") }) }),
  ],
  [
    "would write more logs",
    (stack) => ({
      accessLogsBucket: Bucket.fromBucketName(stack, "A", "lake"),
      landingBucket: Bucket.fromBucketName(stack, "B", "lake"),
    }),
  ],
])("fails the synth with: %s", (message, propsIn) => {
  const stack = newStack();
  expect(() => new Weir(stack, "Weir", { stage: "prod", ...propsIn(stack) })).toThrow(message);
});
