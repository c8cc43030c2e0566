/** Tries the contracts on the keys that have landed, to find those that claim nothing. */

import { smokeFolder } from "../../../functions/deployment.ts";
import { classify } from "../../../shared/gate/deliveries/classify.ts";
import { candidatesIn, prefixOf } from "../../../shared/gate/deliveries/placement.ts";
import type { Contract } from "../../../shared/model/contract.ts";
import type { ObjectStore } from "../../../shared/model/object-store.ts";
import { claimDepth, nameOfContract, nearlyClaims } from "../../../shared/object-keys/contract-match.ts";
import { ContractError } from "../../../shared/util/errors.ts";
import { counted } from "../../../shared/util/numbers.ts";
import { examine, type Finding, ok, problem, unchecked, type Verdict, warning } from "./finding.ts";
import type { Intake } from "./stage.ts";

/** For each watched location. */
const MAX_KEYS = 10_000;

type OpenBucket = (name: string) => Pick<ObjectStore, "list">;

async function listDataKeys(intake: Intake, open: OpenBucket): Promise<{ keys: string[]; isComplete: boolean }> {
  const keys: string[] = [];
  let isComplete = true;
  for (const { bucket, prefix } of intake.watched) {
    let listed = 0;
    for await (const { key, size } of bucket ? open(bucket).list(prefix) : []) {
      if (++listed > MAX_KEYS) {
        isComplete = false;
        break;
      }
      const kind = key.startsWith(smokeFolder(prefix)) ? "ignored" : classify(intake, key, size);
      if (kind === "data" || kind === "part") keys.push(key);
    }
  }
  return { keys, isComplete };
}

function judgeIdle(contract: Contract, intake: Intake, keys: string[], isComplete: boolean): Verdict {
  const near = keys.find((key) => nearlyClaims(contract, key, prefixOf(intake.settings, key)));
  const claimsNone = `${contract.source} claims nothing among ${counted(keys.length, "data file")}`;
  const explain = "weir explain shows which contract a key gets.";
  if (near) return warning(`${claimsNone}, but comes close to ${near}.`, `Correct its match. ${explain}`);
  if (!isComplete) return unchecked(`${claimsNone}, and more were not listed.`, explain);
  return warning(`${claimsNone}.`, `If its files are there, correct its match. ${explain}`);
}

function judgeClaims(intake: Intake, keys: string[], isComplete: boolean): Verdict[] {
  if (keys.length === 0)
    return [unchecked("No data file was found to try them on.", "Run this again once files have landed.")];
  const placed = keys.map((key) => ({ key, ...candidatesIn(intake, key) }));
  const contested = placed.find((each) => each.problem)?.problem;
  const placements = placed.flatMap(({ candidates }) => candidates.map(({ placement }) => placement));
  const owners = new Set(placements.map(({ contractName }) => contractName));
  // A list of rules owns no key. It lends its rules to the datasets that they name.
  const rules = new Set(placements.flatMap(({ contract }) => contract.rules));
  const isUsed = (contract: Contract): boolean =>
    owners.has(nameOfContract(contract)) ||
    (contract.isRuleList === true && contract.rules.some((rule) => rules.has(rule)));
  const disputed = placed.filter((each) => each.problem).map(({ key }) => key);
  const isInDispute = (contract: Contract): boolean =>
    disputed.some((key) => claimDepth(contract, key, prefixOf(intake.settings, key)) > 0);
  const idle = intake.contracts.filter((contract) => !isUsed(contract) && !isInDispute(contract));
  const unclaimed = placed.find(
    (each) => !each.problem && each.candidates.every(({ placement }) => placement.contractName === null),
  );

  const verdicts = [
    ...(contested ? [problem(`${contested}.`, "Until then, such files are held.")] : []),
    ...idle.map((contract) => judgeIdle(contract, intake, keys, isComplete)),
    ...(unclaimed && intake.holdsUnclaimed
      ? [
          warning(
            `No contract claims ${unclaimed.key}, and the stage holds such files.`,
            "Give it a contract, or add it to ignore.",
          ),
        ]
      : []),
  ];
  return verdicts.length > 0 ? verdicts : [ok("Each claims a file that has landed.")];
}

export function checkClaims(load: () => Intake, open: OpenBucket): Promise<Finding[]> {
  return examine("contracts", "s3:ListBucket", async () => {
    try {
      const intake = load();
      if (intake.contracts.length === 0 && !intake.holdsUnclaimed)
        return ok("There are none, so the monitors alone judge files.");
      const { keys, isComplete } = await listDataKeys(intake, open);
      return judgeClaims(intake, keys, isComplete);
    } catch (error) {
      if (!(error instanceof ContractError)) throw error;
      return problem(error.message, "Correct it. weir validate lists every mistake.");
    }
  });
}
