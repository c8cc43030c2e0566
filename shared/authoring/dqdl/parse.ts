/** Parses a ruleset. It knows the grammar, and nothing of what a type of rule means. */
import { unknownName } from "../../util/validation.ts";
import {
  type Condition,
  type DqdlRule,
  type Keyword,
  MalformedRuleset,
  type Operand,
  type Ruleset,
  type SimpleRule,
} from "./syntax.ts";
import { TokenReader } from "./tokens.ts";

const KEYWORDS: Keyword[] = ["NULL", "EMPTY", "WHITESPACES_ONLY"];
const UNITS = /^(days?|hours?|minutes?|[KMGT]?B)$/;
/** The words that end a rule's parameters. */
const RESERVED = /^(between|not|in|matches|where|with|labels|and|or)$/i;
/** Bounds the depth of brackets and the length of a formula, so that no ruleset can overflow the stack. */
const MAX_DEPTH = 100;

const MAX_RULES = 5000;

class RulesetParser {
  readonly #tokens: TokenReader;
  readonly #constants = new Map<string, Operand[]>();
  #ruleCount = 0;

  constructor(source: string) {
    this.#tokens = new TokenReader(source);
  }

  ruleset(): Ruleset {
    const tokens = this.#tokens;
    const ruleset: Ruleset = { rules: [], analyzers: [], otherSections: new Map() };
    const seen = new Set<string>();
    while (tokens.peek().kind !== "end") {
      const { kind, value: name, line } = tokens.peek();
      if (kind !== "word" || !tokens.sees("=", 1)) tokens.fail(seen.has("rules") ? "nothing more" : "Rules = [");
      tokens.position += 2;
      const section = name.toLowerCase();
      if (seen.has(name) || seen.has(section)) throw new MalformedRuleset(line, `${name} is given twice`);
      seen.add(/^(rules|analyzers)$/.test(section) ? section : name);
      if (section === "rules" || section === "analyzers") ruleset[section] = this.#list(() => this.#rule(0));
      else if (section === "defaultlabels" || tokens.sees("{")) {
        if (section === "defaultlabels") this.#skipLabels();
        else while (!tokens.take("}")) if (tokens.next().kind === "end") tokens.fail('"}"');
        ruleset.otherSections.set(name, line);
      } else this.#constants.set(name, this.#operands());
    }
    if (!seen.has("rules") && !seen.has("analyzers")) tokens.fail("Rules = [");
    return ruleset;
  }

  #list<Item>(item: () => Item): Item[] {
    const items: Item[] = [];
    this.#tokens.expect("[");
    while (!this.#tokens.take("]")) {
      items.push(item());
      if (!this.#tokens.sees("]")) this.#tokens.expect(",", '"," or "]"');
    }
    return items;
  }

  /** A rule's labels stay in its source. */
  #skipLabels(): void {
    this.#list(() => {
      this.#text();
      this.#tokens.expect("=");
      this.#text();
    });
  }

  /** `and` binds more tightly than `or`. */
  #rule(depth: number, operator: "or" | "and" = "or"): DqdlRule {
    const start = this.#tokens.position;
    const { line } = this.#tokens.peek();
    const part = (): DqdlRule => (operator === "or" ? this.#rule(depth, "and") : this.#bracketedRule(depth));
    const first = part();
    const parts = [first];
    while (this.#tokens.take(operator)) parts.push(part());
    const rule = parts.length > 1 ? { operator, parts, line, source: this.#tokens.sourceFrom(start) } : first;
    if (operator === "and" || !this.#tokens.take("labels")) return rule;
    this.#tokens.expect("=");
    this.#skipLabels();
    return { ...rule, source: this.#tokens.sourceFrom(start) };
  }

  #bracketedRule(depth: number): DqdlRule {
    if (!this.#tokens.take("(")) return this.#simpleRule();
    const rule = this.#rule(this.#deeper(depth));
    this.#tokens.expect(")");
    return rule;
  }

  #deeper(depth: number): number {
    if (depth < MAX_DEPTH) return depth + 1;
    throw new MalformedRuleset(this.#tokens.peek().line, `it is nested over the limit of ${MAX_DEPTH} levels`);
  }

  #simpleRule(): SimpleRule {
    const tokens = this.#tokens;
    const start = tokens.position;
    if (tokens.peek().kind !== "word") tokens.fail("a rule");
    const { value: type, line } = tokens.next();
    if (++this.#ruleCount > MAX_RULES) throw new MalformedRuleset(line, `it is over the limit of ${MAX_RULES} rules`);
    const parameters = this.#parameters(line);
    const condition = this.#condition();
    let where: string | undefined;
    const options = new Map<string, Condition>();
    for (;;) {
      // An analyzer's options are separated by commas.
      const isNextOption =
        options.size > 0 && tokens.sees(",") && /^[a-z]/.test(tokens.peek(1).value) && tokens.sees("=", 2);
      if (where === undefined && tokens.take("where")) where = this.#text();
      else if (tokens.take(isNextOption ? "," : "with")) {
        const { value: name, line: at } = tokens.next();
        if (options.has(name)) throw new MalformedRuleset(at, `${name} is given twice`);
        options.set(name, this.#condition() ?? tokens.fail(`a condition after ${name}`));
      } else return { type, parameters, condition, where, options, line, source: tokens.sourceFrom(start) };
    }
  }

  #parameters(line: number): string[] {
    const tokens = this.#tokens;
    const parameters: string[] = [];
    for (;;) {
      if (tokens.sees("of") || (tokens.sees("and") && tokens.peek(1).kind === "text")) tokens.next();
      const { kind, value, line: at } = tokens.peek();
      // A column needs no quotes. But a word on a later line, or before a quoted one, starts a rule that lacks its comma.
      const isBareName = kind === "word" && !RESERVED.test(value) && at === line && tokens.peek(1).kind !== "text";
      if (kind === "text" || value.startsWith("$")) parameters.push(this.#text());
      else if (isBareName) parameters.push(tokens.next().value);
      else return parameters;
    }
  }

  #condition(): Condition | undefined {
    const tokens = this.#tokens;
    if (tokens.take("!=")) return { operator: "=", isNegated: true, operands: [this.#sum(0)] };
    const comparison = tokens.take("=", ">=", "<=", ">", "<");
    if (comparison === "=" && tokens.sees("[")) return { operator: "in", isNegated: false, operands: this.#operands() };
    if (comparison) return { operator: comparison, isNegated: false, operands: [this.#sum(0)] };
    const isNegated = Boolean(tokens.take("not"));
    const operator = tokens.take("between", "in", "matches");
    if (!operator) return isNegated ? tokens.fail("between, in or matches") : undefined;
    if (operator === "matches") return { operator, isNegated, operands: [{ kind: "text", text: this.#text() }] };
    if (operator === "in") return { operator, isNegated, operands: this.#operands() };
    const low = this.#sum(0);
    tokens.expect("and");
    return { operator, isNegated, operands: [low, this.#sum(0)] };
  }

  /** A list, a constant, or one value. */
  #operands(): Operand[] {
    const tokens = this.#tokens;
    if (tokens.sees("[") && tokens.sees("]", 1)) throw new MalformedRuleset(tokens.peek().line, "the list is empty");
    if (tokens.sees("[")) return this.#list(() => this.#sum(0));
    return this.#constant() ?? [this.#sum(0)];
  }

  #constant(): Operand[] | undefined {
    const { kind, value, line } = this.#tokens.peek();
    if (kind !== "word" || !value.startsWith("$")) return undefined;
    this.#tokens.next();
    const operands = this.#constants.get(value.slice(1));
    if (operands) return operands;
    throw new MalformedRuleset(line, unknownName("constant", value.slice(1), [...this.#constants.keys()]));
  }

  #text(): string {
    const start = this.#tokens.position;
    if (this.#tokens.peek().kind === "text") return this.#tokens.next().value;
    const [operand, ...others] = this.#constant() ?? [];
    if (operand?.kind === "text" && others.length === 0) return operand.text;
    this.#tokens.position = start;
    return this.#tokens.fail("text in double quotes");
  }

  #sum(depth: number): Operand {
    return this.#chain(depth, ["+", "-"], (at) => this.#chain(at, ["*", "/"], (inner) => this.#value(inner)));
  }

  #chain(depth: number, symbols: string[], part: (depth: number) => Operand): Operand {
    let left = part(depth);
    for (let at = depth; ; at = this.#deeper(at)) {
      // Two minus signs or two slashes are another language's comment.
      if (symbols.some((symbol) => this.#tokens.sees(symbol) && this.#tokens.sees(symbol, 1))) return left;
      const name = this.#tokens.take(...symbols);
      if (!name) return left;
      left = { kind: "call", name, operands: [left, part(at)] };
    }
  }

  #value(depth: number): Operand {
    const tokens = this.#tokens;
    if (tokens.take("(")) {
      const inner = this.#sum(this.#deeper(depth));
      tokens.expect(")");
      return inner;
    }
    const sign = tokens.peek(1).kind === "number" ? (tokens.take("-") ?? "") : "";
    const { kind, value } = tokens.peek();
    if (kind === "number") {
      tokens.next();
      const hasUnit = tokens.peek().kind === "word" && UNITS.test(tokens.peek().value);
      if (!hasUnit) return { kind, text: sign + value };
      return { kind: "quantity", amount: Number(sign + value), unit: tokens.next().value.replace(/s$/, "") };
    }
    if (kind === "text" || value.startsWith("$")) return { kind: "text", text: this.#text() };
    const word = KEYWORDS.find((keyword) => tokens.take(keyword.toLowerCase()));
    if (word) return { kind: "keyword", word };
    if (tokens.take("true", "false")) return { kind: "text", text: value };
    return kind === "word" && tokens.sees("(", 1) ? this.#call(depth) : tokens.fail("a value");
  }

  #call(depth: number): Operand {
    const name = this.#tokens.next().value.toLowerCase();
    const operands: Operand[] = [];
    this.#tokens.expect("(");
    while (!this.#tokens.take(")")) {
      if (operands.length > 0) this.#tokens.expect(",", '"," or ")"');
      operands.push(this.#sum(this.#deeper(depth)));
    }
    return { kind: "call", name, operands };
  }
}

/** Throws `MalformedRuleset`. */
export const parseRuleset = (source: string): Ruleset => new RulesetParser(source).ruleset();
