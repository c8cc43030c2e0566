/** Decides which of a table's new parts are complete: at their marker, or after a quiet period. */

import type { StoredObject } from "../../model/object-store.ts";
import { folderOf } from "../../object-keys/partitions.ts";
import { groupBy } from "../../util/collections.ts";
import { DAY, SECOND } from "../../util/time.ts";
import type { Gate } from "../types.ts";
import { type Job, jobOfManifest, type Listing, markerFinder, newestOf } from "./jobs.ts";
import { declaredMarker, type Part, quietPeriodOf } from "./part.ts";
import { type Earlier, withContinuedParts } from "./reruns.ts";
import { objectId } from "./table-record.ts";

/** S3 keeps times to the second. After this long, any further part will show as newer than the marker. */
const MARKER_DELAY = 2 * SECOND;
/** In a table that is never quiet, a partition is complete by itself after this many quiet periods. */
const PERIODS_FOR_BUSY_TABLE = 6;
/** Parts whose declared marker has not come after this long are held. */
const MARKER_TIMEOUT = DAY;

export interface CompleteJob extends Job {
  landedAt: string;
  /** The new parts that it settles, including any that its manifest leaves out. */
  settles: Part[];
  missingMarker?: string;
}

/** One output of a table, as it stands. */
export interface Output extends Listing {
  /** The parts that no run has taken. */
  fresh: Part[];
  earlier: Earlier;
  seen: Set<string>;
  /** The time of a `_SUCCESS` above the table. */
  markedAt?: string;
}

/** Parts may have come since the listing, so it shows a quiet period only up to the time at which it was asked for. */
type ListedOutput = Output & { listedAt: string };

const quietSince = ({ listedAt }: ListedOutput, time: string): number => Date.parse(listedAt) - Date.parse(time);

/** A job, and how many milliseconds must pass before it is complete. */
type Candidate = CompleteJob & { wait: number };

export async function findJobs(gate: Gate, output: ListedOutput): Promise<Candidate[]> {
  const markersOf = markerFinder(output.markers);
  const covered = new Map<StoredObject, Part[]>();
  for (const part of output.fresh) {
    for (const marker of markersOf(part)) {
      if (!covered.has(marker)) covered.set(marker, []);
      covered.get(marker)?.push(part);
    }
  }
  const jobs: Candidate[] = [];
  const unmarked = new Set(output.fresh);
  const deepestFirst = [...covered].sort(([a], [b]) => folderOf(b.key).length - folderOf(a.key).length);
  for (const [marker, parts] of deepestFirst) {
    const fresh = parts.filter((part) => unmarked.has(part));
    if (fresh.length === 0) continue;
    const listable = output.parts.filter(({ key }) => key.startsWith(folderOf(marker.key)));
    const job = await markedJob(gate, output, { marker, fresh, listable });
    if (!job) continue;
    jobs.push(job);
    for (const part of job.settles) unmarked.delete(part);
  }
  return [...jobs, ...unmarkedJobs(gate, output, [...unmarked])];
}

const markerDelay = ({ settings }: Gate): number => Math.min(MARKER_DELAY, settings.pollInterval);

async function markedJob(
  gate: Gate,
  output: ListedOutput,
  { marker, fresh, listable }: { marker: StoredObject; fresh: Part[]; listable: Part[] },
): Promise<Candidate | undefined> {
  const { earlier, seen } = output;
  const described = await jobOfManifest(gate.landing, marker, listable);
  const listed = new Set(described?.parts);
  const isNew = !seen.has(objectId(marker));
  // A part that came after a manifest, and is not in it, belongs to a later job.
  const isCovered = (part: Part): boolean => listed.has(part) || (isNew && part.lastModified <= marker.lastModified);
  const settles = described ? fresh.filter(isCovered) : fresh;
  if (settles.length === 0) return undefined;
  const lastPartAt = newestOf(settles);
  const isLast = marker.lastModified >= lastPartAt;
  // A marker that is older than a part was left by an earlier job, or else was copied here ahead of its parts.
  if (!isLast && !described && !(isNew && declaredMarker(fresh[0] ?? {}))) return undefined;

  const job = described ?? { parts: withContinuedParts(gate, fresh, earlier), marker };
  const isWhole = isLast && !job.manifest?.problem;
  const wait = (isWhole ? markerDelay(gate) : quietPeriodOf(gate.settings, fresh[0])) - quietSince(output, lastPartAt);
  return { ...job, settles, wait, landedAt: isLast ? marker.lastModified : lastPartAt };
}

function unmarkedJobs(gate: Gate, output: ListedOutput, fresh: Part[]): Candidate[] {
  if (fresh.length === 0) return [];
  const { earlier, markedAt, markers } = output;
  const missingMarker = declaredMarker(fresh[0] ?? {});
  const quietPeriod = missingMarker ? MARKER_TIMEOUT : quietPeriodOf(gate.settings, fresh[0]);
  const isMarked = markedAt !== undefined && markedAt >= newestOf(fresh) && !fresh[0]?.complete;

  function toJob(settles: Part[]): Candidate {
    const lastPartAt = newestOf(settles);
    const parts = withContinuedParts(gate, settles, earlier);
    // An older `_SUCCESS` still shows where the job puts its marker.
    const marker = markerFinder(markers)(parts[0] as Part).find(
      ({ key, size }) => size === 0 && parts.every((part) => part.key.startsWith(folderOf(key))),
    );
    const wait = (isMarked ? markerDelay(gate) : quietPeriod) - quietSince(output, lastPartAt);
    return { parts, marker, settles, missingMarker, wait, landedAt: (isMarked && markedAt) || lastPartAt };
  }

  if (isMarked || quietSince(output, newestOf(fresh)) >= quietPeriod) return [toJob(fresh)];
  const folders = groupBy(fresh, ({ key }) => folderOf(key));
  const isOverdue = (parts: Part[]): boolean =>
    quietSince(output, newestOf(parts)) >= PERIODS_FOR_BUSY_TABLE * quietPeriod;
  const overdue = folders.filter(isOverdue).flat();
  const recent = folders.filter((parts) => !isOverdue(parts)).flat();
  return [overdue, recent].filter((parts) => parts.length > 0).map(toJob);
}
