import { parseContract } from "../../shared/contract/parse.ts";
import { DEFAULT_SETTINGS } from "../../shared/gate/settings.ts";
import { openLedger } from "../../shared/ledger/table.ts";
import { listAlerts, listRuns } from "../../shared/review/queries.ts";
import { MINUTE } from "../../shared/util/time.ts";
import { handleTask } from "../../shared/worker/tasks.ts";
import { directDynamo } from "./direct-dynamo.ts";
import { currentSecond, memoryStore } from "./memory-store.ts";

export const SIGNATURE = { by: "reviewer", reason: "checked with the source" };
export const ORDERS = { dataset: "orders", match: "orders/**", columns: { id: { required: true } } };

let files = 0;

/** Each differs from the last, as a real feed's files do. */
export function orders(rows = 20, { missingIds = 0 } = {}) {
  const start = 1000 * ++files;
  const lines = Array.from({ length: rows }, (_, row) => `${row < missingIds ? "" : start + row},${(row % 7) + 1}`);
  return `id,quantity\n${lines.join("\n")}\n`;
}

export const badOrders = () => orders(20, { missingIds: 2 });

/** The real gate, engine and ledger, on buckets and a queue that the test can see into. */
export async function testGate({ contracts = [ORDERS] as object[], settings = {}, versioned = true } = {}) {
  const dynamo = await directDynamo();
  const notices = [];
  const events = [];
  const queue = [];
  const gate = {
    settings: { ...DEFAULT_SETTINGS, stage: "qa", commandTarget: "--stage qa", ...settings },
    contracts: contracts.map((contract) => parseContract(contract)),
    ledger: openLedger(dynamo, "weir"),
    landing: memoryStore("s3://landing", { versioned }),
    clean: memoryStore("s3://clean"),
    quarantine: memoryStore("s3://quarantine"),
    notify: async (notice) => void notices.push(notice),
    emit: async (event) => void events.push(event),
    enqueue: async (task, delay = 0) => void queue.push({ task, dueAt: Date.now() + delay }),
    deadline: () => Date.now() + 15 * MINUTE,
  };

  /** Does the tasks that are due. */
  async function drain() {
    for (;;) {
      const index = queue.findIndex(({ dueAt }) => dueAt <= Date.now());
      if (index < 0) return;
      await handleTask(gate, queue.splice(index, 1)[0].task);
    }
  }
  const runs = async (filter = {}) => (await listRuns(gate, { limit: 1000, ...filter })).items;
  const upload = (key, text, options?) => {
    const { versionId, etag } = gate.landing.write(key, text, options);
    return { type: "landed" as const, key, versionId, etag, at: currentSecond() };
  };

  return {
    gate,
    dynamo,
    notices,
    events,
    queue,
    drain,
    runs,
    upload,
    emails: () => notices.filter(({ format }) => format === "text"),
    alerts: async () => (await listAlerts(gate, { states: ["open", "acknowledged", "resolved"], limit: 100 })).items,
    /** Lands a file, handles its event, and returns its run, if it has one yet. */
    async land(key, text) {
      const before = new Set((await runs()).map(({ run_id }) => run_id));
      await handleTask(gate, upload(key, text));
      await drain();
      return (await runs()).find(({ run_id }) => !before.has(run_id));
    },
  };
}
