/**
 * Chooses a file's dataset where its name leaves a choice. `orders_v2.csv` or `orders_north.csv` may be one more file
 * of `orders`, or a feed of its own. It joins `orders`, unless its suffix has recurred on other dates.
 */

import { type DatasetRecord, datasetKey } from "../../ledger/datasets.ts";
import { updateDoc } from "../../ledger/documents.ts";
import { keys } from "../../ledger/keys.ts";
import type { Placement } from "../../model/contract.ts";
import { nameOfContract, nearlyClaims } from "../../object-keys/contract-match.ts";
import { datasetOfKey } from "../../object-keys/dataset-and-date.ts";
import { type Candidate, firstPlacement } from "../../object-keys/placement.ts";
import { withListedRules } from "../../object-keys/rules-by-table.ts";
import { capitalized } from "../../util/text.ts";
import { DAY } from "../../util/time.ts";
import { historyExpiry } from "../state/runs.ts";
import type { Gate } from "../types.ts";
import { prefixOf } from "./placement.ts";

/** A resend's suffix, such as `_v2`, names a feed once it has come with this many deliveries in a row. */
const RESENDS_IN_A_ROW = 4;
/** Any other suffix names a feed once it comes again this soon, or has come on this many other dates. */
const SOON = 7 * DAY;
const RARE_SUFFIX_DATES = 3;
const DATES_REMEMBERED = 2 * RESENDS_IN_A_ROW;

/** A suffix that may name a dataset of its own. */
interface Suffix extends Candidate {
  /** The stored dataset that the file would have without the suffix. */
  parent: DatasetRecord;
  /** The stored dataset with the suffix, if there is one already. */
  own?: DatasetRecord;
}

/** Returns the file's placement, and notes in the ledger that its suffix came on this date. Safe to repeat. */
export async function assignDataset(
  gate: Gate,
  candidates: Candidate[],
  key: string,
  arrivedAt: string,
): Promise<Placement> {
  const { suffixes, fallback } = await findChoices(gate, candidates, key);
  for (const suffix of suffixes) {
    const { placement, own } = suffix;
    const date = dateOfSuffix(suffix, key, arrivedAt);
    const otherDates = await noteSuffixDate(gate, placement.dataset, date);
    if (recurs(suffix, date, otherDates)) return own ? joinDataset(gate, own, placement, key) : placement;
  }
  return fallback;
}

/** Lists the suffixes that are in question, the longest first, and where the file goes if none of them recurs. */
async function findChoices(
  gate: Gate,
  candidates: Candidate[],
  key: string,
): Promise<{ suffixes: Suffix[]; fallback: Placement }> {
  const suffixes: Suffix[] = [];
  const names = candidates.map(({ placement }) => placement.dataset);
  const isNamedByContract = names.length === 1 && names[0] !== datasetOfKey(key);
  if (isNamedByContract) return { suffixes, fallback: firstPlacement(candidates) };

  const [first] = candidates;
  const exact = first && !first.isResend && (await gate.ledger.get<DatasetRecord>(datasetKey(first.placement.dataset)));
  if (exact) return { suffixes, fallback: joinDataset(gate, exact.doc, first.placement, key) };

  const records = await findDatasets(gate, names);
  // Only a whole suffix can start a dataset: `north_africa` after `north_america` does not make one of `north`.
  const wholeSuffix = candidates.findIndex(({ isResend }) => !isResend);
  for (const [index, candidate] of candidates.entries()) {
    const own = records[index];
    const parent = records.slice(index + 1).find((record) => record !== undefined);
    // A resend's suffix is tested again with every file, even once it has a dataset.
    const mayBeResend = parent && candidate.isResend;
    if (own && !mayBeResend) return { suffixes, fallback: joinDataset(gate, own, candidate.placement, key) };
    if (!parent) return { suffixes, fallback: firstPlacement(candidates.slice(index)) };
    if (index <= wholeSuffix) suffixes.push({ ...candidate, parent, own });
  }
  return { suffixes, fallback: firstPlacement(candidates) };
}

/** Finds the stored dataset of each name, as it is written or else in another usual letter case. */
async function findDatasets({ ledger }: Gate, names: string[]): Promise<(DatasetRecord | undefined)[]> {
  const spellings = names.map((name) => {
    const start = name.lastIndexOf("/") + 1;
    const stem = name.slice(start).toLowerCase();
    const stems = [stem, stem.toUpperCase(), capitalized(stem)];
    return [name, ...stems.map((other) => name.slice(0, start) + other), name.toLowerCase()];
  });
  const stored = await ledger.getMany<DatasetRecord>(spellings.flat().map(datasetKey));
  const byName = new Map(stored.map(({ doc }) => [doc.dataset, doc]));
  return spellings.map((each) => each.map((name) => byName.get(name)).find((record) => record !== undefined));
}

/** A file that joins a dataset gets that dataset's contract, even if its extension or separators miss the `match`. */
function joinDataset(gate: Gate, { dataset, last_run }: DatasetRecord, placement: Placement, key: string): Placement {
  const { contracts, settings } = gate;
  const owner = contracts.find(
    (contract) =>
      nameOfContract(contract) === last_run.contract && nearlyClaims(contract, key, prefixOf(settings, key)),
  );
  if (placement.contractName !== null || !owner) return { ...placement, dataset };
  return {
    ...placement,
    dataset,
    contract: withListedRules(owner, [dataset], contracts),
    contractName: nameOfContract(owner),
  };
}

const dayOf = (time: string): string => time.slice(0, 10);

function dateOfSuffix({ isResend, placement }: Suffix, key: string, arrivedAt: string): string {
  if (isResend) return dayOf(placement.datedAt ?? arrivedAt);
  // A date that is not year first cannot be parsed, so the key's digits stand for it.
  return placement.datedAt ?? key.replace(/\D/g, "");
}

/**
 * Notes that a file with a suffix came for a date, and returns the other dates on which one did.
 * It is one atomic update, so of two files that land together the second sees the first.
 */
async function noteSuffixDate(gate: Gate, dataset: string, date: string): Promise<string[]> {
  const dates = await updateDoc<string[]>(
    gate.ledger,
    keys.dataset(dataset, "SUFFIX_DATES"),
    (seen = []) => (seen.includes(date) ? seen : [...seen, date].slice(-DATES_REMEMBERED)),
    () => ({ expiresAt: historyExpiry(gate) }),
  );
  return dates.filter((other) => other !== date);
}

function recurs(suffix: Suffix, date: string, otherDates: string[]): boolean {
  if (suffix.isResend) return comesWithEveryDelivery(suffix, date, otherDates);
  if (suffix.placement.datedAt === undefined) return otherDates.length > 0;
  // A suffix such as a region comes again soon, or with the next delivery of a slower feed.
  const previousDelivery = suffix.parent.trend.findLast(({ at }) => at < date)?.at;
  const isSoon = (other: string): boolean =>
    other === previousDelivery || Math.abs(Date.parse(other) - Date.parse(date)) <= SOON;
  return otherDates.length >= RARE_SUFFIX_DATES || otherDates.some(isSoon);
}

/** Any feed is sent again now and then, so a resend's suffix has to come with every delivery to count as recurring. */
function comesWithEveryDelivery({ parent, own }: Suffix, day: string, otherDays: string[]): boolean {
  const parentDays = parent.trend.map(({ at }) => dayOf(at));
  const ownDays = own?.trend.map(({ at }) => dayOf(at)) ?? [];
  if (new Set(ownDays).size >= RESENDS_IN_A_ROW) return true;
  // It must come as a second file. A feed that has only changed its name has one file a day, and keeps its history.
  const hadTwoFiles = (other: string): boolean => parentDays.filter((one) => one === other).length > 1;
  const cameAsSecondFile = (other: string): boolean =>
    ownDays.includes(other) || (otherDays.includes(other) && hadTwoFiles(other));
  const latestDays = [...new Set(parentDays)].filter((other) => other < day).slice(-RESENDS_IN_A_ROW);
  return latestDays.length === RESENDS_IN_A_ROW && latestDays.every(cameAsSecondFile);
}
