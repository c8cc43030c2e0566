import { TimeZone } from "aws-cdk-lib";
import { EventField, Rule, RuleTargetInput } from "aws-cdk-lib/aws-events";
import { ContextAttribute, Schedule, ScheduleExpression, ScheduleTargetInput } from "aws-cdk-lib/aws-scheduler";
import { SqsSendMessage } from "aws-cdk-lib/aws-scheduler-targets";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import type { Construct } from "constructs";
import { EVENT_SOURCE } from "../../functions/deployment.ts";
import type { CompactionJob } from "../../shared/model/analytics.ts";
import type { SuiteMessage } from "../../shared/suites/jobs.ts";
import { toSchedulerCron } from "../../shared/suites/schedule.ts";
import type { Suite } from "../../shared/suites/types.ts";
import { acknowledge } from "../nag.ts";
import { queueTarget } from "../resources/queue-senders.ts";
import { createSchedulerRole } from "../resources/scheduler-role.ts";

/** Creates the schedules and event rules that queue each suite, and the daily schedule that compacts the results. */
export function createTriggers(scope: Construct, stage: string, suites: Suite[], queue: IQueue): void {
  const role = createSchedulerRole(scope, "SchedulerRole");
  acknowledge(role, { IAM5: "With an encrypted queue, CDK grants the families of key actions that sending needs." });
  const schedule = (id: string, cron: string, timezone: string, message: SuiteMessage | CompactionJob): Schedule =>
    new Schedule(scope, id, {
      schedule: ScheduleExpression.expression(`cron(${toSchedulerCron(cron)})`, TimeZone.of(timezone)),
      target: new SqsSendMessage(queue, { role, input: ScheduleTargetInput.fromObject(message) }),
    });
  schedule("Compaction", "30 1 * * *", "UTC", { type: "compact" });

  for (const { name: suite, schedules, after } of suites) {
    schedules.forEach(({ cron, timezone, groups }, index) => {
      const trigger = ContextAttribute.scheduledTime;
      schedule(`${suite}-schedule-${index}`, cron, timezone, { type: "suite", suite, groups, trigger });
    });
    after.forEach(({ dataset, groups }, index) => {
      const message: SuiteMessage = { type: "suite", suite, groups, trigger: EventField.fromPath("$.detail.run_id") };
      new Rule(scope, `${suite}-after-${index}`, {
        eventPattern: {
          source: [EVENT_SOURCE],
          detailType: ["passed", "released"],
          detail: { stage: [stage], dataset: [dataset] },
        },
        targets: [queueTarget(queue, RuleTargetInput.fromObject(message))],
      });
    });
  }
}
