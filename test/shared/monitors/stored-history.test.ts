import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { judgeFiles } from "../../../shared/gate/judging/judgement.ts";
import { findings } from "../../../shared/model/result.ts";
import { upgradeObservation } from "../../../shared/monitors/baseline/upgrade.ts";
import { placeKey } from "../../../shared/object-keys/placement.ts";
import { withCompanions } from "../../../shared/offline/check-file.ts";
import { memoryHistory } from "../../../shared/offline/memory-history.ts";
import { folderWith } from "../../support/folders.ts";
import { cumulative, office, snapshot } from "./shapes.ts";

/**
 * The fixtures are what version 0.1.0 stored of the first files of these generated feeds, under this key. They stand
 * for history that users already have, so mend the code when this fails, not the fixtures.
 */
const STORED_FILES = 23;
const HASH_KEY = "0123456789abcdef0123456789abcdef";

const stored = (name) =>
  readFileSync(new URL(`fixtures/${name}-v1.jsonl`, import.meta.url), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

function judgeAfter(observations) {
  const history = memoryHistory();
  for (const observation of observations) history.record(upgradeObservation(observation));
  return async ({ time, text }) => {
    const arrivedAt = new Date(time).toISOString();
    const file = `${arrivedAt.slice(0, 10)}.csv`;
    const path = join(folderWith({ [file]: text }), file);
    const placement = placeKey(file, [], { dataset: "feed" });
    const subject = { runId: `run${time}`, bytes: text.length, file, arrivedAt, placement, history };
    const { run, observation } = await withCompanions({ path, key: file, placement }, (companions) =>
      judgeFiles(subject, { files: [{ name: file, path }], companions, hashKey: HASH_KEY }),
    );
    history.record(observation);
    const found = findings(run.results).filter(({ severity }) => severity !== "LOW");
    return { ...run, observation, found: found.map(({ message }) => message) };
  };
}

describe.each(Object.entries({ office, snapshot, cumulative }))("the %s history of version 0.1.0", (name, shape) => {
  const files = shape("stored", STORED_FILES + 7);
  const next = files[STORED_FILES];

  test("raises no alarm in the next week", async () => {
    const judge = judgeAfter(stored(name));
    for (const file of files.slice(STORED_FILES)) expect((await judge(file)).found).toEqual([]);
  });

  test("is mature, and holds doubled rows or a column of nulls at once", async () => {
    const lines = next.text.split("\n");
    const doubled = next.text + lines.slice(1).join("\n");
    const blanked = lines.map((line, row) => (row % 10 && line ? line.split(",").with(3, "").join() : line)).join("\n");
    for (const text of [doubled, blanked]) {
      expect((await judgeAfter(stored(name))({ ...next, text })).action).toBe("BLOCK");
    }
  });

  test("gives each metric under the name that it has today", async () => {
    const observations = stored(name);
    const { observation } = await judgeAfter(observations.slice(0, -1))(files[STORED_FILES - 1]);
    const metricsOf = ({ learned }) => learned.columns.map(({ metrics }) => metrics);
    expect(metricsOf(observation)).toMatchObject(metricsOf(upgradeObservation(observations.at(-1))));
  });

  test("is not changed by a second upgrade", () => {
    const upgraded = stored(name).map(upgradeObservation);
    expect(upgraded.map(upgradeObservation)).toEqual(upgraded);
  });
});

test("a file that repeats one which version 0.1.0 stored is held", async () => {
  const [last, next] = office("stored", STORED_FILES + 1).slice(-2);
  const run = await judgeAfter(stored("office"))({ ...next, text: last.text });
  expect(run).toMatchObject({ action: "BLOCK", found: [expect.stringContaining("is that of the delivery of")] });
});

test("what warned in version 0.1.0 is still marked as a warning", () => {
  const firstSaturday = stored("office")[5];
  expect(firstSaturday.learned.marks.row_count).toBe("broke");
  expect(upgradeObservation(firstSaturday).learned.marks.row_count).toBe("warned");
});
