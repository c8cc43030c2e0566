import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { App, Stack } from "aws-cdk-lib";
import { AwsSolutionsChecks } from "cdk-nag";
import { afterAll } from "vitest";
import { resolveTemplate } from "../aws/harness/template.ts";

export const scratch = mkdtempSync(join(tmpdir(), "weir-cdk-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/**
 * An app whose synth fails on what CloudFormation's schemas refuse. It does not stage DuckDB's 100 MB; test/aws and
 * test/install do.
 */
export const newApp = (context = {}) =>
  new App({
    outdir: mkdtempSync(join(scratch, "out-")),
    context: { ...context, "@aws-cdk/core:validateAgainstDefaultRules": true, "aws:cdk:bundling-stacks": [] },
  });

export const newStack = (context = {}) => new Stack(newApp(context), "Test");

export function synth(stack: Stack) {
  const app = stack.node.root as App;
  const { template } = app.synth().getStackByName(stack.stackName);
  const resolved = resolveTemplate(template, "http://127.0.0.1");
  return {
    ...resolved,
    raw: template,
    /** The statements of the role whose logical id starts with Weir and this name. */
    statementsOf: (name: string) => resolved.one("IAM::Policy", `Weir${name}Role`).properties.PolicyDocument.Statement,
    outdir: app.outdir,
    nag: () => new AwsSolutionsChecks().validateScope(app).violations,
  };
}
