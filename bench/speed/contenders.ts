import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { Run } from "../../shared/model/run.ts";
import type { Workload } from "./workload.ts";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const ROOT = join(HERE, "..", "..");
export const TOOLS = join(ROOT, ".tools");
const POLARS_VERSION = "0.25.2";

export interface Counts {
  rows: number | null;
  /** Failed rows by rule. */
  failed: Record<string, number | undefined>;
}

export interface Contender {
  name: string;
  /** The formats that it cannot read. */
  lacks?: Workload["format"][];
  /** Variables to add to its environment. */
  env?: Record<string, string>;
  command(path: string): [program: string, ...parameters: string[]];
  counts(output: string): Counts;
}

function weir(): Contender {
  const main = join(ROOT, "dist", "cli", "main.js");
  if (!existsSync(main)) throw new Error("Build the command first: npm run build");
  return {
    name: "weir check",
    command: (path) => [process.execPath, main, "check", path, "--contract", join(HERE, "orders.yaml"), "--json"],
    counts(output) {
      const run: Run = JSON.parse(output);
      const rules = run.results.filter((result) => result.kind === "rule");
      return {
        rows: run.row_count,
        failed: Object.fromEntries(rules.map((rule) => [rule.id, rule.failed_rows ?? -1])),
      };
    },
  };
}

function pandera(name: string, ...flags: string[]): Contender {
  const prefix = join(TOOLS, "pandera");
  const python = join(prefix, "bin", "python");
  if (!existsSync(python)) {
    console.error(`Installing pandera from conda-forge into ${prefix}; this needs micromamba.`);
    const packages = ["pandera", "pyarrow", "pandas", "openpyxl"];
    execFileSync("micromamba", ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...packages], {
      stdio: "inherit",
    });
  }
  return {
    name,
    lacks: ["json", "avro"],
    command: (path) => [python, join(HERE, "peer.py"), path, ...flags],
    counts: JSON.parse,
  };
}

/** The package asks for Node 22 and runs on 20, where npm leaves out its binary unless that is named too. */
function polars(): Contender {
  const prefix = join(TOOLS, "polars");
  const modules = join(prefix, "node_modules");
  if (!existsSync(join(modules, "nodejs-polars"))) {
    console.error(`Installing Polars from npm into ${prefix}.`);
    const binary = `nodejs-polars-${process.platform}-${process.arch}${process.platform === "linux" ? "-gnu" : ""}`;
    const packages = ["nodejs-polars", binary].map((name) => `${name}@${POLARS_VERSION}`);
    execFileSync("npm", ["install", "--silent", "--prefix", prefix, ...packages], { stdio: "inherit" });
  }
  return {
    name: "Polars by hand",
    lacks: ["xlsx", "zip"],
    env: { NODE_PATH: modules },
    command: (path) => [process.execPath, join(HERE, "polars.cjs"), path],
    counts: JSON.parse,
  };
}

/** Compiled first, so that it pays for no TypeScript loader. */
async function floor(): Promise<Contender> {
  const outfile = join(TOOLS, "bench", "floor.mjs");
  const entryPoints = [join(HERE, "floor.ts")];
  await build({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  return {
    name: "plain SQL",
    lacks: ["avro", "xlsx", "zip"],
    command: (path) => [process.execPath, outfile, path],
    counts: JSON.parse,
  };
}

/** The first two do the same work as Weir: the rules and a profile. */
const PEERS: Record<string, () => Contender | Promise<Contender>> = {
  pandera: () => pandera("pandera with a profile", "--profile"),
  polars,
  "pandera-rules": () => pandera("pandera, rules only"),
  sql: floor,
};

/** Weir, and then the named peers. */
export async function contenders(names = Object.keys(PEERS)): Promise<Contender[]> {
  const all = [weir()];
  for (const name of names) {
    const peer = PEERS[name];
    if (!peer) throw new Error(`${name} is not one of the peers: ${Object.keys(PEERS).join(", ")}`);
    all.push(await peer());
  }
  return all;
}
