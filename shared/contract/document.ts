import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import type * as z from "zod";
import { orderedObject } from "../model/schemas/values.ts";
import { ContractError } from "../util/errors.ts";
import { unknownName, validate } from "../util/validation.ts";

// Reading is synchronous because a CDK construct cannot await.

export type Variables = Record<string, string>;

export const MAX_DOCUMENT_BYTES = 1024 * 1024;
/** These limits stop YAML aliases that expand enormously or refer to themselves. */
const MAX_VALUES = 500_000;
const MAX_DEPTH = 64;

/** A YAML or JSON file as plain data. */
interface LoadedDocument {
  value: unknown;
  /** `file:line` of a key, or of the nearest one above it that exists. */
  locate(path: PropertyKey[]): string;
}

/** Reads YAML or JSON, fills in `${variables}` and validates it. A `ContractError` names file, line and key. */
export function loadDocument<Output>(path: string, variables: Variables, schema: z.ZodType<Output>): Output {
  const { value, locate } = readDocument(path, variables);
  return validate(schema, value, locate);
}

/** Without `variables`, `${name}` is left as it stands. */
export function readDocument(path: string, variables?: Variables): LoadedDocument {
  return parseText(readText(path), path, variables);
}

/** Parses YAML or JSON text. `path` is only used in error messages. */
export function parseText(text: string, path: string, variables?: Variables): LoadedDocument {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false });
  const at = (offset = 0): string => `${path}:${Math.max(1, lineCounter.linePos(offset).line)}`;
  const [syntaxError] = [...document.errors, ...document.warnings];
  if (syntaxError) {
    const message =
      syntaxError.code === "MULTIPLE_DOCS" ? "a file holds one document; remove the ---" : syntaxError.message;
    throw new ContractError(`${at(syntaxError.pos[0])}: ${message}`);
  }
  normalizeNodes(document, variables, at);
  return { value: toPlain(document, path), locate: (keys) => at(offsetOf(document, keys)) };
}

/** The YAML and JSON files in a folder and below it, in name order. An absent folder has none. */
export function listDocuments(dir: string): string[] {
  if (!existsSync(dir)) return [];
  if (!statSync(dir).isDirectory()) throw new ContractError(`${dir}: is not a folder`);
  return readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(ya?ml|json)$/i.test(name) && !/(^|[\\/])\.|\.schema\.json$/.test(name))
    .sort()
    .map((name) => join(dir, name));
}

/** A file's text, within the size limit. Throws `ContractError`. */
export function readText(path: string): string {
  try {
    if (statSync(path).size <= MAX_DOCUMENT_BYTES) {
      return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    }
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    const causes: Record<string, string> = {
      ENOENT: "no such file",
      EISDIR: "is a folder, not a file",
      ERR_ENCODING_INVALID_ENCODED_DATA: "is not UTF-8; save it as UTF-8",
    };
    throw new ContractError(`${path}: ${causes[code] ?? `cannot be read (${code})`}`);
  }
  throw new ContractError(`${path}: is over the contract size limit of ${MAX_DOCUMENT_BYTES / 1024 / 1024} MiB`);
}

/**
 * Rejects duplicate keys, keeps code-like numbers as text, and fills in variables. Variables are filled after parsing,
 * so that their values cannot add keys or items.
 */
function normalizeNodes(document: Document, variables: Variables | undefined, at: (offset?: number) => string): void {
  visit(document, {
    Map(_, map) {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.source)) throw new ContractError(`${at(key.range?.[0])}: "${key.source}" is given twice`);
        seen.add(key.source);
      }
    },
    Alias(_, alias) {
      // YAML reads an unquoted glob such as *.csv as an alias.
      if (/[*./]/.test(alias.source)) {
        throw new ContractError(`${at(alias.range?.[0])}: a value that starts with * needs quotes`);
      }
    },
    Scalar(role, scalar) {
      const { value, source = "" } = scalar;
      if (typeof value === "symbol") return;
      const inList = typeof role === "number";
      // YAML reads NULL as null, but in a list it means the text that databases export.
      const isNullWord = inList && value === null && source.startsWith("N");
      const isCode = typeof value === "number" && mustStayText(source, value, inList);
      if (role === "key" || isNullWord || isCode) scalar.value = source;
      if (typeof value === "string" && variables)
        scalar.value = fillVariables(value, variables, () => at(scalar.range?.[0]));
    },
  });
}

/** Whether reading it as a number would change it, as with `007`, `0x1F`, a 20-digit id, or `1.10` in a list. */
function mustStayText(source: string, value: number, inList: boolean): boolean {
  if (inList && String(value) !== source) return true;
  return /^[-+]?0[\dxo]/.test(source) || (/^-?\d+$/.test(source) && !Number.isSafeInteger(value));
}

function fillVariables(text: string, variables: Variables, where: () => string): string {
  return text.replace(/\$(\$?)\{([A-Za-z_][\w.-]*)\}/g, (reference, escaped: string, name: string) => {
    if (escaped) return reference.slice(1);
    if (Object.hasOwn(variables, name)) return String(variables[name]);
    throw new ContractError(`${where()}: ${unknownName("variable", name, Object.keys(variables))}`);
  });
}

function toPlain(document: Document, path: string): unknown {
  let count = 0;
  const convert = (value: unknown, depth: number): unknown => {
    if (++count > MAX_VALUES) throw new Error(`expands to over the limit of ${MAX_VALUES} values`);
    if (depth > MAX_DEPTH) throw new Error(`is nested over the limit of ${MAX_DEPTH} levels`);
    if (Array.isArray(value)) return value.map((item) => convert(item, depth + 1));
    if (!(value instanceof Map)) return value;
    return orderedObject([...value].map(([key, item]) => [String(key), convert(item, depth + 1)]));
  };
  try {
    return convert(document.toJS({ mapAsMap: true, maxAliasCount: 10_000 }), 0);
  } catch (error) {
    throw new ContractError(`${path}: ${(error as Error).message}`);
  }
}

function offsetOf(document: Document, keys: PropertyKey[]): number | undefined {
  let node: unknown = document.contents;
  let found: unknown = node;
  for (const key of keys) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    found = pair?.key ?? node ?? found;
  }
  return isNode(found) ? found.range?.[0] : undefined;
}
