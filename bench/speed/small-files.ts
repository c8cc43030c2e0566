import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MINUTE } from "../../shared/util/time.ts";
import { FOLDER } from "./inputs.ts";

const START = Date.UTC(2026, 0, 1);
const STATUSES = ["NEW", "PAID", "SHIPPED", "RETURNED"];

function eventsAt(index: number, at: string): string {
  const rows = Array.from({ length: 100 + (index % 7) }, (_, row) => {
    const id = index * 200 + row;
    const mixed = Math.imul(id, 2_654_435_761) >>> 8;
    return [id, at, mixed % 5000, STATUSES[mixed % 4], 1 + (mixed % 9), (mixed % 20_000) / 100].join(",");
  });
  return `event_id,happened_at,customer_id,status,quantity,amount\n${rows.join("\n")}\n`;
}

/** A folder that holds one stream: a CSV file of about 100 rows for every five minutes. It is written only once. */
export async function smallFiles(count: number): Promise<string> {
  const folder = join(FOLDER, `small-${count}`);
  if (existsSync(folder)) return folder;
  const draft = `${folder}.draft`;
  await mkdir(join(draft, "events"), { recursive: true });
  for (let index = 0; index < count; index++) {
    const at = new Date(START + index * 5 * MINUTE).toISOString().slice(0, 19);
    await writeFile(join(draft, "events", `${at.replaceAll(":", "-")}.csv`), eventsAt(index, at));
  }
  await rename(draft, folder);
  return folder;
}
