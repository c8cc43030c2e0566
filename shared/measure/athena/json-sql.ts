/**
 * Athena's SQL for JSON Lines. Its JSON parser would round numbers, so every number is first made a string. To tell
 * the two apart, each string then starts with a tag: `n` for a number, and `s` for a string or a key.
 */
import { type JsonField, type JsonFields, KIND, MAX_NESTED_KEYS, OBJECT_CELL } from "../../formats/json/fields.ts";
import type { JsonFunctions } from "../../formats/json/select.ts";
import { LIMITS } from "../../formats/limits.ts";
import { columnSql } from "../../formats/sql.ts";
import { quoteText } from "../../sql/quote.ts";
import { linesSql } from "./lines.ts";

/** What `skipLiteral` in `formats/json` takes for a number. */
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|NaN|-?Infinity/;
const STRING_BODY = String.raw`[^"\\]*(?:\\.[^"\\]*)*`;

/** A number before a colon stays as it is, so that it does not pass for a key. */
const TAGGED_LINE = `regexp_replace(line, ${quoteText(`"(${STRING_BODY})"|(${NUMBER.source})(?!\\s*:)`)},
  token -> coalesce('"s' || token[1], '"n' || token[2]) || '"')`;

const withoutTags = (json: string): string =>
  `regexp_replace(json_format(${json}), ${quoteText(`"([sn])(${STRING_BODY})"`)},
    token -> if(token[1] = 'n', token[2], '"' || token[2] || '"'))`;

const asObject = (json: string): string => `try_cast(${json} as map(varchar, json))`;
const firstCharacter = (json: string): string => `substr(coalesce(json_format(${json}), 'null'), 1, 1)`;

/** A scalar as the file wrote it, with a string's escapes undone. Anything else is left as JSON. */
const textOf = (json: string): string =>
  `case ${firstCharacter(json)} when '"' then substr(cast(${json} as varchar), 2) when 'n' then null
    else ${withoutTags(json)} end`;

/** What the reader in `formats/json` writes for a value. */
const cellOf = (json: string): string =>
  `case ${firstCharacter(json)} when '{' then '${OBJECT_CELL}'
    when '[' then json_format(cast(transform(cast(${json} as array(json)), item -> ${textOf("item")}) as json))
    else ${textOf(json)} end`;

const kindOf = (json: string): string =>
  `case ${firstCharacter(json)} when '"' then if(starts_with(json_format(${json}), '"n'), ${KIND.number}, ${KIND.string})
    when '{' then ${KIND.object} when '[' then ${KIND.list} when 'n' then ${KIND.null} else ${KIND.boolean} end`;

export const TRINO_JSON: JsonFunctions = {
  toList: (text) => `cast(json_parse(${text}) as array(varchar))`,
  isValid: (text) => `try(json_parse(${text})) is not null`,
};

/** The lines, each with its `record`, which is null unless the line is one JSON object. */
function recordsSql(table: string): string {
  const record = `if(not cut and regexp_like(line, '^\\s*\\{'), try(json_parse(tagged)))`;
  return `(select *, ${record} as record from (select *, ${TAGGED_LINE} as tagged from ${linesSql(table)}))`;
}

/** SQL that counts the records, the other lines, and the lines that Athena would misread. */
export function jsonAudit(table: string): string {
  const strings = (text: string): string => `regexp_count(${text}, ${quoteText(`"${STRING_BODY}"`)})`;
  const isBlank = "not cut and regexp_like(line, '^[ \\t]*$')";
  // Parsing keeps one of two equal keys, so a record that repeats one comes out with fewer strings.
  return `select count(record) as records, count_if(${isBlank}) as blank,
      count_if(record is null and not (${isBlank})) as malformed, count_if(undecodable) as undecodable,
      count_if(record is null and regexp_like(line, '^\\s*\\{\\s*$|\\}\\s*\\{')) as misplaced,
      count_if(${strings("tagged")} <> ${strings("json_format(record)")}) as repeated
    from ${recordsSql(table)}`;
}

export const holdsObjects = ({ isMap, kinds, children }: JsonField): boolean =>
  !isMap && (children.size > 0 || (kinds & KIND.object) !== 0);

const objectName = ({ slot }: JsonField): string => `object${slot + 1}`;
const taggedKey = (key: string): string => quoteText(`s${key}`);

/** The records, with a column for the root and for each field that holds objects. */
function objectsSql(table: string, { root }: JsonFields): string {
  let sql = `(select ${asObject("record")} as ${objectName(root)} from ${recordsSql(table)} where record is not null)`;
  for (let parents = [root]; ; ) {
    const level = parents.flatMap((parent) =>
      [...parent.children].filter(([, field]) => holdsObjects(field)).map(([key, field]) => ({ parent, key, field })),
    );
    if (level.length === 0) return sql;
    const objects = level.map(
      ({ parent, key, field }) =>
        `${asObject(`element_at(${objectName(parent)}, ${taggedKey(key)})`)} as ${objectName(field)}`,
    );
    sql = `(select *, ${objects.join(", ")} from ${sql})`;
    parents = level.map(({ field }) => field);
  }
}

/**
 * SQL that lists the keys of `parents` in all records, with the kinds of their values. `parent` is a place in that
 * list, from 1. Each parent gets one key more than it may have, and no more.
 */
export function keysSql(table: string, fields: JsonFields, parents: JsonField[]): string {
  const maxKeys = `if(parent = ${parents.indexOf(fields.root) + 1}, ${LIMITS.columns}, ${MAX_NESTED_KEYS})`;
  return `select parent, substr(tagged_key, 2) as name, kinds from (
      select parent, tagged_key, bitwise_or_agg(${kindOf("member")}) as kinds,
        row_number() over (partition by parent order by tagged_key) as place
      from ${objectsSql(table, fields)}
        cross join unnest(array[${parents.map(objectName).join(", ")}]) with ordinality as parents (members, parent)
        cross join unnest(members) as entries (tagged_key, member)
      group by parent, tagged_key)
    where place <= ${maxKeys} + 1 order by parent, place`;
}

/** A subquery with the cell of every field, as the columns `c0`, `c1`… by slot. */
export function cellsSql(table: string, fields: JsonFields): string {
  const parents = [fields.root, ...fields.slots.filter(({ children }) => children.size > 0)];
  const cellsName = (parent: JsonField): string => `${objectName(parent)}_cells`;
  const converted = parents.map(
    (parent) =>
      `transform_values(${objectName(parent)}, (name, member) -> ${cellOf("member")}) as ${cellsName(parent)}`,
  );
  const cells = parents.flatMap((parent) =>
    [...parent.children].map(([key, { isMap, slot }]) => {
      const cell = `element_at(${cellsName(parent)}, ${taggedKey(key)})`;
      const whole = textOf(`element_at(${objectName(parent)}, ${taggedKey(key)})`);
      return `${isMap ? `if(${cell} = '${OBJECT_CELL}', ${whole}, ${cell})` : cell} as ${columnSql(slot)}`;
    }),
  );
  return `(select ${cells.join(", ")} from (select *, ${converted.join(", ")} from ${objectsSql(table, fields)}))`;
}
