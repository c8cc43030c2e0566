import * as z from "zod";
import { readDocument } from "../../contract/document.ts";
import { duration } from "../../model/schemas/values.ts";
import { ContractError } from "../../util/errors.ts";
import { unknownName, validate } from "../../util/validation.ts";
import { type ContractBuilder, createBuilder, type Imported, type Skipped } from "../importing/builder.ts";
import type { ContractDraft } from "../write.ts";
import { importProperty } from "./properties.ts";
import { importQuality } from "./quality.ts";
import { type Odcs, type OdcsTable, odcsSchema, physicalName, resolveReference } from "./source.ts";

/** The service levels that limit the age of data. "ly" is ODCS's short form of "latency". */
const FRESHNESS_PROPERTIES = ["latency", "ly", "freshness"];

export function readOdcs(path: string): Odcs {
  const { value, locate } = readDocument(path);
  return validate(odcsSchema, value, locate);
}

/** Turns an ODCS contract into Weir's: one for every table, or for the one named. */
export function importOdcs(odcs: Odcs, only?: string): Imported {
  const tables = odcs.schema.filter(
    (table) => only === undefined || only === table.name || only === table.physicalName,
  );
  if (only !== undefined && tables.length === 0) {
    throw new ContractError(unknownName("table", only, odcs.schema.map(physicalName)));
  }
  const skipped: Skipped = { expectations: [], keys: new Set() };
  const general = createBuilder(skipped);
  general.skipUnknownKeys(odcs, ["kind", "apiVersion", "schema", "slaDefaultElement", "slaProperties", "team"]);
  const owners = ownersOf(odcs, general);
  const freshness = freshnessByTable(odcs, general);
  const contracts = tables.map((table) => ({
    dataset: physicalName(table),
    description: table.description?.trim() || undefined,
    owners,
    freshness: freshness.get(physicalName(table)),
    ...importTable(createBuilder(skipped), odcs, table),
  }));
  if (tables.length === 0) general.skip("schema", "it has no table, so the contract checks nothing by itself");
  const keys = skipped.keys.size > 0 ? [`keys with no counterpart: ${[...skipped.keys].sort().join(", ")}`] : [];
  return { contracts: tables.length > 0 ? contracts : [{ owners }], skipped: [...skipped.expectations, ...keys] };
}

function importTable(builder: ContractBuilder, odcs: Odcs, table: OdcsTable): ContractDraft {
  builder.skipUnknownKeys(table, ["name", "physicalName", "description", "quality", "relationships", "properties"]);
  for (const property of table.properties) importProperty(builder, table, property);
  const key = table.properties.filter((property) => property.primaryKey).map(physicalName);
  if (key.length > 0) {
    builder.addRule(table.name, {
      rule_id: "primary_key",
      check_type: "primary_key",
      column_name: key,
      is_mandatory: true,
    });
  }
  importQuality(builder, table.quality, table);
  importRelationships(builder, odcs, table);
  const { columns, rules } = builder;
  return { columns: columns.size > 0 ? columns : undefined, rules: rules.length > 0 ? rules : undefined };
}

function importRelationships(builder: ContractBuilder, odcs: Odcs, table: OdcsTable): void {
  const links = [
    ...table.relationships.map(({ from = [], to }) => ({
      from: from.map((each) => resolveReference(odcs, each)?.column),
      to,
    })),
    ...table.properties.flatMap((property) =>
      property.relationships.flatMap(({ to }) => to.map((each) => ({ from: [physicalName(property)], to: [each] }))),
    ),
  ];
  for (const { from, to } of links) {
    const where = `${table.name}, relationship to ${to.join(" + ")}`;
    const [column] = from;
    const target = resolveReference(odcs, to[0] ?? "");
    if (to.length > 1) builder.skip(where, "a reference takes one column");
    else if (!target || !column) builder.skip(where, "it names a table or column that is not in this contract");
    else if (target.table === physicalName(table)) builder.skip(where, "a table cannot be its own reference");
    else {
      const check_against_value = { dataset: target.table, column: target.column };
      builder.addRule(where, { check_type: "referential_integrity", column_name: [column], check_against_value });
    }
  }
}

function ownersOf(odcs: Odcs, builder: ContractBuilder): string[] | undefined {
  const current = odcs.team.filter((member) => !member.dateOut);
  const owning = current.filter((member) => /owner/i.test(member.role ?? ""));
  const emails = (owning.length > 0 ? owning : current).flatMap(
    ({ username }) => z.email().safeParse(username).data ?? [],
  );
  if (emails.length < odcs.team.length) builder.skip("team", "only current owners with an email address become owners");
  return emails.length > 0 ? emails : undefined;
}

/** Writes a value and an ODCS unit as a contract's duration, such as `36h`, if Weir has that unit. */
function toDuration(value: unknown, unit: string): string | undefined {
  if (!/^(s|sec|second|min|minute|h|hr|hour|d|day)s?$/i.test(unit)) return undefined;
  const text = `${value}${unit.charAt(0).toLowerCase()}`;
  return duration.safeParse(text).success ? text : undefined;
}

function freshnessByTable(odcs: Odcs, builder: ContractBuilder): Map<string, ContractDraft["freshness"]> {
  const found = new Map<string, ContractDraft["freshness"]>();
  for (const { property, value, unit = "", element = odcs.slaDefaultElement ?? "" } of odcs.slaProperties) {
    const where = `slaProperties, ${property}`;
    const target = resolveReference(odcs, element);
    const max_delay = toDuration(value, unit);
    if (!FRESHNESS_PROPERTIES.includes(property)) {
      builder.skip(where, "Weir has no such check");
    } else if (!target) {
      builder.skip(where, `its element "${element}" is not a column of this contract`);
    } else if (!max_delay) {
      builder.skip(where, `"${value} ${unit}" is not a duration that Weir reads`);
    } else if (found.has(target.table)) {
      builder.skip(where, "a dataset has one freshness column");
    } else {
      found.set(target.table, { column: target.column, max_delay });
    }
  }
  return found;
}
