import { Annotations, Match } from "aws-cdk-lib/assertions";
import { describe, expect, it } from "vitest";
import { Weir } from "../../cdk/index.ts";
import { permits } from "../aws/harness/iam.ts";
import { folderWith } from "../support/folders.ts";
import { newStack, synth } from "./synth.ts";

const count = (source) => ({ name: source, dq_group: source, type: "count", source, query: "select * from lake" });

const SUITE = {
  source_system_name: "crm",
  tables: { lake: "s3://lake/crm/2027-*/*.parquet" },
  athena: { database: "mart", locations: "s3://mart/crm/" },
  redshift: { cluster: "main", database: "dev", db_user: "weir" },
  schedule: { cron: "0 6 * * 1-2", timezone: "Europe/Berlin", groups: "s3" },
  after: "orders",
  tests: ["s3", "athena", "redshift"].map(count),
};

function stackWith(suite, contracts = {}) {
  const stack = newStack();
  const suitesDir = folderWith({ "crm.json": JSON.stringify(suite) });
  new Weir(stack, "Weir", { stage: "qa", suitesDir, contractsDir: folderWith(contracts) });
  return stack;
}

it("creates the table, the workgroup, the triggers and only the grants that a suite needs", () => {
  const stack = stackWith(SUITE, {
    "orders.yaml": "rules: [{ rule_id: r, check_type: custom_sql, check_against_value: a ilike 'x' }]",
  });
  const template = synth(stack);
  const one = (type, id) => template.one(type, `WeirAnalytics${id}`).properties;
  expect(template.nag()).toEqual([]);
  Annotations.fromStack(stack).hasWarning("*", Match.stringLikeRegexp('rule "r" will be an error.*ILIKE'));

  const results = template.one("S3::Bucket", "WeirAnalyticsResults").name;
  expect(one("Glue::Database", "ResultsDatabase").DatabaseInput.Name).toBe("dq_results_db_qa");
  expect(one("Glue::Table", "ResultsTable").TableInput).toMatchObject({
    Name: "data_quality_check_results",
    PartitionKeys: [{ Name: "execution_date", Type: "date" }],
    Parameters: {
      "storage.location.template": `s3://${results}/data_quality_check_results/execution_date=\${execution_date}/`,
    },
  });
  expect(one("Athena::WorkGroup", "Workgroup").WorkGroupConfiguration).toMatchObject({
    EnforceWorkGroupConfiguration: true,
    BytesScannedCutoffPerQuery: 200 * 1024 ** 3,
  });

  const schedule = one("Scheduler::Schedule", "crmschedule0");
  expect(schedule).toMatchObject({
    ScheduleExpression: "cron(0 6 ? * MON,TUE *)",
    ScheduleExpressionTimezone: "Europe/Berlin",
  });
  expect(JSON.parse(schedule.Target.Input)).toEqual({
    type: "suite",
    suite: "crm",
    groups: ["s3"],
    trigger: "<aws.scheduler.scheduled-time>",
  });
  expect(one("Events::Rule", "crmafter0").EventPattern.detail).toEqual({ stage: ["qa"], dataset: ["orders"] });

  const statements = template.one("IAM::Policy", "WeirSuiteRole").properties.PolicyDocument.Statement;
  const arn = (service, resource) => `arn:aws:${service}:us-east-1:123456789012:${resource}`;
  const calls = [
    ["s3:GetObject", "arn:aws:s3:::lake/crm/2027-01/a.parquet", true],
    ["s3:GetObject", "arn:aws:s3:::mart/crm/a", true],
    ["s3:GetObject", "arn:aws:s3:::lake/payroll/a.parquet", false],
    ["s3:PutObject", "arn:aws:s3:::mart/crm/a", false],
    ["glue:GetTable", arn("glue", "table/mart/orders"), true],
    ["glue:GetTable", arn("glue", "table/payroll/people"), false],
    ["glue:DeleteTable", arn("glue", "table/mart/orders"), false],
    ["lakeformation:GetDataAccess", "*", true],
    ["redshift-data:ExecuteStatement", arn("redshift", "cluster:main"), true],
    ["redshift:GetClusterCredentials", arn("redshift", "dbuser:main/weir"), true],
    ["redshift:GetClusterCredentials", arn("redshift", "dbuser:main/admin"), false],
  ];
  expect(calls.map(([action, resource]) => [action, resource, permits(statements, { action, resource })])).toEqual(
    calls,
  );
});

describe("a suite that the stack would start", () => {
  it.each([
    [{ tables: { lake: "lake.csv" } }, /table "lake" must be an s3:\/\/ or clean:\/\/ address/],
    [{ athena: undefined }, /needs athena.database and athena.locations/],
  ])("fails the synth with %j", (changes, message) => {
    expect(() => stackWith({ ...SUITE, ...changes })).toThrow(message);
  });
});
