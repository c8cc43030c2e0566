import { expect, test } from "vitest";
import { sweep } from "../../../shared/sweeps/sweep.ts";
import { HOUR, MINUTE } from "../../../shared/util/time.ts";
import { handleDeadLetter, handleTask } from "../../../shared/worker/tasks.ts";
import { useClock } from "../../support/clock.ts";
import { badOrders, orders, testGate } from "../../support/gate.ts";

const tick = useClock();
const THEIRS = "id,quantity\ntheirs,1\n";

/** A gate whose clean bucket others write to. What they write is `THEIRS`. */
async function sharing(...theirKeys: string[]) {
  const world = await testGate();
  const { clean, landing } = world.gate;
  const { head } = clean;
  clean.isShared = true;
  clean.head = async (key) => (await head(key)) && { ...(await head(key)), isForeign: clean.text(key) === THEIRS };
  for (const key of theirKeys) clean.write(key, THEIRS);

  /** Replaces the landed job, and lets its quiet period pass. */
  async function writeJob(parts: Record<string, string>) {
    for (const key of landing.keys()) await landing.delete(key);
    for (const [key, text] of Object.entries(parts)) await handleTask(world.gate, world.upload(key, text));
    tick(11 * MINUTE);
  }
  return { ...world, clean, landing, writeJob };
}

test("a first job is no rerun of the parts that were there, so a cleared landing folder removes nothing", async () => {
  const { clean, writeJob, drain } = await sharing("orders/dt=1/000000_0");
  for (const day of [2, 1]) {
    await writeJob({ [`orders/dt=${day}/run-${day}-part-r-00000`]: orders() });
    await drain();
  }
  expect(clean.keys().filter((key) => !key.endsWith("_SUCCESS"))).toEqual([
    "orders/dt=1/000000_0",
    "orders/dt=1/run-1-part-r-00000",
    "orders/dt=2/run-2-part-r-00000",
  ]);
});

test("a rerun leaves someone else's part that has the key of a held one", async () => {
  const { clean, writeJob, drain } = await sharing("orders/000001_0");
  for (const parts of [
    { "orders/000000_0": orders(), "orders/000001_0": badOrders() },
    { "orders/000000_0": orders() },
  ]) {
    await writeJob(parts);
    await drain();
  }
  expect(clean.keys()).toEqual(["orders/000000_0", "orders/000001_0", "orders/_SUCCESS"]);
  expect(clean.text("orders/000001_0")).toBe(THEIRS);
});

test("someone else's part does not stand in for one that is erased in mid-copy", async () => {
  const { clean, landing, writeJob, drain } = await sharing("orders/000001_0");
  const parts = { "orders/000000_0": orders(), "orders/000001_0": orders() };
  await writeJob(parts);
  const { copyFrom } = clean;
  clean.copyFrom = async (...args) => {
    const landed = await landing.head("orders/000001_0");
    if (landed) await landing.delete(landed.key, landed.versionId);
    return copyFrom(...args);
  };
  await drain();
  expect(Object.keys(parts).map(clean.text)).toEqual(Object.values(parts));
});

test("someone else's write is not taken for a copy that was interrupted", async () => {
  const { gate, clean, upload } = await sharing();
  const [key, text, { copyFrom }] = ["orders/a.csv", orders(), clean];
  const task = upload(key, text);
  clean.copyFrom = () => Promise.reject(new Error("lost"));
  await expect(handleTask(gate, task)).rejects.toThrow("lost");
  Object.assign(clean, { copyFrom }).write(key, THEIRS);
  await handleTask(gate, task);
  expect(clean.text(key)).toBe(text);
});

test("a job that the bucket refuses raises an alert, and is published once the bucket accepts it", async () => {
  const { gate, clean, writeJob, drain, runs, alerts, queue } = await sharing();
  const working = { ...clean };
  const refuse = () => Promise.reject(new Error("not versioned"));
  Object.assign(clean, { copyFrom: refuse, put: refuse, delete: refuse });
  const text = orders();
  await writeJob({ "orders/000000_0": text });
  await handleTask(gate, queue.shift().task);
  await handleDeadLetter(gate, queue.shift().task);
  expect(await alerts()).toHaveLength(1);

  Object.assign(clean, working);
  tick(HOUR);
  await sweep(gate);
  await drain();
  expect(await runs()).toMatchObject([{ state: "published" }]);
  expect(clean.text("orders/000000_0")).toBe(text);
});
