/** Checks on the size of the delivery, in bytes or in columns. */

import { planRows } from "../plan/plan-rows.ts";
import type { Bounds, CatalogEntry } from "../types.ts";
import type { Kind } from "./kind.ts";
import { judgeBounds } from "./statistic.ts";

export interface SizeCheck extends CatalogEntry<Bounds> {
  kind: "size";
  counts: "bytes" | "columns";
}

export const sizeKind: Kind<SizeCheck> = {
  plan: (bound, scope, context) =>
    planRows(bound, scope, context, { evaluated: "true", failures: [], unreadable: "false" }),

  judge({ rule, check }, _counts, { bytes, fields, find }) {
    if (check.counts === "columns") {
      // JSON with no records has a stand-in column that answers to every name.
      if (find.one("")) return { state: "exception", message: "A file with no records has no columns to count" };
      return judgeBounds("The number of columns", fields.length, rule.argument as Bounds);
    }
    if (bytes === undefined) return { state: "exception", message: "The rows came from no file" };
    return judgeBounds("The size in bytes", bytes, rule.argument as Bounds);
  },
};
