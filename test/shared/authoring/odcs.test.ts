import { expect, it } from "vitest";
import { importOdcs, readOdcs } from "../../../shared/authoring/odcs/import.ts";
import { toYaml } from "../../../shared/authoring/write.ts";
import { loadContract } from "../../../shared/contract/load.ts";
import { checkFile } from "../../../shared/offline/check-file.ts";
import { folderWith } from "../../support/folders.ts";

const shop = readOdcs("test/shared/authoring/fixtures/shop.odcs.yaml");
const { contracts, skipped } = importOdcs(shop);

it("carries over columns, owners, freshness and references", () => {
  expect(contracts[0]).toMatchObject({
    dataset: "orders",
    owners: ["shop@example.com"],
    freshness: { column: "placed", max_delay: "4d" },
  });
  expect(contracts.map(({ columns }) => Object.fromEntries(columns))).toEqual([
    {
      id: { type: "integer", required: true },
      placed: { type: "timestamp" },
      amount: { type: "number", max: 500 },
      status: {},
      buyer: { pii: true },
    },
    { code: { unique: true }, "home.city": { type: "string", required: true } },
  ]);
  expect(contracts[0].rules.at(-1).check_against_value).toEqual({ dataset: "buyers", column: "code" });
});

it("gives rules that mean what the source meant", async () => {
  const dir = folderWith({
    "c.yaml": toYaml(contracts[0]),
    "a.csv": "id,placed,amount,status,buyer\n1,,0,NEW,a\n2,,101,n/a,b\n3,,5,,c\n3,,5,PAID,d\n",
  });
  const { results } = await checkFile(`${dir}/a.csv`, { contract: loadContract(`${dir}/c.yaml`) });
  const outcomes = Object.fromEntries(results.map(({ id, state, failed_rows }) => [id, [state, failed_rows]]));
  expect(outcomes).toMatchObject({
    amount_is_greater_than: ["breaking", 1],
    small: ["passing", 1],
    known: ["breaking", 1],
    // Exactly half is not less than half.
    given: ["breaking", 2],
    row_count_in_range: ["breaking", 0],
    primary_key: ["breaking", 1],
    pairs: ["passing", 0],
    volume: ["breaking", 0],
  });
});

it("lists all that it left", () => {
  expect(skipped.map((line) => line.split(":")[0])).toEqual([
    "team",
    "slaProperties, retention",
    "Orders.amount, multipleOf",
    "Orders.status, quality rule 4",
    "Orders.buyer, pattern",
    "Orders, relationship to elsewhere.code",
    "keys with no counterpart",
  ]);
});

it("refuses another kind of file, or an unknown table", () => {
  expect(() => readOdcs(`${folderWith({ "c.yaml": "dataset: a" })}/c.yaml`)).toThrow("not an ODCS contract");
  expect(() => importOdcs(shop, "byers")).toThrow('did you mean "buyers"?');
});
