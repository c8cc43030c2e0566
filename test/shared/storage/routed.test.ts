import { describe, expect, test } from "vitest";
import { addressOf } from "../../../shared/model/object-store.ts";
import { routedStore } from "../../../shared/storage/routed.ts";
import { findUnseenFiles, restartSearch } from "../../../shared/sweeps/unseen-files.ts";
import { collect } from "../../../shared/util/collections.ts";
import { MINUTE } from "../../../shared/util/time.ts";
import { useClock } from "../../support/clock.ts";
import { badOrders, orders, testGate } from "../../support/gate.ts";
import { memoryStore } from "../../support/memory-store.ts";

const tick = useClock();

function twoBuckets() {
  const [one, two] = [memoryStore("s3://one"), memoryStore("s3://two")];
  const routes = [
    { prefix: "c/", store: one },
    { prefix: "b/in/", store: two },
    { prefix: "a/", store: one },
  ];
  return { one, two, prefixes: routes.map(({ prefix }) => prefix), routed: routedStore(routes) };
}

describe("a routed store", () => {
  const { one, two, routed } = twoBuckets();
  for (const store of [one, two]) {
    for (const key of ["a/1", "a/2", "b/in/1", "b/in/2", "b/out/1", "c/1"]) store.write(key, store.location);
  }
  const keysOf = async (objects) => (await collect(objects)).map(({ key }) => key);
  const ALL = ["a/1", "a/2", "b/in/1", "b/in/2", "c/1"];

  test.each(["", "a/2", "b/", "b/in/", "b/out/", "d"])("lists the watched keys under %j, in order", async (prefix) => {
    expect(await keysOf(routed.list(prefix))).toEqual(ALL.filter((key) => key.startsWith(prefix)));
  });

  test.each(["", "a/1", "a/2", "b/", "b/in/", "b/in/1", "b/out/1", "c/1"])(
    "resumes a listing after %j",
    async (after) => {
      expect(await keysOf(routed.versions("", after))).toEqual(ALL.filter((key) => key > after));
    },
  );

  test("reads a key from its own bucket, and knows of no other key", async () => {
    const object = await routed.head("b/in/1");
    expect(Buffer.from(await routed.read(object, 0, object.size)).toString()).toBe("s3://two");
    expect(await routed.head("b/out/1")).toBeUndefined();
    await expect(routed.put("b/out/1", "x")).rejects.toThrow("no watched prefix");
    expect(["b/in/1", "b/", "c/1"].map((key) => addressOf(routed, key))).toEqual([
      "s3://two/b/in/1",
      "s3://two/b/",
      "s3://one/c/1",
    ]);
  });
});

test("the sweep finds lost files and parts under every prefix, and one contract claims them all", async () => {
  const { one, two, prefixes, routed } = twoBuckets();
  const { gate, drain, runs } = await testGate({ settings: { prefixes } });
  // The other stand-ins copy through `pinned`.
  gate.landing = { ...routed, pinned: (object) => (object.key.startsWith("b/") ? two : one).pinned(object) };
  await findUnseenFiles(gate);
  await restartSearch(gate);
  tick(MINUTE);
  one.write("a/orders/1.csv", orders());
  one.write("c/orders/2.csv", badOrders());
  two.write("b/in/orders/job/part-00000.csv", orders());
  two.write("a/orders/unwatched.csv", orders());
  tick(20 * MINUTE);
  await findUnseenFiles(gate);
  await drain();
  expect((await runs()).map(({ file, dataset, state }) => [file, dataset, state]).sort()).toEqual([
    ["a/orders/1.csv", "orders", "published"],
    ["b/in/orders/job/", "orders", "published"],
    ["c/orders/2.csv", "orders", "held"],
  ]);
});
