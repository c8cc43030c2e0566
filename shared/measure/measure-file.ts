import { stat } from "node:fs/promises";
import type { Companions } from "../checks/companions/locate.ts";
import { findScanDamage } from "../formats/read.ts";
import { readDelivery, rowsByPart } from "../formats/read-delivery.ts";
import { type DataFile, type Relation, TooLargeForDisk, UnreadableFile } from "../formats/types.ts";
import type { Rule } from "../model/contract.ts";
import { fileFailure, OUT_OF_RESOURCES, type Result } from "../model/result.ts";
import { profileContent } from "../profile/content.ts";
import type { Field } from "../profile/field.ts";
import { duckdbEngine } from "../sql/duckdb/engine.ts";
import { openSession, type Session } from "../sql/duckdb/session.ts";
import { explainQueryError, isOutOfResources } from "../sql/errors.ts";
import { userSqlOf } from "../sql/user-sql.ts";
import { badRowMethods } from "./bad-rows/loaded.ts";
import { linedParts } from "./bad-rows/places.ts";
import { type MeasuredRelation, measureProfiled, profileRelation } from "./measure-relation.ts";
import type { LoadedFile, MeasureRequest } from "./types.ts";

const SMALL_FILE_BYTES = 2_000_000;

type DateFormats = MeasureRequest["knownDateFormats"];

interface MeasureFileRequest extends Omit<MeasureRequest, "knownDateFormats"> {
  /** A promise lets the caller fetch the dataset's history while the file is being read. */
  knownDateFormats?: DateFormats | Promise<DateFormats>;
  /** Asks for `partRows`. */
  countsParts?: boolean;
}

/**
 * Reads a delivery into DuckDB, profiles its columns, and evaluates the contract's rules. The caller closes what is
 * returned. A file that cannot be read or finished gives a `rowCount` of null, and a result that says why.
 */
export async function measureFile(request: MeasureFileRequest): Promise<LoadedFile> {
  const { files, contract, arrivedAt, deadline, hashKey } = request;
  const bytes = await totalSize(files);
  const session = await openSession({ deadline, timezone: contract.timezone, small: bytes < SMALL_FILE_BYTES });
  let relation: Relation | undefined;
  try {
    relation = await readDelivery(session, files, contract.format);
    const companions = await readCompanions(session, request);
    if (contract.rules.some(hasUserSql)) await lockToInputs(session, relation, companions);

    const knownDateFormats = await request.knownDateFormats;
    const engine = duckdbEngine(session);
    async function measure(rows: Relation, skips?: (fields: Field[]) => string[]): Promise<MeasuredRelation> {
      const profiled = await profileRelation(engine, rows, { contract, arrivedAt, knownDateFormats });
      const { fields, rowCount } = profiled;
      // A job that is sent again under another date must still show as a repeat.
      const ownFields = fields.filter(({ name }) => !rows.layout.keyColumns?.includes(name));
      const [shape, measured] = await Promise.all([
        ownFields.length > 0 ? profileContent(session, rows, ownFields, rowCount, hashKey) : undefined,
        measureProfiled(profiled, rows, { contract, bytes, companions, skipped: skips?.(fields) }),
      ]);
      return { ...measured, measurement: { ...measured.measurement, shape } };
    }
    const measured = await measure(relation);
    const parts = linedParts(relation, measured.measurement.rowCount);
    const partRows = request.countsParts ? await rowsByPart(session, relation) : undefined;
    return {
      measurement: { ...measured.measurement, partRows },
      ...badRowMethods({ ...measured, session, relation, parts, measure, failures: new Map() }, request),
      close: session.close,
    };
  } catch (error) {
    const failure = await diagnose(error, session, relation).finally(session.close);
    return {
      measurement: { rowCount: null, columns: [], results: [failure] },
      writeFailedRows: async () => false,
      close: async () => {},
    };
  }
}

async function totalSize(files: DataFile[]): Promise<number> {
  const stats = await Promise.all(files.map(({ path }) => stat(path)));
  return stats.reduce((sum, { size }) => sum + size, 0);
}

/** Most contracts need no other file, so the code that reads them is loaded on demand. */
async function readCompanions(session: Session, request: MeasureFileRequest): Promise<Companions> {
  if (Object.keys(request.companions ?? {}).length === 0) return new Map();
  const { loadCompanions } = await import("../checks/companions/load.ts");
  return loadCompanions(session, request);
}

const hasUserSql = (rule: Rule): boolean => userSqlOf(rule).length > 0;

/** Keeps the SQL that a user wrote from reaching any file but the delivery and its companions. */
async function lockToInputs(session: Session, relation: Relation, companions: Companions): Promise<void> {
  const companionPaths = [...companions.values()].flatMap((companion) => companion.relation?.paths ?? []);
  await session.lock([...relation.paths, ...companionPaths]);
}

/** The result that says why the file cannot be checked. An error that a retry might not meet is rethrown. */
async function diagnose(error: unknown, session: Session, relation?: Relation): Promise<Result> {
  if (error instanceof TooLargeForDisk) return fileFailure(OUT_OF_RESOURCES, error.message);
  if (error instanceof UnreadableFile) return fileFailure("readable", error.message);
  const failure = explainQueryError(error);
  if (!failure) throw error;
  const message = `The file could not be checked: ${failure.message}`;
  if (isOutOfResources(failure)) return fileFailure(OUT_OF_RESOURCES, message);
  const damage = relation && (await findScanDamage(session, relation));
  return fileFailure("readable", damage?.message ?? message);
}
