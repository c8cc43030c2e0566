import type { Severity } from "./model/actions.ts";
import type { Contract } from "./model/contract.ts";
import type { Run } from "./model/run.ts";
import { checkFile } from "./offline/check-file.ts";

export type { Action, Severity } from "./model/actions.ts";
export type { Cell, ColumnProfile, ColumnType } from "./model/profile.ts";
export type { Result, ResultState } from "./model/result.ts";
export type { Run } from "./model/run.ts";
export { ContractError } from "./util/errors.ts";

/** A rule, with the keys that docs/contracts.md describes. */
export interface RuleInput {
  rule_id: string;
  check_type: string;
  table_name?: string;
  column_name?: string | string[];
  check_against_value?: unknown;
  filter_condition?: string;
  threshold?: number | { below: number };
  is_active?: boolean;
  is_mandatory?: boolean;
  severity?: Severity | "Fatal" | "Error" | "Warning";
  dimension?: string;
  [key: string]: unknown;
}

export interface CheckOptions {
  /** The path of a contract file, or a contract as an object. */
  contract?: string | Record<string, unknown>;
  /** Rules to run besides the contract's. */
  rules?: RuleInput[];
  /** Values for `${name}` in a contract file. */
  variables?: Record<string, string>;
  /** @default the name that the file's path gives */
  dataset?: string;
  /** When the file arrived. @default now */
  at?: Date | string;
}

/**
 * Judges a file, or a folder of part files, with no history. A bad file is a run whose action is BLOCK, not an error.
 * @throws ContractError for a wrong contract or rule.
 * @example
 * const run = await check("orders.csv", {
 *   rules: [{ rule_id: "id", check_type: "is_not_null", column_name: "order_id", is_mandatory: true }],
 * });
 * if (run.action === "BLOCK") console.log(run.results[0].message);
 */
export async function check(path: string, options: CheckOptions = {}): Promise<Run> {
  const { dataset, at } = options;
  return checkFile(path, { contract: await contractOf(options), dataset, at: at && new Date(at).toISOString() });
}

async function contractOf({ contract, rules, variables }: CheckOptions): Promise<Contract | undefined> {
  if (contract === undefined && rules === undefined) return undefined;
  const { parseContract } = await import("./contract/parse.ts");
  const base =
    typeof contract === "string"
      ? (await import("./contract/load.ts")).loadContract(contract, { stage: "local", ...variables })
      : parseContract(contract ?? {});
  return rules ? { ...base, rules: [...base.rules, ...parseContract({ rules }).rules] } : base;
}

/**
 * Renders one run, or a dataset's runs in order, as a self-contained HTML page.
 * @example
 * await writeFile("report.html", await renderReport(run));
 */
export async function renderReport(runs: Run | Run[]): Promise<string> {
  return (await import("./report/render.ts")).renderReport(runs);
}
