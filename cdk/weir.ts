import { CfnOutput } from "aws-cdk-lib";
import type { ITable } from "aws-cdk-lib/aws-dynamodb";
import type { IManagedPolicy, IRole } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ITopic } from "aws-cdk-lib/aws-sns";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { apiExportName, SETUP_FILE, SETUP_VARIABLE } from "../functions/deployment.ts";
import type { GateSettings } from "../shared/gate/settings.ts";
import { DEFAULT_SETTINGS, prefixesOf } from "../shared/gate/settings.ts";
import { Analytics } from "./analytics/analytics.ts";
import { HostedDashboard } from "./dashboard/dashboard.ts";
import { DEFAULT_CONTRACTS_DIR, loadDefinitions, ownersOf } from "./definitions.ts";
import { filesToBundle } from "./lambda/bundled-files.ts";
import { functionFactory } from "./lambda/functions.ts";
import { createNetwork } from "./lambda/network.ts";
import { type StageResources, statementsFor } from "./permissions.ts";
import type { WeirProps } from "./props.ts";
import { concurrentTests, DEFAULT_CONCURRENCY, DEFAULT_MEMORY_MB, MIN_CONCURRENCY } from "./quotas.ts";
import { admitAccessLogs, refuseWatchedLogs } from "./resources/access-logs.ts";
import { createApi, createPolicy } from "./resources/api.ts";
import { createChannels } from "./resources/channels.ts";
import { cleanTarget } from "./resources/clean.ts";
import { routeExpiries, routeLandingEvents, watchedLocations } from "./resources/landing.ts";
import { createMessaging, subscribe } from "./resources/messaging.ts";
import { createMonitoring } from "./resources/monitoring.ts";
import type { BucketLocation } from "./resources/own-buckets.ts";
import { guardReads } from "./resources/read-guard.ts";
import { createBucket, createLedgerTable, type Retention } from "./resources/storage.ts";
import { createTimers } from "./resources/timers.ts";
import { setupArns, setupSettings } from "./setup.ts";
import { checkProps } from "./synth-checks/props.ts";
import { oversizedDocuments } from "./synth-checks/sizes.ts";
import { checkSql } from "./synth-checks/sql.ts";

/** The roles of a stage's functions, for grants that Weir cannot make: Lake Formation, a key's policy, Redshift. */
export interface WeirRoles {
  /** Judges, publishes and holds files. */
  readonly check: IRole;
  /** Does the same for a file whose check kept failing. */
  readonly deadLetter: IRole;
  /** Lists and reads the landing bucket, to find files that have no run. */
  readonly timer: IRole;
  /** Carries out decisions, such as a release. */
  readonly api: IRole;
  /** Runs the suites. */
  readonly suite: IRole;
  /** Each reads the secret of the channel with that name. */
  readonly channels: Record<string, IRole>;
}

const roleOf = ({ role }: IFunction): IRole => role as IRole;

function settingsOf(props: WeirProps): GateSettings {
  return {
    ...DEFAULT_SETTINGS,
    stage: props.stage,
    commandTarget: `--stage ${props.stage}`,
    mode: props.mode ?? DEFAULT_SETTINGS.mode,
    unclaimed: props.unclaimed ?? DEFAULT_SETTINGS.unclaimed,
    ignore: props.ignore ?? DEFAULT_SETTINGS.ignore,
    passThrough: props.passThrough ?? DEFAULT_SETTINGS.passThrough,
    prefixes: prefixesOf(props),
    sampleRetentionDays: props.sampleRetentionDays ?? DEFAULT_SETTINGS.sampleRetentionDays,
    historyRetentionDays: props.historyRetentionDays ?? DEFAULT_SETTINGS.historyRetentionDays,
  };
}

function createResources(scope: Construct, props: WeirProps, retention: Retention): StageResources {
  const { stage, encryptionKey } = props;
  const watched = watchedLocations(scope, props, retention);
  return {
    messaging: createMessaging(scope, stage, encryptionKey !== undefined),
    watched,
    clean: cleanTarget(scope, props.cleanBucket, watched, retention),
    quarantine: createBucket(scope, "Quarantine", retention),
    table: createLedgerTable(scope, retention),
  };
}

/** Feeds a function one message at a time, so that a file that crashes it does not affect other files. */
function consume(worker: IFunction, queue: IQueue, maxConcurrency: number): void {
  worker.addEventSource(new SqsEventSource(queue, { batchSize: 1, reportBatchItemFailures: true, maxConcurrency }));
}

/**
 * One stage of Weir: files that land are judged, then copied to the clean bucket or held.
 *
 * @example
 * const weir = new Weir(stack, "Weir", { stage: "prod", alertEmails: ["data@example.com"] });
 * weir.cleanBucket.grantRead(loader);
 */
export class Weir extends Construct {
  /** With `watch`, the bucket of its first entry. */
  readonly landingBucket: IBucket;
  /** The only bucket that consumers should read. */
  readonly cleanBucket: IBucket;
  readonly quarantineBucket: IBucket;
  /** Holds the results table. */
  readonly resultsBucket: IBucket;
  /** Runs the suites, and can read what they name. Grant it anything else they need, such as Lake Formation access. */
  readonly suiteFunction: IFunction;
  readonly roles: WeirRoles;
  readonly table: ITable;
  /** Subscribe queues and functions with a filter on the attribute `format` = `json`. */
  readonly alertTopic: ITopic;
  readonly alarmTopic: ITopic;
  readonly apiUrl: string;
  /** Set if the stage has a `dashboard`. */
  readonly dashboardUrl?: string;
  /** Lets a role see runs, alerts and samples. */
  readonly readPolicy: IManagedPolicy;
  /** Lets a role also release, reject, suppress, purge and change rules. */
  readonly reviewPolicy: IManagedPolicy;
  /** Lets a role also run `weir smoke`, `weir backfill` and `weir suite` on the stage, which write to its ledger. */
  readonly operatePolicy: IManagedPolicy;

  constructor(scope: Construct, id: string, props: WeirProps) {
    super(scope, id);
    checkProps(props);
    const { stage, encryptionKey, accessLogsBucket, maxConcurrency = DEFAULT_CONCURRENCY } = props;
    const settings = settingsOf(props);
    const definitions = loadDefinitions(props);
    checkSql(definitions.contracts, definitions.suites);
    const retention: Retention = {
      retain: props.retainData ?? true,
      encryptionKey,
      accessLogs: accessLogsBucket && admitAccessLogs(this, stage, accessLogsBucket),
    };
    const network = createNetwork(this, props);

    const resources = createResources(this, props, retention);
    if (retention.accessLogs) refuseWatchedLogs(retention.accessLogs, resources.watched);
    const { messaging } = resources;
    subscribe(messaging, props.alertEmails ?? [], ownersOf(definitions));
    const channels = createChannels(this, { stage, channels: props.channels ?? {}, resources, retention, network });
    const rule = routeLandingEvents(this, resources.watched, messaging.queue);
    routeExpiries(this, resources.watched, messaging.queue);

    const dashboard =
      props.dashboard &&
      new HostedDashboard(this, "Hosted", { stage, settings: props.dashboard, definitions, retention });
    const dashboardUrl = dashboard?.url;

    const bundledFiles = filesToBundle(settings, definitions.contracts, props.contractsDir ?? DEFAULT_CONTRACTS_DIR);
    bundledFiles.json[SETUP_FILE] = setupSettings(props, definitions);
    const memorySize = props.memorySize ?? DEFAULT_MEMORY_MB;
    const createFunction = functionFactory(this, {
      stage,
      resources,
      retention,
      bundledFiles,
      memorySize,
      network,
      dashboardUrl,
    });
    const functions = {
      check: createFunction("Check", "check"),
      dead_letter: createFunction("DeadLetter", "dead-letter"),
      timer: createFunction("Timer", "timer"),
      api: createFunction("Api", "api", dashboard?.files),
    };

    const analytics = new Analytics(this, "Analytics", {
      ...definitions,
      stage,
      resources,
      retention,
      createFunction,
      historyDays: settings.historyRetentionDays,
      hasAthena: props.analytics ?? true,
      maxConcurrency: concurrentTests(maxConcurrency),
      scanLimit: props.athenaScanLimit,
    });
    for (const worker of [functions.check, functions.dead_letter]) {
      analytics.grantResults(worker);
      analytics.grantAthena(worker);
    }
    // A decision on a held file first finishes its run, if that was interrupted. The last step writes the results.
    analytics.grantResults(functions.api);

    consume(functions.check, messaging.queue, maxConcurrency);
    consume(functions.dead_letter, messaging.deadLetterQueue, MIN_CONCURRENCY);
    createTimers(this, functions.timer, props.briefing);
    const api = createApi(this, stage, functions.api, retention);
    dashboard?.serveFrom(functions.api);
    createMonitoring(this, { stage, messaging, rule, functions: { ...functions, suite: analytics.suiteFunction } });
    if (props.guardReads) {
      const roles = Object.values(functions).flatMap(({ role }) => role ?? []);
      guardReads(this, resources.watched, roles, props.guardReads);
    }

    this.landingBucket = (resources.watched[0] as BucketLocation).bucket;
    this.cleanBucket = resources.clean.bucket;
    this.quarantineBucket = resources.quarantine;
    this.resultsBucket = analytics.resultsBucket;
    this.suiteFunction = analytics.suiteFunction;
    this.roles = {
      check: roleOf(functions.check),
      deadLetter: roleOf(functions.dead_letter),
      timer: roleOf(functions.timer),
      api: roleOf(functions.api),
      suite: roleOf(analytics.suiteFunction),
      channels,
    };
    const athenaRoles = props.analytics === false ? [] : [this.roles.check, this.roles.deadLetter];
    functions.api.addEnvironment(SETUP_VARIABLE, setupArns(resources, athenaRoles));
    this.table = resources.table;
    this.alertTopic = messaging.alertTopic;
    this.alarmTopic = messaging.alarmTopic;
    this.apiUrl = api.url;
    this.dashboardUrl = dashboardUrl;
    this.readPolicy = createPolicy(this, "Read", `Weir ${stage}: read`, api.statements("GET"));
    this.reviewPolicy = createPolicy(this, "Review", `Weir ${stage}: read and review`, api.statements("GET", "POST"));
    this.operatePolicy = createPolicy(this, "Operate", `Weir ${stage}: read, review, smoke, backfill and suites`, [
      ...api.statements("GET", "POST"),
      ...statementsFor(["ledger", "notify", "enqueue", "readLanding", "readCopies", "landSmokeFiles"], resources),
      ...analytics.operatorStatements(),
    ]);
    this.addOutputs(stage, resources);
    this.node.addValidation({ validate: () => oversizedDocuments(this) });
  }

  private addOutputs(stage: string, { watched, clean }: StageResources): void {
    const addressOf = ({ bucket, prefix }: BucketLocation): string => `s3://${bucket.bucketName}/${prefix}`;
    new CfnOutput(this, "ApiUrl", { value: this.apiUrl, exportName: apiExportName(stage) });
    const { check, deadLetter, timer, api, suite, channels } = this.roles;
    const outputs = {
      ...(this.dashboardUrl && { DashboardUrl: this.dashboardUrl }),
      LandingBucket: this.landingBucket.bucketName,
      CleanBucket: this.cleanBucket.bucketName,
      WatchedLocations: watched.map(addressOf).join(","),
      CleanLocation: addressOf(clean),
      QuarantineBucket: this.quarantineBucket.bucketName,
      ResultsBucket: this.resultsBucket.bucketName,
      AlertTopic: this.alertTopic.topicArn,
      ReadPolicy: this.readPolicy.managedPolicyArn,
      ReviewPolicy: this.reviewPolicy.managedPolicyArn,
      OperatePolicy: this.operatePolicy.managedPolicyArn,
      CheckRole: check.roleArn,
      DeadLetterRole: deadLetter.roleArn,
      TimerRole: timer.roleArn,
      ApiRole: api.roleArn,
      SuiteRole: suite.roleArn,
      ...Object.fromEntries(Object.entries(channels).map(([name, role]) => [`ChannelRole${name}`, role.roleArn])),
      // The database user that Redshift makes for a role that signs in with IAM.
      RedshiftUser: `IAMR:${suite.roleName}`,
    };
    for (const [name, value] of Object.entries(outputs)) new CfnOutput(this, name, { value });
  }
}
