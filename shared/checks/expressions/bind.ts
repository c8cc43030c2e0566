/**
 * Binds the SQL that a user wrote in a rule to a file. Each column that it names is replaced by an alias, which reads
 * the column as the type that this place in the expression needs.
 */

import type { ProfiledField, ValueContext } from "../../profile/field.ts";
import { ISO_DATE, numberSpellings, PLAIN_NUMBERS } from "../../profile/values/spellings.ts";
import { allOf, anyOf } from "../../sql/conditions.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { quoteName } from "../../sql/quote.ts";
import { joinTokens, splitAt, splitParenthesized, type Token, tokenize } from "../../sql/tokens.ts";
import type { SqlTree } from "../../sql/tree.ts";
import { byPresence } from "../nested/structs.ts";
import type { FileContext } from "../plan/types.ts";
import { readingsOf, type ValueReading } from "./readings.ts";
import { usesIn } from "./sql-uses.ts";

/** A column that the SQL names, under one alias. */
export interface Binding {
  field: ProfiledField;
  /** Already quoted. */
  alias: string;
  /** The ways to read it. The second is tried if the SQL fails with the first. */
  readings: ValueReading[];
}

/** A condition, split at `and` and `or`, because a value that one part cannot read may not matter to the whole. */
export type Clause =
  | { operator: "and" | "or"; parts: Clause[] }
  | {
      sql: string;
      aliases: string[];
      /** Conditions: a `try_cast` failed, or a call's text is compared as a date or a number and is not one. */
      failedCalls: string[];
    };

interface BoundToken extends Token {
  /** On a function's name: what its result must be readable as. */
  gives?: "time" | "number";
}

interface ParsedSql {
  sql: string;
  tree: SqlTree;
}

interface BoundSql {
  clause: Clause;
  bindings: Binding[];
}

/** Stands for the time at which the file arrived. Unlike the clock, it is the same in a recheck or a replay. */
const ARRIVAL = /^weir_arrived_at$/i;
/** DuckDB parses these as columns. */
const CLOCK_WORDS = /^(current_(date|time|timestamp)|localtime(stamp)?)$/i;

/** Conditions: a `try…` call could not read its input. It then gives null, and the row would pass unjudged. */
function failedTryCalls(tokens: Token[], aliases: string[], { dialect }: ValueContext): string[] {
  const sqlOf = (some: Token[]): string => dialect.userSql(joinTokens(some));
  return tokens.flatMap((token, index) => {
    if (!/^(try|try_cast|try_strptime)$/i.test(token.text)) return [];
    const { inner, rest } = splitParenthesized(tokens.slice(index + 1));
    const named = aliases.filter((alias) => inner.some(({ text }) => text === alias));
    // In `try_cast(x as date) is null`, the null is what the rule asks about.
    if (named.length === 0 || /^\s*is\b/i.test(joinTokens(rest))) return [];
    const inputs = /^try$/i.test(token.text) ? named : [sqlOf(splitAt(inner, /^(as|,)$/i)[0] ?? [])];
    const call = sqlOf([token, { text: "(" }, ...inner, { text: ")" }]);
    return allOf([...inputs.map((input) => `(${input}) is not null`), `${call} is null`]);
  });
}

const NUMBER = numberSpellings(PLAIN_NUMBERS).loose.number;

/**
 * Conditions: a call's result is not the date or number that it is compared as.
 * As text, `unknown` sorts above both.
 */
function unreadableResults(tokens: BoundToken[], { dialect }: ValueContext): string[] {
  return tokens.flatMap((token, index) => {
    if (!token.gives || token.path?.length !== 1) return [];
    const { inner, rest } = splitParenthesized(tokens.slice(index + 1));
    // A window function is incomplete without its `over`.
    if (inner.length === 0 || /^\s*(over|filter)\b/i.test(joinTokens(rest))) return [];
    const text = `cast(${dialect.userSql(`${token.text}(${joinTokens(inner)})`)} as varchar)`;
    const day = `substr(${text}, 1, 10)`;
    const isReadable =
      token.gives === "number"
        ? dialect.matches(text, NUMBER.regex)
        : allOf([dialect.matches(day, ISO_DATE.regex), `try_cast(${day} as date) is not null`]);
    return `coalesce(not ${isReadable} and ${text} is not null, false)`;
  });
}

function toClause(tokens: BoundToken[], allAliases: Set<string>, context: ValueContext): Clause {
  for (const operator of ["or", "and"] as const) {
    const parts = splitAt(tokens, new RegExp(`^${operator}$`, "i"));
    if (parts.length > 1) return { operator, parts: parts.map((part) => toClause(part, allAliases, context)) };
  }
  const { inner, rest } = splitParenthesized(tokens);
  if (inner.length > 0 && !joinTokens(rest).trim()) return toClause(inner, allAliases, context);
  const aliases = [...allAliases].filter((alias) => tokens.some(({ text }) => text === alias));
  const sql = `(${context.dialect.userSql(joinTokens(tokens))})`;
  return {
    sql,
    aliases,
    failedCalls: [...failedTryCalls(tokens, aliases, context), ...unreadableResults(tokens, context)],
  };
}

/** Throws `Unevaluable` for SQL that a rule may not run. */
export async function parseSql(sql: string | undefined, { engine }: FileContext): Promise<ParsedSql | undefined> {
  if (!sql) return undefined;
  const vetted = await engine.vet(sql);
  if ("problem" in vetted) throw new Unevaluable(`its SQL is refused: ${vetted.problem}`);
  return { sql, tree: vetted.tree };
}

/** `label` starts each alias, which keeps a filter's aliases apart from a condition's. */
export function bindSql(parsed: ParsedSql, label: string, file: FileContext): BoundSql {
  const { tokens, bindings } = withAliases(parsed, label, file);
  return { clause: toClause(tokens, new Set(bindings.map(({ alias }) => alias)), file), bindings };
}

/** Binds what `figureAsCondition` wrote. The clause is the figure alone. */
export function bindFigure(parsed: ParsedSql, label: string, file: FileContext): BoundSql {
  const { tokens, bindings } = withAliases(parsed, label, file);
  const figure = tokens.slice(0, tokens.findLastIndex(({ text }) => text === ")") + 1);
  const aliases = bindings.map(({ alias }) => alias);
  return { clause: { sql: file.dialect.userSql(joinTokens(figure)), aliases, failedCalls: [] }, bindings };
}

/** In the contract's time zone, as columns are read. Swedish spells a time as SQL does. */
const arrivalSql = ({ arrivedAt, timezone }: ValueContext): string =>
  `timestamp '${new Date(arrivedAt).toLocaleString("sv-SE", { timeZone: timezone })}'`;

function withAliases(
  { sql, tree }: ParsedSql,
  label: string,
  file: FileContext,
): { tokens: BoundToken[]; bindings: Binding[] } {
  const tokens = tokenize(sql);
  const uses = usesIn(tree, (name, asksPresence) => {
    if (ARRIVAL.test(name)) return undefined;
    const field = (asksPresence ? byPresence(file) : file.find).one(name);
    if (field || CLOCK_WORDS.test(name)) return field;
    const isQuoted = tokens.some(({ text }) => text === quoteName(name));
    throw new Unevaluable(`there is no column ${name}${isQuoted ? "; text goes in single quotes" : ""}`);
  });

  const bindings = new Map<string, Binding>();
  let offset = 0;
  const renamed = tokens.map((token): BoundToken => {
    const { field, use } = uses.columns.get(offset) ?? {};
    const gives = uses.results.get(offset);
    offset += Buffer.byteLength(token.text);
    if (ARRIVAL.test(token.path?.join(".") ?? "")) return { text: arrivalSql(file) };
    if (!field || !use) return { ...token, gives };
    const readings = readingsOf(field, use, file);
    const key = JSON.stringify([field.name, readings]);
    const binding = bindings.get(key) ?? { field, readings, alias: quoteName(`${label} ${bindings.size}`) };
    bindings.set(key, binding);
    return { text: binding.alias };
  });
  return { tokens: renamed, bindings: [...bindings.values()] };
}

/** The reading that each alias takes. */
export type ChosenReadings = Map<string, ValueReading>;

/** A condition: some part of the clause meets a value that it cannot read. */
export function unreadableIn(clause: Clause, readings: ChosenReadings): string {
  if ("parts" in clause) return anyOf([...new Set(clause.parts.map((part) => unreadableIn(part, readings)))]);
  return anyOf([
    ...clause.aliases.flatMap((alias) => readings.get(alias)?.unreadable?.sql ?? []),
    ...clause.failedCalls,
  ]);
}

/** The clause as SQL, in which a part that cannot read its values counts as `assumed`. */
export function clauseSql(clause: Clause, readings: ChosenReadings, assumed: boolean): string {
  if ("parts" in clause) {
    return `(${clause.parts.map((part) => clauseSql(part, readings, assumed)).join(` ${clause.operator} `)})`;
  }
  const unreadable = unreadableIn(clause, readings);
  return unreadable === "false" ? clause.sql : `(case when ${unreadable} then ${assumed} else ${clause.sql} end)`;
}

const MAX_ATTEMPTS = 16;

/** The reading of each alias: its first, or its second if it is one of `switched`. */
export function chooseReadings(bindings: Binding[], switched: string[] = []): ChosenReadings {
  return new Map(
    bindings.map(({ alias, readings }) => [alias, readings[switched.includes(alias) ? 1 : 0] ?? { sql: "null" }]),
  );
}

/** The readings to try in turn: first no alias takes its second reading, then one does, then more. */
export function readingsToTry(bindings: Binding[]): ChosenReadings[] {
  const switchable = new Set(bindings.filter(({ readings }) => readings.length > 1).map(({ alias }) => alias));
  let subsets: string[][] = [[]];
  for (const alias of switchable) {
    subsets = [...subsets, ...subsets.map((subset) => [...subset, alias])]
      .sort((a, b) => a.length - b.length)
      .slice(0, MAX_ATTEMPTS);
  }
  return subsets.map((switched) => chooseReadings(bindings, switched));
}
