import assert from "node:assert/strict";
import { fileDelivery, folderRunId } from "../../shared/gate/deliveries/delivery.ts";
import { decode } from "../../shared/ledger/codec.ts";
import { datasetKey } from "../../shared/ledger/datasets.ts";
import { listAlerts, listRuns } from "../../shared/review/queries.ts";
import { APPENDED, content, TABLES, uploadNumber } from "./world.ts";

const isJob = ({ key }) => TABLES.includes(key);
const isMarker = (key) => key.endsWith("_SUCCESS");
const folderOf = (key) => key.replace(/[^/]*$/, "");
const runIdOf = ({ key, objects }) => (isJob({ key }) ? folderRunId(objects) : fileDelivery(objects[0]).runId);
const docsOf = (items, runId, sk) =>
  items.filter((item) => item.pk.S === `RUN#${runId}` && item.sk.S.startsWith(sk)).map((item) => decode([item.doc]));

/** No byte reaches the clean bucket without a verdict on those bytes or a recorded release. */
function nothingUnchecked({ uploads, cleanWrites }) {
  const newest = new Map();
  for (const { key, text, ledger } of cleanWrites) {
    if (isMarker(key)) continue;
    const upload = uploads[uploadNumber(text)];
    const isGood = upload.kind !== "bad" && text === content({ ...upload, kind: "good" });
    const passed = isGood && docsOf(ledger, runIdOf(upload), "BODY").some(({ run }) => run.action !== "BLOCK");
    const released = docsOf(ledger, runIdOf(upload), "REVIEW").some(({ type }) => type === "release");
    assert(passed || released, `upload ${upload.number} reached ${key} with neither a pass nor a release`);
    assert(upload.number >= (newest.get(key) ?? 0), `upload ${upload.number} replaced a newer ${key}`);
    assert(isJob(upload) || upload.number !== newest.get(key), `upload ${upload.number} was copied twice`);
    if (!isJob(upload)) newest.set(key, upload.number);
  }
}

/** Below a marker, every job is whole. A rerun never stands beside the job before it, nor gives way to an older one. */
function nothingMixed({ uploads, cleanWrites }) {
  const newest = new Map();
  for (const { after } of cleanWrites) {
    for (const folder of after.flatMap(([key]) => (isMarker(key) ? folderOf(key) : []))) {
      const parts = after.filter(([key]) => key.startsWith(folder) && !isMarker(key));
      const jobs = [...new Set(parts.map(([, text]) => uploads[uploadNumber(text)]))] as typeof uploads;
      assert(jobs.length > 0, "a marker stood over no parts");
      const written = jobs.flatMap(({ objects }) => objects.filter(({ key }) => key.startsWith(folder)));
      assert.equal(parts.length, written.length, "a marker stood over some of a job's parts");
      if (folder === APPENDED) continue;
      assert.equal(jobs.length, 1, "two jobs' parts stood side by side");
      assert(jobs[0].number >= (newest.get(jobs[0].key) ?? 0), `upload ${jobs[0].number} replaced a newer job`);
      newest.set(jobs[0].key, jobs[0].number);
    }
  }
}

/** Every landed file ends up published or held, with one run, and the clean bucket has the newest good version. */
function nothingLost({ uploads, landing, clean, quarantine }, runs) {
  assert.equal(new Set(runs.map(({ run_id }) => run_id)).size, runs.length, "a run is listed twice");
  const landed = new Set(uploads.map(runIdOf));
  assert.deepEqual(
    runs.filter(({ run_id }) => !landed.has(run_id)),
    [],
    "a run is of no upload",
  );

  for (const upload of uploads) {
    const run = runs.find(({ run_id }) => run_id === runIdOf(upload));
    // A job's parts are a delivery only while they are the folder's.
    const isThere = ({ key, versionId, etag }) =>
      landing.find(key, isJob(upload) ? undefined : versionId)?.etag === etag;
    if (!upload.objects.every(isThere)) continue;
    const endings =
      upload.kind !== "bad"
        ? ["published", "superseded", "released", "rejected"]
        : ["held", "superseded", "released", "rejected"];
    assert(endings.includes(run?.state), `${upload.kind} upload ${upload.number} ended ${run?.state}`);

    const arrivedAt = upload.objects.at(-1).arrivedAt;
    assert(run.arrived_at >= arrivedAt, `upload ${upload.number} is said to have arrived before it ended`);

    const inClean = uploadNumber(clean.text(upload.objects[0].key));
    if (run.state === "superseded") assert(inClean > upload.number, `nothing superseded upload ${upload.number}`);
    if (["published", "released"].includes(run.state))
      assert(inClean >= upload.number, `upload ${upload.number} is not in clean`);
    if (run.state === "held") {
      assert(!(inClean > upload.number), `upload ${upload.number} still awaits review behind a newer version`);
      assert.equal(uploadNumber(quarantine.text(`${run.run_id}/${upload.objects[0].key}`)), upload.number);
    }
    const tag = landing.pinned(upload.objects[0]).tags["weir-status"];
    const published = upload.kind === "split" ? "split" : "passed";
    if (run.state !== "superseded") assert.equal(tag, { published, released: "passed" }[run.state] ?? run.state);
  }
}

/** Every BLOCK is alerted, and an alert is open exactly while it holds a file. */
function nothingUntold({ notices }, runs, alerts) {
  const messages = notices.filter(({ format }) => format === "json").map(({ body }) => JSON.parse(body));
  for (const run of runs.filter(({ action }) => action === "BLOCK")) {
    assert(
      messages.some(({ type, run_id }) => type === "run" && run_id === run.run_id),
      `run ${run.run_id} was never announced`,
    );
    const alert = alerts.find(({ alert_id }) => alert_id === run.alert_id);
    assert(
      messages.some(
        ({ type, alert_id, files }) => type === "alert" && alert_id === alert.alert_id && files >= alert.files,
      ),
      "no email counts it",
    );
    if (run.state === "held")
      assert.notEqual(alert.state, "resolved", `run ${run.run_id} is held under a resolved alert`);
  }
  for (const alert of alerts.filter(({ action, state }) => action === "BLOCK" && state !== "resolved")) {
    assert(
      runs.some((run) => run.alert_id === alert.alert_id && run.state === "held"),
      `alert on ${alert.finding} is open for nothing`,
    );
  }
}

/** A run that left rows out counts them and is announced, and its copy of the good rows does not stay in quarantine. */
function nothingDroppedInSilence({ uploads, notices, quarantine }, runs) {
  const messages = notices.filter(({ format }) => format === "json").map(({ body }) => JSON.parse(body));
  for (const upload of uploads.filter(({ kind }) => kind === "split")) {
    const run = runs.find(({ run_id }) => run_id === runIdOf(upload));
    if (run?.state !== "published") continue;
    const told = messages.find(({ type, run_id }) => type === "run" && run_id === run.run_id);
    assert(told, `run ${run.run_id} set rows aside and was never announced`);
    assert.equal(run.set_aside_rows, upload.objects.length, `run ${run.run_id} miscounts the rows set aside`);
  }
  const left = quarantine.keys().filter((key) => key.includes("/_good_rows/"));
  assert.deepEqual(left, [], `good rows stayed in quarantine as ${left}`);
}

/** Each hour's totals count every file that is in the history once, unless it corrects another. */
function nothingMiscounted(items) {
  const inPartition = (kind) => items.filter(({ pk }) => pk.S.startsWith(`${kind}#`));
  const learned = inPartition("HISTORY").map(({ doc }) => decode([doc]));
  const originals = learned.filter(({ runId }) => runId && !docsOf(items, runId, "BODY")[0].corrects);
  const counted = inPartition("HOURS").reduce((files, { count_files }) => files + Number(count_files.N), 0);
  // Accepting a file that is already published is one request, which a person repeats if it fails. Nobody does here.
  const isAccepting = (runId) => docsOf(items, runId, "REVIEW").some(({ as_normal, outcome }) => as_normal && !outcome);
  const halfAccepted = inPartition("HOURS")
    .flatMap((hour) => Object.keys(hour).flatMap((name) => /^added_(.+)/.exec(name)?.[1] ?? []))
    .filter((runId) => isAccepting(runId) && !learned.some((one) => one.runId === runId));
  const expected = originals.length + halfAccepted.length;
  assert.equal(counted, expected, `the hours count ${counted} of ${expected} uploads`);
}

/** Every run can be found by its key, as a purge must, and the totals have the dataset's latest tallies. */
async function nothingUnlisted({ ledger, items }, runs) {
  const docs = (kind) => items.filter(({ sk }) => sk.S.startsWith(kind)).map(({ doc }) => decode([doc]));
  const pointers = new Set(docs("RUN#").map(({ runId }) => runId));
  for (const { run_id } of runs) assert(pointers.has(run_id), `run ${run_id} is not listed under its key`);
  const status = await ledger.get(datasetKey("orders"));
  const [line] = docs("TOTALS").flatMap(Object.values);
  assert.deepEqual(line?.dimensions, status?.doc.last_run.dimensions, "the totals are out of date");
}

export async function checkPromises(world) {
  const runs = (await listRuns(world, { limit: 500 })).items;
  const alerts = (await listAlerts(world, { states: ["open", "acknowledged", "resolved"], limit: 500 })).items;
  nothingUnchecked(world);
  nothingMixed(world);
  nothingLost(world, runs);
  nothingUntold(world, runs, alerts);
  nothingDroppedInSilence(world, runs);
  nothingMiscounted(world.items);
  await nothingUnlisted(world, runs);
}
