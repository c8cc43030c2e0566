import { join } from "node:path";
import { DEFAULT_CONTRACTS_DIR, DEFAULT_SUITES_DIR, type Definitions, loadDefinitions } from "../../cdk/definitions.ts";
import { filesToBundle } from "../../cdk/lambda/bundled-files.ts";
import { readStage, readStages } from "../../cdk/stages.ts";
import { findSqlProblems } from "../../cdk/synth-checks/sql-problems.ts";
import { DEFAULT_SETTINGS } from "../../shared/gate/settings.ts";
import { ContractError } from "../../shared/util/errors.ts";
import { counted } from "../../shared/util/numbers.ts";
import { EXIT, UsageError } from "../errors.ts";
import { type ContractOptions, variablesOf } from "../input/contract.ts";
import { requireFolder } from "../input/paths.ts";
import { note, print, printable } from "../output/terminal.ts";

interface Validation {
  definitions?: Definitions;
  mistakes: string[];
}

export async function run([dir = "."]: string[], options: ContractOptions): Promise<number> {
  await requireFolder(dir);
  // A contract can be right in one stage and wrong in another, since each has its own variables and prefix.
  const stages = options.stage === undefined ? Object.keys(readStages(join(dir, "cdk.json")) ?? {}) : [options.stage];
  const validations: Validation[] = [];
  for (const stage of stages.length > 0 ? stages : ["local"]) {
    validations.push(await validateStage(dir, { ...options, stage }));
  }

  const mistakes = new Set(validations.flatMap((each) => each.mistakes));
  for (const mistake of mistakes) {
    const affected = stages.filter((_, index) => validations[index]?.mistakes.includes(mistake));
    note(`error: ${mistake}${affected.length < stages.length ? ` (in ${affected.join(", ")})` : ""}`);
  }
  if (mistakes.size > 0) return EXIT.wrongCall;

  const { contracts = [], suites = [] } = validations[0]?.definitions ?? {};
  // A mistyped folder must not pass.
  if (contracts.length + suites.length === 0) {
    const folders = [DEFAULT_CONTRACTS_DIR, DEFAULT_SUITES_DIR].map((name) => join(dir, name));
    throw new UsageError(`Nothing to validate in ${folders.join(" or ")}. Give the folder that holds those two.`);
  }
  const where = stages.length > 0 ? `, for ${stages.join(", ")}` : "";
  print(
    printable(
      `No mistakes in ${counted(contracts.length, "contract")} and ${counted(suites.length, "suite")}${where}.`,
    ),
  );
  return EXIT.ok;
}

/** Runs the checks that the synth runs on a stage's contracts and suites. */
async function validateStage(dir: string, options: ContractOptions & { stage: string }): Promise<Validation> {
  const { stage } = options;
  const settings = readStage(stage, join(dir, "cdk.json"));
  const contractsDir = join(dir, DEFAULT_CONTRACTS_DIR);
  try {
    const definitions = loadDefinitions({
      stage,
      prefix: settings?.prefix,
      watch: settings?.watch?.map(({ prefix }) => ({ prefix })),
      analytics: settings?.analytics,
      variables: { ...settings?.variables, ...variablesOf(options) },
      contractsDir,
      suitesDir: join(dir, DEFAULT_SUITES_DIR),
    });
    // This throws for a reference file that could not be shipped.
    filesToBundle({ ...DEFAULT_SETTINGS, stage, commandTarget: "" }, definitions.contracts, contractsDir);
    return { definitions, mistakes: await findSqlProblems(definitions) };
  } catch (error) {
    if (!(error instanceof ContractError)) throw error;
    return { mistakes: error.message.split("\n") };
  }
}
