/** How Avro's primitive and logical types become DuckDB's. */
import { isUtf8 } from "node:buffer";
import { DAY } from "../../util/time.ts";
import { DIRECT, type DirectCopy, directTime, notUtf8 } from "./direct.ts";

/** One type of a schema. */
export interface Conversion {
  /** The schema by which the library decodes it. It has the same bytes as the file's own. */
  decodeAs: unknown;
  sqlType: string;
  /** Turns what the library decoded into a JSON value that DuckDB casts to `sqlType` exactly. */
  // biome-ignore lint/suspicious/noExplicitAny: the type of a decoded value is known only from the file's schema
  toJson(value: any): unknown;
  /** A faster way to the same value. */
  direct?: DirectCopy;
}

/** The attributes of a type that say how to read its bytes. */
export interface Annotation {
  logicalType?: string;
  precision?: number;
  scale?: number;
}

const MAX_DECIMAL_DIGITS = 38;
/** How far from 1970 a `Date` reaches. */
const MAX_DAYS = 100_000_000n;
const NANOS_IN_SECOND = 1_000_000_000n;
const NANOS_IN_UNIT: Record<string, bigint> = { millis: 1_000_000n, micros: 1_000n, nanos: 1n };

/** Strings are decoded as bytes, since the library would replace invalid UTF-8 silently. */
export function toText(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw notUtf8();
  return bytes.toString();
}

const toBlob = (bytes: Buffer): string => bytes.toString("hex").replace(/../g, "\\x$&");
const toFloat = (value: number): number | string =>
  Object.is(value, -0) ? "-0.0" : Number.isFinite(value) ? value : String(value);
const unchanged = (value: unknown): unknown => value;

export const PRIMITIVES = new Map<string, Conversion>([
  ["null", { decodeAs: "null", sqlType: "VARCHAR", toJson: unchanged }],
  ["boolean", { decodeAs: "boolean", sqlType: "BOOLEAN", toJson: unchanged, direct: DIRECT.boolean }],
  ["int", { decodeAs: "int", sqlType: "INTEGER", toJson: unchanged, direct: DIRECT.integer }],
  ["long", { decodeAs: "long", sqlType: "BIGINT", toJson: String, direct: DIRECT.integer }],
  ["float", { decodeAs: "float", sqlType: "FLOAT", toJson: toFloat }],
  ["double", { decodeAs: "double", sqlType: "DOUBLE", toJson: toFloat, direct: DIRECT.double }],
  ["bytes", { decodeAs: "bytes", sqlType: "BLOB", toJson: toBlob }],
  ["string", { decodeAs: "bytes", sqlType: "VARCHAR", toJson: toText, direct: DIRECT.string }],
]);

/** A date and time to the second. Producers write the largest number to mean "never", and no calendar reaches it. */
function isoSeconds(milliseconds: number): string | undefined {
  const date = new Date(milliseconds);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace(/^\+|\.\d+Z$/g, "");
}

const infinity = (sign: number | bigint): string => (sign < 0 ? "-infinity" : "infinity");

const toDate = (days: number): string => isoSeconds(days * DAY)?.split("T")[0] ?? infinity(days);

function toTimestamp(nanos: bigint, zone = ""): string {
  const fraction = ((nanos % NANOS_IN_SECOND) + NANOS_IN_SECOND) % NANOS_IN_SECOND;
  const seconds = isoSeconds(Number((nanos - fraction) / NANOS_IN_SECOND) * 1000);
  return seconds ? `${seconds}.${String(fraction).padStart(9, "0")}${zone}` : infinity(nanos);
}

/** The bytes are a big-endian two's complement integer. */
function toDecimal(bytes: Buffer, scale: number): string {
  const unscaled = BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bytes.toString("hex")}`));
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, point)}.${digits.slice(point) || "0"}`;
}

const toUuid = (bytes: Buffer): string => bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

/** `direct` must be given, so that it replaces that of the plain type. */
type Logical = Omit<Conversion, "decodeAs"> & { direct: DirectCopy | undefined };

function decimalType({ precision = 0, scale = 0 }: Annotation): Logical | undefined {
  if (precision < 1 || scale < 0 || scale > precision) return undefined;
  // DuckDB reads a wider decimal in Parquet as a double too.
  const sqlType = precision > MAX_DECIMAL_DIGITS ? "DOUBLE" : `DECIMAL(${precision}, ${scale})`;
  return { sqlType, toJson: (bytes) => toDecimal(bytes, scale), direct: undefined };
}

function timeType(type: string, logicalType: string): Logical | undefined {
  const [, kind, unit = ""] = /^(time|timestamp|local-timestamp)-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  if (!kind || type !== (logicalType === "time-millis" ? "int" : "long")) return undefined;
  const nanos = (value: number | bigint): bigint => BigInt(value) * (NANOS_IN_UNIT[unit] ?? 1n);
  if (kind === "time") {
    return { sqlType: "TIME", toJson: (value) => toTimestamp(nanos(value)).split("T").at(-1), direct: undefined };
  }
  const limit = (MAX_DAYS * BigInt(DAY) * 1_000_000n) / nanos(1);
  const directWith = (make: string): DirectCopy | undefined =>
    unit === "nanos" ? undefined : directTime(limit, (count) => `${make}(${count} * ${nanos(1) / 1000n})`);
  if (kind === "timestamp") {
    const direct = directWith("make_timestamptz");
    return { sqlType: "TIMESTAMPTZ", toJson: (value) => toTimestamp(nanos(value), "Z"), direct };
  }
  const sqlType = unit === "nanos" ? "TIMESTAMP_NS" : "TIMESTAMP";
  return { sqlType, toJson: (value) => toTimestamp(nanos(value)), direct: directWith("make_timestamp") };
}

/** Undefined for a logical type that is unknown or invalid. The specification says to read the plain type then. */
export function logicalType(type: string, annotation: Annotation, size?: number): Logical | undefined {
  const { logicalType: name = "" } = annotation;
  if (name === "decimal" && (type === "bytes" || type === "fixed")) return decimalType(annotation);
  if (name === "date" && type === "int") {
    const direct = directTime(MAX_DAYS, (days) => `DATE '1970-01-01' + ${days}::INTEGER`);
    return { sqlType: "DATE", toJson: toDate, direct };
  }
  if (name === "uuid" && size === 16) return { sqlType: "VARCHAR", toJson: toUuid, direct: undefined };
  return timeType(type, name);
}

export const fixedBytes = (name: string, size: number): Conversion => ({
  decodeAs: { type: "fixed", name, size },
  sqlType: "BLOB",
  toJson: toBlob,
});
