import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { onTestFinished, vi } from "vitest";

/** These tests run the command as it ships; `npm test` builds it first. */
export const COMMAND = resolve("dist/cli/main.js");

function launch(cwd, args) {
  const child = spawn(process.execPath, [COMMAND, ...args], { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  return { child, output, ended: once(child, "close").then(([status]) => ({ ...output, status })) };
}

/** `line` is split at spaces; further arguments are passed whole. */
export const weir = (cwd, line, ...more) => launch(cwd, [...line.split(" "), ...more]).ended;

export async function weirJson(cwd, line, ...more) {
  const { stdout, stderr } = await weir(cwd, line, ...more, "--json");
  if (stdout === "") throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Starts a command that keeps serving, and waits until it does. */
export async function serving(cwd, line) {
  const { child, output, ended } = launch(cwd, [...line.split(" "), "--port", "0"]);
  const stop = () => {
    child.kill("SIGINT");
    return ended;
  };
  onTestFinished(stop);
  const prints = (pattern) =>
    vi.waitFor(() => pattern.exec(output.stdout) ?? Promise.reject(new Error(JSON.stringify(output))), 50_000);
  const [url] = await prints(/http:\S+(?=\n)/);
  const { origin, searchParams } = new URL(url);
  const headers = { authorization: `Bearer ${searchParams.get("token")}` };
  const get = async (path) => (await fetch(`${origin}/api/dq${path}`, { headers })).json();
  return { url, get, prints, stop };
}
