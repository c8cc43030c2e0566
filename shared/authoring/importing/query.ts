/** Takes apart a query on one table, so that its pieces can become a rule. */
import { quoteName } from "../../sql/quote.ts";
import { joinTokens, splitAt, type Token, tokenize } from "../../sql/tokens.ts";

export interface TableQuery {
  /** The selected expressions, without their aliases. */
  select: string[];
  where?: string;
}

export const NAME: string = String.raw`(?:[\p{L}_][\p{L}\p{N}_$]*|"(?:[^"]|"")*")`;

const SOURCE = new RegExp(String.raw`^\s*(?<table>${NAME}(?:\.${NAME})*)(?:\s+(?:as\s+)?(?<alias>${NAME}))?\s*$`, "iu");
const ALIAS = new RegExp(String.raw`(?:\s+as\s+|(?<=\))\s*(?!end$))${NAME}$`, "iu");
const OTHER_CLAUSE = /^(select|group|having|qualify|order|limit|union|intersect|except|over|;)$/i;

export const pathOf = (name = ""): string[] => tokenize(name)[0]?.path ?? [];

/** Whether the text is one expression, and not the rest of a longer query or of a longer expression. */
export function isPlainExpression(sql: string): boolean {
  let depth = 0;
  return tokenize(sql).every(({ text }) => {
    if (/^(\(|case)$/i.test(text)) depth++;
    if (/^(\)|end)$/i.test(text)) depth--;
    const isOuterBranch = depth === 0 && /^(when|then|else)$/i.test(text);
    return depth >= 0 && !OTHER_CLAUSE.test(text) && !isOuterBranch;
  });
}

/** Drops the table's name from before its columns. */
function unqualified(tokens: Token[], tableNames: (string | undefined)[]): string {
  const bare = tokens.map((token) => {
    const [first, ...rest] = token.path ?? [];
    const isQualified = rest.length > 0 && tableNames.includes(first?.toLowerCase());
    return isQualified ? { text: rest.map(quoteName).join(".") } : token;
  });
  return joinTokens(bare).trim();
}

/** The tokens before a keyword that is outside all brackets, and those after it. */
function cutAt(tokens: Token[], keyword: RegExp): [Token[], Token[]] {
  const [before = []] = splitAt(tokens, keyword);
  return [before, tokens.slice(before.length + 1)];
}

const lastPart = (name: string): string | undefined => name.toLowerCase().split(".").at(-1);

/** Reads `select … from TABLE [where …]`, where the table has one of these names. Anything else gives undefined. */
export function readQuery(query: string, tableNames: string[]): TableQuery | undefined {
  const sql = joinTokens(tokenize(query)).trim().replace(/;$/, "");
  if (!/^select\b/i.test(sql)) return undefined;
  const [selected, rest] = cutAt(tokenize(sql).slice(1), /^from$/i);
  const [source, condition] = cutAt(rest, /^where$/i);
  const { table, alias } = SOURCE.exec(joinTokens(source))?.groups ?? {};
  const name = lastPart(pathOf(table).join("."));
  if (!name || !tableNames.map(lastPart).includes(name)) return undefined;

  const bare = (tokens: Token[]): string => unqualified(tokens, [name, pathOf(alias)[0]?.toLowerCase()]);
  const where = bare(condition) || undefined;
  if (where && !isPlainExpression(where)) return undefined;
  return { select: splitAt(selected, /^,$/).map((item) => bare(item).replace(ALIAS, "")), where };
}
