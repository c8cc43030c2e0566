import type { ColumnType } from "../../model/profile.ts";
import { looksPersonal } from "../../profile/personal/detect.ts";
import type { ContractBuilder } from "../importing/builder.ts";
import type { ColumnDraft } from "../write.ts";
import { importQuality } from "./quality.ts";
import { type OdcsProperty, type OdcsTable, physicalName } from "./source.ts";

const KNOWN_KEYS = [
  "name",
  "physicalName",
  "description",
  "logicalType",
  "physicalType",
  "logicalTypeOptions",
  "required",
  "unique",
  "primaryKey",
  "primaryKeyPosition",
  "classification",
  "quality",
  "relationships",
  "properties",
  "items",
];

/** The types that ODCS and Weir call by the same name. */
const SHARED_TYPES: ColumnType[] = ["string", "integer", "number", "boolean", "date", "timestamp", "time"];
const SENSITIVE = /pii|personal|sensitive|confidential|restricted|secret/i;
const FORMATS = new Map<unknown, ColumnDraft["format"]>([
  ["email", "email"],
  ["uuid", "uuid"],
  ["uri", "url"],
  ["url", "url"],
]);

function typeOf({ logicalType, physicalType = "", logicalTypeOptions }: OdcsProperty): ColumnType | undefined {
  // Before v3.1, `date` also stood for timestamps and times.
  if (logicalType === "date" && /^time\b/i.test(physicalType)) return "time";
  if (logicalType === "date" && /time/i.test(physicalType)) return "timestamp";
  if (logicalType === "date" && /H/.test(String(logicalTypeOptions.format))) return "timestamp";
  return SHARED_TYPES.find((type) => type === logicalType);
}

/** Returns the column keys that express one of `logicalTypeOptions`, if there are any. */
function shorthandFor(option: string, value: unknown, type: ColumnType | undefined): ColumnDraft | undefined {
  const bound = typeof value === "number" ? value : String(value);
  if (option === "minLength") return { min_length: Number(value) };
  if (option === "maxLength") return { max_length: Number(value) };
  if (option === "pattern") return { pattern: String(value) };
  if (option === "minimum") return { min: bound };
  if (option === "maximum") return { max: bound };
  if (option !== "format") return undefined;
  if (type === "date" || type === "timestamp") return { date_format: String(value) };
  return FORMATS.has(value) ? { format: FORMATS.get(value) } : undefined;
}

function importOptions(builder: ContractBuilder, where: string, column: string, property: OdcsProperty): void {
  const options = property.logicalTypeOptions;
  const exclusive = [
    ["minimum", "exclusiveMinimum", "is_greater_than"],
    ["maximum", "exclusiveMaximum", "is_less_than"],
  ] as const;
  const handled = new Set<string>();
  for (const [inclusive, option, check_type] of exclusive) {
    // v3.0 spells it `minimum: 0, exclusiveMinimum: true`.
    const given = options[option];
    const bound = given === true ? options[inclusive] : given;
    handled.add(option);
    if (given === true) handled.add(inclusive);
    if (bound === undefined || bound === false) continue;
    builder.addRule(`${where}, ${option}`, {
      check_type,
      column_name: [column],
      check_against_value: bound,
      is_mandatory: true,
    });
  }
  for (const [option, value] of Object.entries(options)) {
    if (handled.has(option) || (option === "required" && property.properties)) continue;
    const keys = shorthandFor(option, value, typeOf(property));
    if (keys) builder.setColumn(`${where}, ${option}`, column, keys);
    else builder.skip(`${where}, ${option}`, "Weir has no such check");
  }
}

/** What a nested field inherits from the object that contains it. */
interface Parent {
  prefix: string;
  isOptional: boolean;
  isPersonal: boolean;
  required: unknown[];
}

const TOP_LEVEL: Parent = { prefix: "", isOptional: false, isPersonal: false, required: [] };

export function importProperty(
  builder: ContractBuilder,
  table: OdcsTable,
  property: OdcsProperty,
  parent = TOP_LEVEL,
): void {
  const column = parent.prefix + physicalName(property);
  const where = `${table.name}.${column}`;
  const type = typeOf(property);
  const isRequired = property.required === true || parent.required.includes(property.name);
  const isPersonal =
    parent.isPersonal ||
    [property.classification, ...(property.tags ?? [])].some((label) => SENSITIVE.test(label ?? ""));
  if (isRequired && parent.isOptional) builder.skip(`${where}, required`, "it is null whenever its optional parent is");
  builder.skipUnknownKeys(property, KNOWN_KEYS);
  if (property.items) builder.skip(`${where}, items`, "Weir does not check the items of a list");
  if (property.logicalType && !type && !property.properties) {
    builder.skip(where, `its type "${property.logicalType}" is not enforced`);
  }

  if (!property.properties) {
    builder.setColumn(where, column, {
      type,
      required: (isRequired && !parent.isOptional) || undefined,
      unique: property.unique || undefined,
      pii: isPersonal || looksPersonal(column) || undefined,
      description: property.description?.trim() || undefined,
    });
  }
  importOptions(builder, where, column, property);
  importQuality(builder, property.quality, table, column);
  for (const child of property.properties ?? []) {
    importProperty(builder, table, child, {
      prefix: `${column}.`,
      isOptional: parent.isOptional || !isRequired,
      isPersonal,
      required: [property.logicalTypeOptions.required ?? []].flat(),
    });
    if (child.primaryKey || child.relationships.length > 0) {
      builder.skip(`${where}.${child.name}`, "keys on nested fields are not carried over");
    }
  }
}
