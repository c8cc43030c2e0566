import type { Figures } from "../../checks/change.ts";
import type { Layout } from "../../formats/types.ts";
import type { ColumnType } from "../../model/profile.ts";
import type { DecimalMark } from "../../profile/values/written-numbers.ts";
import type { MonitorName } from "../catalog.ts";

/**
 * - `accepted`: published by its verdict.
 * - `held`: blocked (or would have been), even if released once. It arrived, but teaches no baseline.
 * - `normal`: a person accepted it as the new normal.
 */
export type Standing = "accepted" | "held" | "normal";

/** What history keeps of one delivery. */
export interface Observation {
  runId: string;
  /** Deliveries of the same dated key share a slot, and the later accepted one replaces the earlier. */
  slot: string;
  at: string;
  arrivedAt: string;
  rowCount: number | null;
  standing: Standing;
  learned: FileStats;
  /** What the rules that limit change measured. */
  figures?: Figures;
}

/**
 * What a monitor made of its value in one delivery. An ordinary value has no mark.
 * - `warned`: it was out of range. It becomes the new normal if it lasts.
 * - `faulty`: it was damage that would block, or a lost column. Only a person can make it normal.
 * - `suppressed`: it was out of range while its monitor was suppressed. It teaches nothing.
 * - `settled`: it completed a lasting change, which is the new normal from its first delivery on.
 */
export type Mark = "warned" | "faulty" | "suppressed" | "settled";

export interface Marked {
  marks?: Partial<Record<MonitorName, Mark>>;
  /** One of its metrics was out of range, so the others cannot be trusted either. */
  suspect?: true;
}

export interface ColumnStats extends Marked {
  name: string;
  /** The header's cell, where that is not exactly the name. */
  spelled?: string;
  /** Absent where every value was null. */
  type?: ColumnType;
  dateFormat?: string;
  /** For numbers written as text, where the file left no doubt. */
  decimalMark?: DecimalMark;
  /** Every value was a month, a weekday or the like. */
  namesPeriod?: true;
  /** Its values looked personal, here or in earlier files. */
  personal?: true;
  metrics: Partial<Record<MonitorName, number>>;
  /** A sketch of its text values, and one of their patterns. */
  values?: StoredSketch;
  patterns?: StoredSketch;
}

export interface StoredSketch {
  /** Keyed hashes of equal length, run together. */
  hashes: string;
  /** Every value ranked below this is among them. */
  reach: number;
}

/** What the monitors keep of a file. It holds no cell's text. */
export interface FileStats extends Marked {
  columns: ColumnStats[];
  format?: Layout["format"];
  delimiter?: string;
  /** As in `Layout`. Absent where they were not recorded, which says nothing of the file. */
  titleLines?: number;
  emptyLines?: number;
  endsInLineBreak?: boolean;
  partsDiffer?: true;
  /** The first row differs from file to file, so columns go by their position. */
  headerless?: true;
  /** Keyed digests of the header, of the rows, and of the rows without their dates. */
  header?: string;
  content?: string;
  undated?: string;
  duplicates?: number;
  durationMs?: number;
  /** It came before the dataset was mature. */
  early?: true;
  /** It was quiet on a day off or a holiday. */
  dayOff?: true;

  // The rest is handed on from each delivery to the next, so that it outlives the window of history.
  /** A person has accepted a file with no rows as normal. */
  emptyIsNormal?: true;
  /** When a person last accepted another volume as normal. */
  volumeAcceptedAt?: string;
  /** The working days of the last year on which the feed was closed, among those since `since`. They show its country. */
  closures?: { since: string; days: string[] };
  /** Since when deliveries have had findings without a break. */
  findingsSince?: string;
}

/** The deliveries of one UTC hour that were not held. */
export interface HourTotal {
  hour: string;
  files: number;
  rows: number;
  /** How many of the files had a finding about the volume. */
  warnings?: number;
}

export const isPublished = ({ standing }: Observation): boolean => standing !== "held";

export const isFinding = (mark: Mark | undefined): boolean => mark !== undefined && mark !== "settled";

export const hasFindings = (stats: FileStats): boolean =>
  [stats, ...stats.columns].some(({ marks = {} }) => Object.values(marks).some(isFinding));
