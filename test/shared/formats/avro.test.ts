import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import avro from "avsc";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../../shared/formats/limits.ts";
import { read, saved } from "./read-file.ts";
import { seeded } from "./seeded.ts";

// The fixtures were written by Apache's Python library. The files here are built by hand, so that they can be wrong.
const fixture = (name) => readFileSync(join(import.meta.dirname, "fixtures", name));
const long = (value) => avro.Type.forSchema("long").toBuffer(value);
const SYNC = Buffer.alloc(16, 7);

const recordOf = (type, name = "r") => ({ type: "record", name, fields: [{ name: "a", type }] });

function container(type, records, bytes, codec = "null", schema: unknown = recordOf(type)) {
  const metadata = { "avro.schema": JSON.stringify(schema), "avro.codec": codec };
  const header = avro.Type.forSchema({ type: "map", values: "string" }).toBuffer(metadata);
  return Buffer.concat([Buffer.from("Obj\x01"), header, SYNC, long(records), long(bytes.length), bytes, SYNC]);
}

const readBytes = async (bytes) => read(await saved("a.avro", bytes));

test.each(["null", "zstandard"])("a %s file that is cut anywhere but between blocks is refused", async (codec) => {
  const whole = fixture(`same/${codec}.avro`);
  for (let length = 1; length < whole.length; length += 3) {
    const cut = whole.subarray(0, length);
    if (cut.subarray(-16).equals(whole.subarray(-16))) continue;
    expect((await readBytes(cut)).refused, `${length} bytes`).toMatch(/cut short|not an Avro container/);
  }
});

test("a changed byte in a Snappy block fails its checksum", async () => {
  const bytes = fixture("same/snappy.avro");
  bytes.write("Rob", bytes.indexOf("Bob"));
  expect((await readBytes(bytes)).refused).toBe("The Avro file is cut short or corrupt: no record can be read");
});

test.each([
  ["more records than it counts", container("int", 1, Buffer.of(2, 4))],
  ["fewer records than it counts", container("int", 3, Buffer.of(2, 4))],
  ["an array of a billion items", container({ type: "array", items: "null" }, 1, long(1e9))],
  ["a map of a billion entries", container({ type: "map", values: "int" }, 1, long(1e9))],
  ["no such branch", container(["null", "int"], 1, long(5))],
  ["no such symbol", container({ type: "enum", name: "e", symbols: ["A"] }, 1, long(1))],
  ["too many digits", container({ type: "bytes", logicalType: "decimal", precision: 1 }, 1, Buffer.of(2, 99))],
  ["an undefined type", container("money", 1, long(1))],
])("a file with %s is damaged", async (_, bytes) => {
  expect((await readBytes(bytes)).refused).toMatch(/^The Avro file is cut short or corrupt/);
});

function zigzag(value: bigint) {
  const bytes = [];
  for (let rest = (value << 1n) ^ (value >> 63n); rest > 0n || bytes.length === 0; rest >>= 7n) {
    bytes.push(Number(rest & 127n) | (rest > 127n ? 128 : 0));
  }
  return Buffer.from(bytes);
}

const integers = (bits: bigint) => fc.bigInt(-(2n ** bits), 2n ** bits - 1n).map(zigzag);
const anyLong = fc.oneof(integers(20n), integers(33n), integers(50n), integers(63n));
const encoded = (type, values) => values.map((value) => avro.Type.forSchema(type).toBuffer(value));
const TIMES = ["timestamp-millis", "timestamp-micros", "local-timestamp-millis", "local-timestamp-micros"];

test.each([
  ["int", integers(31n)],
  ["long", anyLong],
  ["double", encoded("double", fc.double())],
  ["boolean", encoded("boolean", fc.boolean())],
  ["string", encoded("string", fc.string({ unit: "binary" }))],
  [{ type: "int", logicalType: "date" }, fc.oneof(integers(16n), integers(31n))],
  ...TIMES.map((logicalType) => [{ type: "long", logicalType }, anyLong]),
])("a field of %j reads as it does inside a record, where the library decodes it", async (type, values) => {
  const nullable = fc.option(
    values.map((bytes) => Buffer.concat([long(1), bytes])),
    { nil: long(0) },
  );
  const cuts = fc.constantFrom(0, 0, 0, 1, 2);
  const property = fc.asyncProperty(fc.array(nullable, { minLength: 30, maxLength: 40 }), cuts, async (cells, cut) => {
    const bytes = Buffer.concat(cells);
    const readAs = async (fieldType) => {
      const { rows, refused } = await readBytes(
        container(fieldType, cells.length, bytes.subarray(0, bytes.length - cut)),
      );
      return rows ?? refused;
    };
    const direct = await readAs(["null", type]);
    expect(direct).toEqual(await readAs(recordOf(["null", type], "inner")));
    expect(Array.isArray(direct)).toBe(cut === 0);
  });
  await fc.assert(property, { ...seeded(6), endOnFailure: true });
});

test("a file whose records may be null has a row of nulls for each", async () => {
  const bytes = container(undefined, 2, Buffer.of(0, 2, 14), "null", ["null", recordOf("int")]);
  expect(await readBytes(bytes)).toMatchObject({ columns: ["a"], rows: [[null], ["7"]] });
});

test("a string that is not UTF-8 is refused", async () => {
  expect((await readBytes(container("string", 1, Buffer.of(2, 0xff)))).refused).toMatch(/not UTF-8/);
});

test("a block that inflates past the limit is refused", async () => {
  const packed = deflateRawSync(Buffer.alloc(LIMITS.avroBlockBytes + 1));
  expect((await readBytes(container("int", 1, packed, "deflate"))).refused).toMatch(/64 MiB for an Avro block/);
});

test("a schema that nests too deeply is refused", async () => {
  const deep = Array.from({ length: 40 }).reduce((items) => ({ type: "array", items }), "int");
  expect((await readBytes(container(deep, 1, long(0)))).refused).toMatch(/nesting limit/);
});
