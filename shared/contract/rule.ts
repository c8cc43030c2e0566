import * as z from "zod";
import { isBlank, names } from "../checks/catalog/arguments.ts";
import { CHECKS } from "../checks/catalog/catalog.ts";
import { SEVERITIES, type Severity } from "../model/actions.ts";
import type { Rule } from "../model/contract.ts";
import { count, flagSchema, isRecord, nameSchema, share, succeeds, wordSchema } from "../model/schemas/values.ts";
import { parsePart, unknownName } from "../util/validation.ts";

/** PySpark DQ's severities, which are accepted beside Weir's own. */
const SEVERITY_ALIASES = { Fatal: "CRITICAL", Error: "HIGH", Warning: "MEDIUM" } as const;
const isAlias = (word: string): word is keyof typeof SEVERITY_ALIASES => Object.hasOwn(SEVERITY_ALIASES, word);

export const severitySchema: z.ZodType<Severity> = wordSchema(["Fatal", "Error", "Warning", ...SEVERITIES]).transform(
  (word) => (isAlias(word) ? SEVERITY_ALIASES[word] : word),
);

/** Splits a JSON list, a Python list or comma-separated text into column names. */
function splitNames(text: string): string[] {
  if (text.startsWith("[") && succeeds(() => JSON.parse(text))) return (JSON.parse(text) as unknown[]).map(String);
  const pythonList = text.startsWith("['") && names.safeParse(text).data;
  if (pythonList) return pythonList;
  return text.split(",").flatMap((name) => name.trim().replace(/^`(.+)`$/, "$1") || []);
}

/** A list, or `"a, b"`. A name that holds a comma needs the list. */
export const columnListSchema: z.ZodType<string[]> = z.union([nameSchema.transform(splitNames), z.array(nameSchema)]);

const thresholdSchema = z.union([
  share,
  z.strictObject({ below: share.refine((below) => below > 0, "no share is below 0") }),
]);

export const ruleKeys = z.strictObject({
  rule_id: nameSchema.describe("Names the rule's result"),
  check_type: z.string().describe("An entry of the check catalog"),
  table_name: nameSchema.optional().describe("The dataset, so that one list can hold rules for many"),
  column_name: columnListSchema.optional().describe('A column or glob, or several as a list or as "a, b"'),
  check_against_value: z.unknown().optional().describe("The check's argument, native or inside a string"),
  filter_condition: z.string().optional().describe("SQL; only rows where it is true are evaluated"),
  threshold: thresholdSchema.default(0).describe("The share of evaluated rows that may fail, or { below: share }"),
  tolerated_rows: count.default(0).describe("Rows that may fail whatever the threshold"),
  group_by: columnListSchema.optional().describe("Judge each segment of these columns by itself"),
  is_active: flagSchema.default(true),
  is_mandatory: flagSchema.default(false).describe("Failing is CRITICAL"),
  severity: severitySchema.optional(),
  dimension: nameSchema.optional().describe("Replaces the check's own"),
  description: z.string().optional(),
});

/** Drops unused keys. A rule list exported from a table has every key, with null or "" where one does not apply. */
function withoutBlanks(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const isUnused = (key: string, item: unknown): boolean => {
    // The text "null" counts as blank here: as SQL it would select no rows, and the rule could never fail.
    if (key === "filter_condition") return isBlank(item);
    const emptyIsMeant = key === "check_against_value" && value.check_type === "is_equal_to";
    return item === null || (item === "" && !emptyIsMeant);
  };
  return Object.fromEntries(Object.entries(value).filter(([key, item]) => !isUnused(key, item)));
}

function columnsProblem(check: string, { min, max }: { min: number; max: number }, given: number): string | undefined {
  if (given >= min && given <= max) return undefined;
  if (max === 0) return `${check} takes no column`;
  const [bound, limit] = given < min ? ["needs", min] : ["takes at most", max];
  return `${check} ${bound} ${limit === 1 ? "one column" : `${limit} columns`}`;
}

function toRule(keys: z.output<typeof ruleKeys>, context: z.RefinementCtx): Rule | undefined {
  if (!keys.is_active) return undefined;
  const check = Object.hasOwn(CHECKS, keys.check_type) ? CHECKS[keys.check_type] : undefined;
  if (!check) {
    const message = unknownName("check", keys.check_type, Object.keys(CHECKS));
    context.addIssue({ code: "custom", path: ["check_type"], message });
    return undefined;
  }
  const columns = keys.column_name ?? [];
  const message = columnsProblem(keys.check_type, check.columns, columns.length);
  if (message) context.addIssue({ code: "custom", path: ["column_name"], message });
  return {
    id: keys.rule_id,
    check: keys.check_type,
    table: keys.table_name,
    columns,
    argument: parsePart(check.argument, keys.check_against_value, context, ["check_against_value"]),
    filter: keys.filter_condition,
    ...(typeof keys.threshold === "number"
      ? { threshold: keys.threshold }
      : { threshold: keys.threshold.below, isThresholdExclusive: true }),
    toleratedRows: keys.tolerated_rows,
    groupBy: keys.group_by ?? [],
    severity: keys.is_mandatory ? "CRITICAL" : (keys.severity ?? "HIGH"),
    dimension: keys.dimension,
    skipIfAbsent: false,
    ...(keys.description && { description: keys.description }),
  };
}

/** An inactive rule gives undefined. */
export const ruleSchema: z.ZodType<Rule | undefined> = z.preprocess(withoutBlanks, ruleKeys).transform(toRule);
