import { once } from "node:events";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { S3Client } from "@aws-sdk/client-s3";
import { DeleteMessageCommand, type Message, ReceiveMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { App, Stack } from "aws-cdk-lib";
import dynalite from "dynalite";
import { Weir, type WeirProps } from "../../../cdk/index.ts";
import { RESOURCES_VARIABLE, type ResourceNames } from "../../../functions/deployment.ts";
import { s3Store } from "../../../shared/storage/s3.ts";
import { startMoto } from "../moto.ts";
import { bucketPolicies } from "./bucket-policies.ts";
import { permits } from "./iam.ts";
import { keyNeeds } from "./keys.ts";
import { type RunningFunction, startFunction } from "./lambda.ts";
import { provision } from "./provision.ts";
import { HARNESS, startProxy } from "./proxy.ts";
import { ACCOUNT, type Json, resolveTemplate } from "./template.ts";

const OWN_MODULES = fileURLToPath(new URL("../../../node_modules", import.meta.url));
const OWN = { accessKeyId: HARNESS, secretAccessKey: "testing" };
const RUNS_THE_LAYER = process.platform === "linux" && process.arch === "arm64";

export const roleArn = (name: string) => `arn:aws:iam::${ACCOUNT}:role/${name}`;

/**
 * Synthesizes a stage, creates it on moto, and runs its packaged functions under their own policies.
 * moto reads its whole table for every query, so a test of many files keeps the ledger on dynalite.
 */
export async function deployStage(
  props: Partial<WeirProps> | ((stack: Stack) => Partial<WeirProps>) = {},
  { largeLedger = false } = {},
) {
  const folder = await mkdtemp(join(tmpdir(), "weir-stage-"));
  const starting = startMoto();
  const app = new App({ outdir: join(folder, "cdk.out") });
  const stack = new Stack(app, "Test");
  new Weir(stack, "Weir", { stage: "test", ...(typeof props === "function" ? props(stack) : props) });
  const synthesized = app.synth().getStackByName(stack.stackName).template;
  const moto = await starting;
  const template = resolveTemplate(synthesized, moto.endpoint);
  const dynamo = largeLedger ? dynalite({ createTableMs: 0 }).listen(0, "127.0.0.1") : undefined;
  if (dynamo) await once(dynamo, "listening");
  const ledgerEndpoint = dynamo ? `http://127.0.0.1:${(dynamo.address() as AddressInfo).port}` : moto.endpoint;
  await provision(moto, template, ledgerEndpoint);

  const lambdaOf = (entry: string): Json =>
    template.all("Lambda::Function").find(({ properties }) => properties.Handler === `${entry}.handler`)?.properties;
  const assetOf = ({ S3Key }: Json) => join(app.outdir, `asset.${S3Key.replace(".zip", "")}`);

  /** Returns the policy of a function, by its handler's name, or the policy `Read`, `Review` or `Operate`. */
  function findPolicy(caller: string): Json[] {
    const role = template.all("IAM::Role").find(({ arn }) => arn === lambdaOf(caller)?.Role);
    const policies = [...template.all("IAM::Policy"), ...template.all("IAM::ManagedPolicy")];
    return policies
      .filter(({ id, properties }) => (role ? properties.Roles?.includes(role.ref) : id.startsWith(`Weir${caller}`)))
      .flatMap(({ properties }) => properties.PolicyDocument.Statement);
  }
  const policies: Record<string, Json[]> = {};
  const policyOf = (caller: string) => (policies[caller] ??= findPolicy(caller));
  const s3 = new S3Client(moto.config);
  const bucketDenies = bucketPolicies(template, s3);
  const principals: Record<string, string> = {};
  const principalOf = (caller: string) => (principals[caller] ??= lambdaOf(caller)?.Role ?? roleArn(caller));
  const needsOfKey = keyNeeds(template);
  const proxy = await startProxy(
    moto.endpoint,
    ledgerEndpoint,
    async (caller, need) =>
      [need, ...needsOfKey(need)].every((each) => permits(policyOf(caller), each)) &&
      !(await bucketDenies(principalOf(caller), need)),
  );
  const envOf = (caller: string) => ({ ...moto.env, AWS_ENDPOINT_URL: proxy.url, AWS_ACCESS_KEY_ID: caller });

  const running: RunningFunction[] = [];
  async function start(entry: string, runtime?: string, variables: Record<string, string> = {}) {
    const { Handler, Timeout, MemorySize, Environment, Code } = lambdaOf(entry);
    const layer = assetOf(template.one("Lambda::LayerVersion", "WeirDuckDb").properties.Content);
    await mkdir(join(folder, "tmp"), { recursive: true });
    const tmp = await mkdtemp(join(folder, "tmp", `${entry}-`));
    const env = {
      ...envOf(entry),
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
      ...Environment.Variables,
      ...variables,
      LAMBDA_TASK_ROOT: assetOf(Code),
      NODE_PATH: RUNS_THE_LAYER ? join(layer, "nodejs", "node_modules") : OWN_MODULES,
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
      TMPDIR: tmp,
    };
    const started = await startFunction({ handler: Handler, timeoutSeconds: Timeout, env, runtime });
    running.push(started);
    return { ...started, tmp };
  }

  const resources: ResourceNames = JSON.parse(lambdaOf("check").Environment.Variables[RESOURCES_VARIABLE]);
  // Through the proxy, which takes requests in turn: moto can hand one message to two receivers at once.
  const sqs = new SQSClient({ ...moto.config, endpoint: proxy.url, credentials: OWN });

  async function receive(QueueUrl: string): Promise<Message | undefined> {
    const command = new ReceiveMessageCommand({ QueueUrl, MessageSystemAttributeNames: ["All"] });
    return (await sqs.send(command)).Messages?.[0];
  }

  const remove = (QueueUrl: string, { ReceiptHandle }: Message) =>
    sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));

  /** Does what an event source mapping does with one message, and says whether the function took it. */
  async function deliver(worker: RunningFunction, message: Message, queueUrl = resources.queueUrl): Promise<boolean> {
    const { MessageId: messageId, ReceiptHandle: receiptHandle, Body: body, Attributes: attributes } = message;
    const reply = await worker.invoke({ Records: [{ messageId, receiptHandle, body, attributes }] });
    const taken = !reply?.batchItemFailures.length;
    if (taken) await remove(queueUrl, message);
    return taken;
  }

  return {
    moto,
    ledgerEndpoint,
    template,
    proxy,
    resources,
    sqs,
    policyOf,
    envOf,
    start,
    receive,
    deliver,
    s3,
    landing: s3Store(s3, resources.watched[0]?.bucket ?? ""),
    clean: s3Store(s3, resources.cleanBucket),
    quarantine: s3Store(s3, resources.quarantineBucket),

    /** An S3 client for a role from outside the stack. Only the buckets' policies hold it back. */
    s3As(role: string) {
      policies[role] = [{ Effect: "Allow", Action: ["s3:*", "kms:*"], Resource: "*" }];
      return new S3Client({ ...moto.config, endpoint: proxy.url, credentials: { ...OWN, accessKeyId: role } });
    },

    /** Feeds a function until its queue has nothing visible. */
    async drain(worker: RunningFunction, queueUrl = resources.queueUrl) {
      for (let message = await receive(queueUrl); message; message = await receive(queueUrl)) {
        await deliver(worker, message, queueUrl);
      }
    },

    /** Empties a queue, and gives its messages as JSON. */
    async take(queueUrl: string): Promise<Json[]> {
      const bodies = [];
      for (let message = await receive(queueUrl); message; message = await receive(queueUrl)) {
        bodies.push(JSON.parse(message.Body ?? ""));
        await remove(queueUrl, message);
      }
      return bodies;
    },

    async stop() {
      await Promise.all([...running.map(({ stop }) => stop()), moto.stop()]);
      proxy.close();
      dynamo?.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

export type TestStage = Awaited<ReturnType<typeof deployStage>>;
