/** A DQDL condition as SQL, or as the bounds of a statistic. `between` excludes its ends, and `not between` allows them. */
import type { StatisticBounds } from "../../checks/bounds.ts";
import { isNumberText } from "../../util/numbers.ts";
import { tidy } from "../importing/checks.ts";
import { type Condition, NotCarried, type Operand } from "./syntax.ts";

const ARITHMETIC = new Map<string, (left: number, right: number) => number>([
  ["+", (left, right) => left + right],
  ["-", (left, right) => left - right],
  ["*", (left, right) => left * right],
  ["/", (left, right) => left / right],
]);

/** The value of a number, even a quoted one, or of arithmetic on numbers. */
export function constantOf(operand: Operand | undefined): number | undefined {
  if (operand && "text" in operand) return isNumberText(operand.text) ? Number(operand.text) : undefined;
  if (operand?.kind !== "call") return undefined;
  const [left, right] = operand.operands.map(constantOf);
  const value = left === undefined || right === undefined ? undefined : ARITHMETIC.get(operand.name)?.(left, right);
  return value !== undefined && Number.isFinite(value) ? tidy(value) : undefined;
}

export function numberOf(operand: Operand): number {
  const value = constantOf(operand);
  if (value === undefined) throw new NotCarried("its condition is not on plain numbers");
  return value;
}

/** A number as it was written, so that a long one keeps its digits. */
export const numberSql = (operand: Operand): string =>
  operand.kind === "number" ? operand.text : String(numberOf(operand));

/** SQL that compares `value` with the operands, which `sqlOf` writes. It is null where the value is. */
export function comparisonSql(
  value: string,
  { operator, isNegated, operands }: Condition,
  sqlOf: (operand: Operand) => string = numberSql,
): string {
  if (operator === "matches") throw new NotCarried("only ColumnValues takes matches");
  const sides = operands.map(sqlOf);
  const [first, second] = sides;
  if (operator === "in") return `${value} ${isNegated ? "not in" : "in"} (${sides.join(", ")})`;
  if (operator !== "between") return `${value} ${isNegated ? "<>" : operator} ${first}`;
  return isNegated ? `(${value} <= ${first} or ${value} >= ${second})` : `${value} > ${first} and ${value} < ${second}`;
}

const ENDS = { ">": "above", ">=": "min", "<": "below", "<=": "max" } as const;

/** The condition as bounds, or undefined for one that has no such form. */
export function boundsOf<End>(
  { operator, isNegated, operands }: Condition,
  endOf: (operand: Operand) => End,
): StatisticBounds<End> | undefined {
  const [first, second] = operands.map(endOf);
  if (first === undefined || operator === "matches") return undefined;
  if (operator === "between") return isNegated ? undefined : { above: first, below: second };
  if (operator !== "=" && operator !== "in") return { [ENDS[operator]]: first };
  if (second !== undefined) return undefined;
  return isNegated ? { not_between: [first, first] } : { min: first, max: first };
}
