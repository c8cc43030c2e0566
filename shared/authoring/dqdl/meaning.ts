/** What a DQDL rule asks, in three forms, and the checks or the SQL that each form becomes. */
import { mapBounds } from "../../checks/bounds.ts";
import {
  type Aggregate,
  ANY_AGGREGATE,
  aggregateCheck,
  ROW_COUNT,
  rowLimitCheck,
} from "../importing/aggregate-query.ts";
import { conjunction, type ImportedCheck, shareTolerance, type Tolerance } from "../importing/checks.ts";
import { boundsOf, comparisonSql, numberOf } from "./conditions.ts";
import { DIFFERENCES, type Note } from "./differences.ts";
import { changeChecks, isDynamic } from "./history.ts";
import { type Condition, NotCarried } from "./syntax.ts";

/** All rows, or some share of them, must pass a test. */
export interface RowTest {
  /** SQL. Where it is null, the row is not counted. */
  passes: string;
  /** The condition on the share that passes. Without one, all must. */
  share?: Condition;
  /** The rows that the test is about, before any `where`. */
  scope?: string;
  /** A check of the catalog that fails the same rows. */
  check?: ImportedCheck;
  /** A check of the catalog that is the same as long as no row may fail. */
  strictCheck?: ImportedCheck;
  /** For a test that looks at other rows: the share that passes as an aggregate, or null if there is none. */
  shareSql?: string | null;
}

/** A figure must meet a condition. */
export interface FigureTest {
  figure: Aggregate;
  condition: Condition;
}

/** `filter` is the rule's `where`. */
export type Meaning = (RowTest | FigureTest | { checks: ImportedCheck[] }) & { filter?: string };

/** Converts a condition on the share of rows that pass. Gives undefined unless it only limits the failures. */
export function passingTolerance(share: Condition | undefined): Tolerance | undefined {
  if (!share) return {};
  const passing = isDynamic(share) ? undefined : boundsOf(share, numberOf);
  if (!passing || passing.not_between) return undefined;
  if ((passing.min ?? 0) > 1 || (passing.above ?? 0) >= 1) {
    throw new NotCarried("it can never pass, since a share is at most 1");
  }
  // A lower bound on the rows that pass is an upper bound on those that fail.
  const { min, max, above, below } = mapBounds(passing, (end) => 1 - end);
  return shareTolerance({ min: max, max: min, above: below, below: above });
}

const countSql = (condition: string | undefined): string =>
  condition ? `count(*) filter (where ${condition})` : "count(*)";

/** The share of rows that pass, among those that meet `filter`. */
function shareSql({ passes, scope, shareSql: own }: RowTest, filter?: string): string {
  if (own === null || (own && filter)) throw new NotCarried("Weir can only set a least share for this rule");
  const among = conjunction(scope, filter);
  return own ?? `${countSql(conjunction(among, passes))} / nullif(${countSql(among)}, 0)`;
}

/** The check that a condition on the whole file is true. */
export const wholeFileCheck = (condition: string, filter?: string): ImportedCheck => ({
  check_type: ANY_AGGREGATE,
  check_against_value: { holds: condition },
  filter_condition: filter,
});

function rowChecks(test: RowTest, filter: string | undefined, note: Note): ImportedCheck[] {
  const tolerance = passingTolerance(test.share);
  if (!tolerance && test.share) {
    const figure = { sql: shareSql(test), check_type: ANY_AGGREGATE };
    return figureChecks({ figure, condition: test.share }, filter, note);
  }
  const general = { check_type: "custom_sql", check_against_value: test.passes, filter_condition: test.scope };
  const check = (tolerance?.threshold ? undefined : test.strictCheck) ?? test.check ?? general;
  return [{ ...check, filter_condition: conjunction(check.filter_condition, filter), ...tolerance }];
}

function figureChecks({ figure: own, condition }: FigureTest, filter: string | undefined, note: Note): ImportedCheck[] {
  const figure = { ...own, filter: conjunction(own.filter, filter) };
  if (isDynamic(condition)) {
    const checks = changeChecks(figure, condition);
    const isScaled = condition.operands.some((one) => one.kind === "call" && /^[*/]$/.test(one.name));
    note(DIFFERENCES.history);
    if (isScaled && !/^(count|stddev)/.test(figure.sql)) note(DIFFERENCES.negativeHistory);
    return checks;
  }
  const bounds = boundsOf(condition, numberOf);
  if (!bounds) return [wholeFileCheck(comparisonSql(`(${figure.sql})`, condition), figure.filter)];
  // A condition in the rule's own query names bad rows. A `where` after the rule only narrows it.
  return [(own.filter && rowLimitCheck(figure, bounds)) || aggregateCheck(figure, bounds)];
}

export function checksOf(meaning: Meaning, note: Note): ImportedCheck[] {
  const { filter } = meaning;
  if ("passes" in meaning) return rowChecks(meaning, filter, note);
  if ("figure" in meaning) return figureChecks(meaning, filter, note);
  return meaning.checks.map((check) => ({ ...check, filter_condition: conjunction(check.filter_condition, filter) }));
}

const notUnderOr = (): never => {
  throw new NotCarried("one of its parts cannot stand under or in Weir");
};

/** The rule as a condition on aggregates of the whole file. */
export function wholeFileSql(meaning: Meaning): string {
  if ("checks" in meaning) return notUnderOr();
  if ("figure" in meaning) {
    const { sql, check_type, filter: own } = meaning.figure;
    const filter = conjunction(own, meaning.filter);
    if (isDynamic(meaning.condition) || (filter && check_type !== ROW_COUNT)) return notUnderOr();
    return comparisonSql(filter ? countSql(filter) : `(${sql})`, meaning.condition);
  }
  const { passes, share, scope, filter } = meaning;
  if (share) return comparisonSql(`(${shareSql(meaning, filter)})`, share);
  if (meaning.shareSql !== undefined) return `(${shareSql(meaning, filter)}) = 1`;
  return `${countSql(conjunction(scope, filter, `not (${passes})`))} = 0`;
}

/** The rule as a condition on one row. A row that it does not apply to passes. */
export function rowSql(meaning: Meaning): string {
  if (!("passes" in meaning) || meaning.share || meaning.shareSql !== undefined) {
    throw new NotCarried("with --composite row, each part must test single rows and have no threshold");
  }
  return meaning.filter ? `not coalesce(${meaning.filter}, false) or (${meaning.passes})` : meaning.passes;
}
