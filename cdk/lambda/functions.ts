import { Duration, Size, Stack } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { type Code, Function as Lambda, RecursiveLoop } from "aws-cdk-lib/aws-lambda";
import { Construct } from "constructs";
import { DASHBOARD_URL_VARIABLE, RESOURCES_VARIABLE, type ResourceNames } from "../../functions/deployment.ts";
import { acknowledge } from "../nag.ts";
import { type Permission, type StageResources, statementsFor } from "../permissions.ts";
import { WORKER_TIMEOUT } from "../resources/messaging.ts";
import type { Retention } from "../resources/storage.ts";
import { createLogGroup } from "../resources/storage.ts";
import type { BundledFiles } from "./bundled-files.ts";
import { createDuckDbLayer, handlerCode, PLATFORM } from "./code.ts";
import type { Network } from "./network.ts";

/** The name of a handler's file in functions/. */
type HandlerName = "check" | "dead-letter" | "timer" | "api" | "suite";

interface FunctionSpec {
  description: string;
  permissions: Permission[];
  timeout: Duration;
  /** A function that reads files gets the stage's memory size and Lambda's largest disk. */
  readsFiles?: boolean;
}

/** The most that the other functions get. A stage with less may be in an account that allows no more. */
const SMALL_MEMORY_MB = 1024;

const WORKER_PERMISSIONS: Permission[] = ["ledger", "notify", "enqueue", "readLanding", "readCopies", "writeCopies"];

const FUNCTIONS: Record<HandlerName, FunctionSpec> = {
  check: {
    description: "judges landed files",
    permissions: WORKER_PERMISSIONS,
    timeout: WORKER_TIMEOUT,
    readsFiles: true,
  },
  "dead-letter": {
    description: "holds files whose check kept failing",
    permissions: WORKER_PERMISSIONS,
    timeout: WORKER_TIMEOUT,
    readsFiles: true,
  },
  timer: {
    description: "sweeps, and sends the briefing",
    permissions: ["ledger", "notify", "enqueue", "readLanding", "eraseRows"],
    timeout: Duration.minutes(4),
  },
  // API Gateway waits 30 seconds at most.
  api: { description: "serves the API", permissions: WORKER_PERMISSIONS, timeout: Duration.seconds(29) },
  suite: {
    description: "runs SQL suites",
    permissions: ["ledger", "notify", "enqueue"],
    timeout: WORKER_TIMEOUT,
    readsFiles: true,
  },
};

/** Creates one of the functions. `files` are written as JSON beside its handler. */
export type CreateFunction = (id: string, handlerName: HandlerName, files?: Record<string, unknown>) => Lambda;

interface FunctionsProps {
  stage: string;
  resources: StageResources;
  retention: Retention;
  bundledFiles: BundledFiles;
  memorySize: number;
  network: Network;
  dashboardUrl?: string;
}

function resourceNames({ watched, clean, quarantine, table, messaging }: StageResources): ResourceNames {
  return {
    watched: watched.map(({ bucket, prefix }) => ({ bucket: bucket.bucketName, prefix })),
    cleanBucket: clean.bucket.bucketName,
    ...(clean.isShared && { sharedClean: { prefix: clean.prefix, keyArn: clean.bucket.encryptionKey?.keyArn } }),
    quarantineBucket: quarantine.bucketName,
    table: table.tableName,
    topicArn: messaging.alertTopic.topicArn,
    queueUrl: messaging.queue.queueUrl,
    deadLetterQueueUrl: messaging.deadLetterQueue.queueUrl,
  };
}

/** Returns a factory whose functions share the DuckDB layer. Each gets its own role and log group. */
export function functionFactory(parent: Construct, props: FunctionsProps): CreateFunction {
  const { stage, resources, retention, bundledFiles, memorySize, network, dashboardUrl } = props;
  const layer = createDuckDbLayer(parent);
  const commonCode = handlerCode(parent, "common", bundledFiles);
  const codeWith = (id: string, files?: Record<string, unknown>): Code =>
    files ? handlerCode(parent, id, { ...bundledFiles, json: { ...bundledFiles.json, ...files } }) : commonCode;

  return (id, handlerName, files) => {
    const { description, permissions, timeout, readsFiles } = FUNCTIONS[handlerName];
    const scope = new Construct(parent, id);
    const logGroup = createLogGroup(scope, retention);
    const role = new Role(scope, "Role", { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
    logGroup.grantWrite(role);
    for (const statement of statementsFor(permissions, resources)) role.addToPolicy(statement);
    acknowledge(role, {
      IAM5: "Object keys and the table's indexes are wildcards within named resources. Network interfaces take none.",
    });
    const lambda = new Lambda(scope, "Function", {
      ...PLATFORM,
      ...network,
      description: `Weir ${stage}: ${description}`,
      code: codeWith(id, files),
      handler: `${handlerName}.handler`,
      layers: [layer],
      role,
      logGroup,
      timeout,
      memorySize: readsFiles ? memorySize : Math.min(memorySize, SMALL_MEMORY_MB),
      ephemeralStorageSize: readsFiles ? Size.gibibytes(10) : undefined,
      environment: { [RESOURCES_VARIABLE]: Stack.of(scope).toJsonString(resourceNames(resources)) },
      // A waiting run requeues itself repeatedly, and Lambda's loop detection would stop it on the 16th pass.
      recursiveLoop: RecursiveLoop.ALLOW,
    });
    if (dashboardUrl) lambda.addEnvironment(DASHBOARD_URL_VARIABLE, dashboardUrl);
    acknowledge(lambda, { L1: "The runtime is pinned to the one that the bundle is released for." });
    return lambda;
  };
}
