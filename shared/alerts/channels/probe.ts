/** `weir smoke` sends a probe along the path that alerts take, and each channel's function records what came of it. */
import { type Key, keys } from "../../ledger/keys.ts";
import type { Notice } from "./channel.ts";
import type { ChannelMessage } from "./service.ts";

export const PROBE_TYPE = "probe";

export interface Receipt {
  /** Why the service did not take it. */
  failure?: string;
}

export const receiptKey = (probeId: string, channel: string): Key => keys.receipt(`${probeId}#${channel}`);

/** It has no email, and every channel sends it, whatever its `datasets` and `minSeverity`. */
export function probeNotice(stage: string, probeId: string): Notice {
  const title = `[Weir ${stage}] A test from weir smoke`;
  const display = { title, paragraphs: [["This channel works. There is nothing to do."]], links: [], commands: [] };
  const message: ChannelMessage = { type: PROBE_TYPE, stage, severity: "LOW", alert_id: probeId, display };
  return {
    format: "json",
    type: PROBE_TYPE,
    subject: title,
    body: JSON.stringify(message),
    severity: "LOW",
    owners: [],
  };
}
