import { expect, test } from "vitest";
import { importOdcs } from "../../../shared/authoring/odcs/import.ts";
import { odcsSchema } from "../../../shared/authoring/odcs/source.ts";
import { toPlainContract } from "../../../shared/authoring/write.ts";
import { measure, sql, textFile } from "../measure/measuring.ts";

const file = textFile("total,status\n10,new\n20,paid\n20,paid\n70.5,\n,paid\n");

function imported(quality) {
  const properties = [{ name: "total", quality: quality.map((rule) => ({ type: "sql", ...rule })) }];
  return importOdcs(
    odcsSchema.parse({ kind: "DataContract", apiVersion: "v3.1.0", schema: [{ name: "orders", properties }] }),
  );
}

/** Each operator, with operands on and beside the true value, and whether it then holds. */
const operators = (value) => [
  [{ mustBe: value }, true],
  [{ mustBe: value + 1 }, false],
  [{ mustNotBe: value }, false],
  [{ mustNotBe: value + 1 }, true],
  [{ mustBeGreaterThan: value }, false],
  [{ mustBeGreaterThan: value - 0.5 }, true],
  [{ mustBeGreaterOrEqualTo: value }, true],
  [{ mustBeGreaterOrEqualTo: value + 0.5 }, false],
  [{ mustBeLessThan: value }, false],
  [{ mustBeLessThan: value + 0.5 }, true],
  [{ mustBeLessOrEqualTo: value }, true],
  [{ mustBeLessOrEqualTo: value - 0.5 }, false],
  [{ mustBeBetween: [value, value + 1] }, true],
  [{ mustNotBeBetween: [value, value + 1] }, false],
  [{ mustNotBeBetween: [value + 1, value + 2] }, true],
];

test.each([
  "select count(*) from orders",
  "SELECT count(*) as row_count\nFROM {object};\n",
  "select count(*) from orders where status = 'paid' -- a note",
  "select count(1) n from main.Orders o where o.status <> 'from x'",
  "select count({property}) from {object}",
  "select count(*) filter (where total > 10) from orders where status = 'paid'",
  "select sum(case when status = 'paid' then 1 else 0 end) from orders",
  "select count(distinct status) from orders",
  "SELECT quantile_cont(total, 0.75) FROM orders",
  "select percentile_cont(0.25) within group (order by total) from orders",
  'SELECT max("{property}") FROM {object}',
  "select min(orders.total) from orders where status = 'paid'",
  "select median(total) from orders",
  "select sum(total) from orders",
  "select avg(total) as mean from orders",
  "select max(total) - min(total) from orders",
  "select count_if(total > 1) / count(*) as share from orders",
  "select sum(distinct total) from orders where status is distinct from 'new'",
  "select quantile_disc(total, 0.5) from orders",
  "select sum(case when total > 50 then 2 when total > 1 then 1 else 0 end) from orders",
])("%s means what it does in SQL, under every operator", async (query) => {
  const plain = query.replace("{object}", "orders").replace("{property}", "total");
  const [row] = await sql(`create table orders as from '${file.path}'; ${plain}`);
  const cases = operators(Number(Object.values(row)[0]));
  const { contracts, skipped } = imported(cases.map(([operator], index) => ({ id: `r${index}`, query, ...operator })));
  expect(skipped).toEqual([]);
  const { result } = await measure(file, toPlainContract(contracts[0]));
  const states = cases.map(([operator], index) => [operator, result(`r${index}`).state]);
  expect(states).toEqual(cases.map(([operator, holds]) => [operator, holds ? "passing" : "breaking"]));
});

test.each([
  "select count(*) from customers",
  "select count(*) from orders join customers using (id)",
  "select count(*) from orders where total > 1 group by status",
  "select count(*) from orders where total in (select 1)",
  "select min(total), max(total) from orders",
  "select sum(total) over () from orders",
  "select total from orders",
])("%s is left, with the reason", (query) => {
  const { contracts, skipped } = imported([{ query, mustBe: 0 }]);
  expect([contracts[0].rules, skipped]).toEqual([undefined, [expect.stringContaining("put this query in a suite")]]);
});
