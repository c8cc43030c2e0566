/**
 * Infers each column's type and profiles it. A text column's type is guessed from its first values, and the scan that
 * profiles the column also checks the guess against every value. If one does not fit, the column is guessed again.
 */

import { type AggregateSource, toCount } from "../sql/aggregates.ts";
import type { SqlRow } from "../sql/engine.ts";
import { clamp, roundToDigits } from "../util/numbers.ts";
import type { Field, MeasuredColumn, ProfiledField, QueryContext, Spelling, ValueContext } from "./field.ts";
import { maskProfiles, type Privacy } from "./personal/masking.ts";
import { maskSwaps } from "./personal/swaps.ts";
import { type ColumnNames, type ColumnScan, type ColumnSql, ownNames, scanColumns } from "./scan-columns.ts";
import {
  countValues,
  NO_RANGE,
  readStatistics,
  type Statistics,
  type StatisticsPlan,
  statisticAggregates,
  summedMoments,
} from "./statistics.ts";
import { countDistinctValues } from "./value-counts.ts";
import { numberAdvice, typeAdvice } from "./values/advice.ts";
import { type Guess, guessSpelling, likeliestSpelling, type SpellingHints } from "./values/infer.ts";
import { asKey, asNumber, asText, asValue, readSpelled, unconvertedTime } from "./values/read.ts";
import { isNumeric, isTemporal } from "./values/spellings.ts";

interface DeclaredField {
  field: Field;
  hints: SpellingHints;
  privacy?: Privacy;
}

/** What has been learned about a column so far. */
interface ColumnState extends DeclaredField {
  /** Its first values, and any value that did not fit a guess. */
  examples: string[];
  /** The regular expressions of the spellings that some value did not fit. */
  ruledOut: Set<string>;
  valueCounts?: AggregateSource;
}

/** One guess at a column's type, and the scan that checks it. */
interface Attempt extends Guess {
  column: ColumnState;
  /** The column, with the guessed type. */
  field: Field;
  scan: ColumnScan;
}

const EXAMPLE_CELLS = 4000;
const EXAMPLE_ROWS = { min: 12, max: 100 };
const EXAMPLE_LENGTH = 80;
/** Above this many rows, distinct counts are estimated, except for columns with few values. */
export const EXACT_DISTINCT_ROWS = 100_000;

export async function profileColumns(
  declared: DeclaredField[],
  context: QueryContext,
): Promise<{ rowCount: number; fields: ProfiledField[] }> {
  const fields = declared.map(({ field }) => field);
  const [{ rowCount, valueCounts }, examples] = await Promise.all([
    countRows(fields, context),
    firstValues(fields, context),
  ]);
  const columns = declared.map(
    (column, index): ColumnState => ({
      ...column,
      examples: examples[index] ?? [],
      ruledOut: new Set(),
      valueCounts: valueCounts[index],
    }),
  );

  const profiled = new Map<ColumnState, ProfiledField>();
  while (profiled.size < columns.length) {
    const pending = columns.filter((column) => !profiled.has(column));
    const attempts = pending.map((column) => planAttempt(column, rowCount, context));
    const scans = attempts.map(({ scan }) => scan);
    const rows = await scanColumns(scans, rowCount, context.engine);
    for (const attempt of attempts) {
      const { column, spelling, scan } = attempt;
      const row = rows.get(scan) ?? {};
      if (typeof row.misfit === "string") {
        column.examples.push(row.misfit);
        if (spelling) column.ruledOut.add(spelling.regex);
      } else {
        profiled.set(column, toProfiledField(attempt, row, rowCount, context));
      }
    }
  }
  const masked = maskFields(columns, profiled, context.arrivedAt);
  const allExamples = columns.map((column) => column.examples);
  return { rowCount, fields: await maskSwaps(masked, allExamples, context) };
}

async function countRows(
  fields: Field[],
  context: QueryContext,
): Promise<{ rowCount: number; valueCounts: (AggregateSource | undefined)[] }> {
  const [row] = await context.engine.query(`select count(*) as n from ${context.table}`);
  const rowCount = toCount(row?.n);
  const valueCounts = rowCount > EXACT_DISTINCT_ROWS ? await countDistinctValues(fields, rowCount, context) : [];
  return { rowCount, valueCounts };
}

const asExample = (text: string): string => `substr(${text}, 1, ${EXAMPLE_LENGTH})`;

/** Like `asExample`. A character may take two places in a string. */
const toExample = (text: string): string =>
  text.length > EXAMPLE_LENGTH ? [...text.slice(0, 2 * EXAMPLE_LENGTH)].slice(0, EXAMPLE_LENGTH).join("") : text;

/** Each column's distinct values in the first rows, as text. */
async function firstValues(fields: Field[], context: QueryContext): Promise<string[][]> {
  if (fields.length === 0) return [];
  const limit = clamp(Math.floor(EXAMPLE_CELLS / fields.length), EXAMPLE_ROWS.min, EXAMPLE_ROWS.max);
  const select = fields.map((field, index) => {
    // A cell that a local reader parsed is known to fit in memory, and cutting it here saves planning.
    const text = context.engine.keep && !field.typedByFile ? field.sql : asExample(asText(field, context));
    return `${text} as e${index}`;
  });
  const head = `(select * from ${context.table} limit ${limit}) head`;
  const rows = await context.engine.query(`select ${select.join(", ")} from ${head}`);
  return fields.map((_, index) => {
    const texts = rows.flatMap((row) => (row[`e${index}`] as string | null) ?? []);
    return [...new Set(texts.map(toExample))];
  });
}

function planAttempt(column: ColumnState, rowCount: number, context: QueryContext): Attempt {
  const { hints, examples, ruledOut, valueCounts } = column;
  const canGuess = !column.field.storedAs && (examples.length > 0 || column.field.declared || hints.ownPattern);
  const guess = canGuess ? guessSpelling(column.field, hints, examples, ruledOut) : {};
  const { spelling } = guess;
  const field = spelling ? { ...column.field, type: spelling.type, spelling } : column.field;

  const scan: ColumnScan = {
    cell: field.sql,
    sqlType: field.storedAs,
    pivot: pivotOf(column, context),
    source: valueCounts ?? { from: context.table },
    toSql: (names) => profileSql(attempt, names, rowCount, context),
  };
  const attempt = { ...guess, column, field, scan };
  return attempt;
}

/** A number near the column's values: its first one. */
function pivotOf({ field, examples }: ColumnState, { engine }: QueryContext): number {
  const first = Number(examples[0]?.replaceAll(field.numbers.thousands ?? "_", "").replace(",", "."));
  if (!Number.isFinite(first)) return 0;
  // Athena logs statements, so they must not hold a cell's exact value.
  return engine.keep ? first : roundToDigits(first, 3);
}

function planStatistics(
  attempt: Attempt,
  { cell, value, pivot }: ColumnNames,
  rowCount: number,
  context: ValueContext,
): StatisticsPlan {
  const field = { ...attempt.field, sql: cell };
  const { source } = attempt.scan;
  const isTallied = source.weight !== undefined;
  const hasRowPerValue = isTallied && (field.storedAs || asKey(field, context) === field.sql);
  const exact = isTallied || rowCount <= EXACT_DISTINCT_ROWS;
  const numberCount = countValues(field.storedAs ? value : field.sql, source);
  return {
    type: field.type,
    cell,
    value,
    weight: source.weight,
    distinct: hasRowPerValue ? `count(${value})` : context.dialect.distinctCount(value, exact),
    toText: (sql) => `cast(${sql} as varchar)`,
    utc: isTemporal(field.type) && unconvertedTime(field, context).utc,
    moments: summedMoments(value, numberCount, { value: attempt.scan.pivot, sql: pivot }, source),
  };
}

/** The statistics, and as `misfit` a value that disproves the guess, if there is one. */
function profileSql(attempt: Attempt, names: ColumnNames, rowCount: number, context: QueryContext): ColumnSql {
  const { spelling, swapped, column } = attempt;
  const field = { ...attempt.field, sql: names.cell };
  const { value } = names;
  const { dialect } = context;
  const findMisfit = (fits: string): string => asExample(`min(case when ${fits} then null else ${field.sql} end)`);
  const finite = field.type === "number" ? dialect.storedNumber(value, "DOUBLE") : value;
  const isSpelled = ({ layout, regex }: Spelling): string =>
    (layout && dialect.printsAs?.(value, field.sql, layout)) ??
    `${finite} is not null and ${dialect.matches(field.sql, regex)}`;

  const aggregates = statisticAggregates(planStatistics(attempt, names, rowCount, context));
  if (spelling) aggregates.misfit = findMisfit(isSpelled(spelling));
  // The first rows were all null, so find a value to guess from.
  else if (!field.storedAs && column.examples.length === 0) aggregates.misfit = asExample(`min(${field.sql})`);
  if (swapped) aggregates.swappedMisfit = findMisfit(`${readSpelled(field, swapped, context)} is not null`);
  return { read: profiledValue(field, context), aggregates };
}

function profiledValue(field: Field, context: ValueContext): string {
  if (isNumeric(field.type)) return asNumber(field, context);
  return isTemporal(field.type) ? unconvertedTime(field, context).sql : asValue(field, context);
}

function toProfiledField(attempt: Attempt, row: SqlRow, rowCount: number, context: ValueContext): ProfiledField {
  const { hints, examples, valueCounts } = attempt.column;
  const isText = attempt.field.type === "string";
  const { spelling, swapped } = isText ? likeliestSpelling(attempt.field, hints, examples) : attempt;
  const hasNonFinite = "numbers" in row && toCount(row.numbers) < toCount(row.filled);
  const field: Field = { ...attempt.field, spelling, hasNonFinite };
  const plan = planStatistics(attempt, ownNames(attempt.scan), rowCount, context);
  if (swapped && typeof row.swappedMisfit !== "string") field.ambiguous = true;
  return {
    ...field,
    valueCounts,
    numberAdvice: isText ? numberAdvice(field, examples) : undefined,
    typeAdvice: isText ? typeAdvice(field, examples) : undefined,
    profile: toProfile(field, readStatistics(plan, row, rowCount), rowCount),
  };
}

function toProfile(field: Field, statistics: Statistics, rowCount: number): MeasuredColumn {
  const profile: MeasuredColumn = { name: field.name, type: field.type, ...statistics, inferred: !field.typedByFile };
  if (field.ambiguous) Object.assign(profile, NO_RANGE);
  const hasDatesAsText = isTemporal(field.type) && !field.storedAs && profile.nulls < rowCount;
  if (hasDatesAsText) profile.dateFormat = field.spelling?.pattern ?? "iso";
  if (hasDatesAsText && field.ambiguous) profile.ambiguous = true;
  return profile;
}

function maskFields(columns: ColumnState[], profiled: Map<ColumnState, ProfiledField>, today: string): ProfiledField[] {
  const evidence = columns.flatMap((column) => {
    const field = profiled.get(column);
    if (!field) return [];
    const { privacy = {}, examples } = column;
    const reason = privacy.reason ?? (field.pii ? "declared" : undefined);
    return { field, profile: field.profile, privacy: { ...privacy, reason }, examples };
  });
  const profiles = maskProfiles(evidence, today);
  return evidence.map(({ field }, index) => {
    const profile = profiles[index] ?? field.profile;
    return { ...field, profile, pii: profile.pii === true };
  });
}
