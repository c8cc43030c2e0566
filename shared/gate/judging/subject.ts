/** Gathers what a delivery is judged against: its contract, and what the ledger keeps for its dataset. */

import { companionId } from "../../checks/companions/locate.ts";
import type { Reference } from "../../checks/types.ts";
import { type DatasetRecord, datasetKey, loadSettings } from "../../ledger/datasets.ts";
import { ledgerHistory } from "../../ledger/history.ts";
import type { Contract, Placement, Rule } from "../../model/contract.ts";
import type { StoredRule } from "../../model/records.ts";
import { fileFailure, type Result } from "../../model/result.ts";
import { ContractError } from "../../util/errors.ts";
import { arrivalOf, bytesOf, type Delivery } from "../deliveries/delivery.ts";
import { contractOf } from "../deliveries/placement.ts";
import type { Gate } from "../types.ts";
import type { Subject } from "./judgement.ts";

export type Arrival = Pick<Subject, "runId" | "file" | "bytes" | "arrivedAt" | "placement" | "job">;

const UNCLAIMED = fileFailure(
  "unclaimed",
  "No contract claims this file, and the stage holds such files. Give it a contract, then recheck it",
);

/** The subject for a landed delivery. `problem` is set if more than one contract claims it. */
export async function deliverySubject(
  gate: Gate,
  delivery: Delivery,
  placement: Placement,
  problem?: string,
): Promise<Subject> {
  const { runId, key, objects, job } = delivery;
  const subject = await subjectOf(gate, {
    runId,
    file: key,
    bytes: bytesOf(objects),
    arrivedAt: arrivalOf(delivery),
    placement,
    job,
  });
  const isUnclaimed = placement.contractName === null && !problem;
  if (!isUnclaimed || gate.settings.unclaimed !== "hold") return subject;
  return { ...subject, findings: [UNCLAIMED, ...(subject.findings ?? [])] };
}

/** Adds the dataset's history, stored rules and suppressions to an arrival. */
export async function subjectOf(gate: Gate, arrival: Arrival): Promise<Subject> {
  const { rules, suppressions } = await loadSettings(gate.ledger, arrival.placement.dataset);
  const { placement } = arrival;
  const stored = rules.length > 0 ? await parseStoredRules(rules, placement.contract) : { rules: [], errors: [] };
  const allRules = await Promise.all(
    [...placement.contract.rules, ...stored.rules].map((rule) => withReferenceFormat(gate, rule)),
  );
  return {
    ...arrival,
    placement: { ...placement, contract: { ...placement.contract, rules: allRules } },
    findings: stored.errors,
    history: ledgerHistory(gate.ledger),
    suppressions,
    mode: gate.settings.mode,
  };
}

/**
 * Another dataset's file is read as that dataset's own contract says, unless the rule gives a format.
 * What that contract calls personal stays so.
 */
export async function withReferenceFormat(gate: Gate, rule: Rule): Promise<Rule> {
  const reference = companionId(rule) ? (rule.argument as Reference) : undefined;
  const statesItsFigure = rule.check === "difference_from_dataset";
  if (!reference?.dataset || (reference.format && !statesItsFigure)) return rule;
  const record = await gate.ledger.get<DatasetRecord>(datasetKey(reference.dataset));
  const { format, columns } = contractOf(gate, reference.dataset, record?.doc.last_run.file);
  const personal = columns.filter(({ pii }) => pii).map(({ name }) => name);
  const argument: Reference = { ...(Object.keys(format).length > 0 && { format }), ...reference, personal };
  return { ...rule, argument };
}

/** This release may refuse a rule that an earlier one saved. Such a rule becomes an error result in every run. */
async function parseStoredRules(
  stored: StoredRule[],
  contract: Contract,
): Promise<{ rules: Rule[]; errors: Result[] }> {
  const [{ parseRule }, { errorResult }] = await Promise.all([
    import("../../contract/parse.ts"),
    import("../../checks/plan/results.ts"),
  ]);
  const taken = new Set(contract.rules.map(({ id }) => id));
  // A contract that was deployed later may use a stored rule's id. Both rules still run.
  const renamed = (rule: Rule): Rule => (taken.has(rule.id) ? { ...rule, id: `${rule.id} (stored)` } : rule);
  const rules: Rule[] = [];
  const errors: Result[] = [];
  for (const { rule: written } of stored) {
    try {
      const rule = parseRule(written);
      if (rule) rules.push(renamed(rule));
    } catch (error) {
      if (!(error instanceof ContractError)) throw error;
      // Parse it again as a check that takes no argument, to get the rule's id and severity.
      const rest = parseRule({ ...written, check_type: "duplicates", check_against_value: null });
      if (!rest) throw error;
      errors.push(errorResult(renamed({ ...rest, check: String(written.check_type) }), error.message));
    }
  }
  return { rules, errors };
}
