/** Which objects are data, part files, markers or to be ignored, judged by name alone. */
import { readPartName } from "./layouts.ts";
import { isPartition, nameOf } from "./partitions.ts";

export const SUCCESS_MARKER = "_SUCCESS";

/** What SFTP clients, Hadoop, browsers, sync tools and editors call a file until they have written all of it. */
const TEMPORARY =
  /(?:\.(?:filepart|part|partial|incomplete|tmp|temp|uploading|upload|writing|in[-_]?progress|(?:cr|op)?download|!sync|swp)|\._COPYING_|\.(?:tmp|temp|inprogress)[-_.]?[\da-f-]+|~)$|(?:^|\/)~\$[^/]*$/i;

export const isTemporaryName = (key: string): boolean => TEMPORARY.test(key);

/** Whether a file in a folder is named as a known producer names its parts. */
export const isPart = (key: string): boolean =>
  key.includes("/") && readPartName(nameOf(key)) !== undefined && !isTemporaryName(key);

/** An empty file of such a name only says that another has been sent. */
export const isSignalName = (key: string): boolean => /(?:^|[/._-])(?:done|ok|ready)$/i.test(key);

/** Classifies a key. The watched prefix is left out of the test for hidden names, since it may look like one. */
export function classifyName(key: string, prefixLength = 0): "ignored" | "temporary" | "marker" | "part" | "file" {
  const folders = key.slice(prefixLength).split("/");
  const name = folders.pop() ?? "";
  const isHidden = (segment: string): boolean => segment.startsWith("_") || segment.startsWith(".");
  // A column's name may start with an underscore, and Spark reads such a partition.
  if (folders.some((folder) => isHidden(folder) && !isPartition(folder))) return "ignored";
  if (name === SUCCESS_MARKER) return "marker";
  if (name === "" || isHidden(name) || name.endsWith("_$folder$")) return "ignored";
  if (isTemporaryName(name)) return "temporary";
  return isPart(key) ? "part" : "file";
}
