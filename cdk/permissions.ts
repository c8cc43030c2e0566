import { Stack } from "aws-cdk-lib";
import type { ITable } from "aws-cdk-lib/aws-dynamodb";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import { EVENT_SOURCE, smokeFolder } from "../functions/deployment.ts";
import type { CleanTarget } from "./resources/clean.ts";
import type { Messaging } from "./resources/messaging.ts";
import type { BucketLocation } from "./resources/own-buckets.ts";

/** The resources that a stage's roles are granted access to. */
export interface StageResources {
  watched: BucketLocation[];
  clean: CleanTarget;
  quarantine: IBucket;
  table: ITable;
  messaging: Messaging;
}

/** A named group of IAM statements. Each role gets only the groups that its code needs. */
export type Permission =
  "ledger" | "notify" | "enqueue" | "readLanding" | "readCopies" | "writeCopies" | "eraseRows" | "landSmokeFiles";

export const allow = (actions: string[], resources: string[], conditions?: Record<string, unknown>): PolicyStatement =>
  new PolicyStatement({ actions, resources, conditions });

export const useKey = (key: IKey | undefined, ...actions: string[]): PolicyStatement[] =>
  key ? [allow(["kms:Decrypt", ...actions], [key.keyArn])] : [];

export const writeWithKey = (key: IKey | undefined): PolicyStatement[] => useKey(key, "kms:GenerateDataKey");

/** ListBucket is included because without it S3 answers 403 for a missing object, where Weir expects 404. */
const read = (bucket: IBucket, prefix = ""): PolicyStatement[] => [
  allow(["s3:ListBucket", "s3:ListBucketVersions"], [bucket.bucketArn]),
  allow(["s3:GetObject", "s3:GetObjectVersion"], [bucket.arnForObjects(`${prefix}*`)]),
  ...useKey(bucket.encryptionKey),
];

const write = (bucket: IBucket, prefix = ""): PolicyStatement[] => [
  allow(
    ["s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject", "s3:DeleteObjectVersion"],
    [bucket.arnForObjects(`${prefix}*`)],
  ),
  ...writeWithKey(bucket.encryptionKey),
];

const READ_TAGS = ["s3:GetObjectTagging", "s3:GetObjectVersionTagging"];
const LEDGER_ACTIONS = [
  "GetItem",
  "BatchGetItem",
  "Query",
  "PutItem",
  "BatchWriteItem",
  "UpdateItem",
  "DeleteItem",
].map((call) => `dynamodb:${call}`);

export function statementsFor(permissions: Permission[], resources: StageResources): PolicyStatement[] {
  const { watched, clean, quarantine, table, messaging } = resources;
  const defaultBus = Stack.of(table).formatArn({ service: "events", resource: "event-bus", resourceName: "default" });
  const statements: Record<Permission, PolicyStatement[]> = {
    ledger: [
      allow(LEDGER_ACTIONS, [table.tableArn]),
      allow(["dynamodb:Query"], [`${table.tableArn}/index/*`]),
      ...useKey(table.encryptionKey),
    ],
    notify: [
      allow(["sns:Publish"], [messaging.alertTopic.topicArn]),
      ...useKey(messaging.key, "kms:GenerateDataKey*"),
      allow(["events:PutEvents"], [defaultBus], { StringEquals: { "events:source": EVENT_SOURCE } }),
    ],
    enqueue: [
      allow(["sqs:SendMessage"], [messaging.queue.queueArn]),
      ...writeWithKey(messaging.queue.encryptionMasterKey),
    ],
    readLanding: watched.flatMap(({ bucket, prefix }) => read(bucket, prefix)),
    readCopies: [...read(clean.bucket, clean.prefix), ...read(quarantine)],
    // Only tags are written on the landing bucket: none of Weir's functions can change or delete a landed file.
    writeCopies: [
      ...write(clean.bucket, clean.prefix),
      ...(clean.isShared ? [allow(["s3:GetBucketVersioning"], [clean.bucket.bucketArn])] : []),
      ...write(quarantine),
      allow(
        [...READ_TAGS, "s3:PutObjectTagging", "s3:PutObjectVersionTagging"],
        watched.map(({ bucket, prefix }) => bucket.arnForObjects(`${prefix}*`)),
      ),
    ],
    // The sweep erases expired rows. It can read nothing in quarantine, and cannot delete a held file.
    eraseRows: [
      allow(["s3:ListBucketVersions"], [quarantine.bucketArn]),
      allow(
        ["s3:DeleteObject", "s3:DeleteObjectVersion"],
        [quarantine.arnForObjects("*/_failed_rows.csv"), quarantine.arnForObjects("*/_good_rows/*")],
      ),
    ],
    // `weir smoke` uses only the first location.
    landSmokeFiles: watched
      .slice(0, 1)
      .flatMap(({ bucket, prefix }) => [
        allow(["s3:PutObject", ...READ_TAGS], [bucket.arnForObjects(`${smokeFolder(prefix)}*`)]),
        ...writeWithKey(bucket.encryptionKey),
      ]),
  };
  return permissions.flatMap((permission) => statements[permission]);
}
