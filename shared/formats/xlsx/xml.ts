import { Parser } from "saxen";

/** As they are written: pass a value through `toPlainText` if it may hold more than a number or a keyword. */
export type Attributes = Record<string, string | undefined>;

interface Visitor {
  open(name: string, attributes: () => Attributes): void;
  close?(name: string, text: string): void;
}

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The library's own would cut a character beyond 16 bits, such as an emoji, down to another. */
const withoutEntities = (text: string): string =>
  text.includes("&")
    ? text.replace(/&(?:#x([\da-fA-F]+)|#(\d+)|(amp|lt|gt|quot|apos));/g, (_, hex, decimal, name) =>
        name ? (ENTITIES[name] ?? "") : String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number(decimal)),
      )
    : text;

/** Undoes XML's escapes, and then `_x000D_`, which is how a workbook writes what XML cannot hold. */
export function toPlainText(written: string): string {
  // In XML, a line end is a line feed however it is written. Excel writes a cell's line breaks as CRLF.
  const text = withoutEntities(written.includes("\r") ? written.replace(/\r\n?/g, "\n") : written);
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/**
 * Visits each element, by its name without a prefix. `close` gets the text since the last tag, as it is written.
 * Throws if the XML is not well formed, or is not UTF-8.
 */
export function visit(xml: Buffer, { open, close }: Visitor): void {
  let text = "";
  let prefixed: boolean | undefined;
  const local = (name: string): string => (prefixed ? name.slice(name.indexOf(":") + 1) : name);
  new Parser()
    .on("openTag", (name, attributes) => {
      // A document whose root has no prefix keeps prefixes for extensions.
      prefixed ??= name.includes(":");
      text = "";
      open(local(name), attributes);
    })
    .on("text", (more) => {
      text += more;
    })
    .on("cdata", (more) => {
      text += more.replaceAll("&", "&amp;");
    })
    .on("closeTag", (name) => close?.(local(name), text))
    // The parser would drop an attribute that it cannot read, such as the type of a cell.
    .on("warn", (error) => {
      throw error;
    })
    .parse(new TextDecoder("utf-8", { fatal: true }).decode(xml));
}

/** Gathers a string that may be in several runs, and leaves out the phonetic guides that follow them. */
export class RichText {
  private text = "";
  private inGuide = false;

  open(name: string): void {
    if (name === "rPh") this.inGuide = true;
  }

  close(name: string, text: string): void {
    if (name === "t" && !this.inGuide) this.text += text;
    else if (name === "rPh") this.inGuide = false;
  }

  /** Returns the string, and starts the next. */
  take(): string {
    const { text } = this;
    this.text = "";
    return toPlainText(text);
  }
}
