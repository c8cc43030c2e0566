import { Stack, Token } from "aws-cdk-lib";
import { AnyPrincipal, Effect, type IRole, PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import type { ReadGuard } from "../props.ts";
import { type BucketLocation, cfnBucketOf, describeLocation, isVersioned } from "./own-buckets.ts";

const STATUS_TAG = "weir-status";
/** `aws:PrincipalArn` holds a role's own ARN, never that of one of its sessions. */
const PRINCIPAL_ARN = /^arn:[\w-]+:iam::\d{12}:(?:role|user)\/[^*?]+$/;

function guardProblem(scope: Construct, bucket: IBucket): string | undefined {
  if (!cfnBucketOf(bucket)) return "is imported, and CDK cannot add to the policy of an imported bucket";
  if (Stack.of(bucket) !== Stack.of(scope)) return "is in another stack, whose policy cannot name Weir's roles";
  if (!isVersioned(bucket)) return "is not versioned, and only a version ties a tag to the bytes that were checked";
  return undefined;
}

/**
 * Denies everyone but `weirRoles` two things: reading an object that has not passed, and setting the status tag.
 * Producers may read, because S3 has no rename: they copy an upload to its final key.
 */
export function guardReads(
  scope: Construct,
  watched: BucketLocation[],
  weirRoles: IRole[],
  guard: true | ReadGuard,
): void {
  const weir = weirRoles.map(({ roleArn }) => roleArn);
  const producers = guard === true ? [] : guard.producers;
  const stray = producers.find((arn) => !Token.isUnresolved(arn) && !PRINCIPAL_ARN.test(arn));
  if (stray !== undefined) {
    throw new Error(
      `The producer "${stray}" must be a role's or user's ARN, such as arn:aws:iam::123456789012:role/spark.`,
    );
  }
  for (const location of watched) {
    const problem = guardProblem(scope, location.bucket);
    if (problem) throw new Error(`guardReads cannot cover ${describeLocation(location)}: the bucket ${problem}.`);
  }
  for (const bucket of new Set(watched.map((location) => location.bucket))) {
    const resources = watched
      .filter((each) => each.bucket === bucket)
      .map(({ prefix }) => bucket.arnForObjects(`${prefix}*`));
    const deny = (actions: string[], condition: Record<string, unknown>, exempt = weir): void => {
      const conditions = { ...condition, ArnNotEquals: { "aws:PrincipalArn": exempt } };
      const statement = new PolicyStatement({
        effect: Effect.DENY,
        principals: [new AnyPrincipal()],
        actions,
        resources,
        conditions,
      });
      if (!bucket.addToResourcePolicy(statement).statementAdded) {
        throw new Error("guardReads cannot be put in place: the landing bucket did not accept the policy.");
      }
    };
    // StringNotEquals also matches when the tag is absent, which covers objects that are not yet checked.
    const unchecked = { StringNotEquals: { [`s3:ExistingObjectTag/${STATUS_TAG}`]: "passed" } };
    deny(["s3:GetObject", "s3:GetObjectVersion"], unchecked, [...weir, ...producers]);
    deny(["s3:PutObject", "s3:PutObjectTagging", "s3:PutObjectVersionTagging"], {
      Null: { [`s3:RequestObjectTag/${STATUS_TAG}`]: "false" },
    });
    // A copy or replica can inherit its source's tags, and AWS does not document that the condition above sees those.
    deny(["s3:PutObjectTagging", "s3:PutObjectVersionTagging"], { Null: { "s3:RequestObjectTagKeys": "true" } });
    deny(["s3:ReplicateTags"], {});
  }
}
