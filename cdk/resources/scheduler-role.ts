import { Stack } from "aws-cdk-lib";
import { Role, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";

/** Creates a role that only this account's schedules can use. */
export function createSchedulerRole(scope: Construct, id: string): Role {
  const conditions = { StringEquals: { "aws:SourceAccount": Stack.of(scope).account } };
  return new Role(scope, id, { assumedBy: new ServicePrincipal("scheduler.amazonaws.com", { conditions }) });
}
