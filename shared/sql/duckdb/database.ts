/** Starting DuckDB costs as much as checking a small file, so idle instances are kept for the next sessions. */
import { totalmem } from "node:os";
import { join } from "node:path";
import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { quoteText } from "../quote.ts";

interface Database {
  /** Both see the same tables. */
  connections: [DuckDBConnection, DuckDBConnection];
  /** Drops every table. Pass false for an instance that was locked or that failed a query. */
  close(reusable: boolean): Promise<void>;
}

const MIB = 1024 * 1024;
/** DuckDB gets this share of memory, less a reserve for Node and for what DuckDB does not count. */
const MEMORY = { share: 0.6, reserve: 230 * MIB, minShare: 0.25 };

/** As many as a replay has open at once. */
const MAX_IDLE = 4;

const idle: Promise<DuckDBInstance>[] = [];
let discarded = 0;
const appliedSettings = new WeakMap<DuckDBInstance, string>();

/** How much memory DuckDB may use. */
export function memoryBytes(): number {
  const stated = Number(process.env.WEIR_MEMORY_MB ?? process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE) * MIB;
  const available = stated || Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(available * MEMORY.minShare, available * MEMORY.share - MEMORY.reserve);
}

/** A value for DuckDB's `memory_limit`. `part` scales it down, for a second instance. */
export const memoryLimit = (part = 1): string => `${Math.ceil((part * memoryBytes()) / MIB)}MiB`;

function takeInstance(): Promise<DuckDBInstance> {
  return (
    idle.pop() ??
    DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      // The same path may hold different bytes in the next session.
      enable_external_file_cache: "false",
      // A checkpoint of tables in memory only compresses them, which takes longer than loading them did.
      checkpoint_threshold: "1TB",
      // This optimizer gives each distinct count its own scan, which triples the time of a profile.
      disabled_optimizers: "distinct_aggregate_rewrite",
    })
  );
}

/** Starts DuckDB in the background, so that the caller can load other things meanwhile. */
export function warmUp(): void {
  const instance = takeInstance();
  idle.push(instance);
  // The session that takes it reports the failure.
  instance.catch(() => undefined);
}

export async function openDatabase(scratch: string, timezone: string, small: boolean): Promise<Database> {
  const instance = await takeInstance();
  const connections = await Promise.all([instance.connect(), instance.connect()]);
  const [first, second] = connections;
  const settings = `set memory_limit = '${memoryLimit()}'; ${small ? "set threads = 1" : "reset threads"};
    set global TimeZone = ${quoteText(timezone)}; set global Calendar = 'gregorian'`;
  await first.run(`attach ':memory:' as work; use work; set temp_directory = ${quoteText(join(scratch, "spill"))};
    ${appliedSettings.get(instance) === settings ? "" : settings}`);
  appliedSettings.set(instance, settings);
  await second.run("use work");
  return {
    connections,
    async close(reusable) {
      second.closeSync();
      // DuckDB refuses to change its spill folder once it has spilled.
      const reset = async (): Promise<boolean> =>
        first.run("use memory; detach work; set temp_directory = ''").then(Boolean, () => false);
      const isKept = reusable && (await reset()) && idle.length < MAX_IDLE;
      first.closeSync();
      if (isKept) idle.push(Promise.resolve(instance));
      else instance.closeSync();
      // A process that has had several sessions is likely to have another.
      if (idle.length === 0 && ++discarded > 1) warmUp();
    },
  };
}
