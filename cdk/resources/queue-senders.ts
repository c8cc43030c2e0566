/**
 * Lets one rule or topic send to a queue. CDK's own targets do not fit a queue with a KMS key: they admit every
 * EventBridge rule, or make the key depend on a topic that it encrypts, according to the app's feature flags.
 */
import { Names, Stack } from "aws-cdk-lib";
import type { IRuleTarget, RuleTargetInput } from "aws-cdk-lib/aws-events";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { type ITopicSubscription, type SubscriptionFilter, SubscriptionProtocol } from "aws-cdk-lib/aws-sns";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import type { IDependable } from "constructs";

/** Returns the queue's policy. The key admits the whole account, since it cannot name a sender that depends on it. */
function admitSender(queue: IQueue, service: string, sourceArn: string): IDependable | undefined {
  const principals = [new ServicePrincipal(service)];
  queue.encryptionMasterKey?.addToResourcePolicy(
    new PolicyStatement({
      principals,
      actions: ["kms:Decrypt", "kms:GenerateDataKey*"],
      resources: ["*"],
      conditions: { StringEquals: { "aws:SourceAccount": Stack.of(queue).account } },
    }),
  );
  const statement = new PolicyStatement({
    principals,
    actions: ["sqs:SendMessage"],
    resources: [queue.queueArn],
    conditions: { ArnEquals: { "aws:SourceArn": sourceArn } },
  });
  return queue.addToResourcePolicy(statement).policyDependable;
}

export const queueTarget = (queue: IQueue, input?: RuleTargetInput): IRuleTarget => ({
  bind(rule) {
    admitSender(queue, "events.amazonaws.com", rule.ruleRef.ruleArn);
    return { arn: queue.queueArn, input, targetResource: queue };
  },
});

/** The queue gets each message's body alone, without SNS's envelope. */
export const queueSubscription = (
  queue: IQueue,
  filterPolicy: Record<string, SubscriptionFilter>,
): ITopicSubscription => ({
  bind: (topic) => ({
    subscriberScope: queue,
    subscriberId: Names.nodeUniqueId(topic.node),
    protocol: SubscriptionProtocol.SQS,
    endpoint: queue.queueArn,
    rawMessageDelivery: true,
    filterPolicy,
    subscriptionDependency: admitSender(queue, "sns.amazonaws.com", topic.topicArn),
  }),
});
