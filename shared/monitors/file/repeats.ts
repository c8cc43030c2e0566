/** Finds content that was delivered before; or, where that is normal, content that is unchanged for unusually long. */
import type { Baseline } from "../baseline/baseline.ts";
import { type ColumnStats, type FileStats, isPublished, type Observation } from "../baseline/observation.ts";
import { isLearning, type Reading, seriesOf, settles, wholeFiles } from "../baseline/series.ts";
import type { MonitorContext } from "../context.ts";
import { type Details, type Finding, finding, stillLearning } from "../finding.ts";
import { MOST, NEARLY_ALL, SETTLING_RUNS, SLIGHT_SHARE, SMALL_FILE_ROWS, WINDOW_ROWS } from "../tuning.ts";

/** Which of a file's two digests is compared: that of all its cells, or that without its dates. */
type Digest = "content" | "undated";

export function judgeRepeat(file: FileStats, context: MonitorContext): Finding | undefined {
  if (file.content === undefined) return undefined;
  const { baseline, daysOff } = context;
  const result = (details: Details): Finding => finding("repeated_content", undefined, details);
  const cells = context.rowCount * file.columns.length;
  const repeat = findOriginal(file, cells, context);
  const fact = repeat ? describeRepeat(repeat) : "The content is new";

  const working = baseline.deliveries.filter((delivery) => !daysOff.deliveries.has(delivery));
  const series = seriesOf(wholeFiles(working), "repeated_content", (stats) => (stats.content ? stats : undefined));
  if (isLearning(series)) return result(stillLearning(fact, series.length));
  if (!repeat) return result({ state: "passing", message: fact });
  if (daysOff.today === "off" || daysOff.today === "holiday") {
    return result({ state: "passing", message: `${fact}, as is usual on a day off` });
  }

  const { original, digest } = repeat;
  // In a list that hardly changes, an edit may be undone or touch only a date.
  const isUnchanged = digest === "content" && original.runId === baseline.arrivals.at(-1)?.runId;
  if (!isUnchanged && !context.history.concurrent && hardlyChanges(series))
    return result({ state: "breaking", message: fact });

  const accepted = series.filter(({ restarts, mark }) => restarts && mark === "faulty").map(({ value }) => value);
  const isNormal =
    accepted.some((each) => !wasStandstill(each, baseline)) || repeatsAreHabit(series, digest, baseline.mature);
  const spell = isNormal ? judgeSpell(file, series, digest, fact) : undefined;
  if (spell?.state === "passing") return result(spell);
  if (settles(series, baseline.now, () => true)) return result({ state: "passing", message: fact, mark: "settled" });
  if (spell) return result(spell);

  // A handful of cells can come out the same by chance.
  const isLarge = cells > WINDOW_ROWS;
  const mayBeClosed = isUnchanged && accepted.length > 0;
  const isDamage = digest === "content" && isLarge && baseline.mature && !mayBeClosed;
  const severity = isDamage && daysOff.today === "working" ? "CRITICAL" : "HIGH";
  return result({ state: "breaking", severity, isDamage, message: `${fact}; it usually changes` });
}

interface Repeat {
  original: Observation;
  digest: Digest;
}

function findOriginal(
  file: FileStats,
  cells: number,
  { history, isStream, rowCount }: MonitorContext,
): Repeat | undefined {
  const published = [...history.later, ...history.earlier.filter(isPublished), ...(history.concurrent ?? [])];
  // In a small file, the same figures under a new date are too likely to be true.
  const isLarge = cells >= MOST * SMALL_FILE_ROWS && (!isStream || rowCount >= WINDOW_ROWS);
  const digests: Digest[] = file.undated && isLarge ? ["content", "undated"] : ["content"];
  for (const digest of digests) {
    const original = published.findLast(({ learned }) => learned[digest] === file[digest]);
    if (original) return { original, digest };
  }
  return undefined;
}

function describeRepeat({ original, digest }: Repeat): string {
  const when = original.at.replace("T00:00:00.000Z", "").replace(/T(\d\d:\d\d).*/, " $1 UTC");
  return `${digest === "content" ? "The" : "But for its dates, the"} content is that of the delivery of ${when}`;
}

/** Whether from one delivery to the next, every column mostly has the same values in the same range. */
function hardlyChanges(series: Reading<FileStats>[]): boolean {
  const files = series.filter(({ teaches }) => teaches).map(({ value }) => value.columns);
  const pairs = files.slice(1).map((columns, index) => ({ columns, before: files[index] ?? [] }));
  const columns = files.at(-1) ?? [];
  const isSteady = (at: number): boolean =>
    pairs.filter((pair) => looksTheSame(pair.before[at], pair.columns[at])).length > pairs.length / 2;
  return pairs.length > 0 && columns.filter((_, at) => isSteady(at)).length > MOST * columns.length;
}

function looksTheSame(before: ColumnStats | undefined, after: ColumnStats | undefined): boolean {
  if (!before || !after) return false;
  const [old, current] = [before.metrics, after.metrics];
  const isClose = (a = 0, b = 0): boolean => Math.abs(a - b) <= (1 - NEARLY_ALL) * Math.abs(b);
  const hasSameEnds = old.min === current.min && old.max === current.max;
  const hasKnownValues = (current.new_values ?? 0) < SLIGHT_SHARE;
  return (
    hasSameEnds &&
    hasKnownValues &&
    isClose(old.distinct_count, current.distinct_count) &&
    isClose(old.mean, current.mean)
  );
}

/** To accept one repeat says that the feed has some. To accept a standstill, such as a week's closure, ends with it. */
const wasStandstill = ({ content }: FileStats, { arrivals }: Baseline): boolean =>
  arrivals.filter(({ learned }) => learned.content === content).length > SETTLING_RUNS;

/** Whether repeats have come more than once, or are going on now. */
function repeatsAreHabit(series: Reading<FileStats>[], digest: Digest, isMature: boolean): boolean {
  const seen = new Set<string | undefined>();
  const repeats = series.filter(({ value, teaches }) => {
    const isRepeat = teaches && seen.has(value[digest]);
    seen.add(value[digest]);
    return isRepeat;
  });
  const contents = new Set(repeats.map(({ value }) => value[digest]));
  const isHabit = contents.size > 1 || !isMature || repeats.length >= series.length / 2;
  return (isHabit && repeats.length >= SLIGHT_SHARE * series.length) || repeats.at(-1) === series.at(-1);
}

/** Holds the deliveries since the content last changed against the longest such spell before. */
function judgeSpell(file: FileStats, series: Reading<FileStats>[], digest: Digest, fact: string): Details {
  const start = 1 + series.findLastIndex(({ value }) => value[digest] !== file[digest]);
  const longest = longestSpell(series.slice(0, start), digest);
  const usual = { state: "passing", message: `${fact}, as is usual here` } as const;
  // With no earlier spell in the history, there is nothing to call unusually long.
  if (longest === 0 || series.slice(start).some(({ mark }) => mark === "settled")) return usual;
  const figures = { observed: series.length - start + 1, lower: 1, upper: 2 * longest + 1 };
  if (figures.observed <= figures.upper) return { ...usual, ...figures };
  const message = `The content has been the same for ${figures.observed} deliveries; usually ${longest} at most`;
  return { state: "breaking", severity: "HIGH", message, ...figures };
}

/** The most deliveries in a row that had the same content without a finding. */
function longestSpell(series: Reading<FileStats>[], digest: Digest): number {
  let longest = 0;
  let spell = 0;
  for (const [index, { value, teaches }] of series.entries()) {
    if (series[index - 1]?.value[digest] !== value[digest]) spell = 0;
    if (teaches) spell++;
    longest = Math.max(longest, spell);
  }
  return longest;
}
