import { expect, it } from "vitest";
import { parseContract } from "../../../shared/contract/parse.ts";
import { DEFAULT_SETTINGS } from "../../../shared/gate/settings.ts";
import { explainKey } from "../../../shared/offline/explain.ts";

const contracts = Object.entries({
  orders: { match: ["orders/**", "!orders/drafts/**"] },
  eu: { match: "orders/eu/**", dataset: "orders_eu" },
  stock: { key_date: "MMddyyyy" },
  vendor: { match: "vendor/**", delivery: { parts: "*.csv", complete: "DONE" } },
  prices: { match: "prices/*.csv" },
}).map(([name, contract]) => ({ ...parseContract(contract), source: `${name}.yaml` }));

it.each([
  ["orders/eu/1.csv", "contract", "orders_eu", /eu.yaml matches orders\/eu\/\*\*.*orders.yaml claims it too/],
  ["orders/eu/1.csv", "dataset", "orders_eu", /The contract names it/],
  ["orders/drafts/1.csv", "contract", null, /orders.yaml excludes it/],
  ["prices/1.json", "contract", null, /prices.yaml misses only by the extension/],
  ["stock_01042027.csv", "date", "2027-01-04T00:00:00.000Z", /with the contract's key_date/],
  ["stock_01042027.csv", "contract", "stock", /by its name/],
  ["stock.csv", "date", null, /does not fit.*time of arrival/],
  ["stock_20270104_v2.csv", "dataset", "stock", /marks a resend/],
  ["stock_20270104_eu.csv", "dataset", "stock_eu", /If stock has had runs/],
  ["vendor/2027-01-04/a.csv", "delivery", "vendor/2027-01-04/", /when DONE lands/],
  ["vendor/2027-01-04/DONE", "kind", "marker", /completes/],
  ["sales/store=12/part-00000", "dataset", "sales", /It is sales\/store=12 if/],
  ["t/_delta_log/0.json", "kind", "table log", /Delta/],
  ["orders/a.csv.filepart", "kind", "temporary", /unfinished/],
])("explains %s: its %s is %s", (key, topic, value, why) => {
  const answer = explainKey({ settings: DEFAULT_SETTINGS, contracts }, key)[topic];
  expect([answer.value, answer.why.join(" ")]).toEqual([value, expect.stringMatching(why)]);
});
