import { createHash } from "node:crypto";

export interface Key {
  pk: string;
  sk: string;
}

/** A short, stable hash of text of any length. */
export const digest = (...parts: string[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 20);

export const shardOf = (text: string, shards: number): number => Number.parseInt(digest(text).slice(0, 6), 16) % shards;

const partition = (kind: string) => (name: string, sk: string) => ({ pk: `${kind}#${digest(name)}`, sk });

/** The only partition that a channel's function may write. */
export const RECEIPTS_PARTITION = "RECEIPTS";

/** The table's partitions. docs/architecture.md lists what each one holds. */
export const keys = {
  run: (runId: string, sk: string): Key => ({ pk: `RUN#${runId}`, sk }),
  alert: (alertId: string, sk: string): Key => ({ pk: `ALERT#${alertId}`, sk }),
  file: partition("FILE"),
  dataset: partition("DATASET"),
  history: partition("HISTORY"),
  heldHistory: partition("HELD"),
  hours: partition("HOURS"),
  review: (reviewId: string): Key => ({ pk: `REVIEW#${reviewId}`, sk: "REVIEW" }),
  totals: (shard: number): Key => ({ pk: `TOTALS#${shard}`, sk: "TOTALS" }),
  stage: (sk: string): Key => ({ pk: "STAGE", sk }),
  receipt: (sk: string): Key => ({ pk: RECEIPTS_PARTITION, sk }),
  overflow: (revision: string, part: number): Key => ({ pk: `OVERFLOW#${revision}`, sk: String(part) }),
};
