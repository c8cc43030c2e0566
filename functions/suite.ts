import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import type { SQSEvent } from "aws-lambda";
import {
  type AnalyticsConfig,
  type CompactionJob,
  SUITE_QUEUE_VARIABLE,
  SUITES_FILE,
} from "../shared/model/analytics.ts";
import { compactResults } from "../shared/results/compact.ts";
import { withResultsDayLocked } from "../shared/review/results-lock.ts";
import { s3Client, s3Store } from "../shared/storage/s3.ts";
import { handleSuiteMessage, type SuiteMessage } from "../shared/suites/jobs.ts";
import type { Suite } from "../shared/suites/types.ts";
import { deployment, lambdaHandler, logger, sqs, taskRoot } from "./runtime.ts";

const suites: Suite[] = JSON.parse(readFileSync(join(taskRoot, SUITES_FILE), "utf8"));
const { resultsBucket, workgroup }: AnalyticsConfig = JSON.parse(deployment.analytics ?? "");

async function send(message: SuiteMessage): Promise<void> {
  const QueueUrl = process.env[SUITE_QUEUE_VARIABLE];
  await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(message) }));
}

/** The queue delivers one message at a time, so throwing retries only that message. */
export const handler = lambdaHandler(async ({ Records }: SQSEvent, gate): Promise<void> => {
  for (const { body, attributes } of Records) {
    const message: SuiteMessage | CompactionJob = JSON.parse(body);
    if (message.type === "compact") {
      const store = s3Store(s3Client(), resultsBucket);
      const files = await compactResults(store, Date.now(), (date, work) => withResultsDayLocked(gate, date, work));
      logger.info("compacted", { files });
    } else {
      const worker = { gate, suites, send, connections: { workgroup } };
      await handleSuiteMessage(worker, message, Number(attributes.ApproximateReceiveCount));
    }
  }
});
