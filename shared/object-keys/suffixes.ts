/** The text after a key's date, which may mark a resend (`_v2`) or a feed of its own (`_eu`). */

import { maskIds, stemOf } from "./dataset-and-date.ts";
import { dateSpans } from "./date-spellings.ts";

/** A key with some of its suffix left out, as `orders_20270104.csv` is of `orders_20270104_v2.csv`. */
export interface ShorterKey {
  key: string;
  /** Whether the suffix only marks another version of a file, as `_v2` and ` - Copy (2)` do. */
  isResend: boolean;
  /** Whether the suffix follows both a name and a date, and so cannot be the name itself. */
  followsName: boolean;
}

/** Bounds the work for a long name. */
const MAX_SUFFIX_WORDS = 8;
const SUFFIX_START = /\/|[^\p{L}\p{M}\d/\uffff]+|(?<=\d)(?=\p{L})/gu;
const RESEND_WORDS =
  /(?:version|ver|v|revision|rev|r)[-_. ]?\d+|revised|copy|final|corrected|correction|fixed|fix|amended|updated|latest|new|old|resend|resent|rerun|retry|redo|reload|reupload(?:ed)?|resubmit(?:ted)?|redeliver(?:y|ed)|reprocessed|reissued?|replay|backfill|manual|late|again|backup|bak|orig/gi;

const hasLetter = (text: string): boolean => /\p{L}/u.test(text);
const isResend = (suffix: string): boolean => !hasLetter(suffix.replace(RESEND_WORDS, ""));

/** An extension such as `.md5` or `.ctl` makes another kind of file, and is no suffix. */
function withoutOtherExtension(key: string, stem: string): string {
  if (stem !== key) return stem;
  return stem.replace(/\.[a-z][a-z\d]{0,7}$/i, (ending) => (isResend(ending) ? ending : ""));
}

/**
 * The keys that this one may be a variant of, the longest first.
 * A key with no date can lose only a resend's suffix.
 */
export function shorterKeys(key: string): ShorterKey[] {
  const stem = maskIds(withoutOtherExtension(key, stemOf(key)));
  const segmentStart = (offset: number): number => stem.lastIndexOf("/", offset - 1) + 1;
  const spans = dateSpans(stem);
  const datedSegment = segmentStart(spans.at(-1)?.end ?? stem.length);
  const date = spans.find(({ end }) => end > datedSegment);
  const beforeDate = date ? stem.slice(segmentStart(date.start + 1), date.start) : "";
  const hasName = hasLetter(beforeDate) && !beforeDate.includes("=");

  const cuts = [...stem.matchAll(SUFFIX_START)].flatMap(({ index }) => {
    const [suffix = ""] = /^\/?[^/]*/.exec(stem.slice(index)) ?? [];
    const kept = stem.slice(segmentStart(index), index);
    const isBesideDate = date !== undefined && segmentStart(index) === datedSegment;
    // A whole folder may be dropped, but not a partition or its value, and not all of a file's own name.
    const leavesName = suffix.startsWith("/")
      ? key[index + suffix.length] === "/" && !suffix.includes("=")
      : isBesideDate || (hasLetter(kept) && !`${kept}${suffix}`.includes("="));
    const isSuffix = date ? index >= date.end : index > datedSegment && isResend(suffix);
    return isSuffix && leavesName ? [{ index, suffix, followsName: isBesideDate && hasName && suffix[0] !== "/" }] : [];
  });
  return cuts
    .sort((a, b) => a.suffix.length - b.suffix.length)
    .slice(-MAX_SUFFIX_WORDS)
    .map(({ index, suffix, followsName }) => ({
      key: key.slice(0, index) + key.slice(index + suffix.length),
      isResend: isResend(suffix),
      followsName,
    }));
}
