/**
 * Every tuned number of the monitors. Judge a change with `npm run bench:detection`, on feeds that did not inspire it.
 * The thresholds of the `deviation` and `zscore` methods are definitions, and are in severity.ts.
 */
import { HOUR, MINUTE } from "../util/time.ts";

// How much history, in deliveries.

/** A monitor is learning until this many deliveries had a value for it. */
export const LEARNING_RUNS = 4;
/** A change has lasted once it has held for this many deliveries, and for a day. */
export const SETTLING_RUNS = 3;
/** Adaptive monitors block only after this many deliveries, over as many days. */
export const MATURE_RUNS = 14;
/** How many published deliveries a baseline is drawn from. */
export const BASELINE_RUNS = 64;
/** How far back "usually" looks: four weeks of a daily feed. */
export const RECENT_RUNS = 28;

// The forecast.

/** The share of each error that moves the level (at three speeds), the trend and the season. */
export const SMOOTHING = { slow: 0.08, medium: 0.4, fast: 0.9, trend: 0.3, season: 0.25 };
/** Until it has errors of its own, a series is taken to have had this many of the size that chance gives. */
export const PRIOR_RUNS = 2;
/** Errors follow Student's t with at most these degrees of freedom, since real data has heavy tails. */
export const TAIL_DEGREES = 15;
/** A metric may jump in one column as far as it does in this quantile of the dataset's columns. */
export const RESTLESS_QUANTILE = 0.8;

// How improbable a value must be.

/** The false-alarm budget, as a normal score: about 0.3% a day, shared among all columns and deliveries. */
export const ALARM_SCORE = 3;
/** A value warns once it lies this many times as far out as the end of its range. Nearer, it is only noted. */
export const RANGE_MARGIN = 1.15;
/** A value blocks only if it lies this many times as far out as one that warns. */
export const BLOCKING_EXCESS = 2;

// How large a change must be.

/** Changes in a share, as angles. From 0%, they are about 4%, 9%, 19% and 41%. */
export const SHARE_CHANGE = { small: 0.2, medium: 0.3, large: 0.45, huge: 0.7 };
/** Changes in a size, as factors. */
export const FACTOR_CHANGE = { small: 1.25, medium: 2, huge: 30 };
/** Dates may lag by this many deliveries, which for a daily feed is a weekend with a holiday. */
export const DATE_SHIFT_RUNS = 3.5;

// What counts as few, most or quiet.

export const NEARLY_ALL = 0.98;
export const MOST = 0.8;
export const SLIGHT_SHARE = 0.1;
/** Fewer values than this say little about a column. */
export const FEW_VALUES = 8;
/** Small files of a stream must have this many rows between them for anything but damage to warn. */
export const WINDOW_ROWS = 20;
/** Below this many rows, chance outweighs the differences between days. */
export const SMALL_FILE_ROWS = 100;
/** A delivery or an hour is quiet if it has under this share of the rows of a busy one. */
export const QUIET_SHARE = 0.25;

// Lateness and holidays.

export const ARRIVAL_TUNING = {
  /** How many earlier weeks or days a forecast looks at. */
  cycles: 4,
  /** A delivery may overrun by this share of the silence before it. */
  leeway: 1 / 8,
  /** A feed may take this many times its long gaps, or its long overruns. */
  patience: 3,
  /** A feed that would have been late more often than this has no rhythm. */
  mostMisses: 0.2,
  /** Files that come this close together belong to one delivery, or to a stream. */
  closeGap: 45 * MINUTE,
  /** A longer silence in a frequent feed is a night or an outage, and not chance. */
  longestLull: 3 * HOUR,
};

export const HOLIDAY_TUNING = {
  /** The chance that a feed is closed on one of its country's holidays. */
  closedOnHoliday: 0.8,
  /** The chance that it is closed on another working day, through a fault or a local custom. */
  closedOtherwise: 0.02,
  /** How many times as likely a feed is to be from a large economy as from any other country. */
  largeEconomy: 10,
  /** A day counts as a holiday from this chance up. */
  fairChance: 0.25,
};
