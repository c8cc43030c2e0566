import { parseContract } from "../../contract/parse.ts";
import { foldName } from "../../formats/names.ts";
import type { DataFile } from "../../formats/types.ts";
import type { Contract } from "../../model/contract.ts";
import { DEFAULT_CONTRACT } from "../../model/contract.ts";
import { isFailure } from "../../model/result.ts";
import { ContractError } from "../../util/errors.ts";
import { type ColumnDraft, type ContractDraft, toPlainContract } from "../write.ts";
import { type ColumnObservation, measureOnce, observeColumns } from "./observe.ts";
import { proposeColumn } from "./propose.ts";

/** For each check, the column keys to remove from the draft if a sample file fails it. */
const KEYS_OF_CHECK: Record<string, (keyof ColumnDraft)[]> = {
  is_not_null: ["required"],
  is_type: ["type", "date_format"],
  is_unique: ["unique"],
  valid_email: ["format"],
  valid_uuid: ["format"],
  valid_url: ["format"],
  value_in_list: ["values"],
  value_in_range: ["min"],
};

/** A file, or the parts of one folder. It is read twice, and need be on this disk only meanwhile. */
export interface Sample {
  /** What an error calls it. */
  address: string;
  withFiles<Value>(work: (files: DataFile[]) => Promise<Value>): Promise<Value>;
}

/**
 * Drafts a contract that these deliveries pass.
 * @throws ContractError if one cannot be read.
 */
export async function draftContract(deliveries: Sample[], format: Contract["format"] = {}): Promise<ContractDraft> {
  const { observationsByName, fileCount } = await observeAll(deliveries, { ...DEFAULT_CONTRACT, format });
  const columns = new Map(
    [...observationsByName].map(([name, observations], index) => [
      name,
      proposeColumn(name, observations, fileCount, index === 0),
    ]),
  );
  // A declared column is reported when it is missing. So one that some files lack is declared only if it needs masking.
  for (const [name, observations] of observationsByName) {
    if (observations.length < fileCount && !columns.get(name)?.pii) columns.delete(name);
  }
  const writtenFormat = { ...format, widths: format.widths && new Map(format.widths) };
  const draft = { format: Object.keys(format).length > 0 ? writtenFormat : undefined, columns };
  await removeFailingKeys(draft, deliveries);
  return draft;
}

/** Checks the deliveries against the draft, and removes each proposal that one of them fails. */
async function removeFailingKeys(draft: ContractDraft, deliveries: Sample[]): Promise<void> {
  const contract = parseContract(toPlainContract(draft));
  const rules = new Map(contract.rules.map((rule) => [rule.id, rule]));
  for (const sample of deliveries) {
    const { results } = await sample.withFiles((files) => measureOnce(files, contract));
    for (const failure of results.filter(isFailure)) {
      const rule = rules.get(failure.id);
      if (!rule) continue;
      const column = draft.columns?.get(rule.columns[0] ?? "");
      for (const key of KEYS_OF_CHECK[rule.check] ?? []) delete column?.[key];
    }
  }
}

/**
 * Groups every file's observations by column, under the column's first spelling. A file with no columns, such as an
 * empty JSON array, is not counted.
 */
async function observeAll(
  deliveries: Sample[],
  contract: Contract,
): Promise<{ observationsByName: Map<string, ColumnObservation[]>; fileCount: number }> {
  let fileCount = 0;
  const byName = new Map<string, ColumnObservation[]>();
  const spellings = new Map<string, string>();
  for (const sample of deliveries) {
    const observations = await sample.withFiles(async (files) => {
      const measurement = await measureOnce(files, contract);
      const readFailure = measurement.results.find((result) => isFailure(result) && result.severity === "CRITICAL");
      if (readFailure) throw new ContractError(`${sample.address}: ${readFailure.message}`);
      return observeColumns(files, contract, measurement);
    });
    if (observations.length > 0) fileCount++;
    const own = new Set(observations.map(({ name }) => name));
    for (const observation of observations) {
      const earlier = spellings.get(foldName(observation.name));
      const name = earlier === undefined || own.has(earlier) ? observation.name : earlier;
      spellings.set(foldName(name), name);
      const all = byName.get(name) ?? [];
      all.push(observation);
      byName.set(name, all);
    }
  }
  return { observationsByName: byName, fileCount };
}
