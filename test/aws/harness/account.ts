import { type HttpCall, signerOf } from "./iam.ts";
import { listen, type Reply } from "./listen.ts";
import { forward } from "./proxy.ts";

/** Names a request by its service and operation, as `kms:DescribeKey` or, for a REST API, `s3:GET ?versioning`. */
function operationOf({ method, url, headers, body }: HttpCall): string {
  const { service } = signerOf(headers);
  const { pathname, searchParams } = new URL(url, "http://aws");
  if (service === "s3") {
    const subresource = [...searchParams].find(([name, value]) => value === "" && name !== "prefix")?.[0];
    return `s3:${method} ${searchParams.has("list-type") ? "list" : (subresource ?? pathname.replace(/^\/[^/]+\/?/, "/"))}`;
  }
  const named = headers["x-amz-target"]?.toString().split(".").at(-1) ?? new URLSearchParams(`${body}`).get("Action");
  return `${service}:${named ?? `${method} ${pathname.replace(/\/$/, "")}`}`;
}

export const json = (value: object, status = 200): Reply => ({ status, body: JSON.stringify(value) });

/** How each protocol refuses a request. */
export function accessDenied({ headers }: HttpCall): Reply {
  const { service } = signerOf(headers);
  const error = "<Error><Code>AccessDenied</Code><Message>Denied</Message></Error>";
  if (service === "s3") return { status: 403, body: error };
  if (service === "sns" || service === "cloudformation")
    return { status: 403, body: `<ErrorResponse>${error}</ErrorResponse>` };
  const reply = json({ __type: "AccessDeniedException", message: "Denied" }, headers["x-amz-target"] ? 400 : 403);
  return { ...reply, headers: { "x-amzn-errortype": "AccessDeniedException" } };
}

/**
 * Stands before moto as an account that has rules. It notes every operation, and `answers` gives those that moto lacks
 * or gets wrong. An answer that returns nothing leaves the request to moto.
 */
export async function startAccount(motoEndpoint: string) {
  const account = {
    operations: new Set<string>(),
    answers: {} as Record<string, (call: HttpCall) => Reply | undefined>,
  };
  let turn: Promise<unknown> = Promise.resolve();
  const server = await listen(async (call) => {
    const operation = operationOf(call);
    account.operations.add(operation);
    const answer = (account.answers[operation] ?? account.answers["*"])?.(call);
    if (answer) return answer;
    const forwarded = turn.then(() => forward(motoEndpoint, call));
    turn = forwarded.catch(() => undefined);
    return forwarded;
  });
  return Object.assign(account, server);
}
