/** Finds a workbook's sheets, and reads what they share. */
import { basename, dirname, resolve } from "node:path/posix";
import { UnreadableFile } from "../types.ts";
import { type Attributes, RichText, toPlainText, visit } from "./xml.ts";
import { unzip } from "./zip.ts";

export interface Workbook {
  sheets: { name: string; xml: Buffer }[];
  strings: string[];
  /** For each style, whether it shows a number as a date or a time. */
  isDateStyle: boolean[];
  /** Whether days are counted from 1904, as old Macs did. */
  from1904: boolean;
}

const isXml = (name: string): boolean => /\.(xml|rels)$/i.test(name) && !name.includes("pivotCache");

/** A package's parts are named without regard to case. */
const partName = (folder: string, target: string): string => resolve("/", folder, target).slice(1).toLowerCase();

function elements(xml: Buffer | undefined, wanted: string): Attributes[] {
  const found: Attributes[] = [];
  if (xml) visit(xml, { open: (name, attributes) => name === wanted && found.push(attributes()) });
  return found;
}

/** @throws UnreadableFile, or any error if the workbook is corrupt. */
export async function openWorkbook(bytes: Buffer): Promise<Workbook> {
  const parts = new Map([...(await unzip(bytes, isXml))].map(([name, xml]) => [partName("", name), xml]));
  const relationsOf = (path: string): { id?: string; type: string; path: string }[] =>
    elements(parts.get(partName(dirname(path), `_rels/${basename(path)}.rels`)), "Relationship").map(
      ({ Id: id, Type = "", Target = "" }) => ({
        id,
        type: basename(Type),
        path: partName(dirname(path), toPlainText(Target)),
      }),
    );
  const path = relationsOf("").find(({ type }) => type === "officeDocument")?.path ?? "xl/workbook.xml";
  const main = parts.get(path);
  if (elements(main, "workbook").length === 0) {
    throw new UnreadableFile("The file is a zip archive but not an xlsx workbook");
  }
  const relations = relationsOf(path);
  const partOf = (kind: string): Buffer | undefined =>
    parts.get(relations.find(({ type }) => type === kind)?.path ?? partName("xl", `${kind}.xml`));

  const sheets = elements(main, "sheet").flatMap((sheet) => {
    const [, sheetId] = Object.entries(sheet).find(([key]) => key.endsWith(":id")) ?? [];
    const relation = relations.find(({ id }) => id === sheetId);
    if (sheetId && !relation) throw new Error("A sheet is missing");
    // Charts, dialogs and macros are sheets too.
    if (relation?.type !== "worksheet") return [];
    const xml = parts.get(relation.path);
    if (!xml) throw new Error("A sheet is missing");
    return { name: toPlainText(sheet.name ?? ""), xml };
  });
  return {
    sheets,
    strings: sharedStrings(partOf("sharedStrings")),
    isDateStyle: dateStyles(partOf("styles")),
    from1904: /^(1|true)$/.test(elements(main, "workbookPr")[0]?.date1904 ?? ""),
  };
}

function sharedStrings(xml?: Buffer): string[] {
  const [strings, current] = [[] as string[], new RichText()];
  if (!xml) return strings;
  visit(xml, {
    open: (name) => current.open(name),
    close: (name, text) => (name === "si" ? strings.push(current.take()) : current.close(name, text)),
  });
  return strings;
}

/** The built-in formats of dates and times, those of East Asia and Thailand included. */
const DATE_FORMAT_IDS = [
  [14, 22],
  [27, 36],
  [45, 47],
  [50, 58],
  [71, 81],
] as const;

/** Literal text, colours, locales, the digits of a fraction of a second, and the T and Z of ISO 8601. */
const NOT_SYMBOLS = /"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|(?<=s\]?)(?:[.,]0+z?|z)|(?<=d)t(?=h)/g;

function isDateFormat(id: number, code?: string): boolean {
  // A workbook may give a built-in id to a format of its own.
  if (code === undefined) return DATE_FORMAT_IDS.some(([first, last]) => id >= first && id <= last);
  const symbols = code.toLowerCase().replace(NOT_SYMBOLS, " ");
  return symbols.split(";").some((section) => /[dmyhs]/.test(section) && !/[0#?%]|[^\W\ddmyhsapeg]/.test(section));
}

function dateStyles(xml?: Buffer): boolean[] {
  const codes = new Map<number, string>();
  const styles: Record<string, Attributes[]> = { cellStyleXfs: [], cellXfs: [] };
  let section = "";
  if (!xml) return [];
  visit(xml, {
    open(name, attributes) {
      if (["numFmts", "cellStyleXfs", "cellXfs", "dxfs"].includes(name)) section = name;
      else if (name === "xf") styles[section]?.push(attributes());
      else if (name === "numFmt" && section === "numFmts") {
        codes.set(Number(attributes().numFmtId), toPlainText(attributes().formatCode ?? ""));
      }
    },
  });
  return (styles.cellXfs ?? []).map(({ numFmtId, xfId }) => {
    const id = Number(numFmtId ?? styles.cellStyleXfs?.[Number(xfId)]?.numFmtId);
    return isDateFormat(id, codes.get(id));
  });
}
