/** Translates the Spark SQL in a ruleset into DuckDB's. Whatever could mean something else there is refused. */
import { quoteText } from "../../sql/quote.ts";
import {
  hasBalancedParentheses,
  joinTokens,
  splitAt,
  splitParenthesized,
  type Token,
  tokenize,
} from "../../sql/tokens.ts";
import { NotCarried } from "./syntax.ts";

/** Glue's clock is the time of its run, which for Weir is the file's arrival. */
export const NOW = "weir_arrived_at";
const TODAY = `cast(${NOW} as date)`;

const words = (list: string): Set<string> => new Set(list.split(" "));

const SAME_FUNCTIONS = words(
  "abs ceil ceiling floor round sign sqrt pow power exp ln coalesce ifnull nullif if greatest least length char_length " +
    "lower upper replace reverse regexp_matches contains array_contains year quarter month day dayofmonth hour minute second " +
    "sum avg mean min max median stddev stddev_samp stddev_pop variance var_samp var_pop corr",
);
/** Keywords that a bracket may follow. */
const KEYWORDS = words("and or not in between case when then else like is select from where filter distinct");

/** A cast to a whole number is not among them: Spark cuts the fraction off, and DuckDB rounds. */
const CAST_TYPES = /\bas\s+(string|date|timestamp|double|float|decimal\s*\([\d\s,]+\))$/i;

/** Gives undefined for arguments that it has no translation for. */
type Rewrite = (...parts: string[]) => string | undefined;

const ofOne =
  (write: (value: string) => string): Rewrite =>
  (value, ...more) =>
    value === undefined || more.length > 0 ? undefined : write(value);
const ofTwo =
  (write: (first: string, second: string) => string): Rewrite =>
  (first = "", second, ...more) =>
    second === undefined || more.length > 0 ? undefined : write(first, second);

const asDate = (value: string): string => (value === TODAY ? value : `cast(${value} as date)`);
const matches = ofTwo((value, pattern) => `regexp_matches(${value}, ${pattern})`);
/** Spark reads position 0 as 1. */
const substring: Rewrite = (...parts) => (parts[1] === "0" ? undefined : `substring(${parts.join(", ")})`);

const REWRITES = new Map<string, Rewrite>([
  ["now", () => NOW],
  ["current_timestamp", () => NOW],
  ["current_date", () => TODAY],
  ["count", ofOne((value) => `count(${value})`)],
  ["count_if", ofOne((condition) => `count(*) filter (where ${condition})`)],
  ["percentile", ofTwo((value, share) => `quantile_cont(${value}, ${share})`)],
  ["trim", ofOne((value) => `trim(${value})`)],
  ["ltrim", ofOne((value) => `ltrim(${value})`)],
  ["rtrim", ofOne((value) => `rtrim(${value})`)],
  ["substr", substring],
  ["substring", substring],
  // DuckDB's `concat` skips nulls.
  ["concat", (...parts) => `(${parts.map((part) => `(${part})`).join(" || ")})`],
  ["nvl", ofTwo((value, fallback) => `coalesce(${value}, ${fallback})`)],
  ["isnull", ofOne((value) => `((${value}) is null)`)],
  ["isnotnull", ofOne((value) => `((${value}) is not null)`)],
  ["size", ofOne((list) => `coalesce(len(${list}), -1)`)],
  ["startswith", ofTwo((value, start) => `starts_with(${value}, ${start})`)],
  ["endswith", ofTwo((value, end) => `ends_with(${value}, ${end})`)],
  ["rlike", matches],
  ["regexp_like", matches],
  ["date", ofOne(asDate)],
  ["to_date", ofOne(asDate)],
  ["to_timestamp", ofOne((value) => `cast(${value} as timestamp)`)],
  ["datediff", ofTwo((end, start) => `date_diff('day', ${asDate(start)}, ${asDate(end)})`)],
  ["date_add", ofTwo((day, days) => `(${asDate(day)} + (${days}))`)],
  ["date_sub", ofTwo((day, days) => `(${asDate(day)} - (${days}))`)],
  ["decimal", (...sizes) => `decimal(${sizes.join(", ")})`],
  ["cast", ofOne((cast) => (CAST_TYPES.test(cast) ? `cast(${cast})` : refuse("this cast")))],
]);

function refuse(what: string): never {
  throw new NotCarried(`${what} may mean something else in DuckDB than in Spark; write the rule by hand`);
}

const QUOTED = /--[^\n]*|\/\*.*?\*\/|`[^`]*`|(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?<adjoining>['"])?/gs;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\", "'": "'", '"': '"' };

/** In Spark, double quotes enclose text too, and a backslash escapes. `sql` is as it stands in the ruleset. */
export function withStandardText(sql: string): string {
  return sql.replaceAll('\\"', '"').replace(QUOTED, (quoted, adjoining) => {
    if (!/^['"]/.test(quoted)) return quoted;
    if (adjoining) refuse("a doubled quote");
    return quoteText(quoted.slice(1, -1).replace(/\\(.)/gs, (escaped, letter) => ESCAPES[letter] ?? refuse(escaped)));
  });
}

/** Text that is quoted, in a pattern that is matched against SQL outside quotes. */
const SKIP_QUOTED = `'(?:[^']|'')*'|"(?:[^"]|"")*"`;
const INFIX = new RegExp(
  String.raw`(?<value>[\p{L}_][\p{L}\p{N}_.]{0,255}(?:\([\w."]*\))?|"[^"]*")\s+(?<not>not\s+)?(?:rlike|regexp)\s+(?<pattern>'(?:[^']|'')*')` +
    String.raw`|(?<same><=>)|(?<bang>!(?![=<>]))|(?<refused>\^|\[|like\s+'[^']*\\)|${SKIP_QUOTED}`,
  "giu",
);

function withStandardOperators(sql: string): string {
  return sql.replace(INFIX, (written, ...found) => {
    const { value, not = "", pattern, same, bang, refused } = found.at(-1) as Record<string, string | undefined>;
    if (refused) refuse(refused.length > 1 ? "a backslash in a like pattern" : refused);
    if (bang) return " not ";
    if (same) return " is not distinct from ";
    return value && !KEYWORDS.has(value.toLowerCase()) ? `(${not}regexp_matches(${value}, ${pattern}))` : written;
  });
}

/** Splits off the operand that the tokens start with: any sign, then a value, a call or something in brackets. */
function splitOperand(tokens: Token[]): { operand: Token[]; rest: Token[] } {
  const start = tokens.findIndex(({ text }) => !/^[\s+-]*$/.test(text));
  const first = tokens[start];
  if (!first || KEYWORDS.has(first.text.toLowerCase())) return refuse("this division");
  const afterHead = tokens.slice(first.text === "(" ? start : start + 1);
  // The tokens of a number such as .5 or 1e-3 go on past the first.
  const number = /^(\d*\.?\d*(e[-+]?\d+)?)/i.exec(joinTokens(tokens.slice(start, start + 4)))?.[0] ?? "";
  let rest =
    /\d/.test(number) && !first.path
      ? tokens.slice(start + tokenize(number).length)
      : splitParenthesized(afterHead).rest;
  if (/^\s*filter\b/i.test(joinTokens(rest.slice(0, 2))))
    rest = splitParenthesized(rest.slice(rest[0]?.path ? 1 : 2)).rest;
  return { operand: tokens.slice(0, tokens.length - rest.length), rest };
}

/** Dividing by zero gives null in Spark. In DuckDB it gives infinity, which is greater than any bound. */
function withNullForZeroDivisors(tokens: Token[]): Token[] {
  const slash = tokens.findIndex(({ text }) => text === "/");
  if (slash < 0) return tokens;
  const { operand, rest } = splitOperand(tokens.slice(slash + 1));
  const divisor = joinTokens(withNullForZeroDivisors(operand));
  const safe = Number(divisor) ? divisor : ` nullif(${divisor.trim()}, 0)`;
  return [...tokens.slice(0, slash + 1), ...tokenize(safe), ...withNullForZeroDivisors(rest)];
}

function withStandardCalls(tokens: Token[]): string {
  let sql = "";
  for (let rest = tokens; rest.length > 0; ) {
    const [token, ...after] = rest as [Token, ...Token[]];
    const name = token.text.toLowerCase();
    const isCall = token.path && !KEYWORDS.has(name) && after.find(({ text }) => text.trim())?.text === "(";
    const call = isCall ? splitParenthesized(after) : undefined;
    if (call)
      sql += translateCall(
        name,
        splitAt(call.inner, /^,$/).map((part) => withStandardCalls(part).trim()),
      );
    else sql += (name.startsWith("current_") && REWRITES.get(name)?.()) || token.text;
    rest = call?.rest ?? after;
  }
  return sql;
}

function translateCall(name: string, parts: string[]): string {
  if (SAME_FUNCTIONS.has(name)) return `${name}(${parts.join(", ")})`;
  return REWRITES.get(name)?.(...parts) ?? refuse(`${name}()`);
}

/** The translation's time grows with the square of the length, and its depth with the length. */
const MAX_TOKENS = 5000;

/** Translates an expression whose text is already standard. Throws `NotCarried`. */
export function toDuckDb(sql: string): string {
  const tokens = tokenize(withStandardOperators(joinTokens(tokenize(sql))));
  if (tokens.length > MAX_TOKENS) throw new NotCarried(`its SQL is over the limit of ${MAX_TOKENS} words and signs`);
  if (!hasBalancedParentheses(tokens)) throw new NotCarried("the brackets in its SQL do not match");
  const spaced = tokens.map((token) => (token.text.trim() ? token : { text: " " }));
  return withStandardCalls(withNullForZeroDivisors(spaced)).trim();
}
