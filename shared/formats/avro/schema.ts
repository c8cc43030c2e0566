/** Works out, from a file's Avro schema, the columns that the same table would have in Parquet. */
import * as z from "zod";
import { quoteName } from "../../sql/quote.ts";
import { LIMITS, pastLimit } from "../limits.ts";
import { directOrNull } from "./direct.ts";
import { type Conversion, fixedBytes, logicalType, PRIMITIVES, toText } from "./scalars.ts";

/** A logical type that takes no bytes. The decoder counts each time that it meets one. */
export const COUNTED = "counted";

const definitionSchema = z.object({
  type: z.unknown(),
  name: z.string().optional(),
  namespace: z.string().nullish(),
  fields: z.array(z.object({ name: z.string().min(1), type: z.unknown() })).optional(),
  symbols: z.array(z.string()).optional(),
  items: z.unknown().optional(),
  values: z.unknown().optional(),
  size: z.int().min(0).optional(),
  logicalType: z.string().optional().catch(undefined),
  precision: z.int().max(1000).optional().catch(undefined),
  scale: z.int().optional().catch(undefined),
});

type Definition = z.infer<typeof definitionSchema>;

interface AvroType extends Conversion {
  /** For a record. */
  fields?: AvroColumn[];
  /** How many scalars it is made of, where that is more than one. */
  width?: number;
}

/** Where in the schema a type stands. */
interface Scope {
  namespace: string;
  depth: number;
}

export interface AvroColumn extends Conversion {
  name: string;
}

export interface AvroTable {
  /** A record with a field for each column. */
  decodeAs: unknown;
  columns: AvroColumn[];
  /** Set if each record is a branch of a union, whose other branches are null. */
  union?: { filled: number; branches: number };
}

/** A file of values that are not records has the one column `value`. Throws if the schema is invalid. */
export function tableOf(schema: unknown): AvroTable {
  const walker = new SchemaWalker();
  const type = walker.convert(schema, { namespace: "", depth: 1 });
  const { decodeAs, fields } = type;
  if (!fields) return { decodeAs: walker.tuple([decodeAs]), columns: [{ ...type, name: "value" }] };
  if (!Array.isArray(decodeAs)) return { decodeAs, columns: fields };
  const filled = decodeAs.findIndex((branch) => branch !== "null");
  return { decodeAs: decodeAs[filled], columns: fields, union: { filled, branches: decodeAs.length } };
}

const asText = (value: unknown): unknown =>
  value === null || typeof value === "string" ? value : JSON.stringify(value);

/** DuckDB's names ignore letter case, so a repeat is numbered, as DuckDB numbers it in Parquet. */
function distinctNames(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let distinct = name;
    for (let copy = 1; taken.has(distinct.toLowerCase()); copy++) distinct = `${name}_${copy}`;
    taken.add(distinct.toLowerCase());
    return distinct;
  });
}

/** The type of a union with several branches that are not null. Numbers widen, as in Spark. The rest is text. */
function commonType(branches: AvroType[]): string {
  const types = branches.map(({ sqlType }) => sqlType);
  if (types.every((type) => /^(INTEGER|BIGINT)$/.test(type))) return "BIGINT";
  return types.every((type) => /^(INTEGER|BIGINT|FLOAT|DOUBLE)$/.test(type)) ? "DOUBLE" : "VARCHAR";
}

/** The library sees only made-up names, since it compiles them into code and refuses some that producers write. */
class SchemaWalker {
  private readonly named = new Map<string, AvroType>();
  private names = 0;

  convert(schema: unknown, scope: Scope): AvroType {
    if (scope.depth > LIMITS.parquetNesting) throw pastLimit("parquetNesting");
    if (Array.isArray(schema)) return this.union(schema, scope);
    if (typeof schema === "string") return this.lookUp(schema, scope);
    const definition = definitionSchema.parse(schema);
    const { type } = definition;
    if (type === "record" || type === "error") return this.record(definition, scope);
    if (type === "array") return this.array(definition, scope);
    if (type === "map") return this.map(definition, scope);
    if (type === "enum") return this.enum(definition, scope);
    if (type === "fixed") return this.fixed(definition, scope);
    return { ...this.convert(type, scope), ...logicalType(String(type), definition) };
  }

  private lookUp(name: string, { namespace }: Scope): AvroType {
    const type = PRIMITIVES.get(name) ?? this.named.get(`${namespace}.${name}`) ?? this.named.get(name);
    if (!type) throw new TypeError("The schema uses a type that it does not define");
    return type;
  }

  private newName(): string {
    return `T${this.names++}`;
  }

  /** A record's bytes are just those of its fields, which the library gives as `f0`, `f1` and so on. */
  tuple(types: unknown[], name = this.newName()): unknown {
    return { type: "record", name, fields: types.map((type, index) => ({ name: `f${index}`, type })) };
  }

  private record(definition: Definition, scope: Scope): AvroType {
    const fullName = fullNameOf(definition, scope);
    const name = this.newName();
    // SQL has no recursive types, so a record inside itself is kept as JSON text.
    this.named.set(fullName, { decodeAs: name, sqlType: "VARCHAR", toJson: (value) => asText(toJson(value)) });
    const inner = { namespace: fullName.replace(/\.?[^.]*$/, ""), depth: scope.depth + 1 };
    const written = definition.fields ?? [];
    if (written.length > LIMITS.columns) throw pastLimit("columns");
    const names = distinctNames(written.map((field) => field.name));
    const fields = written.map(({ type }, at) => ({
      ...this.convert(type, inner),
      name: names[at] ?? "",
      key: `f${at}`,
    }));
    const width = fields.reduce((sum, field) => sum + (field.width ?? 1), 0) || 1;
    if (width > LIMITS.columns) throw pastLimit("columns");

    function toJson(value: Record<string, unknown>): unknown {
      const record: Record<string, unknown> = Object.create(null);
      for (const field of fields) record[field.name] = field.toJson(value[field.key]);
      return record;
    }
    const members = fields.map((field) => `${quoteName(field.name)} ${field.sqlType}`);
    const type =
      fields.length > 0
        ? { sqlType: `STRUCT(${members.join(", ")})`, toJson, fields, width }
        : { sqlType: "VARCHAR", toJson: () => "{}" };
    this.named.set(fullName, { ...type, decodeAs: name });
    const types = fields.map((field) => field.decodeAs);
    return { ...type, decodeAs: this.tuple(types, name) };
  }

  /** Each item is counted, since the library would follow a damaged length until memory ran out. */
  private countedItems(...types: unknown[]): unknown {
    return { type: "array", items: this.tuple([...types, { type: "null", logicalType: COUNTED }]) };
  }

  private array({ items }: Definition, scope: Scope): AvroType {
    const item = this.convert(items, { ...scope, depth: scope.depth + 1 });
    return {
      decodeAs: this.countedItems(item.decodeAs),
      sqlType: `${item.sqlType}[]`,
      width: item.width,
      toJson: (values: { f0: unknown }[]) => values.map(({ f0 }) => item.toJson(f0)),
    };
  }

  /** A map has the bytes of an array of keys and values. */
  private map({ values }: Definition, scope: Scope): AvroType {
    const value = this.convert(values, { ...scope, depth: scope.depth + 1 });
    return {
      decodeAs: this.countedItems("bytes", value.decodeAs),
      sqlType: `MAP(VARCHAR, ${value.sqlType})`,
      width: value.width,
      toJson: (entries: { f0: Buffer; f1: unknown }[]) =>
        Object.fromEntries(entries.map(({ f0, f1 }) => [toText(f0), value.toJson(f1)])),
    };
  }

  private enum(definition: Definition, scope: Scope): AvroType {
    function toJson(index: number): string {
      const symbol = definition.symbols?.[index];
      if (symbol === undefined) throw new RangeError("The enum has no such symbol");
      return symbol;
    }
    const type = { decodeAs: "int", sqlType: "VARCHAR", toJson };
    this.named.set(fullNameOf(definition, scope), type);
    return type;
  }

  private fixed(definition: Definition, scope: Scope): AvroType {
    const name = this.newName();
    const type = { ...fixedBytes(name, definition.size ?? 0), ...logicalType("fixed", definition, definition.size) };
    this.named.set(fullNameOf(definition, scope), { ...type, decodeAs: name });
    return type;
  }

  private union(schemas: unknown[], scope: Scope): AvroType {
    const branches = schemas.map((schema) => this.convert(schema, scope));
    const filled = branches.filter(({ decodeAs }) => decodeAs !== "null");
    const [only] = filled;
    if (only && filled.length === 1) {
      const decodeAs = branches.map((branch) => branch.decodeAs);
      const direct = only.direct && directOrNull(only.direct, branches.indexOf(only), branches.length);
      return { ...only, decodeAs, direct, toJson: (value) => (value === null ? null : only.toJson(value)) };
    }
    // Each branch becomes a record of its own, so that the library says which one a value took.
    const byName = new Map(branches.map((branch) => [this.newName(), branch]));
    const sqlType = filled.length > 0 ? commonType(filled) : "VARCHAR";
    function toJson(wrapped: Record<string, { f0: unknown }>): unknown {
      const [name = ""] = Object.keys(wrapped);
      return asText(byName.get(name)?.toJson(wrapped[name]?.f0) ?? null);
    }
    return { decodeAs: [...byName].map(([name, branch]) => this.tuple([branch.decodeAs], name)), sqlType, toJson };
  }
}

function fullNameOf({ name = "", namespace }: Definition, scope: Scope): string {
  const prefix = namespace ?? scope.namespace;
  return name.includes(".") || prefix === "" ? name : `${prefix}.${name}`;
}
