/** Checks that a column's sum, or the row count, equals the figure in a sidecar file. */

import { columnFinder } from "../../profile/column-names.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { withThousands } from "../../util/numbers.ts";
import { companionFor } from "../companions/locate.ts";
import type { Sidecar } from "../companions/sidecar.ts";
import { describeColumns, describeFilter, stateOf } from "../plan/judge-rows.ts";
import type { BoundRule, RuleOutcome } from "../plan/types.ts";
import type { CatalogEntry, Control } from "../types.ts";
import type { Kind } from "./kind.ts";
import { judgeAggregate, planAggregate, READERS, SUM_SCALE, sumOrCount } from "./statistic.ts";

export interface ControlCheck extends CatalogEntry<Control> {
  kind: "control";
}

interface ControlRule extends BoundRule<ControlCheck> {
  /** The digits of the sidecar's figure. */
  expected: string;
}

/** What sidecars usually call their figures. */
const COUNT_NAMES = ["row_count", "record_count", "count", "rows", "records"];
const TOTAL_NAMES = ["control_total", "total", "sum"];

export const controlKind: Kind<ControlCheck, ControlRule> = {
  bind(bound, file) {
    const { rule, fields, segments } = bound;
    if (segments.length > 0) throw new Unevaluable("a sidecar gives one figure, not one per segment");
    const { figures = [], misspelled = [] } = companionFor(rule, file.companions);
    return [{ ...bound, expected: chooseFigure({ figures, misspelled }, rule.argument as Control, fields[0]?.name) }];
  },

  plan: (bound, scope, context) =>
    planAggregate(bound, scope, context, { read: READERS.decimals, aggregate: sumOrCount }),

  judge: (bound, counts) => judgeAggregate(bound, counts, compareWithSidecar(bound, counts)),
};

/** The figure for the sum of `column`, or for the row count, where the rule does not name one. */
function guessFigure<Named extends { name: string }>(figures: Named[], column: string | undefined): Named | undefined {
  const find = columnFinder(figures);
  const names = column ? [column, `total_${column}`, ...TOTAL_NAMES] : COUNT_NAMES;
  const named = names.map(find.one).find(Boolean);
  if (named) return named;
  // A sidecar's only figure will do, unless it is named as a count where a total is needed, or the reverse.
  const isMisnamed = (column ? COUNT_NAMES : TOTAL_NAMES).some(find.one);
  return figures.length === 1 && !isMisnamed ? figures[0] : undefined;
}

function chooseFigure(
  { figures, misspelled }: Sidecar,
  { field, sidecar }: Control,
  column: string | undefined,
): string {
  const figure = field ? columnFinder(figures).one(field) : guessFigure(figures, column);
  if (figure?.isContested) throw new Unevaluable(`sidecar ${sidecar} has several different figures of one name`);
  if (figure) return figure.digits;
  if (!field && figures.length > 1) throw new Unevaluable(`sidecar ${sidecar} has several figures; name one as field`);

  const subject = column ? `the sum of ${column}` : "the row count";
  const wanted = field ? `named ${field}` : `for ${subject}`;
  const isMisspelled = field ? columnFinder(misspelled).one(field) : guessFigure(misspelled, column);
  if (!isMisspelled) throw new Unevaluable(`sidecar ${sidecar} has no figure ${wanted}`);
  throw new Unevaluable(`sidecar ${sidecar} has a figure ${wanted} that is not spelled as the contract's format says`);
}

/** A decimal as a whole number of its smallest units, so that totals compare exactly. */
function toUnits(digits: string): bigint {
  const [whole = "", fraction = ""] = digits.split(".");
  return BigInt(whole + fraction.padEnd(SUM_SCALE, "0").slice(0, SUM_SCALE));
}

function compareWithSidecar(bound: ControlRule, counts: SqlRow): RuleOutcome {
  const { tolerance } = bound.rule.argument as Control;
  const found = String(counts.observed ?? 0);
  const gap = toUnits(found) - toUnits(bound.expected);
  const holds = (gap < 0n ? -gap : gap) <= toUnits(tolerance.toFixed(SUM_SCALE));
  const state = stateOf(holds);

  const [column] = bound.fields;
  const subject = (column ? `The sum of ${describeColumns(bound)}` : "The row count") + describeFilter(bound);
  if (column?.pii) return { state, message: `${subject} ${holds ? "matches" : "differs from"} the sidecar's` };
  const observed = Number(found);
  const expected = Number(bound.expected);
  const message = `${subject} is ${withThousands(observed)}; the sidecar says ${withThousands(expected)}`;
  return { state, observed, expected, message };
}
