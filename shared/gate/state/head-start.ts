/** A small file spends its time waiting for AWS, so what its first attempt will read is asked for all at once. */

import type { DataFile } from "../../formats/types.ts";
import { datasetRange } from "../../ledger/datasets.ts";
import { ledgerHistory } from "../../ledger/history.ts";
import { readRecentHistory } from "../../ledger/recent-history.ts";
import { withSnapshot } from "../../ledger/snapshot.ts";
import type { HistorySource } from "../../monitors/baseline/history.ts";
import { withScratch } from "../../util/temporary.ts";
import { classify } from "../deliveries/classify.ts";
import { bytesOf, type Delivery, download } from "../deliveries/delivery.ts";
import { placeByName } from "../deliveries/placement.ts";
import type { Gate } from "../types.ts";
import { versionInClean } from "./versions.ts";

/** So little cannot exhaust a worker, which matters because the download begins before a crash would be counted. */
const SMALL_FILE = 4 * 1024 ** 2;

/** Only a run's first attempt gets one, so it also shows that nothing is stored of the run yet. */
export interface HeadStart {
  /** Its ledger has a snapshot of the dataset's status, settings and incidents. */
  gate: Gate;
  history: HistorySource;
  files: Promise<DataFile[]>;
  /** From `versionInClean`. */
  inClean: Promise<string | null>;
}

/** Runs `work` on a file that has just landed, with a head start if it is small. */
export function withHeadStart(
  gate: Gate,
  { key, objects }: Delivery,
  work: (headStart?: HeadStart) => Promise<void>,
): Promise<void> {
  const size = bytesOf(objects);
  const isSmall = size > 0 && size <= Math.min(SMALL_FILE, gate.settings.maxLocalBytes);
  if (!isSmall || classify(gate, key) !== "data") return work();
  return withScratch(async (scratch) => {
    const { dataset } = placeByName(gate, key);
    const { ledger, read } = withSnapshot(gate.ledger, datasetRange(dataset));
    const recent = readRecentHistory(gate.ledger, dataset);
    const files = download({ store: gate.landing, objects }, scratch, "data");
    const inClean = versionInClean(gate, key);
    // A failure is thrown to the step that needs the answer.
    const requests = Promise.allSettled([read, recent, files, inClean]);
    try {
      await work({ gate: { ...gate, ledger }, history: ledgerHistory(ledger, { dataset, recent }), files, inClean });
    } finally {
      await requests;
    }
  });
}
