/** `weir doctor` says what will not work in a stage, before or after it is deployed. It only reads. */
import { readStages } from "../../../cdk/stages.ts";
import { s3Client, s3Store } from "../../../shared/storage/s3.ts";
import { EXIT } from "../../errors.ts";
import { paint, print, printable, printableLines, printJson } from "../../output/terminal.ts";
import { CLIENT_OPTIONS, checkAccount, checkBootstrap, findAccount } from "./account.ts";
import { checkSecret, checkSubscriptions } from "./alerts.ts";
import { checkBucket } from "./buckets.ts";
import { checkClaims } from "./claims.ts";
import { type Finding, together, unchecked } from "./finding.ts";
import { checkKey } from "./keys.ts";
import { checkLakeFormation } from "./lake-formation.ts";
import { checkQuotas } from "./quotas.ts";
import { bucketsOf, capacityOf, deployedIntake, findDeployed, keysOf, plannedIntake, usesGlue } from "./stage.ts";

const LABELS = {
  ok: { text: "ok", color: "green" },
  warning: { text: "warning", color: "yellow" },
  problem: { text: "PROBLEM", color: "red" },
  unchecked: { text: "not checked", color: "cyan" },
} as const;

const LABEL_WIDTH = LABELS.unchecked.text.length + 1;

async function diagnose(stage: string): Promise<Finding[]> {
  const planned = readStages("cdk.json")?.[stage];
  const account = await findAccount();
  const whereabouts = checkAccount(account, planned);
  if (whereabouts.state !== "ok") return [whereabouts];

  const { finding, deployed, isAbsent } = await findDeployed(stage);
  const { setup, resources } = deployed ?? {};
  const loadIntake = planned
    ? () => plannedIntake(stage, planned, deployed)
    : deployed && (() => deployedIntake(deployed));
  const s3 = s3Client(CLIENT_OPTIONS);
  const unknownSettings = unchecked(
    `cdk.json has no stage "${stage}", so its buckets, keys and contracts are unknown, and the defaults are assumed.`,
    "Run this where cdk.json is. If your own CDK app has the stage, run it again after deploying.",
  );
  return together([
    [whereabouts, finding],
    planned || deployed ? [] : [{ subject: "settings", ...unknownSettings }],
    isAbsent ? checkBootstrap(account) : [],
    checkQuotas(capacityOf(planned, deployed), setup?.memorySize),
    usesGlue(planned, deployed) ? checkLakeFormation(stage, setup?.athenaRoles) : [],
    ...bucketsOf(planned, deployed).map((bucket) => checkBucket(s3, bucket, account)),
    ...keysOf(planned, deployed).map((arn) => checkKey(arn, account)),
    setup && resources
      ? checkSubscriptions("alerts", resources.topicArn, [...setup.alertEmails, ...setup.ownerEmails])
      : [],
    setup ? checkSubscriptions("alarms", setup.alarmTopicArn, setup.alertEmails) : [],
    ...Object.entries(planned?.channels ?? {}).map(([name, channel]) => checkSecret(name, channel)),
    loadIntake ? checkClaims(loadIntake, (bucket) => s3Store(s3, bucket)) : [],
  ]);
}

function printReport(findings: Finding[]): void {
  const indent = " ".repeat(LABEL_WIDTH);
  for (const { state, subject, message, fix } of findings) {
    const { text, color } = LABELS[state];
    const lines = printableLines(message).replaceAll("\n", `\n${indent}`);
    print(`${paint(color, text.padEnd(LABEL_WIDTH))}${printable(subject)}: ${lines}`);
    if (fix) print(`${indent}${paint("dim", fix)}`);
  }
  const count = (state: Finding["state"]): number => findings.filter((each) => each.state === state).length;
  print("", `Problems: ${count("problem")}. Warnings: ${count("warning")}. Not checked: ${count("unchecked")}.`);
}

export async function run(_: string[], { stage, json }: { stage: string; json?: boolean }): Promise<number> {
  const findings = await diagnose(stage);
  if (json) findings.forEach(printJson);
  else printReport(findings);
  if (findings.some(({ state }) => state === "problem")) return EXIT.blocked;
  // A pipeline must not take a role that can see nothing for a healthy stage.
  return findings.some(({ error }) => error) ? EXIT.wrongCall : EXIT.ok;
}
