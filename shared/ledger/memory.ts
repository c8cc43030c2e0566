import QuickLRU from "quick-lru";
import type { Ledger } from "./table.ts";

/** What a process remembers of each ledger between tasks. Any of it may be forgotten at any time. */
export function memory<Value>(maxSize: number): (ledger: Ledger) => QuickLRU<string, Value> {
  const memories = new WeakMap<Ledger["connection"], QuickLRU<string, Value>>();
  return ({ connection }) => {
    const remembered = memories.get(connection) ?? new QuickLRU<string, Value>({ maxSize });
    memories.set(connection, remembered);
    return remembered;
  };
}
