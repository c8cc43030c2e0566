import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Gate } from "../shared/gate/types.ts";
import type { ContractOptions } from "./contract-option.ts";
import { UsageError } from "./errors.ts";
import { savedOptions } from "./saved-options.ts";

export interface TargetOptions extends ContractOptions {
  state?: string;
}

/** With neither option, the current folder's state, if it has any. */
export function stateDir({ state }: TargetOptions): string {
  if (state !== undefined) return state;
  if (existsSync(join(".", ".weir"))) return ".";
  throw new UsageError("Say where: --stage NAME for a deployed stage, or --state DIR for local state");
}

/** Runs `work` on the chosen stage or local state, and lets local follow-up work finish. */
export async function withGate<Outcome>(
  options: TargetOptions,
  work: (gate: Gate) => Promise<Outcome>,
): Promise<Outcome> {
  if (options.stage !== undefined) {
    const { stageGate } = await import("./stage.ts");
    return work(await stageGate(options.stage));
  }
  const dir = stateDir(options);
  const { openLocal } = await import("../shared/local/open.ts");
  const local = await openLocal(dir, savedOptions(dir, options));
  try {
    const outcome = await work(local.gate);
    await local.idle();
    return outcome;
  } finally {
    await local.close();
  }
}
