import { MalformedRuleset } from "./syntax.ts";

export interface Token {
  kind: "text" | "number" | "word" | "symbol" | "end";
  /** For text, what stands between the quotes. */
  value: string;
  line: number;
  /** It has white space or a comment before it. */
  isSpaced: boolean;
}

/** Word processors curl quotes. Outside a string, a curled one can mean nothing else. */
const TOKEN = new RegExp(
  [
    String.raw`(?<space>\s+|#[^\r\n]*)`,
    String.raw`"(?<text>(?:[^"\\]|\\[^])*)"`,
    String.raw`[“„”](?<curled>(?:[^“”\\]|\\[^])*)[“”]`,
    String.raw`(?<number>\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\w.])|\d+(?=(?:[KMGT]?B|days|hours|minutes)\b))`,
    String.raw`(?<word>\$?[\p{L}\d_.]+)`,
    String.raw`(?<symbol>[<>!]=|[-+*/=<>,:()[\]{}])`,
    "[^]",
  ].join("|"),
  "gu",
);

const HINTS: Record<string, string> = {
  '"': "a quote is never closed",
  "'": "text goes in double quotes",
};

/** The tokens of a ruleset, and last one of kind `end`. */
export function tokenizeRuleset(source: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let isSpaced = false;
  for (const { 0: written, groups = {} } of source.replace(/\r\n?/g, "\n").matchAll(TOKEN)) {
    const { space, text = groups.curled, number, word, symbol } = groups;
    if (text !== undefined) tokens.push({ kind: "text", value: text, line, isSpaced });
    else if (number) tokens.push({ kind: "number", value: number, line, isSpaced });
    else if (word) tokens.push({ kind: "word", value: word, line, isSpaced });
    else if (symbol) tokens.push({ kind: "symbol", value: symbol, line, isSpaced });
    else if (!space) throw new MalformedRuleset(line, HINTS[written] ?? `${JSON.stringify(written)} is out of place`);
    isSpaced = space !== undefined;
    line += written.split("\n").length - 1;
  }
  return [...tokens, { kind: "end", value: "", line: tokens.at(-1)?.line ?? 1, isSpaced }];
}

const spelled = ({ kind, value }: Token): string => (kind === "text" ? `"${value}"` : value);

/** Reads tokens from left to right. */
export class TokenReader {
  position = 0;
  readonly #tokens: Token[];

  constructor(source: string) {
    this.#tokens = tokenizeRuleset(source);
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.position + ahead, this.#tokens.length - 1)] as Token;
  }

  next(): Token {
    const token = this.peek();
    this.position++;
    return token;
  }

  /** Whether a word or a symbol comes next. Words match in any letter case. */
  sees(value: string, ahead = 0): boolean {
    const token = this.peek(ahead);
    return token.kind !== "text" && token.value.toLowerCase() === value;
  }

  /** Moves past the first of these that comes next, and returns it. */
  take<const Value extends string>(...values: Value[]): Value | undefined {
    const found = values.find((value) => this.sees(value));
    if (found) this.position++;
    return found;
  }

  expect(value: string, expected = `"${value}"`): void {
    if (!this.take(value)) this.fail(expected);
  }

  fail(expected: string): never {
    const token = this.peek();
    const found = token.kind === "end" ? "the ruleset ends" : `found ${spelled(token).slice(0, 40)}`;
    const isComment = this.sees(token.value, 1) && /^[-/]$/.test(token.value);
    throw new MalformedRuleset(
      token.line,
      `expected ${expected}, but ${isComment ? "a comment starts with #" : found}`,
    );
  }

  /** The text from `start` up to here, on one line and without comments. */
  sourceFrom(start: number): string {
    const written = this.#tokens
      .slice(start, this.position)
      .map((token) => (token.isSpaced ? " " : "") + spelled(token));
    return written
      .join("")
      .replace(/\s*\n\s*/g, " ")
      .trim();
  }
}
