import { expect } from "vitest";
import { CHECKS } from "../../../shared/checks/catalog/catalog.ts";
import { measure } from "../../shared/measure/measuring.ts";
import { measureRemotely } from "./remote.ts";

/** Athena does not know which line a row is on. */
const sorted = (samples) => samples?.map(({ weir_line, weir_part, ...sample }) => JSON.stringify(sample)).sort();

/** Engines add in different orders, word errors and malformed lines differently, and pick any ten samples. */
function comparable({ rowCount, columns, layout: whole, newest, results }) {
  // Athena never sees the end of a file.
  const layout = { ...whole, endsInLineBreak: undefined };
  const round = (_, value) => (typeof value === "number" ? Number(value.toPrecision(10)) : value);
  const trimmed = results.map(({ samples, ...result }) => ({
    ...result,
    message: result.state === "error" || result.id === "malformed_rows" ? "" : result.message,
    samples: result.failed_rows <= 10 && CHECKS[result.type]?.kind !== "key" ? sorted(samples) : samples?.length,
  }));
  return JSON.parse(JSON.stringify({ rowCount, columns, layout, newest, results: trimmed }, round));
}

export async function expectSameOnBoth(file, contract, request = {}) {
  const [local, remote] = [await measure(file, contract, request), await measureRemotely(file, contract, request)];
  expect(local.rowCount).toBeGreaterThan(0);
  const errorsOf = ({ results }) => results.filter(({ state, kind }) => state === "error" || kind === "file");
  const isNew = ({ id }) => !errorsOf(local).some((result) => result.id === id);
  expect(errorsOf(remote).filter(isNew)).toEqual([]);
  expect(comparable(remote)).toEqual(comparable(local));
  return remote;
}
