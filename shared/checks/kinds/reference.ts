/** Checks that each row's key is found in another file. */

import { columnFinder } from "../../profile/column-names.ts";
import { declaredFields } from "../../profile/declared-fields.ts";
import type { Field, ProfiledField, ValueContext } from "../../profile/field.ts";
import { profileColumns } from "../../profile/profile-columns.ts";
import { allNotNull, asText, asTime, asValue, readSpelled } from "../../profile/values/read.ts";
import { isNumeric, isTemporal, numberSpellings } from "../../profile/values/spellings.ts";
import { anyOf } from "../../sql/conditions.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { companionFor, companionId, referenceFormat } from "../companions/locate.ts";
import { misshapen } from "../plan/conditions.ts";
import { describeColumns, judgeRows } from "../plan/judge-rows.ts";
import { planRows } from "../plan/plan-rows.ts";
import type { BoundRule, FileContext, RowSource } from "../plan/types.ts";
import type { CatalogEntry, Reference } from "../types.ts";
import type { Kind } from "./kind.ts";

export interface ReferenceCheck extends CatalogEntry<Reference> {
  kind: "reference";
}

interface ReferenceRule extends BoundRule<ReferenceCheck> {
  /** A SELECT of the other file's keys, as weir_k0, weir_k1… */
  knownKeys: string;
  /** This file's key columns, read so that they compare with those. */
  ownKeys: string[];
}

export const referenceKind: Kind<ReferenceCheck, ReferenceRule> = {
  isPerRow: true,

  inputs: () => ({ refusesLists: true, rowColumns: "some" }),

  async bind(bound, file) {
    const other = await profileOtherColumns(bound, file);
    const otherKeys = comparableKey(other.fields, bound.fields, file).map((key, index) => `${key} as weir_k${index}`);
    const knownKeys = `select distinct ${otherKeys.join(", ")} from ${other.table}`;
    return [{ ...bound, knownKeys, ownKeys: comparableKey(bound.fields, other.fields, file) }];
  },

  plan(bound, scope, context) {
    const sameKey = bound.ownKeys.map((key, index) => `${key} = weir_k${index}`).join(" and ");
    const rows: RowSource = (table) => `${scope.rows(table)} left join (${bound.knownKeys}) known on ${sameKey}`;
    const evaluated = allNotNull(bound.fields);
    return planRows(bound, { ...scope, rows }, context, {
      evaluated,
      failures: [`(${evaluated} and weir_k0 is null)`],
      unreadable: anyOf(bound.fields.map(misshapen)),
    });
  },

  judge: (bound, counts) =>
    judgeRows(bound, counts, `have ${describeColumns(bound)} that is not in ${companionId(bound.rule)}`),
};

/** Finds the counterparts of the rule's columns in the other file, and infers their types. */
export async function profileOtherColumns(
  bound: BoundRule,
  file: FileContext,
): Promise<{ table: string; fields: ProfiledField[] }> {
  const { rule } = bound;
  const { table = "", columns = [] } = companionFor(rule, file.companions).relation ?? {};
  const { column: names = bound.fields.map(({ name }) => name), personal = [] } = rule.argument as Reference;
  if (names.length !== bound.fields.length) throw new Unevaluable("the two keys have different numbers of columns");
  if (names.length === 0) return { table, fields: [] };
  const find = columnFinder(columns);
  const keyColumns = names.map((name) => {
    const column = find.one(name);
    if (!column) throw new Unevaluable(`${companionId(rule)} has no column ${name}`);
    return column;
  });
  const format = referenceFormat(companionId(rule), file.contract);
  const declared = declaredFields(keyColumns, {
    format,
    columns: personal.map((name) => ({ name, pii: true })),
    rules: [],
  });
  const { fields } = await profileColumns(declared, { ...file, table });
  return { table, fields };
}

/** Reads each column so that it compares with its counterpart in the other file: `7.0` is `7`, but `007` is not. */
function comparableKey(fields: Field[], counterparts: Field[], context: ValueContext): string[] {
  return fields.map((field, index) => {
    const other = counterparts[index] ?? field;
    if (isTemporal(field.type) || isTemporal(other.type)) return asTime(field, context, "UTC");
    if (isNumeric(field.type)) return asValue(field, context);
    if (other.type !== "integer" && other.type !== "number") return asText(field, context);
    return readSpelled(field, numberSpellings(field.numbers).strict[other.type], context);
  });
}
