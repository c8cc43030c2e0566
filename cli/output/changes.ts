import { wouldBeHeld } from "../../shared/model/run.ts";
import type { Change, Treatment } from "../../shared/offline/compare-contracts.ts";
import { counted, formatCount } from "../../shared/util/numbers.ts";
import { withoutValues } from "../../shared/verdict/without-values.ts";
import { BRIEF, describeFindings } from "./runs.ts";
import { actionColor, paint } from "./terminal.ts";

/** The output of `replay --against`. It ends up in the logs of pull requests, so it holds no cell values. */
export function describeChanges(changes: Change[], total: number): string[] {
  if (changes.length === 0) return [`${counted(total, "file")}: no action differs`];
  const blocked = changes.filter(({ newly_blocked }) => newly_blocked).length;
  return [
    ...changes.flatMap(describeChange),
    "",
    `${counted(total, "file")}: ${formatCount(changes.length)} changed, ${formatCount(blocked)} newly blocked`,
  ];
}

function describeChange({ file, old, new: current, run }: Change): string[] {
  const isCured = old?.cause && old.cause !== current?.cause;
  const was = isCured ? `  ${paint("dim", `was ${old.cause}`)}` : "";
  return [
    `${describeTreatment(old)} -> ${describeTreatment(current)}  ${paint("bold", file)}${was}`,
    ...describeFindings(run?.results.map(withoutValues) ?? [], BRIEF),
  ];
}

function describeTreatment(treatment: Treatment | null): string {
  if (!treatment) return "no run";
  return paint(actionColor(treatment.action), treatment.action) + (wouldBeHeld(treatment) ? " (observed)" : "");
}
