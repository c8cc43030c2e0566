import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { findLambdaBinding } from "../cdk/lambda/duckdb-binding.ts";
import { inlineWeb } from "./build-web.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const DIST = join(ROOT, "dist");

/** Bundled CommonJS dependencies still `require` Node's modules and native code. */
const REQUIRE_BANNER = `import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);`;

/** This package assigns to undeclared variables, which throws in an ES module, so it must stay CommonJS. */
const PARQUET_WRITER = "parquetjs-lite";

/** Packages that cannot be bundled. All but the first load native code, or their own files by name. */
const UNBUNDLED = [PARQUET_WRITER, "@duckdb/node-bindings", "classic-level", "dynalite"];

async function bundle(options: BuildOptions): Promise<void> {
  await build({
    absWorkingDir: ROOT,
    bundle: true,
    platform: "node",
    target: "node20.19",
    format: "esm",
    // The ES module builds of the AWS SDK shrink to the commands in use.
    mainFields: ["module", "main"],
    chunkNames: "chunks/[name]-[hash]",
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    banner: { js: REQUIRE_BANNER },
    plugins: [inlineWeb()],
    logLevel: "warning",
    ...options,
  });
}

const node = (...args: string[]): Promise<unknown> => promisify(execFile)(process.execPath, args, { cwd: ROOT });

async function cleanOutputDir(name: string): Promise<string> {
  await rm(join(DIST, name), { recursive: true, force: true });
  return join(DIST, name);
}

/** Every start reads the command's whole bundle, so the AWS clients that only `weir doctor` needs stay out of it. */
const doctorApart: Plugin = {
  name: "doctor-apart",
  setup: (build) =>
    build.onResolve({ filter: /\/doctor\/doctor\.ts$/ }, () => ({ path: "./doctor.js", external: true })),
};

const TARGETS: Record<string, () => Promise<unknown>> = {
  async cli() {
    const outdir = await cleanOutputDir("cli");
    const [command, launcher] = [join(outdir, "weir.js"), join(outdir, "main.js")];
    await bundle({
      entryPoints: ["cli/main.ts"],
      outfile: command,
      format: "cjs",
      external: UNBUNDLED,
      // Wraps the bundle in a function for the launcher to call. Each module still runs only when first imported.
      banner: { js: '(function (require) {"use strict";' },
      footer: { js: "})" },
      supported: { "dynamic-import": false },
      plugins: [inlineWeb(), doctorApart],
    });
    await bundle({
      entryPoints: ["cli/commands/doctor/doctor.ts"],
      outdir,
      format: "cjs",
      external: UNBUNDLED,
      banner: {},
    });
    const hash = createHash("sha256")
      .update(await readFile(command))
      .digest("hex");
    const define = { BUNDLE_HASH: JSON.stringify(hash.slice(0, 16)) };
    await bundle({ entryPoints: ["cli/launcher.ts"], outfile: launcher, format: "cjs", banner: {}, define });
    await writeFile(join(outdir, "package.json"), JSON.stringify({ type: "commonjs" }));
    // The first check fills the code cache.
    await node(
      launcher,
      "check",
      "examples/data/orders/2027-01-03.csv",
      "--contract",
      "examples/contracts/orders.yaml",
      "--at",
      "2027-01-03",
    );
  },

  async library() {
    await bundle({
      entryPoints: ["shared/index.ts"],
      outdir: await cleanOutputDir("library"),
      splitting: true,
      external: UNBUNDLED,
    });
  },

  async lambda() {
    const outdir = await cleanOutputDir("lambda");
    const entryPoints = ["check", "dead-letter", "timer", "api", "suite", "channel"].map(
      (name) => `functions/${name}.ts`,
    );
    await bundle({
      outdir,
      splitting: true,
      entryPoints,
      alias: { [PARQUET_WRITER]: `#${PARQUET_WRITER}` },
      external: [`#${PARQUET_WRITER}`, "@duckdb/node-bindings-*"],
    });
    const manifest = { type: "module", imports: { [`#${PARQUET_WRITER}`]: `./${PARQUET_WRITER}.cjs` } };
    await writeFile(join(outdir, "package.json"), JSON.stringify(manifest));
    const outfile = join(outdir, `${PARQUET_WRITER}.cjs`);
    await bundle({ entryPoints: [PARQUET_WRITER], outfile, format: "cjs", banner: {}, tsconfigRaw: {} });
  },

  async cdk() {
    const entryPoints = { cdk: "cdk/index.ts", "check-sql": "cdk/synth-checks/sql-process.ts" };
    await bundle({ entryPoints, outdir: DIST, external: ["aws-cdk-lib", "constructs", ...UNBUNDLED] });
  },

  /**
   * Fetches Lambda's DuckDB now, so that a later synth can run offline. Only deploying needs it, so failure is a
   * warning.
   */
  async binding() {
    try {
      findLambdaBinding();
    } catch (error) {
      console.warn(String(error));
    }
  },

  types: () => node("node_modules/typescript/bin/tsc", "--project", "scripts/tsconfig.types.json"),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TARGETS);
for (const name of names) {
  const target = TARGETS[name];
  try {
    if (!target) throw new Error(`The targets are ${Object.keys(TARGETS).join(", ")}.`);
    await target();
  } catch (error) {
    console.error(`Could not build ${name}. ${error}`);
    process.exitCode = 1;
  }
}
