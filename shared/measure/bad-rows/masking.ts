/** The SQL for the cells of failed rows. Personal values are masked before they leave the engine. */

import { foldName } from "../../formats/names.ts";
import type { ProfiledField } from "../../profile/field.ts";
import { PERSONAL_TEXT } from "../../profile/personal/detect.ts";
import { shiftedRows } from "../../profile/personal/short-rows.ts";
import { MASK, maskedSql, maskedWhere, masksSingleCells } from "../../profile/sample-cells.ts";
import { anyOf } from "../../sql/conditions.ts";
import { quoteText } from "../../sql/quote.ts";
import type { LoadedRows } from "./failures.ts";

/** Masks the columns that `isMasked` chooses. If there is one, it also masks personal values in the other columns. */
export function maskedValues({ fields, relation }: LoadedRows, isMasked: (field: ProfiledField) => boolean): string[] {
  const hasPii = fields.some(isMasked);
  const shifted = shiftedRows(relation.paddings ?? [], fields.filter(isMasked));
  return fields.map((field) => {
    if (isMasked(field)) return maskedSql(field);
    const isShifted = shifted.get(field.sql);
    if (!hasPii || field.storedAs || !masksSingleCells(field)) return maskedWhere(isShifted, field, field.sql);
    // In a damaged row, a personal value may have slipped into another column.
    const isPersonal = `regexp_matches(trim(${field.sql}), ${quoteText(PERSONAL_TEXT.source)})`;
    return maskedWhere(anyOf([isPersonal, isShifted ?? "false"]), field, field.sql);
  });
}

/** Masks personal values in a part's name, where a folder such as `user=ann` spells one out. */
export function maskedPartName(part: string, masked: ProfiledField[]): string {
  return part.replace(/([^/=]+)=[^/]*\//g, (folder: string, column: string) =>
    masked.some(({ name }) => foldName(name) === foldName(column)) ? `${column}=${MASK}/` : folder,
  );
}
