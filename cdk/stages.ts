import { readFileSync } from "node:fs";
import * as z from "zod";
import { channelsSchema } from "../shared/alerts/channels/settings.ts";
import { dashboardSchema } from "../shared/api/hosted/settings.ts";
import { ContractError } from "../shared/util/errors.ts";

/** A bucket's name, a prefix in it, and the ARN of its customer key. */
const ownBucket = z.strictObject({ bucket: z.string(), prefix: z.string().optional(), keyArn: z.string().optional() });

const stageSchema = z.strictObject({
  account: z.string().optional(),
  region: z.string().optional(),
  alertEmails: z.array(z.email()).optional(),
  channels: channelsSchema.optional(),
  variables: z.record(z.string(), z.string()).optional(),
  mode: z.enum(["enforce", "observe"]).optional(),
  unclaimed: z.enum(["monitor", "hold"]).optional(),
  ignore: z.array(z.string().min(1)).optional(),
  passThrough: z.array(z.string().min(1)).optional(),
  landingBucket: z.string().optional(),
  landingKeyArn: z.string().optional(),
  prefix: z.string().optional(),
  watch: z.array(ownBucket.partial({ bucket: true }).required({ prefix: true })).optional(),
  cleanBucket: z.union([z.string(), ownBucket]).optional(),
  guardReads: z.union([z.boolean(), z.strictObject({ producers: z.array(z.string()) })]).optional(),
  encryptionKeyArn: z.string().optional(),
  retainData: z.boolean().optional(),
  memorySize: z.int().optional(),
  maxConcurrency: z.int().optional(),
  vpc: z
    .strictObject({
      id: z.string().startsWith("vpc-"),
      subnetIds: z.array(z.string().startsWith("subnet-")).min(1),
      securityGroupIds: z.array(z.string().startsWith("sg-")).optional(),
    })
    .optional(),
  accessLogsBucket: z.string().optional(),
  analytics: z.boolean().optional(),
  athenaScanLimitGiB: z.int().positive().optional(),
  sampleRetentionDays: z.int().positive().optional(),
  historyRetentionDays: z.int().positive().optional(),
  dashboard: dashboardSchema.optional(),
  briefing: z.strictObject({ hour: z.int().min(0).max(23), timeZone: z.string() }).optional(),
});

const fileSchema = z.object({ context: z.object({ stages: z.record(z.string(), stageSchema).optional() }).optional() });

/** One entry of `context.stages` in cdk.json. */
export type StageSettings = z.infer<typeof stageSchema>;

export function readStages(path: string): Record<string, StageSettings> | undefined {
  try {
    return fileSchema.parse(JSON.parse(readFileSync(path, "utf8"))).context?.stages;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new ContractError(`${path}: ${error instanceof z.ZodError ? z.prettifyError(error) : error}`);
  }
}

/**
 * Reads a stage's settings. Returns undefined if the file is missing or lists no stages, and throws on an unknown
 * stage.
 */
export function readStage(stage: string, path = "cdk.json"): StageSettings | undefined {
  const stages = readStages(path);
  if (stages && Object.keys(stages).length > 0 && !Object.hasOwn(stages, stage)) {
    throw new ContractError(`${path} has no stage "${stage}". Its stages are ${Object.keys(stages).join(", ")}.`);
  }
  return stages?.[stage];
}
