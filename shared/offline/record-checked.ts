/** Judges and records runs that have no object to copy: a checked file, a backfill, a suite's query. */

import { judgeFiles, judgeMeasurement, type LocalFiles } from "../gate/judging/judgement.ts";
import { type Arrival, subjectOf } from "../gate/judging/subject.ts";
import type { JudgedRun } from "../gate/state/progress.ts";
import { recordNewRun, storeVerdict } from "../gate/state/runs.ts";
import { sendAlerts } from "../gate/steps/notify.ts";
import { type RunOutcome, recordOutcome } from "../gate/steps/record.ts";
import type { Gate } from "../gate/types.ts";
import { loadRun, type RunBody } from "../ledger/runs.ts";
import { stageIdentity } from "../ledger/stage.ts";
import type { Measurement } from "../measure/types.ts";
import { blocks } from "../model/actions.ts";
import type { Run } from "../model/run.ts";

type CheckOutcome = Pick<RunOutcome, "alert" | "passed">;

async function recordChecked(gate: Gate, stored: JudgedRun, { alert, passed }: CheckOutcome): Promise<void> {
  const summary = await recordOutcome(gate, stored, { state: "checked", alert, passed });
  if (alert) await sendAlerts(gate, { body: stored.body, summary });
}

/** Judges files against the gate's history, and records the run there. `isNew` says that none of it is stored. */
export async function judgeFilesAndRecord(
  gate: Gate,
  arrival: Arrival,
  files: Pick<LocalFiles, "files" | "companions">,
  { alert, passed, isNew }: CheckOutcome & { isNew?: boolean },
): Promise<{ run: Run; body: RunBody }> {
  const [subject, { hashKey }] = await Promise.all([subjectOf(gate, arrival), stageIdentity(gate.ledger)]);
  const judgement = await judgeFiles(subject, { ...files, hashKey });
  const { run } = judgement;
  const body = await storeVerdict(gate, subject, judgement, { isNew });
  const outcome = { alert, passed: blocks(run.action) ? undefined : passed };
  if (isNew && !alert && !passed) await recordNewRun(gate, body, "checked");
  else await recordChecked(gate, { body, samples: [], reviews: [] }, outcome);
  return { run, body };
}

/** Judges, records and alerts on a query's result. Called again with the same `runId`, it keeps the first verdict. */
export async function judgeAndRecord(
  gate: Gate,
  arrival: Arrival,
  measurement: Measurement,
  durationMs: number,
): Promise<Run> {
  const stored = await loadRun(gate.ledger, arrival.runId);
  if (stored.body) {
    await recordChecked(gate, { ...stored, body: stored.body }, { alert: true });
    return stored.body.run;
  }
  const subject = await subjectOf(gate, arrival);
  const judgement = await judgeMeasurement(subject, measurement, durationMs);
  await recordChecked(gate, { ...stored, body: await storeVerdict(gate, subject, judgement) }, { alert: true });
  return judgement.run;
}
