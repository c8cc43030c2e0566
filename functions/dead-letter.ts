import { handleDeadLetter } from "../shared/worker/tasks.ts";
import { type QueueHandler, queueHandler } from "./queue.ts";
import { addMetric, deployment } from "./runtime.ts";

export const handler: QueueHandler = queueHandler({
  queueUrl: deployment.resources.deadLetterQueueUrl,
  async handle(gate, task) {
    await handleDeadLetter(gate, task);
    addMetric("DeadLetters");
  },
  requeueWhenBusy: false,
  dropUnreadable: true,
});
