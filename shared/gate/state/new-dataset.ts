/** A dataset's first file is announced to its owners, because it may be a misnamed file of another dataset. */

import { contractOfRun, runLink } from "../../alerts/links.ts";
import { sendMessage } from "../../alerts/notices.ts";
import { impactOf, locationOf } from "../../alerts/whereabouts.ts";
import { type DatasetRecord, datasetKey } from "../../ledger/datasets.ts";
import { updateDoc } from "../../ledger/documents.ts";
import { type Key, keys } from "../../ledger/keys.ts";
import { walkListing } from "../../ledger/listing.ts";
import type { RunBody } from "../../ledger/runs.ts";
import type { RunState } from "../../model/records.ts";
import type { Gate } from "../types.ts";

/** The dataset of the files that `weir smoke` sends. It is never announced. */
export const SMOKE_DATASET = "weir-smoke";
/** A file of that dataset whose name ends like this goes to Athena, however small it is. */
export const SMOKE_ON_ATHENA = ".athena.csv";

interface Announcement {
  /** The run that announces the dataset. Several first files may land together. */
  runId: string;
  sent?: true;
}

const announcementKey = (dataset: string): Key => keys.dataset(dataset, "ANNOUNCEMENT");

export function mayBeFirstFile({ run, observation, arrivals, corrects }: RunBody): boolean {
  const hasHistory = arrivals.length > 1 || corrects || run.backfill;
  return observation !== undefined && !hasHistory && run.dataset !== SMOKE_DATASET;
}

/** Returns whether this run has to announce its dataset. Call it before the run is recorded. Safe to repeat. */
export async function claimFirstFile(gate: Gate, body: RunBody): Promise<boolean> {
  if (!mayBeFirstFile(body)) return false;
  const { run } = body;
  const announcement = await updateDoc<Announcement, Announcement | undefined>(
    gate.ledger,
    announcementKey(run.dataset),
    async (stored) => stored ?? ((await isNewAmongOthers(gate, run.dataset)) ? { runId: run.run_id } : undefined),
  );
  return announcement?.runId === run.run_id && !announcement.sent;
}

/** A stage's very first dataset is not announced: there is no other that its file could belong to. */
async function isNewAmongOthers({ ledger }: Gate, dataset: string): Promise<boolean> {
  if (await ledger.get(datasetKey(dataset))) return false;
  for await (const { doc } of walkListing<DatasetRecord>(ledger, "dataset", { limit: 2 })) {
    if (doc.dataset !== SMOKE_DATASET && doc.dataset !== dataset) return true;
  }
  return false;
}

export async function announceNewDataset(gate: Gate, { run, owners }: RunBody, state: RunState): Promise<void> {
  const { dataset, file, run_id, contract = null } = run;
  await sendMessage(gate, {
    type: "new_dataset",
    headline: `New dataset: ${dataset}`,
    dataset,
    severity: "LOW",
    owners,
    facts: { File: file },
    story: [
      [
        "This is the first file of a new dataset, so it has no history to be compared with.",
        contract === null ? "No contract applied." : `The contract ${contract} applied.`,
        "If it belongs to a dataset that exists, add its name to the match of that dataset's contract.",
      ],
    ],
    impact: impactOf(state),
    location: locationOf(gate, { run_id, file, state }),
    links: [runLink(gate, run_id)],
    runbook: contractOfRun(gate, run)?.runbook,
    commands: [["Inspect:", `  weir show ${run_id} ${gate.settings.commandTarget}`]],
    fields: { dataset, file, run_id, contract },
  });
  await gate.ledger.put<Announcement>(announcementKey(dataset), { runId: run_id, sent: true });
}
