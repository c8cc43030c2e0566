/** Adds the columns that a delivery's keys give, such as `country` for `country=DE/part-0.csv`. */

import { commonFolder, partitionValues } from "../object-keys/partitions.ts";
import type { Session } from "../sql/duckdb/session.ts";
import { quoteText } from "../sql/quote.ts";
import { foldName } from "./names.ts";
import { PART_INDEX } from "./parts.ts";
import { columnSql } from "./sql.ts";
import { type FileSource, type Relation, type RelationColumn, UnreadableFile } from "./types.ts";

type Value = string | null;

/** A value that holds from one position in the table until the next step's. */
interface Step {
  from: number;
  value: Value;
}

/** `constants` are further columns with one value. A column that the files have themselves is left as it is. */
export async function withPartitionColumns(
  session: Session,
  relation: Relation,
  constants: [name: string, value: string][] = [],
): Promise<Relation> {
  const { table, columns, sources = [] } = relation;
  const values = sources.map(({ key = "" }) => new Map([...partitionValues(key), ...constants]));
  const own = new Set(columns.map(({ name }) => foldName(name)));
  const names = [...new Set(values.flatMap((each) => [...each.keys()]))].filter((name) => !own.has(foldName(name)));
  if (names.length === 0 || columns.length === 0) return relation;

  const varies = names.some((name) => new Set(values.map((each) => each.get(name))).size > 1);
  const { position, starts } = varies ? await locateParts(session, relation) : { position: "0", starts: [0] };
  const added = names.map((name, index) => textColumn(name, columns.length + index));
  const selects = added.map(({ name, sql }) => {
    const steps = starts.map((from, index) => ({ from, value: values[index]?.get(name) ?? null }));
    const changes = steps.filter(({ value }, index) => value !== steps[index - 1]?.value);
    return `${lookUp(position, changes)}::VARCHAR AS ${sql}`;
  });
  // A table's `rowid` is not among its `*`. A view's is.
  if (relation.hasRowid && !isScanned(relation)) selects.push("rowid");
  const view = `${table}_keyed`;
  await session.query(`CREATE VIEW ${view} AS SELECT *, ${selects.join(", ")} FROM ${table}`);
  return {
    ...relation,
    table: view,
    columns: [...columns, ...added],
    layout: { ...relation.layout, keyColumns: names },
  };
}

/** For an engine that cannot tell the parts apart: adds only the partitions that all of `keys` have in common. */
export function withSharedPartitions(relation: Relation, keys: string[]): Relation {
  const { table, columns, layout } = relation;
  const own = new Set(columns.map(({ name }) => foldName(name)));
  const shared = [...partitionValues(commonFolder(keys))].filter(([name]) => !own.has(foldName(name)));
  if (shared.length === 0) return relation;
  const added = shared.map(([name], index) => textColumn(name, columns.length + index));
  const selects = shared.map(([, value], index) => `cast(${literal(value)} as varchar) as ${added[index]?.sql}`);
  return {
    ...relation,
    table: `(select *, ${selects.join(", ")} from ${table} as unkeyed)`,
    columns: [...columns, ...added],
    layout: { ...layout, keyColumns: added.map(({ name }) => name) },
  };
}

const literal = (value: Value): string => (value === null ? "NULL" : quoteText(value));

function textColumn(name: string, index: number): RelationColumn {
  return { name, sql: columnSql(index), type: "text", sqlType: "VARCHAR" };
}

/** Whether the relation is over Parquet files, whose rows say which part they are from. */
export const isScanned = ({ paths }: Relation): boolean => paths.length > 0;

/** A binary search in SQL, so that a thousand partitions cost each row ten comparisons. */
function lookUp(position: string, steps: Step[]): string {
  const middle = steps.length >> 1;
  const { from = 0, value = null } = steps[middle] ?? {};
  if (middle === 0) return literal(value);
  const [before, after] = [lookUp(position, steps.slice(0, middle)), lookUp(position, steps.slice(middle))];
  return `(CASE WHEN ${position} < ${from} THEN ${before} ELSE ${after} END)`;
}

/** SQL for a row's position, and the position at which each part begins. */
async function locateParts(session: Session, relation: Relation): Promise<{ position: string; starts: number[] }> {
  const { table, sources = [], layout } = relation;
  if (isScanned(relation)) return { position: PART_INDEX, starts: [...sources.keys()] };
  let rows = 0;
  const starts = sources.map((source) => {
    const start = rows;
    rows += rowsOf(source, layout.format);
    return start;
  });
  const [found] = await session.query(`SELECT coalesce(max(rowid), -1) + 1 AS ids FROM ${table}`);
  // A part that had to be loaded twice leaves a gap in the ids.
  const position = Number(found?.ids) === rows ? "rowid" : "row_number() OVER (ORDER BY rowid) - 1";
  return { position, starts };
}

function rowsOf({ lines }: FileSource, format: string): number {
  // A CSV part of blank lines is passed over, and has no record of its lines.
  if (lines || format === "csv") return lines?.rows ?? 0;
  throw new UnreadableFile(`Weir cannot tell which partition each row of these ${format} parts is from`);
}
