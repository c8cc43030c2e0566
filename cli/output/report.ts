import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Gate } from "../../shared/gate/types.ts";
import type { Run } from "../../shared/model/run.ts";
import { UsageError } from "../errors.ts";
import { lazy } from "../lazy/modules.ts";
import { note } from "./terminal.ts";

async function renderHtml(runs: Run | Run[], gate?: Gate): Promise<string> {
  if (gate && !Array.isArray(runs)) return (await lazy.reportWithHistory()).renderReportWithHistory(gate, runs);
  return (await lazy.report()).renderReport(runs);
}

/** Writes the report of `--html`. Given a gate, the report of a single run includes its dataset's history. */
export async function writeReport(path: string, runs: Run | Run[], gate?: Gate): Promise<void> {
  await writeOutput(path, await renderHtml(runs, gate));
  note(`Report: ${path}`);
}

/** Writes a file, and makes its folder if need be. */
export async function writeOutput(path: string, text: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(`${path}: ${code === "EISDIR" ? "is a folder; name a file" : `cannot be written (${code})`}`);
  }
}
