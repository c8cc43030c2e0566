/** Starts the record of a table that version 0.1.0 gated, folder by folder or file by file, from what it left behind. */

import { folderOf } from "../../object-keys/partitions.ts";
import { collect, groupBy } from "../../util/collections.ts";
import { inParallel } from "../../util/parallel.ts";
import { folderRunId } from "../deliveries/delivery.ts";
import { startedRuns } from "../state/progress.ts";
import { runsOfKey } from "../state/runs.ts";
import type { Gate } from "../types.ts";
import { type Listing, newestOf, tableOf, toListing } from "./jobs.ts";
import type { Part } from "./part.ts";
import { objectId, type TableRun, toTaken } from "./table-record.ts";

const byFolder = (parts: Part[]): Part[][] => groupBy(parts, ({ key, prefix }) => folderOf(key) + prefix);

export async function adoptRuns(gate: Gate, table: string, { parts }: Listing): Promise<TableRun[]> {
  const landed = new Map(parts.map((part) => [part.key, part]));
  // That version wrote to no shared bucket, so the parts in one are someone else's.
  const objects = gate.clean.isShared ? [] : await collect(gate.clean.list(table));
  const inClean = toListing(gate, objects).parts.filter(({ key }) => tableOf(key) === table);
  /** A copy stands for the landed part of its key, unless that part was written after the copy was made. */
  function sourceOf(copy: Part): Part {
    const source = landed.get(copy.key);
    return source && source.lastModified <= copy.lastModified ? source : copy;
  }
  const published = byFolder(inClean).map((copies) => toRun(copies.map(sourceOf), true));

  const copied = new Set(inClean.map((copy) => objectId(sourceOf(copy))));
  const isLeft = (part: Part): boolean => !copied.has(objectId(part));
  const folders = byFolder(parts).filter((ofFolder) => ofFolder.some(isLeft));
  const started = await startedRuns(gate.ledger, folders.map(folderRunId));
  const unpublished = await inParallel(folders, async (ofFolder) => {
    if (started.has(folderRunId(ofFolder))) return [toRun(ofFolder, false)];
    const judged: Part[] = [];
    for (const part of ofFolder.filter((each) => isLeft(each) && each.producer !== "Spark")) {
      const [run] = await runsOfKey(gate.ledger, part.key, 1);
      if (run && run.landedAt >= part.lastModified) judged.push(part);
    }
    return judged.length > 0 ? [toRun(judged, false)] : [];
  });
  return [...published, ...unpublished.flat()];
}

function toRun(parts: Part[], isPublished: boolean): TableRun {
  return { runId: folderRunId(parts), landedAt: newestOf(parts), parts: parts.map(toTaken), alsoSeen: [], isPublished };
}
