/** Small helpers that every reader needs for the files it is given. */
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Session } from "../../sql/duckdb/session.ts";
import { UnreadableFile } from "../types.ts";

const HEAD_BYTES = 32 * 1024;

let scratchFiles = 0;

/** A new path in the session's scratch folder. */
export function scratchPath(session: Session): string {
  return join(session.scratch, `read-${scratchFiles++}`);
}

export async function readHead(path: string, bytes = HEAD_BYTES): Promise<{ head: Buffer; size: number }> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(Math.min(bytes, size)));
    return { head: buffer.subarray(0, bytesRead), size };
  } finally {
    await file.close();
  }
}

/** Runs `work`, and adds the name of the part to the message of any `UnreadableFile` that it throws. */
export async function inPart<T>(part: string | undefined, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (part && error instanceof UnreadableFile) error.message += ` (in ${part})`;
    throw error;
  }
}
