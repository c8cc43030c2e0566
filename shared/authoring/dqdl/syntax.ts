/** A ruleset in the Data Quality Definition Language of AWS Glue, as it was written. */

export type Keyword = "NULL" | "EMPTY" | "WHITESPACES_ONLY";

export type Operand =
  | { kind: "number"; text: string }
  /** What stands between the quotes, backslashes included. */
  | { kind: "text"; text: string }
  | { kind: "keyword"; word: Keyword }
  /** A duration or a size, such as `3 days` or `2 MB`. */
  | { kind: "quantity"; amount: number; unit: string }
  /** A function such as `last` or `now`, or one of `+ - * /`. */
  | { kind: "call"; name: string; operands: Operand[] };

export interface Condition {
  /** `!=`, `not in` and the like are the plain operator with `isNegated`. */
  operator: "=" | ">" | ">=" | "<" | "<=" | "between" | "in" | "matches";
  isNegated: boolean;
  operands: Operand[];
}

interface Written {
  line: number;
  /** Its text, on one line. */
  source: string;
}

export interface SimpleRule extends Written {
  type: string;
  parameters: string[];
  condition?: Condition;
  where?: string;
  /** What follows `with`, such as `threshold`. */
  options: Map<string, Condition>;
}

export interface CompositeRule extends Written {
  operator: "and" | "or";
  parts: DqdlRule[];
}

export type DqdlRule = SimpleRule | CompositeRule;

export interface Ruleset {
  rules: DqdlRule[];
  analyzers: DqdlRule[];
  /** The lines of the sections that say nothing about what is checked, by name. */
  otherSections: Map<string, number>;
}

/** A ruleset that Glue would refuse too. */
export class MalformedRuleset extends Error {
  override name = "MalformedRuleset";
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** A rule that Weir cannot express. The message says why. */
export class NotCarried extends Error {
  override name = "NotCarried";
}
