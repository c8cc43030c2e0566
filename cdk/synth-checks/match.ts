import type { Contract } from "../../shared/model/contract.ts";
import { excludesKey } from "../../shared/object-keys/contract-match.ts";
import { classifyName } from "../../shared/object-keys/file-names.ts";
import { ContractError } from "../../shared/util/errors.ts";

/** @throws ContractError if the contract's `match` can claim no key in a stage with these prefixes. */
export function checkMatch(contract: Contract, prefixes: string[]): void {
  const globs = contract.match.filter((glob) => !glob.startsWith("!"));
  const problems = globs.flatMap((glob) => prefixes.map((prefix) => globProblem(glob, contract, prefix)));
  if (problems.length === 0 || problems.includes(undefined)) return;
  throw new ContractError(`${contract.source}: match can claim no key: ${[...new Set(problems)].join("; ")}`);
}

/** Says why the glob claims nothing, if so. It is tried on an example key that has a letter for each wildcard. */
function globProblem(glob: string, contract: Contract, prefix: string): string | undefined {
  const example = glob.replace(/^\.\//, "").replace(/[*?]+/g, "x");
  const key = example.startsWith(prefix) ? example : prefix + example;
  const kind = classifyName(key, prefix.lastIndexOf("/") + 1);
  if (kind !== "file" && kind !== "part") return `Weir ignores every key like ${glob}`;
  // A narrower exclusion might match the example key by chance, and still leave other keys.
  const exclusions = contract.match.filter((other) => other === `!${glob}` || /^!.*\*\*$/.test(other));
  return excludesKey({ ...contract, match: exclusions }, key, prefix) ? `${glob} is excluded again` : undefined;
}
