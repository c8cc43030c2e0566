import { expect, test } from "vitest";
import { datasetOfKey } from "../../../shared/object-keys/dataset-and-date.ts";
import { classifyName } from "../../../shared/object-keys/file-names.ts";
import { partitionValues, tableRootOf } from "../../../shared/object-keys/partitions.ts";
import { tableOfLog } from "../../../shared/object-keys/table-formats.ts";

const UUID = "650fddf7-e431-4332-b836-8978e76dda14";

test.each([
  ["at=2027-01-04 06%3A00%3A00", "at", "2027-01-04 06:00:00"],
  ["path=a%2fb+c", "path", "a/b+c"],
  ["geo%3Acountry=DE", "geo:country", "DE"],
  ["price (€)=5", "price (€)", "5"],
  ["_date=2027-01-04", "_date", "2027-01-04"],
  ["label=50% für %23", "label", "50% für #"],
  ["city=K%C3%B6ln", "city", "Köln"],
  ["city=__HIVE_DEFAULT_PARTITION__", "city", null],
])("the folder %s is a partition", (folder, name, value) => {
  const key = `t/${folder}/part-00000.csv`;
  expect([...partitionValues(key)]).toEqual([[name, value]]);
  expect([classifyName(key), tableRootOf(`t/${folder}/`)]).toEqual(["part", "t/"]);
});

test("a dated partition whose name starts with an underscore names no dataset", () =>
  expect(datasetOfKey("t/_date=2027-01-04/part-00000.csv")).toBe("t"));

test.each(["_temporary/0/dt=1", ".spark-staging-1/dt=1", ".hidden=1", "_change_data"])("%s holds no data", (folder) =>
  expect(classifyName(`t/${folder}/part-00000.csv`)).toBe("ignored"),
);

test.each([`00001-${UUID}.metadata.json`, `snap-81-1-${UUID}.avro`, `${UUID}-m0.avro`, `optimized-m-${UUID}.avro`])(
  "%s is in Iceberg's log",
  (name) => expect(tableOfLog(`t/metadata/${name}`)).toEqual({ format: "Iceberg", root: "t/" }),
);
