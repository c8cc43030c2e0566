/** The shapes of what the ledger keeps and the API returns. As with run.ts, use `import type` outside api/. */
import * as z from "zod";
import { ALERT_STATES, REVIEW_OUTCOMES, type ReviewType, RUN_STATES } from "../records.ts";
import { actionSchema, openEnum, resultSchema, runSchema, scoreSchema, severitySchema, timeSchema } from "./run.ts";

export const pageSchema = <Item extends z.ZodType>(item: Item) =>
  z.object({
    items: z.array(item),
    next: z.string().nullable().describe("The cursor of the next page; null on the last"),
  });

export const signatureSchema = z.object({ by: z.string(), reason: z.string() });

export const reviewSchema = z
  .object({
    id: z.string(),
    at: timeSchema,
    type: openEnum<ReviewType>(),
    dataset: z.string(),
    subject: z.string().describe("The run, alert, monitor or rule"),
    ...signatureSchema.shape,
    file: z.string().optional(),
    outcome: z.enum(REVIEW_OUTCOMES).optional().describe("What came of a release, a rejection or a recheck"),
    refusal: z.string().optional().describe("Why it was refused"),
    as_normal: z.boolean().optional(),
    finding: z.string().optional(),
    detail: z.record(z.string(), z.unknown()).optional().describe("The rule as saved, or the period of a suppression"),
  })
  .meta({ id: "Review" });

export const bulkOutcomeSchema = z.object({
  files: z.int().describe("How many files the decision was accepted for"),
  queued: z.boolean().describe("Still being carried out"),
  reviews: z.array(reviewSchema).describe("The record of each file, with its outcome so far. Empty above 500 files"),
});

export const rulePreviewSchema = z.object({
  file: z.string().nullable().describe("The file that the rule was tried on"),
  not_tried: z.string().optional().describe("Why the rule could not be tried"),
  action: actionSchema.optional().describe("The action that this rule alone would have given"),
  results: z.array(resultSchema),
});

export const tallySchema = z.object({ good: z.int(), total: z.int() });

export const runSummarySchema = runSchema
  .omit({ columns: true, results: true })
  // Runs that were stored before checks were counted have none.
  .partial({ checks: true })
  .extend({
    state: z.enum(RUN_STATES),
    /** How many findings the run has. */
    findings: z.int(),
    /** The first finding's message. */
    headline: z.string().nullable(),
    /** Set if a rule or the reading of the file failed, which no baseline can learn to accept. */
    broke_rule: z.boolean().optional(),
    dimensions: z.record(z.string(), tallySchema),
    alert_id: z.string().optional(),
  })
  .meta({ id: "RunSummary" });

export const metricPointSchema = z
  .object({
    run_id: z.string(),
    at: timeSchema,
    state: z.string(),
    observed: z.number().nullable(),
    expected: z.number().nullable(),
    lower: z.number().nullable(),
    upper: z.number().nullable(),
  })
  .meta({ id: "MetricPoint" });

export const alertSchema = z
  .object({
    alert_id: z.string(),
    dataset: z.string(),
    /** The id of the result that its files have in common, or `late` for a delivery that never came. */
    finding: z.string(),
    state: z.enum(ALERT_STATES),
    severity: severitySchema,
    action: actionSchema,
    message: z.string(),
    opened_at: timeSchema,
    updated_at: timeSchema,
    files: z.int(),
    held: z.int().describe("Files that still await a decision"),
    last_run_id: z.string().optional(),
    last_file: z.string().optional(),
    acknowledged: signatureSchema.extend({ at: timeSchema }).optional().describe("The latest acknowledgement"),
    /** When a later file no longer had this finding. */
    recovered_at: timeSchema.optional(),
    resolved_at: timeSchema.optional(),
    resolution: z.string().optional(),
  })
  .meta({ id: "Alert" });

export const datasetStatusSchema = z
  .object({
    dataset: z.string(),
    score: scoreSchema,
    dimensions: z.record(z.string(), scoreSchema),
    freshness: z.enum(["fresh", "delayed", "stale", "unknown"]),
    /** Set while a delivery is overdue. */
    late_since: timeSchema.optional(),
    last_run: runSummarySchema,
    /** The latest runs, oldest first. */
    trend: z.array(z.object({ run_id: z.string(), at: timeSchema, score: scoreSchema, action: actionSchema })),
    owners: z.array(z.string()),
    held: z.int().describe("Files that await a decision"),
    open_alerts: z.int(),
  })
  .meta({ id: "DatasetStatus" });

export const statusSchema = z.object({
  /** Null if there is no dataset. */
  score: scoreSchema.nullable().describe("Over the latest run of every dataset, whatever the page"),
  dimensions: z.record(z.string(), scoreSchema),
  dataset_count: z.int(),
  held: z.int().describe("Files that await a decision"),
  open_alerts: z.int(),
  waiting: z.int().describe("Files whose check has begun and stopped short of its end, as for a missing sidecar"),
  stopped: z.string().optional().describe("Why no file is being checked"),
  ...pageSchema(datasetStatusSchema).shape,
});

export const suppressionSchema = z
  .object({
    /** A result's id, or a monitor's name for all its columns. */
    monitor: z.string(),
    /** The first and the last day, both included. They are compared with a run's `at`. */
    from: z.iso.date(),
    until: z.iso.date().optional(),
    ...signatureSchema.shape,
  })
  .meta({ id: "Suppression" });

export const storedRuleSchema = z
  .object({
    dataset: z.string(),
    rule: z.looseObject({ rule_id: z.string() }),
    updated_at: timeSchema,
    ...signatureSchema.shape,
  })
  .meta({ id: "StoredRule" });
