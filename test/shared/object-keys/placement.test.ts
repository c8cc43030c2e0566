import { describe, expect, it } from "vitest";
import { parseContract } from "../../../shared/contract/parse.ts";
import { contractOf } from "../../../shared/gate/deliveries/placement.ts";
import { DEFAULT_CONTRACT } from "../../../shared/model/contract.ts";
import { contractOfDataset, placeKey } from "../../../shared/object-keys/placement.ts";

const contract = (source, value = {}) => ({ ...parseContract(value), source });
const rule = (rule_id, table_name) => ({ rule_id, table_name, check_type: "is_not_null", column_name: "a" });
const ownerOf = (key, contracts) => placeKey(key, contracts).contract.source;
const ruleIds = (placement) => placement.contract.rules.map(({ id }) => id);

describe("place", () => {
  it("gives the defaults to a key that nothing claims", () => {
    expect(placeKey("in/orders_20270104.csv", [contract("customers.yaml")])).toEqual({
      dataset: "in/orders",
      datedAt: "2027-01-04T00:00:00.000Z",
      contract: DEFAULT_CONTRACT,
      contractName: null,
    });
  });

  it.each([
    ["lake/year=2027/month=1/day=4/part-00000.parquet", "lake", "2027-01-04T00:00:00.000Z"],
    ["lake/year=2027/month=01/day=04/hour=05/part-00000.parquet", "lake", "2027-01-04T05:00:00.000Z"],
    ["lake/store=12/year=2027/month=1/day=4/part-00000.parquet", "lake/store=12", "2027-01-04T00:00:00.000Z"],
    ["lake/dt=2027-01-04/store=12/part-00000.parquet", "lake/store=12", "2027-01-04T00:00:00.000Z"],
  ])("does not take the last partition's number in %s for a resend's suffix", (key, dataset, datedAt) => {
    expect(placeKey(key, [])).toMatchObject({ dataset, datedAt });
  });

  it("names the dataset after the contract only if that gives one", () => {
    const contracts = [
      contract("a.yaml", { dataset: "sales", match: "in/*.csv" }),
      contract("b.yaml", { match: "raw/" }),
    ];
    expect(placeKey("in/x.csv", contracts)).toMatchObject({ dataset: "sales", contractName: "sales" });
    expect(placeKey("raw/eu/x_1.csv", contracts)).toMatchObject({
      dataset: "raw/eu/x",
      contractName: expect.any(String),
    });
    expect(placeKey("in/deeper/x.csv", contracts).contractName).toBeNull();
  });

  it.each([
    ["orders/2027-01-04.csv", true],
    ["in/ORDERS_20270104.csv", true],
    ["orders/export_20270104.csv", true],
    ["lake/table=orders/dt=2027-01-04/", true],
    ["in/backorders_20270104.csv", false],
    ["in/orders_archive.csv", false],
  ])("binds orders.yaml, with no match, to %s: %s", (key, bound) => {
    expect(placeKey(key, [contract("contracts/orders.yaml")]).contractName).toBe(bound ? "orders" : null);
  });

  it("prefers the contract that pins down more of the key", () => {
    const contracts = [
      contract("all.yaml", { match: "**" }),
      contract("csv.yaml", { match: "**/*.csv" }),
      contract("orders.yaml"),
      contract("eu.yaml", { match: ["orders/eu/**", "!**/*.bak.csv"] }),
    ];
    const keys = ["a.json", "a.csv", "orders/us/a.csv", "orders/eu/a.csv", "orders/eu/a.bak.csv"];
    expect(keys.map((key) => ownerOf(key, contracts))).toEqual([
      "all.yaml",
      "csv.yaml",
      "orders.yaml",
      "eu.yaml",
      "orders.yaml",
    ]);
  });

  it.each([
    ["acme/orders_20270106_v2.csv", "orders.yaml"],
    ["acme/orders_20270106 - Copy (2).csv", "orders.yaml"],
    ["acme/orders_20270106_from bob.csv", "orders.yaml"],
    ["acme/orders_20270106b.csv", "orders.yaml"],
    ["acme/orders_06-01-2027_neu.csv", "orders.yaml"],
    ["acme/orders_20270106.csv.bak", "orders.yaml"],
    ["acme/orders_final.csv", "orders.yaml"],
    ["acme/2027-01-06/orders_v2.csv", "orders.yaml"],
    ["acme/orders_20270106_summary.csv", "orders_summary.yaml"],
    ["in/stock_20270106_again.csv", "narrow.yaml"],
    ["in/stock_20270106_draft.csv", undefined],
    ["acme/orders_20270106#2.csv", "orders.yaml"],
    ["acme/orders_20270106.csv.md5", undefined],
    ["acme/orders_20270106.pdf", undefined],
    ["acme/orders_eu_20270106.csv", undefined],
    ["acme/2027-01-06/orders_items.csv", undefined],
  ])("lets no suffix take %s away from its contract", (key, source) => {
    const narrow = contract("narrow.yaml", { match: ["in/stock_????????.csv", "!**/*_draft.csv"] });
    expect(ownerOf(key, [contract("orders.yaml"), contract("orders_summary.yaml"), narrow])).toBe(source);
  });

  it.each(["incoming/", "incoming"])("reads a glob with or without the prefix %s", (prefix) => {
    const claimed = (match, key) => placeKey(key, [contract("c.yaml", { match })], { prefix }).contractName;
    expect(claimed("orders/**", "incoming/orders/a.csv")).toBe("c");
    expect(claimed("incoming/orders/**", "incoming/orders/a.csv")).toBe("c");
    expect(claimed("orders/**", "incoming/old/orders/a.csv")).toBeNull();
    expect(claimed(["**", "!tmp/**"], "incoming/tmp/a.csv")).toBeNull();
  });

  it("drops no rule for its table's name", () => {
    const rules = [rule("tabled", "orders"), rule("plain")];
    expect(ruleIds(placeKey("export.csv", [], { contract: contract("c.yaml", { rules }) }))).toEqual([
      "tabled",
      "plain",
    ]);
    const two = contract("c.yaml", { rules: [...rules, rule("i", "items")] });
    expect(() => placeKey("export.csv", [], { contract: two })).toThrow("--dataset: orders, items");
    expect(ruleIds(placeKey("in/x.csv", [contract("orders.yaml", { match: "in/**", rules })]))).toEqual([
      "tabled",
      "plain",
    ]);
    expect(ruleIds(placeKey("orders_20270104_eu.csv", [contract("list.json", [rule("o", "orders")])]))).toEqual(["o"]);
  });

  it("refuses to choose between equal claims", () => {
    const contracts = [contract("a.yaml", { match: "in/*a*" }), contract("b.yaml", { match: "in/*b*" })];
    expect(() => placeKey("in/ab.csv", contracts)).toThrow("a.yaml and b.yaml both claim in/ab.csv");
  });

  it.each(["in/a\nb.csv", "in/[1] (x).csv", "in/a\\b.csv", "in//a.csv"])(
    "lets no odd key slip past its contract: %j",
    (key) => {
      expect(ownerOf(key, [contract("c.yaml", { match: "in/**" })])).toBe("c.yaml");
    },
  );

  it.each([
    ["Orders (EU)/**", "Orders (EU)/a.csv", "Orders EU/a.csv"],
    ["a+b|c$/*.{csv,tsv}", "a+b|c$/x.tsv", "aab/x.csv"],
    ["in/* (1).csv", "in/x (1).csv", "in/x 1.csv"],
    ["!tmp/", "in/a.csv", "tmp/a.csv"],
  ])("reads the glob %s as people mean it", (match, inside, outside) => {
    const contracts = [contract("c.yaml", { match })];
    expect([ownerOf(inside, contracts), ownerOf(outside, contracts)]).toEqual(["c.yaml", undefined]);
  });

  it("adds a list's rules to the contract of their table", () => {
    const contracts = [
      contract("orders.yaml", { rules: [rule("own")] }),
      contract("list.json", [rule("o", "orders"), rule("i", "items"), rule("c", "crm.customers")]),
    ];
    expect(ruleIds(placeKey("orders/1.csv", contracts))).toEqual(["own", "o"]);
    expect(ruleIds(placeKey("in/items_1.csv", contracts))).toEqual(["i"]);
    expect(ruleIds(placeKey("crm/customers/1.csv", contracts))).toEqual(["c"]);
    expect(contractOfDataset("orders", contracts)).toEqual(placeKey("orders/1.csv", contracts).contract);
  });

  it("applies a forced contract whatever it matches, and never as an empty one", () => {
    const many = contract("many.json", [rule("o", "orders"), rule("i", "items")]);
    expect(placeKey("x.csv", [], { contract: contract("c.yaml", { dataset: "d", match: "y/**" }) }).dataset).toBe("d");
    expect(ruleIds(placeKey("x.csv", [], { contract: contract("one.json", [rule("o", "orders")]) }))).toEqual(["o"]);
    expect(ruleIds(placeKey("x.csv", [], { contract: many, dataset: "items" }))).toEqual(["i"]);
    expect(ruleIds(placeKey("data/orders.csv", [], { contract: many }))).toEqual(["o"]);
    expect(() => placeKey("x.csv", [], { contract: many })).toThrow("--dataset: orders, items");
  });

  it("finds the contract of a forced dataset", () => {
    const contracts = [
      contract("a.yaml", { dataset: "sales", match: "in/**" }),
      contract("orders.yaml", { match: "o/**" }),
    ];
    expect(placeKey("elsewhere.csv", contracts, { dataset: "sales" }).contract.source).toBe("a.yaml");
    expect(contractOf({ contracts, settings: { prefixes: [""] } }, "o/x", "o/x.csv").source).toBe("orders.yaml");
    expect(contractOfDataset("other", contracts)).toEqual(DEFAULT_CONTRACT);
  });
});
