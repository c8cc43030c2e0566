import { timeAllowed } from "../../sql/duckdb/session.ts";
import { inPart } from "../bytes/source.ts";
import { decodeHead, utf8Chunks } from "../bytes/text.ts";
import { BatchLoader, type Selection } from "../columns/loader.ts";
import { ambiguity } from "../header/ambiguities.ts";
import { pastLimit } from "../limits.ts";
import { damageFindings, noDamage } from "../rows/damage.ts";
import { columnSql } from "../sql.ts";
import { type FileSource, type Layout, type ReadRequest, type Relation, UnreadableFile } from "../types.ts";
import { columnsOf, type JsonFields, MapFound, noFields } from "./fields.ts";
import { selectColumns } from "./select.ts";
import { type LineCounts, RecordStream } from "./stream.ts";
import { NotWrapped, unwrapperFor } from "./unwrap.ts";

/** Each map that is found restarts the read. */
const MAX_MAPS = 16;

/** What APIs call the array of records, when they put it beside a count or a link. */
const USUAL_RECORDS_KEY = /^(data|records|results|rows|value|features)$/i;

export async function readJson(request: ReadRequest): Promise<Relation> {
  const maps = new Set<string>();
  let { options } = request;
  // One more attempt is for a wrong guess at a wrapper.
  for (let attempt = 0; attempt <= MAX_MAPS + Number(options !== request.options); attempt++) {
    try {
      const relation = await load({ ...request, options }, noFields(maps));
      return request.options.records === undefined ? withWrapperAdvice(relation, request.sources) : relation;
    } catch (error) {
      if (error instanceof MapFound) maps.add(error.field);
      else if (error instanceof NotWrapped) options = { ...options, records: false };
      else throw error;
    }
  }
  throw pastLimit("columns");
}

/** An object with other keys beside its array may be one record or a wrapper, and only its producer knows which. */
function withWrapperAdvice(relation: Relation, sources: FileSource[]): Relation {
  const list = relation.columns.find(({ type, name }) => type === "list" && USUAL_RECORDS_KEY.test(name));
  if (!list || !sources.every(({ lines }) => lines?.rows === 1)) return relation;
  const fact = "The file is one JSON object, and was judged as one row";
  const message = `${fact}; set format.records to ${list.name} if that array holds the rows, or to false if not`;
  return {
    ...relation,
    findings: [...relation.findings, { ...ambiguity("wrapped_records", message), severity: "LOW" }],
  };
}

function layoutOf(parts: (LineCounts | undefined)[]): Layout {
  const linewise = parts.filter((part) => part !== undefined);
  const emptyLines = linewise.reduce((sum, part) => sum + part.emptyLines, 0);
  const layout = { format: "json", skippedLines: emptyLines } as const;
  if (linewise.length < parts.length) return layout;
  return { ...layout, emptyLines, endsInLineBreak: linewise.every((part) => part.endsInLineBreak) };
}

async function load({ session, sources, options, table }: ReadRequest, fields: JsonFields): Promise<Relation> {
  const loader = new BatchLoader(session, table);
  const { batch } = loader;
  const damage = noDamage();
  const lineCounts: (LineCounts | undefined)[] = [];
  function selection(): Selection & Pick<Relation, "columns"> {
    const { values, columns } = selectColumns(columnsOf(fields), options);
    return { select: values.join(", "), width: fields.slots.length, columns };
  }
  try {
    for (const source of sources) {
      const { path, head, part } = source;
      await inPart(part, async () => {
        const unwrapper = unwrapperFor(decodeHead(head, options.encoding), options);
        const stream = new RecordStream(fields, batch, damage, part);
        const push = (chunk: Buffer, last: boolean): void => stream.push(unwrapper?.push(chunk, last) ?? chunk, last);
        for await (const chunk of utf8Chunks(path, options.encoding)) {
          timeAllowed(session.deadline, Infinity);
          push(chunk, false);
          if (batch.isFull()) await loader.flush(selection());
        }
        push(Buffer.alloc(0), true);
        stream.rowLines.wrapperDepth = unwrapper?.depth ?? 0;
        source.lines = stream.rowLines;
        lineCounts.push(stream.lineCounts());
      });
    }
    const relation = { table, layout: layoutOf(lineCounts), hasRowid: true, paths: [] };
    if (fields.rows + damage.rows === 0) {
      await session.query(`CREATE TABLE ${table} (${columnSql(0)} VARCHAR)`);
      return { ...relation, columns: [], findings: [] };
    }
    const { columns, ...selected } = selection();
    if (columns.length === 0) {
      throw new UnreadableFile(
        ["The file holds no JSON record with a field", ...damage.examples.slice(0, 1)].join(": "),
      );
    }
    await loader.finish(selected);
    return { ...relation, columns, findings: damageFindings(damage, fields.rows, options.malformed_threshold) };
  } catch (error) {
    if (error instanceof MapFound || error instanceof NotWrapped) await loader.drop();
    throw error;
  } finally {
    await loader.close();
  }
}
