/** A struct is read as a column per field. This stands in for the whole, where only its presence or type is asked. */
import { any, filled } from "./conditions.ts";
import { type Finder, isInside } from "./names.ts";
import type { SurveyedField } from "./survey.ts";
import type { Surroundings } from "./tasks.ts";

/** Null where all its members are. */
function structOf(name: string, members: SurveyedField[]): SurveyedField | undefined {
  const [first] = members;
  if (!first) return undefined;
  const nulls = Math.min(...members.map(({ profile }) => profile.nulls));
  return {
    name,
    sql: `(case when ${any(members.map(filled))} then '{…}' end)`,
    type: "struct",
    storedAs: "VARCHAR",
    typedByFile: true,
    numbers: first.numbers,
    pii: false,
    profile: { ...first.profile, name, type: "struct", nulls },
  };
}

function finding(one: Finder<SurveyedField>["one"], { find }: Surroundings): Finder<SurveyedField> {
  return {
    one,
    all(name) {
      const field = one(name);
      return field ? [field] : find.all(name);
    },
  };
}

function membersOf(name: string, { fields }: Surroundings): SurveyedField[] {
  return fields.filter((field) => isInside(field.name, name));
}

export function withStructs(around: Surroundings): Finder<SurveyedField> {
  return finding((name) => around.find.one(name) ?? structOf(name, membersOf(name, around)), around);
}

/** The same, but a column that is an object in some records is not null in those. */
export function byPresence(around: Surroundings): Finder<SurveyedField> {
  return finding((name) => {
    const [field, members] = [around.find.one(name), membersOf(name, around)];
    if (!field) return structOf(name, members);
    return field.shape && members.length > 0 ? structOf(field.name, [field, ...members]) : field;
  }, around);
}
