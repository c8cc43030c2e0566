import type { Check } from "../types.ts";
import { aggregateKind, changeKind } from "./aggregate.ts";
import { comparisonKind } from "./comparison.ts";
import { controlKind } from "./control.ts";
import { extremeKind } from "./extreme.ts";
import { keyKind } from "./key.ts";
import type { Kind } from "./kind.ts";
import { referenceKind } from "./reference.ts";
import { schemaKind } from "./schema.ts";
import { sizeKind } from "./size.ts";
import { sqlKind } from "./sql.ts";
import { statisticKind } from "./statistic.ts";
import { valueKind } from "./value.ts";

/** Catalog entries give their kind by name, so that reading a contract loads none of this code. */
const KINDS: { [Entry in Check as Entry["kind"]]: Kind<Entry> } = {
  value: valueKind,
  key: keyKind,
  statistic: statisticKind,
  sql: sqlKind,
  schema: schemaKind,
  size: sizeKind,
  reference: referenceKind,
  control: controlKind,
  extreme: extremeKind,
  aggregate: aggregateKind,
  change: changeKind,
  comparison: comparisonKind,
};

export const kindOf = (check: Check): Kind => KINDS[check.kind];
