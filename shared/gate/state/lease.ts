import { randomUUID } from "node:crypto";
import { updateDoc } from "../../ledger/documents.ts";
import { Busy, Conflict } from "../../ledger/errors.ts";
import type { Key } from "../../ledger/keys.ts";
import type { WriteOptions } from "../../ledger/table.ts";
import { SECOND } from "../../util/time.ts";
import type { Gate } from "../types.ts";

/** A lease outlasts its worker by this long, so that a request which the worker had already sent can finish. */
const MARGIN = 30 * SECOND;

/** A ledger document that can carry a lease. It has one from when a worker takes it until that worker gives it up. */
export interface Leased {
  lease?: { id: string; until: number; worker?: string };
}

/** The lease holder's copy of a document. `doc` is written back when the lease ends, after a failure too. */
export interface WorkingCopy<Doc> {
  doc: Doc;
}

interface LeasedWork<Doc> {
  /**
   * Takes the stored document, which has a lease on it only if its last holder died.
   * Returns the document to lease, or nothing to leave it alone.
   */
  begin(stored: Doc | undefined): Doc | undefined | Promise<Doc | undefined>;
  work(working: WorkingCopy<Doc>): Promise<void>;
  options?(doc: Doc): WriteOptions;
  /** If the item probably does not exist, the document to lease without reading it first. */
  ifAbsent?: Doc;
}

export function isLeased({ workers }: Gate, { lease }: Leased): boolean {
  if (!lease || lease.until < Date.now()) return false;
  return workers && lease.worker ? workers.isAlive(lease.worker) : true;
}

/**
 * Runs `work` as the only holder of a ledger item.
 * @throws Busy while another worker holds it.
 */
export async function withLease<Doc extends Leased>(gate: Gate, key: Key, leased: LeasedWork<Doc>): Promise<void> {
  if (leased.ifAbsent && (await hold(gate, key, leased, leased.ifAbsent, null))) return;
  const stored = await gate.ledger.get<Doc>(key);
  if (stored && isLeased(gate, stored.doc)) throw new Busy("Another worker is on this file");
  const doc = await leased.begin(stored?.doc);
  if (doc && !(await hold(gate, key, leased, doc, stored?.revision ?? null))) throw taken();
}

const taken = (): Busy => new Busy("Another worker took this file");

/** Takes the lease, works, and gives it up. Returns false, having done nothing, if the item is at another revision. */
async function hold<Doc extends Leased>(
  gate: Gate,
  key: Key,
  { work, options }: LeasedWork<Doc>,
  doc: Doc,
  revision: string | null,
): Promise<boolean> {
  let ifRevision = revision;
  async function write(next: Doc): Promise<boolean> {
    try {
      ifRevision = (await gate.ledger.put(key, next, { ...options?.(next), ifRevision })).revision;
      return true;
    } catch (error) {
      if (error instanceof Conflict) return false;
      throw error;
    }
  }
  const lease = { id: randomUUID(), until: gate.deadline() + MARGIN, worker: gate.workers?.self };
  const working: WorkingCopy<Doc> = { doc };
  const withoutLease = (): Doc => ({ ...working.doc, lease: undefined });
  try {
    if (!(await write({ ...doc, lease }))) return false;
    await work(working);
    if (!(await write(withoutLease()))) throw taken();
    return true;
  } catch (error) {
    // A failed write may have gone through, so read the item again. If this fails too, the lease runs out by itself.
    const releaseIfOurs = (current?: Doc): Doc | undefined =>
      current?.lease?.id === lease.id ? withoutLease() : current;
    await updateDoc(gate.ledger, key, releaseIfOurs, options).catch(() => undefined);
    throw error;
  }
}
