import type { ChannelSettings } from "../shared/alerts/channels/settings.ts";
import type { GateSettings } from "../shared/gate/settings.ts";
import type { Contract } from "../shared/model/contract.ts";

// Names and types shared by the CDK stack, the Lambda functions and the command line.

export const EVENT_SOURCE = "weir";
export const METRIC_NAMESPACE = "Weir";

/** Every metric has the one dimension `service`, with this value. */
export const serviceName = (stage: string): string => `weir-${stage}`;

/** The CloudFormation export by which the command finds a stage, whatever stack holds it. */
export const apiExportName = (stage: string): string => `weir-${stage}-api`;

/** The API route that returns the stage's `Deployment`. */
export const DEPLOYMENT_PATH = "/api/dq/deployment";

/** Whether one key could start with both. */
export const prefixesOverlap = (a: string, b: string): boolean => a.startsWith(b) || b.startsWith(a);

/** Where `weir smoke` lands its files. */
export const smokeFolder = (prefix: string): string => `${prefix}weir-smoke/`;

/** The environment variable that holds the `ResourceNames`, as JSON. */
export const RESOURCES_VARIABLE = "WEIR_RESOURCES";
/** Holds the `StageConfig`. It is a file beside the handlers because Lambda's environment is limited to 4 KB. */
export const DEFINITION_FILE = "definition.json";

/** Holds the hosted dashboard's address, in every function of a stage that has one. */
export const DASHBOARD_URL_VARIABLE = "WEIR_DASHBOARD_URL";
/** Hold the hosted dashboard's `SignInClient` and `Roles`, as JSON, in the API function. */
export const SIGN_IN_VARIABLE = "WEIR_SIGN_IN";
export const ROLES_FILE = "roles.json";

/** The metric that counts each type of event. */
export const COUNTED_EVENTS = { passed: "Passed", warned: "Warned", blocked: "Blocked", released: "Released" } as const;
export const METRIC_NAMES = [...Object.values(COUNTED_EVENTS), "Rows", "Failures", "DeadLetters"] as const;
export type MetricName = (typeof METRIC_NAMES)[number];

/** Known only once the stack is deployed. */
export interface ResourceNames {
  /** Where files land. No prefix starts another, whatever their buckets. */
  watched: { bucket: string; prefix: string }[];
  cleanBucket: string;
  /** Set if the clean bucket is the team's own. `prefix` is put before each key. */
  sharedClean?: { prefix: string; keyArn?: string };
  quarantineBucket: string;
  table: string;
  topicArn: string;
  queueUrl: string;
  deadLetterQueueUrl: string;
}

/** Known at synth. A contract's `source` is relative to the handlers. */
export interface StageConfig {
  settings: GateSettings;
  contracts: Contract[];
}

/** The API function has the `SetupSettings` in this file, and the `SetupArns` in this variable, as JSON. */
export const SETUP_FILE = "setup.json";
export const SETUP_VARIABLE = "WEIR_SETUP";

export interface SetupSettings {
  memorySize: number;
  maxConcurrency: number;
  channels: string[];
  alertEmails: string[];
  ownerEmails: string[];
}

export interface SetupArns {
  alarmTopicArn: string;
  /** The customer keys of the stage's buckets, which its roles are granted. */
  keyArns: string[];
  /** The roles that check files on Athena. There are none if the stage leaves it out. */
  athenaRoles: string[];
}

export type StageSetup = SetupSettings & SetupArns;

export interface Deployment extends StageConfig {
  resources: ResourceNames;
  /** The `AnalyticsConfig`, as JSON. */
  analytics?: string;
  /** Only the API gives this, for `weir doctor` and `weir smoke`. */
  setup?: StageSetup;
}

/** The environment variable that holds a channel function's `ChannelDeployment`, as JSON. */
export const CHANNEL_VARIABLE = "WEIR_CHANNEL";

export interface ChannelDeployment {
  stage: string;
  name: string;
  settings: ChannelSettings;
  table: string;
  queueUrl: string;
  unsentQueueUrl: string;
}

export type TimerJob = { job: "sweep" | "briefing" };
