import { raiseAlert } from "../alerts/raise.ts";
import { UNFINISHED_UPLOAD } from "../alerts/resolve.ts";
import { sendDueNotices } from "../alerts/send.ts";
import { versionOf } from "../gate/deliveries/delivery.ts";
import { familyOf, placeByName } from "../gate/deliveries/placement.ts";
import { historyExpiry } from "../gate/state/runs.ts";
import type { Gate } from "../gate/types.ts";
import { digest, keys } from "../ledger/keys.ts";
import { addressOf, type StoredObject } from "../model/object-store.ts";
import { oneLine } from "../util/text.ts";
import { age, DAY } from "../util/time.ts";

/** An upload that still has its temporary name after this long will not finish. */
export const UPLOAD_TIMEOUT = DAY;

/** Alerts, once, on an object with a temporary name that is old and still there. */
export async function reportIfUnfinished(gate: Gate, object: StoredObject): Promise<void> {
  const { key, lastModified } = object;
  if (age(lastModified) < UPLOAD_TIMEOUT) return;
  // A versioned bucket still lists an upload that was renamed long ago.
  const current = await gate.landing.head(key);
  if (current?.lastModified !== lastModified) return;
  const id = digest(key, versionOf(current));
  const reported = keys.file(key, `UNFINISHED#${id}`);
  if (await gate.ledger.get(reported)) return;

  const finalKey = key.replace(/\.[^./]*$/, "");
  const message = oneLine(
    `${key} has had a temporary name for over a day, so it was neither checked nor published`,
    1200,
  );
  const alertId = await raiseAlert(gate, {
    id,
    finding: UNFINISHED_UPLOAD,
    severity: "HIGH",
    action: "WARN",
    message,
    needsPerson: true,
    impact: "Its rows are not in the clean bucket.",
    location: addressOf(gate.landing, key),
    dataset: familyOf(gate, finalKey),
    owners: placeByName(gate, finalKey).contract.owners,
    details: [`${message}.`, "Its upload has probably failed. Send it again, or rename it if it is complete."],
    arrivedAt: lastModified,
  });
  await sendDueNotices(gate, alertId, id);
  await gate.ledger.put(reported, alertId, { expiresAt: historyExpiry(gate) });
}
