/**
 * - `sql`: the statement is wrong, whatever the data.
 * - `data`: it failed on a value.
 * - `time`: it ran past its own time limit.
 * - `deadline`: the whole check ran out of time.
 */
type QueryFault = "sql" | "data" | "memory" | "disk" | "time" | "deadline";

/** A query failed, and a retry would fail too. The message is a clause, and never holds a cell's text. */
export class QueryError extends Error {
  override name = "QueryError";
  readonly fault: QueryFault;

  constructor(fault: QueryFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

export const OUT_OF_MEMORY = "it ran out of memory";

/** Whether a query ran out of memory, disk or time. */
export const isOutOfResources = (error: unknown): boolean =>
  error instanceof QueryError && error.fault !== "sql" && error.fault !== "data";

/** Rewords an error from DuckDB, whose message may quote a cell. Returns undefined for any other error. */
export function explainQueryError(error: unknown): QueryError | undefined {
  if (error instanceof QueryError) return error;
  if (!(error instanceof Error)) return undefined;
  const [, kind, detail = ""] = /^(?:Failed to [\w ]+: )?([A-Za-z ]+) Error: (.*)/.exec(error.message) ?? [];
  const isFull = /No space left on device|max_temp_directory_size/.test(error.message);
  if (("code" in error && error.code === "ENOSPC") || (isFull && (kind === "IO" || kind === "Out of Memory"))) {
    return new QueryError("disk", "it ran out of disk space");
  }
  if (!kind) return undefined;
  if (kind === "Out of Memory") return new QueryError("memory", OUT_OF_MEMORY);
  if (detail.startsWith("aggregate function calls cannot be nested")) {
    return new QueryError("sql", "an aggregate in a rule needs a window, as in avg(amount) over ()");
  }
  // These errors are raised before any row is read, so they can only quote the statement.
  if (["Parser", "Binder", "Catalog", "Permission"].includes(kind)) {
    return new QueryError("sql", detail.replace(/ in FROM clause!?/, "").replace(/[.!]$/, ""));
  }
  if (detail.startsWith("Division by zero")) {
    return new QueryError("data", "it divides by zero; use nullif(divisor, 0)");
  }
  return new QueryError("data", `it failed on a value (${kind} Error)`);
}

export function rethrowSafely(error: unknown): never {
  throw explainQueryError(error) ?? error;
}

/** A rule cannot be evaluated, which puts it in state `error`. The message holds no cell's text. */
export class Unevaluable extends Error {
  override name = "Unevaluable";
}
