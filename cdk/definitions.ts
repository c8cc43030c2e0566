import { loadContracts } from "../shared/contract/load.ts";
import { prefixesOf } from "../shared/gate/settings.ts";
import type { Contract } from "../shared/model/contract.ts";
import { loadSuites } from "../shared/suites/load.ts";
import type { Suite } from "../shared/suites/types.ts";
import { mapReportingAll } from "../shared/util/errors.ts";
import type { WeirProps } from "./props.ts";
import { checkMatch } from "./synth-checks/match.ts";
import { checkSuiteAccess } from "./synth-checks/suites.ts";
import { checkWatched } from "./synth-checks/watched.ts";

export const DEFAULT_CONTRACTS_DIR = "contracts";
export const DEFAULT_SUITES_DIR = "suites";

/** The contracts and suites that the user wrote for a stage. */
export interface Definitions {
  contracts: Contract[];
  suites: Suite[];
}

/**
 * Loads and checks a stage's contracts and suites, for the synth and for `weir validate`. Each then vets the SQL.
 * @throws ContractError
 */
export function loadDefinitions(props: WeirProps): Definitions {
  const { stage, variables, contractsDir, suitesDir, analytics = true } = props;
  checkWatched(props);
  const values = { ...variables, stage };
  const contracts = loadContracts(contractsDir ?? DEFAULT_CONTRACTS_DIR, values);
  const suites = loadSuites(suitesDir ?? DEFAULT_SUITES_DIR, values);
  mapReportingAll(contracts, (contract) => checkMatch(contract, prefixesOf(props)));
  mapReportingAll(suites, (suite) => checkSuiteAccess(suite, analytics));
  return { contracts, suites };
}

export function ownersOf({ contracts, suites }: Definitions): string[] {
  const testContracts = suites.flatMap(({ tests }) => tests.map(({ contract }) => contract));
  return [...contracts, ...testContracts].flatMap(({ owners }) => owners);
}
