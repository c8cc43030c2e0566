import type { FormatOptions } from "../../model/contract.ts";
import { columnSql, withNullValues } from "../sql.ts";
import type { RelationColumn } from "../types.ts";
import { type JsonColumn, type JsonField, KIND, OBJECT_CELL, valueKinds } from "./fields.ts";

/** The SQL on JSON text that engines write differently. */
export interface JsonFunctions {
  /** Reads an array of strings. */
  toList(text: string): string;
  isValid(text: string): string;
}

const DUCKDB_JSON: JsonFunctions = {
  toList: (text) => `from_json(${text}, '["VARCHAR"]')`,
  isValid: (text) => `json_valid(${text})`,
};

const cellOf = ({ slot }: JsonField): string => `scan.${columnSql(slot)}`;

function valueSql(field: JsonField, options: FormatOptions, json: JsonFunctions): string {
  const cell = field.kinds & KIND.object ? `nullif(${cellOf(field)}, '${OBJECT_CELL}')` : cellOf(field);
  return valueKinds(field.kinds) === KIND.list ? json.toList(cell) : withNullValues(cell, options);
}

/** SQL for `RelationColumn.shape`. Returns undefined if the column has the same shape in every record. */
function shapeSql(
  { field, mixedParents }: JsonColumn,
  options: FormatOptions,
  json: JsonFunctions,
): string | undefined {
  const cell = cellOf(field);
  const kinds = valueKinds(field.kinds);
  const isSometimes = (kind: number): boolean => (kinds & kind) !== 0 && kinds !== kind;
  // PHP writes an empty object as `[]`.
  const cases = mixedParents.map(
    (parent) => `WHEN ${withNullValues(cellOf(parent), options)} NOT IN ('${OBJECT_CELL}', '[]') THEN 'outside'`,
  );
  if (field.kinds & KIND.object) cases.push(`WHEN ${cell} = '${OBJECT_CELL}' THEN 'struct'`);
  if (isSometimes(KIND.map)) cases.push(`WHEN starts_with(${cell}, '{') THEN 'struct'`);
  if (isSometimes(KIND.list)) cases.push(`WHEN starts_with(${cell}, '[') AND ${json.isValid(cell)} THEN 'list'`);
  return cases.length > 0 ? `CASE ${cases.join(" ")} END` : undefined;
}

/** The select list that turns a batch, as `scan`, into the relation. Shapes come after all the columns. */
export function selectColumns(
  found: JsonColumn[],
  options: FormatOptions,
  json = DUCKDB_JSON,
): { values: string[]; columns: RelationColumn[] } {
  const shapes = found.map((column) => shapeSql(column, options, json));
  const shapeName = (index: number): string => `${columnSql(index)}_shape`;
  return {
    values: [
      ...found.map(({ field }, index) => `${valueSql(field, options, json)} AS ${columnSql(index)}`),
      ...shapes.flatMap((shape, index) => (shape ? `${shape} AS ${shapeName(index)}` : [])),
    ],
    columns: found.map(({ field, mixedParents, ...column }, index) => ({
      ...column,
      sql: columnSql(index),
      ...(shapes[index] && { shape: shapeName(index) }),
    })),
  };
}
