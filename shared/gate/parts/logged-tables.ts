/** Delta, Iceberg and Hudi tables, which cannot be gated file by file. None of one is published. */

import { raiseAlert } from "../../alerts/raise.ts";
import { TABLE_FORMAT } from "../../alerts/resolve.ts";
import { sendDueNotices } from "../../alerts/send.ts";
import { digest, keys } from "../../ledger/keys.ts";
import { addressOf } from "../../model/object-store.ts";
import { foldersUpFrom } from "../../object-keys/partitions.ts";
import { type LoggedTable, TABLE_FORMATS, tableOfLog } from "../../object-keys/table-formats.ts";
import { collect } from "../../util/collections.ts";
import { inParallel } from "../../util/parallel.ts";
import { oneLine } from "../../util/text.ts";
import { now } from "../../util/time.ts";
import { placeByName } from "../deliveries/placement.ts";
import type { Gate } from "../types.ts";

/** A log shows among the first files of its folder. */
const FILES_TO_LOOK_AT = 20;

/** Looks for a table's log in this folder and in those above it. */
export async function findLoggedTable(gate: Gate, folder: string): Promise<LoggedTable | undefined> {
  const places = foldersUpFrom(folder)
    .flatMap((root) => TABLE_FORMATS.map((format) => root + format.folder))
    .filter((place) => gate.settings.prefixes.some((prefix) => place.startsWith(prefix)));
  const files = await inParallel(places, (place) => collect(gate.landing.list(place), FILES_TO_LOOK_AT));
  return files.flat().flatMap(({ key }) => tableOfLog(key) ?? [])[0];
}

/** Tells the table's owners, once. */
export async function reportLoggedTable(gate: Gate, { format, root }: LoggedTable): Promise<void> {
  const reported = keys.file(root, "TABLE_FORMAT");
  if (await gate.ledger.get(reported)) return;
  const { dataset, contract } = placeByName(gate, root);
  const message = oneLine(`${root} is a table in ${format} format, so none of it is checked or published`, 1200);
  const id = digest(root, format);
  const alertId = await raiseAlert(gate, {
    id,
    dataset,
    finding: TABLE_FORMAT,
    impact: "Nothing of this table reaches the clean bucket.",
    location: addressOf(gate.landing, root),
    severity: "HIGH",
    action: "WARN",
    message,
    needsPerson: true,
    owners: contract.owners,
    details: [
      `${message}. Its files mean nothing without its log, and cannot be gated one by one.`,
      "Land plain files instead, and load the table from the clean bucket. Or keep the table elsewhere, and test it with an SQL suite.",
    ],
    arrivedAt: now(),
  });
  await sendDueNotices(gate, alertId, id);
  await gate.ledger.put(reported, alertId);
}
