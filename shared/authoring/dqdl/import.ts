/** Turns a Glue Data Quality ruleset into a contract. */
import * as z from "zod";
import { parseRule } from "../../contract/parse.ts";
import { succeeds } from "../../model/schemas/values.ts";
import { openSession, type Session } from "../../sql/duckdb/session.ts";
import { vetRule } from "../../sql/vet/rules.ts";
import { ContractError } from "../../util/errors.ts";
import { oneLine } from "../../util/text.ts";
import { createBuilder, type Imported, type Skipped } from "../importing/builder.ts";
import type { ImportedCheck } from "../importing/checks.ts";
import { DIFFERENCES } from "./differences.ts";
import { checksOf, type Meaning, rowSql, wholeFileCheck, wholeFileSql } from "./meaning.ts";
import { parseRuleset } from "./parse.ts";
import { meaningOf, type TranslationContext } from "./rule-types.ts";
import { type DqdlRule, MalformedRuleset, NotCarried, type Ruleset } from "./syntax.ts";

interface DqdlOptions {
  /** Names the dataset, and the table in queries. */
  table?: string;
  /** How Glue was told to evaluate `or`. The ruleset does not say. */
  composite?: "column" | "row";
}

/** What the AWS CLI prints for a ruleset, or for a run that recommends one. */
const glueResponse = z.object({
  Ruleset: z.string().optional(),
  RecommendedRuleset: z.string().optional(),
  Description: z.string().optional(),
  TargetTable: z.object({ TableName: z.string() }).optional(),
  DataSource: z.object({ GlueTable: z.object({ TableName: z.string() }).optional() }).optional(),
});

interface RulesetFile {
  source: string;
  table?: string;
  description?: string;
}

/** A ruleset that is wrapped in JSON: in a response, or alone as `--query Ruleset` prints it. */
function unwrap(text: string): RulesetFile | undefined {
  const json: unknown = succeeds(() => JSON.parse(text)) ? JSON.parse(text) : undefined;
  if (typeof json === "string") return { source: json };
  const { Ruleset, RecommendedRuleset, Description, TargetTable, DataSource } = glueResponse.safeParse(json).data ?? {};
  const source = Ruleset ?? RecommendedRuleset;
  const table = (TargetTable ?? DataSource?.GlueTable)?.TableName;
  return source === undefined ? undefined : { source, table, description: Description || undefined };
}

export const isRuleset = (path: string, text: string): boolean =>
  /\.dqdl$/i.test(path) ||
  /^(Rules|Analyzers)[ \t]*=/m.test(text.replace(/^[ \t]+/gm, "")) ||
  unwrap(text) !== undefined;

/** `path` is only used in error messages. Throws `ContractError` for a malformed ruleset. */
export async function importDqdl(text: string, path: string, options: DqdlOptions = {}): Promise<Imported> {
  const wrapped = unwrap(text);
  const { source, table, description } = wrapped ?? { source: text };
  const session = await openSession();
  try {
    const dataset = options.table ?? table;
    const { rules, ...report } = await importRules(session, parseRuleset(source), { ...options, table: dataset });
    return { contracts: [{ dataset, description, rules }], ...report };
  } catch (error) {
    if (!(error instanceof MalformedRuleset)) throw error;
    const place = wrapped ? `${path}: line ${error.line} of the ruleset` : `${path}:${error.line}`;
    throw new ContractError(`${place}: ${error.message}`);
  } finally {
    await session.close();
  }
}

/** Each side of an `and` must hold, so each is a rule of its own. */
const conjuncts = (rule: DqdlRule): DqdlRule[] =>
  "parts" in rule && rule.operator === "and" ? rule.parts.flatMap(conjuncts) : [rule];

function compositeSql(rule: DqdlRule, context: TranslationContext, sqlOf: (meaning: Meaning) => string): string {
  if (!("parts" in rule)) return sqlOf(meaningOf(rule, context));
  return rule.parts.map((part) => `(${compositeSql(part, context, sqlOf)})`).join(` ${rule.operator} `);
}

function translate(rule: DqdlRule, context: TranslationContext, { composite }: DqdlOptions): ImportedCheck[] {
  if (!("parts" in rule)) return checksOf(meaningOf(rule, context), context.note);
  if (composite === "row")
    return [{ check_type: "custom_sql", check_against_value: compositeSql(rule, context, rowSql) }];
  if (!composite) context.note(DIFFERENCES.wholeFileOr);
  return [wholeFileCheck(compositeSql(rule, context, wholeFileSql))];
}

/** Throws `NotCarried` for a check that would not load, or whose SQL would be refused. */
async function vet(session: Session, check: ImportedCheck): Promise<void> {
  try {
    const rule = parseRule({ rule_id: "imported", ...check });
    const problem = rule && (await vetRule(session, rule));
    if (problem) throw new ContractError(problem);
  } catch (error) {
    throw error instanceof ContractError ? new NotCarried(error.message.replace(/^\S+: /, "")) : error;
  }
}

/** Such as `amount_column_values`. */
function idOf(rule: DqdlRule): string {
  if ("parts" in rule) return `${idOf(rule.parts[0] ?? rule)}_${rule.operator}`;
  const type = rule.type.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  const subject = type === "custom_sql" ? "" : (rule.parameters[0] ?? "");
  return `${subject}_${type}`.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_/, "");
}

const placeOf = ({ line, source }: DqdlRule): string => `line ${line}, ${oneLine(source, 80)}`;

async function importRules(
  session: Session,
  ruleset: Ruleset,
  options: DqdlOptions,
): Promise<Omit<Imported, "contracts"> & { rules: Record<string, unknown>[] }> {
  const skipped: Skipped = { expectations: [], keys: new Set() };
  const builder = createBuilder(skipped);
  const linesByDifference = new Map<string, Set<number>>();
  for (const whole of ruleset.rules) {
    for (const rule of conjuncts(whole)) {
      const differences: string[] = [];
      try {
        const checks = translate(rule, { table: options.table, note: (text) => differences.push(text) }, options);
        for (const check of checks) await vet(session, check);
        for (const check of checks) {
          builder.addRule(placeOf(rule), { rule_id: idOf(rule), description: whole.source, ...check });
        }
        for (const text of differences)
          linesByDifference.set(text, (linesByDifference.get(text) ?? new Set()).add(rule.line));
      } catch (error) {
        if (!(error instanceof NotCarried)) throw error;
        builder.skip(placeOf(rule), error.message);
      }
    }
  }
  for (const analyzer of ruleset.analyzers) {
    builder.skip(placeOf(analyzer), "an analyzer checks nothing, and Weir profiles every column anyway");
  }
  for (const [name, line] of ruleset.otherSections)
    builder.skip(`line ${line}, ${name}`, "a contract has no place for it");
  const differences = [...linesByDifference].map(
    ([text, lines]) => `line${lines.size > 1 ? "s" : ""} ${[...lines].join(", ")}: ${text}`,
  );
  return { rules: builder.rules, skipped: skipped.expectations, differences };
}
