import type { Reference } from "../checks/types.ts";
import type { Placement, Rule } from "../contract/types.ts";
import { type DatasetRecord, datasetKey, loadSettings } from "../ledger/datasets.ts";
import { ledgerHistory } from "../ledger/history.ts";
import type { StoredRule } from "../ledger/types.ts";
import type { Subject } from "./judge.ts";
import { contractOf } from "./placement.ts";
import type { Gate } from "./types.ts";

export type Arrival = Pick<Subject, "runId" | "file" | "bytes" | "arrivedAt" | "placement">;

/** Adds what the ledger keeps for the dataset: its history, stored rules and suppressions. */
export async function subjectOf(gate: Gate, arrival: Arrival): Promise<Subject> {
  const { rules, suppressions } = await loadSettings(gate.ledger, arrival.placement.dataset);
  const placement = rules.length > 0 ? await withStoredRules(arrival.placement, rules) : arrival.placement;
  const allRules = await Promise.all(placement.contract.rules.map((rule) => withReferenceFormat(gate, rule)));
  return {
    ...arrival,
    placement: { ...placement, contract: { ...placement.contract, rules: allRules } },
    history: ledgerHistory(gate.ledger),
    suppressions,
    mode: gate.settings.mode,
  };
}

/** Another dataset's file is read as that dataset's own contract says, unless the rule gives a format. */
async function withReferenceFormat(gate: Gate, rule: Rule): Promise<Rule> {
  const reference = rule.check === "referential_integrity" ? (rule.argument as Reference) : undefined;
  if (!reference?.dataset || reference.format) return rule;
  const record = await gate.ledger.get<DatasetRecord>(datasetKey(reference.dataset));
  const { format } = contractOf(gate, reference.dataset, record?.doc.last_run.file);
  return Object.keys(format).length > 0 ? { ...rule, argument: { ...reference, format } } : rule;
}

async function withStoredRules(placement: Placement, stored: StoredRule[]): Promise<Placement> {
  const { parseRule } = await import("../contract/parse.ts");
  const { contract } = placement;
  const taken = new Set(contract.rules.map(({ id }) => id));
  // A contract deployed later may take a stored rule's id. Both still run.
  const added = stored
    .flatMap(({ rule }): Rule | [] => parseRule(rule) ?? [])
    .map((rule) => (taken.has(rule.id) ? { ...rule, id: `${rule.id} (stored)` } : rule));
  return { ...placement, contract: { ...contract, rules: [...contract.rules, ...added] } };
}
