import type { AlertChannel } from "../alerts/channels/channel.ts";
import type { EventSink } from "../alerts/events.ts";
import type { Ledger } from "../ledger/table.ts";
import type { RemoteEngine } from "../measure/types.ts";
import type { Contract } from "../model/contract.ts";
import type { ObjectStore } from "../model/object-store.ts";
import type { RunDecision, Signature } from "../model/records.ts";
import type { Run } from "../model/run.ts";
import type { Erasure } from "../results/erase.ts";
import type { GateSettings } from "./settings.ts";

/** An object was created in the landing bucket. */
export interface Landed {
  type: "landed";
  key: string;
  versionId?: string;
  etag?: string;
  /** The time of S3's event. The sweep has none. */
  at?: string;
}

/** Work for the check function. Every task is safe to repeat. */
export type Task =
  | Landed
  /** Check whether the new parts in a folder's table are complete. `markedAt` is the time of a `_SUCCESS` above it. */
  | { type: "folder"; folder: string; markedAt?: string }
  /** A lifecycle rule removed an object from the landing bucket. */
  | { type: "expired"; key: string; at: string }
  /** Continue a run that is waiting or was interrupted. */
  | { type: "resume"; runId: string }
  /** Carry out a decision on a held file. */
  | { type: "review"; runId: string; reviewId: string; decision: RunDecision; signature: Signature }
  /** Record and queue a decision on each of these files of an alert. `checkedAt` is the newest verdict that it covers. */
  | {
      type: "review_batch";
      batchId: string;
      alertId: string;
      dataset: string;
      runIds: string[];
      decision: RunDecision;
      signature: Signature;
      checkedAt: string;
    }
  /** Erase Weir's copies of a key that has too many for an API request. */
  | { type: "purge"; key: string; signature: Signature }
  /** A newer version of this held file was published. */
  | { type: "supersede"; runId: string }
  /** Take a purged run's values out of the results table and of other runs' reports. */
  | { type: "erase"; runId: string }
  /** Recalculate a dataset's scores from a time on. */
  | { type: "rescore"; dataset: string; from: string; cursor?: string };

export type TaskOf<Type extends Task["type"]> = Extract<Task, { type: Type }>;

/** Everything that the pipeline works with. A deployed stage supplies AWS services, and `local/` supplies stand-ins. */
export interface Gate {
  settings: GateSettings;
  contracts: Contract[];
  ledger: Ledger;
  landing: ObjectStore;
  clean: ObjectStore;
  quarantine: ObjectStore;
  notify: AlertChannel;
  emit: EventSink;
  /** `delay` is in milliseconds. A queue may cut a long delay short. */
  enqueue(task: Task, delay?: number): Promise<void>;
  /** The time by which this worker has certainly stopped, in epoch milliseconds. Its leases last until then. */
  deadline(): number;
  /** Set where a worker can tell that another has died, so that it need not wait for that worker's leases. */
  workers?: { self: string; isAlive(worker: string): boolean };
  /** Measures deliveries that are larger than `maxLocalBytes`, or that exhaust the function. */
  remote?: RemoteEngine;
  /** Called at least once for each run that has a verdict, to write the results table. `isNew` rules out a repeat. */
  onRun?(run: Run, call?: { isNew: boolean }): Promise<void>;
  /** Takes values out of one day of the results table, where there is one. */
  eraseResults?(date: string, erasures: Erasure[]): Promise<void>;
  /** Renders the page that is kept beside a held file. */
  report?(run: Run): Promise<string>;
}
