/**
 * Evaluates a contract's rules in as few scans as they allow.
 * Where a shared scan fails, each of its rules runs alone.
 */

import { findCheck } from "../checks/catalog/catalog.ts";
import { type ChosenReadings, chooseReadings, readingsToTry } from "../checks/expressions/bind.ts";
import { hasWindow } from "../checks/expressions/windows.ts";
import { kindOf } from "../checks/kinds/registry.ts";
import { bindRule, MissingItemField } from "../checks/plan/bind-rule.ts";
import { scopeOf } from "../checks/plan/plan-rows.ts";
import { errorResult, toResult } from "../checks/plan/results.ts";
import type { BoundRule, FileContext, RulePlan } from "../checks/plan/types.ts";
import type { Contract, Rule } from "../model/contract.ts";
import type { Result } from "../model/result.ts";
import { sameNamedColumns } from "../profile/column-names.ts";
import type { ProfiledField } from "../profile/field.ts";
import { selectSampleCells, toSampleRow } from "../profile/sample-cells.ts";
import { ambiguousDatesAdvice } from "../profile/values/read.ts";
import { shareScan } from "../sql/aggregates.ts";
import type { SqlRow } from "../sql/engine.ts";
import { isOutOfResources, QueryError, Unevaluable } from "../sql/errors.ts";
import { numberedRows } from "../sql/numbered-rows.ts";
import { slowWords } from "../sql/vet/slow-sql.ts";
import { chunks, groupBy } from "../util/collections.ts";
import { withThousands } from "../util/numbers.ts";

const SAMPLE_ROWS = 10;
const SAMPLE_COLUMNS = 40;
/** How many other columns a sample shows if its own are all null. */
const CONTEXT_COLUMNS = 3;
const MAX_SEGMENTS = 100_000;
/** DuckDB's planning time grows faster than the number of aggregates in a statement. */
const RULES_PER_SCAN = 32;
/** How long a statement may run if it holds SQL that a user wrote. */
const USER_SQL_TIME = { baseMs: 20_000, msPerRow: 0.01 };

export interface Evaluation {
  /** One rule may have several results, with ids of their own. */
  ruleId: string;
  result: Result;
  /** Absent where the rule could not be evaluated. */
  plan?: RulePlan;
  /** Set on a breaking rule under which no row fails because of another. */
  isPerRow?: boolean;
  /** No row failed, and none would if other rows were taken away. */
  holdsForSubsets?: boolean;
}

interface PlannedRule {
  bound: BoundRule;
  plan: RulePlan;
}

/** Evaluates the contract's rules and then its `grain`, and returns them in that order. */
export async function evaluateRules(
  profiled: Omit<FileContext, "key" | "namesakes">,
  skipped: string[] = [],
): Promise<Evaluation[]> {
  const { contract, fields, find } = profiled;
  const file = { ...profiled, key: keyColumns(contract, find), namesakes: sameNamedColumns(fields) };
  const stated = contract.grain ? [...contract.rules, grainRule(contract.grain)] : contract.rules;
  const rules = stated.filter(({ id }) => !skipped.includes(id));
  const groups = groupBy(rules, (rule) => String(isSlowToBind(rule)));
  const byRule = new Map((await Promise.all(groups.map((group) => evaluateGroup(group, file)))).flat());
  return rules.flatMap((rule) => byRule.get(rule) ?? []);
}

/** The columns that identify a row: the grain, or else those of a rule that makes them unique in the whole file. */
function keyColumns({ grain, rules }: Contract, find: FileContext["find"]): ProfiledField[] {
  const keyRule = (check: string): Rule | undefined => rules.find((rule) => rule.check === check && !rule.filter);
  const names = grain ?? (keyRule("primary_key") ?? keyRule("is_unique"))?.columns ?? [];
  return names.flatMap((name) => find.one(name) ?? []);
}

function grainRule(columns: string[]): Rule {
  return {
    id: "grain",
    check: "duplicates",
    columns,
    argument: undefined,
    severity: "HIGH",
    threshold: 0,
    toleratedRows: 0,
    groupBy: [],
    skipIfAbsent: false,
  };
}

function isSlowToBind(rule: Rule): boolean {
  const check = findCheck(rule.check);
  return Boolean(check && kindOf(check).isSlowToBind);
}

/** Plans all the rules, and runs them in shared scans. */
async function evaluateGroup(rules: Rule[], file: FileContext): Promise<[Rule, Evaluation[]][]> {
  const prepared = await Promise.all(rules.map((rule) => prepare(rule, file)));
  const sharing = groupBy(
    prepared.flatMap(({ planned }) => planned),
    scanKey,
  );
  // On Athena, which cannot keep a table, each further statement would read the whole file again.
  const batches = file.engine.keep ? sharing.flatMap((group) => chunks(group, RULES_PER_SCAN)) : sharing;
  const evaluations = (await Promise.all(batches.map((batch) => evaluateTogether(batch, file)))).flat();
  const byPlan = new Map(batches.flat().map((planned, index) => [planned, evaluations[index]]));
  return prepared.map(({ rule, planned, error }) => [
    rule,
    error ? [{ ruleId: rule.id, result: error }] : planned.flatMap((part) => byPlan.get(part) ?? []),
  ]);
}

/** Binds and plans a rule. One that cannot be evaluated gets its result here, as `error`. */
async function prepare(rule: Rule, file: FileContext): Promise<{ rule: Rule; planned: PlannedRule[]; error?: Result }> {
  try {
    const parts = await bindRule(rule, file);
    return { rule, planned: parts.map((bound) => planRule(bound, chooseReadings(bound.bindings), file)) };
  } catch (error) {
    const severity = error instanceof MissingItemField && rule.severity === "CRITICAL" ? "HIGH" : rule.severity;
    return { rule, planned: [], error: errorResult({ ...rule, severity }, causeOf(error, [])) };
  }
}

function planRule(bound: BoundRule, readings: ChosenReadings, file: FileContext): PlannedRule {
  return { bound, plan: kindOf(bound.check).plan(bound, scopeOf(bound, file.table, readings), file) };
}

/** Rules with the same key share a scan. One that may be slow has its own, or its time limit would be spent twice. */
function scanKey({ bound, plan }: PlannedRule): string {
  const mayBeSlow = slowWords(bound.userSql.join(" ")).length > 0;
  return [mayBeSlow ? bound.id : "", plan.from, ...plan.groupBy].join("\n");
}

async function evaluateTogether(batch: PlannedRule[], file: FileContext): Promise<Evaluation[]> {
  const rules = batch.map(({ bound }) => bound);
  if (batch.length > 1) {
    try {
      const rows = await scan(batch, file);
      return await Promise.all(batch.map((planned, index) => judgeAndSample(planned, rows[index] ?? [], file)));
    } catch (error) {
      if (!isRuleFault(error, rules)) throw error;
    }
  }
  return Promise.all(rules.map((bound) => evaluateAlone(bound, file)));
}

/** Tries each way to read the columns that the rule's SQL names. If all fail, the result gives the first cause. */
async function evaluateAlone(bound: BoundRule, file: FileContext): Promise<Evaluation> {
  const causes: string[] = [];
  for (const readings of readingsToTry(bound.bindings)) {
    try {
      const planned = planRule(bound, readings, file);
      const [rows = []] = await scan([planned], file);
      return await judgeAndSample(planned, rows, file);
    } catch (error) {
      causes.push(causeOf(error, [bound]));
      if (isOutOfResources(error)) break;
    }
  }
  return { ruleId: bound.rule.id, result: errorResult(bound, explainCause(causes[0] ?? "", bound)) };
}

/** Puts the columns' names in place of the aliases that DuckDB quotes, and adds the profile's advice on them. */
function explainCause(cause: string, { bindings }: BoundRule): string {
  const named = bindings.reduce((text, { alias, field }) => text.replaceAll(alias, field.name), cause);
  const advice = bindings
    .map(({ field }) => (field.ambiguous ? ambiguousDatesAdvice(field) : field.numberAdvice))
    .find(Boolean);
  return advice ? `${named}; ${advice}` : named;
}

/** Runs rules that share a scan. Returns each one's rows: one, or one per segment with its values as s0, s1… */
async function scan(batch: PlannedRule[], file: FileContext): Promise<SqlRow[][]> {
  const { from = "", groupBy: keys = [], labels = [] } = batch[0]?.plan ?? {};
  const segmentValues = Object.fromEntries(labels.map((label, index) => [`s${index}`, label]));
  const { select, split } = shareScan(batch.map(({ plan }) => ({ ...plan.aggregates, ...segmentValues })));
  const key = keys.join(", ");
  const grouping = key && `group by ${key} order by ${key} limit ${MAX_SEGMENTS + 1}`;
  const rules = batch.map(({ bound }) => bound);
  const rows = await file.engine.query(`select ${select} from ${from} ${grouping}`, timeLimit(rules, file));
  if (rows.length > MAX_SEGMENTS)
    throw new Unevaluable(`it is past the limit of ${withThousands(MAX_SEGMENTS)} segments`);
  return batch.map((_, index) => rows.map((row) => split(row, index)));
}

/** Judges a rule by its scanned rows. If it breaks, one more query takes samples of the rows that failed. */
async function judgeAndSample({ bound, plan }: PlannedRule, rows: SqlRow[], file: FileContext): Promise<Evaluation> {
  const result = toResult(bound, rows, file);
  const judged = { ruleId: bound.rule.id, result, plan };
  if (result.state === "passing" && result.failed_rows === 0) return { ...judged, holdsForSubsets: isMonotonic(bound) };
  if (result.state !== "breaking" || !result.failed_rows) return judged;
  const columns = sampleColumns(bound, rows, file);
  const isPerRow = judgesEachRow(bound);
  if (columns.length === 0) return { ...judged, isPerRow };
  const mayBeBlank = bound.items || columns.every(({ profile }) => profile.nulls > 0);
  const others = mayBeBlank ? file.fields.filter((field) => !columns.includes(field)).slice(0, CONTEXT_COLUMNS) : [];
  const select = [...selectSampleCells([...columns, ...others], file), ...(file.locate ? ["weir_row"] : [])];
  const failed = plan.failedRows(sampledRows(plan, [...columns, ...others], file), SAMPLE_ROWS);
  const sql = `select ${select.join(", ")} from ${failed} limit ${SAMPLE_ROWS}`;
  const samples = (await file.engine.query(sql, timeLimit([bound], file))).map((row) => {
    const cells = toSampleRow(columns, row, file);
    // Nulls alone would not tell one row from another.
    const isBlank = Object.values(cells).every((cell) => cell === null);
    const shown = isBlank ? toSampleRow([...columns, ...others], row, file) : cells;
    return { ...file.locate?.(Number(row.weir_row)), ...shown };
  });
  return { ...judged, result: { ...result, samples }, isPerRow };
}

/** Where to look for samples. A rule's suspects save a scan of the file, if they have all that showing a cell needs. */
function sampledRows({ suspects }: RulePlan, shown: ProfiledField[], { table, locate }: FileContext): string {
  if (suspects && shown.every(({ sql, mayHoldPii }) => suspects.columns.includes(sql) && !mayHoldPii)) {
    return suspects.table;
  }
  return locate ? numberedRows(table) : table;
}

/** A window function looks at other rows. */
const judgesEachRow = ({ check, userSql }: BoundRule): boolean =>
  Boolean(kindOf(check).isPerRow) && !userSql.some(hasWindow);

/** Whether taking rows away can only lower the number that fail. */
const isMonotonic = (bound: BoundRule): boolean =>
  !bound.items && bound.segments.length === 0 && (judgesEachRow(bound) || bound.check.kind === "key");

/**
 * The most useful come first: the row's key, its segment, the columns that failed, and the
 * rest that the rule reads.
 */
function sampleColumns({ fields, segments, bindings }: BoundRule, rows: SqlRow[], file: FileContext): ProfiledField[] {
  const failed = fields.filter((_, index) => rows.some((row) => Number(row[`failed:${index}`]) > 0));
  const columns = [...file.key, ...segments, ...failed, ...fields, ...bindings.map(({ field }) => field)];
  return [...new Map(columns.map((field) => [field.name, field])).values()].slice(0, SAMPLE_COLUMNS);
}

const hasUserSql = (rules: BoundRule[]): boolean => rules.some(({ userSql }) => userSql.length > 0);

function timeLimit(rules: BoundRule[], { rowCount }: FileContext): number | undefined {
  return hasUserSql(rules) ? USER_SQL_TIME.baseMs + USER_SQL_TIME.msPerRow * rowCount * rules.length : undefined;
}

/**
 * Whether these rules are to blame for an error.
 * Running out of memory is their fault only if a user wrote their SQL.
 */
function isRuleFault(error: unknown, rules: BoundRule[]): error is Unevaluable | QueryError {
  if (!(error instanceof QueryError)) return error instanceof Unevaluable;
  if (error.fault === "memory") return hasUserSql(rules);
  return error.fault !== "deadline" && error.fault !== "disk";
}

/** The message of an error that these rules caused. Any other error is rethrown, and fails the whole file. */
function causeOf(error: unknown, rules: BoundRule[]): string {
  if (!isRuleFault(error, rules)) throw error;
  return error.message;
}
