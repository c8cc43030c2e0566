import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { columnNames } from "../../formats/names.ts";
import type { ProfiledField } from "../../profile/field.ts";
import { numberedRows } from "../../sql/numbered-rows.ts";
import { quoteName, quoteText } from "../../sql/quote.ts";
import { type LoadedRows, selectFailures } from "./failures.ts";
import { maskedValues } from "./masking.ts";

/** These rows are stored beside the whole file, so only the contract masks any column. */
const isMaskedByContract = ({ profile }: ProfiledField): boolean =>
  profile.masked === "declared" || profile.masked === "displaced";

/** Writes each row that failed a breaking rule to a Parquet file. Returns false if there is none. */
export async function writeFailedParquet(rows: LoadedRows, path: string): Promise<boolean> {
  const { session, evaluations, fields, context } = rows;
  const broken = evaluations.filter(({ result, plan }) => plan && result.state === "breaking" && result.failed_rows);
  if (broken.length === 0) return false;
  const values = ["weir_row", "weir_rules", ...maskedValues(rows, isMaskedByContract)];
  const names = columnNames(["weir_row", "weir_failed_rules", ...fields.map(({ name }) => name)]);
  const select = values.map((value, index) => `${value} as ${quoteName(names[index] ?? "")}`).join(", ");
  const failed = `${numberedRows(context.table)} join (${await selectFailures(rows, broken)}) using (weir_row)`;
  // A locked session can write only to its scratch folder.
  const staged = join(session.scratch, "failed-rows.parquet");
  await session.query(`copy (select ${select} from ${failed} order by 1) to ${quoteText(staged)}`);
  await copyFile(staged, path);
  return true;
}
