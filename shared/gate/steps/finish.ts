import type { GateEvent } from "../../alerts/events.ts";
import type { RunBody } from "../../ledger/runs.ts";
import { ACTION_TABLE } from "../../model/actions.ts";
import type { RunState } from "../../model/records.ts";
import { isHeld, type Run } from "../../model/run.ts";
import { quarantineKey } from "../../object-keys/quarantine-key.ts";
import { allInParallel, inParallel } from "../../util/parallel.ts";
import type { Delivery } from "../deliveries/delivery.ts";
import type { WorkingCopy } from "../state/lease.ts";
import { hasNewVerdict, isInClean, type RunProgress, type StepNamed, type StepResult } from "../state/progress.ts";
import { copyToQuarantine } from "../state/quarantine-files.ts";
import { listHeld, supersedeHeld, unlistHeld } from "../state/versions.ts";
import type { Gate } from "../types.ts";

export async function finish(
  gate: Gate,
  working: WorkingCopy<RunProgress>,
  step: StepNamed<"finish">,
  { run, observation, expiresAt }: RunBody,
  /** Given by a first attempt that is still recording the run. Only the tags do not wait for that. */
  first?: { recorded: Promise<void> },
): Promise<StepResult> {
  const progress = working.doc;
  const { delivery, trigger } = progress;
  const { outcome } = step;
  if (outcome === "held") await listHeld(gate, delivery);
  else if (trigger.type === "review" || trigger.type === "superseded") await unlistHeld(gate, delivery);

  const copyWasPutOff = outcome === "held" && progress.gaveUpWith !== undefined && !progress.quarantined;
  const quarantined = copyWasPutOff && (await copyToQuarantine(gate, delivery));
  // The rest goes in a second turn, so that the copy is on record even if the rest fails.
  if (quarantined) return { next: step, quarantined };

  async function announce(): Promise<void> {
    await first?.recorded;
    await allInParallel(
      isInClean(outcome) && supersedeHeld(gate, delivery),
      (isInClean(outcome) || outcome === "held") && emitOnce(gate, working, eventOf(gate, run, outcome)),
      hasNewVerdict(progress) && gate.onRun?.(run, { isNew: first !== undefined }),
    );
  }
  if (observation) await allInParallel(tagLanded(gate, delivery, run, outcome), announce());
  return { next: { name: "done", outcome, expiresAt } };
}

async function emitOnce(gate: Gate, working: WorkingCopy<RunProgress>, event: GateEvent): Promise<void> {
  if (working.doc.emitted) return;
  await gate.emit(event);
  working.doc = { ...working.doc, emitted: true };
}

async function tagLanded(gate: Gate, delivery: Delivery, run: Run, outcome: RunState): Promise<void> {
  const tags = { "weir-status": statusTag(run, outcome), "weir-action": run.action, "weir-run": run.run_id };
  await inParallel(delivery.objects, (object) => gate.landing.tag(object, tags));
}

function statusTag(run: Run, outcome: RunState): string {
  // What landed still has the bad rows, so a read guard must go on denying it.
  if (run.set_aside_rows) return "split";
  if (outcome === "released" || !isHeld(run)) return "passed";
  return outcome === "rejected" ? "rejected" : "held";
}

function eventOf(gate: Gate, run: Run, outcome: RunState): GateEvent {
  const { run_id, dataset, file, action, severity, row_count, set_aside_rows } = run;
  const location =
    outcome === "held"
      ? `${gate.quarantine.location}/${quarantineKey(run_id, file)}`
      : `${gate.clean.location}/${file}`;
  const { stage } = gate.settings;
  return {
    type: eventType(run, outcome),
    stage,
    run_id,
    dataset,
    file,
    action,
    severity,
    row_count,
    ...(set_aside_rows && { set_aside_rows }),
    location,
  };
}

function eventType({ action }: Run, outcome: RunState): GateEvent["type"] {
  if (outcome === "released") return "released";
  const { blocks, event } = ACTION_TABLE[action];
  // In observe mode, a file that would have been blocked is published with a warning.
  return blocks && outcome !== "held" ? "warned" : event;
}
