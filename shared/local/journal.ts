import type { Gate, Task } from "../gate/types.ts";
import { readDocs, startingWith } from "../ledger/documents.ts";
import { digest, type Key, keys } from "../ledger/keys.ts";

// The local queue is lost when its process ends. Most tasks are found again in the landing folder or among unfinished
// runs. These are not, so the ledger keeps them until they are done.
const KEPT: Task["type"][] = ["review", "review_batch", "purge", "supersede", "rescore", "erase"];

const keyOf = (task: Task): Key => keys.stage(`TASK#${digest(JSON.stringify(task))}`);

export async function keepTask({ ledger }: Gate, task: Task): Promise<void> {
  if (KEPT.includes(task.type)) await ledger.put(keyOf(task), task);
}

export async function dropTask({ ledger }: Gate, task: Task): Promise<void> {
  if (KEPT.includes(task.type)) await ledger.delete(keyOf(task));
}

export async function resumeKeptTasks(gate: Gate): Promise<void> {
  for (const task of await readDocs<Task>(gate.ledger, startingWith(keys.stage("TASK#")))) await gate.enqueue(task);
}
