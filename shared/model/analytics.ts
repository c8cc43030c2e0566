/** The names that the CDK stack and its functions share for Athena, the results table and suites. */

export const ANALYTICS_VARIABLE = "WEIR_ANALYTICS";

/** What the stack tells its functions, as JSON in one environment variable. */
export interface AnalyticsConfig {
  stage: string;
  resultsBucket: string;
  /** Holds Athena's query results and the copies that it reads, for a few days at most. */
  scratchBucket?: string;
  /** A stage with `analytics: false` has neither this nor a scratch bucket. */
  workgroup?: string;
}

export const STAGING_PREFIX = "staging/";
export const ANSWERS_PREFIX = "answers/";

export const workgroupName = (stage: string): string => `weir-${stage}`;

/** The bundled suites, in the folder of the suite function's handler. */
export const SUITES_FILE = "suites.json";
export const SUITE_QUEUE_VARIABLE = "WEIR_SUITE_QUEUE";

export interface CompactionJob {
  type: "compact";
}
