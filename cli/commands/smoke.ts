import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { smokeFolder } from "../../functions/deployment.ts";
import { wireGate } from "../../functions/wiring.ts";
import { probeNotice, type Receipt, receiptKey } from "../../shared/alerts/channels/probe.ts";
import { type ApiClient, ApiError, apiClient } from "../../shared/api/client.ts";
import { SMOKE_ON_ATHENA } from "../../shared/gate/state/new-dataset.ts";
import type { Gate } from "../../shared/gate/types.ts";
import type { ObjectStore } from "../../shared/model/object-store.ts";
import type { RunDetail, RunState } from "../../shared/model/records.ts";
import { quarantineKey } from "../../shared/object-keys/quarantine-key.ts";
import { MINUTE, SECOND } from "../../shared/util/time.ts";
import { EXIT } from "../errors.ts";
import { note, paint, print, printable, printJson } from "../output/terminal.ts";
import { fetchDeployment, signedFetch } from "../targets/stage.ts";

const REASON = "weir smoke";
const STEP_TIMEOUT = 3 * MINUTE;
/** A check on Athena takes several rounds of queries, each 30 seconds apart. */
const ATHENA_TIMEOUT = 10 * MINUTE;

interface SmokeFile {
  key: string;
  body: string;
}

/** Runs one step, prints whether it passed, and returns its value. A failure is thrown on. */
type Step = <Value>(description: string, attempt: () => Promise<Value>) => Promise<Value>;

function ensure(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}

/** Whether the API or AWS denied access, which retrying cannot fix. */
const isDenied = (error: unknown): boolean =>
  (error instanceof ApiError && error.status === 403) || (error instanceof Error && error.name === "AccessDenied");

async function retry<Value>(attempt: () => Promise<Value>, timeout = STEP_TIMEOUT): Promise<Value> {
  for (const end = Date.now() + timeout; ; await sleep(SECOND)) {
    try {
      return await attempt();
    } catch (error) {
      if (isDenied(error) || Date.now() > end) throw error;
    }
  }
}

async function readText(store: ObjectStore, key: string): Promise<string | undefined> {
  const object = await store.head(key);
  return object && new TextDecoder().decode(await store.read(object, 0, object.size));
}

/** Lands a file and waits for its run. The tag on the landed object is the last thing that Weir writes. */
async function landAndWait(gate: Gate, api: ApiClient, { key, body }: SmokeFile, timeout?: number): Promise<RunDetail> {
  await gate.landing.put(key, body, "text/csv");
  return retry(async () => {
    for await (const object of gate.landing.versions(key)) {
      const runId = (await gate.landing.tags(object))["weir-run"];
      if (runId) return api.run(runId);
    }
    throw new Error("It got no verdict. Look at the bucket's EventBridge setting, then the check function's log.");
  }, timeout);
}

function ensureState(run: RunDetail, state: RunState): RunDetail {
  ensure(run.state === state, `Run ${run.run_id} is ${run.state} (${run.action}). ${run.headline ?? ""}`);
  return run;
}

/** A file with one row. The smoke contract holds it if its `id` is empty. */
function smokeFile({ settings }: Gate, id: string, ending = ".csv"): SmokeFile {
  const token = randomUUID();
  return { key: `${smokeFolder(settings.prefixes[0] ?? "")}${token}${ending}`, body: `id,token\n${id},${token}\n` };
}

/** Lands a good and a bad file, follows each to its end, and erases Weir's copies of them. */
async function smokeGate(gate: Gate, api: ApiClient, step: Step): Promise<void> {
  const [good, bad] = [smokeFile(gate, "1"), smokeFile(gate, "")];

  const held = await step("a bad file is judged and held", async () =>
    ensureState(await landAndWait(gate, api, bad), "held"),
  );
  await step("it is in quarantine, and not in the clean bucket", async () => {
    const key = quarantineKey(held.run_id, bad.key);
    ensure((await readText(gate.quarantine, key)) === bad.body, `${key} is absent or differs.`);
    ensure(!(await gate.clean.head(bad.key)), `${bad.key} is in the clean bucket.`);
  });
  const alertId = await step("an alert is open; its email should be in your inbox", async () => {
    ensure(held.alert_id, "The run has no alert.");
    ensure((await api.alert(held.alert_id)).held > 0, "The alert does not count the file.");
    return held.alert_id;
  });
  await step("rejecting the file resolves the alert", async () => {
    await retry(() => api.reviewAlert(alertId, { type: "reject" }, REASON));
    await retry(async () => ensure((await api.alert(alertId)).state === "resolved", "It is still open."));
  });
  // The good file goes last, so that the dataset is left looking healthy.
  await step("a good file is judged and published", async () =>
    ensureState(await landAndWait(gate, api, good), "published"),
  );
  await step("the clean bucket has its bytes", async () =>
    ensure((await readText(gate.clean, good.key)) === good.body, `${good.key} is absent or differs.`),
  );
  await step("purging erases Weir's copies", async () => {
    for (const { key } of [good, bad]) await retry(() => api.purge(key, REASON));
    ensure(!(await gate.clean.head(good.key)), `${good.key} is still in the clean bucket.`);
    ensure(!(await gate.quarantine.head(quarantineKey(held.run_id, bad.key))), `${bad.key} is still in quarantine.`);
  });
}

/** The check function sends this file to Athena, so the test covers that function's own rights. */
export async function smokeAthena(gate: Gate, api: ApiClient): Promise<void> {
  const file = smokeFile(gate, "1", SMOKE_ON_ATHENA);
  const run = await landAndWait(gate, api, file, ATHENA_TIMEOUT).catch((error: unknown) => {
    if (isDenied(error)) throw error;
    throw new Error("It got no verdict. The check function's log has the cause, and weir doctor may name it.");
  });
  await retry(() => api.purge(file.key, REASON));
  ensureState(run, "published");
  ensure(run.row_count === 1, `Athena counted ${run.row_count} rows in a file of one.`);
}

async function awaitReceipt(gate: Gate, probeId: string, channel: string): Promise<void> {
  const { failure } = await retry(async () => {
    const receipt = await gate.ledger.get<Receipt>(receiptKey(probeId, channel));
    ensure(receipt, "Its function did not answer. Look at that function's log, and at its queue.");
    return receipt.doc;
  });
  ensure(failure === undefined, `${failure}. Check the channel's secret.`);
}

/** Channels and Athena depend on nothing of each other's, so each is tested even if another fails. */
async function smokeExtras(gate: Gate, api: ApiClient, channels: string[], step: Step): Promise<boolean> {
  const probeId = randomUUID();
  const sent = channels.length > 0 ? gate.notify(probeNotice(gate.settings.stage, probeId)) : Promise.resolve();
  const steps = channels.map((name) =>
    step(`the channel ${name} takes a test message`, () => sent.then(() => awaitReceipt(gate, probeId, name))),
  );
  if (gate.remote) steps.push(step("a file is checked on Athena", () => smokeAthena(gate, api)));
  return (await Promise.allSettled(steps)).every(({ status }) => status === "fulfilled");
}

export async function run(_: string[], { stage, json }: { stage: string; json?: boolean }): Promise<number> {
  const fetchApi = await signedFetch(stage);
  const report = (description: string, error?: string): void => {
    if (json) printJson({ step: description, ok: error === undefined, error });
    else if (error === undefined) print(`${paint("green", "ok  ")} ${description}`);
    else print(`${paint("red", "FAIL")} ${description}`, `     ${printable(error)}`);
  };
  const step: Step = async (description, attempt) => {
    try {
      const value = await attempt();
      report(description);
      return value;
    } catch (error) {
      report(description, String(error instanceof Error ? error.message : error));
      throw error;
    }
  };
  try {
    const deployment = await step("the API answers a signed request", () => fetchDeployment(stage, fetchApi));
    const [gate, api] = [wireGate(deployment, Date.now), apiClient(fetchApi)];
    await smokeGate(gate, api, step);
    if (gate.remote && !json) note("Athena takes a few minutes.");
    return (await smokeExtras(gate, api, deployment.setup?.channels ?? [], step)) ? EXIT.ok : EXIT.blocked;
  } catch {
    // The step that failed has said why.
    return EXIT.blocked;
  }
}
