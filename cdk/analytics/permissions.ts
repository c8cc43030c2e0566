import { ArnFormat, Stack } from "aws-cdk-lib";
import type { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { Construct } from "constructs";
import { ANSWERS_PREFIX, STAGING_PREFIX } from "../../shared/model/analytics.ts";
import type { RedshiftConnection } from "../../shared/sql/redshift/api.ts";
import { isLocalTable, splitAddress } from "../../shared/suites/select.ts";
import type { Suite } from "../../shared/suites/types.ts";
import { allow, useKey, writeWithKey } from "../permissions.ts";
import type { BucketLocation } from "../resources/own-buckets.ts";

/** Athena's guide lists the calls that list databases and tables even for a statement that names its table. */
const READ_CATALOG = [
  "glue:GetDatabase",
  "glue:GetDatabases",
  "glue:GetTable",
  "glue:GetTables",
  "glue:GetPartition",
  "glue:GetPartitions",
  "glue:BatchGetPartition",
];
const QUERY_ACTIONS = [
  "athena:StartQueryExecution",
  "athena:GetQueryExecution",
  "athena:GetQueryResults",
  "athena:StopQueryExecution",
];

const glueArns = (scope: Construct, names: string[]): string[] =>
  names.map((resource) => Stack.of(scope).formatArn({ service: "glue", resource }));

/** Glue authorizes each call against the catalog, the database and the table, so all three are named. */
function allowInDatabases(scope: Construct, actions: string[], databases: string[]): PolicyStatement {
  const names = ["catalog", ...databases.flatMap((name) => [`database/${name}`, `table/${name}/*`])];
  return allow(actions, glueArns(scope, names));
}

/** Includes reading, because a retry checks whether its rows are already written. */
export const writeResults = (results: IBucket, ...extraActions: string[]): PolicyStatement[] => [
  allow(["s3:ListBucket"], [results.bucketArn]),
  allow(["s3:GetObject", "s3:PutObject", ...extraActions], [results.arnForObjects("*")]),
  ...writeWithKey(results.encryptionKey),
];

/** Includes the scratch bucket, because Athena writes query results with its caller's permissions. */
export function runQueries(workgroup: string, scratch: IBucket): PolicyStatement[] {
  const arn = Stack.of(scratch).formatArn({ service: "athena", resource: "workgroup", resourceName: workgroup });
  return [
    allow(QUERY_ACTIONS, [arn]),
    // Athena may look up the default database, whichever one a query uses.
    allow(["glue:GetDatabase"], glueArns(scratch, ["catalog", "database/default"])),
    allow(["s3:GetBucketLocation", "s3:ListBucket", "s3:ListBucketMultipartUploads"], [scratch.bucketArn]),
    allow(
      ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"],
      [scratch.arnForObjects(`${ANSWERS_PREFIX}*`)],
    ),
    ...writeWithKey(scratch.encryptionKey),
  ];
}

export const stageFilesForAthena = (database: string, scratch: IBucket): PolicyStatement[] => [
  allow(["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"], [scratch.arnForObjects(`${STAGING_PREFIX}*`)]),
  allow(["s3:DeleteObject"], [scratch.arnForObjects("*")]),
  allowInDatabases(scratch, [...READ_CATALOG, "glue:CreateTable", "glue:DeleteTable"], [database]),
];

/** Allows reading the sources that the suite names, and nothing else. */
export function readSources(scope: Construct, suite: Suite, clean: BucketLocation): PolicyStatement[] {
  const { athena, redshift, kmsKeys } = suite;
  const tableAddresses = suite.tables.filter((table) => !isLocalTable(table)).map(({ path }) => path);
  const addresses = [...tableAddresses, ...(athena?.locations ?? [])];
  const statements = addresses.flatMap((address) => readAddress(address, clean));
  if (athena) {
    const databases = athena.databases.map((name) => name.toLowerCase());
    statements.push(allowInDatabases(scope, READ_CATALOG, databases));
    // This takes no resource. It reads only the tables that Lake Formation has granted to the role.
    statements.push(allow(["lakeformation:GetDataAccess"], ["*"]));
  }
  if (redshift) statements.push(...queryRedshift(Stack.of(scope), redshift));
  if (kmsKeys.length > 0) statements.push(allow(["kms:Decrypt"], kmsKeys));
  return statements;
}

/** An address with no bucket is a clean:// address. */
function readAddress(address: string, clean: BucketLocation): PolicyStatement[] {
  const { bucket, prefix } = splitAddress(address);
  const arn = bucket === undefined ? clean.bucket.bucketArn : `arn:${Stack.of(clean.bucket).partition}:s3:::${bucket}`;
  const key = bucket === undefined ? clean.bucket.encryptionKey : undefined;
  const folder = bucket === undefined ? clean.prefix : "";
  return [
    allow(["s3:ListBucket", "s3:GetBucketLocation"], [arn]),
    allow(["s3:GetObject"], [`${arn}/${folder}${prefix}*`]),
    ...useKey(key),
  ];
}

function queryRedshift(stack: Stack, connection: RedshiftConnection): PolicyStatement[] {
  const { cluster, workgroup, database, db_user: user, secret_arn: secret } = connection;
  const arn = (resource: string, resourceName?: string): string =>
    stack.formatArn({ service: "redshift", resource, resourceName, arnFormat: ArnFormat.COLON_RESOURCE_NAME });
  // A serverless workgroup's ARN contains its id, which cannot be derived from its name.
  const anyWorkgroup = stack.formatArn({ service: "redshift-serverless", resource: "workgroup", resourceName: "*" });
  const workgroupArn = workgroup?.startsWith("arn:") ? workgroup : anyWorkgroup;
  const target = cluster ? arn("cluster", cluster) : workgroupArn;
  const databaseArn = arn("dbname", `${cluster}/${database}`);
  const getCredentials = (): PolicyStatement => {
    if (secret) return allow(["secretsmanager:GetSecretValue"], [secret]);
    if (workgroup) return allow(["redshift-serverless:GetCredentials"], [target]);
    if (user) return allow(["redshift:GetClusterCredentials"], [databaseArn, arn("dbuser", `${cluster}/${user}`)]);
    return allow(["redshift:GetClusterCredentialsWithIAM"], [databaseArn]);
  };
  return [
    allow(["redshift-data:ExecuteStatement"], [target]),
    allow(
      ["redshift-data:DescribeStatement", "redshift-data:GetStatementResult", "redshift-data:CancelStatement"],
      ["*"],
      {
        StringEquals: { "redshift-data:statement-owner-iam-userid": `\${aws:userid}` },
      },
    ),
    getCredentials(),
  ];
}
