import { Duration, TimeZone } from "aws-cdk-lib";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { Schedule, ScheduleExpression, ScheduleTargetInput } from "aws-cdk-lib/aws-scheduler";
import { LambdaInvoke } from "aws-cdk-lib/aws-scheduler-targets";
import { Construct } from "constructs";
import type { TimerJob } from "../../functions/deployment.ts";
import { acknowledge } from "../nag.ts";
import type { WeirProps } from "../props.ts";
import { createSchedulerRole } from "./scheduler-role.ts";

export function createTimers(parent: Construct, timer: IFunction, briefing: WeirProps["briefing"]): void {
  const { hour, timeZone } = briefing ?? { hour: 7, timeZone: "UTC" };
  const scope = new Construct(parent, "Schedules");
  const role = createSchedulerRole(scope, "Role");
  acknowledge(role, { IAM5: "CDK lets a schedule invoke every version of the one function." });
  const addSchedule = (job: TimerJob["job"], schedule: ScheduleExpression): Schedule => {
    const input = ScheduleTargetInput.fromObject({ job });
    return new Schedule(scope, job, { schedule, target: new LambdaInvoke(timer, { role, input, retryAttempts: 2 }) });
  };
  addSchedule("sweep", ScheduleExpression.rate(Duration.minutes(5)));
  addSchedule(
    "briefing",
    ScheduleExpression.cron({ minute: "0", hour: String(hour), timeZone: TimeZone.of(timeZone) }),
  );
}
