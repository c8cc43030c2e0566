/** PagerDuty's Events API v2. Each of Weir's alerts is one of PagerDuty's, and they resolve together. */
import type { Severity } from "../../model/actions.ts";
import { oneLine } from "../../util/text.ts";
import { post, requireAccepted } from "./post.ts";
import { PROBE_TYPE } from "./probe.ts";
import type { ChannelMessage, Destination, Service } from "./service.ts";

const EVENTS_URL = "https://events.pagerduty.com/v2/enqueue";
const MAX_FIELD = 255;

const SEVERITY: Record<Severity, string> = { CRITICAL: "critical", HIGH: "error", MEDIUM: "warning", LOW: "info" };

const dedupKey = ({ stage, alert_id }: ChannelMessage): string => `weir-${stage}-${alert_id}`;

const resolveEvent = (message: ChannelMessage): object => ({ event_action: "resolve", dedup_key: dedupKey(message) });

function triggerEvent(message: ChannelMessage): object {
  const { stage, severity, dataset = "", finding = "", display } = message;
  return {
    event_action: "trigger",
    dedup_key: dedupKey(message),
    client: "Weir",
    links: display.links.map(({ label, url }) => ({ href: url, text: label })),
    payload: {
      // A title is well under the 1,024 characters that a summary may have.
      summary: display.title,
      source: `weir-${stage}`,
      severity: SEVERITY[severity],
      component: oneLine(dataset, MAX_FIELD),
      class: oneLine(finding, MAX_FIELD),
      custom_details: { details: display.paragraphs.flat(), commands: display.commands.flat() },
    },
  };
}

/** A retry can put an alert's messages out of order, so the alert's state now decides which event is sent. */
async function send(message: ChannelMessage, destination: Destination): Promise<void> {
  const { secret, eventsUrl = EVENTS_URL, timeout } = destination;
  const isResolved = (): Promise<boolean> => destination.isResolved(message.alert_id ?? "");
  const enqueue = async (event: object): Promise<void> =>
    requireAccepted(await post(eventsUrl, { routing_key: secret, ...event }, timeout));

  if (message.state !== "resolved" && !(await isResolved())) await enqueue(triggerEvent(message));
  // This is asked again, since the alert's resolve may have overtaken the trigger while that was on its way.
  if (message.type === PROBE_TYPE || (await isResolved())) await enqueue(resolveEvent(message));
}

export const pagerDuty: Service = {
  // An alert that has recovered still waits for a person, so it stays open here too.
  wants: ({ type, occasion }) => type === "alert" && occasion !== "recovered",
  payload: (message) => (message.state === "resolved" ? resolveEvent(message) : triggerEvent(message)),
  send,
};
