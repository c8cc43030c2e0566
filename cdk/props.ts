import type { Size } from "aws-cdk-lib";
import type { ISecurityGroup, IVpc, SubnetSelection } from "aws-cdk-lib/aws-ec2";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { IBucket } from "aws-cdk-lib/aws-s3";
import type { ChannelSettings } from "../shared/alerts/channels/settings.ts";

export interface DashboardUser {
  /** With your own provider, `*@example.com` stands for everyone at that domain. */
  readonly email: string;

  /**
   * A reviewer can also decide on files, suppress monitors and change rules.
   * @default "reader"
   */
  readonly role?: "reader" | "reviewer";

  /**
   * `owned` limits the role to the datasets whose `owners` include `email` or one of `teams`.
   * @default "all"
   */
  readonly datasets?: "all" | "owned";

  /**
   * Shared addresses in `owners` that this person acts for.
   * @default - none
   */
  readonly teams?: string[];
}

export interface DashboardProps {
  /**
   * Who has a role. An address alone is a reader of all datasets. Without `issuer`, Cognito invites each of them.
   * @default - with `issuer`, the `owners` of contracts and suites can read their own datasets
   */
  readonly users?: (string | DashboardUser)[];

  /**
   * Your own OpenID Connect provider, exactly as its tokens name it.
   * @default - a new Cognito user pool
   */
  readonly issuer?: string;

  /** A public client at `issuer`, whose redirect address is the dashboard's. */
  readonly clientId?: string;
}

export interface WatchedLocation {
  /**
   * A bucket of your own, on the same terms as `landingBucket`.
   * @default - `landingBucket`, or else a new, versioned bucket
   */
  readonly bucket?: IBucket;

  /** Only keys that start with this are judged. */
  readonly prefix: string;
}

export interface CleanLocation {
  readonly bucket: IBucket;

  /**
   * A folder, ending in a slash, that is put before each published key.
   * @default - none
   */
  readonly prefix?: string;
}

export interface ReadGuard {
  /** The ARNs of the roles that may read unchecked objects. Spark, Hive and SFTP servers must, to rename a file. */
  readonly producers: string[];
}

export interface WeirProps {
  /** Names this deployment in commands, alerts and `${stage}`. It must be unique in its account and region. */
  readonly stage: string;

  /**
   * Who gets every alert and alarm. Each address must confirm its two subscriptions.
   * @default - nobody but the `owners` of contracts
   */
  readonly alertEmails?: string[];

  /**
   * Slack, Microsoft Teams and PagerDuty channels that also get alerts, each under a name of your choice.
   * @default - none
   */
  readonly channels?: Record<string, ChannelSettings>;

  /**
   * Values for `${name}` in contracts and suites.
   * @default - only `${stage}`
   */
  readonly variables?: Record<string, string>;

  /**
   * The folder of contracts, with their reference files.
   * @default "contracts", if it exists
   */
  readonly contractsDir?: string;

  /**
   * The folder of SQL suites.
   * @default "suites", if it exists
   */
  readonly suitesDir?: string;

  /**
   * `observe` publishes everything and records what would have been held.
   * @default "enforce"
   */
  readonly mode?: "enforce" | "observe";
  /**
   * `hold` holds every file that no contract claims. With `monitor`, the monitors alone judge it.
   * @default "monitor"
   */
  readonly unclaimed?: "monitor" | "hold";

  /**
   * Globs of keys that get no run and are not published, such as `*.log`.
   * @default - none
   */
  readonly ignore?: string[];

  /**
   * Globs of keys that are published without being checked, such as `*.pdf`. Each is recorded as unchecked.
   * @default - none
   */
  readonly passThrough?: string[];

  /**
   * A bucket of your own, in this account and region. Its EventBridge events get switched on; its other notifications
   * stay. If it is encrypted with a customer key, import it with that `encryptionKey`.
   * @default - a new, versioned bucket
   */
  readonly landingBucket?: IBucket;

  /**
   * Only keys that start with this are judged.
   * @default - the whole bucket
   */
  readonly prefix?: string;

  /**
   * Up to 10 places where files land, instead of one `prefix`. A file keeps its key in the clean bucket, so no prefix
   * may start another, even in another bucket.
   * @default - `prefix` in `landingBucket`
   */
  readonly watch?: WatchedLocation[];

  /**
   * A versioned bucket of your own to publish to, or a folder in one, in this account and region. Weir erases only the
   * versions that it wrote there. If it is encrypted with a customer key, import it with that `encryptionKey`.
   * @default - a new, versioned bucket
   */
  readonly cleanBucket?: IBucket | CleanLocation;

  /**
   * Lets nobody but Weir and the `producers` read a landed object until it has passed or been released. A bucket of your own
   * must be versioned and defined in the same stack.
   * @default false
   */
  readonly guardReads?: boolean | ReadGuard;

  /**
   * Encrypts the buckets that Weir creates and its table.
   * @default - keys that AWS manages
   */
  readonly encryptionKey?: IKey;

  /**
   * Whether buckets, table and logs outlive the stack. With `false`, deleting the stack deletes every file in them.
   * @default true
   */
  readonly retainData?: boolean;

  /**
   * Memory of the functions that read files, in MB. Lambda allots CPU in proportion, and no function gets more.
   * @default 512, the most that some new accounts allow
   */
  readonly memorySize?: number;

  /**
   * How many files are checked at once, from 2 to 1,000.
   * @default 4, which fits a new account's quota of 10 functions at once
   */
  readonly maxConcurrency?: number;

  /**
   * Runs Weir's functions in this VPC. They must be able to reach AWS's services, by NAT or by endpoints.
   * @default - no VPC
   */
  readonly vpc?: IVpc;

  /**
   * The subnets of `vpc` to use.
   * @default - its private subnets
   */
  readonly vpcSubnets?: SubnetSelection;

  /**
   * The functions' security groups in `vpc`.
   * @default - a new one, which allows only outgoing HTTPS
   */
  readonly securityGroups?: ISecurityGroup[];

  /**
   * Gets the S3 server access logs of every bucket that Weir creates, under `weir-<stage>/`. It must be in this account
   * and region, and use SSE-S3.
   * @default - no access logs
   */
  readonly accessLogsBucket?: IBucket;

  /**
   * `false` leaves out everything in Glue and Athena. A delivery too large for the function is then held, suites cannot
   * query Athena, and the results are files with no table over them.
   * @default true
   */
  readonly analytics?: boolean;

  /**
   * Athena cancels a query that scans more.
   * @default 200 GiB
   */
  readonly athenaScanLimit?: Size;

  /**
   * How long samples of failing rows are kept.
   * @default 30
   */
  readonly sampleRetentionDays?: number;

  /**
   * How long runs and the rows of the results table are kept.
   * @default 400
   */
  readonly historyRetentionDays?: number;

  /**
   * Deploys the dashboard behind sign-in.
   * @default - no hosted dashboard
   */
  readonly dashboard?: DashboardProps;

  /**
   * When the morning briefing goes out.
   * @default { hour: 7, timeZone: "UTC" }
   */
  readonly briefing?: { readonly hour: number; readonly timeZone: string };
}
