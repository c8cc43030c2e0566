/** The publish step copies a delivery to the clean bucket, once, unless a newer version of its key is there. */

import { ObjectGone } from "../../model/object-store.ts";
import { type Delivery, type DeliverySource, hasParts } from "../deliveries/delivery.ts";
import { publishParts } from "../parts/publish-parts.ts";
import { withLease } from "../state/lease.ts";
import { type RunProgress, reviewOf, type StepResult, sourceOf } from "../state/progress.ts";
import { isNewer, publishedVersion, rankedVersion, type Slot, slotKey, versionInClean } from "../state/versions.ts";
import type { Gate } from "../types.ts";

type CopyOutcome = "published" | "superseded" | "gone";

/** What the first attempt at a small file adds. */
interface FirstAttempt {
  /** What the clean key held a moment ago. It still does if no copy to that key has ever been begun. */
  inClean: Promise<string | null>;
  /** Called between the copy and the end of its lease. */
  onCopied(): void;
}

export async function publish(gate: Gate, progress: RunProgress, first?: FirstAttempt): Promise<StepResult> {
  const source = await sourceOf(gate, progress);
  const { delivery } = progress;
  const copied = await (hasParts(delivery)
    ? publishParts(gate, delivery, source)
    : copyOnce(gate, delivery, source, first));
  const isReleased = copied === "published" && reviewOf(progress)?.type === "release";
  return { next: { name: "record", outcome: isReleased ? "released" : copied } };
}

/**
 * Copies under the lease of the clean key. The intent to copy is stored first, with what the key held, so that the next
 * worker can tell whether an interrupted copy went through.
 */
async function copyOnce(
  gate: Gate,
  delivery: Delivery,
  source?: DeliverySource,
  first?: FirstAttempt,
): Promise<CopyOutcome> {
  const [object] = source?.objects ?? [];
  if (!source || !object) return "gone";
  const { key, runId } = delivery;
  let outcome: CopyOutcome = "published";
  const version = await rankedVersion(gate, delivery);
  await withLease<Slot>(gate, slotKey(key), {
    ifAbsent: first && { copying: { version, before: await first.inClean } },
    async begin(slot = {}) {
      const before = await versionInClean(gate, key);
      const published = publishedVersion(slot, before);
      // An earlier attempt made the copy. All that may be left is to clear its intent.
      if (published?.runId === runId) return slot.copying && { published };
      if (published && !(await isNewer(gate, version, published))) {
        outcome = "superseded";
        return undefined;
      }
      return { published, copying: { version, before } };
    },
    async work(slot) {
      const { published, copying } = slot.doc;
      if (!copying) return;
      try {
        await gate.clean.copyFrom(source.store, object, key);
        slot.doc = { published: copying.version };
        first?.onCopied();
      } catch (error) {
        if (!(error instanceof ObjectGone)) throw error;
        slot.doc = { published };
        outcome = "gone";
      }
    },
  });
  return outcome;
}
