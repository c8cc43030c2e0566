import * as z from "zod";
import { listDocuments, loadDocument, type Variables } from "../contract/document.ts";
import { contractKeys, cronSchema } from "../contract/schema.ts";
import { formatSchema } from "../formats/schema.ts";
import { entriesSchema, nameSchema, oneOrMany, timezoneSchema } from "../model/schemas/values.ts";
import { ContractError, mapReportingAll } from "../util/errors.ts";
import { unknownName } from "../util/validation.ts";
import { toSchedulerCron } from "./schedule.ts";
import { queriesOf } from "./select.ts";
import { testSchema } from "./test-schema.ts";
import type { Suite } from "./types.ts";

const S3_ADDRESS = /^s3:\/\/[a-z0-9][a-z0-9.-]+(\/|$)/;

const pathSchema = nameSchema.refine(
  (path) => !path.includes("://") || path.startsWith("clean://") || S3_ADDRESS.test(path),
  "must be a local path, clean://key or s3://bucket/key, with no glob in the bucket's name",
);

const tableSchema = z.union([
  pathSchema.transform((path) => ({ path, format: {} })),
  z.strictObject({ path: pathSchema, format: formatSchema.default({}) }),
]);

const athenaSchema = z
  .strictObject({
    database: oneOrMany(nameSchema),
    locations: oneOrMany(z.string().regex(S3_ADDRESS, "must be an address such as s3://bucket/prefix/")).default([]),
    workgroup: nameSchema.optional(),
  })
  .transform(({ database, ...rest }) => ({ ...rest, databases: database }));

const redshiftSchema = z
  .strictObject({
    database: nameSchema,
    cluster: nameSchema.optional(),
    workgroup: nameSchema.optional(),
    db_user: nameSchema.optional(),
    secret_arn: z.string().startsWith("arn:", "must be an ARN").optional(),
  })
  .refine(({ cluster, workgroup }) => !cluster !== !workgroup, "needs a cluster or a serverless workgroup, not both")
  .refine((keys) => !keys.db_user || !(keys.workgroup || keys.secret_arn), {
    path: ["db_user"],
    message: "goes only with a cluster, and not with secret_arn",
  });

const groups = oneOrMany(nameSchema).optional();

const scheduleSchema = z.preprocess(
  (value) => (typeof value === "string" ? { cron: value } : value),
  z.strictObject({
    cron: cronSchema.refine(
      toSchedulerCron,
      "must have five fields, and give days of the month or of the week, not both",
    ),
    timezone: timezoneSchema.default("UTC"),
    groups,
  }),
);

const afterSchema = z.preprocess(
  (value) => (typeof value === "string" ? { dataset: value } : value),
  z.strictObject({ dataset: nameSchema, groups }),
);

const suiteKeys = z.strictObject({
  source_system_name: nameSchema,
  description: z.string().optional(),
  owners: contractKeys.shape.owners,
  tables: entriesSchema(tableSchema).default([]),
  athena: athenaSchema.optional(),
  redshift: redshiftSchema.optional(),
  kms_keys: oneOrMany(z.string().startsWith("arn:", "must be an ARN")).default([]),
  schedule: oneOrMany(scheduleSchema).default([]),
  after: oneOrMany(afterSchema).default([]),
  tests: z.array(testSchema).min(1),
});

function checkReferences(keys: z.output<typeof suiteKeys>, context: z.RefinementCtx): void {
  const report = (message: string, ...path: PropertyKey[]): void => context.addIssue({ code: "custom", path, message });
  const tableNames = keys.tables.map(([name]) => name.toLowerCase());
  keys.tables.forEach(([name], index) => {
    if (tableNames.indexOf(name.toLowerCase()) < index) report("differs from another only in case", "tables", name);
  });
  keys.tests.forEach((test, index) => {
    if (!test) return;
    if (keys.tests.find((other) => other?.name === test.name) !== test) report("is used twice", "tests", index, "name");
    if (!keys.redshift && queriesOf(test).some(({ source }) => source === "redshift")) {
      report('needs the suite\'s "redshift" key, with a database and a cluster or workgroup', "tests", index);
    }
  });
  const known = keys.tests.flatMap((test) => test?.group ?? []);
  for (const key of ["schedule", "after"] as const) {
    for (const group of keys[key].flatMap((trigger) => trigger.groups ?? [])) {
      if (!known.includes(group)) report(unknownName("group", group, known), key);
    }
  }
}

const suiteSchema = suiteKeys.transform((keys, context): Omit<Suite, "path"> => {
  checkReferences(keys, context);
  const owners = keys.owners ?? [];
  return {
    name: keys.source_system_name,
    tables: keys.tables.map(([name, table]) => ({ name, ...table })),
    athena: keys.athena,
    redshift: keys.redshift,
    kmsKeys: keys.kms_keys,
    schedules: keys.schedule,
    after: keys.after,
    tests: keys.tests.flatMap((test) => (test ? { ...test, contract: { ...test.contract, owners } } : [])),
  };
});

/** @throws ContractError, naming the file and line of each problem. */
export function loadSuite(path: string, variables: Variables): Suite {
  return { ...loadDocument(path, variables, suiteSchema), path };
}

/** Loads every suite in a folder and its subfolders. A missing folder has none. */
export function loadSuites(dir: string, variables: Variables): Suite[] {
  const suites = mapReportingAll(listDocuments(dir), (path) => loadSuite(path, variables));
  for (const suite of suites) {
    const first = suites.find(({ name }) => name === suite.name);
    if (first !== suite) throw new ContractError(`${first?.path} and ${suite.path} are both for "${suite.name}"`);
  }
  return suites;
}
