/** Builds a rule's `Result`, from the rows that its plan returned or from an error. */

import type { Rule } from "../../model/contract.ts";
import type { Result, SegmentResult } from "../../model/result.ts";
import { toSampleRow } from "../../profile/sample-cells.ts";
import type { SqlRow } from "../../sql/engine.ts";
import { withThousands } from "../../util/numbers.ts";
import { findCheck } from "../catalog/catalog.ts";
import { kindOf } from "../kinds/registry.ts";
import type { BoundRule, FileContext, RuleOutcome } from "./types.ts";

const MAX_SEGMENTS_KEPT = 50;

/** The fields of a result that say which rule it belongs to. */
function identify(subject: BoundRule | Rule): Omit<Result, "state" | "message"> {
  const { rule, fields } = "rule" in subject ? subject : { rule: subject, fields: [] };
  const columns = fields.length === 1 ? fields.map(({ name }) => name) : rule.columns;
  return {
    id: subject.id,
    kind: "rule",
    type: rule.check,
    column: columns.join(", ") || null,
    dimension: rule.dimension ?? findCheck(rule.check)?.dimension ?? "Validity",
    severity: rule.severity,
  };
}

const unevaluated = (cause: string): RuleOutcome => ({
  state: "error",
  message: `The rule could not be evaluated: ${cause}`,
});

export function errorResult(subject: BoundRule | Rule, cause: string): Result {
  return { ...identify(subject), ...unevaluated(cause) };
}

/** `rows` holds the aggregates of the rule's plan: one row, or one for each segment. */
export function toResult(bound: BoundRule, rows: SqlRow[], file: FileContext): Result {
  const isSegmented = bound.segments.length > 0 && rows.length > 0;
  const outcome = isSegmented
    ? judgeSegments(bound, rows, file)
    : kindOf(bound.check).judge(bound, rows[0] ?? {}, file);
  return { ...identify(bound), ...outcome, samples: [] };
}

/** A rule with `group_by` must hold in every segment. A segment's values are cells, so the message names none. */
function judgeSegments(bound: BoundRule, rows: SqlRow[], file: FileContext): RuleOutcome & Pick<Result, "segments"> {
  const kind = kindOf(bound.check);
  const judged = rows.map((row) => ({ row, ...kind.judge(bound, row, file) }));
  const broken = judged
    .filter(({ state }) => state === "breaking")
    .sort((a, b) => (b.failed_rows ?? 0) - (a.failed_rows ?? 0));
  const [worst] = broken;
  const hasPassing = judged.some(({ state }) => state === "passing");
  if (kind.needsJudgedSegment && !worst && !hasPassing) return unevaluated("no segment has enough values");

  const ofAll = `of ${withThousands(judged.length)} segments by ${bound.segments.map(({ name }) => name).join(", ")}`;
  const verdict: RuleOutcome = worst
    ? { state: "breaking", message: `${withThousands(broken.length)} ${ofAll} break. In one: ${worst.message}` }
    : { state: hasPassing ? "passing" : "exception", message: `None ${ofAll} breaks` };
  const worstFirst = [...new Set([...broken, ...judged])];
  return {
    ...verdict,
    ...(judged[0]?.column && { column: judged[0].column }),
    failed_rows: judged.reduce((sum, { failed_rows = 0 }) => sum + failed_rows, 0),
    evaluated_rows: judged.reduce((sum, { evaluated_rows = 0 }) => sum + evaluated_rows, 0),
    segments: worstFirst.slice(0, MAX_SEGMENTS_KEPT).map(({ row, state, failed_rows, evaluated_rows, observed }) => {
      const segment: SegmentResult = {
        segment: toSampleRow(bound.segments, row, file),
        state,
        failed_rows,
        evaluated_rows,
      };
      return observed === undefined ? segment : { ...segment, observed };
    }),
  };
}
