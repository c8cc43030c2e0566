/** What the synth can tell of a bucket that the team brings. */

import { Aws, CfnRule, Fn, Stack, Token } from "aws-cdk-lib";
import { CfnBucket, type IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";

/** The keys of a bucket that start with a prefix. */
export interface BucketLocation {
  bucket: IBucket;
  prefix: string;
}

/** Returns undefined for an imported bucket. */
export function cfnBucketOf(bucket: IBucket): CfnBucket | undefined {
  const cfnBucket = bucket.node.defaultChild;
  return CfnBucket.isCfnBucket(cfnBucket) ? cfnBucket : undefined;
}

/** Returns undefined for an imported bucket. */
export function isVersioned(bucket: IBucket): boolean | undefined {
  const cfnBucket = cfnBucketOf(bucket);
  return cfnBucket && Stack.of(bucket).resolve(cfnBucket.versioningConfiguration)?.status === "Enabled";
}

/** A bucket that the app defines goes by a reference, and also by the name that it was given, if any. */
function namesOf(bucket: IBucket): string[] {
  const given: unknown = Stack.of(bucket).resolve(cfnBucketOf(bucket)?.bucketName);
  return typeof given === "string" ? [given, bucket.bucketName] : [bucket.bucketName];
}

/** One bucket may be imported twice, or be defined and then imported by its name. */
export const isSameBucket = (a: IBucket, b: IBucket): boolean => namesOf(a).some((name) => namesOf(b).includes(name));

const labelOf = (bucket: IBucket): string =>
  namesOf(bucket).find((name) => !Token.isUnresolved(name)) ?? `<${bucket.node.path}>`;

export const describeLocation = ({ bucket, prefix }: BucketLocation): string => `s3://${labelOf(bucket)}/${prefix}`;

/**
 * Refuses a bucket of another account or region, whose events would never reach the stage. If the stack does not know
 * its own yet, CloudFormation compares them before it changes anything.
 */
export function requireSameEnvironment(scope: Construct, id: string, bucket: IBucket): void {
  const stack = Stack.of(scope);
  const deployedIn = { account: Aws.ACCOUNT_ID, region: Aws.REGION };
  for (const side of ["account", "region"] as const) {
    const theirs = bucket.env[side];
    if (Token.isUnresolved(theirs) || theirs === stack[side]) continue;
    const problem = `The bucket ${labelOf(bucket)} is in the ${side} ${theirs}, so the stage must be deployed there too.`;
    if (!Token.isUnresolved(stack[side])) throw new Error(problem);
    const assertion = { assert: Fn.conditionEquals(deployedIn[side], theirs), assertDescription: problem };
    new CfnRule(scope, `${id}-${side}`, { assertions: [assertion] });
  }
}
