import { unescape as decodeLeniently } from "node:querystring";
import type { Landed, Task, TaskOf } from "../shared/gate/types.ts";
import type { ObjectStore } from "../shared/model/object-store.ts";

interface ObjectCreated {
  "detail-type": "Object Created";
  time: string;
  detail: { object: { key: string; etag?: string; "version-id"?: string } };
}

interface ObjectDeleted {
  "detail-type": "Object Deleted";
  time: string;
  detail: { object: { key: string; "version-id"?: string }; reason: string; "deletion-type"?: string };
}

const REQUIRED_FIELDS: { [Type in Task["type"]]: (keyof TaskOf<Type>)[] } = {
  landed: ["key"],
  folder: ["folder"],
  expired: ["key", "at"],
  resume: ["runId"],
  review: ["runId", "reviewId", "decision", "signature"],
  review_batch: ["batchId", "alertId", "dataset", "runIds", "decision", "signature", "checkedAt"],
  purge: ["key", "signature"],
  supersede: ["runId"],
  rescore: ["dataset", "from"],
  erase: ["runId"],
};

/** No retry can help with this message. */
export class UnreadableMessage extends Error {
  override name = "UnreadableMessage";
}

function parseJson(body: string): object {
  try {
    return Object(JSON.parse(body));
  } catch {
    throw new UnreadableMessage("The message is not JSON");
  }
}

function isTask(message: Partial<Pick<Task, "type">>): message is Task {
  const { type } = message;
  return !!type && Object.hasOwn(REQUIRED_FIELDS, type) && REQUIRED_FIELDS[type].every((field) => field in message);
}

const isoTime = (time = ""): string | undefined => new Date(time).toJSON() ?? undefined;

/**
 * In a versioned bucket, an object expires by getting a delete marker. What a lifecycle rule erases there was already
 * overwritten or deleted, perhaps by its producer.
 */
function erasesOldVersion({ object, "deletion-type": deletion }: ObjectDeleted["detail"]): boolean {
  return deletion === "Permanently Deleted" && (object["version-id"] ?? "null") !== "null";
}

/** Turns a queue message, which is an S3 event or a task, into a task if it calls for one. Throws on anything else. */
export async function parseTask(body: string, landing: Pick<ObjectStore, "head">): Promise<Task | undefined> {
  const message: Partial<ObjectCreated & Pick<Task, "type">> = parseJson(body);
  if (message["detail-type"] === "Object Created" && typeof message.detail?.object?.key === "string") {
    const { key, etag, "version-id": version } = message.detail.object;
    const landed: Landed = { type: "landed", key, versionId: version === "null" ? undefined : version, etag };
    return { ...landed, at: isoTime(message.time), key: await actualKey(landed, landing) };
  }
  const { "detail-type": kind, time, detail } = message as Partial<ObjectDeleted>;
  const at = isoTime(time);
  if (kind === "Object Deleted" && detail?.reason === "Lifecycle Expiration" && detail.object?.key && at) {
    return erasesOldVersion(detail) ? undefined : { type: "expired", key: detail.object.key, at };
  }
  // Only the stack's own rule and functions can write to the queue, so their values need no checking.
  if (isTask(message)) return message;
  throw new UnreadableMessage("The message is neither an S3 event nor a task");
}

/**
 * S3 form-encodes keys in bucket notifications, and does not document whether it does so for EventBridge.
 * When decoding would change the key, this asks the bucket which spelling names the object.
 */
async function actualKey({ key, versionId, etag }: Landed, landing: Pick<ObjectStore, "head">): Promise<string> {
  const decoded = decodeLeniently(key.replaceAll("+", " "));
  if (decoded === key) return key;
  const found = await landing.head(decoded, versionId);
  if (!found) return key;
  if (versionId !== undefined) return decoded;
  if (found.etag !== etag) return key;
  const rawKeyMatchesToo = (await landing.head(key))?.etag === etag;
  return rawKeyMatchesToo ? key : decoded;
}
