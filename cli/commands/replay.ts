import { alerts } from "../../shared/model/actions.ts";
import type { Contract } from "../../shared/model/contract.ts";
import { findings } from "../../shared/model/result.ts";
import type { Run } from "../../shared/model/run.ts";
import { isHeld } from "../../shared/model/run.ts";
import { type ContractChange, compareContracts } from "../../shared/offline/compare-contracts.ts";
import { describeLocation, type Location } from "../../shared/offline/location.ts";
import { replay } from "../../shared/offline/replay.ts";
import { EXIT, UsageError } from "../errors.ts";
import { type ContractOptions, loadContractOption } from "../input/contract.ts";
import { locateFolder, warnOfMisnamed } from "../input/paths.ts";
import { describeChanges } from "../output/changes.ts";
import { writeReport } from "../output/report.ts";
import { BRIEF, describeRun, describeSeries, type Outcome, outcomeOf } from "../output/runs.ts";
import { print, printable, printJson, showProgress } from "../output/terminal.ts";

const CAUSES_SHOWN = 5;

interface ReplayOptions extends ContractOptions {
  against?: string;
  json?: boolean;
  html?: string;
}

export async function run([address = ""]: string[], options: ReplayOptions): Promise<number> {
  if (options.against !== undefined && options.contract === undefined) {
    throw new UsageError("--against needs --contract, the new contract to compare with it");
  }
  const location = await locateFolder(address);
  if (typeof location === "string") warnOfMisnamed(location);
  const contract = await loadContractOption(options);
  const old = await loadContractOption({ ...options, contract: options.against });
  return contract && old ? compare(location, { old, contract }, options) : list(location, contract, options);
}

const noData = (location: Location): UsageError => new UsageError(`${describeLocation(location)}: holds no data file`);

async function compare(location: Location, contracts: ContractChange, options: ReplayOptions): Promise<number> {
  const { changes, total } = await compareContracts(location, contracts, showProgress);
  if (total === 0) throw noData(location);
  if (options.json) changes.forEach(printJson);
  else print(...describeChanges(changes, total));
  return changes.some(({ newly_blocked }) => newly_blocked) ? EXIT.blocked : EXIT.ok;
}

async function list(location: Location, contract: Contract | undefined, options: ReplayOptions): Promise<number> {
  const outcomes: Outcome[] = [];
  const causes = new Map<string, number>();
  const reported: Run[] = [];
  let blocked = false;
  for await (const judged of replay(location, { contract, onProgress: showProgress })) {
    const isAlert = alerts(judged.action);
    const cause = isAlert ? findings(judged.results)[0]?.id : undefined;
    if (cause) causes.set(cause, (causes.get(cause) ?? 0) + 1);
    if (options.html) reported.push(judged);
    if (options.json) printJson(judged);
    else if (isAlert) print(...describeRun(judged, BRIEF));
    outcomes.push(outcomeOf(judged));
    blocked ||= isHeld(judged);
  }
  if (outcomes.length === 0) throw noData(location);
  if (!options.json) {
    if (causes.size > 0) print("");
    print(...describeSeries(outcomes), ...describeCauses(causes));
  }
  if (options.html) await writeReport(options.html, reported);
  return blocked ? EXIT.blocked : EXIT.ok;
}

function describeCauses(causes: Map<string, number>): string[] {
  const commonest = [...causes].sort(([, a], [, b]) => b - a).slice(0, CAUSES_SHOWN);
  const listed = commonest.map(([id, count]) => `${printable(id)} (${count})`).join(", ");
  return listed ? [`Commonest causes: ${listed}`] : [];
}
