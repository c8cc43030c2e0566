import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { folderWith } from "../support/folders.ts";
import { COMMAND, weir, weirJson } from "./weir.ts";

const exec = promisify(execFile);
const jsonLines = ({ stdout }) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const stages = (settings) => JSON.stringify({ context: { stages: settings } });
const atMost = (max, severity = "Fatal", more = "") =>
  `${more}\nrules: [{ rule_id: cap, check_type: value_in_range, column_name: n, check_against_value: { max: ${max} }, severity: ${severity} }]`;

describe("weir validate", () => {
  it("lists the mistakes of every file, and says which stages have them", async () => {
    const dir = folderWith({
      "cdk.json": stages({ dev: { variables: { mode: "observe" } }, prod: {} }),
      "contracts/a.yaml": "strct: true",
      "contracts/b.yaml": `mode: \${mode}`,
    });
    const { status, stdout, stderr } = await weir(".", "validate", dir);
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr.trim().split("\n")).toEqual([
      expect.stringMatching(/a\.yaml:1: .*did you mean "strict"\?$/),
      expect.stringMatching(/b\.yaml:1: .*mode.* \(in prod\)$/),
    ]);
  });

  it.each([
    [{ "contracts/a.yaml": "match: _tmp/**" }, "match can claim no key"],
    [
      { "contracts/a.yaml": "rules: [{ rule_id: r, check_type: duplicates, filter_condition: 'a = = 1' }]" },
      'a.yaml: rule "r"',
    ],
    [
      {
        "ids.csv": "id\n1\n",
        "contracts/a.yaml":
          "rules: [{ rule_id: r, check_type: referential_integrity, column_name: id, check_against_value: { reference: ../ids.csv, column: id } }]",
      },
      "cannot ship",
    ],
    [{ "suites/a.yaml": "source_system_name: a" }, "suites/a.yaml"],
    [{ "contract/a.yaml": "{}" }, "Nothing to validate"],
  ])("refuses %j", async (files, message) => {
    expect(await weir(folderWith(files), "validate")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

it("weir explain uses the stage's settings, and exits with 2 if two contracts claim the key", async () => {
  const dir = folderWith({
    "cdk.json": stages({ prod: { prefix: "in/", ignore: ["*.log"] } }),
    "contracts/orders.yaml": "match: orders/*.csv",
    "contracts/a.yaml": "match: both/*a*",
    "contracts/b.yaml": "match: both/*b*",
  });
  expect(await weirJson(dir, "explain s3://bucket/in/orders/2027-01-04.csv --stage prod")).toMatchObject({
    dataset: { value: "in/orders" },
    contract: { value: "orders" },
  });
  expect((await weir(dir, "explain in/a.log --stage prod")).stdout).toMatch(/ignored\n.*ignore setting/);
  expect(await weir(dir, "explain both/ab.csv")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("both claim"),
  });
});

describe("weir check on several files", () => {
  const files = { "in/a.csv": "n\n1\n", "in/b.csv": "n\n987654\n", "in/_notes.txt": "", "c.yaml": atMost(5, "Error") };

  it("judges each file of a folder, and fails from the action that is asked for", async () => {
    const dir = folderWith(files);
    const plain = await weir(dir, "check in --contract c.yaml");
    expect(plain).toEqual({ status: 0, stderr: "", stdout: expect.stringMatching(/\n2 files: 1 PASS, 1 WARN\n$/) });
    const strict = await weir(dir, "check in/b.csv in/a.csv --contract c.yaml --fail-on WARN --json");
    expect([strict.status, ...jsonLines(strict).map(({ action }) => action)]).toEqual([1, "WARN", "PASS"]);
  });

  it("judges nothing if one name is wrong", async () => {
    expect(await weir(folderWith(files), "check in/a.csv in/typo.csv")).toMatchObject({ status: 2, stdout: "" });
  });

  it("writes JUnit XML that agrees with the exit status, keeps names as text and holds no cells", async () => {
    const name = `in/<a b="'&\x1b\uffff>.csv`;
    const dir = folderWith({ ...files, [name]: "n\n987654\n" });
    const read = `import json, xml.etree.ElementTree as E
root = E.parse("out/j.xml").getroot()
print(json.dumps([root.get("failures"), [[c.get("classname"), c.get("name")] for c in root.findall("*/*[failure]")]]))`;
    const failures = async () => JSON.parse((await exec("python3", ["-c", read], { cwd: dir })).stdout);

    await weir(dir, "check in/a.csv --contract c.yaml --junit out/j.xml --fail-on WARN", name);
    expect(await failures()).toEqual(["1", [[`in/<a b="'&\\u001b\ufffd>.csv`, "cap"]]]);
    expect(readFileSync(`${dir}/out/j.xml`, "utf8")).not.toMatch(/987,?654/);
    await weir(dir, "check --contract c.yaml --junit out/j.xml", name);
    expect(await failures()).toEqual(["0", []]);
    expect((await weir(dir, "check in/a.csv --junit out")).stderr).toContain("out: is a folder; name a file");
  });

  it.skipIf(process.platform === "win32")("shows progress on a terminal, and erases it", async () => {
    const onTerminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    const running = exec("python3", ["-c", onTerminal, process.execPath, COMMAND, "check", "in"], {
      cwd: folderWith(files),
      env: { ...process.env, TERM: "xterm" },
    });
    running.child.stdin.end();
    expect((await running).stdout).toContain(" 1/2\r\x1b[K");
  });
});

describe("weir replay --against", () => {
  const dir = () =>
    folderWith({
      "past/2027-01-01.csv": "n\n1\n",
      "past/2027-01-02.csv": "n\n7\n",
      "past/2027-01-03.csv": "n\n99\n",
      "loose.yaml": atMost(10),
      "tight.yaml": atMost(5),
      "observed.yaml": atMost(5, "Fatal", "mode: observe"),
    });

  it.each([
    ["tight", "loose", 1, /^PASS -> BLOCK {2}2027-01-02.csv\n.*\[cap\]\n\n3 files: 1 changed, 1 newly blocked\n$/],
    ["loose", "tight", 0, /^BLOCK -> PASS {2}2027-01-02.csv {2}was cap\n\n3 files: 1 changed, 0 newly blocked\n$/],
    ["tight", "tight", 0, /^3 files: no action differs\n$/],
    ["tight", "observed", 1, /^BLOCK \(observed\) -> BLOCK.*2 newly blocked/s],
    ["observed", "loose", 0, /^PASS -> BLOCK \(observed\)/],
  ])("%s against %s exits with %i", async (contract, old, status, output) => {
    expect(await weir(dir(), `replay past --contract ${contract}.yaml --against ${old}.yaml`)).toEqual({
      status,
      stdout: expect.stringMatching(output),
      stderr: "",
    });
  });

  it("compares files that the new contract makes one delivery", async () => {
    const cwd = folderWith({
      "past/2027-01-01/a.csv": "n\n1\n",
      "past/2027-01-01/b.csv": "n\n1\n",
      "old.yaml": "columns: { n: { unique: true } }",
      "new.yaml": 'columns: { n: { unique: true } }\ndelivery: { parts: "*.csv", complete: 10m }',
    });
    expect(await weirJson(cwd, "replay past --contract new.yaml --against old.yaml")).toMatchObject({
      file: "2027-01-01/",
      new: { action: "BLOCK", cause: "is_unique:n" },
      newly_blocked: true,
    });
  });
});
