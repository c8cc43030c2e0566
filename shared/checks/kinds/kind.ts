import type { Rule } from "../../model/contract.ts";
import type { ColumnFinder } from "../../profile/column-names.ts";
import type { ProfiledField, ValueContext } from "../../profile/field.ts";
import type { SqlRow } from "../../sql/engine.ts";
import type { Clause } from "../expressions/bind.ts";
import type { BoundRule, FileContext, RuleOutcome, RulePlan, RuleScope } from "../plan/types.ts";
import type { Check } from "../types.ts";

/**
 * How the rules of one kind of check are evaluated: each is bound to a file, planned as SQL, and judged by what that
 * SQL returns. `bind` and `plan` throw `Unevaluable` for a rule that cannot run on the file.
 */
export interface Kind<Entry extends Check = Check, Bound extends BoundRule<Entry> = BoundRule<Entry>> {
  /** What the rule reads from the file, if that is more than plain columns in `column_name`. */
  inputs?(rule: Rule, check: Entry): RuleInputs;
  /**
   * Adds what only this kind needs, or splits the rule into several. It may run queries.
   * `condition` is the SQL that `inputs` asked for, bound to the file.
   */
  bind?(bound: BoundRule<Entry>, file: FileContext, condition?: Clause): Bound[] | Promise<Bound[]>;
  plan(bound: Bound, scope: RuleScope, context: ValueContext): RulePlan;
  /** `counts` holds the plan's aggregates, for the whole file or for one segment. */
  judge(bound: Bound, counts: SqlRow, file: FileContext): RuleOutcome;

  /** Builds the SQL that needs no file, so that a dialect can refuse the rule before it is deployed. */
  previewSql?(rule: Rule, check: Entry, context: ValueContext): string;
  /** Each row is judged by itself, so the rows that fail can be set aside. */
  isPerRow?: true;
  /** `bind` can take long, so the rules of other kinds do not wait for it. */
  isSlowToBind?: true;
  /** With `group_by`, the rule is an error unless at least one segment can be judged. */
  needsJudgedSegment?: true;
}

export interface RuleInputs {
  /** An SQL condition that the user wrote. */
  condition?: string;
  /** An SQL aggregate that the user wrote. It is bound in place of a condition. */
  figure?: string;
  /** Columns to check in place of `column_name`. The file may lack them. */
  optionalColumns?: string[];
  /** Finds columns by name, for a check that also takes a whole struct. */
  finder?(file: FileContext): ColumnFinder<ProfiledField>;
  /** The check reads single values, and would otherwise judge the text that a list or a map prints as. */
  refusesLists?: boolean;
  /** In a rule on the items of a list, how many of its columns may be the row's own. The default is none. */
  rowColumns?: "some" | "all";
}
