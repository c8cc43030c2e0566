import { ChangeMessageVisibilityCommand } from "@aws-sdk/client-sqs";
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from "aws-lambda";
import type { Gate, Task } from "../shared/gate/types.ts";
import { Busy } from "../shared/ledger/errors.ts";
import { MINUTE, SECOND } from "../shared/util/time.ts";
import { loggable } from "./loggable.ts";
import { parseTask, UnreadableMessage } from "./message.ts";
import { gate, lambdaHandler, logFailure, logger, sqs } from "./runtime.ts";

/** A task that runs longer than this might time out or run out of memory. */
const SLOW_TASK = SECOND;

/** The delay before a retry. It doubles with each receive, so that eight receives span about ten minutes. */
const backoff = (receives: number): number => Math.min(5 * SECOND * 2 ** (receives - 1), 5 * MINUTE);

/** How long after the function's deadline a crashed task is redelivered, so that its lease has expired. */
const LEASE_MARGIN = MINUTE;

interface Consumer {
  queueUrl: string;
  handle(gate: Gate, task: Task): Promise<void>;
  /** Whether a task locked by another worker is queued again as a new message, instead of counting as a failure. */
  requeueWhenBusy: boolean;
  /** Whether a message that cannot be understood is logged and dropped. Otherwise a newer function may yet read it. */
  dropUnreadable?: boolean;
}

/** Shortens the message's visibility timeout. If the call fails, the message is still redelivered, only later. */
async function redeliverIn(delay: number, QueueUrl: string, { receiptHandle }: SQSRecord): Promise<void> {
  const VisibilityTimeout = Math.ceil(delay / SECOND);
  await sqs
    .send(new ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle: receiptHandle, VisibilityTimeout }))
    .catch((error) => logger.warn("could not bring a retry forward", { failure: loggable(error) }));
}

async function handleOrRequeue(consumer: Consumer, task: Task): Promise<void> {
  try {
    await consumer.handle(gate, task);
  } catch (error) {
    if (!(error instanceof Busy && consumer.requeueWhenBusy)) throw error;
    // The delay is random, so that workers waiting for one lease do not all return together.
    await gate.enqueue(task, (3 + 12 * Math.random()) * SECOND);
  }
}

/** Handles one message. Returns false if it failed and must be retried. */
async function consume(consumer: Consumer, record: SQSRecord): Promise<boolean> {
  const receives = Number(record.attributes.ApproximateReceiveCount);
  // A function that crashes cannot shorten the queue's long visibility timeout, so it is shortened in advance.
  let crashRetry: Promise<void> | undefined;
  const scheduleCrashRetry = (): void => {
    crashRetry = redeliverIn(gate.deadline() - Date.now() + LEASE_MARGIN, consumer.queueUrl, record);
  };
  const timer = setTimeout(scheduleCrashRetry, receives > 1 ? 0 : SLOW_TASK);
  let task: Task | undefined;
  let done = true;
  try {
    task = await parseTask(record.body, gate.landing);
    if (task) await handleOrRequeue(consumer, task);
  } catch (error) {
    const isUnreadable = error instanceof UnreadableMessage;
    logFailure(error, { message_id: record.messageId, receives, task, ...(isUnreadable && { body: record.body }) });
    done = isUnreadable && consumer.dropUnreadable === true;
  }
  clearTimeout(timer);
  await crashRetry;
  if (!done) await redeliverIn(backoff(receives), consumer.queueUrl, record);
  return done;
}

export type QueueHandler = (event: SQSEvent, context: Context) => Promise<SQSBatchResponse>;

export function queueHandler(consumer: Consumer): QueueHandler {
  return lambdaHandler(async ({ Records }: SQSEvent) => {
    const batchItemFailures = [];
    for (const record of Records) {
      if (!(await consume(consumer, record))) batchItemFailures.push({ itemIdentifier: record.messageId });
    }
    return { batchItemFailures };
  });
}
