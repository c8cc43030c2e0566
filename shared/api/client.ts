import type * as z from "zod";
import type {
  Alert,
  BulkOutcome,
  MetricPoint,
  Page,
  Review,
  RulePreview,
  RunDecision,
  RunDetail,
  RunSummary,
  Status,
  StoredRule,
} from "../model/records.ts";
import type { checkReply, datasetReply, stageReply } from "./replies.ts";

export const API_ROOT = "/api/dq";

export type FetchApi = (request: Request) => Response | Promise<Response>;

/** The query parameter that carries the token in a local server's address. */
export const TOKEN_PARAMETER = "token";

export const isToken = (text: string): boolean => /^[!-~]+$/.test(text);

export function withToken(request: Request, token: string): Request {
  request.headers.set("authorization", `Bearer ${token}`);
  return request;
}

/** Query parameters; those left undefined are not sent. */
export type Query = Record<string, string | number | undefined>;

type StageInfo = z.infer<typeof stageReply>;
type DatasetDetail = z.infer<typeof datasetReply>;
type CheckInfo = z.infer<typeof checkReply>;

/** A run with some of its results. If it is too large for one response, `results_next` is the cursor of the rest. */
export type RunPart = RunDetail & { results_next: string | null };

/** What a person was looking at: the runs of an alert, and the time of the newest verdict. */
type Shown = { runs?: string[]; checked_at?: string };
type Period = { from: string; until?: string };
type SaveOptions = { replaces?: string | null; force?: boolean };

/** Is told how many items have come, whenever more are to follow. */
export type OnProgress = (count: number) => void;

/** Follows a listing to its end. */
export async function allItems<Item>(
  load: (cursor?: string) => Promise<Page<Item>>,
  onProgress?: OnProgress,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await load(cursor);
    items.push(...page.items);
    cursor = page.next ?? undefined;
    if (cursor) onProgress?.(items.length);
  } while (cursor);
  return items;
}

export interface ApiClient {
  stage(): Promise<StageInfo>;
  status(query?: Query): Promise<Status>;
  dataset(dataset: string): Promise<DatasetDetail>;
  runs(query?: Query): Promise<Page<RunSummary>>;
  /** The whole run, however many responses it takes. */
  run(runId: string): Promise<RunDetail>;
  /** The CSV of all the failed rows, in parts. */
  failedRows(runId: string): Promise<Uint8Array<ArrayBuffer>[]>;
  history(dataset: string, resultId: string, query?: Query): Promise<Page<MetricPoint>>;
  alerts(query?: Query): Promise<Page<Alert>>;
  alert(alertId: string): Promise<Alert>;
  alertRuns(alertId: string, query?: Query): Promise<Page<RunSummary>>;
  reviews(query?: Query): Promise<Page<Review>>;
  rules(dataset: string): Promise<Page<StoredRule>>;
  checks(): Promise<Page<CheckInfo>>;
  reviewRun(
    runId: string,
    decision: RunDecision,
    reason: string,
    shown?: Shown,
  ): Promise<{ queued: boolean; run: RunPart; review_id: string }>;
  reviewAlert(alertId: string, decision: RunDecision, reason: string, shown?: Shown): Promise<BulkOutcome>;
  acknowledge(alertId: string, reason: string): Promise<Alert>;
  resolve(alertId: string, reason: string): Promise<Alert>;
  /** `from` is the latest file's date by default. */
  suppress(dataset: string, period: { monitor: string; from?: string; until?: string }, reason: string): Promise<void>;
  activate(dataset: string, monitor: string, reason: string, period?: Period): Promise<void>;
  saveRule(dataset: string, rule: unknown, reason: string, options?: SaveOptions): Promise<StoredRule>;
  previewRule(dataset: string, rule: unknown): Promise<RulePreview>;
  deleteRule(dataset: string, ruleId: string, reason: string): Promise<void>;
  redrive(reason: string): Promise<{ files: number }>;
  purge(key: string, reason: string): Promise<{ runs: number; queued?: true }>;
}

/** The API answered with an error, whose message this carries. */
export class ApiError extends Error {
  override name = "ApiError";
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The query string with its `?`, or nothing if there are no parameters. */
export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  // Unlike URLSearchParams this writes a space as %20, which is what SigV4 signs.
  const pairs = given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

async function errorOf(response: Response, isWrite: boolean): Promise<ApiError> {
  // API Gateway's own errors have `message` in place of `error`.
  const body: { error?: string; message?: string } = await response.json().catch(() => ({}));
  if (body.error !== undefined) return new ApiError(response.status, body.error);
  const answer = `The API answered ${response.status}. ${body.message ?? ""}`.trim();
  const wasCutOff = isWrite && response.status >= 500;
  return new ApiError(
    response.status,
    wasCutOff ? `${answer}\nThe request may be partly done. Repeat it to finish.` : answer,
  );
}

/** The API as typed calls, for the command and the dashboard alike. */
export function apiClient(fetchApi: FetchApi, origin = "http://localhost"): ApiClient {
  async function send<Reply>(path: string, init?: RequestInit): Promise<Reply> {
    const response = await fetchApi(new Request(`${origin}${API_ROOT}${path}`, init));
    if (!response.ok) throw await errorOf(response, init?.method === "POST");
    return response.json();
  }
  const get = <Reply>(path: string, query: Query = {}): Promise<Reply> => send(`${path}${searchOf(query)}`);
  const post = <Reply>(path: string, body: object): Promise<Reply> =>
    send(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
  const decide = <Reply>(
    path: string,
    { type, ...details }: RunDecision,
    reason: string,
    shown?: Shown,
  ): Promise<Reply> => post(`${path}/${type === "pass_finding" ? "pass" : type}`, { ...details, ...shown, reason });
  const runPath = (id: string): string => `/monitors/runs/${encodeURIComponent(id)}`;
  const alertPath = (id: string): string => `/alerts/${encodeURIComponent(id)}`;

  async function run(id: string, cursor?: string): Promise<RunDetail> {
    const { results_next, ...part } = await get<RunPart>(runPath(id), { cursor });
    if (results_next === null) return part;
    return { ...part, results: part.results.concat((await run(id, results_next)).results) };
  }

  return {
    stage: () => get("/stage"),
    status: (query) => get("/status", query),
    dataset: (dataset) => get("/dataset", { dataset }),
    runs: (query) => get("/monitors/runs", query),
    run: (id) => run(id),
    failedRows: (id) =>
      allItems(async (cursor) => {
        const part = await get<{ base64: string; next: string | null }>(`${runPath(id)}/failed-rows`, { cursor });
        return { items: [Uint8Array.from(atob(part.base64), (byte) => byte.charCodeAt(0))], next: part.next };
      }),
    history: (dataset, id, query) => get("/monitors/history", { ...query, dataset, id }),
    alerts: (query) => get("/alerts", query),
    alert: (id) => get(alertPath(id)),
    alertRuns: (id, query) => get(`${alertPath(id)}/runs`, query),
    reviews: (query) => get("/reviews", query),
    rules: (dataset) => get("/rules", { dataset }),
    checks: () => get("/checks"),
    reviewRun: (id, decision, reason, shown) => decide(runPath(id), decision, reason, shown),
    reviewAlert: (id, decision, reason, shown) => decide(alertPath(id), decision, reason, shown),
    acknowledge: (id, reason) => post(`${alertPath(id)}/acknowledge`, { reason }),
    resolve: (id, reason) => post(`${alertPath(id)}/resolve`, { reason }),
    suppress: (dataset, period, reason) => post("/suppressions", { dataset, ...period, reason }),
    activate: (dataset, monitor, reason, period) =>
      post("/suppressions/activate", { dataset, monitor, reason, period }),
    saveRule: (dataset, rule, reason, options) => post("/rules", { dataset, rule, reason, ...options }),
    previewRule: (dataset, rule) => post("/rules/preview", { dataset, rule }),
    deleteRule: (dataset, rule_id, reason) => post("/rules/delete", { dataset, rule_id, reason }),
    redrive: (reason) => post("/redrive", { reason }),
    purge: (key, reason) => post("/purge", { key, reason }),
  };
}
