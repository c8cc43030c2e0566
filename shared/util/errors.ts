const MAX_DESCRIPTION = 300;

/** Describes an error for a log. Only AWS and system errors keep their message, since others may quote a file. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return "an unknown error";
  const isAwsOrSystem = "$metadata" in error || "syscall" in error;
  return isAwsOrSystem ? `${error.name}: ${error.message}`.slice(0, MAX_DESCRIPTION) : error.name;
}

/** A request that cannot be carried out. The message says why, and is safe to show. */
export class Refusal extends Error {
  override name = "Refusal";
  readonly kind: "invalid" | "not_found" | "conflict";

  constructor(kind: Refusal["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** A contract, rule or suite is wrong. The message has one line per problem, and is safe to show. */
export class ContractError extends Error {
  override name = "ContractError";
}

/** Maps every item, even after a mistake, and then throws one `ContractError` that lists all the mistakes. */
export function mapReportingAll<Item, Value>(items: Item[], read: (item: Item) => Value): Value[] {
  const mistakes: string[] = [];
  const values = items.flatMap((item) => {
    try {
      return [read(item)];
    } catch (error) {
      if (!(error instanceof ContractError)) throw error;
      mistakes.push(error.message);
      return [];
    }
  });
  if (mistakes.length > 0) throw new ContractError(mistakes.join("\n"));
  return values;
}
