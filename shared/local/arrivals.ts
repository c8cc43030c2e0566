import type { Stats } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { loadProgress } from "../gate/state/progress.ts";
import { runsOfKey } from "../gate/state/runs.ts";
import { updateDoc } from "../ledger/documents.ts";
import { keys } from "../ledger/keys.ts";
import type { Ledger } from "../ledger/table.ts";
import { folderOf } from "../object-keys/partitions.ts";
import type { LandingTime } from "../storage/folder.ts";
import { unlessAbsent } from "../storage/folder-paths.ts";
import { SECOND } from "../util/time.ts";

/** The latest delivery under a key. */
interface Arrival {
  etag: string;
  landedAt: string;
  /** The file's modification time. It is unknown if the arrival was worked out from a run. */
  modifiedMs?: number;
  /** When the file was last confirmed to be this delivery. */
  seenMs: number;
}

export interface Arrivals {
  landingTime: LandingTime;
  /** Notes that a file was removed, so that the next one under its key is a new delivery. */
  noteRemoved(key: string): void;
}

/**
 * Remembers when each file landed, which is part of its run's id. The file's change time will not do, because a
 * new link, `chmod` or a restore also moves it. A file is the same delivery while its bytes and modification time are.
 */
export async function openArrivals(ledger: Ledger, stateFolder: string): Promise<Arrivals> {
  const restoredMs = await lastRestored(stateFolder);
  const openedMs = Date.now();
  const inodes = new Map<string, number | "removed">();

  function isUnmodified({ modifiedMs, landedAt, seenMs }: Arrival, { mtimeMs }: Stats): boolean {
    // Restoring the whole folder with a plain copy gives every file a new time, which does not make it a new delivery.
    if (seenMs < restoredMs && mtimeMs <= openedMs) return true;
    return modifiedMs === undefined ? mtimeMs <= Date.parse(landedAt) + 1 : isSameTime(modifiedMs, mtimeMs);
  }

  return {
    noteRemoved: (key) => void inodes.set(key, "removed"),
    async landingTime(key, etag, stats) {
      const wasReplaced = (inodes.get(key) ?? stats.ino) !== stats.ino;
      const arrival = await updateDoc<Arrival, Arrival>(ledger, keys.file(key, "ARRIVAL"), async (stored) => {
        const known = stored ?? (await arrivalOfLatestRun(ledger, key));
        const isSame = known?.etag === etag && !wasReplaced && isUnmodified(known, stats);
        if (isSame && known.modifiedMs === stats.mtimeMs && known.seenMs >= restoredMs) return known;
        const landedAt = isSame ? known.landedAt : stats.ctime.toISOString();
        return { etag, landedAt, modifiedMs: stats.mtimeMs, seenMs: Date.now() };
      });
      inodes.set(key, stats.ino);
      return arrival.landedAt;
    },
  };
}

/** Copies round a time to the millisecond, tar to the second and zip to two. */
const isSameTime = (originalMs: number, copyMs: number): boolean =>
  Math.abs(originalMs - copyMs) < (copyMs % SECOND === 0 ? 2 * SECOND : 2);

/** When the folder was last copied without its times. The marker is written once, so only such a copy moves its time. */
async function lastRestored(stateFolder: string): Promise<number> {
  const marker = join(stateFolder, "restored");
  if (!(await unlessAbsent(stat(marker)))) await writeFile(marker, "");
  return (await stat(marker)).mtimeMs;
}

/** Works out the arrival of a file that was judged before the ledger kept arrivals. */
async function arrivalOfLatestRun(ledger: Ledger, key: string): Promise<Arrival | undefined> {
  // Only these parts were judged by the folder then.
  const isSparkPart = /\/part-(?:[a-z]-)?\d[^/]*$/.test(key);
  for (const { runId } of await runsOfKey(ledger, isSparkPart ? folderOf(key) : key)) {
    const progress = await loadProgress(ledger, runId);
    // A run of `weir check` has no delivery.
    if (!progress) continue;
    const object = progress.delivery.objects.find((each) => each.key === key);
    return object && { etag: object.etag, landedAt: object.lastModified, seenMs: Date.parse(progress.touchedAt) };
  }
  return undefined;
}
