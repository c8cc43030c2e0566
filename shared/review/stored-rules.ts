import { contractOf } from "../gate/deliveries/placement.ts";
import type { Gate } from "../gate/types.ts";
import { ruleKey } from "../ledger/datasets.ts";
import { newReview, saveReview } from "../ledger/reviews.ts";
import type { Rule } from "../model/contract.ts";
import type { RulePreview, RunSummary, Signature, StoredRule } from "../model/records.ts";
import { columnFinder, isInside } from "../profile/column-names.ts";
import { ContractError, Refusal } from "../util/errors.ts";
import { now } from "../util/time.ts";
import { findRun, getDataset, listRuns } from "./queries.ts";
import { requireFilesInReach } from "./rule-files.ts";
import { tryRule } from "./try-rule.ts";

interface SaveOptions {
  /** The `updated_at` of the stored rule that this one replaces, or null if there must be none. */
  replaces?: string | null;
  /** Saves a rule that cannot be evaluated on the dataset's files so far. */
  force?: boolean;
}

/** Adds a rule to a dataset, or replaces the stored one with its `rule_id`. It applies from the next file. */
export async function saveRule(
  gate: Gate,
  dataset: string,
  input: unknown,
  signature: Signature,
  { replaces, force }: SaveOptions = {},
): Promise<StoredRule> {
  const { parsed, isActive, latest } = await admit(gate, dataset, input);
  const key = ruleKey(dataset, parsed.id);
  const current = await gate.ledger.get<StoredRule>(key);
  if (replaces !== undefined && replaces !== (current?.doc.updated_at ?? null)) {
    const problem =
      replaces === null
        ? `"${dataset}" already has a rule "${parsed.id}". Edit that one, or choose another id.`
        : `The rule "${parsed.id}" was changed or deleted in the meantime. Look at it again first.`;
    throw new Refusal("conflict", problem);
  }
  if (isActive) requireFilesInReach(parsed, latest?.file);
  if (isActive && latest && !force) await requireEvaluable(gate, parsed, latest);
  const rule = { ...(input as Record<string, unknown>), rule_id: parsed.id };
  const stored: StoredRule = { dataset, rule, updated_at: now(), by: signature.by, reason: signature.reason };
  await gate.ledger.put(key, stored, { ifRevision: current?.revision ?? null });
  await saveReview(gate.ledger, newReview({ type: "save_rule", dataset, subject: parsed.id, detail: rule }, signature));
  return stored;
}

/** What a rule would have done to the dataset's latest file. */
export async function previewRule(gate: Gate, dataset: string, input: unknown): Promise<RulePreview> {
  const { parsed, latest } = await admit(gate, dataset, input);
  requireFilesInReach(parsed, latest?.file);
  return tryRule(gate, parsed, latest);
}

/** Parses a rule, and refuses one that does not belong in this dataset. */
async function admit(
  gate: Gate,
  dataset: string,
  input: unknown,
): Promise<{ parsed: Rule; isActive: boolean; latest?: RunSummary }> {
  const { parsed, isActive } = await validate(input);
  if (parsed.table !== undefined && parsed.table !== dataset) {
    throw new Refusal("invalid", `table_name is "${parsed.table}", but the rule is being saved for "${dataset}".`);
  }
  const latest = (await getDataset(gate, dataset)).status?.last_run;
  if (contractOf(gate, dataset, latest?.file).rules.some(({ id }) => id === parsed.id)) {
    throw new Refusal("conflict", `The contract of "${dataset}" already has a rule "${parsed.id}".`);
  }
  return { parsed, isActive, latest };
}

/** Refuses a rule that would fail a good file. The latest file may be the faulty one, so a published one is used. */
async function requireEvaluable(gate: Gate, rule: Rule, latest: RunSummary): Promise<void> {
  const published = await listRuns(gate, { dataset: latest.dataset, state: "published", limit: 1 });
  const run = published.items[0] ?? latest;
  const { not_tried, results } = await tryRule(gate, rule, run);
  const problem = not_tried
    ? await missingColumn(gate, rule, run)
    : results.find(({ state }) => state === "error")?.message;
  if (problem)
    throw new Refusal(
      "invalid",
      `This rule cannot work on ${run.file}. ${problem}. To save it anyway, use --force, or \`force\` in the API.`,
    );
}

/** Where the bytes cannot be read again, the stored profile still has the names. */
async function missingColumn(gate: Gate, rule: Rule, { run_id }: RunSummary): Promise<string | undefined> {
  const { columns } = (await findRun(gate, run_id)).body.run;
  const find = columnFinder(columns);
  const isThere = (name: string): boolean =>
    find.all(name).length > 0 || columns.some((column) => isInside(name, column.name));
  const missing = [...rule.columns, ...rule.groupBy].find((name) => !isThere(name));
  return missing && columns.length > 0 ? `It has no column "${missing}"` : undefined;
}

async function validate(input: unknown): Promise<{ parsed: Rule; isActive: boolean }> {
  const [{ parseRule }, { findRuleSqlProblem: findSqlProblem }] = await Promise.all([
    import("../contract/parse.ts"),
    import("../sql/vet/rules.ts"),
  ]);
  try {
    // An inactive rule parses to nothing. Validate it as an active one, since it may be activated later.
    const active = parseRule(input);
    const rule = active ?? parseRule({ ...(input as object), is_active: true });
    const problem = rule && (await findSqlProblem(rule));
    if (!rule || problem) throw new Refusal("invalid", problem ?? "This is not a rule.");
    return { parsed: rule, isActive: active !== undefined };
  } catch (error) {
    throw error instanceof ContractError ? new Refusal("invalid", error.message) : error;
  }
}

export async function deleteRule(gate: Gate, dataset: string, ruleId: string, signature: Signature): Promise<void> {
  const stored = await gate.ledger.get<StoredRule>(ruleKey(dataset, ruleId));
  if (!stored) throw new Refusal("not_found", `"${dataset}" has no stored rule "${ruleId}".`);
  await saveReview(
    gate.ledger,
    newReview({ type: "delete_rule", dataset, subject: ruleId, detail: stored.doc.rule }, signature),
  );
  await gate.ledger.delete(stored);
}
