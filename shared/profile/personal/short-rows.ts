/**
 * A short row is padded at its end. If what it lacks is an earlier field, the values after the gap have moved left, so
 * a personal value may stand in another column.
 */

import type { Padding } from "../../formats/types.ts";
import { countWhere, toCount } from "../../sql/aggregates.ts";
import { allOf, anyOf, when } from "../../sql/conditions.ts";
import type { ProfiledField, QueryContext } from "../field.ts";
import { asValue, isOfType } from "../values/read.ts";
import { maskProfile } from "./masking.ts";

/** For each column that a value of the `personal` ones can have moved into, a condition for the rows where it can. */
export function shiftedRows(paddings: Padding[], personal: ProfiledField[]): Map<string, string> {
  const sources = new Set(personal.map(({ sql }) => sql));
  const conditions = new Map<string, string>();
  for (const { columns, mostMissing } of paddings) {
    let nextSource = Infinity;
    for (const [index, column] of [...columns.entries()].reverse()) {
      const distance = nextSource - index;
      if (sources.has(column)) nextSource = index;
      else if (distance <= mostMissing) {
        // A row that moved this far was padded from the first of these columns to the last.
        const isShort = allOf([...new Set([columns.at(-distance), columns.at(-1)])].map((sql) => `${sql} is null`));
        conditions.set(column, anyOf([conditions.get(column) ?? "false", isShort]));
      }
    }
  }
  return conditions;
}

/** Marks the cells that samples must mask, and masks any column whose range may end in a `pii` value. */
export async function maskShortRows(
  fields: ProfiledField[],
  paddings: Padding[],
  context: QueryContext,
): Promise<ProfiledField[]> {
  if (paddings.length === 0) return fields;
  const declared = fields.filter(({ profile }) => profile.masked === "declared");
  const exposed = await findExposedRanges(fields, declared, shiftedRows(paddings, declared), context);
  const personal = fields.filter(({ pii }) => pii);
  const shifted = shiftedRows(paddings, personal);
  return fields.map((field) =>
    exposed.includes(field)
      ? { ...field, pii: true, profile: maskProfile(field.profile, "displaced") }
      : { ...field, mayHoldPii: shifted.get(field.sql) },
  );
}

/** The columns whose least or greatest value is only in short rows, and is of a type that a `pii` column may hold. */
async function findExposedRanges(
  fields: ProfiledField[],
  pii: ProfiledField[],
  shifted: Map<string, string>,
  context: QueryContext,
): Promise<ProfiledField[]> {
  const ranged = fields.filter(({ sql, profile }) => shifted.has(sql) && profile.min !== null);
  if (ranged.length === 0) return [];
  const tests = ranged.map((field, index) => {
    const value = asValue(field, context);
    const inFullRows = when(`not (${shifted.get(field.sql)})`, value);
    const differs = anyOf(["min", "max"].map((end) => `${end}(${value}) is distinct from ${end}(${inFullRows})`));
    const mayBeSource = pii.map((source) => {
      const alike = allOf([`${source.sql} is not null`, isOfType(source, field.type, context)]);
      return `(count(${source.sql}) = 0 or ${countWhere(alike)} > 0)`;
    });
    return `${allOf([differs, anyOf(mayBeSource)])} as n${index}`;
  });
  const [row] = await context.engine.query(`select ${tests.join(", ")} from ${context.table}`);
  return ranged.filter((_, index) => toCount(row?.[`n${index}`]) > 0);
}
