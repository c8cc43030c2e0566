/** Decides which columns are masked: those that a contract marks, those that look personal, and any that may hide either. */
import { isNumeric, isTemporal } from "../checks/spellings.ts";
import type { DeclaredColumn } from "../contract/types.ts";
import { coveredBy, finder } from "../engine/names.ts";
import type { MeasuredColumn } from "../engine/types.ts";
import { foldName } from "../formats/names.ts";
import { DIGITS, isPersonalValue, markOf, personalNames, personalValues, spansBirthDates } from "./detect.ts";

/** Why a column is masked. `displaced`: a `pii` column is not where it should be, and may be here. */
export type MaskReason = "declared" | "name" | "values" | "displaced";

/** What names alone say of a column. */
export interface Privacy {
  reason?: MaskReason;
  /** The contract says `pii: false`. */
  isExempt?: boolean;
  /** What its values have in them while the columns are in their places. */
  mark?: RegExp;
}

interface Named {
  name: string;
  type: string;
}

/** The `pii` columns that the table lacks. A struct stands for its fields, and a list or a map for those inside it. */
export function absentPii(columns: Named[], declarations: DeclaredColumn[]): DeclaredColumn[] {
  const find = finder(columns);
  const isInside = (inner: string, outer: string): boolean => foldName(inner).startsWith(`${foldName(outer)}.`);
  const holds = (column: Named, name: string): boolean =>
    isInside(column.name, name) || (["list", "map", "struct"].includes(column.type) && isInside(name, column.name));
  return declarations.filter(
    ({ name, pii }) => pii && find.all(name).length === 0 && !columns.some((column) => holds(column, name)),
  );
}

export function privacyByName(columns: Named[], declarations: DeclaredColumn[]): (name: string) => Privacy {
  const namesOf = (pii?: boolean): string[] => declarations.filter((one) => one.pii === pii).map(({ name }) => name);
  const [isPii, isExempt] = [coveredBy(namesOf(true)), coveredBy(namesOf(false))];
  const find = finder(columns);
  const declared = new Map(declarations.flatMap((one) => find.all(one.name).map(({ name }) => [name, one] as const)));
  const isPersonalName = personalNames(columns.map(({ name }) => name));
  const isPiiAbsent = absentPii(columns, declarations).length > 0;
  return (name) => {
    const { type = "string" } = declared.get(name) ?? {};
    const typeMark = isNumeric(type) || isTemporal(type) ? DIGITS : undefined;
    if (isPii(name)) return { reason: "declared", mark: typeMark ?? markOf(name) };
    if (isExempt(name)) return { isExempt: true, mark: typeMark };
    if (isPiiAbsent && !declared.has(name)) return { reason: "displaced" };
    return { reason: isPersonalName(name) ? "name" : undefined, mark: typeMark };
  };
}

export interface Sighted {
  profile: MeasuredColumn;
  privacy: Privacy;
  /** Some of its different values, as text. */
  examples: string[];
}

/**
 * Whether values stand under other columns' names: most of a column's lack their mark, or a `pii` column has an odd
 * value while the kind that it should hold shows up in another column.
 */
function isShifted(columns: Sighted[]): boolean {
  const pii = columns.filter(({ privacy }) => privacy.reason === "declared");
  if (pii.length === 0) return false;
  const odd = ({ privacy: { mark }, examples }: Sighted): number =>
    examples.filter((text) => text !== "" && mark && !mark.test(text)).length;
  const holdsStrays = ({ privacy, examples }: Sighted): boolean =>
    !privacy.isExempt && privacy.reason !== "declared" && privacy.reason !== "name" && examples.some(isPersonalValue);
  return (
    columns.some((column) => odd(column) > column.examples.length / 2) ||
    (pii.some((column) => odd(column) > 0) && columns.some(holdsStrays))
  );
}

function showsPersonalValues({ profile: { name, type, min, max }, examples }: Sighted, today: string): boolean {
  if (isTemporal(type)) return type === "date" && spansBirthDates(String(min), String(max), today);
  const extremes = [min, max].flatMap((value) => value?.toString() ?? []);
  return personalValues(name, [...new Set([...examples, ...extremes])]);
}

/** The profiles of one table's columns, with no extremes in those that are masked. */
export function maskProfiles(columns: Sighted[], today: string): MeasuredColumn[] {
  const shifted = isShifted(columns);
  return columns.map((column) => {
    const { reason, isExempt } = column.privacy;
    const byValues = !reason && !isExempt && showsPersonalValues(column, today) ? "values" : undefined;
    const masked = shifted && reason !== "declared" ? "displaced" : (reason ?? byValues);
    if (masked) return mask(column.profile, masked);
    return isExempt ? { ...column.profile, isExempt } : column.profile;
  });
}

/** The ends of a column of whole numbers, in a form that gives neither away. */
export function outlineOf({ type, min, max, distinct, outline }: MeasuredColumn): MeasuredColumn["outline"] {
  if (type !== "integer" || min === null || max === null) return outline;
  return { widths: [String(min).length, String(max).length], isDense: Number(max) - Number(min) < 1.5 * distinct };
}

export function mask(column: MeasuredColumn, masked: MaskReason): MeasuredColumn {
  return { ...column, min: null, max: null, mean: null, stddev: null, pii: true, masked, outline: outlineOf(column) };
}
