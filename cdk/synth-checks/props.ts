import { existsSync } from "node:fs";
import type { WeirProps } from "../props.ts";

export function checkProps({ stage, contractsDir, suitesDir }: WeirProps): void {
  if (!/^[a-z][a-z0-9-]{0,29}$/.test(stage)) {
    throw new Error(`The stage "${stage}" must be up to 30 lower-case letters, digits or hyphens, a letter first.`);
  }
  // A misspelt folder would otherwise deploy a stage that enforces none of its rules.
  const missing = [contractsDir, suitesDir].find((dir) => dir !== undefined && !existsSync(dir));
  if (missing !== undefined) throw new Error(`There is no folder "${missing}".`);
}
