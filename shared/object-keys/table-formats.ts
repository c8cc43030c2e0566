/** Table formats whose log says which files make up the table. Their files mean nothing without that log. */

interface TableFormat {
  name: string;
  /** The log's folder, in the table's own. */
  folder: string;
  /** Matches the names of the log's files. */
  files: RegExp;
}

export const TABLE_FORMATS: TableFormat[] = [
  { name: "Delta", folder: "_delta_log/", files: /^/ },
  { name: "Hudi", folder: ".hoodie/", files: /^/ },
  {
    name: "Iceberg",
    folder: "metadata/",
    files:
      /^(?:v?\d[-\w]*(?:\.gz)?\.metadata\.json(?:\.gz)?|snap-\d.*\.avro|.*-m\d+\.avro|.*[-\da-f]{36}\.(?:avro|stats|puffin)|version-hint\.text)$/,
  },
];

export interface LoggedTable {
  format: string;
  root: string;
}

/** The table whose log has this key. */
export function tableOfLog(key: string): LoggedTable | undefined {
  for (const { name, folder, files } of TABLE_FORMATS) {
    const start = `/${key}`.lastIndexOf(`/${folder}`);
    if (start >= 0 && files.test(key.slice(start + folder.length))) return { format: name, root: key.slice(0, start) };
  }
  return undefined;
}
