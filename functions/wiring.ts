import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { EventBridgeClient } from "@aws-sdk/client-eventbridge";
import type { S3Client } from "@aws-sdk/client-s3";
import { SNSClient } from "@aws-sdk/client-sns";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { snsChannel } from "../shared/alerts/channels/sns.ts";
import { eventBridgeSink } from "../shared/alerts/events.ts";
import type { Gate } from "../shared/gate/types.ts";
import { openLedger } from "../shared/ledger/table.ts";
import type { ObjectStore } from "../shared/model/object-store.ts";
import { routedStore } from "../shared/storage/routed.ts";
import { s3Client, s3Store } from "../shared/storage/s3.ts";
import { sharedStore } from "../shared/storage/shared-bucket.ts";
import { SECOND } from "../shared/util/time.ts";
import { connectAnalytics } from "../shared/worker/analytics.ts";
import { type Deployment, EVENT_SOURCE, prefixesOverlap } from "./deployment.ts";

/** The longest delay that SQS allows. */
const MAX_DELAY_SECONDS = 900;

const CLIENT_OPTIONS = {
  maxAttempts: 4,
  requestHandler: {
    connectionTimeout: 10 * SECOND,
    socketTimeout: 120 * SECOND,
    // Waiting for a free socket counts as connecting, and 16 part files can each ask for 16 ranges at once.
    httpsAgent: { maxSockets: 300 },
  },
};

export const sqsClient = (): SQSClient => new SQSClient({ ...CLIENT_OPTIONS, useQueueUrlAsEndpoint: false });

function cleanStore(s3: S3Client, { resources, settings }: Deployment): ObjectStore {
  const { watched, cleanBucket, sharedClean } = resources;
  if (!sharedClean) return s3Store(s3, cleanBucket);
  // The synth cannot compare names that are known only at deployment, and each copy would land and be copied again.
  if (watched.some(({ bucket, prefix }) => bucket === cleanBucket && prefixesOverlap(prefix, sharedClean.prefix))) {
    throw new Error(`The clean location s3://${cleanBucket}/${sharedClean.prefix} overlaps a watched one.`);
  }
  return sharedStore(s3, { bucket: cleanBucket, ...sharedClean, writer: settings.stage });
}

/** Connects a gate to a deployed stage's resources, with this process's credentials and region. */
export function wireGate(deployment: Deployment, deadline: Gate["deadline"], sqs = sqsClient()): Gate {
  const { settings, contracts, resources, analytics } = deployment;
  const s3 = s3Client(CLIENT_OPTIONS);
  const gate: Gate = {
    settings,
    contracts,
    deadline,
    landing: routedStore(resources.watched.map(({ bucket, prefix }) => ({ prefix, store: s3Store(s3, bucket) }))),
    clean: cleanStore(s3, deployment),
    quarantine: s3Store(s3, resources.quarantineBucket),
    ledger: openLedger(new DynamoDBClient(CLIENT_OPTIONS), resources.table),
    notify: snsChannel(new SNSClient(CLIENT_OPTIONS), resources.topicArn),
    emit: eventBridgeSink(new EventBridgeClient(CLIENT_OPTIONS), EVENT_SOURCE),
    async enqueue(task, delay = 0) {
      const DelaySeconds = Math.max(0, Math.min(Math.ceil(delay / SECOND), MAX_DELAY_SECONDS));
      const MessageBody = JSON.stringify(task);
      await sqs.send(new SendMessageCommand({ QueueUrl: resources.queueUrl, MessageBody, DelaySeconds }));
    },
    report: async (run) => (await import("../shared/report/history.ts")).renderReportWithHistory(gate, run),
    ...connectAnalytics({ s3, config: analytics }),
  };
  return gate;
}
