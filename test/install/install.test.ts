import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { fetchLambdaBinding } from "../../cdk/lambda/duckdb-binding.ts";
import manifest from "../../package.json";

const ROOT = join(import.meta.dirname, "../..");
const scratch = await mkdtemp(join(tmpdir(), "weir-install-"));
afterAll(() => rm(scratch, { recursive: true, force: true }));

// Without what `npm run` tells its children about this checkout.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/i.test(name)));
const sh = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
const install = (cwd: string, ...packages: string[]) =>
  sh(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages);

/** ELF's code for the machine that a binary is for. */
const AARCH64 = 183;
const machineOf = async (path: string) => (await readFile(path)).readUInt16LE(18);

/** The targets of a page's links and images, without web addresses and anchors. Code is not searched. */
function relativeLinks(markdown: string) {
  const prose = markdown.replace(/```.*?```|`[^`\n]*`/gs, "");
  const targets = [...prose.matchAll(/(?:\]\(|^\[[^\]]+\]: |(?:src|href)=")([^\s)"#]+)/gm)].map(([, target]) => target);
  return targets.filter((target) => !/^[a-z]+:/.test(target)).map(decodeURIComponent);
}

const COMPILER_OPTIONS = ["--strict", "--module", "nodenext", "--types", "node", "--skipLibCheck"];

const SOURCES = {
  async "npm pack"() {
    await sh(ROOT, "npm", "pack", "--ignore-scripts", "--pack-destination", scratch);
    return join(scratch, `${manifest.name}-${manifest.version}.tgz`);
  },
  "a git URL": async () => `git+${pathToFileURL(ROOT)}`,
};

describe.each(Object.keys(SOURCES))("installed from %s", (source) => {
  let app: string;
  const weir = (...args: string[]) => sh(app, join(app, "node_modules/.bin/weir"), ...args);
  const compile = (...args: string[]) => sh(app, join(app, "node_modules/.bin/tsc"), ...COMPILER_OPTIONS, ...args);

  beforeAll(async () => {
    app = await mkdtemp(join(scratch, "app-"));
    await cp(join(import.meta.dirname, "fixtures"), app, { recursive: true });
    await writeFile(join(app, "package.json"), JSON.stringify({ private: true, allowScripts: { "weir-dq": true } }));
    await install(app, await SOURCES[source]());
  }, 900_000);

  it("gives the command, without CDK", async () => {
    expect(existsSync(join(app, "node_modules/aws-cdk-lib"))).toBe(false);
    const check = ["check", "orders.csv", "--contract", "contracts/orders.yaml", "--state", "state"];
    expect(JSON.parse(await weir(...check, "--json", "--html", "out.html"))).toMatchObject({
      action: "PASS",
      row_count: 2,
    });
    expect(await readFile(join(app, "out.html"), "utf8")).toContain("orders.csv");
    expect(JSON.parse(await weir("runs", "--state", "state", "--json")).items).toHaveLength(1);
  });

  it("ships every file that the README and the docs link to", async () => {
    const root = join(app, "node_modules", manifest.name);
    const docs = (await readdir(join(root, "docs"))).filter((name) => name.endsWith(".md"));
    const links = [];
    for (const page of ["README.md", "CHANGELOG.md", ...docs.map((name) => join("docs", name))]) {
      for (const target of relativeLinks(await readFile(join(root, page), "utf8"))) {
        links.push({ page, path: join(root, dirname(page), target) });
      }
    }
    expect(links.length).toBeGreaterThan(docs.length);
    expect(links.filter(({ path }) => !path.startsWith(root + sep) || !existsSync(path))).toEqual([]);
  });

  it("gives a typed library, and a construct for a CommonJS app", async () => {
    const wanted = ["aws-cdk-lib", "constructs", "typescript", "@types/node"];
    await install(app, ...wanted.map((name) => `${name}@${manifest.devDependencies[name]}`));
    await compile("library.mts", "app.cts");
    expect(await sh(app, process.execPath, "library.mjs")).toBe("BLOCK 1 true\n");

    await sh(app, process.execPath, "app.cjs");
    const paths = await readdir(join(app, "cdk.out"), { recursive: true });
    const find = (end: string) =>
      join(
        app,
        "cdk.out",
        paths.find((path) => path.startsWith("asset.") && path.endsWith(end)),
      );
    expect(await readFile(join(app, "cdk.out/Data.template.json"), "utf8")).toContain("check.handler");
    expect(await readFile(find("definition.json"), "utf8")).toContain("contracts/orders.yaml");
    expect(await machineOf(find("duckdb.node"))).toBe(AARCH64);
  });

  it.runIf(source === "npm pack")("synthesizes each variant of the stack, under cdk-nag", async () => {
    await install(app, `cdk-nag@${manifest.devDependencies["cdk-nag"]}`);
    await compile("--resolveJsonModule", "--outDir", "out", "variants.mts");
    await sh(app, process.execPath, "out/variants.mjs");
    const marks = {
      vpc: "VpcConfig",
      logs: "acme-logs",
      key: "aws:kms",
      clean: "acme-lake",
      watch: "acme-sftp",
      channels: "channel.handler",
      dashboard: "AWS::Cognito::UserPool",
    };
    const others = { landing: "acme-landing", guarded: "role/spark", disposable: "Custom::S3AutoDeleteObjects" };
    const templateOf = (name: string) => readFile(join(app, "variants.out", `${name}.template.json`), "utf8");
    const [combined, plain] = [await templateOf("combined"), await templateOf("plain")];
    for (const [name, mark] of Object.entries({ ...marks, ...others })) {
      expect([(await templateOf(name)).includes(mark), plain.includes(mark)], name).toEqual([true, false]);
    }
    expect(Object.values(marks).filter((mark) => !combined.includes(mark))).toEqual([]);
    expect([combined.includes("AWS::Glue"), plain.includes("AWS::Glue")]).toEqual([true, false]);
  });
});

it("fetches Lambda's DuckDB, as a machine of another kind must", async () => {
  expect(await machineOf(join(fetchLambdaBinding(join(scratch, "cache")), "duckdb.node"))).toBe(AARCH64);
});
