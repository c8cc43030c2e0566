/** The receive step works out which delivery an event is about. */

import { folderOf, nameOf } from "../../object-keys/partitions.ts";
import { tableOfLog } from "../../object-keys/table-formats.ts";
import { now, SECOND, shift } from "../../util/time.ts";
import { classify } from "../deliveries/classify.ts";
import { fileDelivery, isMultipart } from "../deliveries/delivery.ts";
import { noteArrival } from "../parts/arrivals.ts";
import { formDeliveries, queueMarkedTables } from "../parts/form-deliveries.ts";
import { reportLoggedTable } from "../parts/logged-tables.ts";
import { parseJsonManifest, readMarker } from "../parts/manifest.ts";
import { isDeclaredMarker, isManifest, partOf, quietPeriodOf } from "../parts/part.ts";
import { newProgress, type RunProgress } from "../state/progress.ts";
import type { Gate, Landed, TaskOf } from "../types.ts";

/** How far this clock may be ahead of S3's, in milliseconds. */
const CLOCK_SKEW = 500;

export type ArrivalTask = TaskOf<"landed" | "folder">;

/** Returns the run to start, if the event is about a file. The runs of parts are queued once their job is complete. */
export async function receive(gate: Gate, task: ArrivalTask): Promise<RunProgress | undefined> {
  if (task.type === "folder") {
    await formDeliveries(gate, task);
    return undefined;
  }
  const { key } = task;
  switch (classify(gate, key)) {
    case "ignored":
    case "temporary":
      return undefined;
    case "table log": {
      const table = tableOfLog(key);
      if (table) await reportLoggedTable(gate, table);
      return undefined;
    }
    case "marker":
      return receiveMarker(gate, task);
    case "part":
      await receivePart(gate, task);
      return undefined;
    default:
      return receiveFile(gate, task);
  }
}

async function receivePart(gate: Gate, task: Landed): Promise<void> {
  const mayBeComplete = await noteArrival(gate, task);
  const delay = mayBeComplete ? 0 : quietPeriodOf(gate.settings, partOf(gate, task.key));
  await gate.enqueue({ type: "folder", folder: folderOf(task.key) }, delay);
}

async function receiveMarker(gate: Gate, task: Landed): Promise<RunProgress | undefined> {
  const marker = await gate.landing.head(task.key);
  if (!marker) return undefined;
  const parts = await queueMarkedTables(gate, marker);
  if (!isManifest(marker.key) || isDeclaredMarker(gate, marker.key)) return undefined;
  // A file such as `cargo_manifest` is data, if it neither lists parts nor has any beside it.
  const hasParts = parts.some(({ manifest }) => manifest === nameOf(marker.key));
  const isData = !hasParts && !parseJsonManifest(await readMarker(gate.landing, marker));
  return isData ? receiveFile(gate, task) : undefined;
}

async function receiveFile(gate: Gate, { key, versionId, etag, at }: Landed): Promise<RunProgress | undefined> {
  const askedAt = now();
  const newest = await gate.landing.head(key);
  const object = !versionId || newest?.versionId === versionId ? newest : await gate.landing.head(key, versionId);
  if (object?.size === 0 && classify(gate, key, 0) === "ignored") return undefined;
  const isOverwritten = !versionId && etag !== undefined && etag !== object?.etag;
  if (object && !isOverwritten) {
    // With no event, all that is known of a multipart upload is that it has arrived by now.
    const delivery = fileDelivery(object, at ?? (isMultipart(object) ? now() : undefined));
    const isLastOfItsSecond = object === newest && askedAt >= shift(object.lastModified, SECOND + CLOCK_SKEW);
    return newProgress(isLastOfItsSecond ? { ...delivery, newestAt: askedAt } : delivery);
  }
  // The bytes are gone. Without a version id, there is nothing to name a run by either.
  if (!versionId) return undefined;
  const erased = { key, versionId, etag: etag ?? "", size: 0, lastModified: at ?? now() };
  return newProgress(fileDelivery(erased), { type: "erased" });
}
