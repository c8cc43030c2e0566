import type * as z from "zod";
import type { DIMENSIONS } from "../model/result.ts";
import type { control, literal, reference } from "./catalog/arguments.ts";
import type { AggregateCheck, ChangeCheck } from "./kinds/aggregate.ts";
import type { ComparisonCheck } from "./kinds/comparison.ts";
import type { ControlCheck } from "./kinds/control.ts";
import type { ExtremeCheck } from "./kinds/extreme.ts";
import type { KeyCheck } from "./kinds/key.ts";
import type { ReferenceCheck } from "./kinds/reference.ts";
import type { SchemaCheck } from "./kinds/schema.ts";
import type { SizeCheck } from "./kinds/size.ts";
import type { SqlCheck } from "./kinds/sql.ts";
import type { StatisticCheck } from "./kinds/statistic.ts";
import type { ValueCheck } from "./kinds/value.ts";

/** What the catalog says about every check. Each kind of check adds fields of its own. */
export interface CatalogEntry<Argument> {
  /** For the reference docs. */
  summary: string;
  dimension: (typeof DIMENSIONS)[number];
  /** How many columns a rule may name. */
  columns: { min: number; max: number };
  /** Parses `check_against_value`, which is undefined where the rule has none, into plain JSON. */
  argument: z.ZodType<Argument>;
  example: { column_name?: string; check_against_value?: unknown };
}

/** A catalog entry of any kind. */
export type Check =
  | ValueCheck
  | KeyCheck
  | StatisticCheck
  | SqlCheck
  | SchemaCheck
  | SizeCheck
  | ReferenceCheck
  | ControlCheck
  | ExtremeCheck
  | AggregateCheck
  | ChangeCheck
  | ComparisonCheck;

export type Literal = z.infer<typeof literal>;
export type Reference = z.infer<typeof reference> & {
  /** The columns that the other dataset's contract calls personal. The gate adds them. */
  personal?: string[];
};
export type Control = z.infer<typeof control>;

/** A range that includes its ends. A missing end is open. */
export interface Bounds<Bound = number> {
  min?: Bound;
  max?: Bound;
}
