/** Most files pass at their first attempt, with nothing to tell anyone. Their remaining steps overlap. */

import type { RunBody } from "../../ledger/runs.ts";
import { alerts } from "../../model/actions.ts";
import type { HeadStart } from "../state/head-start.ts";
import type { WorkingCopy } from "../state/lease.ts";
import { mayBeFirstFile } from "../state/new-dataset.ts";
import type { RunProgress, StepResult } from "../state/progress.ts";
import { recordNewRun } from "../state/runs.ts";
import type { Gate } from "../types.ts";
import { finish } from "./finish.ts";
import { sendAlerts } from "./notify.ts";
import { publish } from "./publish.ts";

export const isRoutine = (body: RunBody): boolean =>
  body.observation !== undefined && !alerts(body.run.action) && !mayBeFirstFile(body);

/** Publishes, records and finishes a routine run. After a failure, the retry takes the ordinary steps. */
export async function takeShortcut(
  working: WorkingCopy<RunProgress>,
  body: RunBody,
  { gate, inClean }: HeadStart,
): Promise<StepResult> {
  let recorded: Promise<void> | undefined;
  let settled: Promise<unknown> | undefined;
  function onCopied(): void {
    recorded = recordAndNotify(gate, working.doc, body);
    settled = Promise.allSettled([recorded]);
  }
  try {
    const published = await publish(gate, working.doc, { inClean, onCopied });
    if (!recorded) return published;
    working.doc = { ...working.doc, step: published.next };
    return await finish(gate, working, { name: "finish", outcome: "published" }, body, { recorded });
  } finally {
    await settled;
  }
}

async function recordAndNotify(gate: Gate, { delivery }: RunProgress, body: RunBody): Promise<void> {
  await sendAlerts(gate, { body, summary: await recordNewRun(gate, body, "published", { key: delivery.key }) });
}
