/** Chooses among the datasets that a key could belong to, by what the ledger knows of them. */
import { ContractError } from "../contract/error.ts";
import { type Candidate, candidatesOf, contractFor, type Forced, firstPlacement, place } from "../contract/place.ts";
import type { Contract, Placement } from "../contract/types.ts";
import { type DatasetRecord, datasetKey } from "../ledger/datasets.ts";
import { update } from "../ledger/documents.ts";
import { keys } from "../ledger/keys.ts";
import { DAY, now, shift } from "../time.ts";
import type { Gate } from "./types.ts";

/** A suffix such as `_v2` names a feed of its own once it has come beside this many deliveries in a row. */
const RESENDS_IN_A_ROW = 4;
const DATES_REMEMBERED = 2 * RESENDS_IN_A_ROW;

/** What decides a key's contract. */
export interface Scope {
  settings: { prefix: string };
  contracts: Contract[];
}

/** A key that two contracts claim is placed by the defaults, so that it can be held and the problem told. */
export function candidatesIn(
  { settings, contracts }: Scope,
  key: string,
): { candidates: Candidate[]; problem?: string } {
  try {
    return { candidates: candidatesOf(key, contracts, { prefix: settings.prefix }) };
  } catch (error) {
    if (!(error instanceof ContractError)) throw error;
    return { candidates: candidatesOf(key, []), problem: error.message };
  }
}

/** Where a key belongs by its name alone. */
export const placeByName = (scope: Scope, key: string): Placement =>
  firstPlacement(candidatesIn(scope, key).candidates);

/** A name that all keys which might share a dataset have in common. */
export const familyOf = (scope: Scope, key: string): string =>
  candidatesIn(scope, key).candidates.at(-1)?.placement.dataset ?? "";

/** The contract of a stored dataset, which its latest file helps to find. */
export function contractOf({ settings, contracts }: Scope, dataset: string, file?: string): Contract {
  if (file === undefined) return contractFor(dataset, contracts);
  const { candidates } = candidatesIn({ settings, contracts }, file);
  const placed = candidates.find(({ placement }) => placement.dataset === dataset)?.placement;
  return (placed ?? place(file, contracts, { dataset, prefix: settings.prefix })).contract;
}

/** @throws ContractError as `place` does. */
export function placeInStage(gate: Gate, key: string, arrivedAt: string, forced?: Forced): Promise<Placement> {
  const candidates = candidatesOf(key, gate.contracts, { ...forced, prefix: gate.settings.prefix });
  return chooseDataset(gate, candidates, key, arrivedAt);
}

/**
 * A file with a suffix joins the stored dataset that it would have without one, unless that suffix recurs across dates.
 * Safe to repeat.
 */
export async function chooseDataset(
  gate: Gate,
  candidates: Candidate[],
  key: string,
  arrivedAt: string,
): Promise<Placement> {
  if (candidates.length === 1) return firstPlacement(candidates);
  const stored = await gate.ledger.getMany<DatasetRecord>(
    candidates.map(({ placement }) => datasetKey(placement.dataset)),
  );
  const records = candidates.map(({ placement }) => stored.find(({ doc }) => doc.dataset === placement.dataset)?.doc);
  // Only a whole suffix can start a dataset: `north_africa` after `north_america` does not make one of `north`.
  const wholeSuffix = candidates.findIndex(({ isResend }) => !isResend);

  for (const [index, { placement, isResend }] of candidates.entries()) {
    const own = records[index];
    const parent = records.slice(index + 1).find((record) => record !== undefined);
    if (own && !(parent && isResend)) return placement;
    if (!parent) return firstPlacement(candidates.slice(index));
    if (index > wholeSuffix) continue;
    // A date that is not year first is known only by its digits.
    const date = isResend ? dayOf(placement.datedAt ?? arrivedAt) : (placement.datedAt ?? key.replace(/\D/g, ""));
    const otherDates = await noteSuffix(gate, placement.dataset, date);
    if (isResend ? comesRegularly(otherDates, date, parent, own) : otherDates.length > 0) return placement;
  }
  return firstPlacement(candidates);
}

const dayOf = (time: string): string => time.slice(0, 10);

/** Remembers that a file of this would-be dataset came for a date, and gives the other dates on which one did. */
async function noteSuffix({ ledger, settings }: Gate, dataset: string, date: string): Promise<string[]> {
  const dates = await update<string[]>(
    ledger,
    keys.dataset(dataset, "SUFFIX_DATES"),
    (seen = []) => (seen.includes(date) ? seen : [...seen, date].slice(-DATES_REMEMBERED)),
    () => ({ expiresAt: shift(now(), settings.historyRetentionDays * DAY) }),
  );
  return dates.filter((other) => other !== date);
}

/** Any feed is sent again now and then, so a resend's suffix has to come with every delivery to count as recurring. */
function comesRegularly(otherDays: string[], day: string, parent: DatasetRecord, own?: DatasetRecord): boolean {
  const daysOf = (record?: DatasetRecord): string[] => record?.trend.map(({ at }) => dayOf(at)) ?? [];
  const [parentDays, ownDays] = [daysOf(parent), daysOf(own)];
  if (new Set(ownDays).size >= RESENDS_IN_A_ROW) return true;
  // A feed that has only changed its name has one file a day, and stays where its history is.
  const cameBeside = (other: string): boolean =>
    ownDays.includes(other) || (otherDays.includes(other) && parentDays.filter((one) => one === other).length > 1);
  const latestDays = [...new Set(parentDays)].filter((other) => other < day).slice(-RESENDS_IN_A_ROW);
  return latestDays.length === RESENDS_IN_A_ROW && latestDays.every(cameBeside);
}
