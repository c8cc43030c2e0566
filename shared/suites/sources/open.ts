import type { AthenaClient } from "@aws-sdk/client-athena";
import type { RedshiftDataClient } from "@aws-sdk/client-redshift-data";
import type { DataFile } from "../../formats/types.ts";
import { DEFAULT_SETTINGS } from "../../gate/settings.ts";
import type { ObjectStore } from "../../model/object-store.ts";
import type { Session } from "../../sql/duckdb/session.ts";
import type { QueryService } from "../../sql/service.ts";
import { findQueryProblem } from "../../sql/vet/query.ts";
import { isLocalTable, splitAddress, tableNames, tablesUsedBy } from "../select.ts";
import { safeMessageOf } from "../tests/result.ts";
import { type Suite, type SuiteQuery, type SuiteSource, type SuiteTable, type Test, TestError } from "../types.ts";
import { createView, duckdbSource } from "./duckdb.ts";
import { downloadAll, findLocalFiles, findObjects } from "./files.ts";

/** The clients that reach a suite's data. One that is absent is made from the process's AWS settings when needed. */
export interface Connections {
  bucket?(name: string): ObjectStore;
  clean?: ObjectStore;
  athena?: AthenaClient;
  /** The stage's Athena workgroup. It overrides the suite's own. */
  workgroup?: string;
  redshift?: RedshiftDataClient;
  /** Cancels a running Athena or Redshift query. */
  signal?: AbortSignal;
}

/** Opens the source for one of a test's queries. Its queries stop at `deadline` (epoch milliseconds). */
export type OpenSource = (test: Test, query: SuiteQuery, deadline: number) => Promise<SuiteSource>;

/** Reads the tables that these tests mention, once each, and locks the session to them. */
export async function openSources(
  session: Session,
  suite: Suite,
  tests: Test[],
  connections: Connections,
): Promise<OpenSource> {
  const failures = new Map<SuiteTable, unknown>();
  const paths: string[] = [];
  const fetchFiles = fileFetcher(session, suite, connections);
  for (const table of new Set(tests.flatMap((test) => tablesUsedBy(suite, test)))) {
    try {
      paths.push(...(await createView(session, table, await fetchFiles(table), suite.tables.indexOf(table))));
    } catch (error) {
      failures.set(table, error);
    }
  }
  await session.lock(paths);

  return async (test, { source, query }, deadline) => {
    if (source !== "s3") {
      const { serviceSource } = await import("./service.ts");
      return serviceSource(await openService(source, suite, connections), deadline, connections.signal);
    }
    const problem = await findQueryProblem(session, query, tableNames(suite));
    if (problem) throw new TestError(problem);
    const broken = tablesUsedBy(suite, test).find((table) => failures.has(table));
    if (broken) throw new TestError(`table ${broken.name} cannot be read: ${safeMessageOf(failures.get(broken))}`);
    return duckdbSource(session, deadline);
  };
}

/** Finds or downloads each table's files. The download limit applies to all the tables together. */
function fileFetcher(
  session: Session,
  suite: Suite,
  connections: Connections,
): (table: SuiteTable) => Promise<DataFile[]> {
  let bytes = 0;
  return async (table) => {
    if (isLocalTable(table)) return findLocalFiles(table.path, suite.path);
    const { bucket } = splitAddress(table.path);
    const store =
      bucket === undefined ? connections.clean : (connections.bucket?.(bucket) ?? (await openBucket(bucket)));
    if (!store) throw new TestError("clean:// needs --stage or --state");
    const objects = await findObjects(store, table.path);
    const size = objects.reduce((sum, object) => sum + object.size, 0);
    if (bytes + size > DEFAULT_SETTINGS.maxLocalBytes) {
      throw new TestError(
        `it is past the download limit of ${DEFAULT_SETTINGS.maxLocalBytes} bytes; use the source athena`,
      );
    }
    bytes += size;
    return downloadAll(store, objects, session.scratch);
  };
}

async function openBucket(name: string): Promise<ObjectStore> {
  const { s3Client, s3Store } = await import("../../storage/s3.ts");
  return s3Store(s3Client({ followRegionRedirects: true }), name);
}

/** An SDK is slow to load, so each is imported only when a test needs it. */
async function openService(name: "athena" | "redshift", suite: Suite, connections: Connections): Promise<QueryService> {
  if (name === "athena") {
    const { athenaClient, athenaService } = await import("../../sql/athena/api.ts");
    const workgroup = connections.workgroup ?? suite.athena?.workgroup ?? "primary";
    return athenaService({ client: connections.athena ?? athenaClient(), workgroup }, suite.athena?.databases[0]);
  }
  if (!suite.redshift) throw new TestError("the suite has no redshift key");
  const { redshiftService } = await import("../../sql/redshift/api.ts");
  return redshiftService(suite.redshift, connections.redshift);
}
