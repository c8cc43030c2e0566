import { Token } from "aws-cdk-lib";
import type { Construct } from "constructs";
import { prefixesOverlap } from "../../functions/deployment.ts";
import type { CleanLocation, WeirProps } from "../props.ts";
import {
  type BucketLocation,
  describeLocation,
  isSameBucket,
  isVersioned,
  requireSameEnvironment,
} from "./own-buckets.ts";
import { createBucket, type Retention } from "./storage.ts";

export interface CleanTarget extends BucketLocation {
  /** Whether the bucket is the team's own. */
  isShared: boolean;
}

const FOLDER = /^(?:[^/*?$]+\/)*$/;

/** Creates the clean bucket, or checks the one that the team brings. */
export function cleanTarget(
  scope: Construct,
  own: WeirProps["cleanBucket"],
  watched: BucketLocation[],
  retention: Retention,
): CleanTarget {
  if (!own)
    return { bucket: createBucket(scope, "Clean", retention, { versioned: true }), prefix: "", isShared: false };
  const { bucket, prefix = "" }: CleanLocation = "bucketName" in own ? { bucket: own } : own;
  if (Token.isUnresolved(prefix) || !FOLDER.test(prefix)) {
    throw new Error(`The clean prefix "${prefix}" must be a plain folder that ends in a slash, such as "clean/".`);
  }
  const where = describeLocation({ bucket, prefix });
  if (isVersioned(bucket) === false) {
    throw new Error(
      `The clean location ${where} must be versioned, or a file that Weir overwrites there would be lost.`,
    );
  }
  const overlapped = watched.find((each) => isSameBucket(each.bucket, bucket) && prefixesOverlap(each.prefix, prefix));
  if (overlapped) {
    throw new Error(
      `The clean location ${where} overlaps the watched ${describeLocation(overlapped)}, so checked and unchecked ` +
        "files would be mixed. Use another bucket, or prefixes of which neither starts the other.",
    );
  }
  requireSameEnvironment(scope, "CleanBucket", bucket);
  return { bucket, prefix, isShared: true };
}
