import { setImmediate as turn } from "node:timers/promises";

export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 2654435761) >>> 0;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (Math.imul(state ^ (state >>> 15), 2246822519) >>> 0) / 2 ** 32;
  };
  return {
    next,
    chance: (probability) => next() < probability,
    below: (count) => Math.floor(next() * count),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}

export const throttled = () =>
  Object.assign(new Error("Rate exceeded"), { name: "ThrottlingException", $metadata: {} });

/**
 * Holds every outside call of every worker, and lets one through at a time in a seeded order.
 * A call can fail before or after it takes effect, and so can its worker.
 */
export function scheduler(random) {
  let waiting = [];
  const running = new Set<{ deadline: number; dead?: boolean; onDeath(): void }>();
  const steps = { calls: 0, failures: 0, crashes: 0 };

  function kill(worker) {
    worker.dead = true;
    waiting = waiting.filter((call) => call.worker !== worker);
    if (running.delete(worker)) worker.onDeath();
  }

  return {
    steps,
    running,
    idle: () => waiting.length === 0,

    /** `job` is given `gated`, which makes an outside call of any function. */
    spawn(deadline, job, onDeath) {
      const worker = { deadline, onDeath, dead: false };
      const gated =
        (effect) =>
        (...args) =>
          new Promise((resolve, reject) => {
            if (!worker.dead) waiting.push({ worker, resolve, reject, effect: async () => effect(...args) });
          });
      running.add(worker);
      job(gated).finally(() => running.delete(worker));
    },

    async step({ failure, crash }) {
      for (const { worker } of waiting) if (worker.deadline <= Date.now()) kill(worker);
      const [call] = waiting.splice(random.below(waiting.length), 1);
      if (!call) return;
      steps.calls++;
      const fault = random.chance(crash) ? "crashes" : random.chance(failure) ? "failures" : undefined;
      const outcome = !fault || random.chance(0.5) ? call.effect() : undefined;
      await outcome?.catch(() => {});
      if (fault) steps[fault]++;
      if (fault === "crashes") kill(call.worker);
      else if (fault) call.reject(throttled());
      else call.resolve(outcome);
    },

    /** Lets the workers run until each is at its next outside call. */
    settle: () => turn(),
  };
}
