/** Whether alerts can reach anyone: by email, and through each channel's secret. */
import { DescribeSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { paginateListSubscriptionsByTopic, SNSClient } from "@aws-sdk/client-sns";
import type { ChannelSettings } from "../../../shared/alerts/channels/settings.ts";
import { collect } from "../../../shared/util/collections.ts";
import { CLIENT_OPTIONS } from "./account.ts";
import { examine, type Finding, isNamed, ok, problem, warning } from "./finding.ts";
import { judgeKeyInUse } from "./keys.ts";

/** `emails` are the addresses that the stack subscribed. */
export function checkSubscriptions(what: "alerts" | "alarms", TopicArn: string, emails: string[]): Promise<Finding[]> {
  return examine(what, "sns:ListSubscriptionsByTopic", async () => {
    const client = new SNSClient(CLIENT_OPTIONS);
    const pages = await collect(paginateListSubscriptionsByTopic({ client }, { TopicArn }));
    const subscriptions = pages.flatMap(({ Subscriptions = [] }) => Subscriptions);
    // One that is not confirmed has a word in place of its ARN. In time, SNS removes it from the list.
    const confirmed = subscriptions.filter(({ SubscriptionArn }) => SubscriptionArn?.startsWith("arn:"));
    const isConfirmed = (email: string): boolean =>
      confirmed.some(({ Endpoint }) => Endpoint?.toLowerCase() === email.toLowerCase());
    const pending = subscriptions
      .filter(({ SubscriptionArn, Protocol }) => SubscriptionArn === "PendingConfirmation" && Protocol === "email")
      .map(({ Endpoint = "" }) => Endpoint);
    const problems = [...new Set([...emails, ...pending])]
      .filter((email) => !isConfirmed(email))
      .map((email) =>
        pending.includes(email)
          ? problem(
              `${email} has not confirmed its subscription, and gets no ${what}.`,
              "Follow the link in the email from AWS Notifications. The SNS console can send it again.",
            )
          : problem(
              `${email} is not subscribed. It unsubscribed, or the request to confirm expired.`,
              `Subscribe it to ${TopicArn} again. Take it out of the stage's settings, deploy, put it back and deploy.`,
            ),
      );
    if (problems.length > 0) return problems;
    if (confirmed.length === 0) return warning(`Nobody is subscribed, so ${what} reach no one.`, "Set alertEmails.");
    return ok(`Confirmed subscriptions: ${confirmed.length}.`);
  });
}

/** Looks at the secret's description, and never at its value. */
export function checkSecret(name: string, { secret, secretKeyArn }: ChannelSettings): Promise<Finding[]> {
  return examine(`channel ${name}`, "secretsmanager:DescribeSecret", async () => {
    try {
      const described = await new SecretsManagerClient(CLIENT_OPTIONS).send(
        new DescribeSecretCommand({ SecretId: secret }),
      );
      if (described.DeletedDate) return problem(`Its secret ${secret} is about to be deleted.`, "Restore the secret.");
      const key = await judgeKeyInUse(described.KmsKeyId, secretKeyArn ? [secretKeyArn] : [], "its secretKeyArn");
      return key.state === "ok" ? ok(`Its secret ${secret} exists.`) : key;
    } catch (error) {
      if (!isNamed(error, "ResourceNotFoundException")) throw error;
      return problem(`Its secret ${secret} does not exist in this region.`, "Create it in Secrets Manager.");
    }
  });
}
