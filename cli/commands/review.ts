import type { ApiClient } from "../../shared/api/client.ts";
import { awaitOutcomes } from "../../shared/api/outcomes.ts";
import type { Alert, BulkOutcome, Review, RunDecision } from "../../shared/model/records.ts";
import { counted } from "../../shared/util/numbers.ts";
import { describeOutcome, RULE_MUST_CHANGE, tookEffect } from "../../shared/verdict/review-wording.ts";
import { UsageError } from "../errors.ts";
import { printable } from "../output/terminal.ts";
import { callApi, type ReviewOptions } from "../targets/call-api.ts";

interface DecisionOptions extends ReviewOptions {
  alert?: string;
  only?: string[];
  asOf?: string;
  asNormal?: boolean;
}

/** Says which of the files the decision did not have its effect on, and why. */
const describeExceptions = (reviews: Review[]): string[] =>
  reviews
    .filter((review) => !tookEffect(review))
    .map(({ file, outcome = "pending", refusal }) => {
      const detail = outcome === "pending" ? "weir reviews will show the outcome." : refusal;
      return printable(`${file}: ${describeOutcome(outcome)}. ${detail ?? ""}`.trim());
    });

function decideOnRun(
  runId: string,
  options: DecisionOptions,
  decision: RunDecision,
  pastTense: string,
): Promise<number> {
  async function call(api: ApiClient) {
    const reply = await api.reviewRun(runId, decision, options.reason, { checked_at: options.asOf });
    if (!reply.queued) return reply;
    const [review] = await awaitOutcomes(
      api,
      reply.run.reviews.filter(({ id }) => id === reply.review_id),
    );
    return { ...reply, queued: review?.outcome === "pending", run: await api.run(runId) };
  }
  return callApi(options, call, ({ run, review_id }) => {
    const exceptions = describeExceptions(run.reviews.filter(({ id }) => id === review_id));
    if (exceptions.length > 0) return exceptions;
    const done = printable(`${pastTense} ${run.file}: now ${run.state}, ${run.action}, score ${run.score}`);
    return options.asNormal && run.broke_rule ? [done, RULE_MUST_CHANGE] : [done];
  });
}

function decideOnAlert(
  alertId: string,
  options: DecisionOptions,
  decision: RunDecision,
  pastTense: string,
): Promise<number> {
  let brokeRule = false;
  async function call(api: ApiClient): Promise<BulkOutcome> {
    const shown = { runs: options.only, checked_at: options.asOf };
    const reply = await api.reviewAlert(alertId, decision, options.reason, shown);
    const reviews = await awaitOutcomes(api, reply.reviews);
    if (options.asNormal) brokeRule = (await api.alertRuns(alertId)).items.some((run) => run.broke_rule);
    if (reviews.length === 0) return reply;
    const files = reviews.filter(({ outcome }) => outcome !== "refused").length;
    return { files, queued: reviews.some(({ outcome }) => outcome === "pending"), reviews };
  }
  return callApi(options, call, ({ files, reviews }) => [
    reviews.length > 0
      ? `${pastTense} ${counted(reviews.filter(tookEffect).length, "file")}`
      : `Queued the decision on ${counted(files, "file")}. weir reviews will show the outcomes.`,
    ...describeExceptions(reviews),
    ...(brokeRule ? [RULE_MUST_CHANGE] : []),
  ]);
}

/** Applies a decision to one run, or to the files that an alert holds. */
function decide(
  runId: string | undefined,
  options: DecisionOptions,
  decision: RunDecision,
  pastTense: string,
): Promise<number> {
  const { alert, only } = options;
  if (only && alert === undefined) throw new UsageError("--only chooses among the files of --alert ALERT_ID");
  if (runId !== undefined && alert === undefined) return decideOnRun(runId, options, decision, pastTense);
  if (runId === undefined && alert !== undefined) return decideOnAlert(alert, options, decision, pastTense);
  throw new UsageError("Give either a RUN_ID or --alert ALERT_ID");
}

export const release = ([runId]: string[], options: DecisionOptions): Promise<number> =>
  decide(runId, options, { type: "release", as_normal: options.asNormal ?? false }, "Released");

export const reject = ([runId]: string[], options: DecisionOptions): Promise<number> =>
  decide(runId, options, { type: "reject" }, "Rejected");

export const recheck = ([runId]: string[], options: DecisionOptions): Promise<number> =>
  decide(runId, options, { type: "recheck" }, "Rechecked");

export const pass = ([runId, finding = ""]: string[], options: ReviewOptions): Promise<number> =>
  decide(runId, options, { type: "pass_finding", finding }, `Passed ${finding} of`);

const describeAlert = (alert: Alert): string[] => [
  printable(`Alert ${alert.alert_id} on ${alert.dataset} is ${alert.state}`),
];

export const acknowledge = ([alertId = ""]: string[], options: ReviewOptions): Promise<number> =>
  callApi(options, (api) => api.acknowledge(alertId, options.reason), describeAlert);

export const resolve = ([alertId = ""]: string[], options: ReviewOptions): Promise<number> =>
  callApi(options, (api) => api.resolve(alertId, options.reason), describeAlert);

export function suppress(
  [dataset = "", monitor = ""]: string[],
  options: ReviewOptions & { from?: string; until?: string },
): Promise<number> {
  const { from, until, reason } = options;
  const period = `from ${from ?? "the latest file's date"}${until ? ` until ${until}` : ""}`;
  return callApi(
    options,
    (api) => api.suppress(dataset, { monitor, from, until }, reason),
    () => [printable(`Suppressed ${monitor} on ${dataset} ${period}`)],
  );
}

export function activate(
  [dataset = "", monitor = ""]: string[],
  options: ReviewOptions & { from?: string; until?: string },
): Promise<number> {
  const { from, until, reason } = options;
  if (until && !from) throw new UsageError("Name one period by its --from, and by its --until if it has one");
  return callApi(
    options,
    (api) => api.activate(dataset, monitor, reason, from === undefined ? undefined : { from, until }),
    () => [printable(`Activated ${monitor} on ${dataset}${from ? ` for the period from ${from}` : ""}`)],
  );
}

export const redrive = (_: string[], options: ReviewOptions): Promise<number> =>
  callApi(
    options,
    (api) => api.redrive(options.reason),
    ({ files }) => [files === 0 ? "No file needs a retry" : `Sent ${counted(files, "file")} to be checked again`],
  );

export const purge = ([key = ""]: string[], options: ReviewOptions): Promise<number> =>
  callApi(
    options,
    (api) => api.purge(key, options.reason),
    ({ runs, queued }) => [
      printable(
        `${queued ? "Purging" : "Purged"} ${counted(runs, "run")} of ${key}. The landed file itself is untouched.`,
      ),
      ...(queued ? ["So much is erased from the queue. An alert will say if that fails."] : []),
    ],
  );
