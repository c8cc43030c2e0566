/** Replays one folder under two contracts, and finds the files that they treat differently. */

import type { Contract } from "../model/contract.ts";
import { findings } from "../model/result.ts";
import { isHeld, type Run } from "../model/run.ts";
import type { Location } from "./location.ts";
import { openForReplay, type ReplayOptions, replayFolder } from "./replay.ts";

export interface ContractChange {
  old: Contract;
  contract: Contract;
}

/** What a contract did with a file. `cause` is the id of its leading finding. */
export type Treatment = Pick<Run, "action" | "mode"> & { cause: string | null };

/** `old` or `new` is null where that contract gives the file no run, as when it takes it for a sidecar. */
export interface Change {
  file: string;
  old: Treatment | null;
  new: Treatment | null;
  newly_blocked: boolean;
  /** The run under the new contract. */
  run: Run | null;
}

const treatmentOf = ({ action, mode, results }: Run): Treatment => ({
  action,
  mode,
  cause: findings(results)[0]?.id ?? null,
});

/**
 * Objects are compared, not runs, because two contracts may group parts differently. `total` counts the deliveries.
 */
export async function compareContracts(
  location: Location,
  { old, contract }: ContractChange,
  onProgress?: ReplayOptions["onProgress"],
): Promise<{ changes: Change[]; total: number }> {
  // One listing serves both, so that a file that lands meanwhile is no difference.
  const folder = await openForReplay(location);
  const inPass = (pass: number) => (done: number, total: number) => onProgress?.(pass * total + done, 2 * total);

  const unmatched = new Map<string, { file: string; treatment: Treatment }>();
  for await (const { run, objects } of replayFolder(folder, { contract: old, onProgress: inPass(0) })) {
    const earlier = { file: run.file, treatment: treatmentOf(run) };
    for (const { key } of objects) unmatched.set(key, earlier);
  }

  const changes: Change[] = [];
  let total = 0;
  for await (const { run, objects } of replayFolder(folder, { contract, onProgress: inPass(1) })) {
    total++;
    const before = objects.map(({ key }) => unmatched.get(key)?.treatment ?? null);
    for (const { key } of objects) unmatched.delete(key);
    const differing = before.filter((each) => !each || each.action !== run.action || isHeld(each) !== isHeld(run));
    if (differing.length === 0) continue;
    // If the new contract holds the run, whatever differs was not held.
    changes.push({ file: run.file, old: differing[0] ?? null, new: treatmentOf(run), newly_blocked: isHeld(run), run });
  }
  for (const { file, treatment } of new Set(unmatched.values())) {
    total++;
    changes.push({ file, old: treatment, new: null, newly_blocked: false, run: null });
  }
  return { changes, total };
}
