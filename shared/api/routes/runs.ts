import * as z from "zod";
import { RUN_STATES, type RunDecision } from "../../model/records.ts";
import { metricPointSchema, pageSchema, reviewSchema, runSummarySchema } from "../../model/schemas/records.ts";
import { redrive } from "../../review/bulk-decisions.ts";
import { reviewRun } from "../../review/decisions.ts";
import { readFailedRows } from "../../review/failed-rows.ts";
import { purge } from "../../review/purge.ts";
import { getRun, listReviews, listRuns, metricHistory } from "../../review/queries.ts";
import { type Endpoint, read, write } from "../endpoint.ts";
import { action, decisionBody, filter, listing, name, reasonBody, releaseBody } from "../parameters.ts";
import { runReply } from "../replies.ts";
import { fitPage, fitRun } from "../size.ts";

function decision<Input extends z.ZodObject & z.ZodType<{ reason: string; checked_at?: string }>>(
  verb: string,
  summary: string,
  input: Input,
  decide: (input: z.output<Input>) => RunDecision,
): Endpoint {
  return write({
    path: `/monitors/runs/{id}/${verb}`,
    access: "run",
    summary,
    input,
    reply: z.object({ queued: z.boolean().describe("Still being carried out"), run: runReply, review_id: z.string() }),
    async handle({ gate, input, id, by }) {
      const { reason, checked_at } = input;
      const { run, ...rest } = await reviewRun(gate, id, decide(input), { by, reason }, { checked_at });
      return { ...rest, run: fitRun(run) };
    },
  });
}

export const runEndpoints: Endpoint[] = [
  read({
    path: "/monitors/runs",
    access: "listing",
    summary: "List runs, newest first",
    input: filter({
      ...listing,
      action,
      state: z.enum(RUN_STATES).optional(),
      search: name.optional().describe("Part of the name of the file or its dataset"),
    }),
    reply: pageSchema(runSummarySchema),
    handle: ({ gate, input }) => fitPage(input, (request) => listRuns(gate, request)),
  }),
  read({
    path: "/monitors/runs/{id}",
    access: "run",
    summary: "Get one run, with its results, column profile and reviews",
    input: z.strictObject({ cursor: z.string().regex(/^\d+$/, "must be a `results_next`").optional() }),
    reply: runReply,
    handle: async ({ gate, input, id }) => fitRun(await getRun(gate, id), Number(input.cursor ?? 0)),
  }),
  read({
    path: "/monitors/runs/{id}/failed-rows",
    access: "run",
    summary: "Download a run's failed rows as CSV, a part at a time",
    input: z.strictObject({ cursor: z.string().regex(/^\d+:/, "must be the `next` of an earlier part").optional() }),
    reply: z.object({ base64: z.string(), next: z.string().nullable() }),
    handle: ({ gate, input, id }) => readFailedRows(gate, id, input.cursor),
  }),
  read({
    path: "/monitors/history",
    access: "dataset",
    summary: "List one metric's values and expected ranges, newest first",
    input: filter({ ...listing, dataset: name, id: name.describe("A result's id, such as null_ratio:amount") }),
    reply: pageSchema(metricPointSchema),
    handle: ({ gate, input: { id, ...request } }) => metricHistory(gate, id, request),
  }),
  read({
    path: "/reviews",
    access: "listing",
    summary: "List the audit trail, newest first",
    input: filter(listing),
    reply: pageSchema(reviewSchema),
    handle: ({ gate, input }) => fitPage(input, (request) => listReviews(gate, request)),
  }),
  decision("release", "Publish a held file", releaseBody, ({ as_normal }) => ({ type: "release", as_normal })),
  decision("reject", "Keep a held file out for good", decisionBody, () => ({ type: "reject" })),
  decision("recheck", "Judge a held file again", decisionBody, () => ({ type: "recheck" })),
  decision("pass", "Pass one breaking finding", decisionBody.extend({ finding: name }), ({ finding }) => ({
    type: "pass_finding",
    finding,
  })),
  write({
    path: "/redrive",
    access: "all-datasets",
    summary: "Retry the files whose check failed for good",
    input: reasonBody,
    reply: z.object({ files: z.int() }),
    handle: ({ gate, input: { reason }, by }) => redrive(gate, { by, reason }),
  }),
  write({
    path: "/purge",
    access: "all-datasets",
    summary: "Erase every copy, sample and report of a file",
    input: reasonBody.extend({ key: name }),
    reply: z.object({ runs: z.int(), queued: z.literal(true).optional().describe("Still being carried out") }),
    handle: ({ gate, input: { key, reason }, by }) => purge(gate, key, { by, reason }),
  }),
];
