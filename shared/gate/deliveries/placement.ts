/** Which dataset and contract a key has in a stage, going by its name alone. */

import type { Contract, Placement } from "../../model/contract.ts";
import {
  type Candidate,
  candidatesOf,
  contractOfDataset,
  firstPlacement,
  placeKey,
} from "../../object-keys/placement.ts";
import { ContractError } from "../../util/errors.ts";

/** What decides a key's contract. */
export interface StageScope {
  settings: { prefixes: string[]; ignore?: string[]; passThrough?: string[] };
  contracts: Contract[];
}

/** The watched prefix that a key is under or, if there is none, the first. */
export const prefixOf = ({ prefixes }: StageScope["settings"], key: string): string =>
  prefixes.find((prefix) => key.startsWith(prefix)) ?? prefixes[0] ?? "";

/**
 * Lists the datasets that a key could belong to, the most specific first. If two contracts claim the key, it is placed
 * as if none did, and `problem` says so.
 */
export function candidatesIn(
  { settings, contracts }: StageScope,
  key: string,
): { candidates: Candidate[]; problem?: string } {
  try {
    return { candidates: candidatesOf(key, contracts, { prefix: prefixOf(settings, key) }) };
  } catch (error) {
    if (!(error instanceof ContractError)) throw error;
    return { candidates: candidatesOf(key, []), problem: error.message };
  }
}

/** Where a key belongs by its name alone. */
export const placeByName = (scope: StageScope, key: string): Placement =>
  firstPlacement(candidatesIn(scope, key).candidates);

/** A name that is the same for all keys that might end up in one dataset. */
export const familyOf = (scope: StageScope, key: string): string =>
  candidatesIn(scope, key).candidates.at(-1)?.placement.dataset ?? "";

/** Finds the contract of a stored dataset. `file` is the dataset's latest file, which a contract may match. */
export function contractOf({ settings, contracts }: StageScope, dataset: string, file?: string): Contract {
  if (file === undefined) return contractOfDataset(dataset, contracts);
  const { candidates } = candidatesIn({ settings, contracts }, file);
  const placed = candidates.find(({ placement }) => placement.dataset === dataset)?.placement;
  return (placed ?? placeKey(file, contracts, { dataset, prefix: prefixOf(settings, file) })).contract;
}
