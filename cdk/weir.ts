import { existsSync } from "node:fs";
import { CfnOutput, Token } from "aws-cdk-lib";
import type { ITable } from "aws-cdk-lib/aws-dynamodb";
import type { IManagedPolicy } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { apiExportName } from "../functions/deployment.ts";
import { DEFAULT_SETTINGS } from "../shared/gate/settings.ts";
import type { GateSettings } from "../shared/gate/types.ts";
import { Analytics } from "./analytics.ts";
import { createApi, createPolicy } from "./api.ts";
import { cargoOf, ownersOf, readWritten } from "./definitions.ts";
import { functionFactory } from "./functions.ts";
import { adoptLandingBucket, createLandingBucket, guardReads, routeLandings } from "./landing.ts";
import { createMessaging, subscribe } from "./messaging.ts";
import { createMonitoring } from "./monitoring.ts";
import { type Guarded, statementsFor } from "./permissions.ts";
import type { WeirProps } from "./props.ts";
import { createBucket, createTable, type Keeping } from "./stores.ts";
import { createTimers } from "./timers.ts";

const DISPOSABLE_STAGES = ["dev", "qa", "test"];

function checkProps({ stage, prefix = "", contractsDir, suitesDir }: WeirProps): void {
  if (!/^[a-z][a-z0-9-]{0,29}$/.test(stage)) {
    throw new Error(`The stage "${stage}" must be up to 30 lower-case letters, digits or hyphens, a letter first.`);
  }
  if (Token.isUnresolved(prefix) || /^\/|[*?]|\$\{/.test(prefix)) {
    throw new Error(`The prefix "${prefix}" must be the plain start of a key, such as "incoming/".`);
  }
  // A misspelt folder would otherwise deploy a stage that enforces none of its rules.
  const missing = [contractsDir, suitesDir].find((dir) => dir !== undefined && !existsSync(dir));
  if (missing !== undefined) throw new Error(`There is no folder "${missing}".`);
}

function settingsOf(props: WeirProps): GateSettings {
  return {
    ...DEFAULT_SETTINGS,
    stage: props.stage,
    commandTarget: `--stage ${props.stage}`,
    mode: props.mode ?? DEFAULT_SETTINGS.mode,
    unclaimed: props.unclaimed ?? DEFAULT_SETTINGS.unclaimed,
    prefix: props.prefix ?? DEFAULT_SETTINGS.prefix,
    sampleRetentionDays: props.sampleRetentionDays ?? DEFAULT_SETTINGS.sampleRetentionDays,
    historyRetentionDays: props.historyRetentionDays ?? DEFAULT_SETTINGS.historyRetentionDays,
  };
}

/** One message at a time, so that a file that kills its function takes no other with it. */
function consume(worker: IFunction, queue: IQueue, maxConcurrency: number): void {
  worker.addEventSource(new SqsEventSource(queue, { batchSize: 1, reportBatchItemFailures: true, maxConcurrency }));
}

/**
 * One stage of Weir: files that land in one bucket are judged, then copied to the clean bucket or held.
 *
 * @example
 * const weir = new Weir(stack, "Weir", { stage: "prod", alertEmails: ["data@example.com"] });
 * weir.cleanBucket.grantRead(loader);
 */
export class Weir extends Construct {
  readonly landingBucket: IBucket;
  /** The only bucket that consumers should read. */
  readonly cleanBucket: IBucket;
  readonly quarantineBucket: IBucket;
  /** Holds the results table. */
  readonly resultsBucket: IBucket;
  /** It is granted what the suites name. Add to its role whatever else they need, such as Lake Formation. */
  readonly suiteFunction: IFunction;
  readonly table: ITable;
  /** Subscribe queues and functions with a filter on the attribute `format` = `json`. */
  readonly alertTopic: ITopic;
  readonly alarmTopic: ITopic;
  readonly apiUrl: string;
  /** Lets a role see runs, alerts and samples. */
  readonly readPolicy: IManagedPolicy;
  /** Lets a role also release, reject, suppress, purge and change rules. */
  readonly reviewPolicy: IManagedPolicy;
  /** Lets a role also run `weir smoke`, `weir backfill` and `weir suite` on the stage, which write to its ledger. */
  readonly operatePolicy: IManagedPolicy;

  constructor(scope: Construct, id: string, props: WeirProps) {
    super(scope, id);
    checkProps(props);
    const { stage, encryptionKey } = props;
    const settings = settingsOf(props);
    const { prefix } = settings;
    const written = readWritten(props);
    const keeping: Keeping = { retain: props.retainData ?? !DISPOSABLE_STAGES.includes(stage), encryptionKey };

    const messaging = createMessaging(this, stage, encryptionKey !== undefined);
    const guarded: Guarded = {
      landing: props.landingBucket ? adoptLandingBucket(this, props.landingBucket) : createLandingBucket(this, keeping),
      prefix,
      clean: createBucket(this, "Clean", keeping, { versioned: true }),
      quarantine: createBucket(this, "Quarantine", keeping),
      table: createTable(this, keeping),
      messaging,
    };
    subscribe(messaging, props.alertEmails ?? [], ownersOf(written));
    const rule = routeLandings(this, guarded.landing, prefix, messaging.queue);

    const cargo = cargoOf(settings, written.contracts, props.contractsDir);
    const memorySize = props.memorySize ?? 3008;
    const createFunction = functionFactory(this, { stage, guarded, keeping, cargo, memorySize });
    const functions = {
      check: createFunction("Check", "check"),
      dead_letter: createFunction("DeadLetter", "dead-letter"),
      timer: createFunction("Timer", "timer"),
      api: createFunction("Api", "api"),
    };
    const analytics = new Analytics(this, "Analytics", {
      ...{ stage, guarded, keeping, createFunction, ...written },
      retentionDays: settings.historyRetentionDays,
      scanLimit: props.athenaScanLimit,
    });
    for (const worker of [functions.check, functions.dead_letter]) {
      analytics.grantResults(worker);
      analytics.grantRemote(worker);
    }
    analytics.inform(functions.api);
    consume(functions.check, messaging.queue, props.maxConcurrency ?? 20);
    consume(functions.dead_letter, messaging.deadLetterQueue, 2);
    createTimers(this, functions.timer, props.briefing);
    const api = createApi(this, stage, functions.api, keeping);
    createMonitoring(this, { stage, messaging, rule, functions: { ...functions, suite: analytics.suiteFunction } });
    if (props.guardReads) {
      const roles = Object.values(functions).flatMap(({ role }) => role ?? []);
      guardReads(this, guarded.landing, prefix, roles);
    }

    this.landingBucket = guarded.landing;
    this.cleanBucket = guarded.clean;
    this.quarantineBucket = guarded.quarantine;
    this.resultsBucket = analytics.resultsBucket;
    this.suiteFunction = analytics.suiteFunction;
    this.table = guarded.table;
    this.alertTopic = messaging.alertTopic;
    this.alarmTopic = messaging.alarmTopic;
    this.apiUrl = api.url;
    this.readPolicy = createPolicy(this, "Read", `Weir ${stage}: read`, api.statements("GET"));
    this.reviewPolicy = createPolicy(this, "Review", `Weir ${stage}: read and review`, api.statements("GET", "POST"));
    this.operatePolicy = createPolicy(this, "Operate", `Weir ${stage}: read, review, smoke, backfill and suites`, [
      ...api.statements("GET", "POST"),
      ...statementsFor(["ledger", "tell", "enqueue", "readLanding", "readCopies", "landSmokeFiles"], guarded),
      ...analytics.operatorStatements(),
    ]);
    this.addOutputs(stage);
  }

  private addOutputs(stage: string): void {
    new CfnOutput(this, "ApiUrl", { value: this.apiUrl, exportName: apiExportName(stage) });
    const outputs = {
      LandingBucket: this.landingBucket.bucketName,
      CleanBucket: this.cleanBucket.bucketName,
      QuarantineBucket: this.quarantineBucket.bucketName,
      ResultsBucket: this.resultsBucket.bucketName,
      AlertTopic: this.alertTopic.topicArn,
      ReadPolicy: this.readPolicy.managedPolicyArn,
      ReviewPolicy: this.reviewPolicy.managedPolicyArn,
      OperatePolicy: this.operatePolicy.managedPolicyArn,
    };
    for (const [name, value] of Object.entries(outputs)) new CfnOutput(this, name, { value });
  }
}
