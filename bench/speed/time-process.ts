import { spawnSync } from "node:child_process";

interface TimedProcess {
  status: number | null;
  stdout: string;
  stderr: string;
  seconds: number;
  /** User and system time, on all cores. */
  cpuSeconds: number;
}

/** Times a whole process, from its start to its exit. Node cannot tell a child's processor time, so bash does. */
export function timeProcess(command: string[], env?: Record<string, string>): TimedProcess {
  const { status, stdout, stderr, error } = spawnSync("bash", ["-c", 'time "$@"', "bash", ...command], {
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    env: { ...process.env, ...env, TIMEFORMAT: "\n%R %U %S", LC_NUMERIC: "C" },
  });
  if (error) throw error;
  const [seconds = 0, user = 0, system = 0] = stderr.trim().split(/\s/).slice(-3).map(Number);
  return { status, stdout, stderr, seconds, cpuSeconds: user + system };
}
