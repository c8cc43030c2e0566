/** JUnit XML, as CI servers read it: a suite for each file, and a case for each check. It holds no cell values. */

import { html, raw } from "hono/html";
import { isFailure, type Result } from "../../shared/model/result.ts";
import type { Run } from "../../shared/model/run.ts";
import { SECOND } from "../../shared/util/time.ts";
import { withoutValues } from "../../shared/verdict/without-values.ts";
import { printable } from "./terminal.ts";

export interface Suite {
  xml: string;
  tests: number;
  failures: number;
}

/** XML 1.0 cannot hold control characters or these, even as references. */
const legal = (text: string): string => printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd");

function element(name: string, attributes: Record<string, string | number>, content = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => html` ${raw(key)}="${legal(String(value))}"`);
  return `<${name}${written.join("")}${content ? `>${content}</${name}>` : "/>"}`;
}

const lines = (elements: string[]): string => `\n${elements.join("\n")}\n`;

/** Only a run that `fails` the command has failures, so that the report agrees with the exit status. */
export function junitSuite(run: Run, fails: boolean): Suite {
  // Without history, these would be dozens of skipped cases for each file.
  const results = run.results.filter(({ state }) => state !== "learning").map(withoutValues);
  const cases = results.map((result) =>
    element("testcase", { classname: run.file, name: result.id }, outcomeOf(result, fails)),
  );
  const counts = { tests: cases.length, failures: fails ? results.filter(isFailure).length : 0 };
  const attributes = { name: run.file, ...counts, errors: 0, time: run.duration_ms / SECOND };
  return { ...counts, xml: element("testsuite", attributes, lines(cases)) };
}

function outcomeOf(result: Result, fails: boolean): string {
  const { state, severity, message } = result;
  if (state === "passing") return "";
  const text = String(html`${severity}: ${legal(message)}`);
  return fails && isFailure(result)
    ? element("failure", { type: severity, message }, text)
    : element("system-out", {}, text);
}

export function junitDocument(suites: Suite[]): string {
  const total = (count: "tests" | "failures"): number => suites.reduce((sum, suite) => sum + suite[count], 0);
  const attributes = { name: "weir", tests: total("tests"), failures: total("failures"), errors: 0 };
  const root = element("testsuites", attributes, lines(suites.map(({ xml }) => xml)));
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
}
