import { expect, test } from "vitest";
import { wireGate } from "../../functions/wiring.ts";
import { DEFAULT_SETTINGS } from "../../shared/gate/settings.ts";

const wire = (cleanBucket, prefix) => () => {
  const watched = [
    { bucket: "sftp", prefix: "vendors/" },
    { bucket: "lake", prefix: "data/raw/" },
  ];
  const names = { quarantineBucket: "held", table: "weir", topicArn: "", queueUrl: "", deadLetterQueueUrl: "" };
  const resources = { ...names, watched, cleanBucket, sharedClean: { prefix } };
  return wireGate({ settings: DEFAULT_SETTINGS, contracts: [], resources }, Date.now);
};

test.each(["", "data/", "data/raw/", "data/raw/clean/"])(
  "a function does not start if it would publish to %j, where it watches",
  (prefix) => {
    expect(wire("lake", prefix)).toThrow(`s3://lake/${prefix} overlaps a watched one`);
  },
);

test.each([
  ["lake", "vendors/"],
  ["other", "data/raw/"],
])("it starts with the clean location %s/%s", (bucket, prefix) => {
  expect(wire(bucket, prefix)).not.toThrow();
});
