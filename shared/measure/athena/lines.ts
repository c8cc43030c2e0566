/** Athena's own readers of text hide damage, so a table holds whole lines, and SQL parses them. */
import { quoteText } from "../../sql/quote.ts";

/** The table's DDL. Athena's text reader always splits at U+0001, so `rest` shows whether a line held one. */
export function linesDefinition(location: string, skipped = 0): string {
  const skipping = skipped > 0 ? ` tblproperties ('skip.header.line.count' = '${skipped}')` : "";
  return `(line string, rest string) stored as textfile location ${quoteText(location)}${skipping}`;
}

/** A subquery of the lines. Bytes that are not UTF-8 are replaced, since they can stall a regular expression. */
export function linesSql(table: string, skipped = 0): string {
  // The reader takes a line that is \N for null.
  const raw = "coalesce(line, '\\N')";
  const text = `from_utf8(to_utf8(${raw}))`;
  const line = skipped > 0 ? text : `ltrim(${text}, chr(65279))`;
  return `(select ${line} as line, ${text} <> ${raw} as undecodable, rest is not null as cut from ${table}) as lines`;
}

/** The first fault that an audit counted, as a clause. `faults` says what each count means. */
export function describeFault(counts: Record<string, unknown>, faults: Record<string, string>): string | undefined {
  const [name, fault] = Object.entries(faults).find(([each]) => Number(counts[each]) !== 0) ?? [];
  if (!name) return undefined;
  return `${Number(counts[name]) === 1 ? "1 line has" : `${counts[name]} lines have`} ${fault}`;
}
