/** How producers name the parts of one job's output. To recognise another producer, add an entry. */

interface ProducerLayout {
  producer: string;
  /**
   * Matches a part's file name. The group `prefix` tells apart the outputs that share a folder. The group `job` is what
   * the parts of one job have in common.
   */
  part: RegExp;
  /** `job` is a query's id, so two parts that differ in it are never one delivery. */
  hasQueryId?: boolean;
  /** The file that lists the parts is named by their prefix and this. */
  manifest?: string;
}

const UUID = "[\\da-f]{8}(?:-[\\da-f]{4}){3}-[\\da-f]{12}";
const COMPRESSION = "(?:\\.(?:gz|zst|bz2|deflate|snappy|lz4))?";
const EXTENSIONS = `(?:\\.snappy)?(?:\\.(?:csv|tsv|txt|json|parquet|avro|orc))?${COMPRESSION}`;
const QUERY_ID = "\\d{8}_\\d{6}_\\d{5}_[\\da-z]{5}";
const NUMBER = "(?:0|[1-9]\\d{0,3})";
/** `orders_1_4_27.csv` has three numbers too. Snowflake's own prefix, `data`, is given the benefit of the doubt. */
const NOT_A_DATE = "(?!(?<!^data_)[1-9]\\d?_[1-9]_\\d\\d|\\d{4})";

const whole = (pattern: string): RegExp => new RegExp(`^${pattern}$`, "s");

const LAYOUTS: ProducerLayout[] = [
  // part-<uuid>-0, and part-<uuid>-task-0-file-0 from a batch. A stream only adds files, so none continues another's job.
  { producer: "Flink", part: whole(`(?:compacted-)?part-(?<job>${UUID}-(?:\\d+-|task-\\d+-file-)?\\d+)(?:\\..*)?`) },
  // part-00000-<job's uuid>-c000.snappy.parquet, part-r-00000
  { producer: "Spark", part: whole(`part-(?:[a-z]-)?\\d+(?:.*?(?<job>${UUID}).*|(?<name>[^.]*).*)`) },
  // run-1799042400000-part-r-00000, run-DataSink0-1-part-block-0-r-00000-snappy.parquet, and block-0-0 in a partition
  { producer: "Glue", part: whole("run-(?<job>.+)-part-(?:block(?:-\\d+)+-)?r-\\d{5}.*") },
  // 000000_0, and 000000_0_copy_1 after INSERT INTO
  { producer: "Hive", part: whole(`0\\d{5}_\\d{1,4}(?<job>_copy_\\d+)?(?:\\.parquet|\\.orc)?${COMPRESSION}`) },
  // 20270104_060000_00012_abcde_<uuid>.gz, 20270104_060000_00012_abcde_bucket-00000
  {
    producer: "Athena",
    part: whole(`(?:\\d{6}_\\d+_(?:${UUID}_)?)?(?<job>${QUERY_ID})(?:[-_](?:${UUID}|bucket-\\d+))?${EXTENSIONS}`),
    hasQueryId: true,
  },
  // 0000_part_00, venue_0001_part_00.parquet. EXTENSION allows any ending, which is trusted unless the slice may be a year.
  {
    producer: "Redshift",
    part: whole(`(?<prefix>.*)(?:\\d{4}_part_\\d{2,}${EXTENSIONS}|0\\d{3}_part_\\d{2,}(?:\\.\\w+){1,2})`),
    manifest: "manifest",
  },
  // With PARALLEL OFF: 000, venue_000.gz, venue_0000.gz. A name such as orders_001.csv is more likely a file of its own.
  {
    producer: "Redshift",
    part: whole(`(?:(?<prefix>.*[a-z]_?)00?\\d\\d${COMPRESSION}|0\\d\\d(?:\\.parquet)?${COMPRESSION})`),
    manifest: "manifest",
  },
  // With INCLUDE_QUERY_ID or PARTITION BY: data_<uuid>_006_1_0.snappy.parquet
  {
    producer: "Snowflake",
    part: whole(`(?:data_|(?<prefix>.+_))(?<job>${UUID})_\\d+_\\d+_\\d+${EXTENSIONS}`),
    hasQueryId: true,
  },
  // data_0_0_0.csv.gz
  {
    producer: "Snowflake",
    part: whole(`(?:data_|(?<prefix>.*\\D_|.*\\d{6}_|.*-\\d\\d_))${NOT_A_DATE}${NUMBER}_\\d_${NUMBER}${EXTENSIONS}`),
  },
  // These are recognised so that their files wait, until the table's log shows that they cannot be gated.
  {
    producer: "Iceberg",
    part: whole(`(?:0\\d{4}-\\d+-|\\d+-\\d+-(?=${UUID}-\\d))(?<job>[-\\w]+)\\.(?:parquet|orc|avro)`),
  },
  { producer: "Iceberg", part: whole(".+\\.puffin") },
  { producer: "Hudi", part: whole(".+_\\d+-\\d+-\\d+_(?<job>\\d{14,17})\\.(?:parquet|orc)") },
  { producer: "Delta", part: whole(`(?:\\d+-(?<job>${UUID})-\\d+\\.parquet|deletion_vector_${UUID}\\.bin)`) },
];

/** What a part's file name says. */
export interface PartName extends Omit<ProducerLayout, "part"> {
  prefix: string;
  job: string;
}

export function readPartName(name: string): PartName | undefined {
  for (const { part, ...layout } of LAYOUTS) {
    const match = part.exec(name);
    if (!match) continue;
    const { prefix = "", job, name: rest } = match.groups ?? {};
    return { ...layout, prefix, job: job ?? rest ?? "" };
  }
  return undefined;
}

/** Whether a producer would give its manifest this name. */
export const isManifestName = (name: string): boolean =>
  LAYOUTS.some(({ manifest }) => manifest !== undefined && name.endsWith(manifest));

/** Says whether DMS would give this name to a file of a full load, or to one of changes. */
export function dmsFileKind(name: string): "load" | "changes" | undefined {
  if (/^LOAD[\dA-F]{5,8}\./.test(name)) return "load";
  return /^(?:CDC_TXN-)?\d{8}-?\d{6,10}\.(?:csv|parquet)/.test(name) ? "changes" : undefined;
}
