import { isLocalTable, queriesOf, tablesUsedBy, testsOf } from "../../shared/suites/select.ts";
import type { Suite } from "../../shared/suites/types.ts";
import { ContractError } from "../../shared/util/errors.ts";

/** Throws if a test that runs in the stack reads a local file, or Athena data that its function cannot be granted. */
export function checkSuiteAccess(suite: Suite, hasAthena: boolean): void {
  for (const test of [...suite.schedules, ...suite.after].flatMap(({ groups }) => testsOf(suite, groups))) {
    const where = `${suite.path}: test "${test.name}" runs in the stack, so`;
    const local = tablesUsedBy(suite, test).find(isLocalTable);
    if (local) throw new ContractError(`${where} table "${local.name}" must be an s3:// or clean:// address`);
    if (!queriesOf(test).some(({ source }) => source === "athena")) continue;
    if (!hasAthena) throw new ContractError(`${where} it cannot query Athena while the stage has analytics: false`);
    if (!suite.athena?.locations.length) {
      throw new ContractError(`${where} the suite needs athena.database and athena.locations, to be granted them`);
    }
  }
}
