/** Checks the row count, or a column's sum or mean, against that of another file. */

import { isNotNull } from "../../profile/values/read.ts";
import { countWhere, toCount } from "../../sql/aggregates.ts";
import { allOf, anyOf } from "../../sql/conditions.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { withThousands } from "../../util/numbers.ts";
import { compareWithBaseline, type DifferenceLimit, describeFigure } from "../change.ts";
import { companionId } from "../companions/locate.ts";
import { misshapen } from "../plan/conditions.ts";
import { describeColumns, describeFilter, stateOf } from "../plan/judge-rows.ts";
import type { BoundRule, FileContext, RuleOutcome } from "../plan/types.ts";
import type { CatalogEntry, Reference } from "../types.ts";
import type { Kind } from "./kind.ts";
import { profileOtherColumns } from "./reference.ts";
import { judgeAggregate, planAggregate, READERS, roundOffNoise, sumOrCount } from "./statistic.ts";

export type Comparison = Reference & DifferenceLimit & { statistic: keyof typeof STATISTICS };

export interface ComparisonCheck extends CatalogEntry<Comparison> {
  kind: "comparison";
}

interface ComparisonRule extends BoundRule<ComparisonCheck> {
  /** The other file's figure. */
  baseline: number;
  isMasked: boolean;
}

const STATISTICS = {
  sum: { read: READERS.decimals, aggregate: sumOrCount, toNumber: (found: unknown) => Number(found ?? 0) },
  mean: {
    read: READERS.numbers,
    aggregate: ([value]: string[]) => (value ? `avg(${value})` : "count(*)"),
    toNumber: (found: unknown) => roundOffNoise(Number(found ?? Number.NaN), {}),
  },
};

const comparisonOf = ({ rule }: BoundRule): Comparison => rule.argument as Comparison;

export const comparisonKind: Kind<ComparisonCheck, ComparisonRule> = {
  inputs: () => ({ refusesLists: true }),

  async bind(bound, file) {
    if (bound.segments.length > 0) throw new Unevaluable("the other file gives one figure, not one per segment");
    const { baseline, isPersonal } = await measureOther(bound, file);
    return [{ ...bound, baseline, isMasked: isPersonal || bound.fields.some(({ pii }) => pii) }];
  },

  plan: (bound, scope, context) => planAggregate(bound, scope, context, STATISTICS[comparisonOf(bound).statistic]),

  judge: (bound, counts) => judgeAggregate(bound, counts, compareWithOther(bound, counts), { needsType: true }),
};

async function measureOther(bound: BoundRule, file: FileContext): Promise<{ baseline: number; isPersonal: boolean }> {
  const { read, aggregate, toNumber } = STATISTICS[comparisonOf(bound).statistic];
  const { table, fields } = await profileOtherColumns(bound, file);
  const values = fields.map((field) => read(field, file));
  const unreadable = anyOf(
    fields.flatMap((field, index) => [allOf([isNotNull(field), `${values[index]} is null`]), misshapen(field)]),
  );
  const select = `cast(${aggregate(values)} as varchar) as figure, ${countWhere(unreadable)} as unreadable`;
  const [row] = await file.engine.query(`select ${select} from ${table}`);
  const column = `${fields[0]?.name} in ${companionId(bound.rule)}`;
  if (toCount(row?.unreadable) > 0) throw new Unevaluable(`${column} has values that are not numbers`);
  const baseline = toNumber(row?.figure);
  if (!Number.isFinite(baseline)) throw new Unevaluable(`${column} has no values`);
  return { baseline, isPersonal: fields.some(({ pii }) => pii) };
}

function compareWithOther(bound: ComparisonRule, counts: SqlRow): RuleOutcome {
  const { baseline, fields, isMasked, rule } = bound;
  const limit = comparisonOf(bound);
  const name = fields.length > 0 ? `${limit.statistic} of ${describeColumns(bound)}` : "row count";
  const subject = `The ${name}${describeFilter(bound)}`;
  const observed = STATISTICS[limit.statistic].toNumber(counts.observed);
  if (!Number.isFinite(observed)) return { state: "breaking", message: `${subject} cannot be computed` };

  const compared = compareWithBaseline(observed, baseline, limit);
  // An empty file is no measure of another, even for a limit that is open on that side.
  const holds = compared.holds && !(limit.isPercent && baseline === 0 && observed !== 0);
  const other = companionId(rule);
  if (isMasked) {
    const message = `${subject} is ${holds ? "in" : "out of"} range of that in ${other}; ${compared.expected}`;
    return { state: stateOf(holds), message };
  }
  const against = `against ${withThousands(baseline)} in ${other} (${compared.difference})`;
  const message = `${describeFigure(subject, observed)}, ${against}; ${compared.expected}`;
  return { state: stateOf(holds), observed, expected: baseline, message };
}
