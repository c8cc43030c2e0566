import { existsSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { DEFINITION_FILE, type StageConfig, smokeFolder } from "../../functions/deployment.ts";
import { companionsOf } from "../../shared/checks/companions/locate.ts";
import { parseContract } from "../../shared/contract/parse.ts";
import type { GateSettings } from "../../shared/gate/settings.ts";
import { SMOKE_DATASET } from "../../shared/gate/state/new-dataset.ts";
import type { Contract } from "../../shared/model/contract.ts";
import { MONITOR_NAMES } from "../../shared/monitors/catalog.ts";
import { ContractError } from "../../shared/util/errors.ts";

const BUNDLED_CONTRACTS_DIR = "contracts";

/** Files that are deployed beside the handlers, keyed by their path in the bundle. */
export interface BundledFiles {
  /** Values to write as JSON. */
  json: Record<string, unknown>;
  /** Paths of local files to copy. */
  copies: Record<string, string>;
}

/** Lists what every function needs: the stage's settings, its contracts and their reference files. */
export function filesToBundle(settings: GateSettings, contracts: Contract[], contractsDir: string): BundledFiles {
  const bundledPath = (path: string): string => {
    const segments = relative(contractsDir, path).split(sep);
    if (segments[0] === "..") {
      throw new ContractError(`${path} is outside ${contractsDir}, so it cannot ship. Move it inside.`);
    }
    return [BUNDLED_CONTRACTS_DIR, ...segments].join("/");
  };
  const bundled = contracts.map((contract) => ({
    ...contract,
    source: contract.source && bundledPath(contract.source),
  }));
  const config: StageConfig = { settings, contracts: [smokeContract(settings.prefixes), ...bundled] };
  return {
    json: { [DEFINITION_FILE]: config },
    copies: Object.fromEntries(contracts.flatMap(referenceFiles).map((path) => [bundledPath(path), path])),
  };
}

/** Lists the reference files found beside the contract. The gate looks for any others in the clean bucket. */
function referenceFiles({ source = "", rules }: Contract): string[] {
  return companionsOf(rules, "")
    .flatMap((companion) => (companion.kind === "reference" ? resolve(dirname(source), companion.key) : []))
    .filter((path) => existsSync(path));
}

/** Every stage gets this contract, so that `weir smoke` sees the same verdicts whatever the mode and history. */
function smokeContract(prefixes: string[]): Contract {
  return parseContract({
    dataset: SMOKE_DATASET,
    match: prefixes.map((prefix) => `${smokeFolder(prefix).replace(/[^\w/-]/gu, "\\$&")}*`),
    mode: "enforce",
    columns: { id: { required: true } },
    monitors: Object.fromEntries(MONITOR_NAMES.map((name) => [name, "off"])),
  });
}
