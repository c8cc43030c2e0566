import { expect, it } from "vitest";
import { parseTask, UnreadableMessage } from "../../functions/message.ts";

/** Unversioned objects, as etags by key. */
const bucket = (etags: Record<string, string>) => ({
  head: async (key, versionId) => (etags[key] && !versionId ? { key, etag: etags[key] } : undefined),
});
const event = (object) => JSON.stringify({ "detail-type": "Object Created", detail: { object } });

it("reads an S3 event without asking the bucket", async () => {
  const body = event({ key: "in/day=1/a.csv", etag: "e", "version-id": "v", sequencer: "0A" });
  expect(await parseTask(body, {})).toEqual({ type: "landed", key: "in/day=1/a.csv", etag: "e", versionId: "v" });
});

it("keeps the time of the event, which is when a multipart upload ended", async () => {
  const body = JSON.stringify({ ...JSON.parse(event({ key: "a" })), time: "2027-01-04T06:00:00Z" });
  expect(await parseTask(body, {})).toMatchObject({ at: "2027-01-04T06:00:00.000Z" });
});

it("does not take the version null for a pin", async () => {
  expect((await parseTask(event({ key: "a", etag: "e", "version-id": "null" }), {})).versionId).toBeUndefined();
});

it.each([
  [{ "a+b.csv": "e" }, "a+b.csv"],
  [{ "a b.csv": "e" }, "a b.csv"],
  [{ "a+b.csv": "e", "a b.csv": "other" }, "a+b.csv"],
  [{ "a+b.csv": "other", "a b.csv": "e" }, "a b.csv"],
  [{ "a+b.csv": "e", "a b.csv": "e" }, "a+b.csv"],
  [{}, "a+b.csv"],
])("in a bucket of %j, takes the event's a+b.csv for %s", async (etags, key) => {
  expect(await parseTask(event({ key: "a+b.csv", etag: "e" }), bucket(etags))).toMatchObject({ key });
});

it("keeps a percent sign that is no escape", async () => {
  expect(await parseTask(event({ key: "100%.csv", etag: "e" }), bucket({}))).toMatchObject({ key: "100%.csv" });
});

it.each([
  ["Delete Marker Created", "v", "expired"],
  ["Permanently Deleted", undefined, "expired"],
  // The key was deleted or overwritten earlier, and a rule is now clearing up.
  ["Permanently Deleted", "v", undefined],
])("takes a lifecycle rule's %s of the version %s for the task %s", async (deletion, version, type) => {
  const detail = {
    object: { key: "a", "version-id": version },
    reason: "Lifecycle Expiration",
    "deletion-type": deletion,
  };
  const body = JSON.stringify({ "detail-type": "Object Deleted", time: "2027-01-04T00:00:00Z", detail });
  expect((await parseTask(body, {}))?.type).toBe(type);
});

it("passes a task through", async () => {
  expect(await parseTask('{"type":"resume","runId":"r"}', {})).toEqual({ type: "resume", runId: "r" });
});

it("refuses a message that is not JSON", () => expect(parseTask("hello", {})).rejects.toThrow(UnreadableMessage));

it.each(["null", "7", '{"type":"constructor"}', '{"type":"landed"}', '{"detail-type":"Object Created"}'])(
  "refuses %s",
  (body) => expect(parseTask(body, {})).rejects.toThrow("neither an S3 event nor a task"),
);
