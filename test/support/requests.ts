import { setImmediate as turn } from "node:timers/promises";
import { collect } from "../../shared/util/collections.ts";

/** Enough turns of the event loop for code that waits on no request to reach its next one. */
const TURNS = 20;

/**
 * Counts requests, and how many of them are in sequence. It holds them back and answers them in rounds, so the number of
 * rounds is the longest chain in which each request waits for the one before.
 */
export function requestCounter() {
  let held = [];
  let counts = { requests: 0, inSequence: 0 };

  async function answerRound() {
    for (let waited = 0; waited < TURNS; waited++) await turn();
    const round = held;
    held = [];
    counts.requests += round.length;
    counts.inSequence++;
    const replies = round.map(({ send }) => send());
    await Promise.allSettled(replies);
    for (const [index, { resolve }] of round.entries()) resolve(replies[index]);
  }

  const wrap =
    (request) =>
    (...args) =>
      new Promise<never>((resolve) => {
        if (held.push({ send: async () => request(...args), resolve }) === 1) answerRound();
      });

  const listing = (list) =>
    async function* (...args) {
      yield* await wrap(() => collect(list(...args)))();
    };

  return {
    wrap,
    store: (real) => ({
      ...real,
      ...Object.fromEntries(
        ["head", "read", "download", "copyFrom", "put", "tags", "delete"].map((name) => [name, wrap(real[name])]),
      ),
      list: listing(real.list),
      versions: listing(real.versions),
      // S3 replaces all of an object's tags, so they are read first.
      tag: (object, tags) => wrap(real.tags)(object).then(() => wrap(real.tag)(object, tags)),
    }),
    async count(work) {
      counts = { requests: 0, inSequence: 0 };
      await work();
      return counts;
    },
  };
}
