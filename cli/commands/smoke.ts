import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { smokeFolder } from "../../functions/deployment.ts";
import { wireGate } from "../../functions/wiring.ts";
import { type ApiClient, ApiError, apiClient } from "../../shared/api/client.ts";
import type { Gate } from "../../shared/gate/types.ts";
import type { ObjectStore } from "../../shared/model/object-store.ts";
import type { RunDetail, RunState } from "../../shared/model/records.ts";
import { quarantineKey } from "../../shared/object-keys/quarantine-key.ts";
import { MINUTE, SECOND } from "../../shared/util/time.ts";
import { EXIT } from "../errors.ts";
import { paint, print, printable, printJson } from "../output/terminal.ts";
import { fetchDeployment, signedFetch } from "../targets/stage.ts";

const REASON = "weir smoke";
const STEP_TIMEOUT = 3 * MINUTE;

interface SmokeFile {
  key: string;
  body: string;
}

/** Runs one step, prints whether it passed, and returns its value. A failure ends the smoke test. */
type Step = <Value>(description: string, attempt: () => Promise<Value>) => Promise<Value>;

function ensure(condition: unknown, message: string): asserts condition {
  if (!condition) throw new Error(message);
}

/** Whether the API or AWS denied access, which retrying cannot fix. */
const isDenied = (error: unknown): boolean =>
  (error instanceof ApiError && error.status === 403) || (error instanceof Error && error.name === "AccessDenied");

async function retry<Value>(attempt: () => Promise<Value>): Promise<Value> {
  for (const end = Date.now() + STEP_TIMEOUT; ; await sleep(SECOND)) {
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
async function landAndWait(gate: Gate, api: ApiClient, { key, body }: SmokeFile): Promise<RunDetail> {
  await gate.landing.put(key, body, "text/csv");
  return retry(async () => {
    for await (const object of gate.landing.versions(key)) {
      const runId = (await gate.landing.tags(object))["weir-run"];
      if (runId) return api.run(runId);
    }
    throw new Error("It got no verdict. Look at the bucket's EventBridge setting, then the check function's log.");
  });
}

function ensureState(run: RunDetail, state: RunState): RunDetail {
  ensure(run.state === state, `Run ${run.run_id} is ${run.state} (${run.action}). ${run.headline ?? ""}`);
  return run;
}

/** Lands a good and a bad file, follows each to its end, and erases Weir's copies of them. */
async function smoke(gate: Gate, api: ApiClient, step: Step): Promise<void> {
  const file = (id: string): SmokeFile => {
    const token = randomUUID();
    return { key: `${smokeFolder(gate.settings.prefixes[0] ?? "")}${token}.csv`, body: `id,token\n${id},${token}\n` };
  };
  const [good, bad] = [file("1"), file("")];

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
    const gate = await step("the API answers a signed request", async () =>
      wireGate(await fetchDeployment(stage, fetchApi), Date.now),
    );
    await smoke(gate, apiClient(fetchApi), step);
    return EXIT.ok;
  } catch {
    // The step that failed has said why.
    return EXIT.blocked;
  }
}
