import type { IncomingHttpHeaders } from "node:http";
import { ACCOUNT, type Json } from "./template.ts";

export interface HttpCall {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** What IAM is asked about a request. */
export interface Need {
  action: string;
  resource: string;
  /** Of the S3 object that is asked for. */
  versionId?: string;
  context?: Record<string, string>;
}

export function signerOf(headers: IncomingHttpHeaders): { caller: string; region: string; service: string } {
  const [caller = "", , region = "", service = ""] =
    /Credential=([^,]+)/.exec(headers.authorization ?? "")?.[1]?.split("/") ?? [];
  return { caller, region, service };
}

function s3Action(method: string, hasKey: boolean, query: URLSearchParams): string {
  const version = query.has("versionId") ? "Version" : "";
  if (!hasKey && method === "GET" && query.has("versioning")) return "GetBucketVersioning";
  if (!hasKey) return method !== "GET" ? "Unknown" : query.has("versions") ? "ListBucketVersions" : "ListBucket";
  if (query.has("tagging")) return `${method === "GET" ? "Get" : "Put"}Object${version}Tagging`;
  if (method === "DELETE") return query.has("uploadId") ? "AbortMultipartUpload" : `DeleteObject${version}`;
  return method === "GET" || method === "HEAD" ? `GetObject${version}` : "PutObject";
}

function s3Needs(method: string, url: string, headers: IncomingHttpHeaders = {}): Need[] {
  const { pathname, searchParams } = new URL(url, "http://bucket");
  const path = decodeURIComponent(pathname.slice(1)).replace(/^([^/]+)\/$/, "$1");
  const need = { action: `s3:${s3Action(method, path.includes("/"), searchParams)}`, resource: `arn:aws:s3:::${path}` };
  const copySource = headers["x-amz-copy-source"];
  const [source] = copySource ? s3Needs("GET", `/${copySource}`) : [];
  if (!source) return [{ ...need, versionId: searchParams.get("versionId") ?? undefined }];
  if (searchParams.has("uploadId") || headers["x-amz-object-annotation-directive"] === "EXCLUDE") return [need, source];
  return [need, source, { ...need, action: "s3:PutObjectAnnotation" }, { ...source, action: "s3:GetObjectAnnotation" }];
}

/** The permissions that AWS asks of a request, by the service authorization reference. */
export function needsOf({ method, url, headers, body }: HttpCall): Need[] {
  const { service, region } = signerOf(headers);
  if (service === "s3") return s3Needs(method, url, headers);
  const input: Json = headers["x-amz-target"]
    ? JSON.parse(body.toString())
    : Object.fromEntries(new URLSearchParams(body.toString()));
  const action = `${service}:${headers["x-amz-target"]?.toString().split(".").at(-1) ?? input.Action}`;
  const arn = (resource: string) => `arn:aws:${service}:${region}:${ACCOUNT}:${resource}`;
  switch (service) {
    case "dynamodb": {
      const table = input.TableName ?? Object.keys(input.RequestItems)[0];
      const resource = arn(`table/${table}${input.IndexName ? `/index/${input.IndexName}` : ""}`);
      return [{ action, resource, ...(input.Item && { context: { "dynamodb:LeadingKeys": input.Item.pk.S } }) }];
    }
    case "sqs":
      return [{ action, resource: arn(input.QueueUrl.split("/").at(-1)) }];
    case "secretsmanager":
      // A secret's ARN ends in six characters of AWS's choice, which a policy matches with question marks.
      return [{ action, resource: arn(`secret:${input.SecretId}-??????`) }];
    case "sns":
      return [{ action, resource: input.TopicArn }];
    case "events":
      return input.Entries.map(({ EventBusName = "default", Source }: Json) => ({
        action,
        resource: arn(`event-bus/${EventBusName}`),
        context: { "events:source": Source },
      }));
    default:
      return [{ action, resource: "*" }];
  }
}

const matches = (patterns: string | string[], value: string): boolean =>
  [patterns].flat().some((pattern) => {
    const literals = pattern.split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
    return new RegExp(`^${literals.join(".*")}$`, "s").test(value);
  });

function holds(conditions: Json = {}, context: Record<string, string> = {}): boolean {
  const operators: Record<string, (wanted: string[], actual?: string) => boolean> = {
    StringEquals: (wanted, actual) => wanted.some((value) => value === actual),
    "ForAllValues:StringEquals": (wanted, actual) => actual === undefined || wanted.includes(actual),
    StringNotEquals: (wanted, actual) => wanted.every((value) => value !== actual),
    StringLike: (wanted, actual) => actual !== undefined && matches(wanted, actual),
    ArnEquals: (wanted, actual) => wanted.some((value) => value === actual),
    ArnLike: (wanted, actual) => actual !== undefined && matches(wanted, actual),
    ArnNotEquals: (wanted, actual) => wanted.every((value) => value !== actual),
    Bool: (wanted, actual) => wanted[0] === actual,
    Null: (wanted, actual) => wanted[0] === String(actual === undefined),
  };
  return Object.entries<Json>(conditions).every(([name, tests]) =>
    Object.entries<Json>(tests).every(([key, wanted]) => {
      const operator = operators[name];
      if (!operator) throw new Error(`The condition ${name} is not modelled`);
      return operator([wanted].flat(), context[key]);
    }),
  );
}

/** Whether some statement allows it and none denies it. Principals are not looked at. */
export function permits(statements: Json[], { action, resource, context }: Need): boolean {
  const effects = statements
    .filter(
      (each) => matches(each.Action, action) && matches(each.Resource, resource) && holds(each.Condition, context),
    )
    .map(({ Effect }) => Effect);
  return effects.includes("Allow") && !effects.includes("Deny");
}
