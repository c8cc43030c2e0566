import { Duration, RemovalPolicy } from "aws-cdk-lib";
import { AttributeType, BillingMode, Table, TableEncryption } from "aws-cdk-lib/aws-dynamodb";
import type { IKey } from "aws-cdk-lib/aws-kms";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import { BlockPublicAccess, Bucket, BucketEncryption, type BucketProps } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import { INDEX_SORT_KEY, INDEXES, PARTITION_KEY, SORT_KEY, TTL_ATTRIBUTE } from "../../shared/ledger/schema.ts";
import { acknowledge } from "../nag.ts";
import { logAccess } from "./access-logs.ts";
import type { BucketLocation } from "./own-buckets.ts";

/** Whether a stage's data outlives its stack, the key that encrypts it, and where access to it is logged. */
export interface Retention {
  retain: boolean;
  encryptionKey?: IKey;
  accessLogs?: BucketLocation;
}

/** A store that a failed deployment has only just created is removed again, since it holds nothing. */
const removalPolicyOf = ({ retain }: Retention): RemovalPolicy =>
  retain ? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE : RemovalPolicy.DESTROY;

/** Creates a bucket that is private, encrypted and TLS-only. */
export function createBucket(scope: Construct, id: string, retention: Retention, props: BucketProps = {}): Bucket {
  const { retain, encryptionKey, accessLogs } = retention;
  const bucket = new Bucket(scope, id, {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    encryption: encryptionKey ? BucketEncryption.KMS : BucketEncryption.S3_MANAGED,
    encryptionKey,
    bucketKeyEnabled: encryptionKey && true,
    removalPolicy: removalPolicyOf(retention),
    autoDeleteObjects: !retain,
    ...props,
  });
  bucket.addLifecycleRule({ abortIncompleteMultipartUploadAfter: Duration.days(7) });
  if (accessLogs) logAccess(bucket, accessLogs);
  else acknowledge(bucket, { S1: "The ledger records every copy that Weir makes. accessLogsBucket logs readers too." });
  return bucket;
}

export function createLedgerTable(scope: Construct, retention: Retention): Table {
  const { retain, encryptionKey } = retention;
  const stringKey = (name: string): { name: string; type: AttributeType } => ({ name, type: AttributeType.STRING });
  const table = new Table(scope, "Ledger", {
    partitionKey: stringKey(PARTITION_KEY),
    sortKey: stringKey(SORT_KEY),
    timeToLiveAttribute: TTL_ATTRIBUTE,
    billingMode: BillingMode.PAY_PER_REQUEST,
    encryption: encryptionKey ? TableEncryption.CUSTOMER_MANAGED : TableEncryption.AWS_MANAGED,
    encryptionKey,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    deletionProtection: retain,
    // A rollback that tried to delete a protected table would itself fail.
    removalPolicy: retain ? RemovalPolicy.RETAIN : RemovalPolicy.DESTROY,
  });
  for (const indexName of INDEXES) {
    table.addGlobalSecondaryIndex({
      indexName,
      partitionKey: stringKey(indexName),
      sortKey: stringKey(INDEX_SORT_KEY),
    });
  }
  return table;
}

export function createLogGroup(scope: Construct, retention: Retention): LogGroup {
  const removalPolicy = removalPolicyOf(retention);
  return new LogGroup(scope, "Logs", { retention: RetentionDays.THREE_MONTHS, removalPolicy });
}
