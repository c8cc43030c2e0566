/** Reads JSON Lines on Athena. Any record may bring a new field, so the columns are found by scanning every line. */
import { isUtf8 } from "../../formats/bytes/text.ts";
import {
  childField,
  columnsOf,
  type JsonField,
  type JsonFields,
  KIND,
  MapFound,
  noFields,
} from "../../formats/json/fields.ts";
import { addFieldsOf } from "../../formats/json/parse.ts";
import { selectColumns } from "../../formats/json/select.ts";
import { unwrapperFor } from "../../formats/json/unwrap.ts";
import { LIMITS, pastLimit } from "../../formats/limits.ts";
import { damageFindings, noDamage } from "../../formats/rows/damage.ts";
import { type Relation, UnreadableFile } from "../../formats/types.ts";
import type { FormatOptions } from "../../model/contract.ts";
import type { ResumableEngine } from "../../sql/athena/resumable-engine.ts";
import { cellsSql, holdsObjects, jsonAudit, keysSql, TRINO_JSON } from "./json-sql.ts";
import { describeFault } from "./lines.ts";

type Query = ResumableEngine["query"];

export interface JsonSchema {
  format: "json";
  /** What the first records showed. Parts may differ in this and still be one table. */
  sampled: {
    /** The keys that lead to each field. They give the columns their order, and save a scan for each level. */
    paths: string[][];
    /** The first record begins as a wrapper around the rows would. */
    mayBeWrapped: boolean;
  };
}

const unfaithful = (why: string): UnreadableFile =>
  new UnreadableFile(`Athena cannot read this JSON faithfully: ${why}`);

const NOT_LINES = "it reads only JSON Lines, with one record on each line";

/** What each count of `jsonAudit` means. */
const FAULTS = {
  undecodable: "bytes that are not UTF-8",
  misplaced: `several records or the start of one; ${NOT_LINES}`,
  repeated: "the same key twice",
};

const pathsBelow = (parent: JsonField): string[][] =>
  [...parent.children].flatMap(([key, field]) => [[key], ...pathsBelow(field).map((path) => [key, ...path])]);

/** Samples a file's first bytes. @throws UnreadableFile */
export function jsonSchema(head: Buffer, options: FormatOptions): JsonSchema {
  if (!isUtf8(options.encoding)) throw unfaithful("it reads only UTF-8");
  const text = new TextDecoder().decode(head);
  if (options.records || /^\s*(\[|\{\s*\n)/.test(text)) throw unfaithful(NOT_LINES);
  const fields = noFields();
  for (const line of text.split("\n")) {
    try {
      addFieldsOf(line, fields);
    } catch (error) {
      // The scan finds the map again.
      if (!(error instanceof MapFound)) throw error;
    }
  }
  const mayBeWrapped = unwrapperFor(text, options) !== undefined;
  return { format: "json", sampled: { paths: pathsBelow(fields.root), mayBeWrapped } };
}

function addPath(fields: JsonFields, path: string[]): void {
  let field = fields.root;
  for (const key of path) if (!field.isMap) field = childField(fields, field, key);
}

/** Lists the keys of every object, until no new object turns up. @throws UnreadableFile */
async function findFields(query: Query, table: string, paths: string[][], maps: string[] = []): Promise<JsonFields> {
  const fields = noFields(new Set(maps));
  const listed = new Set<JsonField>();
  try {
    for (const path of paths) addPath(fields, path);
    for (let scans = 0; ; scans++) {
      const parents = [fields.root, ...fields.slots.filter(holdsObjects)].filter((field) => !listed.has(field));
      if (parents.length === 0) return fields;
      if (scans === LIMITS.nesting) throw pastLimit("nesting");
      for (const row of await query(keysSql(table, fields, parents))) {
        const field = childField(fields, parents[Number(row.parent) - 1] ?? fields.root, String(row.name ?? ""));
        const kinds = Number(row.kinds);
        field.kinds = field.isMap && kinds & KIND.object ? (kinds & ~KIND.object) | KIND.map : kinds;
      }
      for (const parent of parents) listed.add(parent);
    }
  } catch (error) {
    if (!(error instanceof MapFound)) throw error;
    return findFields(query, table, paths, [...maps, error.field]);
  }
}

/** @throws UnreadableFile */
export async function jsonRelation(
  query: Query,
  table: string,
  { sampled }: JsonSchema,
  options: FormatOptions,
): Promise<Relation> {
  const [[counts = {}], fields] = await Promise.all([query(jsonAudit(table)), findFields(query, table, sampled.paths)]);
  const fault = describeFault(counts, FAULTS);
  if (fault) throw unfaithful(fault);
  if (sampled.mayBeWrapped && fields.root.children.size === 1) throw unfaithful(NOT_LINES);
  const found = columnsOf(fields);
  if (found.length === 0) throw new UnreadableFile("The file holds no JSON record with a field");

  const { values, columns } = selectColumns(found, options, TRINO_JSON);
  const damage = { ...noDamage(), rows: Number(counts.malformed), examples: ["each is not one valid JSON object"] };
  const emptyLines = Number(counts.blank);
  return {
    table: `(select ${values.join(", ")} from ${cellsSql(table, fields)} as scan)`,
    columns,
    layout: { format: "json", skippedLines: emptyLines, emptyLines },
    findings: damageFindings(damage, Number(counts.records), options.malformed_threshold),
    paths: [],
  };
}
