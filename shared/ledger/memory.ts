import QuickLRU from "quick-lru";
import type { Ledger } from "./table.ts";

/** What a process remembers of each ledger between tasks. Any of it may be forgotten at any time. */
export function memory<Value>(options: { maxSize: number; maxAge?: number }): (ledger: Ledger) => Map<string, Value> {
  const memories = new WeakMap<Ledger, Map<string, Value>>();
  return (ledger) => {
    const remembered = memories.get(ledger) ?? new QuickLRU<string, Value>(options);
    memories.set(ledger, remembered);
    return remembered;
  };
}
