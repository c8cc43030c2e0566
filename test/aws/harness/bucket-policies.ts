import { GetObjectTaggingCommand, type S3Client } from "@aws-sdk/client-s3";
import { type Need, permits } from "./iam.ts";
import type { Json, Resolved } from "./template.ts";

const EVERYTHING = { Effect: "Allow", Action: "*", Resource: "*" };

/** Returns a test of whether a bucket's own policy denies a request to a principal. moto does not apply them. */
export function bucketPolicies(template: Resolved, s3: S3Client) {
  const denials: Json[] = template
    .all("S3::BucketPolicy")
    .flatMap(({ properties }) => properties.PolicyDocument.Statement)
    .filter(({ Effect }) => Effect === "Deny");

  async function tagsOf({ resource, versionId: VersionId }: Need): Promise<Record<string, string>> {
    const [Bucket, ...path] = resource.replace("arn:aws:s3:::", "").split("/");
    const command = new GetObjectTaggingCommand({ Bucket, Key: path.join("/"), VersionId });
    const { TagSet = [] } = await s3.send(command).catch(() => ({ TagSet: [] }));
    return Object.fromEntries(TagSet.map(({ Key, Value }) => [`s3:ExistingObjectTag/${Key}`, Value ?? ""]));
  }

  return async (principalArn: string, need: Need): Promise<boolean> => {
    const context = { "aws:PrincipalArn": principalArn, "aws:SecureTransport": "true" };
    const isDenied = (tags = {}) => !permits([EVERYTHING, ...denials], { ...need, context: { ...context, ...tags } });
    // The stack denies reads only for want of a tag, so most requests need none fetched.
    return isDenied() && isDenied(await tagsOf(need));
  };
}
