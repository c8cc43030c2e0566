/** The rules that test each value of a column, as SQL conditions that are never null. */
import { isoInstant } from "../../checks/compare.ts";
import { quoteText } from "../../sql/quote.ts";
import { CHARACTER_CLASS, ESCAPE } from "../../sql/regex.ts";
import { comparisonSql, numberSql } from "./conditions.ts";
import { DIFFERENCES, type Note } from "./differences.ts";
import { NOW } from "./spark-sql.ts";
import { type Condition, type Keyword, NotCarried, type Operand } from "./syntax.ts";

const isDate = (operand: Operand): boolean =>
  operand.kind === "text"
    ? /^\d{4}-\d\d-\d\d$/.test(operand.text) && isoInstant(operand.text) !== undefined
    : operand.kind === "call" && (operand.name === "now" || operand.operands.some(isDate));

function intervalSql(operand: Operand | undefined): string {
  const isDuration = operand?.kind === "quantity" && !operand.unit.endsWith("B") && Number.isInteger(operand.amount);
  if (!isDuration) throw new NotCarried("it needs a whole number of days, hours or minutes");
  return `interval ${operand.amount} ${operand.unit}`;
}

/** Glue compares dates without their time of day, on both sides. */
function dateSql(operand: Operand): string {
  if (operand.kind === "text") return `date ${quoteText(operand.text)}`;
  const { name = "", operands: [start, duration] = [] } = operand.kind === "call" ? operand : {};
  if (name === "now") return `cast(${NOW} as date)`;
  const isShift = /^[-+]$/.test(name) && start?.kind === "call" && start.name === "now";
  if (!isShift) throw new NotCarried("a date expression is now(), plus or minus one duration");
  return `cast(${NOW} ${name} ${intervalSql(duration)} as date)`;
}

/** Compares the column with operands that are all dates, all text or all numbers. */
function valuesSql(column: string, condition: Condition): string {
  const { operator, operands } = condition;
  if (operands.every(isDate)) return comparisonSql(`cast(${column} as date)`, condition, dateSql);
  if (operands.every(({ kind }) => kind !== "text")) return comparisonSql(column, condition, numberSql);
  if (operator !== "=" && operator !== "in") throw new NotCarried("only numbers and dates have an order in DQDL");
  return comparisonSql(column, condition, (operand) => {
    if (operand.kind !== "text") throw new NotCarried("its list mixes text with other values");
    return quoteText(operand.text.replace(/\\(.)/gs, "$1"));
  });
}

const ENCLOSED = new RegExp(`${ESCAPE}|${CHARACTER_CLASS}`, "gs");

function hasOuterAlternatives(pattern: string): boolean {
  let depth = 0;
  return [...pattern.replace(ENCLOSED, "")].some((character) => {
    depth += Number(character === "(") - Number(character === ")");
    return character === "|" && depth === 0;
  });
}

/** Glue puts the pattern between ^ and $, and takes an empty match for none. */
function matchesSql(column: string, { isNegated, operands: [operand] }: Condition, note: Note): string {
  const pattern = operand?.kind === "text" ? operand.text : "";
  if (isNegated) note(DIFFERENCES.notMatches);
  else if (hasOuterAlternatives(pattern)) note(DIFFERENCES.alternatives);
  const bare = pattern.replace(/^\^/, "").replace(/(?<!\\)\$$/, "");
  const found = `regexp_matches(${column}, ${quoteText(isNegated ? `^(?:${pattern})$` : `^${bare}$`)})`;
  return `${column} is not null and ${isNegated ? `not ${found}` : `length(${column}) > 0 and ${found}`}`;
}

/** A null fails, but under `!=` and `not in`. Naming `NULL` turns that round. */
export function columnValuesSql(column: string, condition: Condition, note: Note): string {
  const { operator, isNegated, operands } = condition;
  if (operator === "matches") return matchesSql(column, condition, note);
  if (operator !== "=" && operator !== "in") return `${column} is not null and ${valuesSql(column, condition)}`;

  const has = (word: Keyword): boolean => operands.some((one) => one.kind === "keyword" && one.word === word);
  const values = operands.filter(({ kind }) => kind !== "keyword");
  const tests = values.length > 0 ? [valuesSql(column, { ...condition, operands: values })] : [];
  if (has("EMPTY")) tests.push(`length(${column}) ${isNegated ? ">" : "="} 0`);
  if (has("WHITESPACES_ONLY")) tests.push(`${isNegated ? "not " : ""}regexp_matches(${column}, '^ +$')`);

  const joined = tests.join(isNegated ? " and " : " or ");
  // Deequ's tests for the two keywords are null for a null, which so fails them even under `not in`.
  const allowsNull = isNegated ? values.length === operands.length : has("NULL");
  const namesEmpty = has("EMPTY") || values.some((one) => one.kind === "text" && one.text === "");
  const allowsEmpty = namesEmpty !== isNegated;
  if (allowsNull !== allowsEmpty && (namesEmpty || has("NULL"))) note(DIFFERENCES.emptyFields);
  if (isNegated && !allowsNull && !has("NULL")) note(DIFFERENCES.nullUnderKeyword);
  const onNull = `${column} is ${allowsNull ? "null" : "not null"}`;
  if (tests.length === 0) return onNull;
  return `${onNull} ${allowsNull ? "or" : "and"} ${tests.length > 1 ? `(${joined})` : joined}`;
}

const MIRRORED = { "<": ">", "<=": ">=", ">": "<", ">=": "<=", between: "between" } as const;

/** A greater age is an earlier time, so the comparison is mirrored. */
export function freshnessSql(column: string, { operator, isNegated, operands }: Condition): string {
  if (operator === "=" || operator === "in" || operator === "matches") {
    throw new NotCarried("an exact age depends on the second at which the check runs");
  }
  const mirrored = { operator: MIRRORED[operator], isNegated, operands: operands.toReversed() };
  return `${column} is not null and ${comparisonSql(column, mirrored, (age) => `${NOW} - ${intervalSql(age)}`)}`;
}

const CAST_TYPES = /^(boolean|date|timestamp|integer|double|float|long|decimal\(\d+, ?\d+\))$/;

/** A null cannot be cast, so it has no type. */
export function dataTypeSql(column: string, { operator, isNegated, operands: [operand] }: Condition): string {
  const type = operand?.kind === "text" ? operand.text.toLowerCase() : "";
  if (operator !== "=" || !CAST_TYPES.test(type)) {
    throw new NotCarried("Glue's types are Boolean, Date, Timestamp, Integer, Long, Float, Double and Decimal(p,s)");
  }
  return `try_cast(${column} as ${type === "long" ? "bigint" : type}) is ${isNegated ? "null" : "not null"}`;
}
