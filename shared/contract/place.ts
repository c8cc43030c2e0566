import { parse } from "node:path";
import picomatch from "picomatch";
import { DEFAULT_CONTRACT } from "./defaults.ts";
import { ContractError } from "./error.ts";
import { datasetOfKey, dateOfKey } from "./keys.ts";
import type { Contract, Placement, Rule } from "./types.ts";

/** What the caller chose, whatever the key says. */
export interface Forced {
  contract?: Contract;
  dataset?: string;
}

/**
 * Finds a key's dataset, date and contract. The contract holds only the rules for that dataset.
 * @throws ContractError if two contracts have an equal claim, or a forced one has rules only for other tables.
 */
export function place(key: string, contracts: Contract[], forced: Forced = {}): Placement {
  const datedAt = dateOfKey(key);
  const dated = datedAt ? { datedAt } : {};
  if (forced.contract) {
    const dataset = forced.dataset ?? forced.contract.dataset ?? datasetOfKey(key);
    const contract = { ...forced.contract, rules: forcedRules(forced.contract, dataset) };
    return { dataset, ...dated, contract, contractName: nameOf(contract) || "inline" };
  }
  const natural = forced.dataset ?? datasetOfKey(key);
  const named = forced.dataset === undefined ? undefined : contracts.find((each) => each.dataset === forced.dataset);
  const owner = named ?? ownerOf(key, natural, contracts);
  const dataset = forced.dataset ?? owner?.dataset ?? natural;
  const contract = withListedRules(owner, dataset, contracts);
  const source = owner ?? contracts.find(({ rules }) => rules.some((rule) => contract.rules.includes(rule)));
  return { dataset, ...dated, contract, contractName: source ? nameOf(source) : null };
}

/** A dataset's contract. Without one of its keys, a contract that has `match` but no `dataset` is found only by name. */
export function contractFor(dataset: string, contracts: Contract[], key?: string): Contract {
  if (key !== undefined) return place(key, contracts, { dataset }).contract;
  const owner =
    contracts.find((contract) => contract.dataset === dataset) ??
    deepest(
      contracts.filter((contract) => !contract.isRuleList && !contract.dataset),
      (contract) => nameDepth(nameOf(contract), dataset),
    )[0];
  return withListedRules(owner, dataset, contracts);
}

export const nameOf = (contract: Contract): string => contract.dataset ?? parse(contract.source ?? "").name;

/** The contract that pins down most of the key: `orders/eu/**` before `orders.yaml`, and that before `**`. */
function ownerOf(key: string, dataset: string, contracts: Contract[]): Contract | undefined {
  const [owner, rival] = deepest(contracts, (contract) => {
    if (contract.isRuleList) return 0;
    if (contract.match.length > 0) return globDepth(contract.match, key);
    const name = nameOf(contract);
    return nameDepth(name, dataset) && Math.max(0, fold(key).lastIndexOf(fold(name))) + name.length + 1;
  });
  if (owner && rival) {
    throw new ContractError(`${owner.source} and ${rival.source} both claim ${key}: narrow the match of one`);
  }
  return owner;
}

const matchers = new Map<string, picomatch.Matcher>();

/** picomatch would read the brackets of `Orders (EU)/**` as a group. */
function matcherOf(glob: string): picomatch.Matcher {
  const matcher =
    matchers.get(glob) ?? picomatch(glob.replace(/(?<!\\)[()|"]/g, "\\$&"), { dot: true, windows: false, flags: "s" });
  matchers.set(glob, matcher);
  return matcher;
}

/** Zero for no match. The literal start of a glob counts first; its other literal characters break ties. */
function globDepth(globs: string[], key: string): number {
  const file = key.endsWith("/") ? `${key}part-00000` : key;
  const matches = (glob: string): boolean => matcherOf(glob)(file);
  if (globs.some((glob) => glob.startsWith("!") && matches(glob.slice(1)))) return 0;
  const depths = globs
    .filter((glob) => !glob.startsWith("!") && matches(glob))
    .map((glob) => 1 + glob.search(/[*?[{]|$/) + glob.replace(/[*?]/g, "").length / 10_000);
  return Math.max(0, ...depths);
}

/** A table `sales.orders` is the folder `sales/orders`, in any letter case. */
const fold = (name: string): string => name.toLowerCase().replaceAll(".", "/").replace(/[- ]/g, "_");

/** Where `name` ends as whole segments of `dataset`, or as a partition's value; zero if it is not there. */
function nameDepth(name: string, dataset: string): number {
  const [path, wanted] = [`/${fold(dataset)}/`, fold(name)];
  const start = Math.max(path.lastIndexOf(`/${wanted}/`), path.lastIndexOf(`=${wanted}/`));
  return start < 0 ? 0 : start + wanted.length;
}

/** The items that share the highest depth above zero. */
function deepest<Item>(items: Item[], depthOf: (item: Item) => number): Item[] {
  const depths = items.map(depthOf);
  const highest = depths.reduce((a, b) => Math.max(a, b), 0);
  return items.filter((_, index) => highest > 0 && depths[index] === highest);
}

/** `orders/items.csv` takes the rules for `items` if there are any, else those for `orders`. */
function rulesFor(dataset: string, rules: Rule[]): Rule[] {
  const own = new Set(deepest(rules, (rule) => (rule.table === undefined ? 0 : nameDepth(rule.table, dataset))));
  return rules.filter((rule) => rule.table === undefined || own.has(rule));
}

/** Rules with a `table_name` reach their dataset from whichever file holds them. */
function withListedRules(owner: Contract | undefined, dataset: string, contracts: Contract[]): Contract {
  const listed = contracts.flatMap((contract) =>
    contract === owner ? [] : contract.rules.filter((rule) => rule.table !== undefined),
  );
  const contract = owner ?? DEFAULT_CONTRACT;
  return { ...contract, rules: rulesFor(dataset, [...contract.rules, ...listed]) };
}

/** A contract that was asked for by name must not end up checking nothing. */
function forcedRules(contract: Contract, dataset: string): Rule[] {
  const rules = rulesFor(dataset, contract.rules);
  if (rules.length > 0 || contract.dataset !== undefined) return rules;
  const tables = [...new Set(contract.rules.map((rule) => rule.table))];
  if (tables.length <= 1) return contract.rules;
  throw new ContractError(
    `${contract.source ?? "The contract"} has no rule for "${dataset}". Name one of its tables with --dataset: ${tables.join(", ")}`,
  );
}
