import type { Dialect } from "./dialect.ts";
import type { SqlTree } from "./tree.ts";

export type SqlRow = Record<string, unknown>;

/**
 * Runs the queries that measure a relation. Callers must send the same SELECTs for the same input, and catch only
 * `QueryError`: the Athena engine throws `Pending` in place of waiting, and the caller is run again later.
 */
export interface Engine {
  dialect: Dialect;
  /** Numbers may come back as numbers, bigints or text. `timeLimit` (milliseconds) is set for users' SQL. */
  query(sql: string, timeLimit?: number): Promise<SqlRow[]>;
  /** Stores a query's rows and returns the table's name. Only a local engine, where extra scans are cheap, has it. */
  keep?(sql: string): Promise<string>;
  /**
   * Narrows the rows that meet `condition` to those whose keys may be repeated, and keeps their `columns`. Returns
   * undefined if too many rows are left.
   */
  findSuspects?(table: string, keys: string[], condition: string, columns: string[]): Promise<Suspects | undefined>;
  vet(expression: string): Promise<VettedSql>;
}

/** The parse tree of a rule's SQL, or the reason why it may not run. */
export type VettedSql = { tree: SqlTree } | { problem: string };

export interface Suspects {
  /** Has `columns`, and each row's number in the whole table as `weir_row`. */
  table: string;
  columns: string[];
  /** How many rows met the condition. */
  evaluated: number;
}
