import { Annotations, Duration, Size, Stack } from "aws-cdk-lib";
import { TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import type { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { Function as Lambda } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { athenaWarnings } from "../../shared/measure/athena/warnings.ts";
import {
  ANALYTICS_VARIABLE,
  type AnalyticsConfig,
  SUITE_QUEUE_VARIABLE,
  SUITES_FILE,
} from "../../shared/model/analytics.ts";
import type { Contract } from "../../shared/model/contract.ts";
import { stagingDatabase } from "../../shared/results/table.ts";
import type { Suite } from "../../shared/suites/types.ts";
import type { CreateFunction } from "../lambda/functions.ts";
import { allow, type StageResources, writeWithKey } from "../permissions.ts";
import { VISIBILITY_TIMEOUT } from "../resources/messaging.ts";
import { createBucket, type Retention } from "../resources/storage.ts";
import { createDatabase, createResultsTable, createWorkgroup } from "./catalog.ts";
import { readSources, runQueries, stageFilesForAthena, writeResults } from "./permissions.ts";
import { createTriggers } from "./triggers.ts";

/** Limits how many tests run at once, so that a large suite does not overload a warehouse. */
const CONCURRENT_TESTS = 5;
const MAX_RECEIVES = 4;
const SCRATCH_RETENTION_DAYS = 2;

interface AnalyticsProps {
  readonly stage: string;
  readonly suites: Suite[];
  readonly contracts: Contract[];
  readonly resources: StageResources;
  readonly retention: Retention;
  readonly historyDays: number;
  readonly createFunction: CreateFunction;
  /**
   * Athena cancels a query that scans more.
   * @default 200 GiB
   */
  readonly scanLimit?: Size;
}

/** A stage's results table, its Athena workgroup, and the function that runs its suites. */
export class Analytics extends Construct {
  readonly resultsBucket: IBucket;
  readonly suiteFunction: Lambda;
  private readonly scratch: IBucket;
  private readonly config: AnalyticsConfig;

  constructor(scope: Construct, id: string, props: AnalyticsProps) {
    super(scope, id);
    const { stage, suites, resources, retention, historyDays, scanLimit = Size.gibibytes(200) } = props;
    for (const warning of props.contracts.flatMap(athenaWarnings)) {
      Annotations.of(this).addWarningV2("weir:athena", warning);
    }

    const expiring = (days: number) => ({ lifecycleRules: [{ expiration: Duration.days(days) }] });
    this.resultsBucket = createBucket(this, "Results", retention, expiring(historyDays));
    this.scratch = createBucket(this, "Scratch", { ...retention, retain: false }, expiring(SCRATCH_RETENTION_DAYS));
    createResultsTable(this, stage, this.resultsBucket, historyDays);
    createDatabase(
      this,
      "StagingDatabase",
      stagingDatabase(stage),
      `Weir ${stage}: large files while they are checked`,
    );
    this.config = {
      stage,
      resultsBucket: this.resultsBucket.bucketName,
      scratchBucket: this.scratch.bucketName,
      workgroup: createWorkgroup(this, stage, this.scratch, scanLimit.toBytes()).ref,
    };

    const queue = this.createQueue(props);
    createTriggers(this, stage, suites, queue);
    this.suiteFunction = props.createFunction("Suite", "suite", { [SUITES_FILE]: suites });
    this.suiteFunction.addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency: CONCURRENT_TESTS }));
    this.suiteFunction.addEnvironment(SUITE_QUEUE_VARIABLE, queue.queueUrl);
    this.grant(this.suiteFunction, [
      allow(["sqs:SendMessage"], [queue.queueArn]),
      ...writeWithKey(queue.encryptionMasterKey),
      ...writeResults(this.resultsBucket, "s3:DeleteObject"),
      ...runQueries(this.config.workgroup, this.scratch),
      ...suites
        .filter(({ schedules, after }) => schedules.length + after.length > 0)
        .flatMap((suite) => readSources(this, suite, resources.clean)),
    ]);
  }

  /** Lets a function write to the results table. */
  grantResults(worker: Lambda): void {
    this.grant(worker, writeResults(this.resultsBucket));
  }

  /** Lets a function check a large delivery on Athena. */
  grantAthena(worker: Lambda): void {
    const { stage, workgroup } = this.config;
    this.grant(worker, [
      ...runQueries(workgroup, this.scratch),
      ...stageFilesForAthena(stagingDatabase(stage), this.scratch),
    ]);
  }

  /** Tells a function where the results and the workgroup are, without granting anything. */
  addSettings(worker: Lambda): void {
    worker.addEnvironment(ANALYTICS_VARIABLE, Stack.of(this).toJsonString(this.config));
  }

  /** The statements that `weir suite --stage` needs besides the ledger. Users need their own access to its sources. */
  operatorStatements(): PolicyStatement[] {
    return [...writeResults(this.resultsBucket), ...runQueries(this.config.workgroup, this.scratch)];
  }

  private grant(worker: Lambda, statements: PolicyStatement[]): void {
    this.addSettings(worker);
    for (const statement of statements) worker.addToRolePolicy(statement);
  }

  private createQueue({ stage, resources: { messaging } }: AnalyticsProps): Queue {
    const key = messaging.queue.encryptionMasterKey;
    const common = {
      enforceSSL: true,
      ...(key ? { encryptionMasterKey: key } : { encryption: QueueEncryption.SQS_MANAGED }),
    };
    const deadLetters = new Queue(this, "DeadJobs", { ...common, retentionPeriod: Duration.days(14) });
    deadLetters
      .metricApproximateNumberOfMessagesVisible()
      .createAlarm(this, "DeadJobsAlarm", {
        threshold: 1,
        evaluationPeriods: 1,
        treatMissingData: TreatMissingData.NOT_BREACHING,
        alarmDescription: `Weir ${stage}: a suite's test or the compaction of results ran out of retries.`,
      })
      .addAlarmAction(new SnsAction(messaging.alarmTopic));
    return new Queue(this, "Jobs", {
      ...common,
      visibilityTimeout: VISIBILITY_TIMEOUT,
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: MAX_RECEIVES },
    });
  }
}
