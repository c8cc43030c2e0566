import type { ObjectStore } from "../model/object-store.ts";
import { isCompacted, isSettled } from "./compact.ts";
import { PARQUET_CONTENT_TYPE } from "./files.ts";
import { encodeRows } from "./parquet.ts";
import { resultRows, type TableRun } from "./rows.ts";
import { runPrefix } from "./table.ts";

/** Writes a run's rows once, however often it is called. A file that is checked again is a new execution. */
export async function writeResults(
  store: ObjectStore,
  run: TableRun,
  stage: string,
  now = Date.now(),
  isNew = false,
): Promise<void> {
  const rows = resultRows(run, stage);
  const date = rows[0]?.execution_date;
  if (date === undefined) return;
  const key = `${runPrefix(date, run.run_id)}${Date.parse(run.checked_at)}.parquet`;
  // Compaction writes its file before it deletes the small ones, so checking in this order cannot miss both.
  if (!isNew && (await store.head(key))) return;
  if (isSettled(date, now) && (await isCompacted(store, date, run))) return;
  await store.put(key, await encodeRows(rows), PARQUET_CONTENT_TYPE);
}
