import { vi } from "vitest";
import { parseContract } from "../../shared/contract/parse.ts";
import { DEFAULT_SETTINGS } from "../../shared/gate/settings.ts";
import { stageIdentity } from "../../shared/ledger/stage.ts";
import { openLedger } from "../../shared/ledger/table.ts";
import { redrive } from "../../shared/review/bulk-decisions.ts";
import { reviewRun } from "../../shared/review/decisions.ts";
import { listRuns } from "../../shared/review/queries.ts";
import { sweep } from "../../shared/sweeps/sweep.ts";
import { collect } from "../../shared/util/collections.ts";
import { HOUR, MINUTE, SECOND } from "../../shared/util/time.ts";
import { handleDeadLetter, handleTask } from "../../shared/worker/tasks.ts";
import { currentSecond, memoryStore } from "../support/memory-store.ts";
import { memoryDynamo } from "./memory-dynamo.ts";
import { scheduler, seededRandom, throttled } from "./scheduler.ts";

/** Each job replaces the first two tables, of which one has partitions. Each job appends to the third. */
export const [FLAT, PARTITIONED, APPENDED] = ["orders/batch/", "orders/regions/", "orders/inserts/"];
export const TABLES = [FLAT, PARTITIONED, APPENDED];
const KEYS = ["orders/2027-01-01.csv", "orders/2027-01-01.csv", "orders/latest.csv", "orders/2027-01-02.csv"];
export const CONTRACT = parseContract({
  dataset: "orders",
  match: "orders/**",
  columns: { id: { required: true } },
  set_aside: { threshold: 0.5 },
});
const MAX_ACTIONS = 15;
const SIGNATURE = { by: "simulation", reason: "chance" };
const MAX_RECEIVES = 3;
const TIMEOUT = 15 * MINUTE;
const CALM = { failure: 0, crash: 0 };

/** Downloads stay in memory, by path. */
export const disk = new Map();

/** A file says which upload it is, and a bad row lacks an id. A file to split has one good row and one bad. */
const IDS = { good: ["1"], bad: [""], split: ["1", ""] };
export const content = ({ number, kind }) => `id,upload\n${IDS[kind].map((id) => `${id},${number}\n`).join("")}`;
export const CONTENTS = Object.keys(IDS).flatMap((kind) =>
  Array.from({ length: MAX_ACTIONS }, (_, number) => content({ number, kind })),
);
export const uploadNumber = (text) => Number(/,(\d+)\n$/.exec(text)?.[1]);

/** Plays one seeded schedule against the real gate and ledger, then lets it come to rest, and returns what happened. */
export async function play(seed, { sabotage = (_gate) => {}, dynamo = memoryDynamo() } = {}) {
  const random = seededRandom(seed);
  const tick = (milliseconds) => vi.setSystemTime(Date.now() + milliseconds);
  vi.setSystemTime("2027-01-04T12:00:00.000Z");
  disk.clear();

  const ledger = openLedger(dynamo, "weir");
  const save = async (path, bytes) => void disk.set(path, bytes);
  const versioned = random.chance(0.75);
  const uploads = [];
  const notices = [];
  const cleanWrites = [];
  const landing = memoryStore("landing", { versioned, save });
  const quarantine = memoryStore("quarantine", { save, load: async (path) => disk.get(path) });
  const clean = memoryStore("clean", {
    onWrite: ({ key, body }) =>
      cleanWrites.push({ key, text: body.toString(), after: clean.keys().map((each) => [each, clean.text(each)]) }),
  });
  const contracts = [CONTRACT];
  const clock = scheduler(random);
  const queue = [];
  const send = (task, delay = 0) => queue.push({ task, visibleAt: Date.now() + delay, receives: 0 });
  await stageIdentity(ledger);

  /** DynamoDB may write only some items of a batch. */
  async function sendToDynamo(command) {
    const writes = command.constructor.name === "BatchWriteItemCommand" ? command.input.RequestItems.weir : [];
    if (writes.length < 2 || !random.chance(faults.failure * 3)) return dynamo.send(command);
    writes.splice(random.below(writes.length), 1);
    await dynamo.send(command);
    // The ledger pauses in real time before it sends the rest, so the rest fails here, as it then might.
    throw throttled();
  }

  /** What warm functions remember. A function is used again unless its worker dies. */
  const warm = [];

  function gateFor(gated, deadline, connection) {
    const store = (real) => ({
      ...real,
      ...Object.fromEntries(
        ["head", "read", "download", "copyFrom", "put", "tag", "delete"].map((name) => [name, gated(real[name])]),
      ),
      ...Object.fromEntries(
        ["list", "versions"].map((name) => [
          name,
          async function* (...args) {
            yield* await gated(() => collect(real[name](...args)))();
          },
        ]),
      ),
    });
    const gate = {
      settings: { ...DEFAULT_SETTINGS, stage: "test", commandTarget: "--stage test" },
      contracts,
      ledger: { ...openLedger({ send: gated(sendToDynamo) }, "weir"), connection },
      landing: store(landing),
      clean: store(clean),
      quarantine: store(quarantine),
      notify: gated((notice) => notices.push(notice)),
      emit: gated(() => {}),
      enqueue: gated(send),
      deadline: () => deadline,
    };
    sabotage(gate);
    return gate;
  }

  function spawn(job, onDeath = () => {}) {
    const deadline = Date.now() + TIMEOUT;
    const [connection = {}] = warm.splice(random.below(warm.length + 1), 1);
    async function work(gated) {
      await job(gateFor(gated, deadline, connection)).catch(() => {});
      warm.push(connection);
    }
    clock.spawn(deadline, work, onDeath);
  }

  function receive() {
    const visible = queue.filter(({ visibleAt }) => visibleAt <= Date.now());
    if (visible.length === 0) return false;
    const [message] = queue.splice(queue.indexOf(random.pick(visible)), 1);
    const again = (delay) => queue.push({ ...message, receives: message.receives + 1, visibleAt: Date.now() + delay });
    const handle = message.receives < MAX_RECEIVES ? handleTask : handleDeadLetter;
    spawn(
      (gate) =>
        handle(gate, message.task).catch((error) =>
          error.name === "Busy" ? send(message.task, 3 * MINUTE) : again(SECOND),
        ),
      () => again(TIMEOUT + MINUTE),
    );
    return true;
  }

  function land(key, text, begunAt?) {
    const object = landing.write(key, text, { begunAt });
    const at = currentSecond();
    const deliveries = random.pick([0, 1, 1, 1, 2, 3]);
    for (let i = 0; i < deliveries; i++)
      send({ type: "landed", ...object, at }, random.below(3) * random.below(20 * SECOND));
    return { ...object, arrivedAt: at };
  }

  const newUpload = (key) => {
    const kind = random.pick(["good", "good", "split", "bad", "bad"]);
    const upload = { key, number: uploads.length, kind, objects: [] };
    uploads.push(upload);
    return upload;
  };

  async function passWithinQuietPeriod() {
    tick(random.below(7 * MINUTE));
    await work();
  }

  /** Some uploads are multipart, and take minutes. Returns when such a one began. */
  async function beginUpload() {
    if (random.chance(0.75)) return undefined;
    const begunAt = currentSecond();
    await passWithinQuietPeriod();
    return begunAt;
  }

  const jobTable = random.pick([FLAT, PARTITIONED]);
  const actions = {
    async upload() {
      const upload = newUpload(random.pick(KEYS));
      upload.objects = [land(upload.key, content(upload), await beginUpload())];
    },
    async rerunJob() {
      const upload = newUpload(jobTable);
      for (const key of landing.keys(jobTable)) await landing.delete(key);
      const suffix = random.pick(["", `-${upload.number}`]);
      const nameOf = (part) =>
        jobTable === FLAT ? `part-0000${part}${suffix}.csv` : `region=r${part}/part-00000${suffix}.csv`;
      const parts = Array.from({ length: 1 + random.below(3) }, (_, part) => jobTable + nameOf(part));
      const begunAt = await beginUpload();
      for (const key of parts) {
        if (begunAt) await passWithinQuietPeriod();
        upload.objects.push(land(key, content(upload), begunAt));
      }
      if (random.chance(0.8)) land(`${jobTable}_SUCCESS`, "");
    },
    appendJob() {
      const upload = newUpload(APPENDED);
      const query = `20270104_120000_${String(upload.number).padStart(5, "0")}_abcde`;
      upload.objects = [0, 1].map((part) => land(`${APPENDED}${query}_bucket-0000${part}`, content(upload)));
    },
    async remove() {
      const upload = random.pick(uploads.filter(({ key }) => !TABLES.includes(key)));
      if (upload) await landing.delete(upload.key, upload.objects[0].versionId);
    },
    async review() {
      const run = random.pick((await listRuns({ ledger }, { state: "held", limit: 20 })).items.toSorted(byId));
      const decision = random.pick([
        { type: "release", as_normal: false },
        { type: "release", as_normal: true },
        { type: "reject" },
        { type: "recheck" },
      ]);
      if (run) spawn((gate) => reviewRun(gate, run.run_id, decision, SIGNATURE));
    },
    sweep: () => spawn(sweep),
    wait: () => tick(random.below(20 * MINUTE)),
  };
  const script = [
    "upload",
    "upload",
    "upload",
    "upload",
    "rerunJob",
    "rerunJob",
    "appendJob",
    "remove",
    "review",
    "review",
    "review",
    "sweep",
    "wait",
  ];

  /** Releases on record when each byte reached the clean bucket. */
  let checkedWrites = 0;
  async function step(faults) {
    await clock.settle();
    await clock.step(faults);
    await clock.settle();
    for (; checkedWrites < cleanWrites.length; checkedWrites++) cleanWrites[checkedWrites].ledger = await dynamo.scan();
    tick(random.below(60));
  }

  const faults = { failure: random.pick([0, 0.01, 0.05, 0.15]), crash: random.pick([0, 0.005, 0.03]) };
  const workers = 1 + random.below(6);
  async function work() {
    for (let steps = random.below(4) * random.below(40); steps > 0; steps--) {
      if (clock.running.size < workers && !receive() && clock.running.size === 0) tick(SECOND);
      await step(faults);
    }
  }
  for (let remaining = MAX_ACTIONS - random.below(10); remaining > 0; remaining--) {
    await actions[random.pick(script)]();
    await work();
  }

  async function drain() {
    for (let steps = 0; queue.length > 0 || clock.running.size > 0 || !clock.idle(); steps++) {
      if (steps > 6000) throw new Error(`It never came to rest: ${JSON.stringify(queue)}`);
      if (clock.running.size < workers && !receive() && clock.running.size === 0) tick(MINUTE);
      await step(CALM);
    }
  }
  for (const job of [sweep, (gate) => redrive(gate, SIGNATURE), sweep]) {
    await drain();
    tick(5 * HOUR);
    spawn(job);
  }
  await drain();
  const items = await dynamo.scan();
  return { versioned, uploads, notices, cleanWrites, landing, clean, quarantine, ledger, items, steps: clock.steps };
}

const byId = (a, b) => (a.run_id < b.run_id ? -1 : 1);
