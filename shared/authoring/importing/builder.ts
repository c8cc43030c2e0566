import { parseContract } from "../../contract/parse.ts";
import { type ColumnDraft, type ContractDraft, toPlainContract } from "../write.ts";

/** Collects the columns and rules of a contract. Anything that would not validate is recorded as skipped instead. */
export interface ContractBuilder {
  columns: Map<string, ColumnDraft>;
  rules: Record<string, unknown>[];
  setColumn(where: string, name: string, keys: ColumnDraft): void;
  addRule(where: string, rule: { check_type: string; column_name?: string[] } & Record<string, unknown>): void;
  skip(where: string, reason: string): void;
  /** Records every key of `object` that is not in `known` as skipped. */
  skipUnknownKeys(object: object, known: string[]): void;
}

export interface Imported {
  contracts: ContractDraft[];
  /** What was not carried over, a line each. */
  skipped: string[];
  /** Where a rule that was carried over may give another answer than its source, a line each. */
  differences?: string[];
}

/** What an import could not carry over. */
export interface Skipped {
  /** Expectations that Weir will not check, each with its place and the reason. */
  expectations: string[];
  /** Keys that describe the data, or where it lives, and that a Weir contract has no place for. */
  keys: Set<string>;
}

export function createBuilder(skipped: Skipped): ContractBuilder {
  const columns = new Map<string, ColumnDraft>();
  const rules: Record<string, unknown>[] = [];
  const ids = new Set<string>();
  const skip = (where: string, reason: string): void => void skipped.expectations.push(`${where}: ${reason}`);

  function accepts(where: string, part: ContractDraft): boolean {
    try {
      parseContract(toPlainContract(part));
      return true;
    } catch (error) {
      skip(where, (error as Error).message.replace(/^\S+: /, ""));
      return false;
    }
  }

  return {
    columns,
    rules,
    skip,
    setColumn(where, name, keys) {
      const merged = { ...columns.get(name), ...keys };
      if (accepts(where, { columns: new Map([[name, merged]]) })) columns.set(name, merged);
    },
    addRule(where, { rule_id, ...keys }) {
      const wanted = String(rule_id ?? [...(keys.column_name ?? []), keys.check_type].join("_"));
      let id = wanted;
      for (let copy = 2; ids.has(id); copy++) id = `${wanted}_${copy}`;
      const rule = { rule_id: id, ...keys };
      if (!accepts(where, { rules: [rule] })) return;
      ids.add(id);
      rules.push(rule);
    },
    skipUnknownKeys(object, known) {
      for (const key of Object.keys(object)) if (!known.includes(key)) skipped.keys.add(key);
    },
  };
}
