import { rm } from "node:fs/promises";
import { makeTemporaryFolder } from "../temporary.ts";

/** Runs `work` with a temporary folder that is gone afterwards. */
export async function withScratch<Value>(work: (scratch: string) => Promise<Value>): Promise<Value> {
  const scratch = await makeTemporaryFolder();
  try {
    return await work(scratch);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
