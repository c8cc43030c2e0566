/** Checks that no two rows share a key. Every copy after the first fails, as does every row whose key is unusable. */

import type { Field, ValueContext } from "../../profile/field.ts";
import { allNotNull, asKey } from "../../profile/values/read.ts";
import { countWhere } from "../../sql/aggregates.ts";
import { anyOf } from "../../sql/conditions.ts";
import type { Suspects } from "../../sql/engine.ts";
import { hasGlob, splitByColumn } from "../plan/columns.ts";
import { unusableAsKey } from "../plan/conditions.ts";
import { describeColumns, judgeRows } from "../plan/judge-rows.ts";
import { planSegments } from "../plan/plan-rows.ts";
import type { BoundRule, FileContext, RowSource, RulePlan, RuleScope } from "../plan/types.ts";
import type { CatalogEntry } from "../types.ts";
import type { Kind } from "./kind.ts";

export interface KeyCheck extends CatalogEntry<undefined> {
  kind: "key";
  /** What becomes of a row with a null in its key. */
  nulls: "ignored" | "equal" | "failing";
}

interface KeyRule extends BoundRule<KeyCheck> {
  /** In a large file, the only rows that may be copies. */
  suspects?: Suspects;
}

/** Between these numbers of rows, hashes find the copies faster than grouping does, and still fit in memory. */
const HASHED_ROWS = { min: 100_000, max: 25_000_000 };
/** Numbers that are written longer than this may round to the same double. */
const DOUBLE_DIGITS = 16;

export const keyKind: Kind<KeyCheck, KeyRule> = {
  isSlowToBind: true,

  inputs: () => ({ rowColumns: "some" }),

  async bind(bound, file) {
    // In `is_unique`, each column that a glob matches must be unique by itself.
    if (bound.check.nulls === "ignored" && hasGlob(bound.rule, file)) return splitByColumn(bound);
    const keyed = bound.fields.length > 0 ? bound : { ...bound, fields: file.fields };
    return [{ ...keyed, suspects: await findSuspects(keyed, file) }];
  },

  plan: planKey,

  judge(bound, counts) {
    const verb = bound.check.nulls === "failing" ? "lack or repeat" : "repeat";
    return judgeRows(bound, counts, `${verb} an earlier row's ${describeColumns(bound)}`);
  },
};

/** A condition: the row takes part in the check. */
const isCompared = ({ fields, check }: KeyRule): string => (check.nulls === "ignored" ? allNotNull(fields) : "true");

/** A condition: the row's key or segment cannot be read. With no columns named, rows are compared as written. */
function hasUnusableKey({ rule, fields, segments }: KeyRule, context: ValueContext): string {
  const named = rule.columns.length > 0 ? fields : [];
  return anyOf([...named, ...segments].map((field) => unusableAsKey(field, context)));
}

/** Whether a search by hashes gives the right answer, and gives it sooner than grouping would. */
function suitsHashing(bound: KeyRule, file: FileContext): boolean {
  const { check, fields, filter, segments, items } = bound;
  if (file.rowCount <= HASHED_ROWS.min || file.rowCount > HASHED_ROWS.max) return false;
  if (filter || items || segments.length > 0) return false;
  const failsNulls = check.nulls === "failing" && fields.some(({ profile }) => profile.nulls > 0);
  const possibleKeys = fields.reduce((product, { profile }) => product * (profile.distinct + 1), 1);
  const isMostlyCopies = possibleKeys < file.rowCount / 2;
  return !failsNulls && !isMostlyCopies && hasUnusableKey(bound, file) === "false";
}

async function findSuspects(bound: KeyRule, file: FileContext): Promise<Suspects | undefined> {
  if (!suitsHashing(bound, file)) return undefined;
  const keys = bound.fields.map((field) => asKey(field, file));
  const columns = new Set([...bound.fields, ...file.key].map(({ sql }) => sql));
  return file.engine.findSuspects?.(file.table, keys, isCompared(bound), [...columns]);
}

/** An extra part of the key, which tells apart numbers that round to one double, such as times with nanoseconds. */
function exactDigits({ type, storedAs, sql }: Field): string[] {
  if (type !== "number" || storedAs) return [];
  const digits = `rtrim(${sql}, '0')`;
  return [`case when length(${digits}) > ${DOUBLE_DIGITS} then ${digits} else '' end`];
}

/** The rows that a rule compares, with their keys as columns. */
interface KeyedRows {
  rows: RowSource;
  /** The key's columns. Those of the segment come first. */
  names: string[];
  /** Conditions on those columns. */
  isUnusable: string;
  alwaysFails: string;
}

function keyedRows(bound: KeyRule, segmentKeys: string[], scope: RuleScope, context: ValueContext): KeyedRows {
  const unusable = hasUnusableKey(bound, context);
  const values = bound.fields.flatMap((field) => [asKey(field, context), ...exactDigits(field)]);
  const keys = [...segmentKeys, ...values];
  if (unusable !== "false") keys.push(unusable);
  const names = keys.map((_, index) => `weir_k${index}`);
  const columns = keys.map((sql, index) => `${sql} as ${names[index]}`).join(", ");
  const isUnusable = unusable === "false" ? unusable : `weir_k${keys.length - 1}`;
  const required = bound.check.nulls === "failing" ? names.slice(segmentKeys.length) : [];
  return {
    rows: (table) =>
      `(select *, ${columns} from ${scope.rows(table)} where ${anyOf([isCompared(bound), unusable])}) keyed`,
    names,
    isUnusable,
    alwaysFails: anyOf([...required.map((name) => `${name} is null`), isUnusable]),
  };
}

/** Groups the rows by key, and counts the copies in each group. */
function planKey(bound: KeyRule, scope: RuleScope, context: ValueContext): RulePlan {
  const { suspects } = bound;
  const searched = suspects?.table ?? scope.table;
  const { groupBy, labels } = planSegments(bound, context);
  const keyed = keyedRows(bound, groupBy, scope, context);
  const { names, isUnusable, alwaysFails } = keyed;
  const key = names.join(", ");
  const select = [
    key,
    ...labels.map((label, index) => `${label} as weir_s${index}`),
    "count(*) as copies",
    `${countWhere(scope.unsure)} as unsure`,
  ];
  const failed = alwaysFails === "false" ? "copies - 1" : `case when ${alwaysFails} then copies else copies - 1 end`;
  return {
    from: `(select ${select.join(", ")} from ${keyed.rows(searched)} group by ${key}) grouped`,
    groupBy: names.slice(0, groupBy.length),
    labels: labels.map((_, index) => `min(weir_s${index})`),
    aggregates: {
      // A row that the filter cannot read counts only if it fails.
      evaluated: suspects ? String(suspects.evaluated) : `sum(greatest(copies - unsure, ${failed}))`,
      failed: `sum(${failed})`,
      unreadable: `sum(case when ${isUnusable} then copies else least(unsure, ${failed}) end)`,
    },
    failedRows: (table, sampleSize) => failedCopies(keyed, searched, table, table !== scope.table, sampleSize),
    suspects,
  };
}

/** A FROM clause with the failed rows. Only where `table` numbers its rows is it known which copy came first. */
function failedCopies(
  keyed: KeyedRows,
  searched: string,
  table: string,
  isNumbered: boolean,
  sampleSize?: number,
): string {
  const { rows, names, alwaysFails } = keyed;
  const key = names.join(", ");
  const aliases = names.map((name) => `${name} as ${name}_again`).join(", ");
  const repeated = `select ${aliases} from ${rows(searched)} group by ${key} having count(*) > 1 or ${alwaysFails}`;
  const sameKey = names.map((name) => `${name} is not distinct from ${name}_again`).join(" and ");
  const afterFirst = (copies: string, order: string): string =>
    `(select *, row_number() over (partition by ${key} ${order}) as weir_copy from ${copies}) copied` +
    ` where weir_copy > 1 or ${alwaysFails}`;

  const keys = sampleSize ? `${repeated} order by ${key} limit ${sampleSize}` : repeated;
  const copies = `${rows(table)} join (${keys}) repeated on ${sameKey}`;
  const failed = afterFirst(copies, isNumbered ? "order by weir_row" : "");
  return sampleSize ? `${failed} order by ${key}${isNumbered ? ", weir_row" : ""}` : failed;
}
