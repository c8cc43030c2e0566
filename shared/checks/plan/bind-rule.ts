import type { Rule } from "../../model/contract.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { columnsIn } from "../../sql/tree.ts";
import { figureAsCondition } from "../../sql/user-sql.ts";
import { findCheck } from "../catalog/catalog.ts";
import { bindFigure, bindSql, parseSql } from "../expressions/bind.ts";
import { kindOf } from "../kinds/registry.ts";
import { reachItems } from "../nested/items.ts";
import {
  explainOtherShape,
  refuseLists,
  refuseRowColumns,
  refuseUncheckedSameNames,
  requireColumns,
} from "./columns.ts";
import type { BoundRule, FileContext } from "./types.ts";

/**
 * A list's items lack a field that the contract declares but does not require. The finding is HIGH at most, like that
 * for a missing column that is not required.
 */
export class MissingItemField extends Unevaluable {}

/**
 * Resolves a rule's columns and SQL against a file. Returns one bound rule for each result that the rule will give:
 * none if it is skipped, and several if its columns are judged apart. Throws `Unevaluable`.
 */
export async function bindRule(rule: Rule, wholeFile: FileContext): Promise<BoundRule[]> {
  const check = findCheck(rule.check);
  if (!check) throw new Unevaluable(`there is no check ${rule.check}`);
  const kind = kindOf(check);
  const inputs = kind.inputs?.(rule, check) ?? {};

  const filterSql = await parseSql(rule.filter, wholeFile);
  const conditionSql = await parseSql(inputs.figure ? figureAsCondition(inputs.figure) : inputs.condition, wholeFile);
  const userSql = [filterSql, conditionSql].filter((parsed) => parsed !== undefined);
  const namesInSql = userSql.flatMap(({ tree }) => columnsIn(tree).map(({ name }) => name));
  const names = [...rule.columns, ...rule.groupBy, ...(inputs.optionalColumns ?? []), ...namesInSql];
  const file = await reachItems(names, wholeFile);

  const find = inputs.finder?.(file) ?? file.find;
  const absent = rule.columns.find((name) => find.all(name).length === 0 && !explainOtherShape(name, file));
  if (rule.skipIfAbsent && absent) {
    if (file.items) throw new MissingItemField(`no item of ${file.items.name} has ${absent}`);
    return [];
  }

  const fields = inputs.optionalColumns?.flatMap(find.all) ?? requireColumns(rule.columns, find, file);
  const segments = requireColumns(rule.groupBy, file.find, file);
  const filter = filterSql && bindSql(filterSql, "filter", file);
  const condition = conditionSql && (inputs.figure ? bindFigure : bindSql)(conditionSql, "condition", file);
  const bound: BoundRule = {
    id: rule.id,
    rule,
    check,
    fields,
    segments,
    items: file.items,
    filter: filter?.clause,
    userSql: userSql.map(({ sql }) => sql),
    bindings: [...(filter?.bindings ?? []), ...(condition?.bindings ?? [])],
  };

  if (inputs.refusesLists) refuseLists(bound);
  refuseRowColumns(bound, inputs.rowColumns);
  await refuseUncheckedSameNames(bound, file);
  if (fields.length > check.columns.max) {
    throw new Unevaluable(`it takes ${check.columns.max} of the ${fields.length} columns that it matches`);
  }
  return kind.bind?.(bound, file, condition?.clause) ?? [bound];
}
