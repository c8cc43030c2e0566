import { get } from "node:http";
import { afterAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { serveLocally } from "../../../shared/api/serve.ts";

const fetchApi = vi.fn();
const server = await serveLocally(fetchApi, 0);
const { port, origin, searchParams } = new URL(server.url);
const token = searchParams.get("token");
const authorization = `Bearer ${token}`;
afterAll(() => server.close());
beforeEach(
  () =>
    void fetchApi
      .mockReset()
      .mockImplementation(async (request) => Response.json({ body: await request.text() }, { status: 409 })),
);

// `fetch` will not send these headers as given.
const statusWith = (headers, path = "/api/dq/status") =>
  new Promise((resolve, reject) =>
    get(`${origin}${path}`, { headers: { authorization, ...headers } }, (reply) =>
      resolve(reply.resume().statusCode),
    ).on("error", reject),
  );

it("passes its own page's requests on to the API", async () => {
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
  const reply = await fetch(`${origin}/api/dq/redrive`, {
    method: "POST",
    body: "{}",
    headers: { origin, authorization },
  });
  expect([reply.status, await reply.json()]).toEqual([409, { body: "{}" }]);
  expect(await statusWith({ host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(409);
});

it.each([
  { host: "other.example" },
  { host: "localhost.other.example" },
  { origin: "https://other.example" },
  { origin: "http://127.0.0.1:1" },
  { origin: "null" },
  { "sec-fetch-site": "cross-site" },
])("refuses %o", async (headers) => {
  expect(await statusWith(headers)).toBe(403);
  expect(fetchApi).not.toHaveBeenCalled();
});

it.each([
  ["no header", {}],
  ["an empty token", { authorization: "Bearer" }],
  ["a part of the token", { authorization: authorization.slice(0, -1) }],
  ["more than the token", { authorization: `${authorization}0` }],
  ["another scheme", { authorization: `Basic ${token}` }],
])("refuses every call with %s, and says what to send", async (_, headers) => {
  for (const [method, path] of [
    ["POST", "/api/dq/monitors/runs/1/release"],
    ["GET", "/api/dq/openapi.json"],
    ["GET", `/api/dq/status?token=${token}`],
  ]) {
    const reply = await fetch(`${origin}${path}`, { method, headers });
    expect([reply.status, reply.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
    expect((await reply.json()).error).toContain("Authorization: Bearer TOKEN");
  }
  expect(fetchApi).not.toHaveBeenCalled();
});

it("neither passes the token on nor puts it in the page", async () => {
  await statusWith({});
  const [[request]] = fetchApi.mock.calls;
  expect(JSON.stringify([request.url, ...request.headers])).not.toContain(token);
  expect(await (await fetch(server.url)).text()).not.toContain(token);
});

it("takes WEIR_TOKEN, unless it is empty or no header could carry it", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  async function addressWith(value) {
    vi.stubEnv("WEIR_TOKEN", value);
    const other = await serveLocally(fetchApi, 0);
    onTestFinished(other.close);
    return new URL(other.url);
  }
  const chosen = await addressWith("a+b/c&d#e=");
  expect(chosen.searchParams.get("token")).toBe("a+b/c&d#e=");
  const reply = await fetch(`${chosen.origin}/api/dq/status`, { headers: { authorization: "bearer a+b/c&d#e=" } });
  expect(reply.status).toBe(409);
  const random = (await addressWith("")).searchParams.get("token");
  expect([random.length, random === token]).toEqual([48, false]);
  await expect(addressWith("two words")).rejects.toThrow("WEIR_TOKEN");
});

it("lets a link from elsewhere open the page, which may not be framed or load anything", async () => {
  expect(await statusWith({ "sec-fetch-site": "cross-site" }, "/")).toBe(200);
  const page = await fetch(server.url);
  expect(page.headers.get("content-security-policy")).toBe("frame-ancestors 'none'");
  expect(await page.text()).toMatch(/content="default-src 'none'; script-src 'sha256-[^' ]+'; style-src 'sha256-/);
});

it("says why the stage could not be reached", async () => {
  fetchApi.mockRejectedValue(new Error("The token has expired"));
  const reply = await fetch(`${origin}/api/dq/status`, { headers: { authorization } });
  expect([reply.status, (await reply.json()).error]).toEqual([502, "Could not reach the API: The token has expired"]);
});

it("names a port that is taken", async () => {
  await expect(serveLocally(fetchApi, Number(port))).rejects.toThrow(`Port ${port} is in use`);
});
