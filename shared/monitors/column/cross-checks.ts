/** Some metrics move for harmless reasons, which another metric of the same column can show. */
import type { MonitorName } from "../catalog.ts";
import type { Finding } from "../finding.ts";
import { ALARM_SCORE, FACTOR_CHANGE, SLIGHT_SHARE } from "../tuning.ts";

/** Whether a value lies improbably far to one side, even if by too little to matter alone. */
export const movedToward = (side: number, { observed, expected, z_score }: Finding): boolean =>
  side * ((observed ?? 0) - (expected ?? 0)) > 0 && (z_score ?? 0) >= ALARM_SCORE;

const logChange = ({ observed, expected }: Finding): number => Math.log(Math.abs((observed ?? 0) / (expected || 1)));

/** Lowers to LOW those of one column's findings that the others explain away. */
export function crossChecked(findings: Finding[]): Finding[] {
  const find = (name: MonitorName): Finding | undefined => findings.find(({ type }) => type === name);
  function isHarmless(finding: Finding): boolean {
    const min = find("min");
    if (finding.type === "mean") {
      const zeros = find("zero_ratio");
      return !hasCollapsed(finding, min) && !isZeroed(finding, zeros) && isOutlier(finding, find("magnitude"), zeros);
    }
    // Temperatures drift below zero. A lost sign or a sentinel would take the minimum out of its range.
    return (
      finding.type === "negative_ratio" &&
      min?.state === "passing" &&
      (min.observed ?? 0) < 0 &&
      (finding.expected ?? 0) < SLIGHT_SHARE
    );
  }
  return findings.map((each) =>
    each.isAdaptive && isHarmless(each) ? { ...each, severity: "LOW", isUnconfirmed: false } : each,
  );
}

/** Where no value is negative, a steady mean that collapses has lost its largest values, which were no outliers. */
const hasCollapsed = (mean: Finding, min?: Finding): boolean =>
  (min?.observed ?? -1) >= 0 && (mean.lower ?? 0) > 0 && logChange(mean) <= -Math.log(FACTOR_CHANGE.huge);

/** A mean that falls as many of its values turn into zeros was not moved by one of them. */
function isZeroed(mean: Finding, zeros?: Finding): boolean {
  if (!zeros || !movedToward(1, zeros) || logChange(mean) >= 0) return false;
  return (1 - (zeros.expected ?? 0)) / (1 - (zeros.observed ?? 0)) >= Math.sqrt(FACTOR_CHANGE.medium);
}

/** One outlier moves a mean and leaves the typical size alone. Without a sample, the mean is all there is. */
function isOutlier(mean: Finding, magnitude?: Finding, zeros?: Finding): boolean {
  if (!magnitude) return zeros !== undefined;
  const side = Math.sign(logChange(mean));
  const enough = Math.min(Math.abs(logChange(mean)) / 2, Math.log(FACTOR_CHANGE.small));
  return !(movedToward(side, magnitude) && side * logChange(magnitude) >= enough);
}
