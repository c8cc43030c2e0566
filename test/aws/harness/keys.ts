import type { Need } from "./iam.ts";
import type { Json, Resolved } from "./template.ts";

const DECRYPT = ["kms:Decrypt"];
const ENCRYPT = ["kms:Decrypt", "kms:GenerateDataKey"];

/** The calls that each service makes to KMS with its caller's rights, by that service's guide. */
const KEY_ACTIONS: [RegExp, string[]][] = [
  [/^s3:GetObject(Version)?$/, DECRYPT],
  [/^(s3:PutObject|sqs:SendMessage|sns:Publish)$/, ENCRYPT],
  [/^dynamodb:/, DECRYPT],
];

const KEY_OF: Record<string, (properties: Json) => string | undefined> = {
  "S3::Bucket": ({ BucketEncryption }) =>
    BucketEncryption?.ServerSideEncryptionConfiguration[0].ServerSideEncryptionByDefault.KMSMasterKeyID,
  "DynamoDB::Table": ({ SSESpecification }) => SSESpecification?.KMSMasterKeyId,
  "SQS::Queue": ({ KmsMasterKeyId }) => KmsMasterKeyId,
  "SNS::Topic": ({ KmsMasterKeyId }) => KmsMasterKeyId,
};

/** Gives what a request also needs of the key that encrypts its resource. moto asks for none of it. */
export function keyNeeds(template: Resolved): (need: Need) => Need[] {
  const keys = new Map(
    Object.entries(KEY_OF).flatMap(([type, keyOf]) =>
      template.all(type).map(({ arn, properties }) => [arn, keyOf(properties)] as const),
    ),
  );
  return ({ action, resource }) => {
    const key = [...keys].find(([arn]) => resource === arn || resource.startsWith(`${arn}/`))?.[1];
    const actions = KEY_ACTIONS.find(([pattern]) => pattern.test(action))?.[1] ?? [];
    return key ? actions.map((each) => ({ action: each, resource: key })) : [];
  };
}
