/** Measures a landed delivery with its companions: on DuckDB, or on the remote engine if it is too much for that. */

import type { DataFile } from "../../formats/types.ts";
import { stageIdentity } from "../../ledger/stage.ts";
import type { LoadedFile, Measurement, MeasureRequest, RemoteEngine } from "../../measure/types.ts";
import type { Contract, Rule } from "../../model/contract.ts";
import { OUT_OF_RESOURCES, type Result } from "../../model/result.ts";
import { knownDateFormats } from "../../monitors/column/date-format.ts";
import { warmUp } from "../../sql/duckdb/database.ts";
import { explainQueryError, isOutOfResources, OUT_OF_MEMORY } from "../../sql/errors.ts";
import { age, SECOND } from "../../util/time.ts";
import { bytesOf, type Delivery, type DeliverySource, download } from "../deliveries/delivery.ts";
import { SMOKE_DATASET, SMOKE_ON_ATHENA } from "../state/new-dataset.ts";
import type { Waiting } from "../state/progress.ts";
import type { Gate } from "../types.ts";
import { fetchCompanions, type LocatedCompanion, locateCompanions, stillAwaited, versionsOf } from "./companions.ts";
import { loadHistory, type Measured, measureLocally, type Subject } from "./judgement.ts";
import { isBlocking, refuseRemoteSplit } from "./set-aside.ts";
import { CRASHES_BEFORE_REMOTE, describeCrashes, describeDeadEnd, failedMeasurement } from "./unread.ts";

/** The engine is stopped this long before the worker, which leaves time to store the verdict and act on it. */
const TIME_TO_ACT = 60 * SECOND;

interface DeliveryRequest {
  subject: Subject;
  source: DeliverySource;
  /** A temporary folder for the downloads. */
  scratch: string;
  /** What the last attempt returned, if it had to wait. */
  waiting: Waiting;
  /** When a recheck was asked for. */
  reviewedAt?: string;
  /** How many workers have died on the delivery. */
  crashes: number;
}

interface MeasuredDelivery {
  measured: Measured;
  /** The companions of which a newer version may still come. */
  awaited: LocatedCompanion[];
  /** The rows, if they are loaded in DuckDB. The caller closes it. */
  file?: LoadedFile;
  /** No engine could take it, so it was not read. */
  isTooLarge?: boolean;
}

type Outcome = Omit<MeasuredDelivery, "awaited"> | { waiting: Waiting };

/** What either engine needs besides the delivery. */
type Inputs = Pick<MeasureRequest, "companions" | "hashKey">;

export async function measureDelivery(
  gate: Gate,
  delivery: Delivery,
  request: DeliveryRequest,
): Promise<MeasuredDelivery | { waiting: Waiting }> {
  const { subject, source, scratch, waiting, crashes } = request;
  const located = await locateCompanions(subject.placement, subject.file, { store: gate.landing }, gate);
  const awaited = stillAwaited(located, delivery);
  const isMissing = awaited.some(({ found, isBehind }) => !found || isBehind);
  const wouldFailAgain = awaited.length > 0 && waiting.failedAgainst === versionsOf(awaited);
  if (isMissing || wouldFailAgain) return { waiting };
  const [companions, { hashKey }] = await Promise.all([fetchCompanions(located, scratch), stageIdentity(gate.ledger)]);

  const { remote } = gate;
  const testsAthena = subject.placement.dataset === SMOKE_DATASET && subject.file.endsWith(SMOKE_ON_ATHENA);
  const maxLocalBytes = testsAthena ? 0 : gate.settings.maxLocalBytes;
  const isOversized = bytesOf(source.objects) > maxLocalBytes;
  if (isOversized && !remote) {
    const message = `It has ${subject.bytes} bytes, over the size limit of ${maxLocalBytes} without Athena.`;
    return { ...(await tooLarge(subject, "size", message)), awaited: [] };
  }
  const keepsCrashing = !isOversized && crashes >= CRASHES_BEFORE_REMOTE;
  const exhausted = waiting.exhausted ?? (keepsCrashing ? describeCrashes(crashes) : undefined);
  const outcome =
    remote && (isOversized || exhausted)
      ? await measureRemotely(remote, { ...request, waiting: { ...waiting, exhausted } }, { companions, hashKey })
      : await measureHere(gate, delivery, request, { companions, hashKey });
  return "waiting" in outcome ? outcome : { ...outcome, awaited: outcome.isTooLarge ? [] : awaited };
}

async function tooLarge(subject: Subject, id: string, message: string): Promise<Omit<MeasuredDelivery, "awaited">> {
  const measured = { measurement: failedMeasurement(id, message), history: await loadHistory(subject), durationMs: 0 };
  return { measured, isTooLarge: true };
}

async function measureHere(
  gate: Gate,
  delivery: Delivery,
  { subject, source, scratch }: DeliveryRequest,
  inputs: Inputs,
): Promise<Outcome> {
  // This worker may have no time or disk left, so the next one goes to the remote engine.
  const handOver = async (exhausted: string): Promise<Outcome> =>
    gate.remote ? { waiting: { exhausted } } : tooLarge(subject, OUT_OF_RESOURCES, describeDeadEnd(exhausted));

  // A DuckDB session that ran a rule's SQL is not reused, so start the next one while the file downloads.
  warmUp();
  let downloads: DataFile[];
  try {
    downloads = await download(source, scratch, "data");
  } catch (error) {
    if (!isOutOfResources(explainQueryError(error))) throw error;
    return handOver("The file could not be downloaded: it ran out of disk space");
  }
  // A copy in quarantine has another key. Results name the key that landed.
  const files = downloads.map(({ path, name }, index) => ({ path, name: delivery.objects[index]?.key ?? name }));
  const local = await measureLocally(subject, { ...inputs, files, deadline: gate.deadline() - TIME_TO_ACT });
  const failure = failureOf(local.measured.measurement);
  if (failure?.id === OUT_OF_RESOURCES) return handOver(failure.message);
  const starved = gate.remote && (await findStarvedRule(subject.placement.contract, local.measured.measurement));
  if (!starved) return local;
  await local.file.close();
  return handOver(`The rule ${starved.id} ran out of memory`);
}

/** A rule with its own SQL fails alone when memory runs out. Finds one that would hold the file, and that Athena can run. */
async function findStarvedRule(contract: Contract, { results }: Measurement): Promise<Rule | undefined> {
  const starved = results.filter(
    (result) => result.state === "error" && result.message.includes(OUT_OF_MEMORY) && isBlocking(result, contract),
  );
  if (starved.length === 0) return undefined;
  const { findRuleProblem } = await import("../../measure/athena/warnings.ts");
  return contract.rules.find(
    (rule) => starved.some(({ id }) => id === rule.id) && !findRuleProblem(rule, contract.timezone),
  );
}

/** Why the delivery could not be measured, if so. */
const failureOf = ({ rowCount, results }: Measurement): Result | undefined =>
  rowCount === null ? results[0] : undefined;

async function measureRemotely(
  remote: RemoteEngine,
  { subject, source, waiting, reviewedAt }: DeliveryRequest,
  inputs: Inputs,
): Promise<Outcome> {
  const { runId, arrivedAt } = subject;
  const history = await loadHistory(subject);
  const reply = await remote({
    ...inputs,
    runId,
    arrivedAt,
    contract: subject.placement.contract,
    store: source.store,
    files: source.objects,
    knownDateFormats: knownDateFormats(history),
    progress: waiting.remote,
  });
  if ("progress" in reply) return { waiting: { ...waiting, remote: reply.progress } };
  const { measurement } = reply;
  const failure = failureOf(measurement);
  if (failure && waiting.exhausted) {
    return tooLarge(subject, OUT_OF_RESOURCES, describeDeadEnd(waiting.exhausted, failure.message));
  }
  const split = refuseRemoteSplit(subject, measurement.results);
  return { measured: { measurement, history, durationMs: age(reviewedAt ?? arrivedAt), split } };
}
