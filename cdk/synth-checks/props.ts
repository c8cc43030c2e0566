import { existsSync } from "node:fs";
import { timezoneSchema } from "../../shared/model/schemas/values.ts";
import type { WeirProps } from "../props.ts";

/** The sizes that Lambda has. */
const MEMORY_MB = { min: 128, max: 10_240 };
/** The lowest limit on a query that an Athena workgroup accepts. */
const MIN_SCAN_LIMIT_BYTES = 10_000_000;

/** Refuses what AWS would refuse only in the middle of a deployment, and settings that would do nothing. */
function checkPlatform(props: WeirProps): void {
  const { memorySize = MEMORY_MB.min, athenaScanLimit } = props;
  if (memorySize < MEMORY_MB.min || memorySize > MEMORY_MB.max) {
    throw new Error(`memorySize must be from ${MEMORY_MB.min} to ${MEMORY_MB.max}, not ${memorySize}.`);
  }
  if (athenaScanLimit && athenaScanLimit.toBytes() < MIN_SCAN_LIMIT_BYTES) {
    throw new Error("athenaScanLimit must be at least 10 MB.");
  }
  if (!props.vpc && (props.vpcSubnets || props.securityGroups)) {
    throw new Error("vpcSubnets and securityGroups need vpc.");
  }
}

function checkBriefing({ hour, timeZone }: NonNullable<WeirProps["briefing"]>): void {
  if (!Number.isInteger(hour) || hour < 0 || hour > 23) {
    throw new Error(`The briefing's hour must be a whole number from 0 to 23, not ${hour}.`);
  }
  if (!timezoneSchema.safeParse(timeZone).success) {
    throw new Error(`The briefing's timeZone "${timeZone}" must be a name such as "Europe/Berlin".`);
  }
}

export function checkProps(props: WeirProps): void {
  const { stage, contractsDir, suitesDir, briefing } = props;
  checkPlatform(props);
  if (briefing) checkBriefing(briefing);
  if (!/^[a-z][a-z0-9-]{0,29}$/.test(stage)) {
    throw new Error(`The stage "${stage}" must be up to 30 lower-case letters, digits or hyphens, a letter first.`);
  }
  // A misspelt folder would otherwise deploy a stage that enforces none of its rules.
  const missing = [contractsDir, suitesDir].find((dir) => dir !== undefined && !existsSync(dir));
  if (missing !== undefined) throw new Error(`There is no folder "${missing}".`);
}
