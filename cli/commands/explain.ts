import { join } from "node:path";
import { DEFAULT_CONTRACTS_DIR } from "../../cdk/definitions.ts";
import { readStage } from "../../cdk/stages.ts";
import { loadContracts } from "../../shared/contract/load.ts";
import { DEFAULT_SETTINGS, prefixesOf } from "../../shared/gate/settings.ts";
import { type Explanation, explainKey } from "../../shared/offline/explain.ts";
import { capitalized } from "../../shared/util/text.ts";
import { EXIT, UsageError } from "../errors.ts";
import { type ContractOptions, variablesOf } from "../input/contract.ts";
import { parseS3Address, requireFolder } from "../input/paths.ts";
import { paint, print, printJson, warn } from "../output/terminal.ts";
import { savedOptions } from "../targets/saved-options.ts";

const TOPICS = ["kind", "dataset", "date", "contract", "delivery"] as const;
const LABEL_WIDTH = 10;

interface ExplainOptions extends ContractOptions {
  dir: string;
  json?: boolean;
}

export async function run([address = ""]: string[], options: ExplainOptions): Promise<number> {
  const { dir, stage } = options;
  const key = parseS3Address(address)?.key ?? address;
  if (key === "") throw new UsageError("Give the key of an object, such as orders/2027-01-04.csv");
  await requireFolder(dir);
  const { settings, variables } = stage === undefined ? savedOptions(dir, options) : stageOptions(stage, options);
  const contractsDir = join(dir, DEFAULT_CONTRACTS_DIR);
  const contracts = loadContracts(contractsDir, variables);
  if (contracts.length === 0) warn(`${contractsDir} holds no contracts`);

  const explanation = explainKey({ settings: { ...DEFAULT_SETTINGS, ...settings }, contracts }, key);
  if (options.json) printJson(explanation);
  else print(...describe(explanation));
  return explanation.problem ? EXIT.wrongCall : EXIT.ok;
}

function stageOptions(stage: string, options: ExplainOptions): ReturnType<typeof savedOptions> {
  const settings = readStage(stage, join(options.dir, "cdk.json"));
  const { ignore, passThrough, unclaimed } = { ...DEFAULT_SETTINGS, ...settings };
  return {
    settings: { prefixes: prefixesOf(settings ?? {}), ignore, passThrough, unclaimed },
    variables: { ...settings?.variables, ...variablesOf(options) },
  };
}

function describe(explanation: Explanation): string[] {
  return TOPICS.flatMap((topic) => {
    const answer = explanation[topic];
    if (!answer) return [];
    const reasons = answer.why.map((reason) => " ".repeat(LABEL_WIDTH) + paint("dim", reason));
    return [capitalized(topic).padEnd(LABEL_WIDTH) + paint("bold", answer.value ?? "none"), ...reasons];
  });
}
