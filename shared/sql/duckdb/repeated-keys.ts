/**
 * A fast path for key checks. It looks for repeats among the keys' hashes, and leaves SQL to compare only the rows
 * whose hash occurs twice. This takes less time and memory than a GROUP BY over all rows.
 */
import type { DuckDBMaterializedResult } from "@duckdb/node-api";
import duckdb from "@duckdb/node-bindings";
import type { Engine } from "../engine.ts";
import { numberedRows } from "../numbered-rows.ts";
import type { Session } from "./session.ts";

const MAX_REPEATED_HASHES = 20_000;
/**
 * Hashes are split into buckets so that each bucket's hash table fits in the processor's cache. The capacity is no power
 * of two, or the ends of all buckets would compete for the same few places in that cache.
 */
const BUCKET = { average: 14_000, capacity: 16_392, slots: 65_536 };

interface Buckets {
  /** Each hash as its low and its high 32 bits. Bucket `b` starts at hash `b * BUCKET.capacity`. */
  words: Int32Array;
  sizes: Int32Array;
}

/** Returns false if a bucket overflows, which takes thousands of copies of one key. */
function addToBuckets(hashes: Int32Array, { words, sizes }: Buckets): boolean {
  for (let at = 0; at < hashes.length; at += 2) {
    const high = hashes[at + 1] ?? 0;
    const bucket = (high >>> 1) % sizes.length;
    const size = sizes[bucket] ?? 0;
    if (size === BUCKET.capacity) return false;
    const to = 2 * (bucket * BUCKET.capacity + size);
    words[to] = hashes[at] ?? 0;
    words[to + 1] = high;
    sizes[bucket] = size + 1;
  }
  return true;
}

/**
 * Finds one bucket's repeats by open addressing. A slot holds its hash's position in `words` plus one, or 0 if free.
 */
function addRepeats(words: Int32Array, slots: Uint16Array, repeated: Set<bigint>): void {
  const last = BUCKET.slots - 1;
  for (let at = 0; at < words.length; at += 2) {
    const low = words[at] ?? 0;
    const high = words[at + 1] ?? 0;
    let slot = low & last;
    let other = slots[slot] ?? 0;
    while (other > 0 && (words[other - 1] !== low || words[other] !== high)) {
      slot = (slot + 1) & last;
      other = slots[slot] ?? 0;
    }
    if (other > 0) repeated.add((BigInt(high >>> 0) << 32n) | BigInt(low >>> 0));
    else slots[slot] = at + 1;
  }
}

/** Returns undefined if so many hashes repeat that a GROUP BY is the better way. */
function repeatedHashes(result: DuckDBMaterializedResult): Set<bigint> | undefined {
  const sizes = new Int32Array(Math.ceil(result.rowCount / BUCKET.average));
  const words = new Int32Array(2 * sizes.length * BUCKET.capacity);
  for (let index = 0; index < result.chunkCount; index++) {
    const { chunk, rowCount } = result.getChunk(index);
    const bytes = duckdb.vector_get_data(duckdb.data_chunk_get_vector(chunk, 0), 8 * rowCount);
    if (!addToBuckets(new Int32Array(bytes.buffer, bytes.byteOffset, 2 * rowCount), { words, sizes })) return undefined;
  }
  const slots = new Uint16Array(BUCKET.slots);
  const repeated = new Set<bigint>();
  for (const [bucket, size] of sizes.entries()) {
    const start = 2 * bucket * BUCKET.capacity;
    addRepeats(words.subarray(start, start + 2 * size), slots.fill(0), repeated);
    if (repeated.size > MAX_REPEATED_HASHES) return undefined;
  }
  return repeated;
}

export function suspectFinder(run: Session["run"], keep: NonNullable<Engine["keep"]>): Engine["findSuspects"] {
  return async (table, keys, condition, columns) => {
    const hash = `hash(${keys.join(", ")})`;
    const hashes = await run(`select ${hash} from ${table} where ${condition}`);
    const repeated = repeatedHashes(hashes);
    if (!repeated) return undefined;
    const evaluated = hashes.rowCount;
    if (repeated.size === 0)
      return { evaluated, table: `(select *, 0 as weir_row from ${table} where false)`, columns };
    const listed = `select cast(unnest(string_split('${[...repeated].join()}', ',')) as ubigint)`;
    const suspects = `select ${columns.join(", ")}, weir_row from ${numberedRows(table)} where ${hash} in (${listed})`;
    return { evaluated, table: await keep(suspects), columns };
  };
}
