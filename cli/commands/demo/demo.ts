import { existsSync, readdirSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Local } from "../../../shared/local/open.ts";
import type { RunSummary } from "../../../shared/model/records.ts";
import { checkFile } from "../../../shared/offline/check-file.ts";
import { getRun, listRuns } from "../../../shared/review/queries.ts";
import { counted } from "../../../shared/util/numbers.ts";
import { DAY, MINUTE } from "../../../shared/util/time.ts";
import { UsageError } from "../../errors.ts";
import { BRIEF, describeRun } from "../../output/runs.ts";
import { clearProgress, print, printable, showProgress } from "../../output/terminal.ts";
import { type DevOptions, serve } from "../dev.ts";
import { type Feed, INVENTORY, ORDERS, ORDERS_CONTRACT, PAYMENTS } from "./feeds.ts";

const MARKER_FILE = ".weir-demo";

const keyOf = (feed: Feed, date: string): string => `${feed.dataset}/${date}.${feed.extension}`;

/** Builds the example and serves it. Running it again keeps the existing files and adds the days since. */
export async function run(_: string[], options: DevOptions & { days: number }): Promise<number> {
  const { dir } = options;
  if (!existsSync(join(dir, MARKER_FILE))) {
    if (existsSync(dir) && readdirSync(dir).length > 0) {
      throw new UsageError(`${dir} holds other files; choose another --dir`);
    }
    await write(join(dir, MARKER_FILE), "");
    await write(join(dir, "contracts", "orders.yaml"), ORDERS_CONTRACT);
  }
  const now = Date.now();
  return serve(options, {
    prepare: (local) => makeHistory(local, now, options.days),
    async started(local) {
      const today = new Date(now).toISOString().slice(0, 10);
      await land(local, "A good file lands:", PAYMENTS, today, false);
      await land(local, "A bad file lands:", ORDERS, today, true);
      print("", `Drop in a file of your own, or edit ${printable(join(dir, "contracts", "orders.yaml"))}.`);
    },
  });
}

async function write(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

async function makeHistory({ dir, gate }: Local, now: number, days: number): Promise<void> {
  const missing = [ORDERS, PAYMENTS, INVENTORY].map((feed) =>
    Array.from({ length: days }, (_, index) => {
      // The history of orders and payments ends yesterday, because today's files go through the landing folder.
      const daysAgo = days - index - (feed === INVENTORY ? 1 : 0);
      const at = new Date(now - daysAgo * DAY).toISOString();
      return { feed, at, key: keyOf(feed, at.slice(0, 10)), isFaulty: feed.faultyDaysAgo.includes(daysAgo) };
    }).filter(({ key }) => !existsSync(join(dir, "history", key)) && !existsSync(join(dir, "landing", key))),
  );
  const total = missing.flat().length;
  if (total === 0) return;
  print(`Learning ${counted(days, "day")} of orders, payments and inventory…`);
  let done = 0;
  await Promise.all(
    missing.map(async (deliveries) => {
      for (const { feed, at, key, isFaulty } of deliveries) {
        const path = join(dir, "history", key);
        await write(path, feed.content(at.slice(0, 10), isFaulty));
        await checkFile(path, { dataset: feed.dataset, at, gate });
        showProgress(++done, total);
      }
    }),
  );
  clearProgress();
}

async function land(local: Local, heading: string, feed: Feed, date: string, isFaulty: boolean): Promise<void> {
  const key = keyOf(feed, date);
  const path = join(local.dir, "landing", key);
  const findRun = async (): Promise<RunSummary | undefined> => {
    const { items } = await listRuns(local.gate, { dataset: feed.dataset, limit: 20 });
    return items.find((each) => each.file === key);
  };
  print("", heading);
  let judged = await findRun();
  if (judged) print(...describeRun(await getRun(local.gate, judged.run_id), BRIEF));
  else await write(path, feed.content(date, isFaulty));
  for (const giveUpAt = Date.now() + MINUTE; !judged; judged = await findRun()) {
    if (Date.now() > giveUpAt) throw new Error(`${key} landed, but was not judged within a minute`);
    await sleep(100);
  }
  await local.idle();
  const isPublished = await local.gate.clean.head(key);
  const place = isPublished ? `clean/${key}` : `quarantine/${judged.run_id}/, and not in clean/`;
  print(`       It is in the demo's ${place}`);
}
