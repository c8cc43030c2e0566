import * as z from "zod";
import { ALERT_STATES } from "../../model/records.ts";
import { alertSchema, bulkOutcomeSchema, pageSchema, runSummarySchema } from "../../model/schemas/records.ts";
import { reviewAlert } from "../../review/bulk-decisions.ts";
import { setAlertState } from "../../review/decisions.ts";
import { getAlert, listAlertRuns, listAlerts } from "../../review/queries.ts";
import { type Endpoint, read, write } from "../endpoint.ts";
import { action, decisionBody, filter, listing, name, paging, reasonBody, releaseBody } from "../parameters.ts";
import { fitPage } from "../size.ts";

const states = z
  .string()
  .default("open,acknowledged")
  .describe(`Any of ${ALERT_STATES.join(", ")}, separated by commas, or all`)
  .transform((text) => (text === "all" ? [...ALERT_STATES] : [...new Set(text.split(","))]))
  .pipe(z.array(z.enum(ALERT_STATES)));

const runs = z
  .array(name)
  .min(1, "must name a run")
  .optional()
  .describe("Only these runs, rather than all that it holds");

const decision = (type: "reject" | "recheck", summary: string): Endpoint =>
  write({
    path: `/alerts/{id}/${type}`,
    access: "alert",
    summary,
    input: decisionBody.extend({ runs }),
    reply: bulkOutcomeSchema,
    handle: ({ gate, input: { reason, ...shown }, id, by }) => reviewAlert(gate, id, { type }, { by, reason }, shown),
  });

const transition = (verb: string, state: "acknowledged" | "resolved", summary: string): Endpoint =>
  write({
    path: `/alerts/{id}/${verb}`,
    access: "alert",
    summary,
    input: reasonBody,
    reply: alertSchema,
    handle: ({ gate, input: { reason }, id, by }) => setAlertState(gate, id, state, { by, reason }),
  });

export const alertEndpoints: Endpoint[] = [
  read({
    path: "/alerts",
    access: "listing",
    summary: "List alerts, newest first; by default those not yet resolved",
    input: filter({ ...listing, action, state: states }),
    reply: pageSchema(alertSchema),
    handle: ({ gate, input: { state, ...rest } }) =>
      fitPage({ ...rest, states: state }, (request) => listAlerts(gate, request)),
  }),
  read({
    path: "/alerts/{id}",
    access: "alert",
    summary: "Get one alert",
    input: z.strictObject({}),
    reply: alertSchema,
    handle: ({ gate, id }) => getAlert(gate, id),
  }),
  read({
    path: "/alerts/{id}/runs",
    access: "alert",
    summary: "List an alert's runs",
    input: z.strictObject(paging),
    reply: pageSchema(runSummarySchema),
    handle: ({ gate, input, id }) => fitPage(input, (request) => listAlertRuns(gate, id, request)),
  }),
  write({
    path: "/alerts/{id}/release",
    access: "alert",
    summary: "Publish every file that an alert holds",
    input: releaseBody.extend({ runs }),
    reply: bulkOutcomeSchema,
    handle: ({ gate, input: { as_normal, reason, ...shown }, id, by }) =>
      reviewAlert(gate, id, { type: "release", as_normal }, { by, reason }, shown),
  }),
  decision("reject", "Reject every file that an alert holds"),
  decision("recheck", "Judge again every file that an alert holds"),
  transition("acknowledge", "acknowledged", "Say that someone is looking into an alert"),
  transition("resolve", "resolved", "Close an alert that holds no file"),
];
