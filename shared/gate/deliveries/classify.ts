import { isSidecar } from "../../checks/companions/locate.ts";
import { isNonData } from "../../formats/detect.ts";
import type { Contract } from "../../model/contract.ts";
import { keyForms, matcherOf, nameOfContract } from "../../object-keys/contract-match.ts";
import { classifyName, isSignalName } from "../../object-keys/file-names.ts";
import { isManifestName } from "../../object-keys/layouts.ts";
import { folderOf, nameOf } from "../../object-keys/partitions.ts";
import { tableOfLog } from "../../object-keys/table-formats.ts";
import { isDeclaredMarker, partOf } from "../parts/part.ts";
import { candidatesIn, prefixOf, type StageScope } from "./placement.ts";

type KeyKind =
  "ignored" | "temporary" | "pass through" | "table log" | "marker" | "part" | "sidecar" | "not data" | "data";

/** Says what a landed object is, from its key and the stage's contracts. Only `size` can show that it is a bare signal. */
export function classify(scope: StageScope, key: string, size?: number): KeyKind {
  const { ignore = [], passThrough = [] } = scope.settings;
  const prefix = prefixOf(scope.settings, key);
  if (!key.startsWith(prefix) || matchesAny(ignore, key, prefix)) return "ignored";
  if (tableOfLog(key)) return "table log";
  const kind = classifyName(key, prefix.lastIndexOf("/") + 1);
  const isHiddenFolder = classifyName(`${folderOf(key)}file`, prefix.lastIndexOf("/") + 1) === "ignored";
  if (!isHiddenFolder && kind !== "temporary" && isDeclaredMarker(scope, key)) return "marker";
  if (kind !== "file" && kind !== "part") return kind;
  if (matchesAny(passThrough, key, prefix)) return "pass through";
  if (scope.contracts.some((contract) => isSidecarOf(contract, key, prefix))) return "sidecar";
  if (size === 0 && isSignalName(key)) return "ignored";
  if (isManifestName(nameOf(key))) return "marker";
  if (!isNonData(key) && partOf(scope, key)) return "part";
  if (!isNonData(key)) return "data";
  // A file such as a PDF counts as data if a contract claims it.
  const { candidates, problem } = candidatesIn(scope, key);
  return candidates[0]?.placement.contractName === null && !problem ? "not data" : "data";
}

/** A glob with no folder, such as `*.pdf`, is for the file's name. One that starts with `!` makes an exception. */
function matchesAny(globs: string[], key: string, prefix: string): boolean {
  const matches = (glob: string): boolean =>
    (glob.includes("/") ? keyForms(key, prefix) : [nameOf(key)]).some((form) => matcherOf(glob)(form));
  const exceptions = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  return globs.some((glob) => !glob.startsWith("!") && matches(glob)) && !exceptions.some(matches);
}

/** The key must be near the contract's own files, or one `{stem}.json` would make a sidecar of every JSON file. */
function isSidecarOf(contract: Contract, key: string, prefix: string): boolean {
  if (!isSidecar(contract.rules, key)) return false;
  if (contract.match.length > 0) {
    const folders = contract.match.filter((glob) => !glob.startsWith("!")).map((glob) => glob.replace(/[^/]*$/, "**"));
    return keyForms(key, prefix).some((form) => folders.some((folder) => matcherOf(folder)(form)));
  }
  const names = [nameOfContract(contract), ...contract.rules.flatMap(({ table }) => table ?? [])];
  return names.some((name) => key.toLowerCase().includes(name.toLowerCase()));
}
