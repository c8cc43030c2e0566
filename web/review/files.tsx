import type { VNode } from "preact";
import { allItems } from "../../shared/api/client.ts";
import { awaitOutcomes } from "../../shared/api/outcomes.ts";
import { alerts } from "../../shared/model/actions.ts";
import {
  type Alert,
  MAX_DECISIONS_IN_REQUEST,
  type Review,
  type RunDecision,
  type RunSummary,
} from "../../shared/model/records.ts";
import { counted } from "../../shared/util/numbers.ts";
import { describeOutcomes, RULE_MUST_CHANGE } from "../../shared/verdict/review-wording.ts";
import { api, useLoaded } from "../lib/api.ts";
import { Headline } from "../parts/run-table.tsx";
import { Checkbox, type Proposal, Propose, showToast } from "./dialog.tsx";

type Decide = (decision: RunDecision, reason: string) => Promise<string>;

function asNormalEffect(runs: RunSummary[]): string {
  if (runs.some(({ broke_rule }) => broke_rule)) return `Teaches the monitors only. ${RULE_MUST_CHANGE}`;
  return "Teaches the monitors that files like this are normal. Rules stay as they are.";
}

/** Says what came of a decision, and again when the part that was queued is done. */
function announce(reviews: Review[]): string {
  const describe = (all: Review[]): string =>
    `${describeOutcomes(all)}. ${all.find(({ refusal }) => refusal)?.refusal ?? ""}`.trim();
  if (reviews.some(({ outcome }) => outcome === "pending")) {
    awaitOutcomes(api, reviews).then(
      (settled) => showToast(describe(settled)),
      () => showToast("The decision is queued. Activity will show what came of it."),
    );
  }
  return describe(reviews);
}

const FileList = ({ runs }: { runs: RunSummary[] }): VNode => (
  <ul class="files" aria-label="Files">
    {runs.map((run) => (
      <li key={run.run_id}>
        {run.file} <Headline run={run} />
      </li>
    ))}
  </ul>
);

interface DecisionProps {
  what: string;
  /** A dialog keeps the runs that it opened with, whatever lands later. */
  runs: RunSummary[];
  decide: Decide;
  small?: boolean;
}

/** The three decisions about one held file, or about the files that an alert holds. */
function decisions({ what, runs, decide }: DecisionProps): Record<"release" | "reject" | "recheck", Proposal> {
  const files = <FileList runs={runs} />;
  return {
    release: {
      verb: "Release",
      title: `Release ${what}`,
      effect: "Publishes exactly the bytes that were judged to the clean bucket, unless a newer version is there.",
      fields: (
        <>
          {files}
          <Checkbox name="as_normal" label="This is the new normal" hint={asNormalEffect(runs)} />
        </>
      ),
      submit: (reason, field) => decide({ type: "release", as_normal: field("as_normal") !== "" }, reason),
    },
    reject: {
      verb: "Reject",
      danger: true,
      title: `Reject ${what}`,
      effect: "What is rejected stays in quarantine and can no longer be released.",
      fields: files,
      submit: (reason) => decide({ type: "reject" }, reason),
    },
    recheck: {
      verb: "Check again",
      title: `Check ${what} again`,
      effect: "Judges the same bytes by today's contract, rules and suppressions, and publishes what now passes.",
      fields: files,
      submit: (reason) => decide({ type: "recheck" }, reason),
    },
  };
}

function DecisionButtons(props: DecisionProps): VNode {
  const { release, reject, recheck } = decisions(props);
  const { small } = props;
  return (
    <>
      {!small && <Propose proposal={recheck} />}
      <Propose proposal={reject} look={small ? "small" : "danger"} />
      <Propose proposal={release} look={small ? "small" : "primary"} />
    </>
  );
}

const acceptAsNormal = (run: RunSummary): Proposal => ({
  verb: "Accept as normal",
  title: `Accept ${run.file} as the new normal`,
  effect: asNormalEffect([run]),
  submit: (reason) =>
    api.reviewRun(run.run_id, { type: "release", as_normal: true }, reason).then(() => "The monitors have learned it."),
});

export function RunActions({ run, small }: { run: RunSummary; small?: boolean }): VNode | null {
  const decide: Decide = async (decision, reason) => {
    const reply = await api.reviewRun(run.run_id, decision, reason, { checked_at: run.checked_at });
    return announce(reply.run.reviews.filter(({ id }) => id === reply.review_id));
  };
  if (run.state === "held") return <DecisionButtons what={run.file} runs={[run]} decide={decide} small={small} />;
  const teachable = ["published", "released", "checked"].includes(run.state) && run.row_count !== null;
  return teachable && alerts(run.action) ? <Propose proposal={acceptAsNormal(run)} /> : null;
}

async function heldRuns({ alert_id, dataset, held }: Alert): Promise<RunSummary[]> {
  if (held === 0) return [];
  const runs = await allItems((cursor) => api.runs({ dataset, state: "held", limit: 500, cursor }));
  // A dialog reports what came of each file, so the rest of a larger alert takes another decision.
  return runs.filter((run) => run.alert_id === alert_id).slice(0, MAX_DECISIONS_IN_REQUEST);
}

export function AlertActions({ alert }: { alert: Alert }): VNode {
  const { alert_id, state, held } = alert;
  const runs = useLoaded(() => heldRuns(alert), [alert_id, held]).data ?? [];
  const decide: Decide = async (decision, reason) => {
    const checked_at = runs
      .map((run) => run.checked_at)
      .sort()
      .at(-1);
    const shown = { runs: runs.map(({ run_id }) => run_id), checked_at };
    return announce((await api.reviewAlert(alert_id, decision, reason, shown)).reviews);
  };
  const acknowledge: Proposal = {
    verb: "Acknowledge",
    title: "Acknowledge this alert",
    effect: "Tells others that you are looking into it. Held files stay held.",
    submit: (reason) => api.acknowledge(alert_id, reason).then(() => "The alert is acknowledged."),
  };
  const resolve: Proposal = {
    verb: "Resolve",
    title: "Resolve this alert",
    effect: "Closes it. If the finding comes back, a new alert opens.",
    submit: (reason) => api.resolve(alert_id, reason).then(() => "The alert is resolved."),
  };
  return (
    <>
      {state === "open" && <Propose proposal={acknowledge} />}
      {runs.length > 0 && <DecisionButtons what={counted(runs.length, "held file")} runs={runs} decide={decide} />}
      {held === 0 && state !== "resolved" && <Propose proposal={resolve} look="primary" />}
    </>
  );
}

export const purge = (key: string): Proposal => ({
  verb: "Purge",
  danger: true,
  title: `Purge ${key}`,
  effect:
    "Erases every copy, sample and report that Weir made of this key, the one in the clean bucket too. This cannot be undone.",
  submit: (reason) =>
    api.purge(key, reason).then(({ runs, queued }) => `${queued ? "Purging" : "Purged"} ${counted(runs, "run")}.`),
});

export const redrive: Proposal = {
  verb: "Retry",
  title: "Retry failed checks",
  effect: "Checks again every file that is held because Weir itself failed on it.",
  submit: (reason) => api.redrive(reason).then(({ files }) => `Checking ${counted(files, "file")} again.`),
};
