/** Says where the gate would put a key, and why. Every answer comes from the gate's own code; only the words are here. */

import { classify } from "../gate/deliveries/classify.ts";
import { candidatesIn, prefixOf, type StageScope } from "../gate/deliveries/placement.ts";
import { deliveryKey, placingKey } from "../gate/parts/jobs.ts";
import { declaredMarker, isManifest, type Part, partOf, quietPeriodOf } from "../gate/parts/part.ts";
import { DEFAULT_SETTINGS, type GateSettings } from "../gate/settings.ts";
import type { Contract, Placement } from "../model/contract.ts";
import { claimDepth, excludesKey, nameOfContract, nearlyClaims } from "../object-keys/contract-match.ts";
import { SUCCESS_MARKER } from "../object-keys/file-names.ts";
import { dateByPattern } from "../object-keys/key-date.ts";
import { type Candidate, firstPlacement } from "../object-keys/placement.ts";
import { tableOfLog } from "../object-keys/table-formats.ts";
import { counted } from "../util/numbers.ts";
import { MINUTE } from "../util/time.ts";

type Kind = ReturnType<typeof classify>;
type Scope = StageScope & { settings: Partial<Pick<GateSettings, "unclaimed">> };

interface Answer {
  value: string | null;
  why: string[];
}

/** An object that gets no verdict of its own has only a `kind`. */
export interface Explanation {
  key: string;
  kind: Answer;
  dataset?: Answer;
  date?: Answer;
  contract?: Answer;
  delivery?: Answer;
  /** Set if two contracts claim the key equally. */
  problem?: string;
}

export function explainKey(scope: Scope, key: string): Explanation {
  const value = classify(scope, key);
  const kind = { value, why: [whyKind(scope, key, value)] };
  if (value !== "data" && value !== "part") return { key, kind };

  const info = value === "part" ? partOf(scope, key) : undefined;
  const part = info && { key, etag: "", size: 0, lastModified: "", ...info };
  // Most jobs put their marker at the table's root, and their partitions then name no dataset.
  const marker = part && { ...part, key: part.table + SUCCESS_MARKER };
  const placeAs = part ? placingKey(scope, { parts: [part], marker }) : key;
  const { candidates, problem } = candidatesIn(scope, placeAs);
  const placement = firstPlacement(candidates);
  const dataset = explainDataset(placement, candidates);
  if (part) dataset.why.push(...whyAlone(scope, part, placement));
  return {
    key,
    kind,
    dataset,
    date: explainDate(placement, placeAs),
    contract: problem
      ? { value: null, why: [problem, "The file is held."] }
      : explainContract(scope, placeAs, placement),
    delivery: part ? explainDelivery(part) : { value: key, why: ["It is judged by itself, as soon as it lands."] },
    problem,
  };
}

function whyKind(scope: Scope, key: string, kind: Kind): string {
  const { settings } = scope;
  switch (kind) {
    case "ignored":
      if (!settings.prefixes.some((prefix) => key.startsWith(prefix))) {
        return `It is outside the stage's prefix, ${settings.prefixes.join(" or ")}.`;
      }
      if (classify({ ...scope, settings: { ...settings, ignore: [] } }, key) !== "ignored") {
        return "The stage's ignore setting matches it.";
      }
      return "It stands for a folder, or its name or a folder's starts with _ or a dot.";
    case "temporary":
      return "Its name is that of an unfinished upload. Weir waits for the final name.";
    case "pass through":
      return "The stage's passThrough setting matches it, so it is published unread.";
    case "table log":
      return `It is in the log of a table in ${tableOfLog(key)?.format} format. Such a table is reported, and not published.`;
    case "marker":
      if (!isManifest(key)) return "Its name says that it completes the part files in its folder and below.";
      return "It is named as a manifest of parts. If it lists none and has none beside it, it may be judged as data.";
    case "sidecar":
      return "A rule names such files as its sidecar. It is read with the file that it describes.";
    case "not data":
      return "Its extension is not that of a table, and no contract claims it.";
    case "part": {
      const producer = partOf(scope, key)?.producer;
      if (producer === "declared") return "Its name matches delivery.parts in its contract.";
      return `It is named as ${producer} names the parts of a job's output.`;
    }
    case "data":
      return "It is not named like a part, a marker or a sidecar.";
  }
}

function explainDataset({ dataset, contract }: Placement, candidates: Candidate[]): Answer {
  if (contract.dataset === dataset) return { value: dataset, why: ["The contract names it."] };
  const names = candidates.map(({ placement }) => placement.dataset);
  const [longer, shorter] = [names.slice(0, names.indexOf(dataset)), names.slice(names.indexOf(dataset) + 1)];
  const why = ["That is the key without its extension, dates, counters and random ids."];
  if (longer.length > 0) why.push(`Its suffix marks a resend. One that comes with every delivery starts ${longer[0]}.`);
  if (shorter.length > 0) why.push(`If ${shorter.join(" or ")} has had runs, it joins that until its suffix recurs.`);
  return { value: dataset, why };
}

function whyAlone(scope: Scope, part: Part, { dataset }: Placement): string[] {
  const alone = firstPlacement(candidatesIn(scope, placingKey(scope, { parts: [part] })).candidates).dataset;
  if (alone === dataset) return [];
  return [`It is ${alone} if the job writes only this partition, and no marker above it.`];
}

function explainDate({ datedAt, contract }: Placement, key: string): Answer {
  const { keyDate } = contract;
  const fits = keyDate !== undefined && dateByPattern(key, keyDate) !== undefined;
  if (datedAt && fits) return { value: datedAt, why: ["It is read from the key with the contract's key_date."] };
  const misfit = keyDate ? ["The contract's key_date does not fit the key."] : [];
  const why = datedAt
    ? "It is read from the key, year first."
    : "The key has no date that is written year first, so the time of arrival counts.";
  return { value: datedAt ?? null, why: [...misfit, why] };
}

function explainContract({ settings, contracts }: Scope, key: string, placement: Placement): Answer {
  const { contract, contractName } = placement;
  const prefix = prefixOf(settings, key);
  const others = contracts.filter(({ source }) => source !== contract.source);
  const passedOver = others.flatMap((other) => whyPassedOver(other, key, prefix));
  if (contractName === null) {
    const outcome = settings.unclaimed === "hold" ? "the stage holds such files" : "only the monitors judge it";
    return { value: null, why: [`No contract claims it, and ${outcome}.`, ...passedOver] };
  }
  const rules = `It gets ${counted(contract.rules.length, "rule")}.`;
  return { value: contractName, why: [`${whyClaimed(contract, key, prefix)} ${rules}`, ...passedOver] };
}

function whyClaimed(contract: Contract, key: string, prefix: string): string {
  const { source, match } = contract;
  if (source === undefined) return "Its rules give this dataset as their table_name.";
  const depth = claimDepth(contract, key, prefix);
  if (depth === 0) return `${source} claims the key without its suffix.`;
  const glob = match.find((each) => claimDepth({ ...contract, match: [each] }, key, prefix) === depth);
  if (glob !== undefined) return `${source} matches ${glob}.`;
  return `${source} has no match, and claims keys by its name, ${nameOfContract(contract)}.`;
}

function whyPassedOver(contract: Contract, key: string, prefix: string): string[] {
  const { source, match } = contract;
  if (claimDepth(contract, key, prefix) > 0) return [`${source} claims it too, but less exactly.`];
  const included = { ...contract, match: match.filter((glob) => !glob.startsWith("!")) };
  if (excludesKey(contract, key, prefix) && claimDepth(included, key, prefix) > 0) return [`${source} excludes it.`];
  if (!nearlyClaims(contract, key, prefix)) return [];
  return [`${source} misses only by the extension or a separator, and applies once it has judged this dataset.`];
}

function explainDelivery(part: Part): Answer {
  const declared = declaredMarker(part);
  const quiet = `after ${counted(quietPeriodOf(DEFAULT_SETTINGS, part) / MINUTE, "minute")} with no new part`;
  const usual = [SUCCESS_MARKER, ...(part.manifest ? [part.manifest] : [])].join(" or ");
  const when = declared ? `when ${declared} lands` : part.complete ? quiet : `when ${usual} lands, or ${quiet}`;
  return {
    value: deliveryKey([part]),
    why: [`It is judged with the job's other parts under ${part.table || "the bucket's root"}, ${when}.`],
  };
}
