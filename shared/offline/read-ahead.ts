import { bytesOf } from "../gate/deliveries/delivery.ts";
import type { PastDelivery } from "./past-deliveries.ts";

/** Deliveries are read ahead only while they are small enough to be in memory together. */
const READ_AHEAD_BYTES = 16_000_000;

/** `judge` may read its delivery at once, but must wait for `previous` before it uses history or returns. */
type Judge<Value> = (delivery: PastDelivery, index: number, previous?: Promise<unknown>) => Promise<Value>;

export type OnProgress = (done: number, total: number) => void;

/** Judges deliveries in order, with up to `ahead` later ones begun. Progress is told before the first and after each. */
export async function* judgeInOrder<Value>(
  deliveries: PastDelivery[],
  judge: Judge<Value>,
  { ahead, onProgress }: { ahead: number; onProgress?: OnProgress },
): AsyncGenerator<Value> {
  const begun: Promise<Value>[] = [];
  onProgress?.(0, deliveries.length);
  try {
    for (const index of deliveries.keys()) {
      let bytes = 0;
      for (const [offset, delivery] of deliveries.slice(index, index + 1 + ahead).entries()) {
        bytes += bytesOf(delivery.objects);
        if (offset > 0 && bytes > READ_AHEAD_BYTES) break;
        begun[offset] ??= judge(delivery, index + offset, begun[offset - 1]);
        // A failure is thrown when that delivery's turn comes.
        begun[offset].catch(() => {});
      }
      const value = await (begun.shift() as Promise<Value>);
      onProgress?.(index + 1, deliveries.length);
      yield value;
    }
  } finally {
    // The caller may close the ledger next.
    await Promise.allSettled(begun);
  }
}
