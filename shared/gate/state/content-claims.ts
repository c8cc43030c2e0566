/**
 * Two identical files that are judged at the same time cannot see each other in history. So a file that is about to
 * pass claims its content before its verdict is stored, and the one that comes second learns of the first.
 */

import { updateDoc } from "../../ledger/documents.ts";
import { Conflict } from "../../ledger/errors.ts";
import { keys } from "../../ledger/keys.ts";
import { forgetHistory } from "../../ledger/recent-history.ts";
import { placeInHistory } from "../../monitors/baseline/history.ts";
import type { Observation } from "../../monitors/baseline/observation.ts";
import { DAY, now, shift } from "../../util/time.ts";
import type { Twin } from "../judging/judgement.ts";
import type { Gate } from "../types.ts";

/** The latest run that was about to publish some content. */
interface ContentClaim {
  observation: Observation;
  /** By this time, in epoch milliseconds, the run is in history or never will be. */
  until: number;
}

/** Claims a delivery's content. Returns the other delivery that claimed it first, if any. Safe to repeat. */
export async function claimContent(gate: Gate, dataset: string, observation: Observation): Promise<Twin | undefined> {
  const { ledger } = gate;
  const { content, undated } = observation.learned;
  const key = keys.dataset(dataset, `CONTENT#${undated ?? content}`);
  const learned = { columns: [], content, undated };
  const mine: ContentClaim = { observation: { ...observation, learned }, until: gate.deadline() };
  const options = { expiresAt: shift(now(), DAY) };
  try {
    await ledger.put(key, mine, { ...options, ifRevision: null });
    return undefined;
  } catch (error) {
    if (!(error instanceof Conflict)) throw error;
  }

  let twin: Twin | undefined;
  async function takeOverUnlessPending(other = mine): Promise<ContentClaim> {
    twin = undefined;
    if (other.observation.runId === observation.runId) return mine;
    const isInHistory = (await ledger.get(keys.history(dataset, placeInHistory(other.observation)))) !== undefined;
    // A file under the same dated key is a correction of the other, not a repeat.
    const isCorrection = other.observation.slot === observation.slot;
    const isPending = !isInHistory && !isCorrection && other.until > Date.now();
    if (isInHistory || isPending) twin = { observation: other.observation, isInHistory };
    return isPending ? other : mine;
  }
  await updateDoc<ContentClaim>(ledger, key, takeOverUnlessPending, () => options);
  // The twin may be stored but not yet marked as a revision.
  if (twin) forgetHistory(ledger, dataset);
  return twin;
}
