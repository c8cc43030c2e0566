import type { Contract } from "../model/contract.ts";
import { nameOfContract } from "../object-keys/contract-match.ts";
import { ContractError, mapReportingAll } from "../util/errors.ts";
import { validate } from "../util/validation.ts";
import { listDocuments, readDocument, type Variables } from "./document.ts";
import { schemaFor } from "./schema.ts";
import { checkNameIsReachable, checkRulesAreReachable } from "./unreachable.ts";

/** @throws ContractError, naming the file and line of each problem. */
export function loadContract(path: string, variables: Variables = {}): Contract {
  const contract = readContract(path, variables);
  checkRulesAreReachable(contract);
  return contract;
}

/** Loads every contract in a folder and its subfolders, and checks them against each other. A missing folder has none. */
export function loadContracts(dir: string, variables: Variables = {}): Contract[] {
  const contracts = mapReportingAll(listDocuments(dir), (path) => bindRuleList(readContract(path, variables)));
  checkNoSharedClaims(contracts);
  mapReportingAll(contracts, (contract) => {
    checkNameIsReachable(contract);
    checkRulesAreReachable(contract, contracts);
  });
  return contracts;
}

/** Whether a document has no content, or only keys with no values. An explicit `{}` is not blank. */
function isBlank(value: unknown): boolean {
  const items = typeof value === "object" && value !== null ? Object.values(value) : [value];
  return items.length > 0 && items.every((item) => item === null || item === undefined);
}

function readContract(path: string, variables: Variables): Contract {
  const { value, locate } = readDocument(path, variables);
  // A file that was emptied by mistake would let everything pass.
  if (isBlank(value)) {
    throw new ContractError(`${path}: is empty. Delete it, or write {} if it is meant to have no rules`);
  }
  return { ...validate(schemaFor(value), value, locate), source: path };
}

/** In a rule list, a rule with no `table_name` applies to the dataset that the file is named after. */
function bindRuleList(contract: Contract): Contract {
  if (!contract.isRuleList) return contract;
  return {
    ...contract,
    rules: contract.rules.map((rule) => ({ ...rule, table: rule.table ?? nameOfContract(contract) })),
  };
}

/** Lists what no other contract may also claim, in the words of the error message. */
function claimsOf(contract: Contract): string[] {
  const name = nameOfContract(contract);
  const hasName = contract.dataset !== undefined || (contract.match.length === 0 && !contract.isRuleList);
  return [
    ...(hasName ? [`the dataset "${name}"`] : []),
    ...contract.match.filter((glob) => !glob.startsWith("!")).map((glob) => `the keys "${glob}"`),
    ...contract.rules.map((rule) => `the rule_id "${rule.id}" of "${rule.table ?? name}"`),
  ];
}

function checkNoSharedClaims(contracts: Contract[]): void {
  const claimants = new Map<string, Contract>();
  for (const contract of contracts) {
    for (const claim of claimsOf(contract)) {
      const earlier = claimants.get(claim);
      if (earlier && earlier !== contract) {
        throw new ContractError(`${earlier.source} and ${contract.source} both claim ${claim}`);
      }
      claimants.set(claim, contract);
    }
  }
}
