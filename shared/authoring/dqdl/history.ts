/** Dynamic rules, whose conditions are on `last(k)`: the same figure in earlier runs. */
import { mapBounds } from "../../checks/bounds.ts";
import { CHANGE_CHECK } from "../../checks/change.ts";
import { type Aggregate, ROW_COUNT } from "../importing/aggregate-query.ts";
import { type ImportedCheck, tidy, withoutUndefined } from "../importing/checks.ts";
import { boundsOf, constantOf } from "./conditions.ts";
import { type Condition, NotCarried, type Operand } from "./syntax.ts";

/** A bound, as a distance from a baseline. */
interface Offset {
  baseline: { last?: number; of?: string };
  /** An amount, or text such as `-10%`. */
  distance: number | string;
}

const COMBINED = new Map([
  ["avg", "mean"],
  ["median", "median"],
  ["min", "min"],
  ["max", "max"],
]);

const callsLast = (operand: Operand): boolean =>
  operand.kind === "call" && (operand.name === "last" || operand.operands.some(callsLast));

export const isDynamic = (condition: Condition | undefined): boolean => condition?.operands.some(callsLast) ?? false;

/** The k of `last(k)`. */
function runsOf(operand: Operand | undefined): number | undefined {
  if (operand?.kind !== "call" || operand.name !== "last") return undefined;
  return operand.operands.length === 0 ? 1 : constantOf(operand.operands[0]);
}

function baselineOf(operand: Operand | undefined): Offset["baseline"] | undefined {
  if (runsOf(operand) === 1) return {};
  if (operand?.kind !== "call") return undefined;
  const [of, last] = [COMBINED.get(operand.name), runsOf(operand.operands[0])];
  if (!of || !last) return undefined;
  return last === 1 ? {} : { last, of };
}

function offsetOf(operand: Operand): Offset {
  const plain = baselineOf(operand);
  if (plain) return { baseline: plain, distance: 0 };
  const { name = "", operands = [] } = operand.kind === "call" ? operand : {};
  const isSwapped = /^[+*]$/.test(name) && constantOf(operands[0]) !== undefined;
  const [left, right] = isSwapped ? operands.toReversed() : operands;
  const [baseline, amount] = [baselineOf(left), constantOf(right)];
  if (baseline && amount !== undefined) {
    if (name === "+" || name === "-") return { baseline, distance: name === "+" ? amount : -amount };
    if (name === "*") return { baseline, distance: `${tidy(100 * tidy(amount - 1))}%` };
    if (name === "/") return { baseline, distance: `${tidy(100 * (1 / amount - 1))}%` };
  }
  throw new NotCarried(
    "Weir compares with last(), or the avg, median, min or max of last(k), times or plus a number; " +
      "its monitors watch the spread of a figure by themselves",
  );
}

/** One check for each baseline and unit that the condition's ends have. */
export function changeChecks({ sql, check_type, columns, filter }: Aggregate, condition: Condition): ImportedCheck[] {
  const bounds = boundsOf(condition, offsetOf);
  if (!bounds) throw new NotCarried("Weir limits change by a range");
  const { above, below } = bounds;
  const formOf = ({ baseline, distance }: Offset): string => JSON.stringify([baseline, typeof distance]);
  const ranges = above && below && formOf(above) !== formOf(below) ? [{ above }, { below }] : [bounds];
  const isPlain = check_type === ROW_COUNT || check_type === "sum_in_range";
  return ranges.map((range) => ({
    check_type: CHANGE_CHECK,
    column_name: isPlain ? columns : undefined,
    check_against_value: withoutUndefined({
      sql: isPlain ? undefined : sql,
      ...Object.values<Offset | Offset[]>({ ...range }).flat()[0]?.baseline,
      ...mapBounds(range, ({ distance }) => distance),
    }),
    filter_condition: filter,
  }));
}
