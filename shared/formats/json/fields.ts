import { LIMITS, pastLimit } from "../limits.ts";
import { columnNames } from "../names.ts";
import type { RelationColumn } from "../types.ts";
import type { Lead } from "./lead.ts";

/** The kinds of value that a field has held, as bits. */
export const KIND = { null: 1, string: 2, number: 4, boolean: 8, list: 16, object: 32, map: 64 } as const;

export interface JsonField {
  /** Its path, with dots. */
  name: string;
  /** Its column in a batch. */
  slot: number;
  kinds: number;
  children: Map<string, JsonField>;
  /** Whether its objects are kept as JSON text, and not flattened into columns. */
  isMap: boolean;
  /** Parser hints: what followed this field last time, what came first inside it, and all inside it by their hashes. */
  next: Lead | undefined;
  first: Lead | undefined;
  leads: Map<number, Lead>;
  /** The value of `JsonFields.parses` when its key was last met. */
  lastParse: number;
}

/** Every field seen in a delivery. */
export interface JsonFields {
  root: JsonField;
  slots: JsonField[];
  leaves: number;
  /** Totals over the records read so far. */
  rows: number;
  bytes: number;
  /** How many times the parser has begun a record. */
  parses: number;
  /** The names of the fields that are known to be maps. */
  maps: ReadonlySet<string>;
}

/** A nested object with more keys than this is taken for a map, whose keys are data such as ids. */
export const MAX_NESTED_KEYS = 500;

/** Thrown when a field turns out to be a map. The reader starts again, and keeps that field as JSON text. */
export class MapFound extends Error {
  constructor(readonly field: string) {
    super("A nested object is a map");
  }
}

function newField(name: string, slot: number, isMap: boolean): JsonField {
  const children = new Map();
  return { name, slot, kinds: 0, children, isMap, next: undefined, first: undefined, leads: new Map(), lastParse: 0 };
}

export function noFields(maps: ReadonlySet<string> = new Set()): JsonFields {
  return { root: newField("", -1, false), slots: [], leaves: 0, rows: 0, bytes: 0, parses: 0, maps };
}

export function childField(fields: JsonFields, parent: JsonField, key: string): JsonField {
  const known = parent.children.get(key);
  if (known) return known;
  const nested = parent !== fields.root;
  if (nested && parent.children.size === MAX_NESTED_KEYS) throw new MapFound(parent.name);
  if (!nested || parent.children.size > 0) fields.leaves++;
  if (fields.leaves > LIMITS.columns) throw pastLimit("columns");
  const name = nested ? `${parent.name}.${key}` : key;
  const child = newField(name, fields.slots.length, fields.maps.has(name));
  parent.children.set(key, child);
  fields.slots.push(child);
  return child;
}

/** Adds a valid record to the totals. */
export function countRecord(fields: JsonFields, bytes: number): void {
  fields.bytes += bytes;
  const cells = ++fields.rows * fields.slots.length;
  if (cells > LIMITS.sparsenessFloorCells && cells > fields.bytes * LIMITS.sparseness) {
    throw pastLimit("sparseness");
  }
}

/** The cell of a field that holds an object, whose own fields have cells of their own. */
export const OBJECT_CELL = "{";

export interface JsonColumn extends Omit<RelationColumn, "sql" | "shape"> {
  field: JsonField;
  /** The fields above it that some record fills with something other than an object. */
  mixedParents: JsonField[];
}

export const valueKinds = (kinds: number): number => kinds & ~(KIND.null | KIND.object);

export function holdsOf(kinds: number): RelationColumn["holds"] {
  const held = valueKinds(kinds);
  if (held === KIND.string) return "strings";
  return held === KIND.number ? "numbers" : undefined;
}

/**
 * The fields that become columns.
 * An object's own field does so only if it is always empty or sometimes not an object.
 */
function columnFields(parent: JsonField, mixedParents: JsonField[]): Pick<JsonColumn, "field" | "mixedParents">[] {
  return [...parent.children.values()].flatMap((field) => {
    const hasValues = valueKinds(field.kinds) !== 0;
    const inner = columnFields(field, hasValues ? [...mixedParents, field] : mixedParents);
    const isColumn = hasValues || (field.kinds !== 0 && inner.length === 0);
    return isColumn ? [{ field, mixedParents }, ...inner] : inner;
  });
}

export function columnsOf(fields: JsonFields): JsonColumn[] {
  const found = columnFields(fields.root, []);
  const names = columnNames(found.map(({ field }) => field.name));
  return found.map(({ field, mixedParents }, index) => {
    const name = names[index] ?? field.name;
    const isRepeat = field.name.trim() !== "" && name !== field.name.trim();
    const column = { name, field, mixedParents, ...(isRepeat && { writtenAs: field.name }) };
    if (valueKinds(field.kinds) === KIND.list) return { ...column, type: "list", sqlType: "VARCHAR[]" };
    const holds = holdsOf(field.kinds);
    return { ...column, type: "text", sqlType: "VARCHAR", ...(holds && { holds }) };
  });
}
