import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { fileURLToPath } from "node:url";
import { listen } from "./listen.ts";
import type { Json } from "./template.ts";

export interface FunctionSpec {
  handler: string;
  timeoutSeconds: number;
  env: Record<string, string | undefined> & { LAMBDA_TASK_ROOT: string };
  /** The script of a runtime interface client. */
  runtime?: string;
}

const SIMPLE_RUNTIME = fileURLToPath(new URL("runtime-client.mjs", import.meta.url));

const IDENTITY = {
  AWS_LAMBDA_FUNCTION_NAME: "weir",
  AWS_LAMBDA_FUNCTION_VERSION: "$LATEST",
  AWS_LAMBDA_LOG_GROUP_NAME: "weir",
  AWS_LAMBDA_LOG_STREAM_NAME: "test",
};

/** One execution environment: a process of its own, behind Lambda's Runtime API on loopback. */
export async function startFunction({ handler, timeoutSeconds, env, runtime = SIMPLE_RUNTIME }: FunctionSpec) {
  const bus = new EventEmitter();
  const api = await listen(async ({ url, body }) => {
    if (!url.endsWith("/next")) {
      bus.emit("reply", url.endsWith("/response"), JSON.parse(body.toString()));
      return { status: 202, body: "{}" };
    }
    const invocation = once(bus, "invoke");
    bus.emit("idle");
    const [event] = await invocation;
    const headers = {
      "content-type": "application/json",
      "lambda-runtime-trace-id": "Root=1-00000000-000000000000000000000000;Sampled=0",
      "lambda-runtime-aws-request-id": randomUUID(),
      "lambda-runtime-deadline-ms": String(Date.now() + timeoutSeconds * 1000),
      "lambda-runtime-invoked-function-arn": "arn:aws:lambda:us-east-1:123456789012:function:weir",
    };
    return { status: 200, headers, body: JSON.stringify(event) };
  });

  const started = performance.now();
  const child = spawn(process.execPath, [runtime], {
    cwd: env.LAMBDA_TASK_ROOT,
    env: { ...IDENTITY, ...env, _HANDLER: handler, AWS_LAMBDA_RUNTIME_API: new URL(api.url).host },
  });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const death = once(child, "close").then(([code, signal]) =>
    Promise.reject(new Error(`${handler} exited with ${code ?? signal}:\n${log.slice(-3000)}`)),
  );
  death.catch(api.close);
  const next = (name: string) => Promise.race([once(bus, name), death]);
  await next("idle");

  let lastDurationMs = 0;
  let turn: Promise<unknown> = Promise.resolve();
  async function invokeNow(event: unknown): Promise<Json> {
    const [reply, idle] = [next("reply"), next("idle")];
    const invoked = performance.now();
    bus.emit("invoke", event);
    const [[succeeded, value]] = await Promise.all([reply, idle]);
    lastDurationMs = performance.now() - invoked;
    if (!succeeded) throw new Error(`${handler} threw: ${value.errorMessage}`);
    return value;
  }

  return {
    pid: child.pid,
    initMs: performance.now() - started,
    lastDurationMs: () => lastDurationMs,
    log: () => log,
    invoke(event: unknown): Promise<Json> {
      const reply = turn.then(() => invokeNow(event));
      turn = reply.catch(() => undefined);
      return reply;
    },
    async stop() {
      child.kill("SIGKILL");
      await death.catch(() => undefined);
    },
  };
}

export type RunningFunction = Awaited<ReturnType<typeof startFunction>>;
