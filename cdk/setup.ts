/** What the API tells `weir doctor` and `weir smoke` about the stack. No function acts on any of it. */
import { Stack, Token } from "aws-cdk-lib";
import type { IRole } from "aws-cdk-lib/aws-iam";
import * as z from "zod";
import type { SetupArns, SetupSettings } from "../functions/deployment.ts";
import { type Definitions, ownersOf } from "./definitions.ts";
import type { StageResources } from "./permissions.ts";
import type { WeirProps } from "./props.ts";
import { DEFAULT_CONCURRENCY, DEFAULT_MEMORY_MB } from "./quotas.ts";

export function setupSettings(props: WeirProps, definitions: Definitions): SetupSettings {
  const { memorySize = DEFAULT_MEMORY_MB, maxConcurrency = DEFAULT_CONCURRENCY, alertEmails = [] } = props;
  return {
    memorySize,
    maxConcurrency,
    channels: Object.keys(props.channels ?? {}),
    alertEmails: alertEmails.filter((address) => !Token.isUnresolved(address)),
    ownerEmails: [...new Set(ownersOf(definitions))].filter((owner) => z.email().safeParse(owner).success),
  };
}

/** As JSON, for the environment, since CloudFormation resolves the ARNs. */
export function setupArns(
  { watched, clean, quarantine, table, messaging }: StageResources,
  athenaRoles: IRole[],
): string {
  const buckets = [...watched.map(({ bucket }) => bucket), clean.bucket, quarantine];
  const arns: SetupArns = {
    alarmTopicArn: messaging.alarmTopic.topicArn,
    keyArns: [...new Set(buckets.flatMap(({ encryptionKey }) => encryptionKey?.keyArn ?? []))],
    athenaRoles: athenaRoles.map(({ roleArn }) => roleArn),
  };
  return Stack.of(table).toJsonString(arns);
}
