/** Companions are the other files that rules need: reference data, and sidecars with control figures. */

import { posix } from "node:path";
import type { DataFile, Relation } from "../../formats/types.ts";
import type { Contract, FormatOptions, Rule } from "../../model/contract.ts";
import { Unevaluable } from "../../sql/errors.ts";
import { escapeRegex } from "../../util/text.ts";
import type { Control, Reference } from "../types.ts";
import type { Sidecar } from "./sidecar.ts";

/** Where to find a companion, and how many milliseconds to wait for it. */
export type Companion = { id: string; grace: number } /** With `isPaired`, the file of the same date is wanted. */ & (
  | { kind: "dataset"; dataset: string; isPaired: boolean }
  | { kind: "reference" | "sidecar"; key: string }
);

/** What was fetched, by `Companion.id`: its files or, for a sidecar that is not there, the key it was expected at. */
export type CompanionFiles = Record<string, DataFile[] | { missingKey: string }>;

/** A reference's rows, a sidecar's figures, or why the file cannot be read. */
export interface LoadedCompanion extends Partial<Sidecar> {
  relation?: Relation;
  problem?: string;
  missingKey?: string;
}

/** By `Companion.id`. */
export type Companions = Map<string, LoadedCompanion>;

/**
 * The part of a rule's argument that names a companion. It is recognised by its keys, so that the gate need not load
 * the catalog. The keys of `schema_match` are column names, and could be anything.
 */
function targetOf({ check, argument }: Rule): Partial<Control & Reference> {
  return check !== "schema_match" && typeof argument === "object" && argument ? argument : {};
}

/** The `Companion.id` of the file that a rule needs, if it needs one. */
export function companionId(rule: Rule): string | undefined {
  const { sidecar, reference, dataset } = targetOf(rule);
  if (sidecar) return `sidecar ${sidecar}`;
  if (reference) return `reference ${reference}`;
  return dataset && `dataset ${dataset}`;
}

export const isSidecarId = (id: string): boolean => id.startsWith("sidecar ");

/** A sidecar lies beside the file, or beside the folder of a delivery in parts. */
function sidecarKey(template: string, key: string): string {
  const name = posix.basename(key);
  const stem = key.endsWith("/") ? name : posix.parse(name.replace(/\.(gz|zst)$/i, "")).name;
  const filled = template.replace(/\{(stem|name)\}/g, (_, part) => (part === "stem" ? stem : name));
  return posix.join(posix.dirname(key), filled);
}

/** The other files that these rules need in order to judge `key`, each with the longest grace that a rule gives it. */
export function companionsOf(rules: Rule[], key: string): Companion[] {
  const companions = new Map<string, Companion>();
  for (const rule of rules) {
    const id = companionId(rule);
    if (!id) continue;
    const { sidecar, reference, dataset = "", grace: own = 0 } = targetOf(rule);
    const grace = Math.max(own, companions.get(id)?.grace ?? 0);
    if (sidecar) companions.set(id, { id, grace, kind: "sidecar", key: sidecarKey(sidecar, key) });
    else if (reference) companions.set(id, { id, grace, kind: "reference", key: reference });
    else {
      const isPaired = rules.some((one) => one.check === "difference_from_dataset" && companionId(one) === id);
      companions.set(id, { id, grace, kind: "dataset", dataset, isPaired });
    }
  }
  return [...companions.values()];
}

/**
 * The contract for past files, whose counterparts in other datasets may be gone. A rule that needs one is still a
 * finding, but it holds no file, which would hide every other finding and keep the file out of the baseline.
 */
export function forPastFiles(contract: Contract): Contract {
  const soften = (rule: Rule): Rule =>
    targetOf(rule).dataset && rule.severity !== "LOW" ? { ...rule, severity: "MEDIUM" } : rule;
  return { ...contract, rules: contract.rules.map(soften) };
}

/** Whether `key` is named like a sidecar of these rules, and so is not data. */
export function isSidecar(rules: Rule[], key: string): boolean {
  return rules.some((rule) => {
    const template = targetOf(rule).sidecar?.replace(/^(\.\.?\/)+/, "");
    const name = template
      ?.split(/\{\w+\}/)
      .map(escapeRegex)
      .join("[^/]+");
    return name !== undefined && new RegExp(`(?:^|/)${name}$`).test(key);
  });
}

/** The format of a reference file: the one that a rule gives, or else the contract's way of writing values. */
export function referenceFormat(id: string | undefined, { rules, format }: Contract): FormatOptions {
  const stated = rules.find((rule) => companionId(rule) === id && targetOf(rule).format);
  const { encoding, decimal, thousands, negative, date_format } = format;
  return (stated && targetOf(stated).format) ?? { encoding, decimal, thousands, negative, date_format };
}

/** The loaded file that a rule needs. Throws `Unevaluable` if it is missing or cannot be read. */
export function companionFor(rule: Rule, companions: Companions): LoadedCompanion {
  const id = companionId(rule) ?? "";
  const companion = companions.get(id);
  if (!companion) throw new Unevaluable(`${id} ${targetOf(rule).dataset ? "has no passed file" : "has not arrived"}`);
  if (companion.missingKey) throw new Unevaluable(`sidecar ${posix.basename(companion.missingKey)} has not arrived`);
  if (companion.problem) {
    const hint = companion.problem.includes("format.") ? " (its format goes in the rule's check_against_value)" : "";
    throw new Unevaluable(`${id} cannot be read. ${companion.problem}${hint}`);
  }
  return companion;
}
