/** Which version of a key is published, which versions are held, and which of two is newer. */

import { readDocs, startingWith } from "../../ledger/documents.ts";
import { type Key, keys } from "../../ledger/keys.ts";
import { SECOND, shift } from "../../util/time.ts";
import { arrivalOf, type Delivery, fileDelivery, hasParts, isMultipart, versionOf } from "../deliveries/delivery.ts";
import { tableOf } from "../parts/jobs.ts";
import { loadTable } from "../parts/table-record.ts";
import type { Gate } from "../types.ts";
import type { Leased } from "./lease.ts";

export interface Version extends Pick<Delivery, "runId" | "key" | "landedAt" | "newestAt"> {
  /** When it ended, if it was a multipart upload. */
  endedAt?: string;
  /** The runs of older versions from the same second. The bucket cannot give their order once this one is erased. */
  outranks?: string[];
}

/** What one key of the clean bucket holds. Its lease lets one copy at a time write to that key. */
export interface Slot extends Leased {
  published?: Version;
  /** A copy that was begun, and the version that the clean bucket held before it. */
  copying?: { version: Version; before: string | null };
}

export const slotKey = (key: string): Key => keys.file(key, "SLOT");

export async function loadSlot(gate: Gate, key: string): Promise<Slot> {
  return (await gate.ledger.get<Slot>(slotKey(key)))?.doc ?? {};
}

/** The version of the copy that the clean bucket holds now. What someone else wrote there is no copy. */
export async function versionInClean(gate: Gate, key: string): Promise<string | null> {
  const object = await gate.clean.head(key);
  return object && !object.isForeign ? versionOf(object) : null;
}

/** The published version. An interrupted copy went through if the clean bucket has changed since it began. */
export function publishedVersion({ published, copying }: Slot, inClean: string | null): Version | undefined {
  return copying && inClean !== null && inClean !== copying.before ? copying.version : published;
}

/** Whether the delivery is in the clean bucket, even by a copy that seemed to fail. */
export async function isPublished(gate: Gate, delivery: Delivery): Promise<boolean> {
  const { key, runId } = delivery;
  if (hasParts(delivery)) {
    const { runs = [], swap } = (await loadTable(gate, tableOf(key))) ?? {};
    // A swap that has begun is always completed.
    return swap?.runId === runId || runs.some((run) => run.runId === runId && run.isPublished);
  }
  const slot = await loadSlot(gate, key);
  const inClean = slot.copying?.version.runId === runId ? await versionInClean(gate, key) : null;
  return publishedVersion(slot, inClean)?.runId === runId;
}

function toVersion(delivery: Delivery): Version {
  const { runId, key, landedAt, newestAt, objects } = delivery;
  return { runId, key, landedAt, newestAt, endedAt: objects.some(isMultipart) ? arrivalOf(delivery) : undefined };
}

/** The delivery as a version of its key, with the older versions that landed in the same second. */
export async function rankedVersion(gate: Gate, delivery: Delivery): Promise<Version> {
  const version = toVersion(delivery);
  const { runId, newestAt } = version;
  // Listing costs as much as the copy, and a version that was the last of its second needs none.
  if (newestAt || delivery.objects[0]?.versionId === undefined) return version;
  const runIds = await runsInSameSecond(gate, version);
  return runIds.includes(runId) ? { ...version, outranks: runIds.slice(runIds.indexOf(runId) + 1) } : version;
}

/** S3 keeps times to the second, so a tie is settled by the order in which the landing bucket lists versions. */
export async function isNewer(gate: Gate, candidate: Version, other: Version): Promise<boolean> {
  if (candidate.landedAt !== other.landedAt) return candidate.landedAt > other.landedAt;
  const { runId } = candidate;
  if (runId === other.runId || other.outranks?.includes(runId)) return false;
  if (candidate.outranks?.includes(other.runId)) return true;
  const [candidateAt, otherAt] = [seenAbove(candidate, other), seenAbove(other, candidate)];
  // Once the newer is erased, the older is the newest there is. So the first to be seen on top is the newer.
  if (candidateAt && otherAt) return candidateAt < otherAt;
  if (candidateAt || otherAt) return candidateAt !== undefined;
  const newestFirst = await runsInSameSecond(gate, candidate);
  return newestFirst.find((listed) => listed === runId || listed === other.runId) === runId;
}

/** When a version was seen to be its key's newest, if the other had landed by then. */
function seenAbove({ newestAt }: Version, { landedAt, endedAt = landedAt }: Version): string | undefined {
  return newestAt !== undefined && shift(endedAt, SECOND) <= newestAt ? newestAt : undefined;
}

/** The run ids of the key's versions that landed in this one's second, newest first. */
async function runsInSameSecond(gate: Gate, { key, landedAt }: Version): Promise<string[]> {
  const runIds: string[] = [];
  for await (const object of gate.landing.versions(key)) {
    if (object.key !== key || object.lastModified < landedAt) break;
    if (object.lastModified === landedAt) runIds.push(fileDelivery(object).runId);
  }
  return runIds;
}

// A held file is listed before it reads the slot, and a published file fills the slot before it reads the list.
// So whichever comes second sees the other, and a superseded file is never left waiting for review.

const heldKey = (key: string, runId = ""): Key => keys.file(key, `HELD#${runId}`);

/** Parts are listed under their table, because a delivery may replace those of another folder. */
const listedUnder = ({ key, job }: Delivery): string => (job ? tableOf(key) : key);

/** Lists a held version under its key, and supersedes it if a newer one is already published. */
export async function listHeld(gate: Gate, delivery: Delivery): Promise<void> {
  const { runId } = delivery;
  await gate.ledger.put(heldKey(listedUnder(delivery), runId), toVersion(delivery));
  if (await isSuperseded(gate, delivery)) await gate.enqueue({ type: "supersede", runId });
}

async function isSuperseded(gate: Gate, held: Delivery): Promise<boolean> {
  if (held.job) return !(await currentRunIds(gate, held.key)).has(held.runId);
  const { published } = await loadSlot(gate, held.key);
  return published !== undefined && isNewer(gate, published, toVersion(held));
}

async function currentRunIds(gate: Gate, key: string): Promise<Set<string>> {
  return new Set((await loadTable(gate, tableOf(key)))?.runs.map(({ runId }) => runId));
}

export async function unlistHeld(gate: Gate, delivery: Delivery): Promise<void> {
  await gate.ledger.delete(heldKey(listedUnder(delivery), delivery.runId));
}

/** Supersedes the held versions that a published one has replaced. */
export async function supersedeHeld(gate: Gate, published: Delivery): Promise<void> {
  const { key } = published;
  // Version 0.1.0 listed held parts under their own folder.
  const lists = hasParts(published) ? new Set([tableOf(key), key]) : [key];
  for (const list of lists) {
    const versions = await readDocs<Version>(gate.ledger, startingWith(heldKey(list)));
    const current = hasParts(published) && versions.length > 0 ? await currentRunIds(gate, key) : undefined;
    for (const held of versions.filter(({ runId }) => runId !== published.runId)) {
      const isReplaced = current ? !current.has(held.runId) : await isNewer(gate, toVersion(published), held);
      if (isReplaced) await gate.enqueue({ type: "supersede", runId: held.runId });
    }
  }
}
