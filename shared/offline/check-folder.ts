import type { Contract } from "../model/contract.ts";
import { isPart } from "../object-keys/file-names.ts";
import { describeNonUtf8Key, nonUtf8Keys } from "../storage/non-utf8-names.ts";
import { Refusal } from "../util/errors.ts";
import { shortList } from "../util/text.ts";
import { type Folder, openFolder } from "./folder.ts";
import { describeLocation, type Location } from "./location.ts";
import { type PastDelivery, pastDeliveries } from "./past-deliveries.ts";

/** Lists a folder's deliveries, with all the parts of a table as one. `key` is the folder's. */
export async function deliveriesIn(
  location: Location,
  key: string,
  contracts: Contract[],
): Promise<{ folder: Folder; deliveries: PastDelivery[] }> {
  const folder = await openFolder(location, key);
  const scope = { settings: { prefixes: [key] }, contracts };
  const deliveries = await pastDeliveries(scope, folder, folder.objects, { wholeTables: true });
  // A listing skips such a name, so its file would go unchecked.
  const isWanted = (name: string): boolean => isPart(key + name) || !deliveries.some(({ job }) => job);
  const misnamed = typeof location === "string" && nonUtf8Keys(location).find(isWanted);
  if (misnamed) throw new Refusal("invalid", describeNonUtf8Key(key + misnamed));
  return { folder, deliveries };
}

/** @throws Refusal unless the folder holds exactly one table's parts. */
export function onlyTable(location: Location, deliveries: PastDelivery[]): PastDelivery {
  const tables = deliveries.filter(({ job }) => job);
  const [table, another] = tables;
  const dir = describeLocation(location);
  if (!table) throw new Refusal("invalid", `${dir} is a folder with no part files. Replay judges any folder.`);
  if (another) {
    const names = shortList(tables.map((each) => each.key));
    throw new Refusal("invalid", `${dir} holds several deliveries: ${names}. Check one of them, or replay the folder.`);
  }
  return table;
}
