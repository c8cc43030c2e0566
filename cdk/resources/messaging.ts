import { Duration, RemovalPolicy, Stack } from "aws-cdk-lib";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { type IKey, Key } from "aws-cdk-lib/aws-kms";
import { SubscriptionFilter, Topic } from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import type { Construct } from "constructs";
import * as z from "zod";

export const WORKER_TIMEOUT: Duration = Duration.minutes(15);
/**
 * A message whose invocation is throttled can stay hidden for this long, so it is not the six timeouts that AWS
 * suggests. If a message comes back while its task still runs, the run's lease keeps the second worker out.
 */
export const VISIBILITY_TIMEOUT: Duration = WORKER_TIMEOUT.plus(Duration.minutes(1));
export const MAX_RECEIVES = 8;

export interface Messaging {
  /** Always Weir's own key: its policy must name AWS services, and CDK cannot edit the policy of an imported key. */
  key: IKey;
  queue: Queue;
  deadLetterQueue: Queue;
  alertTopic: Topic;
  /** A separate topic, because alarms have no message attributes and would fail the alert topic's filters. */
  alarmTopic: Topic;
}

export function createMessaging(scope: Construct, stage: string, queuesNeedCustomerKey: boolean): Messaging {
  const key = new Key(scope, "MessageKey", {
    description: `Encrypts the messages of Weir's stage ${stage}`,
    enableKeyRotation: true,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  const queueProps = {
    enforceSSL: true,
    visibilityTimeout: VISIBILITY_TIMEOUT,
    ...(queuesNeedCustomerKey ? { encryptionMasterKey: key } : { encryption: QueueEncryption.SQS_MANAGED }),
  };
  // A message keeps its age when it becomes a dead letter, so this queue needs the longer retention.
  const deadLetterQueue = new Queue(scope, "DeadLetters", { ...queueProps, retentionPeriod: Duration.days(14) });
  const queue = new Queue(scope, "Tasks", {
    ...queueProps,
    retentionPeriod: Duration.days(7),
    // Once the second in which a file landed is over, ordering it takes no listing, which costs as much as its copy.
    deliveryDelay: Duration.seconds(2),
    deadLetterQueue: { queue: deadLetterQueue, maxReceiveCount: MAX_RECEIVES },
  });

  const topicProps = { displayName: `Weir ${stage}`, masterKey: key, enforceSSL: true };
  const alertTopic = new Topic(scope, "Alerts", topicProps);
  const alarmTopic = new Topic(scope, "Alarms", topicProps);
  const cloudWatch = {
    principals: [new ServicePrincipal("cloudwatch.amazonaws.com")],
    conditions: { StringEquals: { "aws:SourceAccount": Stack.of(scope).account } },
  };
  alarmTopic.addToResourcePolicy(
    new PolicyStatement({ ...cloudWatch, actions: ["sns:Publish"], resources: [alarmTopic.topicArn] }),
  );
  key.addToResourcePolicy(
    new PolicyStatement({ ...cloudWatch, actions: ["kms:Decrypt", "kms:GenerateDataKey*"], resources: ["*"] }),
  );
  return { key, queue, deadLetterQueue, alertTopic, alarmTopic };
}

/** Subscribes `alertEmails` to all alerts and alarms, and each owner that is an email address to its own alerts. */
export function subscribe({ alertTopic, alarmTopic }: Messaging, alertEmails: string[], owners: string[]): void {
  const only = (value: string): SubscriptionFilter => SubscriptionFilter.stringFilter({ allowlist: [value] });
  for (const address of new Set(alertEmails)) {
    alertTopic.addSubscription(new EmailSubscription(address, { filterPolicy: { format: only("text") } }));
    alarmTopic.addSubscription(new EmailSubscription(address));
  }
  for (const owner of new Set(owners)) {
    if (alertEmails.includes(owner) || !z.email().safeParse(owner).success) continue;
    const filterPolicy = { format: only("text"), owner: only(owner) };
    alertTopic.addSubscription(new EmailSubscription(owner, { filterPolicy }));
  }
}
