/** A run's progress through the pipeline: its shape, and how it is read and written. */

import { updateDoc } from "../../ledger/documents.ts";
import { type Key, keys } from "../../ledger/keys.ts";
import { listingAttributes, walkListing } from "../../ledger/listing.ts";
import type { RunBody, RunRecord } from "../../ledger/runs.ts";
import type { Ledger, WriteOptions } from "../../ledger/table.ts";
import type { StoredObject } from "../../model/object-store.ts";
import type { Review, RunState, RunSummary } from "../../model/records.ts";
import { now } from "../../util/time.ts";
import { type Delivery, type DeliverySource, stillThere } from "../deliveries/delivery.ts";
import type { Gate } from "../types.ts";
import { type Leased, type WorkingCopy, withLease } from "./lease.ts";
import { migrateProgress, type StoredProgress } from "./progress-v1.ts";

/** How far a run has got. Its lease lets one worker at a time act on the run. */
export interface RunProgress extends Leased {
  delivery: Delivery;
  trigger: Trigger;
  /** The step to run next. */
  step: Step;
  /** When a worker last took the lease. */
  touchedAt: string;
  /** How many workers died while they had the lease. */
  crashes: number;
  /** The last error, once the run's retries are exhausted. */
  gaveUpWith?: string;
  /** The copies in quarantine, from which a held file is released or checked again. */
  quarantined?: StoredObject[];
  /** The event of this outcome has gone out, so a retry of whatever failed beside it does not send it again. */
  emitted?: true;
}

/** Why the run is going through the pipeline. */
export type Trigger =
  | { type: "landed" }
  /** An object landed, but its version was erased before Weir came to it. */
  | { type: "erased" }
  /** A person released or rejected the held file, or asked for a recheck. */
  | { type: "review"; review: Review }
  /** A newer version of the held file was published. */
  | { type: "superseded" };

export type Step =
  | ({ name: "judge" } & Waiting)
  /** `goodRows` are published in place of what landed, if rows were set aside. */
  | { name: "publish"; goodRows?: StoredObject[] }
  | { name: "quarantine" }
  | { name: "record"; outcome: RunState }
  | { name: "notify"; outcome: RunState; isNewDataset?: boolean }
  | { name: "finish"; outcome: RunState }
  | { name: "done"; outcome: RunState; expiresAt?: string };

export type StepNamed<Name extends Step["name"]> = Extract<Step, { name: Name }>;

/** What the judge step remembers while it waits. */
export interface Waiting {
  /** Where the remote engine has got to. */
  remote?: unknown;
  /** How the delivery exhausted the function, as a sentence. From then on, the remote engine measures it. */
  exhausted?: string;
  /**
   * The related files that the delivery has already failed against: their objects' versions, joined with commas by
   * `versionsOf`. It is only compared whole, to see whether any of them has been replaced since.
   */
  failedAgainst?: string;
}

/** What the ledger holds of a run that has a verdict. */
export type JudgedRun = RunRecord & { body: RunBody };

/** What a step returns: the next step, and anything it stored that later steps need. */
export interface StepResult {
  next: Step;
  body?: RunBody;
  summary?: RunSummary;
  quarantined?: StoredObject[];
}

export function newProgress(delivery: Delivery, trigger: Trigger = { type: "landed" }): RunProgress {
  return { delivery, trigger, step: { name: "judge" }, touchedAt: now(), crashes: 0 };
}

/** What became of the delivery, once that is settled. */
export const outcomeOf = ({ step }: RunProgress): RunState | undefined =>
  "outcome" in step ? step.outcome : undefined;

export const isInClean = (outcome: RunState): boolean => outcome === "published" || outcome === "released";

export const reviewOf = ({ trigger }: RunProgress): Review | undefined =>
  trigger.type === "review" ? trigger.review : undefined;

/** Whether the run acts on a verdict of its own, rather than on one that was reported before. */
export function hasNewVerdict({ trigger }: RunProgress): boolean {
  return trigger.type === "review" ? trigger.review.type === "recheck" : trigger.type !== "superseded";
}

/** Where to read the delivery's bytes. Returns nothing for a held file whose bytes are gone. */
export async function sourceOf(gate: Gate, progress: RunProgress): Promise<DeliverySource | undefined> {
  const { step } = progress;
  if (step.name === "publish" && step.goodRows) return { store: gate.quarantine, objects: step.goodRows };
  if (progress.trigger.type === "review") return heldSource(gate, progress);
  return { store: gate.landing, objects: progress.delivery.objects };
}

/** Finds the judged bytes of a held delivery: its copy in quarantine, or else what landed. */
export async function heldSource(gate: Gate, progress: RunProgress): Promise<DeliverySource | undefined> {
  const copies = progress.quarantined && (await stillThere(gate.quarantine, progress.quarantined));
  return copies ?? stillThere(gate.landing, progress.delivery.objects);
}

const progressKey = (runId: string): Key => keys.run(runId, "WORK");

export async function loadProgress(ledger: Ledger, runId: string): Promise<RunProgress | undefined> {
  const item = await ledger.get<StoredProgress>(progressKey(runId));
  return item && migrateProgress(item.doc);
}

/** Stores a new run, unless it exists, for a `resume` task to start. */
export async function createProgress({ ledger }: Gate, delivery: Delivery): Promise<void> {
  const create = (stored?: RunProgress): RunProgress => stored ?? newProgress(delivery);
  await updateDoc<RunProgress>(ledger, progressKey(delivery.runId), create, writeOptions);
}

/** Returns those of the run ids that the pipeline has started on. */
export async function startedRuns(ledger: Ledger, runIds: string[]): Promise<Set<string>> {
  const items = await ledger.getMany<StoredProgress>(runIds.map(progressKey));
  return new Set(items.map(({ doc }) => doc.delivery.runId));
}

export async function* unfinishedRuns(ledger: Ledger): AsyncGenerator<RunProgress> {
  for await (const { doc } of walkListing<StoredProgress>(ledger, "work")) yield migrateProgress(doc);
}

/** An unfinished run is listed, so that the sweep finds it even if its message is lost. */
function writeOptions({ step, delivery }: RunProgress): WriteOptions {
  return step.name === "done" ? { expiresAt: step.expiresAt } : { listing: listingAttributes("work", delivery.runId) };
}

/**
 * Runs `work` under the run's lease. `begin` returns the progress to start from, or nothing to leave the run alone.
 * `ifAbsent` is the progress of a run that is probably new.
 */
export function withProgress(
  gate: Gate,
  runId: string,
  begin: (stored: RunProgress | undefined) => RunProgress | undefined,
  work: (working: WorkingCopy<RunProgress>) => Promise<void>,
  ifAbsent?: RunProgress,
): Promise<void> {
  return withLease<RunProgress>(gate, progressKey(runId), {
    begin(stored) {
      const progress = begin(stored && migrateProgress(stored));
      // A lease that is still on the item was left by a worker that died.
      const newCrashes = stored?.lease ? 1 : 0;
      return progress && { ...progress, touchedAt: now(), crashes: progress.crashes + newCrashes };
    },
    work,
    options: writeOptions,
    ifAbsent,
  });
}
