/** Hive's partitions: folders such as `country=DE`, each of which stands for a column. */

import { unescape as decodeLeniently } from "node:querystring";

/** Hive and Spark escape some characters of a column's name, as they do in its value, and write the others as they are. */
const PARTITION = /^([^=.][^=]*)=(.*)$/su;
const NULL_VALUES = ["__HIVE_DEFAULT_PARTITION__", ""];

export const isPartition = (segment: string): boolean => PARTITION.test(segment);

export const folderOf = (key: string): string => key.slice(0, key.lastIndexOf("/") + 1);

export const nameOf = (key: string): string => key.slice(key.lastIndexOf("/") + 1);

/** The folder and each one above it, the deepest first. The last is the empty folder. */
export function foldersUpFrom(folder: string): string[] {
  return folder === "" ? [""] : [folder, ...foldersUpFrom(folderOf(folder.slice(0, -1)))];
}

/** The folder without the partitions that it ends in. */
export function tableRootOf(folder: string): string {
  return foldersUpFrom(folder).find((each) => !isPartition(nameOf(each.slice(0, -1)))) ?? "";
}

/** The deepest folder that holds all of these keys. */
export function commonFolder(keys: string[]): string {
  return foldersUpFrom(folderOf(keys[0] ?? "")).find((folder) => keys.every((key) => key.startsWith(folder))) ?? "";
}

/** Decodes each run of escapes by itself, so that a stray `%` cannot garble the rest. */
const unescaped = (text: string): string => text.replace(/(?:%[\da-f]{2})+/gi, (run) => decodeLeniently(run));

/** The columns that a key's folders give, with Hive's escapes undone. */
export function partitionValues(key: string): Map<string, string | null> {
  const values = new Map<string, string | null>();
  for (const segment of folderOf(key).split("/")) {
    const [, name, value] = PARTITION.exec(segment) ?? [];
    if (name === undefined || value === undefined) continue;
    values.set(unescaped(name), NULL_VALUES.includes(value) ? null : unescaped(value));
  }
  return values;
}
