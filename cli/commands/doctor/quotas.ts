import { GetAccountSettingsCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { concurrentTests, DEFAULT_MEMORY_MB, MIN_CONCURRENCY } from "../../../cdk/quotas.ts";
import { CLIENT_OPTIONS } from "./account.ts";
import { examine, type Finding, ok, problem, unchecked, type Verdict, warning } from "./finding.ts";
import type { Capacity } from "./stage.ts";

/** An account with less than AWS's default is new, and has a reduced quota of memory too. */
const STANDARD_CONCURRENCY = 1000;
/** The timer, and one call to the API. */
const UNQUEUED_FUNCTIONS = 2;

function judgeConcurrency({ maxConcurrency, channels }: Capacity, available: number): Verdict {
  // Dead letters and each channel are read from a queue of their own.
  const peak = maxConcurrency + concurrentTests(maxConcurrency) + (1 + channels) * MIN_CONCURRENCY + UNQUEUED_FUNCTIONS;
  const facts = `The stage can run ${peak} functions at once, ${maxConcurrency} of them on files, and the account allows ${available}.`;
  const fix = 'Lower maxConcurrency, or ask Service Quotas for more of Lambda\'s "Concurrent executions".';
  if (peak <= available) return ok(facts);
  return maxConcurrency >= available
    ? problem(`${facts} A burst of files will throttle every other function.`, fix)
    : warning(`${facts} At its busiest, some work will wait.`, fix);
}

/** No API gives an account's limit on memory, so only a deployment can show it. */
function judgeMemory(memorySize: number, deployedSize: number, isNewAccount: boolean): Verdict {
  if (memorySize > Math.max(DEFAULT_MEMORY_MB, deployedSize)) {
    const hint = isNewAccount
      ? `This account has a new account's quotas, which can be as low as ${DEFAULT_MEMORY_MB} MB.`
      : "";
    return unchecked(
      `AWS does not say whether a function may have ${memorySize} MB here. ${hint}`.trim(),
      "If the deployment fails on MemorySize, lower memorySize to the figure in the error.",
    );
  }
  const canGrow = !isNewAccount && memorySize <= DEFAULT_MEMORY_MB;
  const advice =
    "This account has room for more. For speed and large files, set memorySize to 3008 and maxConcurrency to 20.";
  return ok(`A function may have ${memorySize} MB.`, canGrow ? advice : undefined);
}

export function checkQuotas(capacity: Capacity, deployedMemorySize = 0): Promise<Finding[]> {
  return examine("Lambda quotas", "lambda:GetAccountSettings", async () => {
    const { AccountLimit } = await new LambdaClient(CLIENT_OPTIONS).send(new GetAccountSettingsCommand());
    const { ConcurrentExecutions: total = 0, UnreservedConcurrentExecutions: unreserved = total } = AccountLimit ?? {};
    return [
      judgeConcurrency(capacity, unreserved),
      judgeMemory(capacity.memorySize, deployedMemorySize, total < STANDARD_CONCURRENCY),
    ];
  });
}
