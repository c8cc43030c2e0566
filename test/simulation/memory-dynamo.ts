import assert from "node:assert/strict";
import { INDEX_SORT_KEY, INDEXES } from "../../shared/ledger/schema.ts";

const compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const conflict = () => Object.assign(new Error("The condition failed"), { name: "ConditionalCheckFailedException" });

/**
 * The requests that the ledger makes, answered from maps. Dynalite would take most of a schedule's time, so it is used
 * only to check that the same seeds play out alike on both. Any other request or expression is an error.
 */
export function memoryDynamo(table = "weir") {
  /** Items by their key, in each partition of the table or of an index. */
  const partitions = new Map();
  const items = new Map();
  const idOf = ({ pk, sk }) => `${pk.S} ${sk.S}`;
  const partitionsOf = (item) => ["pk", ...INDEXES].flatMap((name) => (item?.[name] ? `${name} ${item[name].S}` : []));

  function store(key, item?) {
    const id = idOf(key);
    const old = items.get(id);
    for (const name of partitionsOf(old)) partitions.get(name).delete(id);
    for (const name of partitionsOf(item)) partitions.set(name, (partitions.get(name) ?? new Map()).set(id, item));
    if (item) items.set(id, item);
    else items.delete(id);
    return old;
  }

  function requireCondition(key, { ConditionExpression, ExpressionAttributeNames = {}, ExpressionAttributeValues }) {
    const item = items.get(idOf(key));
    function holds(term) {
      const [, absent] = /^attribute_not_exists\((#?\w+)\)$/.exec(term) ?? [];
      if (absent) return item?.[ExpressionAttributeNames[absent] ?? absent] === undefined;
      const [, name, value] = /^(\w+) = (:\w+)$/.exec(term);
      return item?.[name]?.S === ExpressionAttributeValues[value].S;
    }
    if (ConditionExpression && !ConditionExpression.split(" OR ").some(holds)) throw conflict();
  }

  const requests = {
    GetItem: ({ Key }) => ({ Item: items.get(idOf(Key)) }),
    BatchGetItem: ({ RequestItems }) => ({
      Responses: { [table]: RequestItems[table].Keys.flatMap((key) => items.get(idOf(key)) ?? []) },
    }),
    PutItem(input) {
      requireCondition(input.Item, input);
      return { Attributes: store(input.Item, input.Item) };
    },
    BatchWriteItem({ RequestItems }) {
      for (const { PutRequest } of RequestItems[table]) store(PutRequest.Item, PutRequest.Item);
      return {};
    },
    DeleteItem(input) {
      requireCondition(input.Key, input);
      return { Attributes: store(input.Key) };
    },
    UpdateItem(input) {
      const { Key, UpdateExpression, ExpressionAttributeNames: names, ExpressionAttributeValues: values } = input;
      requireCondition(Key, input);
      const item = { ...items.get(idOf(Key)), ...Key };
      const [, added, set, removed = ""] = /^ADD (.+) SET (.+?)(?: REMOVE (.+))?$/.exec(UpdateExpression);
      for (const [, name, value] of added.matchAll(/(\w+) (:\w+)/g)) {
        item[name] = { N: String(Number(item[name]?.N ?? 0) + Number(values[value].N)) };
      }
      for (const [, name, value] of set.matchAll(/(#?\w+) = (:\w+)/g)) item[names[name] ?? name] = values[value];
      for (const [name] of removed.matchAll(/#\w+/g)) delete item[names[name]];
      store(Key, item);
      return { Attributes: item };
    },
    Query({ IndexName, KeyConditionExpression, ExpressionAttributeValues: values, ...page }) {
      assert.equal(KeyConditionExpression, "#pk = :pk AND #sk BETWEEN :from AND :to");
      const placeOf = (item) => item[IndexName ? INDEX_SORT_KEY : "sk"].S;
      const order = (a, b) => compare(placeOf(a), placeOf(b)) * (page.ScanIndexForward ? 1 : -1);
      const Items = [...(partitions.get(`${IndexName ?? "pk"} ${values[":pk"].S}`)?.values() ?? [])]
        .filter(
          (item) => compare(placeOf(item), values[":from"].S) >= 0 && compare(placeOf(item), values[":to"].S) <= 0,
        )
        .filter((item) => !page.ExclusiveStartKey || order(item, page.ExclusiveStartKey) > 0)
        .sort(order)
        .slice(0, page.Limit);
      return { Items, LastEvaluatedKey: Items.length === page.Limit ? Items.at(-1) : undefined };
    },
  };

  return {
    scan: async () => [...items.values()],
    send: async (command) => requests[command.constructor.name.replace(/Command$/, "")](command.input),
  };
}
