import type { AttributeValue } from "@aws-sdk/client-dynamodb";
import { mean, sum } from "simple-statistics";
import { INDEXES } from "../../shared/ledger/schema.ts";
import type { Exchange } from "../../test/aws/harness/proxy.ts";

/** A DynamoDB item in wire format, where binary values are base64. */
type Item = Record<string, Partial<Record<keyof AttributeValue, string>>>;

/** What one invocation asked of AWS. */
export interface Usage {
  /** By IAM action. */
  requests: Record<string, number>;
  readUnits: number;
  writeUnits: number;
  /** What the table and its indexes grew by. */
  storedBytes: number;
  /** The longest chain of requests in which each began after the one before had ended. */
  inSequence: number;
  /** The time in which at least one request was in flight. */
  waitingMs: number;
}

const bytesOf = (item: Item = {}): number =>
  sum(
    Object.entries(item).map(
      ([name, { S, N, B }]) => name.length + (B ? Buffer.byteLength(B, "base64") : Buffer.byteLength(S ?? N ?? "")),
    ),
  );

const units = (bytes: number, per: number): number => Math.max(1, Math.ceil(bytes / per));
const indexesOf = (item: Item = {}): string[] =>
  INDEXES.flatMap((name) => (item[name] ? `${name} ${item[name].S}` : []));
const footprint = (item?: Item): number => bytesOf(item) * (1 + indexesOf(item).length);

function writeOf(added?: Item, replaced?: Item): { write: number; stored: number } {
  const indexWrites = new Set([...indexesOf(added), ...indexesOf(replaced)]).size;
  const write = units(Math.max(bytesOf(added), bytesOf(replaced)), 1024) * (1 + indexWrites);
  return { write, stored: footprint(added) - footprint(replaced) };
}

/** moto reports no real capacity, so it is worked out from the items, by DynamoDB's published rules. */
function capacityOf({ needs, call, reply }: Exchange): { read?: number; write?: number; stored?: number } {
  const [service, operation] = needs[0]?.action.split(":") ?? [];
  if (service !== "dynamodb") return {};
  const [input, output] = [JSON.parse(String(call.body)), JSON.parse(String(reply.body))];
  const read = (bytes: number): { read: number } => ({ read: units(bytes, 4096) * (input.ConsistentRead ? 1 : 0.5) });
  switch (operation) {
    case "GetItem":
      return read(bytesOf(output.Item));
    case "Query":
      return read(sum(output.Items.map(bytesOf)));
    case "BatchGetItem": {
      const asked = Object.values<{ Keys: Item[] }>(input.RequestItems).flatMap(({ Keys }) => Keys);
      const found = Object.values<Item[]>(output.Responses).flat();
      return { read: sum(found.map((item) => units(bytesOf(item), 4096))) + asked.length - found.length };
    }
    case "BatchWriteItem": {
      const added = Object.values<{ PutRequest: { Item: Item } }[]>(input.RequestItems).flat();
      const writes = added.map(({ PutRequest }) => writeOf(PutRequest.Item));
      return { write: sum(writes.map(({ write }) => write)), stored: sum(writes.map(({ stored }) => stored)) };
    }
    case "UpdateItem":
      return writeOf(output.Attributes, output.Attributes);
    default:
      // A write whose condition fails is billed, but reaches no index.
      return reply.status === 200
        ? writeOf(input.Item, output.Attributes)
        : { write: units(bytesOf(input.Item), 1024) };
  }
}

export function usageOf(exchanges: Exchange[]): Usage {
  const usage: Usage = { requests: {}, readUnits: 0, writeUnits: 0, storedBytes: 0, inSequence: 0, waitingMs: 0 };
  let busyUntil = 0;
  for (const exchange of exchanges.toSorted((a, b) => a.start - b.start)) {
    const { needs, start, end } = exchange;
    const action = needs[0]?.action ?? "";
    const { read = 0, write = 0, stored = 0 } = capacityOf(exchange);
    usage.requests[action] = (usage.requests[action] ?? 0) + 1;
    usage.readUnits += read;
    usage.writeUnits += write;
    usage.storedBytes += stored;
    usage.waitingMs += Math.max(0, end - Math.max(start, busyUntil));
    busyUntil = Math.max(busyUntil, end);
  }
  let chainEnd = 0;
  for (const { start, end } of exchanges.toSorted((a, b) => a.end - b.end)) {
    if (start < chainEnd) continue;
    usage.inSequence++;
    chainEnd = end;
  }
  return usage;
}

export function meanUsage(usages: Usage[]): Usage {
  const meanOf = (figure: (usage: Usage) => number): number => mean(usages.map(figure));
  const actions = new Set(usages.flatMap(({ requests }) => Object.keys(requests)));
  return {
    requests: Object.fromEntries([...actions].map((name) => [name, meanOf(({ requests }) => requests[name] ?? 0)])),
    readUnits: meanOf(({ readUnits }) => readUnits),
    writeUnits: meanOf(({ writeUnits }) => writeUnits),
    storedBytes: meanOf(({ storedBytes }) => storedBytes),
    inSequence: meanOf(({ inSequence }) => inSequence),
    waitingMs: meanOf(({ waitingMs }) => waitingMs),
  };
}

export const requestCount = ({ requests }: Usage, pattern = /./): number =>
  sum(Object.entries(requests).map(([action, count]) => (pattern.test(action) ? count : 0)));
