import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { folderWith, writeFiles } from "../support/folders.ts";
import { COMMAND, weir, weirJson } from "./weir.ts";

const day = (number) => `2027-01-${String(number).padStart(2, "0")}`;
const csv = (rows, from = 0) =>
  `id,amount\n${Array.from({ length: rows }, (_, n) => `${from + n},${(from + n * 7) % 50}\n`).join("")}`;
const steady = (folder, days) =>
  Object.fromEntries(
    Array.from({ length: days }, (_, n) => [`${folder}/${day(n + 1)}.csv`, csv(200 + (n % 3), n * 1001)]),
  );

describe("weir check", () => {
  const documented = [
    ...readFileSync("examples/README.md", "utf8").matchAll(/^\| `((\w+)\/\S+)` +\|.*\| (\w+) +\|$/gm),
  ];

  it("gives each example the action that its README states", async () => {
    const files = readdirSync("examples/data", { recursive: true }).filter((name) => name.includes("."));
    expect(documented).toHaveLength(files.length);
    for (const [, file, dataset, action] of documented) {
      const contract = readdirSync("examples/contracts").find((name) => name.startsWith(dataset));
      const { stdout, status } = await weir("examples", `check data/${file} --contract contracts/${contract}`);
      expect([stdout.split(/ +/)[0], status], file).toEqual([action, action === "BLOCK" ? 1 : 0]);
      expect(stdout).not.toContain("example.com");
    }
  });

  it("prints the run and writes a report, and in observe mode stops no script", async () => {
    const dir = folderWith({ "a.csv": "id\n1\n1\n", "c.yaml": `mode: \${mode}\ncolumns: { id: { unique: true } }` });
    const { stdout, status } = await weir(
      dir,
      "check a.csv --contract c.yaml --var mode=observe --at 2027-01-04T06:00 --json --html out/r.html",
    );
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      action: "BLOCK",
      mode: "observe",
      arrived_at: "2027-01-04T06:00:00.000Z",
    });
    expect(readFileSync(`${dir}/out/r.html`, "utf8")).toContain("is_unique:id");
    expect(existsSync(`${dir}/.weir`)).toBe(false);
  });

  it("lets no file name, column or cell drive the terminal", async () => {
    const name = "a\x1b]0;x\x07\nPASS.csv";
    const dir = folderWith({
      [name]: "id,b\x1b[2J\nx\x9b2J\u202e,\n",
      "c.yaml": 'columns: { id: integer, "b*": { required: true } }',
    });
    const { stdout, status } = await weir(dir, "check --contract c.yaml", name);
    expect(status).toBe(1);
    expect(stdout).toContain("x\\u009b2J\\u202e");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(stdout).not.toMatch(/^PASS/m);
  });

  it.skipIf(process.platform === "win32")(
    "delivers large JSON whole to a slow pipe, and is silent when the reader leaves",
    async () => {
      const names = Array.from({ length: 150 }, (_, n) => `column_${n}`);
      const cwd = folderWith({ "wide.csv": `${names}\n${names.map((_, n) => n)}\n` });
      const piped = (reader) =>
        promisify(execFile)("sh", ["-c", `"$0" "$1" check wide.csv --json | ${reader}`, process.execPath, COMMAND], {
          cwd,
        });
      const { stdout } = await piped("{ dd bs=1 count=1 2>/dev/null; sleep 0.3; cat; }");
      expect(stdout.length).toBeGreaterThan(2 * 65_536);
      expect(JSON.parse(stdout).columns).toHaveLength(150);
      expect(await piped("head -c 1")).toMatchObject({ stdout: "{", stderr: "" });
    },
  );

  it.each([
    ["check missing.csv", "missing.csv: no such file"],
    ["check a.csv --contract bad.yaml", 'bad.yaml:1: strct: unknown key "strct"; did you mean "strict"?'],
    ["check a.csv --at 2027-02-30", "Give a date or time"],
    ["chekc a.csv", "Did you mean check?"],
    ["replay a.csv", "is not a folder"],
    ["status", "--stage NAME"],
    ["status --state typo", "typo: no such file"],
    ["release 1 --state .", "--reason"],
    ["reject --reason x --state .", "either a RUN_ID or --alert"],
  ])("exits 2 on `weir %s`", async (line, message) => {
    const outcome = await weir(folderWith({ "a.csv": csv(1), "bad.yaml": "strct: true" }), line);
    expect(outcome).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  });
});

it("runs the example suite", async () => {
  const { stdout, status } = await weir(".", "suite examples/suites/shop.yaml");
  expect(status).toBe(0);
  expect(stdout.match(/^(WARN|BLOCK).*/gm)).toEqual([expect.stringMatching(/^WARN.*repeated_ids/)]);
});

describe("history", () => {
  it("replay prints a run per line, or the alerts and a summary", async () => {
    const dir = folderWith({ ...steady("past", 5), [`past/${day(6)}.csv`]: 'id,amount\n1,"open' });
    const lines = (await weir(dir, "replay past --json")).stdout.trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).action)).toEqual([...Array(5).fill("PASS"), "BLOCK"]);
    const { stdout, status } = await weir(dir, "replay past --html r.html");
    expect(status).toBe(1);
    expect(stdout).toMatch(/^BLOCK {2}2027-01-06.csv.*6 files: 5 PASS, 1 BLOCK/s);
    expect(readFileSync(`${dir}/r.html`, "utf8")).toContain("<title>Replay of past");
  });

  it("backfill teaches the state that check then judges against", async () => {
    const dir = folderWith({ ...steady("past/orders", 16), [`orders/${day(17)}.csv`]: csv(20, 50_000) });
    expect((await weir(dir, "backfill past --state s")).stdout).toMatch(
      /^orders {2}16 files: 16 PASS\n +no contract applied; .* checks ran\n$/,
    );
    const run = await weirJson(dir, `check orders/${day(17)}.csv --state s`);
    expect([run.action, run.results[0].id]).toEqual(["BLOCK", "row_count"]);
    expect(existsSync(`${dir}/s/clean/orders`)).toBe(false);
  });
});

describe("writing contracts", () => {
  it("init prints a contract that passes its files and holds a bad one", async () => {
    const dir = folderWith({ ...steady("orders", 2), "bad.csv": "id,amount\n1,2\n1,3\n" });
    const { stdout } = await weir(dir, "init orders");
    expect(stdout).toContain("dataset: orders\ncolumns:\n  id: { type: integer, required: true, unique: true }\n");
    writeFiles(dir, { "c.yaml": stdout });
    expect((await weirJson(dir, `check orders/${day(1)}.csv --contract c.yaml`)).action).toBe("PASS");
    expect((await weir(dir, "check bad.csv --contract c.yaml")).status).toBe(1);
  });

  it("import says that an empty file is empty", async () => {
    expect(await weir(folderWith({ "rules.txt": "\n" }), "import rules.txt")).toMatchObject({
      stderr: expect.stringContaining("rules.txt: is empty"),
    });
  });

  it("import prints one table and says what is left, or writes them all and overwrites none", async () => {
    const dir = folderWith({
      "o.yaml": "kind: DataContract\napiVersion: v3.1.0\nschema: [{ name: a }, { name: ../b }]",
    });
    expect(await weir(dir, "import o.yaml")).toEqual({
      status: 0,
      stdout: "dataset: a\n",
      stderr: expect.stringContaining("1 more table"),
    });
    await weir(dir, "import o.yaml --out contracts");
    expect(readdirSync(`${dir}/contracts`)).toEqual(["___b.yaml", "a.yaml"]);
    expect((await weir(dir, "import o.yaml --out contracts")).stderr).toContain("would be overwritten");
  });
});
