/** Sends the messages in one channel's queue. It shares nothing with the functions that judge files. */
import { Logger } from "@aws-lambda-powertools/logger";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { ChangeMessageVisibilityCommand, SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { SQSBatchResponse, SQSEvent, SQSRecord } from "aws-lambda";
import { SendFailure } from "../shared/alerts/channels/post.ts";
import { PROBE_TYPE, type Receipt, receiptKey } from "../shared/alerts/channels/probe.ts";
import { SERVICES } from "../shared/alerts/channels/registry.ts";
import { ANSWER_TIMEOUT, retryDelay } from "../shared/alerts/channels/retries.ts";
import { isRoutedTo } from "../shared/alerts/channels/routing.ts";
import type { ChannelMessage } from "../shared/alerts/channels/service.ts";
import { type Incident, incidentKey } from "../shared/alerts/incident.ts";
import { openLedger } from "../shared/ledger/table.ts";
import { describeError } from "../shared/util/errors.ts";
import { DAY, now, SECOND, shift } from "../shared/util/time.ts";
import { CHANNEL_VARIABLE, type ChannelDeployment, serviceName } from "./deployment.ts";

const channel: ChannelDeployment = JSON.parse(process.env[CHANNEL_VARIABLE] ?? "");
const { settings } = channel;

const logger = new Logger({ serviceName: serviceName(channel.stage), persistentKeys: { channel: channel.name } });
const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });
const secrets = new SecretsManagerClient();
const ledger = openLedger(new DynamoDBClient(), channel.table);

/** Read for every message, so that a corrected secret works at the next attempt. */
async function readSecret(): Promise<string> {
  const { SecretString = "" } = await secrets.send(new GetSecretValueCommand({ SecretId: settings.secret }));
  return SecretString.trim();
}

async function isResolved(alertId: string): Promise<boolean> {
  const incident = await ledger.get<Incident>(incidentKey(alertId));
  return incident?.doc.state === "resolved";
}

async function deliver(message: ChannelMessage): Promise<void> {
  const destination = {
    secret: await readSecret(),
    eventsUrl: settings.eventsUrl,
    timeout: ANSWER_TIMEOUT,
    isResolved,
  };
  await SERVICES[settings.type].send(message, destination);
}

const asFailure = (error: unknown): SendFailure =>
  error instanceof SendFailure ? error : new SendFailure(describeError(error));

/** A probe is tried once, since someone is waiting to hear what came of it. */
async function answerProbe(probe: ChannelMessage): Promise<void> {
  const receipt: Receipt = await deliver(probe).then(
    () => ({}),
    (error) => ({ failure: asFailure(error).message }),
  );
  await ledger.put(receiptKey(probe.alert_id ?? "", channel.name), receipt, { expiresAt: shift(now(), DAY) });
}

async function send({ body, messageId }: SQSRecord): Promise<void> {
  const message: ChannelMessage = JSON.parse(body);
  if (message.type === PROBE_TYPE) return answerProbe(message);
  if (!isRoutedTo(settings, message)) return;
  await deliver(message);
  logger.info("sent", { message_id: messageId, type: message.type, alert_id: message.alert_id });
}

/** Handles one message. Returns false if it must be tried again. */
async function consume(record: SQSRecord): Promise<boolean> {
  try {
    await send(record);
    return true;
  } catch (error) {
    const failure = asFailure(error);
    const attempts = Number(record.attributes.ApproximateReceiveCount);
    logger.error("not sent", { message_id: record.messageId, attempts, cause: failure.message });
    if (failure.isRefusal) {
      await sqs.send(new SendMessageCommand({ QueueUrl: channel.unsentQueueUrl, MessageBody: record.body }));
      return true;
    }
    const VisibilityTimeout = Math.ceil(retryDelay(attempts, failure.retryAfter) / SECOND);
    const { receiptHandle: ReceiptHandle } = record;
    await sqs.send(
      new ChangeMessageVisibilityCommand({ QueueUrl: channel.queueUrl, ReceiptHandle, VisibilityTimeout }),
    );
    return false;
  }
}

export async function handler({ Records }: SQSEvent): Promise<SQSBatchResponse> {
  const batchItemFailures = [];
  for (const record of Records) {
    if (!(await consume(record))) batchItemFailures.push({ itemIdentifier: record.messageId });
  }
  return { batchItemFailures };
}
