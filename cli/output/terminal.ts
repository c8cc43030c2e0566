import { styleText } from "node:util";
import { ACTION_TABLE, type Action, type Tone } from "../../shared/model/actions.ts";

type Style = Parameters<typeof styleText>[0];

/** Control characters, line separators, and the marks that reorder text on screen. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Makes untrusted text safe to print on one line, by escaping control characters as in `\u001b`. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");

const hasColors = (): boolean => process.stdout.isTTY && process.stdout.hasColors();

/** Makes `text` printable, and colours it where the terminal allows. */
export const paint = (style: Style, text: string): string =>
  hasColors() ? styleText(style, printable(text)) : printable(text);

const TONE_COLORS: Record<Tone, Style> = { good: "green", info: "cyan", warn: "yellow", bad: "red" };

export const actionColor = (action: Action): Style => TONE_COLORS[ACTION_TABLE[action].tone];

const BAR_WIDTH = 30;
const ERASE_LINE = "\r\x1b[K";
let isBarShown = false;

/** Draws a progress bar on standard error, if that is a terminal. Whatever is printed next takes its place. */
export function showProgress(done: number, total: number): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || total < 2) return;
  const filled = Math.round((BAR_WIDTH * done) / total);
  process.stderr.write(`${ERASE_LINE}${"█".repeat(filled).padEnd(BAR_WIDTH, "░")} ${done}/${total}`);
  isBarShown = true;
}

export function clearProgress(): void {
  if (isBarShown) process.stderr.write(ERASE_LINE);
  isBarShown = false;
}

/** Writes to standard output. The caller must have passed untrusted text through `printable` or `paint`. */
export function print(...lines: string[]): void {
  clearProgress();
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** Prints one line of JSON. The extra escaping is valid JSON, so the value is unchanged. */
export const printJson = (value: unknown): void => print(printable(JSON.stringify(value)));

/** Writes a message to standard error, so that it never mixes with the output of `--json`. */
export function note(text: string): void {
  clearProgress();
  process.stderr.write(`${printableLines(text)}\n`);
}

export const warn = (text: string): void => note(`warning: ${text}`);

export type TableCell = string | { text: string; style: Style };

/** Lays out rows in aligned columns. The last column is not padded. */
export function table(header: string[], rows: TableCell[][]): string[] {
  const textOf = (cell: TableCell = ""): string => printable(typeof cell === "string" ? cell : cell.text);
  const widths = header.map((title, index) =>
    rows.reduce((width, row) => Math.max(width, textOf(row[index]).length), title.length),
  );
  const line = (row: TableCell[]): string =>
    row
      .map((cell, index) => {
        const text = index === row.length - 1 ? textOf(cell) : textOf(cell).padEnd(widths[index] ?? 0);
        return typeof cell === "string" ? text : paint(cell.style, text);
      })
      .join("  ")
      .trimEnd();
  return [line(header.map((text) => ({ text, style: "dim" }))), ...rows.map(line)];
}

/** Resolves at the first Ctrl-C, so that work can finish. A second one ends the process at once. */
export const untilStopped = (): Promise<unknown> =>
  new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
