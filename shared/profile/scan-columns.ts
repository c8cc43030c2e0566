/** Computes each column's aggregates, in as few queries as suit the engine and the table's shape. */

import { type AggregateSource, shareScan } from "../sql/aggregates.ts";
import type { Engine, SqlRow } from "../sql/engine.ts";
import { chunks, groupBy } from "../util/collections.ts";

/** What a column's SQL calls its inputs. */
export interface ColumnNames {
  cell: string;
  /** The cell, read as the column's type. */
  value: string;
  pivot: string;
}

export interface ColumnScan {
  cell: string;
  /** Absent for text. */
  sqlType?: string;
  /** A number near the column's values. */
  pivot: number;
  source: AggregateSource;
  toSql(names: ColumnNames): ColumnSql;
}

export interface ColumnSql {
  /** Reads the cell as its value. */
  read: string;
  aggregates: Record<string, string>;
}

/** DuckDB's planning time grows faster than the number of aggregates. */
const COLUMNS_PER_SCAN = 16;
/** Stacking saves a millisecond of planning for each column, and costs a little for each cell. */
const STACK = { minColumns: 8, maxColumns: 128, maxRows: 10_000, maxCells: 250_000 };
const STACKED_NAMES = { cell: "cell", value: "cell_value", pivot: "cell_pivot" };

export const ownNames = ({ cell, pivot }: ColumnScan): ColumnNames => ({
  cell,
  value: `${cell}v`,
  pivot: pivot.toExponential(),
});

/** Returns each column's aggregates by name. */
export async function scanColumns(
  columns: ColumnScan[],
  rowCount: number,
  engine: Engine,
): Promise<Map<ColumnScan, SqlRow>> {
  const stacks = engine.keep ? chooseStacks(columns, rowCount) : [];
  const stacked = new Set(stacks.flat());
  const others = columns.filter((column) => !stacked.has(column));
  // Locally there are at least two scans, because a session runs two queries at once and a small scan uses one thread.
  const batches = groupBy(others, ({ source }) => source.from).flatMap((group) =>
    engine.keep ? chunks(group, Math.min(COLUMNS_PER_SCAN, Math.ceil(group.length / 2))) : [group],
  );
  const rows = await Promise.all([
    ...stacks.map((stack) => scanStacked(stack, engine)),
    ...batches.map((batch) => scanSideBySide(batch, engine)),
  ]);
  const inOrder = rows.flat();
  return new Map([...stacked, ...batches.flat()].map((column, index) => [column, inOrder[index] ?? {}]));
}

/** Groups of columns of a short table that need the same SQL. */
function chooseStacks(columns: ColumnScan[], rowCount: number): ColumnScan[][] {
  if (rowCount === 0 || rowCount > STACK.maxRows || columns.length < STACK.minColumns) return [];
  const size = Math.min(STACK.maxColumns, Math.floor(STACK.maxCells / rowCount));
  return groupBy(columns, ({ source, sqlType, toSql }) => JSON.stringify([source, sqlType, toSql(STACKED_NAMES)]))
    .filter((alike) => alike.length >= STACK.minColumns)
    .flatMap((alike) => chunks(alike, size));
}

/** Runs columns that have the same source in one query. */
async function scanSideBySide(columns: ColumnScan[], engine: Engine): Promise<SqlRow[]> {
  const { from, weight } = columns[0]?.source ?? {};
  const plans = columns.map((column) => {
    const names = ownNames(column);
    const { read, aggregates } = column.toSql(names);
    return { inputs: `${names.cell}, ${read} as ${names.value}`, aggregates };
  });
  const inputs = [...plans.map((plan) => plan.inputs), ...(weight ? [weight] : [])];
  const { select, split } = shareScan(plans.map(({ aggregates }) => aggregates));
  const [row = {}] = await engine.query(`select ${select} from (select ${inputs.join(", ")} from ${from}) typed`);
  return columns.map((_, index) => split(row, index));
}

/** Puts the columns one below another, so that their SQL is planned only once. */
async function scanStacked(columns: ColumnScan[], engine: Engine): Promise<SqlRow[]> {
  const [first] = columns;
  if (!first) return [];
  const { cell, value, pivot } = STACKED_NAMES;
  const { read, aggregates } = first.toSql(STACKED_NAMES);
  const { select, split } = shareScan([aggregates]);
  const cells = columns.map((column) => column.cell).join(", ");
  const pivots = columns.map((column) => column.pivot.toExponential()).join(", ");
  const stack = `select unnest([${cells}]) as ${cell}, unnest(range(${columns.length})) as place from ${first.source.from}`;
  const typed = `select *, ${read} as ${value}, [${pivots}][place + 1] as ${pivot} from (${stack})`;
  const rows = await engine.query(`select ${select} from (${typed}) group by place order by place`);
  return rows.map((row) => split(row, 0));
}
