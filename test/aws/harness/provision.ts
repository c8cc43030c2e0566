import { CreateTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { EventBridgeClient, PutRuleCommand, PutTargetsCommand } from "@aws-sdk/client-eventbridge";
import {
  CreateBucketCommand,
  PutBucketNotificationConfigurationCommand,
  PutBucketVersioningCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { CreateTopicCommand, SNSClient, SubscribeCommand } from "@aws-sdk/client-sns";
import { CreateQueueCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { Moto } from "../moto.ts";
import { ACCOUNT, type Json, type Resolved } from "./template.ts";

/** A queue that a test reads. */
async function createInbox({ config }: Moto, QueueName: string) {
  const { QueueUrl = "" } = await new SQSClient(config).send(new CreateQueueCommand({ QueueName }));
  return { url: QueueUrl, arn: `arn:aws:sqs:${config.region}:${ACCOUNT}:${QueueName}` };
}

/** Gives the URL of a queue that gets what a subscriber with this filter would. */
export async function subscribeQueue(moto: Moto, name: string, TopicArn: string, filter: Json): Promise<string> {
  const { url, arn } = await createInbox(moto, name);
  const Attributes = { FilterPolicy: JSON.stringify(filter) };
  await new SNSClient(moto.config).send(new SubscribeCommand({ TopicArn, Protocol: "sqs", Endpoint: arn, Attributes }));
  return url;
}

async function route({ config }: Moto, Name: string, pattern: Json, target: Json): Promise<void> {
  const events = new EventBridgeClient(config);
  await events.send(new PutRuleCommand({ Name, EventPattern: JSON.stringify(pattern) }));
  await events.send(new PutTargetsCommand({ Rule: Name, Targets: [target] }));
}

/** Gives the URL of a queue that gets the events of this pattern. */
export async function captureEvents(moto: Moto, name: string, pattern: Json): Promise<string> {
  const { url, arn } = await createInbox(moto, name);
  await route(moto, name, pattern, { Id: "queue", Arn: arn });
  return url;
}

/** Creates what the template describes. moto's own CloudFormation would silently drop versioning and notifications. */
export async function provision(moto: Moto, template: Resolved, ledgerEndpoint: string): Promise<void> {
  const s3 = new S3Client(moto.config);
  const adopted = template.all("Custom::S3BucketNotifications").map(({ properties }) => properties.BucketName);
  for (const { name: Bucket, properties } of template.all("S3::Bucket")) {
    const { VersioningConfiguration, NotificationConfiguration } = properties;
    await s3.send(new CreateBucketCommand({ Bucket }));
    if (VersioningConfiguration) await s3.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration }));
    if (NotificationConfiguration?.EventBridgeConfiguration.EventBridgeEnabled || adopted.includes(Bucket)) {
      const configuration = { NotificationConfiguration: { EventBridgeConfiguration: {} } };
      await s3.send(new PutBucketNotificationConfigurationCommand({ Bucket, ...configuration }));
    }
  }
  for (const { name: TableName, properties } of template.all("DynamoDB::Table")) {
    const { KeySchema, AttributeDefinitions, GlobalSecondaryIndexes, BillingMode } = properties;
    const table = { TableName, KeySchema, AttributeDefinitions, GlobalSecondaryIndexes, BillingMode };
    await new DynamoDBClient({ ...moto.config, endpoint: ledgerEndpoint }).send(new CreateTableCommand(table));
  }
  for (const { name: QueueName, properties } of template.all("SQS::Queue")) {
    const { VisibilityTimeout = 30, RedrivePolicy } = properties;
    const Attributes = {
      VisibilityTimeout: String(VisibilityTimeout),
      ...(RedrivePolicy && { RedrivePolicy: JSON.stringify(RedrivePolicy) }),
    };
    await new SQSClient(moto.config).send(new CreateQueueCommand({ QueueName, Attributes }));
  }
  for (const { name: Name } of template.all("SNS::Topic")) {
    await new SNSClient(moto.config).send(new CreateTopicCommand({ Name }));
  }
  // A rule that invokes a function would make moto call Docker.
  for (const { name, properties } of template.all("Events::Rule")) {
    const target = properties.Targets[0];
    // EventBridge quotes a string that stands as a JSON value; moto does not.
    const transformer = target.InputTransformer;
    if (transformer) transformer.InputTemplate = transformer.InputTemplate.replace(/:(<[^>]+>)/g, ':"$1"');
    if (properties.EventPattern && target.Arn.startsWith("arn:aws:sqs:"))
      await route(moto, name, properties.EventPattern, target);
  }
}
