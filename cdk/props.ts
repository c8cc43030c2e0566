import type { Size } from "aws-cdk-lib";
import type { IKey } from "aws-cdk-lib/aws-kms";
import type { IBucket } from "aws-cdk-lib/aws-s3";

export interface WeirProps {
  /** Names this deployment in commands, alerts and `${stage}`. One account and region hold one stage of a name. */
  readonly stage: string;

  /**
   * Who gets every alert and alarm. Each address must confirm its two subscriptions.
   * @default - nobody but the `owners` of contracts
   */
  readonly alertEmails?: string[];

  /**
   * Fill `${name}` in contracts and suites.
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
   * Denies everyone but Weir the reading of a landed object until it has passed or been released. A bucket of your own
   * must be versioned and defined in the same stack.
   * @default false
   */
  readonly guardReads?: boolean;

  /**
   * Encrypts the buckets that Weir creates and its table.
   * @default - keys that AWS manages
   */
  readonly encryptionKey?: IKey;

  /**
   * Whether buckets, table and logs outlive the stack.
   * @default - true, except in stages named `dev`, `qa` or `test`
   */
  readonly retainData?: boolean;

  /**
   * Of the check function, in MB. Lambda gives cores in proportion.
   * @default 3008, the most that a new account allows
   */
  readonly memorySize?: number;

  /**
   * How many files are checked at once, from 2 to 1,000.
   * @default 20
   */
  readonly maxConcurrency?: number;

  /**
   * Athena cancels a query that scans more.
   * @default 200 GiB
   */
  readonly athenaScanLimit?: Size;

  /** @default 30 */
  readonly sampleRetentionDays?: number;

  /** @default 400 */
  readonly historyRetentionDays?: number;

  /**
   * When the morning briefing goes out.
   * @default { hour: 7, timeZone: "UTC" }
   */
  readonly briefing?: { readonly hour: number; readonly timeZone: string };
}
