import type { Gate } from "../../shared/gate/types.ts";
import { type Action, actionRank } from "../../shared/model/actions.ts";
import type { Contract } from "../../shared/model/contract.ts";
import { isHeld, type Run } from "../../shared/model/run.ts";
import { describeLocation, type Location } from "../../shared/offline/location.ts";
import { warmUp } from "../../shared/sql/duckdb/database.ts";
import { shortList } from "../../shared/util/text.ts";
import { EXIT, UsageError } from "../errors.ts";
import { loadContractOption } from "../input/contract.ts";
import { locate } from "../input/paths.ts";
import { lazy } from "../lazy/modules.ts";
import type { Suite } from "../output/junit.ts";
import { writeOutput, writeReport } from "../output/report.ts";
import { describeActions, describeRun, describeStates } from "../output/runs.ts";
import { paint, print, printJson, showProgress, warn } from "../output/terminal.ts";
import { type TargetOptions, withGate } from "../targets/target.ts";

interface CheckOptions extends TargetOptions {
  dataset?: string;
  at?: string;
  failOn?: Action;
  json?: boolean;
  junit?: string;
  html?: string;
}

export async function run(addresses: string[], options: CheckOptions): Promise<number> {
  // Every address is found first, so that a typo ends the command before it has judged or recorded anything.
  const locations: Location[] = [];
  for (const address of new Set(addresses)) locations.push(await locate(address));
  // DuckDB starts on another thread while this one loads the rest.
  warmUp();
  const [contract] = await Promise.all([loadContractOption(options), lazy.checkFile()]);
  const check = (gate?: Gate): Promise<number> => checkAll(locations, options, contract, gate);
  return options.state === undefined ? check() : withGate(options, check);
}

const failsCommand = (judged: Run, failOn?: Action): boolean =>
  failOn ? actionRank(judged.action) >= actionRank(failOn) : isHeld(judged);

async function checkAll(given: Location[], options: CheckOptions, contract?: Contract, gate?: Gate): Promise<number> {
  const { checkFile, locationsToCheck } = await lazy.checkFile();
  const settings = { contract, dataset: options.dataset, at: options.at, gate };
  let locations: Location[] = [];
  for (const location of given) {
    const { found, leftOut } = await locationsToCheck(location, settings);
    if (leftOut.length > 0) warn(`Only the part files are judged, and not ${shortList(leftOut)}`);
    if (found.length === 0) throw new UsageError(`${describeLocation(location)}: holds no data file`);
    locations = locations.concat(found);
  }
  if (options.html && locations.length > 1) {
    throw new UsageError("--html reports on one file. For several, use --junit, or weir replay --html");
  }

  const actions: Action[] = [];
  const suites: Suite[] = [];
  let status: number = EXIT.ok;
  for (const location of locations) {
    showProgress(actions.length, locations.length);
    const judged = await checkFile(location, settings);
    if (options.json) printJson(judged);
    else print(...describeRun(judged), paint("dim", `  ${judged.dataset}: ${describeStates(judged.results)}`));
    if (options.html) await writeReport(options.html, judged, gate);
    const fails = failsCommand(judged, options.failOn);
    if (options.junit) suites.push((await lazy.junit()).junitSuite(judged, fails));
    if (fails) status = EXIT.blocked;
    actions.push(judged.action);
  }
  if (actions.length > 1 && !options.json) print("", describeActions(actions));
  if (options.junit) await writeOutput(options.junit, (await lazy.junit()).junitDocument(suites));
  return status;
}
