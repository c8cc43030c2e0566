/** `npm run docs`: generates the catalogs in docs/checks.md and docs/monitors.md, and contract.schema.json. */
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { CHECKS } from "../shared/checks/catalog/catalog.ts";
import type { Check } from "../shared/checks/types.ts";
import { contractJsonSchema } from "../shared/contract/json-schema.ts";
import { MONITORS } from "../shared/monitors/catalog.ts";
import type { Monitor } from "../shared/monitors/monitor.ts";

const CATALOG = /(<!-- catalog: written by npm run docs -->\n).*(<!-- end of catalog -->)/s;

interface Section {
  title: string;
  kinds: Check["kind"][];
  /** The heading of the column that holds each check's summary. */
  summaryHeading: string;
}

const SECTIONS: Section[] = [
  { title: "Values", kinds: ["value"], summaryHeading: "A row passes when" },
  { title: "Rows and keys", kinds: ["sql", "key", "schema"], summaryHeading: "Passes when" },
  {
    title: "Statistics and size",
    kinds: ["size", "statistic", "extreme", "aggregate", "change"],
    summaryHeading: "What must be in range",
  },
  { title: "Other files", kinds: ["reference", "comparison", "control"], summaryHeading: "Passes when" },
];

const inRepository = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Writes a value as inline code, the way a contract would spell it. */
function inlineYaml(value: unknown): string {
  if (value === undefined) return "";
  const text = typeof value === "string" ? value : stringify(value, { collectionStyle: "flow", lineWidth: 0 });
  return `\`${text.trim().replaceAll("[ ", "[").replaceAll(" ]", "]")}\``;
}

const tableRow = (cells: string[]): string => `| ${cells.join(" | ")} |`;

function checkRow([name, { summary, dimension, example }]: [string, Check]): string {
  const examples = [example.column_name, example.check_against_value].map(inlineYaml);
  return tableRow([inlineYaml(name), summary, dimension, ...examples]);
}

function catalogSection({ title, kinds, summaryHeading }: Section): string {
  const headings = ["`check_type`", summaryHeading, "Dimension", "Example columns", "Example argument"];
  const checks = Object.entries(CHECKS).filter(([, check]) => kinds.includes(check.kind));
  const table = [tableRow(headings), tableRow(headings.map(() => "---")), ...checks.map(checkRow)];
  return `### ${title}\n\n${table.join("\n")}`;
}

function monitorRow([name, { summary, dimension, worst, limits = {} }]: [string, Monitor]): string {
  const exceptions = Object.entries(limits).map(([direction, limit]) => `${limit} for a ${direction}`);
  return tableRow([inlineYaml(name), summary, dimension, [worst, ...exceptions].join("; ")]);
}

function monitorTable(of: Monitor["of"]): string {
  const headings = [`Of a ${of}`, "Watches", "Dimension", "Worst"];
  const monitors = Object.entries(MONITORS).filter(([, monitor]) => monitor.of === of);
  return [tableRow(headings), tableRow(headings.map(() => "---")), ...monitors.map(monitorRow)].join("\n");
}

/** Formats the text with Biome, so that `npm run lint` accepts the generated file. */
function format(path: string, input: string): string {
  const biome = inRepository("node_modules/@biomejs/biome/bin/biome");
  const parameters = [biome, "format", `--stdin-file-path=${path}`];
  return execFileSync(process.execPath, parameters, { input, encoding: "utf8", cwd: inRepository("") });
}

/** A page's path, and its text with these sections as its catalog. */
function withCatalog(page: string, sections: string[]): [string, string] {
  const path = inRepository(page);
  const catalog = sections.join("\n\n");
  const text = readFileSync(path, "utf8").replace(CATALOG, (_, start, end) => `${start}\n${catalog}\n\n${end}`);
  return [path, format(path, text)];
}

/** Returns the text that each generated file should have, by path. */
export function generatedFiles(): Map<string, string> {
  return new Map([
    withCatalog("docs/checks.md", SECTIONS.map(catalogSection)),
    withCatalog("docs/monitors.md", [monitorTable("file"), monitorTable("column")]),
    [inRepository("contract.schema.json"), `${JSON.stringify(contractJsonSchema(), null, 2)}\n`],
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [path, text] of generatedFiles()) writeFileSync(path, text);
}
