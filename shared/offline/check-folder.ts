import type { DataFile } from "../formats/types.ts";
import type { Contract } from "../model/contract.ts";
import { isPart } from "../object-keys/file-names.ts";
import { describeNonUtf8Key, nonUtf8Keys } from "../storage/non-utf8-names.ts";
import { Refusal } from "../util/errors.ts";
import { shortList } from "../util/text.ts";
import { openFolder } from "./local-files.ts";
import { type PastDelivery, pastDeliveries } from "./past-deliveries.ts";

/**
 * The parts in a folder and its partitions, as one delivery. `key` is the folder's.
 * @throws Refusal unless the folder holds exactly one table's parts.
 */
export async function deliveryIn(
  dir: string,
  key: string,
  contracts: Contract[],
): Promise<PastDelivery & { files: DataFile[] }> {
  const misnamed = nonUtf8Keys(dir).find((name) => isPart(key + name));
  if (misnamed) throw new Refusal("invalid", describeNonUtf8Key(key + misnamed));
  const folder = await openFolder(dir, key);
  const found = await pastDeliveries({ settings: { prefixes: [key] }, contracts }, folder, folder.objects, {
    wholeTables: true,
  });
  const deliveries = found.filter(({ job }) => job);
  const [delivery, another] = deliveries;
  if (!delivery) throw new Refusal("invalid", `${dir} is a folder with no part files. Replay judges any folder.`);
  if (another) {
    const names = shortList(deliveries.map((each) => each.key));
    throw new Refusal("invalid", `${dir} holds several deliveries: ${names}. Check one of them, or replay the folder.`);
  }
  return { ...delivery, files: delivery.objects.map((part) => ({ path: folder.pathOf(part.key), name: part.key })) };
}
