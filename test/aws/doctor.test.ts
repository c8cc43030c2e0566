import { execFile } from "node:child_process";
import { join } from "node:path";
import { CreateKeyCommand, DisableKeyCommand, KMSClient } from "@aws-sdk/client-kms";
import {
  CreateBucketCommand,
  PutBucketEncryptionCommand,
  PutBucketVersioningCommand,
  PutObjectCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { afterAll, afterEach, beforeEach, describe, expect, it } from "vitest";
import { folderWith } from "../support/folders.ts";
import { accessDenied, json, startAccount } from "./harness/account.ts";
import { startGateway } from "./harness/gateway.ts";
import { deployStage } from "./harness/stage.ts";
import { ACCOUNT } from "./harness/template.ts";

const COMMAND = join(import.meta.dirname, "../../dist/cli/main.js");
const QUOTAS = "lambda:GET /2016-08-19/account-settings";
const LAKE_SETTINGS = "lakeformation:POST /GetDataLakeSettings";
const LAKE_GRANTS = "lakeformation:POST /ListPermissions";

/** Every operation that the doctor may use. None of them changes anything, or reads a file or a secret. */
const READS = [
  ...["sts:GetCallerIdentity", "cloudformation:ListExports", "cloudformation:DescribeStacks", QUOTAS],
  ...[LAKE_SETTINGS, LAKE_GRANTS, "kms:DescribeKey", "kms:GetKeyPolicy"],
  ...["s3:HEAD /", "s3:GET versioning", "s3:GET notification", "s3:GET encryption", "s3:GET list"],
  ...["sns:ListSubscriptionsByTopic", "secretsmanager:DescribeSecret"],
];

const stage = await deployStage({
  alertEmails: ["data@example.com"],
  contractsDir: join(import.meta.dirname, "fixtures/contracts"),
});
const [gateway, account] = [await startGateway(stage), await startAccount(stage.moto.endpoint)];
const [s3, kms] = [new S3Client(stage.moto.config), new KMSClient(stage.moto.config)];
afterAll(async () => {
  gateway.close();
  account.close();
  await stage.stop();
});

const quotas = (limit) => () =>
  json({ AccountLimit: { ConcurrentExecutions: limit, UnreservedConcurrentExecutions: limit } });
beforeEach(() => {
  account.answers = { [QUOTAS]: quotas(1000) };
});
afterEach(() => expect([...account.operations].filter((operation) => !READS.includes(operation))).toEqual([]));

/** Runs the command in a new folder. It signs as a reader, whom the stage's API allows nothing but GET. */
async function doctor(name, { settings, contracts = {}, args = ["--json"] } = {}) {
  const cwd = folderWith({
    ...(settings && { "cdk.json": JSON.stringify({ context: { stages: { [name]: settings } } }) }),
    ...Object.fromEntries(Object.entries(contracts).map(([file, text]) => [`contracts/${file}`, text])),
  });
  const env = { ...stage.envOf("Read"), AWS_ENDPOINT_URL: account.url };
  const { status, stdout, stderr } = await new Promise((resolve) =>
    execFile(process.execPath, [COMMAND, "doctor", "--stage", name, ...args], { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
  const findings = args.length > 0 ? stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : [])) : [];
  const lines = findings.map(({ state, subject, message, fix = "" }) => `${state} ${subject}: ${message} ${fix}`);
  return { status, stdout, stderr, lines, notOk: lines.filter((line) => !line.startsWith("ok")) };
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

async function createBucket(Bucket, { versioned = true, keyId = "", keys = [] } = {}) {
  await s3.send(new CreateBucketCommand({ Bucket }));
  if (versioned)
    await s3.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration: { Status: "Enabled" } }));
  const byDefault = keyId ? { SSEAlgorithm: "aws:kms", KMSMasterKeyID: keyId } : { SSEAlgorithm: "AES256" };
  const ServerSideEncryptionConfiguration = { Rules: [{ ApplyServerSideEncryptionByDefault: byDefault }] };
  await s3.send(new PutBucketEncryptionCommand({ Bucket, ServerSideEncryptionConfiguration }));
  for (const Key of keys) await s3.send(new PutObjectCommand({ Bucket, Key, Body: "id\n1\n" }));
}

async function createKey(...Statement) {
  const Policy = Statement.length > 0 ? JSON.stringify({ Statement }) : undefined;
  return (await kms.send(new CreateKeyCommand({ Policy }))).KeyMetadata;
}

const governed =
  (more = {}) =>
  () =>
    json({ DataLakeSettings: { CreateDatabaseDefaultPermissions: [], CreateTableDefaultPermissions: [], ...more } });
const grants =
  (permission, ...holders) =>
  () =>
    json({
      PrincipalResourcePermissions: holders.map((DataLakePrincipalIdentifier) => ({
        Principal: { DataLakePrincipalIdentifier },
        Permissions: [permission],
      })),
    });

const NOT_BOOTSTRAPPED = /^warning CDK: .* npx cdk bootstrap aws:\/\/123456789012\/us-east-1/;

describe("before a deployment", () => {
  it("finds that the defaults fit a new account, and that more does not", async () => {
    account.answers[QUOTAS] = quotas(10);
    expect(await doctor("prod", { settings: {} })).toMatchObject({ status: 0, notOk: matching(NOT_BOOTSTRAPPED) });
    expect(await doctor("prod", { settings: { maxConcurrency: 20, memorySize: 3008 } })).toMatchObject({
      status: 1,
      notOk: matching(
        NOT_BOOTSTRAPPED,
        /^problem Lambda quotas: .* 20 of them on files, and the account allows 10.* Lower maxConcurrency/,
        /^unchecked Lambda quotas: .* 3008 MB .* new account/,
      ),
    });
  });

  it("finds each bucket's region, owner, versioning and key", async () => {
    const key = await createKey();
    await createBucket("plain", { versioned: false });
    await createBucket("secret", { keyId: key.KeyId });
    await createBucket("given", { keyId: key.KeyId });
    await createBucket("theirs");
    account.answers["s3:HEAD /"] = ({ url, headers }) => {
      if (url.startsWith("/far")) return { status: 301, headers: { "x-amz-bucket-region": "eu-west-1" } };
      return url.startsWith("/theirs") && headers["x-amz-expected-bucket-owner"] ? { status: 403 } : undefined;
    };
    const watch = ["plain", "secret", "far", "theirs", "absent"].map((bucket) => ({ bucket, prefix: `${bucket}/` }));
    watch.push({ bucket: "given", prefix: "given/", keyArn: key.Arn });
    const { status, notOk, lines } = await doctor("prod", { settings: { watch, cleanBucket: "plain" } });
    expect(notOk).toEqual(
      matching(
        NOT_BOOTSTRAPPED,
        /^warning landing bucket plain: Versioning is off.* put-bucket-versioning --bucket plain/,
        `^problem landing bucket secret: It is encrypted with ${key.Arn}, which Weir is not given`,
        /^problem landing bucket far: It is in eu-west-1/,
        /^problem landing bucket theirs: It belongs to another account/,
        /^problem landing bucket absent: It does not exist/,
        /^problem clean bucket plain: Versioning is off/,
      ),
    );
    expect(lines).toContainEqual(expect.stringMatching(/^ok landing bucket given: .* deploying will switch them on/));
    expect(status).toBe(1);
  });

  it("finds the keys and secrets that cannot be used", async () => {
    const allow = (AWS, more = {}) => ({
      Effect: "Allow",
      Principal: { AWS },
      Action: "kms:*",
      Resource: "*",
      ...more,
    });
    const disabled = await createKey();
    await kms.send(new DisableKeyCommand({ KeyId: disabled.KeyId }));
    const closed = await createKey(allow(`arn:aws:iam::${ACCOUNT}:role/admin`));
    const conditional = await createKey(allow(ACCOUNT, { Condition: { StringEquals: { "kms:ViaService": "s3" } } }));
    const arns = [disabled.Arn, closed.Arn, conditional.Arn, closed.Arn.replace("us-east-1", "eu-west-1")];
    await new SecretsManagerClient(stage.moto.config).send(
      new CreateSecretCommand({ Name: "hook", SecretString: "x" }),
    );
    const channels = Object.fromEntries(
      arns.map((secretKeyArn, at) => [`c${at}`, { type: "slack", secret: at === 0 ? "typo" : "hook", secretKeyArn }]),
    );
    expect((await doctor("prod", { settings: { channels } })).notOk).toEqual(
      matching(
        NOT_BOOTSTRAPPED,
        /^problem key .*: Its state is Disabled/,
        /^warning key .*: Its policy does not let IAM grant its use/,
        /^unchecked key .*: Its policy has conditions/,
        /^problem key .*: It is not the ARN of a key in us-east-1/,
        /^problem channel c0: Its secret typo does not exist/,
      ),
    );
  });

  it("finds that Lake Formation will fail the deployment, unless CDK has a grant or analytics is left out", async () => {
    const aboutLake = async (settings) =>
      (await doctor("prod", { settings })).lines.filter((line) => /Lake/.test(line));
    Object.assign(account.answers, {
      [LAKE_SETTINGS]: governed(),
      [LAKE_GRANTS]: grants("DESCRIBE", "IAM_ALLOWED_PRINCIPALS"),
    });
    expect(await aboutLake({})).toEqual(
      matching(/^problem .* CREATE_DATABASE on the catalog, or set analytics to false/),
    );
    expect(await aboutLake({ analytics: false })).toEqual([]);
    const role = `arn:aws:iam::${ACCOUNT}:role/cdk-hnb659fds-cfn-exec-role-${ACCOUNT}-us-east-1`;
    account.answers[LAKE_GRANTS] = grants("CREATE_DATABASE", role);
    expect(await aboutLake({})).toEqual(matching(/^warning .* Grant them after deploying/));
  });

  it("finds the contracts that claim nothing, or the same file", async () => {
    const keys = ["orders/2027-01-04.csv", "refunds_20270104.tsv", "both/a.csv", "other/a.csv", "stock/_SUCCESS"];
    await createBucket("feeds", { keys: keys.map((key) => `in/${key}`) });
    const contracts = {
      "orders.yaml": "{}",
      "refunds.yaml": "match: refunds_*.csv",
      "stock.yaml": "match: stock/**",
      "one.yaml": "match: both/a*",
      "two.yaml": "match: both/a?*",
    };
    const settings = { landingBucket: "feeds", prefix: "in/", unclaimed: "hold" };
    expect((await doctor("prod", { settings, contracts })).notOk).toEqual(
      matching(
        NOT_BOOTSTRAPPED,
        /^problem contracts: .*one.yaml and .*two.yaml both claim in\/both\/a.csv/,
        /^warning contracts: .*refunds.yaml claims nothing among 4 data files, but comes close to in\/refunds_20270104.tsv/,
        /^warning contracts: .*stock.yaml claims nothing among 4 data files\./,
        /^warning contracts: No contract claims in\/other\/a.csv/,
      ),
    );
  });

  it("checks nothing else if the credentials are for another region", async () => {
    expect(await doctor("prod", { settings: { region: "eu-west-1" } })).toMatchObject({
      status: 1,
      lines: matching(/^problem account: .* in eu-west-1, but your credentials are for 123456789012 in us-east-1/),
    });
  });

  it("says that it knows no settings where there is no cdk.json", async () => {
    expect((await doctor("prod")).notOk).toEqual(
      matching(/^unchecked settings: cdk.json has no stage/, NOT_BOOTSTRAPPED),
    );
  });
});

describe("after a deployment", async () => {
  const member = (arn, email = "data@example.com") =>
    `<member><SubscriptionArn>${arn}</SubscriptionArn><Protocol>email</Protocol><Endpoint>${email}</Endpoint></member>`;
  const subscriptions = (members) => ({
    status: 200,
    body: `<ListSubscriptionsByTopicResponse><ListSubscriptionsByTopicResult><Subscriptions>${members}</Subscriptions></ListSubscriptionsByTopicResult></ListSubscriptionsByTopicResponse>`,
  });
  // moto leaves this element out of its answer.
  const notifications = (inner) => () => ({
    status: 200,
    body: `<NotificationConfiguration>${inner}</NotificationConfiguration>`,
  });
  await stage.landing.put("orders/2027-01-04.csv", "id\n1\n");
  // Since 2023 every bucket has default encryption, which moto does not know.
  const encryption =
    "<Rule><ApplyServerSideEncryptionByDefault><SSEAlgorithm>AES256</SSEAlgorithm></ApplyServerSideEncryptionByDefault></Rule>";
  beforeEach(() => {
    account.answers["s3:GET notification"] = notifications("<EventBridgeConfiguration/>");
    account.answers["s3:GET encryption"] = () => ({
      status: 200,
      body: `<ServerSideEncryptionConfiguration>${encryption}</ServerSideEncryptionConfiguration>`,
    });
    account.answers["sns:ListSubscriptionsByTopic"] = () =>
      subscriptions(member("arn:aws:sns:1") + member("arn:aws:sns:2", "sales@example.com"));
  });

  it("finds nothing wrong with a sound stage, from any folder, and changes nothing", async () => {
    const exchanges = [];
    stage.proxy.onExchange = (exchange) => exchanges.push(exchange);
    const { status, stdout } = await doctor("test", { args: [] });
    stage.proxy.onExchange = undefined;
    expect(stdout).toContain("ok          contracts: Each claims a file that has landed.");
    expect(stdout).toContain("set memorySize to 3008");
    expect(stdout).toMatch(/\nProblems: 0. Warnings: 0. Not checked: 0.\n$/);
    expect([status, exchanges]).toEqual([0, []]);
  });

  it("finds events that were switched off, addresses that did not confirm, and a role with no grant", async () => {
    const [checkRole, deadLetterRole] = ["Check", "DeadLetter"].map(
      (id) => stage.template.one("IAM::Role", `Weir${id}`).arn,
    );
    Object.assign(account.answers, {
      [LAKE_SETTINGS]: governed(),
      [LAKE_GRANTS]: grants("CREATE_TABLE", checkRole),
      "s3:GET notification": notifications(""),
      "sns:ListSubscriptionsByTopic": ({ body }) =>
        subscriptions(/alerts/.test(body) ? member("PendingConfirmation") : ""),
    });
    const { status, notOk } = await doctor("test");
    expect(notOk).toEqual(
      matching(
        `^problem Lake Formation: .* ${deadLetterRole} create tables in dq_staging_db_test`,
        /^problem landing bucket .*: Its EventBridge events are off/,
        /^problem alerts: data@example.com has not confirmed/,
        /^problem alerts: sales@example.com is not subscribed/,
        /^problem alarms: data@example.com is not subscribed/,
      ),
    );
    expect(status).toBe(1);
  });

  it("shows as not checked, and never as fine, all that it was denied", async () => {
    const { Arn: encryptionKeyArn } = await createKey();
    const settings = { encryptionKeyArn, channels: { chat: { type: "slack", secret: "hook" } } };
    const toMoto = () => undefined;
    account.answers = { "*": accessDenied, "sts:GetCallerIdentity": toMoto, "cloudformation:ListExports": toMoto };
    const { status, lines, notOk } = await doctor("test", { settings, contracts: { "orders.yaml": "{}" } });
    expect(lines.filter((line) => !notOk.includes(line))).toEqual(matching(/^ok account/, /^ok stage test/));
    expect(new Set(notOk.map((line) => /^unchecked .* Run this as a role that has (\S+)\.$/.exec(line)?.[1]))).toEqual(
      new Set([
        ...["lambda:GetAccountSettings", "lakeformation:GetDataLakeSettings", "kms:DescribeKey"],
        ...["s3:ListBucket", "s3:GetBucketVersioning", "s3:GetBucketNotification", "s3:GetEncryptionConfiguration"],
        ...["sns:ListSubscriptionsByTopic", "secretsmanager:DescribeSecret"],
      ]),
    );
    expect(status).toBe(2);
  });

  it("does not take a stage that it may not look for as one that is not deployed", async () => {
    account.answers["cloudformation:ListExports"] = accessDenied;
    expect(await doctor("test", { settings: {} })).toMatchObject({
      status: 2,
      notOk: matching(/^unchecked stage test: cloudformation:ListExports was denied/),
    });
  });
});
