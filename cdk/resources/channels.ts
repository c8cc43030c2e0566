/** Slack, Teams and PagerDuty. Each channel has its own queue and function, so that one that is down delays nothing. */
import { Duration, Stack } from "aws-cdk-lib";
import { Alarm, type AlarmProps, MathExpression, TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import { type IRole, Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { type Code, Function as Lambda } from "aws-cdk-lib/aws-lambda";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { Secret } from "aws-cdk-lib/aws-secretsmanager";
import { SubscriptionFilter } from "aws-cdk-lib/aws-sns";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import * as z from "zod";
import { CHANNEL_VARIABLE, type ChannelDeployment } from "../../functions/deployment.ts";
import { MAX_ATTEMPTS } from "../../shared/alerts/channels/retries.ts";
import { type ChannelSettings, channelsSchema } from "../../shared/alerts/channels/settings.ts";
import { RECEIPTS_PARTITION } from "../../shared/ledger/keys.ts";
import { handlerCode, PLATFORM } from "../lambda/code.ts";
import type { Network } from "../lambda/network.ts";
import { acknowledge } from "../nag.ts";
import { allow, type StageResources, useKey } from "../permissions.ts";
import { MIN_CONCURRENCY } from "../quotas.ts";
import { queueSubscription } from "./queue-senders.ts";
import { createLogGroup, type Retention } from "./storage.ts";

/** Long enough for a trigger and a resolve that both hang. */
const TIMEOUT = Duration.seconds(45);
/** Lambda's environment holds 4 KB, which the settings share with the names of resources. */
const MAX_SETTINGS_BYTES = 3000;

interface ChannelsProps {
  stage: string;
  channels: Record<string, ChannelSettings>;
  resources: StageResources;
  retention: Retention;
  network: Network;
}

interface ChannelProps extends Omit<ChannelsProps, "channels"> {
  settings: ChannelSettings;
  code: Code;
}

/** Returns each channel's role, by the channel's name. */
export function createChannels(parent: Construct, { channels, ...common }: ChannelsProps): Record<string, IRole> {
  const { error } = channelsSchema.safeParse(channels);
  if (error) throw new Error(`The channels are wrong:\n${z.prettifyError(error)}`);
  if (Object.keys(channels).length === 0) return {};
  const scope = new Construct(parent, "Channels");
  const code = handlerCode(scope, "channels", { json: {}, copies: {} });
  return Object.fromEntries(
    Object.entries(channels).map(([name, settings]) => [
      name,
      new Channel(scope, name, { ...common, settings, code }).role,
    ]),
  );
}

class Channel extends Construct {
  readonly role: Role;
  private readonly props: ChannelProps;
  private readonly queue: Queue;
  /** Keeps the messages that were refused, or ran out of attempts. */
  private readonly unsent: Queue;

  constructor(scope: Construct, name: string, props: ChannelProps) {
    super(scope, name);
    if (Buffer.byteLength(JSON.stringify(props.settings)) > MAX_SETTINGS_BYTES) {
      throw new Error(`The channel "${name}" names too many datasets. Use globs, or divide them between two channels.`);
    }
    this.props = props;
    const { messaging } = props.resources;
    const key = messaging.queue.encryptionMasterKey;
    const queueProps = {
      enforceSSL: true,
      retentionPeriod: Duration.days(14),
      ...(key ? { encryptionMasterKey: key } : { encryption: QueueEncryption.SQS_MANAGED }),
    };
    this.unsent = new Queue(this, "Unsent", queueProps);
    this.queue = new Queue(this, "Messages", {
      ...queueProps,
      visibilityTimeout: Duration.seconds(6 * TIMEOUT.toSeconds()),
      deadLetterQueue: { queue: this.unsent, maxReceiveCount: MAX_ATTEMPTS },
    });
    const filterPolicy = {
      format: SubscriptionFilter.stringFilter({ allowlist: ["json"] }),
      type: SubscriptionFilter.stringFilter({ denylist: ["run"] }),
    };
    messaging.alertTopic.addSubscription(queueSubscription(this.queue, filterPolicy));
    this.role = this.createRole();
    this.createFunction();
    this.createAlarms();
  }

  private createRole(): Role {
    const { settings, resources } = this.props;
    const { secret, secretKeyArn } = settings;
    const role = new Role(this, "Role", { assumedBy: new ServicePrincipal("lambda.amazonaws.com") });
    const stored = secret.startsWith("arn:")
      ? Secret.fromSecretCompleteArn(this, "Secret", secret)
      : Secret.fromSecretNameV2(this, "Secret", secret);
    stored.grantRead(role);
    this.unsent.grantSendMessages(role);
    const { table } = resources;
    const statements = [
      ...(secretKeyArn ? [allow(["kms:Decrypt"], [secretKeyArn])] : []),
      allow(["dynamodb:GetItem", "dynamodb:BatchGetItem"], [table.tableArn]),
      allow(["dynamodb:PutItem"], [table.tableArn], {
        "ForAllValues:StringEquals": { "dynamodb:LeadingKeys": [RECEIPTS_PARTITION] },
      }),
      ...useKey(table.encryptionKey),
    ];
    for (const statement of statements) role.addToPolicy(statement);
    acknowledge(role, {
      IAM5: "The wildcards are the KMS actions for an encrypted queue and, in a VPC, Lambda's network interfaces.",
    });
    return role;
  }

  private createFunction(): void {
    const { stage, settings, resources, retention, network, code } = this.props;
    const name = this.node.id;
    const { role } = this;
    const logGroup = createLogGroup(this, retention);
    logGroup.grantWrite(role);
    const deployment: ChannelDeployment = {
      stage,
      name,
      settings,
      table: resources.table.tableName,
      queueUrl: this.queue.queueUrl,
      unsentQueueUrl: this.unsent.queueUrl,
    };
    const lambda = new Lambda(this, "Function", {
      ...PLATFORM,
      ...network,
      description: `Weir ${stage}: sends alerts to the channel ${name}`,
      code,
      handler: "channel.handler",
      role,
      logGroup,
      timeout: TIMEOUT,
      memorySize: 256,
      environment: { [CHANNEL_VARIABLE]: Stack.of(this).toJsonString(deployment) },
    });
    acknowledge(lambda, { L1: "The runtime is pinned to the one that the bundle is released for." });
    // Slack takes one message a second, and Teams four.
    const source = { batchSize: 1, reportBatchItemFailures: true, maxConcurrency: MIN_CONCURRENCY };
    lambda.addEventSource(new SqsEventSource(this.queue, source));
  }

  private createAlarms(): void {
    // SQS's age of the oldest message passes over one that has failed three times, so this counts messages instead.
    const waiting = new MathExpression({
      expression: "visible + hidden",
      usingMetrics: {
        visible: this.queue.metricApproximateNumberOfMessagesVisible({ statistic: "Minimum" }),
        hidden: this.queue.metricApproximateNumberOfMessagesNotVisible({ statistic: "Minimum" }),
      },
    });
    this.addAlarm("Failing", "has had messages waiting for 15 minutes. Its function's log has the cause.", {
      metric: waiting,
      evaluationPeriods: 3,
    });
    const [from, to] = [this.unsent.queueArn, this.queue.queueArn];
    const resend = `aws sqs start-message-move-task --source-arn ${from} --destination-arn ${to}`;
    this.addAlarm("GaveUp", `has unsent messages. Once the cause in its function's log is fixed, run: ${resend}`, {
      metric: this.unsent.metricApproximateNumberOfMessagesVisible(),
      evaluationPeriods: 1,
    });
  }

  private addAlarm(id: string, what: string, watched: Pick<AlarmProps, "metric" | "evaluationPeriods">): void {
    const { stage, resources } = this.props;
    const alarm = new Alarm(this, id, {
      ...watched,
      threshold: 1,
      alarmDescription: `Weir ${stage}: the channel ${this.node.id} ${what}`,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });
    alarm.addAlarmAction(new SnsAction(resources.messaging.alarmTopic));
  }
}
