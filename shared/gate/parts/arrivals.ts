/**
 * When the parts of a job arrived. A listing dates a multipart upload by when it began, and only its event says when it
 * ended. So those times are kept in the ledger, for whichever worker next looks at the part's table.
 */

import { updateDoc } from "../../ledger/documents.ts";
import { type Key, keys } from "../../ledger/keys.ts";
import type { StoredObject } from "../../model/object-store.ts";
import { inParallel } from "../../util/parallel.ts";
import { DAY, now, shift } from "../../util/time.ts";
import { isMultipart } from "../deliveries/delivery.ts";
import type { Gate, Landed } from "../types.ts";
import type { Part } from "./part.ts";

/** Longer than any part waits for its job. */
const KEPT_FOR = 7 * DAY;

type Upload = Pick<StoredObject, "key" | "etag">;

interface Arrival extends Upload {
  at: string;
  /** No event has come, and `at` is when the part was first seen. */
  isEstimate?: true;
}

const arrivalKey = ({ key, etag }: Upload): Key => keys.file(key, `ARRIVAL#${etag}`);

function updateArrival(gate: Gate, upload: Upload, change: (stored?: Arrival) => Arrival): Promise<Arrival> {
  return updateDoc<Arrival>(gate.ledger, arrivalKey(upload), change, () => ({ expiresAt: shift(now(), KEPT_FOR) }));
}

/** Notes the time of a part's event. Returns whether it replaced an estimate, which may be keeping a job waiting. */
export async function noteArrival(gate: Gate, { key, etag = "", at }: Landed): Promise<boolean> {
  if (at === undefined || !isMultipart({ etag })) return false;
  let wasEstimate = false;
  await updateArrival(gate, { key, etag }, (stored) => {
    wasEstimate = stored?.isEstimate === true;
    return stored && !wasEstimate && stored.at >= at ? stored : { key, etag, at };
  });
  return wasEstimate;
}

/** Sets `arrivedAt` on each multipart upload among the parts. One whose event has not come counts as arriving now. */
export async function addArrivals(gate: Gate, parts: Part[]): Promise<void> {
  const uploads = parts.filter(isMultipart);
  const items = await gate.ledger.getMany<Arrival>(uploads.map(arrivalKey));
  const noted = new Map(items.map(({ doc }) => [doc.key, doc]));
  await inParallel(uploads, async (part) => {
    const { key, etag, lastModified } = part;
    // An earlier time is that of an earlier upload of the same bytes.
    const isOfPart = (arrival?: Arrival): arrival is Arrival => arrival !== undefined && arrival.at >= lastModified;
    const estimate: Arrival = { key, etag, at: now(), isEstimate: true };
    const orEstimate = (stored?: Arrival): Arrival => (isOfPart(stored) ? stored : estimate);
    const known = noted.get(key);
    part.arrivedAt = (isOfPart(known) ? known : await updateArrival(gate, part, orEstimate)).at;
  });
}
