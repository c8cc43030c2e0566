import { randomBytes } from "node:crypto";
import { now } from "../util/time.ts";
import { updateDoc } from "./documents.ts";
import { keys } from "./keys.ts";
import type { Ledger } from "./table.ts";

interface StageIdentity {
  /** The secret key for the hashes of learned values. */
  hashKey: string;
  /** When Weir first ran here. Files that landed earlier are not looked for. */
  startedAt: string;
}

const cache = new WeakMap<Ledger["connection"], StageIdentity>();

/** Made on first use and never changed, so each process reads it once. */
export async function stageIdentity(ledger: Ledger): Promise<StageIdentity> {
  const identity =
    cache.get(ledger.connection) ??
    (await updateDoc<StageIdentity>(
      ledger,
      keys.stage("IDENTITY"),
      (stored) => stored ?? { hashKey: randomBytes(32).toString("hex"), startedAt: now() },
    ));
  cache.set(ledger.connection, identity);
  return identity;
}

const STOPPAGE = keys.stage("STOPPAGE");

/** Records why no file is being checked, for the status to show. With no reason, files are checked again. */
export async function noteStoppage(ledger: Ledger, reason?: string): Promise<void> {
  if (reason === undefined) await ledger.delete(STOPPAGE);
  else await ledger.put(STOPPAGE, reason);
}

export const loadStoppage = async (ledger: Ledger): Promise<string | undefined> =>
  (await ledger.get<string>(STOPPAGE))?.doc;
