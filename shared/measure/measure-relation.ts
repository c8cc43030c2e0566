/** Measures a table of rows on any engine. `measureFile` uses it on DuckDB, and `measureOnAthena` on Athena. */

import type { Companions } from "../checks/companions/locate.ts";
import type { FileContext } from "../checks/plan/types.ts";
import { columnSql } from "../formats/sql.ts";
import type { Relation } from "../formats/types.ts";
import type { Contract } from "../model/contract.ts";
import { fileFailure, type Result } from "../model/result.ts";
import { anyNameFinder, columnFinder } from "../profile/column-names.ts";
import { declaredFields } from "../profile/declared-fields.ts";
import type { ProfiledField, QueryContext } from "../profile/field.ts";
import { safeNames } from "../profile/personal/names.ts";
import { maskShortRows } from "../profile/personal/short-rows.ts";
import { profileColumns } from "../profile/profile-columns.ts";
import { ambiguousDatesAdvice } from "../profile/values/read.ts";
import type { Engine } from "../sql/engine.ts";
import { linedParts, placeOf } from "./bad-rows/places.ts";
import type { Evaluation } from "./evaluate-rules.ts";
import { measureNewest } from "./newest.ts";
import type { Measurement, MeasureRequest } from "./types.ts";

type ProfileRequest = Pick<MeasureRequest, "contract" | "arrivedAt" | "knownDateFormats">;

interface RulesRequest {
  contract: Contract;
  /** The delivery's size; absent for rows that came from no file. */
  bytes?: number;
  companions?: Companions;
  /** The ids of rules to leave out. */
  skipped?: string[];
}

/** Rows that came from no file have no layout and no findings. */
type Measurable = Pick<Relation, "table" | "columns"> & Partial<Relation>;

interface ProfiledRelation {
  rowCount: number;
  fields: ProfiledField[];
  context: QueryContext;
}

export interface MeasuredRelation extends Omit<ProfiledRelation, "rowCount"> {
  measurement: Measurement & { rowCount: number };
  evaluations: Evaluation[];
}

/** Profiles a relation and evaluates the contract on it. Throws `QueryError`. */
export async function measureRelation(
  engine: Engine,
  relation: Measurable,
  request: ProfileRequest & RulesRequest,
): Promise<MeasuredRelation> {
  return measureProfiled(await profileRelation(engine, relation, request), relation, request);
}

/** Infers each column's type and takes its statistics. A column whose name may be personal data is renamed. */
export async function profileRelation(
  engine: Engine,
  { table, columns, layout, paddings = [] }: Measurable,
  { contract, arrivedAt, knownDateFormats }: ProfileRequest,
): Promise<ProfiledRelation> {
  const context = { engine, dialect: engine.dialect, table, timezone: contract.timezone, arrivedAt };
  const { rowCount, fields: profiled } = await profileColumns(
    declaredFields(columns, contract, knownDateFormats),
    context,
  );
  const fields = await maskShortRows(profiled, paddings, context);
  const profiles = fields.map(({ profile }) => profile);
  const names = safeNames(profiles, rowCount, contract, layout);
  return { context, rowCount, fields: fields.map((field, index) => renamed(field, names[index] ?? field.name)) };
}

/** Evaluates the contract's rules, and finds the newest value of its freshness column. */
export async function measureProfiled(
  { rowCount, fields, context }: ProfiledRelation,
  relation: Measurable,
  { contract, bytes, companions = new Map(), skipped }: RulesRequest,
): Promise<MeasuredRelation> {
  const columns = fields.length > 0 ? { fields, find: columnFinder(fields) } : await unnamedColumns(contract, context);
  const freshness = contract.freshness && columns.find.one(contract.freshness.column);
  const parts = linedParts(relation, rowCount);
  const locate = parts.length > 0 ? (row: number) => placeOf(parts, row) : undefined;
  const [evaluations, newest] = await Promise.all([
    evaluateAnyRules({ ...context, ...columns, contract, rowCount, bytes, companions, locate }, skipped),
    freshness && !freshness.ambiguous ? measureNewest(freshness, context) : undefined,
  ]);
  const { layout, findings } = withSafeNames(relation, fields);
  const measurement = {
    rowCount,
    columns: fields.map(({ profile }) => profile),
    layout,
    results: [...findings, ...ambiguities(fields, freshness), ...evaluations.map(({ result }) => result)],
    ...newest,
  };
  return { measurement, fields, evaluations, context };
}

/** The catalog is slow to load, so a contract without rules does not load it. */
async function evaluateAnyRules(
  file: Omit<FileContext, "key" | "namesakes">,
  skipped?: string[],
): Promise<Evaluation[]> {
  if (file.contract.rules.length === 0 && !file.contract.grain) return [];
  const { evaluateRules } = await import("./evaluate-rules.ts");
  return evaluateRules(file, skipped);
}

/** JSON with no records has no columns, so none can be called missing. Any that a rule names is found, and is empty. */
async function unnamedColumns(
  contract: Contract,
  context: QueryContext,
): Promise<Pick<FileContext, "fields" | "find">> {
  const blank = { name: "any column", sql: columnSql(0), type: "text", sqlType: "VARCHAR" } as const;
  const { fields } = await profileColumns(declaredFields([blank], contract), context);
  return { fields, find: fields[0] ? anyNameFinder(fields[0]) : columnFinder(fields) };
}

/**
 * A finding for each column whose dates or numbers can be read in two ways. It is minor, because a rule that depends on
 * the column fails by itself. The freshness column has no such rule, so there it weighs more.
 */
function ambiguities(fields: ProfiledField[], freshness: ProfiledField | undefined): Result[] {
  return fields.flatMap((field) => {
    const isUndecided = field.ambiguous && (field.type !== "string" || field === freshness);
    const advice = isUndecided ? ambiguousDatesAdvice(field) : field.numberAdvice;
    if (!advice) return [];
    const finding = fileFailure("ambiguous_format", advice.replace(/^the/, "The"));
    const severity = field === freshness ? "HIGH" : "LOW";
    return [{ ...finding, id: `${finding.id}:${field.name}`, column: field.name, severity }];
  });
}

const renamed = (field: ProfiledField, name: string): ProfiledField =>
  name === field.name ? field : { ...field, name, writtenAs: undefined, profile: { ...field.profile, name } };

/** A shorter name would also match parts of ordinary words in a message. */
const MIN_REPLACED_LENGTH = 3;

/** The reader's layout and findings, with the new name of each column that `profileRelation` renamed. */
function withSafeNames(
  { columns, layout, findings = [] }: Measurable,
  fields: ProfiledField[],
): { layout: Measurement["layout"]; findings: Result[] } {
  const changes = fields.flatMap(({ name }, index) => {
    const from = columns[index]?.name ?? name;
    return from === name ? [] : { index, from, name };
  });
  if (changes.length === 0) return { layout, findings };
  const replaceable = changes.filter(({ from }) => from.length >= MIN_REPLACED_LENGTH);
  const reword = (message: string): string =>
    replaceable.reduce((text, { from, name }) => text.replaceAll(from, name), message);
  const byIndex = new Map(changes.map(({ index, name }) => [index, name]));
  return {
    layout: layout && { ...layout, header: layout.header?.map((cell, index) => byIndex.get(index) ?? cell) },
    findings: findings.map((finding) => ({ ...finding, message: reword(finding.message) })),
  };
}
