import { expect, test } from "vitest";
import { measure, queryFile, rule } from "./measuring.ts";

const KEYS = [
  ["is_unique", "id"],
  ["is_unique", "code"],
  ["duplicates", "code"],
  ["duplicates", "amount, id"],
];

/** Mostly unique keys, with a few copies, nulls, other spellings of a number, and values of the wrong type. */
function damagedKeys(seed) {
  const rarely = (draw, value) => `when hash(i, ${seed}, ${draw}) % 9000 = 0 then ${value}`;
  return `select
      case ${rarely(1, "i // 2")} ${rarely(2, "i // 2")} else i end as id,
      case ${rarely(3, "null")} ${rarely(4, "'n/a'")} ${rarely(5, "(i // 3)::varchar")} else i::varchar end as code,
      case ${rarely(1, "i // 2 || '.50'")} ${rarely(2, "i // 2 || '.5'")} ${rarely(6, "null")} else i || '.5' end as amount,
      hash(i, ${seed}) % 7 as other
    from range(101000) numbers(i)`;
}

test.each([
  ["csv", 1],
  ["jsonl", 2],
  ["parquet", 3],
])("in a large %s file, hashing finds the same copies and samples as grouping (seed %i)", async (format, seed) => {
  const file = await queryFile(damagedKeys(seed), `data.${format}`);
  // A rule with a filter is never hashed.
  const rules = KEYS.flatMap(([check, columns], at) => [
    rule(`hashed_${at}`, check, columns),
    rule(`grouped_${at}`, check, columns, undefined, { filter_condition: "1 = 1" }),
  ]);
  const { result } = await measure(file, rules);
  for (const at of KEYS.keys()) {
    const { failed_rows, evaluated_rows, samples } = result(`grouped_${at}`);
    expect(result(`hashed_${at}`)).toMatchObject({ failed_rows, evaluated_rows, samples });
    expect(samples).not.toEqual([]);
  }
});
