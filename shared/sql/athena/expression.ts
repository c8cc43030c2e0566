import { Unevaluable } from "../errors.ts";
import { quoteText } from "../quote.ts";
import { tokenize } from "../tokens.ts";
import { toTrinoRegex } from "./regex.ts";

const words = (list: string): Set<string> => new Set(list.split(" "));

/** Functions that mean the same in DuckDB and Trino. `concat`, `greatest` and `least` do not: they differ on nulls. */
const FUNCTIONS = words(
  "abs ceil ceiling floor round sign sqrt power pow exp ln mod coalesce nullif if cast try_cast " +
    "length lower upper trim ltrim rtrim substr substring replace reverse strpos starts_with " +
    "year quarter month day hour minute second date_trunc " +
    "count sum avg min max stddev_pop stddev_samp var_pop var_samp row_number",
);
const KEYWORDS_BEFORE_BRACKET = words(
  "and or not in between case when then else like is from decimal filter where distinct over",
);
const CAST_TYPES = words("integer int bigint double decimal date timestamp boolean");
const OPERATORS = words("( ) , + - * % = <> < <= > >= ! |");
const DUCKDB_ONLY = words("ilike similar glob collate isnull notnull");
const ORDERING = words("< <= > >= between");
const COMPARING = words("< <= > >= between and = <>");

const refuse = (what: string): never => {
  throw new Unevaluable(`Athena cannot run ${what} as DuckDB does`);
};

/**
 * Translates a rule's SQL from DuckDB's dialect. Throws `Unevaluable` for anything that Trino might read differently.
 */
export function toTrinoExpression(sql: string): string {
  const tokens = tokenize(sql).map((token) => token.text);
  const nonBlank = tokens.flatMap((text, index) => (text.trim() ? [index] : []));
  const translated = [...tokens];
  nonBlank.forEach((index, at) => {
    const near = (offset: number): string => tokens[nonBlank[at + offset] ?? -1]?.toLowerCase() ?? "";
    translated[index] = translate(tokens[index] ?? "", near);
  });
  return translated.join("");
}

/** Translates one token. `near(0)` is that token in lower case, `near(-1)` the one before it, and so on. */
function translate(text: string, near: (offset: number) => string): string {
  const [before, word, after] = [near(-1), near(0), near(1)];
  if (text.startsWith("'")) return translateString(text, near);
  if (text.startsWith('"')) return text;
  if (/^\d/.test(text)) return before === "interval" ? `'${text}'` : text;
  // Between integers, Trino's division drops the remainder.
  if (text === "/") return after === "/" ? refuse("//") : "* 1e0 /";
  // Trino rounds the mean of decimals to their own scale.
  if (before === "avg" && text === "(") return after === "distinct" ? refuse("avg(distinct …)") : "(1e0 * ";
  if (text === "=" && before === "=") return "";
  if (!/^[\p{L}_][^']*$/u.test(text)) return OPERATORS.has(text) || text === "." ? text : refuse(text);
  if (DUCKDB_ONLY.has(word)) return refuse(word.toUpperCase());
  if (before === "as" && !CAST_TYPES.has(word)) return refuse(`a cast to ${word}`);
  if (after !== "(" || FUNCTIONS.has(word) || KEYWORDS_BEFORE_BRACKET.has(word)) return text;
  const hasPlainPattern = near(3) === "," && near(4).startsWith("'") && near(5) === ")";
  return word === "regexp_matches" && hasPlainPattern ? "regexp_like" : refuse(`${word}()`);
}

/** DuckDB casts a string to the type of what it is compared with. Trino needs a typed literal. */
function translateString(text: string, near: (offset: number) => string): string {
  const [before, after] = [near(-1), near(1)];
  const value = text.slice(1, -1).replaceAll("''", "'");
  if (near(-4) === "regexp_matches") return quoteText(toTrinoRegex(value));
  if (before === "interval") return value.replace(/^(\d+) (\w+?)s?$/, "'$1' $2").replace(/^\d+$/, "'$&'");
  if (!COMPARING.has(before) && !COMPARING.has(after)) return text;
  if (/^\d{4}-\d\d-\d\d$/.test(value) && !/^(date|timestamp)$/.test(before)) return `date ${text}`;
  if (/^\d{4}-\d\d-\d\d[ T][\d:.]+$/.test(value) && before !== "timestamp") {
    return `timestamp ${text.replace("T", " ")}`;
  }
  const isOrdered = ORDERING.has(before) || ORDERING.has(after);
  return isOrdered && /^-?[\d.]+$/.test(value) ? refuse(`a comparison with the quoted number ${text}`) : text;
}
