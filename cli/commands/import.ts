import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import { importDqdl, isRuleset } from "../../shared/authoring/dqdl/import.ts";
import type { Imported } from "../../shared/authoring/importing/builder.ts";
import { importOdcs, readOdcs } from "../../shared/authoring/odcs/import.ts";
import { type ContractDraft, toJsonContract, toYaml } from "../../shared/authoring/write.ts";
import { readText } from "../../shared/contract/document.ts";
import { counted } from "../../shared/util/numbers.ts";
import { EXIT, UsageError } from "../errors.ts";
import { note, print, printable, printableLines, printJson } from "../output/terminal.ts";

interface ImportOptions {
  table?: string;
  out?: string;
  composite?: "column" | "row";
  json?: boolean;
}

export async function run([path = ""]: string[], options: ImportOptions): Promise<number> {
  const text = readText(path);
  if (!text.trim()) throw new UsageError(`${path}: is empty`);
  const isDqdl = isRuleset(path, text);
  const { contracts, skipped, differences } = isDqdl ? await importDqdl(text, path, options) : fromOdcs(path, options);
  if (options.out) await writeAll(options.out, contracts, isDqdl ? parse(path).name : "contract");
  if (options.json) printJson({ contracts: contracts.map(toJsonContract), left: skipped, differences });
  else {
    if (!options.out) print(printableLines(toYaml(contracts[0] ?? {})));
    noteList("Carried over, with a difference:", differences);
    noteList("Not carried over:", skipped);
  }
  return EXIT.ok;
}

function noteList(heading: string, lines: string[] = []): void {
  if (lines.length > 0) note([heading, ...lines.map((line) => `  ${printable(line)}`)].join("\n"));
}

function fromOdcs(path: string, options: ImportOptions): Imported {
  const odcs = readOdcs(path);
  // Standard output has room for one contract.
  const [first, ...others] = options.table || options.out || options.json ? [] : odcs.schema;
  const { contracts, skipped } = importOdcs(odcs, options.table ?? first?.name);
  if (others.length > 0) {
    const names = others.map((table) => table.name).join(", ");
    skipped.unshift(
      `${counted(others.length, "more table")}; --out DIR writes them all, --table NAME picks one: ${names}`,
    );
  }
  return { contracts, skipped };
}

/** A contract that names no dataset is written as `fallbackName`. */
async function writeAll(dir: string, contracts: ContractDraft[], fallbackName: string): Promise<void> {
  const pathOf = ({ dataset = fallbackName }: ContractDraft): string =>
    join(dir, `${dataset.replace(/[^\p{L}\p{N}-]/gu, "_")}.yaml`);
  const taken = contracts.map(pathOf).find((path, index, paths) => existsSync(path) || paths.indexOf(path) < index);
  if (taken) throw new UsageError(`${taken} would be overwritten; choose another --out, or one --table`);
  await mkdir(dir, { recursive: true });
  for (const contract of contracts) await writeFile(pathOf(contract), `${toYaml(contract)}\n`, { flag: "wx" });
  note(`Wrote ${counted(contracts.length, "contract")} to ${dir}`);
}
