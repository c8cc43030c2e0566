import { randomUUID } from "node:crypto";
import { basename, dirname, join, resolve } from "node:path";
import type { GateSettings } from "../gate/settings.ts";
import { DEFAULT_SETTINGS } from "../gate/settings.ts";
import type { Gate, Task } from "../gate/types.ts";
import { openLedger } from "../ledger/table.ts";
import type { Contract } from "../model/contract.ts";
import { folderStore } from "../storage/folder.ts";
import { RESERVED_PREFIX } from "../storage/folder-paths.ts";
import { ContractError, Refusal } from "../util/errors.ts";
import { clearAbandoned } from "../util/temporary.ts";
import { HOUR, SECOND } from "../util/time.ts";
import { type Arrivals, openArrivals } from "./arrivals.ts";
import { deleteExpired, LOCAL_TABLE } from "./dynamo.ts";
import { findOutbox } from "./outbox.ts";
import { type LocalQueue, localQueue } from "./queue.ts";
import { openState } from "./state.ts";

export const STATE_FOLDER = ".weir";

export interface LocalOptions extends Partial<Pick<Gate, "notify" | "emit" | "onRun">> {
  variables?: Record<string, string>;
  settings?: Partial<GateSettings>;
  /** Called for a task that could not even be recorded as a failure. */
  onProblem?(error: unknown): void;
}

/** The whole system on one folder: `landing`, `clean`, `quarantine`, `contracts`, and the ledger in `.weir`. */
export interface Local extends Pick<LocalQueue, "putOff" | "idle">, Pick<Arrivals, "noteRemoved"> {
  gate: Gate;
  dir: string;
  /** @throws ContractError if one is wrong. The earlier contracts then stay in use. */
  reloadContracts(): Promise<void>;
  /** Lets other commands use the folder while this one stays open. Returns false if another is sharing it already. */
  share(): Promise<boolean>;
  deleteExpired(): Promise<void>;
  close(): Promise<void>;
}

/** Names this process in its leases. The random part tells it from an earlier process with the same id. */
const SELF = `${process.pid} ${randomUUID()}`;

function isAlive(worker: string): boolean {
  const pid = Number.parseInt(worker, 10);
  if (pid === process.pid) return worker === SELF;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const shellQuoted = (text: string): string =>
  /^[\w./:=@%+,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

export async function openLocal(folder: string, options: LocalOptions = {}): Promise<Local> {
  const dir = basename(resolve(folder)) === STATE_FOLDER ? dirname(resolve(folder)) : resolve(folder);
  const stage = options.settings?.stage ?? "local";
  const readContracts = async (): Promise<Contract[]> =>
    (await import("../contract/load.ts")).loadContracts(join(dir, "contracts"), { stage, ...options.variables });
  const contracts = await readContracts();
  const state = await openState(join(dir, STATE_FOLDER));
  const ledger = openLedger(state.client, LOCAL_TABLE);
  const { landingTime, noteRemoved } = await openArrivals(ledger, join(dir, STATE_FOLDER));
  const [clean, quarantine, tags] = [join(dir, "clean"), join(dir, "quarantine"), join(dir, STATE_FOLDER, "tags")];
  // A copy that was cut short leaves part of a file under a hidden name.
  await Promise.all([clean, quarantine, tags].map((written) => clearAbandoned(written, RESERVED_PREFIX)));
  const queue = localQueue(() => gate, options.onProblem ?? console.error, state.compact);
  async function reloadContracts(): Promise<void> {
    await (await import("./contracts.ts")).refuseIfVanished(ledger, join(dir, "contracts"));
    gate.contracts = await readContracts();
  }
  async function enqueue(task: Task, delay?: number): Promise<void> {
    // A recheck usually follows a change to a contract, and a dashboard does not watch for those.
    if ("decision" in task && task.decision.type === "recheck") {
      await reloadContracts().catch((error) => {
        throw error instanceof ContractError ? new Refusal("conflict", error.message) : error;
      });
    }
    await queue.enqueue(task, delay);
  }
  const outbox = findOutbox(join(dir, STATE_FOLDER));
  const gate: Gate = {
    settings: {
      ...DEFAULT_SETTINGS,
      stage,
      commandTarget: `--state ${shellQuoted(folder)}`,
      dashboardUrl: outbox.dashboardUrl,
      quietPeriod: 10 * SECOND,
      pollInterval: SECOND / 2,
      maxLocalBytes: Number.POSITIVE_INFINITY,
      ...options.settings,
    },
    contracts,
    ledger,
    landing: folderStore(join(dir, "landing"), tags, landingTime),
    clean: folderStore(clean),
    quarantine: folderStore(quarantine),
    notify: options.notify ?? outbox.notify,
    emit: options.emit ?? (async () => {}),
    onRun: options.onRun,
    enqueue,
    deadline: () => Date.now() + HOUR,
    workers: { self: SELF, isAlive },
    report: async (run) => (await import("../report/history.ts")).renderReportWithHistory(gate, run),
  };
  return {
    gate,
    dir,
    reloadContracts,
    noteRemoved,
    putOff: queue.putOff,
    share: state.share,
    deleteExpired: () => deleteExpired(state.client),
    idle: queue.idle,
    async close() {
      await queue.close();
      await state.close();
    },
  };
}
