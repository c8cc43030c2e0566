import { MINUTE, SECOND } from "../util/time.ts";

export const DEFAULT_SETTINGS: Omit<GateSettings, "stage" | "commandTarget"> = {
  mode: "enforce",
  unclaimed: "monitor",
  prefixes: [""],
  ignore: [],
  passThrough: [],
  quietPeriod: 10 * MINUTE,
  pollInterval: 30 * SECOND,
  // The download and what DuckDB spills must share a Lambda's 10 GB of disk and its 15 minutes.
  maxLocalBytes: 3 * 1024 ** 3,
  sampleRetentionDays: 30,
  historyRetentionDays: 400,
};

/** Durations are in milliseconds. */
export interface GateSettings {
  stage: string;
  /** What `weir` commands in alerts end with: `--stage prod` or `--state DIR`. */
  commandTarget: string;
  /** The hosted dashboard's address, ending in a slash, if the stage has one. */
  dashboardUrl?: string;
  mode: "enforce" | "observe";
  /** What becomes of a file that no contract claims: the monitors alone judge it, or it is held. */
  unclaimed: "monitor" | "hold";
  /** Keys outside these prefixes are ignored. There is at least one, and none starts another. */
  prefixes: string[];
  /** Globs of keys that get no run and are not published. */
  ignore: string[];
  /** Globs of keys that are published without being checked. */
  passThrough: string[];
  /** Part files with no `_SUCCESS` are complete after this long without a new one. */
  quietPeriod: number;
  /** How often a waiting run is tried again. */
  pollInterval: number;
  /** Larger deliveries go to the remote engine. */
  maxLocalBytes: number;
  sampleRetentionDays: number;
  historyRetentionDays: number;
}

/** The prefixes of a stage, from its props or its entry in cdk.json. */
export function prefixesOf({ prefix = "", watch }: { prefix?: string; watch?: { prefix?: string }[] }): string[] {
  return watch?.map((location) => location.prefix ?? "") ?? [prefix];
}
