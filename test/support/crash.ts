/** Gives `work` a gate on which no download ever ends, and returns once its worker has taken the run's lease. */
export function dieWhileJudging(gate, work) {
  return new Promise<void>((leased) => {
    async function put(key, doc, options) {
      const reply = await gate.ledger.put(key, doc, options);
      if (doc.lease) leased();
      return reply;
    }
    work({
      ...gate,
      ledger: { ...gate.ledger, put },
      landing: { ...gate.landing, download: () => new Promise(() => {}) },
    });
  });
}
