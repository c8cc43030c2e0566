import {
  GetBucketEncryptionCommand,
  GetBucketNotificationConfigurationCommand,
  GetBucketVersioningCommand,
  HeadBucketCommand,
  type S3Client,
} from "@aws-sdk/client-s3";
import type { Account } from "./account.ts";
import { examine, type Finding, ok, problem, statusOf, together, type Verdict, warning } from "./finding.ts";
import { judgeKeyInUse } from "./keys.ts";
import type { BucketUse } from "./stage.ts";

/** S3 names a bucket's region even when it redirects or refuses the request. */
const regionInError = (error: unknown): string | undefined =>
  (error as { $response?: { headers: Record<string, string> } }).$response?.headers["x-amz-bucket-region"];

async function judgePlace(s3: S3Client, Bucket: string, { id, region }: Account): Promise<Verdict> {
  const fix = `Use a bucket of account ${id} in ${region}, or deploy the stage where this one is.`;
  let actual: string;
  try {
    actual = (await s3.send(new HeadBucketCommand({ Bucket }))).BucketRegion ?? region;
  } catch (error) {
    if (statusOf(error) === 404) return problem("It does not exist.", "Create it, or correct its name.");
    actual = regionInError(error) ?? region;
    if (actual === region) throw error;
  }
  if (actual !== region) return problem(`It is in ${actual}, and Weir works only with buckets in its own region.`, fix);
  try {
    await s3.send(new HeadBucketCommand({ Bucket, ExpectedBucketOwner: id }));
    return ok("It is in this account and region.");
  } catch (error) {
    if (statusOf(error) !== 403) throw error;
    return problem("It belongs to another account.", fix);
  }
}

async function judgeVersioning(s3: S3Client, { name, use }: BucketUse): Promise<Verdict> {
  const { Status } = await s3.send(new GetBucketVersioningCommand({ Bucket: name }));
  if (Status === "Enabled") return ok("Versioning is on.");
  const state = `Versioning is ${Status ? "suspended" : "off"}`;
  const fix = `Run: aws s3api put-bucket-versioning --bucket ${name} --versioning-configuration Status=Enabled`;
  return use === "clean"
    ? problem(`${state}, and Weir needs it to tell its own copies from other objects.`, fix)
    : warning(`${state}, so a file that is overwritten before its check gets no run.`, fix);
}

async function judgeEvents(s3: S3Client, { name, isDeployed }: BucketUse): Promise<Verdict> {
  const { EventBridgeConfiguration } = await s3.send(new GetBucketNotificationConfigurationCommand({ Bucket: name }));
  if (EventBridgeConfiguration) return ok("It sends its events to EventBridge.");
  if (!isDeployed) return ok("Its EventBridge events are off, and deploying will switch them on.");
  return problem(
    "Its EventBridge events are off, so a new file waits for the hourly sweep.",
    "Switch on Amazon EventBridge in the bucket's properties, and in any other tool that manages its notifications.",
  );
}

async function judgeEncryption(s3: S3Client, { name, keyArns }: BucketUse): Promise<Verdict> {
  const { ServerSideEncryptionConfiguration } = await s3.send(new GetBucketEncryptionCommand({ Bucket: name }));
  const defaults = ServerSideEncryptionConfiguration?.Rules?.map((rule) => rule.ApplyServerSideEncryptionByDefault);
  return judgeKeyInUse(
    defaults?.find((each) => each?.KMSMasterKeyID)?.KMSMasterKeyID,
    keyArns,
    "the bucket's keyArn or landingKeyArn, or in your own app as its encryptionKey",
  );
}

export async function checkBucket(s3: S3Client, bucket: BucketUse, account: Account): Promise<Finding[]> {
  const subject = `${bucket.use} bucket ${bucket.name}`;
  const place = await examine(subject, "s3:ListBucket", () => judgePlace(s3, bucket.name, account));
  if (place.some(({ state }) => state === "problem")) return place;
  return together([
    place,
    examine(subject, "s3:GetBucketVersioning", () => judgeVersioning(s3, bucket)),
    bucket.use === "landing" ? examine(subject, "s3:GetBucketNotification", () => judgeEvents(s3, bucket)) : [],
    examine(subject, "s3:GetEncryptionConfiguration", () => judgeEncryption(s3, bucket)),
  ]);
}
