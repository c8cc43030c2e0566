/** Which account and region the doctor looks at, and whether CDK can deploy there. */
import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import type { StageSettings } from "../../../cdk/stages.ts";
import { SECOND } from "../../../shared/util/time.ts";
import { UsageError } from "../../errors.ts";
import { examine, type Finding, isNamed, ok, problem, warning } from "./finding.ts";

export interface Account {
  id: string;
  region: string;
}

/** A service that a network blocks must not hang the report. */
export const CLIENT_OPTIONS = { requestHandler: { connectionTimeout: 5 * SECOND, socketTimeout: 30 * SECOND } };

/** @throws UsageError without a region or working credentials, since nothing could then be checked. */
export async function findAccount(): Promise<Account> {
  const client = new STSClient(CLIENT_OPTIONS);
  try {
    const region = await client.config.region();
    const { Account: id = "" } = await client.send(new GetCallerIdentityCommand());
    return { id, region };
  } catch (error) {
    const cause = error instanceof Error ? error.message || error.name : error;
    throw new UsageError(
      `Nothing was checked, because AWS did not say who you are: ${cause}. Check AWS_PROFILE and AWS_REGION.`,
    );
  }
}

/** The stage must be where the credentials point, or every other finding would be about the wrong place. */
export function checkAccount({ id, region }: Account, planned: StageSettings = {}): Finding {
  const subject = "account";
  const [here, there] = [`${id} in ${region}`, `${planned.account ?? id} in ${planned.region ?? region}`];
  if (here === there) return { subject, ...ok(here) };
  const message = `cdk.json puts the stage in ${there}, but your credentials are for ${here}. Nothing else was checked.`;
  return { subject, ...problem(message, "Set AWS_PROFILE and AWS_REGION to match.") };
}

export function checkBootstrap({ id, region }: Account): Promise<Finding[]> {
  return examine("CDK", "cloudformation:DescribeStacks", async () => {
    try {
      await new CloudFormationClient(CLIENT_OPTIONS).send(new DescribeStacksCommand({ StackName: "CDKToolkit" }));
      return ok("The region is bootstrapped.");
    } catch (error) {
      if (!isNamed(error, "ValidationError")) throw error;
      return warning(
        "There is no stack CDKToolkit, so a deployment fails unless the region was bootstrapped under another name.",
        `Run: npx cdk bootstrap aws://${id}/${region}`,
      );
    }
  });
}
