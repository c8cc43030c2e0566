import { Stack } from "aws-cdk-lib";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import type { Bucket, CfnBucket, IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import { type BucketLocation, isSameBucket, requireSameEnvironment } from "./own-buckets.ts";

/** Lets S3 deliver a stage's logs to `bucket`. CDK cannot add to an imported bucket's policy, so its owner must. */
export function admitAccessLogs(scope: Construct, stage: string, bucket: IBucket): BucketLocation {
  requireSameEnvironment(scope, "AccessLogs", bucket);
  if (bucket.encryptionKey) {
    throw new Error("accessLogsBucket has a KMS key, but S3 delivers access logs only to a bucket with SSE-S3.");
  }
  const prefix = `weir-${stage}/`;
  // Naming the source buckets would make the log bucket's stack depend on Weir's, which depends on it.
  bucket.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal("logging.s3.amazonaws.com")],
      actions: ["s3:PutObject"],
      resources: [bucket.arnForObjects(`${prefix}*`)],
      conditions: { StringEquals: { "aws:SourceAccount": Stack.of(scope).account } },
    }),
  );
  return { bucket, prefix };
}

export function refuseWatchedLogs(logs: BucketLocation, watched: BucketLocation[]): void {
  const overlaps = (prefix: string): boolean => logs.prefix.startsWith(prefix) || prefix.startsWith(logs.prefix);
  if (watched.some(({ bucket, prefix }) => isSameBucket(bucket, logs.bucket) && overlaps(prefix))) {
    throw new Error(
      `The stage watches ${logs.prefix} in accessLogsBucket, so checking each log would write more logs.`,
    );
  }
}

/** Does not use CDK's `serverAccessLogsBucket`, which by default switches on the ACLs of the user's log bucket. */
export function logAccess(source: Bucket, { bucket, prefix }: BucketLocation): void {
  (source.node.defaultChild as CfnBucket).loggingConfiguration = {
    destinationBucketName: bucket.bucketName,
    logFilePrefix: `${prefix}${source.node.id.toLowerCase()}/`,
  };
}
