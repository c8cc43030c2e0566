import { ACTIONS, type Action } from "../../shared/model/actions.ts";
import type { Cell } from "../../shared/model/profile.ts";
import type { Result } from "../../shared/model/result.ts";
import { findings, isFailure } from "../../shared/model/result.ts";
import { type Run, wouldBeHeld } from "../../shared/model/run.ts";
import { counted } from "../../shared/util/numbers.ts";
import { type Coverage, describeChecks, describeContract, describeCoverage } from "../../shared/verdict/coverage.ts";
import { actionColor, paint, printable } from "./terminal.ts";

const SAMPLE_WIDTH = 140;

export const shortTime = (iso: string): string => iso.slice(0, 16).replace("T", " ");

/** How many findings to show for a run, and how many sample rows for each finding. */
interface Detail {
  findings: number;
  samples: number;
}

const FULL: Detail = { findings: 20, samples: 3 };
export const BRIEF: Detail = { findings: 3, samples: 0 };

/** Describes a run in lines: its action and size, then its findings. */
export function describeRun(run: Run, detail: Detail = FULL): string[] {
  const facts = [run.row_count === null ? "not read" : counted(run.row_count, "row")];
  if (run.skipped_lines) facts.push(`${counted(run.skipped_lines, "line")} skipped`);
  if (run.set_aside_rows) facts.push(`${counted(run.set_aside_rows, "row")} set aside`);
  facts.push(`score ${run.score}`);
  if (run.backfill) facts.push("backfill");
  if (wouldBeHeld(run)) facts.push("observe mode, so not held");

  const coverage = describeCoverage(run);
  const action = paint(actionColor(run.action), run.action.padEnd(5));
  const lines = [`${action}  ${paint("bold", run.file)}  ${paint("dim", facts.join(", "))}`];
  if (coverage) lines.push(`       ${paint("dim", coverage)}`);
  return [...lines, ...describeFindings(run.results, detail)];
}

export function describeFindings(results: Result[], detail: Detail): string[] {
  const all = findings(results);
  const shown = all.slice(0, detail.findings);
  const lines = shown.flatMap((finding) => describeFinding(finding, results, detail));
  if (all.length > shown.length) lines.push(`  and ${counted(all.length - shown.length, "more finding")}`);
  return lines;
}

function describeFinding(finding: Result, results: Result[], detail: Detail): string[] {
  const effects = results.filter((result) => result.caused_by === finding.id && isFailure(result)).length;
  const tail = `[${finding.id}${effects > 0 ? `, explains ${effects} more` : ""}]`;
  const samples = (finding.samples ?? []).slice(0, detail.samples).map((sample) => {
    const text = describeSample(sample);
    return `            ${paint("dim", text.length > SAMPLE_WIDTH ? `${text.slice(0, SAMPLE_WIDTH)}…` : text)}`;
  });
  return [`  ${finding.severity.padEnd(8)}  ${printable(finding.message)} ${paint("dim", tail)}`, ...new Set(samples)];
}

/** `line 7  id=6  amount=-5` */
function describeSample({ weir_line: line, weir_part: part, ...cells }: Record<string, Cell>): string {
  const place = line ? [`line ${line}${part ? ` of ${printable(String(part))}` : ""}`] : [];
  return [...place, ...Object.entries(cells).map(([column, cell]) => `${column}=${JSON.stringify(cell)}`)].join("  ");
}

/** `12 passing, 1 breaking, 30 learning` */
export function describeStates(results: Result[]): string {
  const counts = new Map<string, number>();
  for (const { state } of results) counts.set(state, (counts.get(state) ?? 0) + 1);
  return [...counts].map(([state, count]) => `${count} ${state}`).join(", ");
}

/** What a summary needs of each run in a series. */
export type Outcome = Pick<Run, "action"> & Coverage;

export const outcomeOf = ({ action, contract, checks }: Run): Outcome => ({ action, contract, checks });

/** Summarizes a series of runs: the count of each action, the contracts used, and the checks on the last file. */
export function describeSeries(outcomes: Outcome[]): string[] {
  const contracts = [...new Set(outcomes.map(describeContract))].filter(Boolean).join(", ");
  const checks = describeChecks(outcomes.at(-1) ?? {});
  const coverage = [contracts, checks && `on the last file ${checks}`].filter(Boolean).join("; ");
  return [describeActions(outcomes.map(({ action }) => action)), ...(coverage ? [paint("dim", coverage)] : [])];
}

/** `305 files: 290 PASS, 12 WARN, 3 BLOCK` */
export function describeActions(actions: Action[]): string {
  const parts = ACTIONS.flatMap((action) => {
    const count = actions.filter((each) => each === action).length;
    return count > 0 ? [paint(actionColor(action), `${count} ${action}`)] : [];
  });
  return [counted(actions.length, "file"), parts.join(", ")].filter(Boolean).join(": ");
}
