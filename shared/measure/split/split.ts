/** Writes a copy of a delivery without its bad rows, and measures the rows that are left. */

import { scratchPath } from "../../formats/bytes/source.ts";
import type { FileSource, Relation } from "../../formats/types.ts";
import type { Field } from "../../profile/field.ts";
import type { Session } from "../../sql/duckdb/session.ts";
import { explainQueryError } from "../../sql/errors.ts";
import { numberedRows } from "../../sql/numbered-rows.ts";
import { groupBy } from "../../util/collections.ts";
import { formatPercent, withThousands } from "../../util/numbers.ts";
import { allInParallel } from "../../util/parallel.ts";
import { brokenRules, type LoadedRows, selectFailures } from "../bad-rows/failures.ts";
import { countMalformed } from "../bad-rows/places.ts";
import type { Evaluation } from "../evaluate-rules.ts";
import type { Measurement, MeasureRequest } from "../types.ts";
import { compressAs } from "./compress.ts";
import { countParquetRows, splitParquet } from "./parquet.ts";
import { splitText } from "./text.ts";
import { CannotSplit, type GoodRows, type SplitRequest } from "./types.ts";

const BAD_ROWS = "bad_rows";
const GOOD_ROWS = "good_rows";

type Delivered = Pick<MeasureRequest, "files" | "contract">;

/** @throws CannotSplit */
export async function splitDelivery(rows: LoadedRows, delivered: Delivered, request: SplitRequest): Promise<GoodRows> {
  try {
    refuseLayout(rows.relation);
    const counts = await markBadRows(rows, request);
    const [copies, measurement] = await allInParallel(
      writeCopies(rows, delivered),
      measureGoodRows(rows, counts.badRows),
    );
    return { ...counts, copies, measurement };
  } catch (error) {
    const failure = explainQueryError(error);
    throw failure ? new CannotSplit(`the good rows could not be copied: ${failure.message}`) : error;
  }
}

function refuseLayout({ layout, sources = [] }: Relation): void {
  const isRewritable = ({ lines }: FileSource): boolean => !lines || Boolean(lines.breaks) || layout.format === "json";
  const hasRowsInPlace = layout.format === "parquet" || sources.some(({ lines }) => lines);
  if (!hasRowsInPlace || !sources.every(isRewritable)) {
    throw new CannotSplit(`Weir cannot write ${layout.format} files`);
  }
  if (sources.some(({ origin }) => !origin)) throw new CannotSplit("Weir cannot write archives");
  if (sources.some(({ lines }) => lines?.hasFooterFigure)) {
    throw new CannotSplit("its trailer or footer has a figure, which would no longer be true");
  }
  if (sources.some(({ lines }) => lines?.mayHaveFooter)) {
    throw new CannotSplit("its last rows look like totals or notes; set format.skip_footer to 0 if they are not");
  }
  // The rows after a cut never landed, so they would be neither published nor counted.
  if (layout.endsInLineBreak === false && sources.some(({ lines }) => lines?.lastRowIsUnfinished)) {
    throw new CannotSplit("it ends in the middle of a row, so it may be cut short");
  }
}

/** Lists the rows that broke a rule in the table `BAD_ROWS`, and counts them with the malformed ones. */
async function markBadRows(
  rows: LoadedRows,
  { ruleIds, threshold }: SplitRequest,
): Promise<Pick<GoodRows, "badRows" | "landedRows">> {
  const failures = await selectFailures(rows, brokenRules(rows, ruleIds));
  const [created] = await rows.session.query(`create table ${BAD_ROWS} as select weir_row from (${failures})`);
  const malformed = countMalformed(rows.parts);
  const badRows = Number(created?.Count) + malformed;
  const landedRows = rows.measurement.rowCount + malformed;
  if (badRows / landedRows > threshold) {
    const share = `${formatPercent(badRows / landedRows)}; ${formatPercent(threshold)} allowed`;
    throw new CannotSplit(`${withThousands(badRows)} of ${withThousands(landedRows)} rows are bad (${share})`);
  }
  if (badRows === landedRows) throw new CannotSplit("every row is bad");
  return { badRows, landedRows };
}

async function writeCopies(rows: LoadedRows, { files, contract }: Delivered): Promise<GoodRows["copies"]> {
  const { session, relation } = rows;
  const isParquet = relation.layout.format === "parquet";
  const copies = new Map<string | undefined, string>();
  let rowsBefore = 0;
  for (const source of relation.sources ?? []) {
    const rowCount = isParquet ? await countParquetRows(session, source) : (source.lines?.rows ?? 0);
    const selectBad = `select weir_row - ${rowsBefore + 1} as place from ${BAD_ROWS}
      where weir_row between ${rowsBefore + 1} and ${rowsBefore + rowCount}`;
    rowsBefore += rowCount;
    const places = await readPlaces(session, selectBad);
    if (places.length === 0 && !source.lines?.malformedRows) continue;
    const path = scratchPath(session);
    if (isParquet) await splitParquet(session, source, { places, selectBad }, path);
    else await splitText(source, places, contract.format, path);
    copies.set(source.origin?.file.path, await compressAs(session, source.origin?.layers ?? [], path));
  }
  if (rowsBefore !== rows.measurement.rowCount) throw new CannotSplit("its rows could not be traced to their files");
  return files.map(({ path }) => copies.get(path));
}

async function readPlaces(session: Session, select: string): Promise<number[]> {
  const result = await session.run(`select place::double from (${select}) order by 1`);
  const [places = []] = await result.getColumnsJS();
  return places as number[];
}

async function measureGoodRows(rows: LoadedRows, badRows: number): Promise<Measurement> {
  const { measurement } = await rows.measure(await goodRelation(rows), (fields) =>
    readAlike(fields, rows.fields) ? rulesSureToPass(rows.evaluations, badRows) : [],
  );
  return measurement;
}

/** Without its bad values a column may get another type, and then a rule may read it otherwise. */
function readAlike(some: Field[], others: Field[]): boolean {
  const readings = (fields: Field[]): string =>
    JSON.stringify(fields.map(({ name, type, spelling, ambiguous }) => [name, type, spelling, ambiguous]));
  return readings(some) === readings(others);
}

/** The ids of the rules that no row failed, that fewer rows cannot break, and that will still have a row to judge. */
function rulesSureToPass(evaluations: Evaluation[], badRows: number): string[] {
  const isSure = ({ holdsForSubsets, result }: Evaluation): boolean =>
    Boolean(holdsForSubsets) && (result.evaluated_rows ?? 0) > badRows;
  return groupBy(evaluations, ({ ruleId }) => ruleId).flatMap((parts) =>
    parts.every(isSure) ? (parts[0]?.ruleId ?? []) : [],
  );
}

/** A view of the good rows. They are not parsed or copied again. */
async function goodRelation({ session, relation }: LoadedRows): Promise<Relation> {
  const { table, hasRowid } = relation;
  let select = `select * exclude (weir_row) from ${numberedRows(table)} anti join ${BAD_ROWS} using (weir_row)`;
  if (hasRowid) {
    // Numbering takes one thread, so it is done once here and not in every scan.
    const ids = numberedRows(`(select rowid as id from ${table})`);
    await session.query(`create table bad_ids as select id from ${ids} semi join ${BAD_ROWS} using (weir_row)`);
    select = `select columns(lambda name: name <> 'rowid'), rowid from ${table} where rowid not in (from bad_ids)`;
  }
  await session.query(`create view ${GOOD_ROWS} as ${select}`);
  return { ...relation, table: GOOD_ROWS, findings: [], sources: [] };
}
