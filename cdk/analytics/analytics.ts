import { Annotations, Duration, Size, Stack } from "aws-cdk-lib";
import { TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import type { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { Function as Lambda } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import type { BucketProps, IBucket } from "aws-cdk-lib/aws-s3";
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

/** The least that Lambda's guide advises, since a throttled invocation counts as a receive. */
const MAX_RECEIVES = 5;
const SCRATCH_RETENTION_DAYS = 2;

interface AnalyticsProps {
  readonly stage: string;
  readonly suites: Suite[];
  readonly contracts: Contract[];
  readonly resources: StageResources;
  readonly retention: Retention;
  readonly historyDays: number;
  readonly createFunction: CreateFunction;
  readonly hasAthena: boolean;
  /** How many tests run at once. */
  readonly maxConcurrency: number;
  /**
   * Athena cancels a query that scans more.
   * @default 200 GiB
   */
  readonly scanLimit?: Size;
}

const expiring = (days: number): BucketProps => ({ lifecycleRules: [{ expiration: Duration.days(days) }] });

/** A stage's results, the function that runs its suites and, unless they are left out, its Glue and Athena resources. */
export class Analytics extends Construct {
  readonly resultsBucket: IBucket;
  readonly suiteFunction: Lambda;
  private readonly config: AnalyticsConfig;
  /** What running a query takes, and what checking a large delivery takes. Both are empty without Athena. */
  private readonly toQuery: PolicyStatement[] = [];
  private readonly toStageFiles: PolicyStatement[] = [];

  constructor(scope: Construct, id: string, props: AnalyticsProps) {
    super(scope, id);
    const { stage, suites, resources, retention, historyDays, hasAthena, maxConcurrency } = props;
    this.resultsBucket = createBucket(this, "Results", retention, expiring(historyDays));
    this.config = { stage, resultsBucket: this.resultsBucket.bucketName, ...(hasAthena && this.addAthena(props)) };

    const queue = this.createQueue(props);
    createTriggers(this, stage, suites, queue);
    this.suiteFunction = props.createFunction("Suite", "suite", { [SUITES_FILE]: suites });
    this.suiteFunction.addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency }));
    this.suiteFunction.addEnvironment(SUITE_QUEUE_VARIABLE, queue.queueUrl);
    this.grant(this.suiteFunction, [
      allow(["sqs:SendMessage"], [queue.queueArn]),
      ...writeWithKey(queue.encryptionMasterKey),
      ...writeResults(this.resultsBucket, "s3:DeleteObject"),
      ...this.toQuery,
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
    this.grant(worker, [...this.toQuery, ...this.toStageFiles]);
  }

  /** The statements that `weir suite --stage` needs besides the ledger. Users need their own access to its sources. */
  operatorStatements(): PolicyStatement[] {
    return [...writeResults(this.resultsBucket), ...this.toQuery];
  }

  private addAthena(props: AnalyticsProps): Pick<AnalyticsConfig, "scratchBucket" | "workgroup"> {
    const { stage, contracts, retention, historyDays, scanLimit = Size.gibibytes(200) } = props;
    for (const warning of contracts.flatMap(athenaWarnings)) Annotations.of(this).addWarningV2("weir:athena", warning);
    const scratch = createBucket(this, "Scratch", retention, expiring(SCRATCH_RETENTION_DAYS));
    const staging = stagingDatabase(stage);
    createResultsTable(this, stage, this.resultsBucket, historyDays);
    createDatabase(this, "StagingDatabase", staging, `Weir ${stage}: large files while they are checked`);
    const workgroup = createWorkgroup(this, stage, scratch, scanLimit.toBytes()).ref;
    this.toQuery.push(...runQueries(workgroup, scratch));
    this.toStageFiles.push(...stageFilesForAthena(staging, scratch));
    return { scratchBucket: scratch.bucketName, workgroup };
  }

  private grant(worker: Lambda, statements: PolicyStatement[]): void {
    worker.addEnvironment(ANALYTICS_VARIABLE, Stack.of(this).toJsonString(this.config));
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
