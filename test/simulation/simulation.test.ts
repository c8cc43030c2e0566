import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { collect } from "../../shared/util/collections.ts";
import { directDynamo } from "../support/direct-dynamo.ts";
import { memoryDynamo } from "./memory-dynamo.ts";
import { checkPromises } from "./promises.ts";
import { play } from "./world.ts";

// `WEIR_SCHEDULES` says how many seeds to play and `WEIR_SEED` which is the first, so processes can share a long run.
const SCHEDULES = Number(process.env.WEIR_SCHEDULES ?? 40);
const FIRST_SEED = Number(process.env.WEIR_SEED ?? 0);

const shared = vi.hoisted(() => ({ ids: 0, measured: new Map(), disk: undefined }));

// Ids decide shards and so the order of listings, which a seed must fix.
vi.mock("node:crypto", async (original) => ({
  ...(await original()),
  randomUUID: () => `id-${shared.ids++}`,
  randomBytes: (size) => Buffer.from(String(shared.ids++).padStart(size, "0")),
}));
vi.mock("../../shared/util/temporary.ts", async (original) => ({
  ...(await original()),
  withScratch: (work) => work(`scratch-${shared.ids++}`),
}));
// Each content is measured and split by the real engine once, beforehand, so that no schedule depends on how long that takes.
vi.mock("../../shared/measure/measure-file.ts", () => ({
  async measureFile({ files }) {
    const { measurement, rowRules, good, refusal } = shared.measured.get(shared.disk.get(files[0].path).toString());
    async function split() {
      if (refusal) throw refusal;
      const copy = `${files[0].path}.good`;
      shared.disk.set(copy, good.bytes);
      const [badRows, landedRows] = [good.badRows * files.length, good.landedRows * files.length];
      return { badRows, landedRows, copies: files.map(() => copy), measurement: structuredClone(good.measurement) };
    }
    const writeFailedRows = async () => false;
    return { measurement: structuredClone(measurement), rowRules, split, writeFailedRows, close: async () => {} };
  },
}));

async function splitOnce(loaded, { threshold }) {
  if (!loaded.measurement.results.some(({ failed_rows }) => failed_rows)) return {};
  try {
    const good = await loaded.split({ ruleIds: loaded.rowRules, threshold });
    return { good: { ...good, bytes: await readFile(good.copies[0]) } };
  } catch (error) {
    if (error.name !== "CannotSplit") throw error;
    return { refusal: error };
  }
}

beforeAll(async () => {
  const { measureFile } = await vi.importActual<typeof import("../../shared/measure/measure-file.ts")>(
    "../../shared/measure/measure-file.ts",
  );
  const { CONTENTS, CONTRACT, disk } = await import("./world.ts");
  const folder = await mkdtemp(join(tmpdir(), "weir-test-"));
  const files = [{ path: join(folder, "upload.csv"), name: "upload.csv" }];
  for (const text of CONTENTS) {
    await writeFile(files[0].path, text);
    const loaded = await measureFile({
      files,
      contract: CONTRACT,
      arrivedAt: "2027-01-04T12:00:00.000Z",
      hashKey: "key",
    });
    const { measurement, rowRules } = loaded;
    shared.measured.set(text, { measurement, rowRules, ...(await splitOnce(loaded, CONTRACT.setAside)) });
    await loaded.close();
  }
  await rm(folder, { recursive: true });
  shared.disk = disk;
  vi.useFakeTimers({ toFake: ["Date"] });
});
afterAll(() => vi.useRealTimers());

async function brokenPromise(seed, options?) {
  shared.ids = 0;
  try {
    const world = await play(seed, options);
    await checkPromises(world);
    return { steps: world.steps };
  } catch (error) {
    return { broken: `seed ${seed}: ${error.message.slice(0, 300)}` };
  }
}

test.each([
  [4635, "two runs of one moment race to the totals"],
  [6259, "the newer version of one second is erased before the older is seen"],
])("seed %i keeps the promises, where %s", async (seed) => {
  expect((await brokenPromise(seed)).broken).toBeUndefined();
});

test(`the promises hold in ${SCHEDULES} schedules of crashes, failures, repeats and races`, {
  timeout: 0,
}, async () => {
  const outcomes = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SCHEDULES; seed++) outcomes.push(await brokenPromise(seed));
  expect(outcomes.flatMap(({ broken }) => broken ?? [])).toEqual([]);
  const total = (name) => outcomes.reduce((sum, { steps }) => sum + steps[name], 0);
  if (process.env.WEIR_SCHEDULES)
    console.log({ calls: total("calls"), failures: total("failures"), crashes: total("crashes") });
  expect(total("crashes")).toBeGreaterThan(0);
  expect(total("failures")).toBeGreaterThan(0);
});

test.each([1, 2, 3, 4])("seed %i gives the same schedule and the same ledger on dynalite", async (seed) => {
  async function ending(dynamo) {
    const { steps } = await brokenPromise(seed, { dynamo });
    return {
      calls: steps.calls,
      items: Object.fromEntries((await dynamo.scan()).map((item) => [item.pk.S + item.sk.S, item])),
    };
  }
  expect(await ending(memoryDynamo())).toEqual(await ending(await directDynamo()));
});

const WITHOUT = {
  "copies pinned to the judged bytes": (gate) => {
    const { copyFrom } = gate.clean;
    gate.clean.copyFrom = async (source, object, key) =>
      copyFrom(source, (await source.head(object.key)) ?? object, key);
  },
  "the copy of the good rows": (gate) => {
    const { copyFrom } = gate.clean;
    gate.clean.copyFrom = async (source, object, key) => {
      const landed = object.key.includes("/_good_rows/") && (await gate.landing.head(key));
      return landed ? copyFrom(gate.landing, landed, key) : copyFrom(source, object, key);
    };
  },
  "the record of what is published": (gate) => {
    const { get } = gate.ledger;
    gate.ledger.get = async (key) => {
      const item = await get(key);
      return item && key.sk === "SLOT" ? { ...item, doc: { lease: item.doc.lease } } : item;
    };
  },
  "leases and conditional writes": (gate) => {
    const { put } = gate.ledger;
    gate.ledger.put = (key, doc, options) =>
      put(key, doc?.lease ? { ...doc, lease: undefined } : doc, { ...options, ifRevision: undefined });
  },
  "a retry of failed alerts": (gate) => {
    const { notify } = gate;
    // The schedule's own failures seldom hit an alert that nothing repeats, so each worker also loses its first.
    let sent = 0;
    gate.notify = async (notice) => sent++ > 0 && notify(notice).catch(() => {});
  },
  "the time at which a multipart upload ended": (gate) => {
    const { getMany } = gate.ledger;
    gate.ledger.getMany = async (wanted) => {
      if (!wanted[0]?.sk.startsWith("ARRIVAL#")) return getMany(wanted);
      const parts = await collect(gate.landing.list(""));
      return parts.map(({ key, lastModified }) => ({ doc: { key, at: lastModified } }));
    };
  },
  "the sweep for lost events": (gate) => {
    const { versions } = gate.landing;
    gate.landing.versions = (prefix) => (prefix === "" ? [] : versions(prefix));
  },
};

test.each(Object.entries(WITHOUT))("a promise breaks without %s", async (_, sabotage) => {
  let broken: string;
  for (let seed = 0; seed < 300 && !broken; seed++) ({ broken } = await brokenPromise(seed, { sabotage }));
  expect(broken).toMatch(/upload|run \w+|email|parts|alert on/);
});
