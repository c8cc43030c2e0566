/** What is not yet dealt with: held files, open alerts, and files that wait for their check. */
import { arrivalOf } from "../gate/deliveries/delivery.ts";
import { placeByName } from "../gate/deliveries/placement.ts";
import { isLeased } from "../gate/state/lease.ts";
import { unfinishedRuns } from "../gate/state/progress.ts";
import type { Gate } from "../gate/types.ts";
import { walkListing } from "../ledger/listing.ts";
import type { Ledger } from "../ledger/table.ts";
import type { Alert } from "../model/records.ts";
import { collect } from "../util/collections.ts";
import { age, SECOND } from "../util/time.ts";

/** A check that is in hand counts as waiting once its file has been here this long. */
const PATIENCE = 30 * SECOND;

export async function unresolvedAlerts(ledger: Ledger, dataset?: string): Promise<Alert[]> {
  const facet = { name: "state" as const, values: ["open", "acknowledged"] };
  const items = await collect(walkListing<Alert>(ledger, "alert", { dataset, facet }));
  return items.map(({ doc }) => doc);
}

/** Every held file belongs to one unresolved alert, so the alerts give both counts. */
export const countOpen = (alerts: Alert[] = []): { held: number; open_alerts: number } => ({
  held: alerts.reduce((sum, { held }) => sum + held, 0),
  open_alerts: alerts.length,
});

export async function countWaiting(gate: Gate): Promise<number> {
  // An unfinished run is not listed under a dataset, so those of an owner are told by their keys.
  const { visibleDatasets, ...wholeLedger } = gate.ledger;
  const unfinished = await collect(unfinishedRuns(wholeLedger));
  return unfinished
    .filter((run) => !isLeased(gate, run) || age(arrivalOf(run.delivery)) > PATIENCE)
    .filter(({ delivery }) => visibleDatasets?.includes(placeByName(gate, delivery.key).dataset) ?? true).length;
}
