import { randomUUID } from "node:crypto";
import type { Gate } from "../../shared/gate/types.ts";
import { workgroupName } from "../../shared/model/analytics.ts";
import { isFailure } from "../../shared/model/result.ts";
import { isHeld } from "../../shared/model/run.ts";
import { EMPTY_TABLE, resultRows, type TableRun } from "../../shared/results/rows.ts";
import { RESULT_COLUMNS, type ResultRow } from "../../shared/results/table.ts";
import { loadSuite } from "../../shared/suites/load.ts";
import { runTests } from "../../shared/suites/run.ts";
import { needsAws, queriesOf, tablesUsedBy, testsOf } from "../../shared/suites/select.ts";
import { COLUMN_NOTES, type Suite, type Test } from "../../shared/suites/types.ts";
import { roundToDigits } from "../../shared/util/numbers.ts";
import { unknownName } from "../../shared/util/validation.ts";
import { EXIT, UsageError } from "../errors.ts";
import { allVariables, variablesOf } from "../input/contract.ts";
import { describeRun } from "../output/runs.ts";
import { print, printJson, table } from "../output/terminal.ts";
import { type TargetOptions, withGate } from "../targets/target.ts";

interface SuiteOptions extends TargetOptions {
  group?: string[];
  test?: string[];
  json?: boolean;
}

export async function run([path = ""]: string[], options: SuiteOptions): Promise<number> {
  const { stage, state } = options;
  const suite = loadSuite(path, await allVariables(options));
  const tests = chosenTests(suite, options);

  async function runAll(gate?: Gate): Promise<number> {
    // A stage without Athena has no workgroup, so the suite's own is used.
    const connections = { workgroup: stage && gate?.remote && workgroupName(stage), signal: cancelOnInterrupt(tests) };
    let status: number = EXIT.ok;
    for await (const judged of runTests({ suite, gate, connections, jobRunId: randomUUID() }, tests)) {
      if (options.json) for (const row of jsonRows(judged, variablesOf(options).stage ?? "")) printJson(row);
      else print(...describeRun(judged), ...describeColumns(judged));
      if (isHeld(judged)) status = EXIT.blocked;
    }
    return status;
  }

  // If every test reads local files, --stage only chooses the variables.
  const readsStage = (test: Test): boolean =>
    needsAws(suite, test) || tablesUsedBy(suite, test).some((each) => each.path.startsWith("clean://"));
  const needsGate = state !== undefined || (stage !== undefined && tests.some(readsStage));
  return needsGate ? withGate(options, runAll) : runAll();
}

/** Cancels a running Athena or Redshift query on Ctrl-C, or it would outlive the command. A second Ctrl-C exits. */
function cancelOnInterrupt(tests: Test[]): AbortSignal | undefined {
  if (tests.flatMap(queriesOf).every(({ source }) => source === "s3")) return undefined;
  const controller = new AbortController();
  const cancel = (): void => controller.abort(new Error("Interrupted; the running query was cancelled"));
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  return controller.signal;
}

/** Applies `--group` and `--test`. An unknown name is an error, or a typo would pass by running nothing. */
function chosenTests(suite: Suite, { group: groups, test: names }: SuiteOptions): Test[] {
  const requireKnown = (key: "group" | "name", label: string, given: string[] = []): void => {
    const known = suite.tests.map((test) => test[key]);
    const unknown = given.find((name) => !known.includes(name));
    if (unknown !== undefined) throw new UsageError(`${suite.path}: ${unknownName(label, unknown, known)}`);
  };
  requireKnown("group", "group", groups);
  requireKnown("name", "test", names);
  const tests = testsOf(suite, groups).filter((test) => names?.includes(test.name) ?? true);
  if (tests.length === 0) throw new UsageError(`${suite.path}: no active test is left to run`);
  return tests;
}

/** Findings that a `stats` test already reports in its rows for each column. */
const SHOWN_ON_COLUMNS: unknown[] = [EMPTY_TABLE, ...COLUMN_NOTES];
const EMPTY_ROW = Object.fromEntries(Object.keys(RESULT_COLUMNS).map((name) => [name, null]));

/** Returns the run's rows of the results table, with samples. A `stats` test lists only the monitors that failed. */
function jsonRows(judged: TableRun, stage: string): Record<string, unknown>[] {
  const resultOf = (row: ResultRow) => judged.results.find(({ id }) => id === row.result_id);
  const isShown = (row: ResultRow): boolean => {
    const result = resultOf(row);
    if (result?.kind !== "monitor" || judged.columns.length === 0) return true;
    return isFailure(result) && !SHOWN_ON_COLUMNS.includes(result.type);
  };
  return resultRows(judged, stage)
    .filter(isShown)
    .map((row) => {
      const known = Object.entries(row).filter(([, value]) => value !== undefined);
      return { ...EMPTY_ROW, ...Object.fromEntries(known), samples: resultOf(row)?.samples };
    });
}

function describeColumns({ columns }: TableRun): string[] {
  if (columns.length === 0) return [];
  const shown = (value: number | string | null): string =>
    typeof value === "number" && !Number.isInteger(value) ? String(roundToDigits(value, 8)) : String(value ?? "");
  const rows = columns.map(({ name, type, nulls, distinct, min, max, mean, stddev, min_length, max_length }) => [
    name,
    type,
    ...[nulls, distinct, min, max, mean, stddev].map(shown),
    typeof max_length === "number" ? `${min_length} to ${max_length}` : "",
  ]);
  const header = ["column", "type", "nulls", "distinct", "min", "max", "mean", "stddev", "length"];
  return table(header, rows).map((line) => `  ${line}`);
}
