/** Groups files that landed long ago into the deliveries that the gate would have made of them. */

import { classify } from "../gate/deliveries/classify.ts";
import type { StageScope } from "../gate/deliveries/placement.ts";
import type { JobClaims } from "../gate/judging/job-findings.ts";
import {
  byOutput,
  deliveryKey,
  type Job,
  jobOfManifest,
  markerFinder,
  newestOf,
  placingKey,
  toListing,
} from "../gate/parts/jobs.ts";
import { isJobId, type Part } from "../gate/parts/part.ts";
import { DEFAULT_SETTINGS } from "../gate/settings.ts";
import type { ObjectStore, StoredObject } from "../model/object-store.ts";
import { dateOfKey } from "../object-keys/dataset-and-date.ts";
import { folderOf, nameOf } from "../object-keys/partitions.ts";
import { tableOfLog } from "../object-keys/table-formats.ts";
import { groupBy } from "../util/collections.ts";
import { Refusal } from "../util/errors.ts";
import { shift } from "../util/time.ts";
import { inDateOrder } from "./order.ts";

export interface PastDelivery {
  key: string;
  /** The key that gives its dataset, date and contract. */
  placeAs: string;
  objects: StoredObject[];
  job?: JobClaims;
}

type Reader = Pick<ObjectStore, "read">;

/**
 * Returns the deliveries in date order. With `wholeTables`, the jobs of one table are not told apart.
 * @throws Refusal if there is nothing but a table that has a log.
 */
export async function pastDeliveries(
  scope: StageScope,
  store: Reader,
  found: StoredObject[],
  { wholeTables = false } = {},
): Promise<PastDelivery[]> {
  const logged = new Map(found.flatMap(({ key }) => tableOfLog(key) ?? []).map((table) => [table.root, table]));
  const listing = toListing(scope, found);
  const roots = [...logged.keys()];
  const parts = listing.parts.filter(({ key }) => !roots.some((root) => key.startsWith(root)));
  const deliveries: PastDelivery[] = found
    .filter(({ key, size }) => classify(scope, key, size) === "data")
    .map((object) => ({ key: object.key, placeAs: object.key, objects: [object] }));

  const markersOf = markerFinder(listing.markers);
  for (const output of byOutput(scope, parts)) {
    for (const ofMarker of groupBy(output, (part) => markersOf(part)[0]?.key ?? "")) {
      const marker = ofMarker[0] && markersOf(ofMarker[0])[0];
      for (const job of await jobsUnder(store, ofMarker, marker, wholeTables)) {
        const { parts: objects, manifest } = job;
        deliveries.push({ key: deliveryKey(objects), placeAs: placingKey(scope, job), objects, job: { manifest } });
      }
    }
  }
  const [table] = logged.values();
  if (table && deliveries.length === 0) {
    throw new Refusal("invalid", `This is a table in ${table.format} format, which cannot be checked file by file.`);
  }
  const byKey = new Map(groupBy(deliveries, ({ placeAs }) => placeAs).map((group) => [group[0]?.placeAs ?? "", group]));
  return inDateOrder([...byKey.keys()], scope).flatMap((key) => byKey.get(key) ?? []);
}

async function jobsUnder(
  store: Reader,
  parts: Part[],
  marker: StoredObject | undefined,
  whole: boolean,
): Promise<Job[]> {
  const described = marker && (await jobOfManifest(store, marker, parts));
  const listedFolders = new Set(described?.parts.map(({ key }) => folderOf(key)));
  const others = parts.filter(({ key }) => !listedFolders.has(folderOf(key)));
  const groups = whole ? [others] : splitJobs(others, marker !== undefined);
  const jobs = groups.filter((group) => group.length > 0).map((group) => ({ parts: group, marker }));
  return described ? [...jobs, described] : jobs;
}

/** A declared part that no producer's layout fits has its own name for a job, which tells nothing. */
const jobOf = ({ key, job }: Part): string => (job === nameOf(key) ? "" : job);

/** The date of a part's folder or, failing that, the day in a declared part's own name. */
function dateOf({ key, job }: Part): string {
  return dateOfKey(folderOf(key)) ?? (job === nameOf(key) ? dateOfKey(key)?.slice(0, 10) : undefined) ?? "";
}

/**
 * Copying a table loses its times, so names decide where they can. Parts that carry one job's id are one delivery.
 * Otherwise each date is one, unless a marker covers dates that were written together.
 */
function splitJobs(parts: Part[], isMarked: boolean): Part[][] {
  const jobs = new Set(parts.map(jobOf));
  const since = parts.length > 0 ? shift(newestOf(parts), -DEFAULT_SETTINGS.quietPeriod) : "";
  const isOneWrite = isMarked && parts.every(({ lastModified }) => lastModified >= since);
  if (jobs.size === 1 && (isOneWrite || [...jobs].every(isJobId))) return [parts];
  return groupBy(parts, dateOf).flatMap((ofDate) => {
    // A job numbers its parts from the start, so a number that comes twice in a folder shows an append.
    const numbers = new Set(ofDate.map((part) => part.key.replace(jobOf(part), "")));
    return numbers.size < ofDate.length ? groupBy(ofDate, ({ job }) => job) : [ofDate];
  });
}
