import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { vi } from "vitest";

/** Makes `weir` and `npx weir` the command as it ships; `npm test` builds it first. */
const PRELUDE = `set -eo pipefail
weir() { "$NODE" "$WEIR" "$@"; }
npx() { [ "$1" = weir ] && "$@"; }
export -f weir npx
`;
const ENV = { ...process.env, NODE: process.execPath, WEIR: resolve("dist/cli/main.js"), NO_COLOR: "1" };

const SERVER = /^(?:npx )?weir ((?:dev|demo|dashboard)\b[^#]*)/;
const DOCUMENTED_ORIGIN = "http://127.0.0.1:4100";
const SERVER_WAIT = { timeout: 90_000, interval: 100 };

const ID = /\b[0-9a-f]{12,}\b/;
const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?Z?)?/;
const VARYING = new RegExp(`(\\s*…\\s*|\\s+|${TIME.source}|${ID.source})`);
const isWhole = (pattern, text) => new RegExp(`^(?:${pattern.source})$`).test(text);

/** A reader's terminal: a folder to work in, perhaps a running server, and the ids seen so far. */
export class Terminal {
  dir = mkdtempSync(join(tmpdir(), "weir-docs-"));
  #cwd = this.dir;
  #server;
  /** What each id or address in the page really is in this run. */
  #real = new Map();

  constructor() {
    cpSync("examples", join(this.dir, "examples"), { recursive: true });
    symlinkSync(resolve("."), this.path("node_modules/weir-dq"));
  }

  path(name) {
    const path = join(this.#cwd, name);
    mkdirSync(join(path, ".."), { recursive: true });
    return path;
  }

  /** Runs one command, and returns what it printed. */
  async run(command) {
    const folder = /^cd (\S+)$/.exec(command)?.[1];
    if (folder) {
      this.#cwd = join(this.#cwd, folder);
      return "";
    }
    const serverArguments = SERVER.exec(command)?.[1];
    if (serverArguments) return this.#serve(serverArguments);

    const job = this.#start(PRELUDE + this.#withRealValues(command));
    const [status] = await job.ended;
    const expected = Number(/#.*exits with (\d)/i.exec(command)?.[1] ?? 0);
    if (status !== expected) throw new Error(`${command}\nexited with ${status}, not ${expected}:\n${job.output}`);
    return job.output;
  }

  /** Throws unless `output` is what the page shows, and remembers the real value of each id in it. */
  compare(shown, output) {
    const ids = [];
    const pieces = shown.trim().split(VARYING);
    const pattern = pieces.map((piece, index) => {
      if (index % 2 === 0) return piece.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
      if (piece.trim() === "") return "\\s+";
      if (piece.trim() === "…") return "[^]*?";
      if (isWhole(TIME, piece)) return TIME.source;
      ids.push(piece);
      return "([\\w-]+)";
    });
    const port = this.#real.get(DOCUMENTED_ORIGIN);
    const printed = (port ? output.replaceAll(port, DOCUMENTED_ORIGIN) : output).trim();
    const match = new RegExp(`^${pattern.join("")}$`).exec(printed);
    if (!match) throw new Error(`The page shows:\n${shown}\nbut the output is:\n${printed}`);
    for (const [index, id] of ids.entries()) this.#real.set(id, match[index + 1]);
  }

  waitForServerToPrint(shown) {
    return vi.waitFor(() => this.compare(`…${shown}…`, this.#server.output), SERVER_WAIT);
  }

  async close() {
    await this.#stopServer();
    rmSync(this.dir, { recursive: true, force: true });
  }

  #withRealValues(command) {
    return [...this.#real].reduce((text, [shown, real]) => text.replaceAll(shown, real), command);
  }

  #start(script) {
    const child = spawn("bash", ["-c", `exec 2>&1\n${script}`], {
      cwd: this.#cwd,
      env: ENV,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const job = { child, output: "", ended: once(child, "close") };
    child.stdout.setEncoding("utf8").on("data", (text) => {
      job.output += text;
    });
    return job;
  }

  async #serve(commandArguments) {
    await this.#stopServer();
    const server = this.#start(`exec "$NODE" "$WEIR" ${commandArguments} --port 0`);
    this.#server = server;
    await vi.waitUntil(() => server.output.includes("Ctrl-C") || server.child.exitCode !== null, SERVER_WAIT);
    if (server.child.exitCode !== null) throw new Error(`weir ${commandArguments} ended:\n${server.output}`);
    this.#real.set(DOCUMENTED_ORIGIN, /http:\/\/[\d.:]+/.exec(server.output)[0]);
    return server.output;
  }

  async #stopServer() {
    this.#server?.child.kill("SIGINT");
    await this.#server?.ended;
  }
}
