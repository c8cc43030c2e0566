/** Compares a sketch of a column's text values with the sketches of earlier files. */
import { median, sum } from "simple-statistics";
import { type Sketch, VALUE_HASH_LENGTH } from "../../profile/value-summary.ts";
import { roundToDigits } from "../../util/numbers.ts";
import type { StoredSketch } from "../baseline/observation.ts";
import { SETTLING_RUNS } from "../tuning.ts";

const HASH = new RegExp(`.{${VALUE_HASH_LENGTH}}`, "g");

export interface Novelty {
  /** The share of the distinct values that are new. Absent if none could be compared. */
  newValues?: number;
  /** The share of rows that hold a new value, estimated from those. */
  newRows: number;
  /** The share of rows that hold the most frequent new value. */
  newcomer: number;
}

/** Gives nothing in a column's first files, where most values are new, which says nothing of later ones. */
export function noveltyOf(sketch: Sketch, known: StoredSketch[]): Novelty | undefined {
  if (known.length < SETTLING_RUNS) return undefined;
  const seen = known.map(({ hashes }) => hashes).join("");
  const unseen = sketch.values.filter(({ hash }) => !seen.includes(hash));
  // Beyond the reach of most earlier sketches, a value may have been there without being kept.
  const reach = Math.min(sketch.reach, median(known.map((each) => each.reach)));
  const compared = sketch.values.filter(({ rank }) => rank < reach);
  const fresh = unseen.filter(({ rank }) => rank < reach);
  return {
    newValues: compared.length > 0 ? fresh.length / compared.length : undefined,
    newRows: Math.min(1, sum(fresh.map(({ share }) => share)) / reach),
    newcomer: Math.max(0, ...unseen.map(({ share }) => share)),
  };
}

/** How many times as many values these sketches hold between them as the latest does alone. */
export function spreadOf(sketches: (StoredSketch | undefined)[]): number {
  const hashes = sketches.flatMap((sketch) => (sketch ? [sketch.hashes.match(HASH) ?? []] : []));
  return Math.max(1, new Set(hashes.flat()).size / (hashes.at(-1)?.length || 1));
}

export const toStored = (sketch: Sketch | undefined): StoredSketch | undefined =>
  sketch && { hashes: sketch.values.map(({ hash }) => hash).join(""), reach: roundToDigits(sketch.reach, 2) };
