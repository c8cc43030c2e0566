import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type HttpCall, type Need, needsOf, signerOf } from "./iam.ts";
import { listen, type Reply } from "./listen.ts";

export interface Exchange {
  /** The access key id, which the harness sets to the name of a function or a policy. */
  caller: string;
  needs: Need[];
  call: HttpCall;
  reply: Reply;
  /** By `performance.now()`. */
  start: number;
  end: number;
}

/** The caller that plays AWS itself, and needs no permission. */
export const HARNESS = "harness";

const denied = ({ headers }: HttpCall): Reply =>
  headers["x-amz-target"]
    ? { status: 400, body: '{"__type":"AccessDeniedException","message":"Access Denied"}' }
    : { status: 403, body: "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>" };

export async function forward(endpoint: string, { method, url: path, headers, body }: HttpCall): Promise<Reply> {
  const { expect: _, ...sent } = headers;
  const [response] = await once(request(endpoint, { method, path, headers: sent, agent: false }).end(body), "response");
  const { connection: __, ...received } = response.headers;
  return { status: response.statusCode, headers: received, body: await buffer(response) };
}

/** Stands between the functions and moto, which enforces no policy, and refuses what a caller is not allowed. */
export async function startProxy(
  endpoint: string,
  ledgerEndpoint: string,
  isAllowed: (caller: string, need: Need) => Promise<boolean>,
) {
  const watch = {
    /** What was asked without permission. */
    violations: [] as (Need & { caller: string })[],
    /** Set it to make matching requests fail. */
    breaks: undefined as ((need: Need) => boolean) | undefined,
    /** No request is answered sooner than this. */
    minimumMs: 0,
    onExchange: undefined as ((exchange: Exchange) => void) | undefined,
  };
  // moto's backends are not safe for threads, and S3 and DynamoDB are atomic.
  let turn: Promise<unknown> = Promise.resolve();
  const server = await listen(async (call) => {
    const start = performance.now();
    const { caller } = signerOf(call.headers);
    const needs = caller === HARNESS ? [] : needsOf(call);
    const allowed = await Promise.all(needs.map((need) => isAllowed(caller, need)));
    const refused = needs.filter((_, index) => !allowed[index]);
    watch.violations.push(...refused.map((need) => ({ caller, ...need })));
    if (refused.length > 0 || needs.some((need) => watch.breaks?.(need))) return denied(call);
    const target = String(call.headers["x-amz-target"]).startsWith("DynamoDB") ? ledgerEndpoint : endpoint;
    const forwarded = target === endpoint ? turn.then(() => forward(target, call)) : forward(target, call);
    if (target === endpoint) turn = forwarded.catch(() => undefined);
    const reply = await forwarded;
    if (caller === HARNESS) return reply;
    if (watch.minimumMs > 0) await sleep(start + watch.minimumMs - performance.now());
    watch.onExchange?.({ caller, needs, call, reply, start, end: performance.now() });
    return reply;
  });
  return Object.assign(watch, server);
}
