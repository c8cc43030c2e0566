import { randomBytes } from "node:crypto";
import { loadCompanions } from "../../checks/companions/load.ts";
import { type Companions, isSidecarId } from "../../checks/companions/locate.ts";
import { withSharedPartitions } from "../../formats/partition-columns.ts";
import { type Relation, UnreadableFile } from "../../formats/types.ts";
import { ANSWERS_PREFIX } from "../../model/analytics.ts";
import type { FormatOptions } from "../../model/contract.ts";
import { ObjectGone, type ObjectStore } from "../../model/object-store.ts";
import { fileFailure, OUT_OF_RESOURCES, type Result } from "../../model/result.ts";
import { type Athena, startQuery } from "../../sql/athena/api.ts";
import { TRINO } from "../../sql/athena/dialect.ts";
import {
  openResumableEngine,
  QueryPending,
  QueryStopped,
  type ResumableEngine,
  type StartedQueries,
} from "../../sql/athena/resumable-engine.ts";
import { duckdbEngine } from "../../sql/duckdb/engine.ts";
import { openSession, type Session } from "../../sql/duckdb/session.ts";
import { QueryError } from "../../sql/errors.ts";
import { measureRelation } from "../measure-relation.ts";
import type { Measurement, RemoteEngine, RemoteRequest } from "../types.ts";
import { checkAudit, csvAudit, csvRelation } from "./csv.ts";
import { jsonRelation } from "./json.ts";
import { linesDefinition } from "./lines.ts";
import { parquetDefinition, parquetRelation } from "./parquet.ts";
import { type StagedReference, stageReferences } from "./references.ts";
import {
  deleteAll,
  describeParts,
  type Schema,
  stagedKeys,
  stageParts,
  stagingPrefix,
  wholeSchema,
} from "./staging.ts";

interface AthenaSetup {
  athena: Athena;
  /** The bucket that Athena reads copies from and writes its answers to. */
  staging: ObjectStore;
  /** The Glue database for the tables over those copies. */
  database: string;
}

/** What the gate stores between calls. */
interface Progress {
  /** Names this measurement's tables and queries. */
  job: string;
  schema: Schema;
  references: StagedReference[];
  /** How many objects were staged. */
  objects: number;
  started: StartedQueries;
}

/** One step of measuring a delivery on Athena: it starts the queries that can start, and waits for none. */
export async function measureOnAthena(setup: AthenaSetup, request: RemoteRequest): ReturnType<RemoteEngine> {
  let progress = request.progress as Progress | undefined;
  const session = await openSession();
  try {
    // Start again if any staged object has gone, because Athena would read a missing part as having no rows.
    if (progress?.objects !== (await stagedKeys(setup.staging, request)).length) {
      progress = await stage(setup, request, session);
    }
    const measurement = await measureStaged(setup, request, progress, session);
    await cleanUp(setup, request, progress);
    return { measurement };
  } catch (error) {
    if (error instanceof QueryPending) return { progress };
    if (error instanceof ObjectGone) await cleanUp(setup, request, progress);
    const failure = toFailure(error);
    if (!failure) throw error;
    await cleanUp(setup, request, progress);
    return { measurement: { rowCount: null, columns: [], results: [failure] } };
  } finally {
    await session.close();
  }
}

/** The result for an error that a retry would meet again. */
function toFailure(error: unknown): Result | undefined {
  if (error instanceof UnreadableFile) return fileFailure("readable", error.message);
  if (!(error instanceof QueryStopped || error instanceof QueryError)) return undefined;
  return fileFailure(OUT_OF_RESOURCES, `The file could not be checked on Athena: ${error.message}`);
}

async function stage({ staging }: AthenaSetup, request: RemoteRequest, session: Session): Promise<Progress> {
  const parts = await describeParts(session, request);
  await stageParts(staging, request, parts);
  const references = await stageReferences(session, staging, request);
  const objects = (await stagedKeys(staging, request)).length;
  return { job: randomBytes(12).toString("hex"), schema: wholeSchema(parts), references, objects, started: {} };
}

/** The delivery's schema, then each reference's. The table for the Nth schema reads the staged folder N. */
const schemasOf = ({ schema, references }: Progress): (Schema | undefined)[] => [
  schema,
  ...references.map((reference) => reference.schema),
];

const tableName = ({ job }: Progress, index: number): string => `weir_${job}_${index}`;

async function measureStaged(
  setup: AthenaSetup,
  request: RemoteRequest,
  progress: Progress,
  session: Session,
): Promise<Measurement> {
  const { job, started } = progress;
  const { contract, files } = request;
  const resumable = openResumableEngine(setup.athena, setup.database, job, started);
  try {
    await createTables(session, resumable, `${setup.staging.location}/${stagingPrefix(request)}`, progress);
    const keys = files.map(({ key }) => key);
    const relation = withSharedPartitions(await deliveryRelation(session, resumable, progress, contract.format), keys);
    const engine = { dialect: TRINO, query: resumable.query, vet: duckdbEngine(session).vet };
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    const companions = await stagedCompanions(request, progress, session);
    return (await measureRelation(engine, relation, { ...request, bytes, companions })).measurement;
  } finally {
    await resumable.close();
  }
}

async function createTables(
  session: Session,
  resumable: ResumableEngine,
  folder: string,
  progress: Progress,
): Promise<void> {
  const statements: string[] = [];
  for (const [index, schema] of schemasOf(progress).entries()) {
    if (!schema) continue;
    const location = `${folder}${index}/`;
    const definition =
      schema.format === "parquet"
        ? await parquetDefinition(session, schema, location)
        : linesDefinition(location, schema.format === "csv" ? schema.skipped : 0);
    statements.push(`create external table ${tableName(progress, index)} ${definition}`);
  }
  await Promise.all(statements.map(resumable.query));
}

async function deliveryRelation(
  session: Session,
  resumable: ResumableEngine,
  progress: Progress,
  format: FormatOptions,
): Promise<Relation> {
  const { schema } = progress;
  const table = tableName(progress, 0);
  if (schema.format === "parquet") return parquetRelation(session, table, schema, format);
  if (schema.format === "json") return jsonRelation(resumable.query, table, schema, format);
  const [audit] = await resumable.query(csvAudit(table, schema));
  return csvRelation(table, schema, format, checkAudit(audit));
}

/** Sidecars are small, and are read here on every call. References are the tables that were staged. */
async function stagedCompanions(request: RemoteRequest, progress: Progress, session: Session): Promise<Companions> {
  const sidecars = Object.entries(request.companions ?? {}).filter(([id]) => isSidecarId(id));
  const companions = await loadCompanions(session, { ...request, companions: Object.fromEntries(sidecars) });
  for (const [index, { id, schema, columns = [], problem }] of progress.references.entries()) {
    const relation = schema && (await parquetRelation(session, tableName(progress, index + 1), schema, {}));
    companions.set(id, { relation: relation && { ...relation, columns }, problem });
  }
  return companions;
}

/**
 * Drops the tables, then deletes the copies, then the answers. If this is interrupted while the copies are still there,
 * the next call finds the same answers; any later, it starts again.
 */
async function cleanUp(
  { athena, staging, database }: AthenaSetup,
  request: RemoteRequest,
  progress?: Progress,
): Promise<void> {
  const tables = progress ? schemasOf(progress).map((_, index) => tableName(progress, index)) : [];
  for (const table of tables) await startQuery(athena, `drop table if exists ${table}`, { database });
  await deleteAll(staging, await stagedKeys(staging, request));
  // The answers hold sample rows, so they must not be left behind.
  const answers = Object.values(progress?.started ?? {})
    .flat()
    .map((id) => `${ANSWERS_PREFIX}${id}.csv`);
  await deleteAll(
    staging,
    answers.flatMap((key) => [key, `${key}.metadata`]),
  );
}
