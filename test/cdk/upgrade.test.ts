import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { createStageStack } from "../../cdk/stack.ts";
import { newApp, synth } from "./synth.ts";

/**
 * Three stages as release 0.1.0 synthesized them, reduced to the outputs and to the resources that hold something or
 * that others refer to. If a test here fails, restore the construct's id or property. Never edit the fixture.
 */
const RELEASED = readFileSync(new URL("fixtures/released-0.1.0.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** CloudFormation's resource schemas, from which `cdk diff` tells what an update replaces. */
const SCHEMAS = JSON.parse(gunzipSync(readFileSync("node_modules/aws-cdk/db.json.gz"))).schema.resource.entities;

function replacingProperties(type) {
  const { properties } = SCHEMAS.find(({ cloudFormationType }) => cloudFormationType === type);
  return Object.keys(properties).filter((name) => (properties[name].causesReplacement ?? "no") !== "no");
}

/** What must not change. The schemas leave out Glue's nested names, and that an index cannot be altered in place. */
const identityOf = ({ Type, Properties = {} }) => ({
  Type,
  ...Object.fromEntries(replacingProperties(Type).map((name) => [name, Properties[name]])),
  glueName: (Properties.DatabaseInput ?? Properties.TableInput)?.Name,
  indexes: Properties.GlobalSecondaryIndexes,
  keyTypes: Properties.AttributeDefinitions,
  encryption: Properties.BucketEncryption ?? Properties.SSESpecification,
  versioning: Properties.VersioningConfiguration,
});

const mapValues = (object, map) => Object.fromEntries(Object.entries(object).map(([id, each]) => [id, map(each, id)]));

describe.each(RELEASED)("an update of the released stage $stage", ({ stage, settings, Resources, Outputs }) => {
  const { raw } = synth(createStageStack(newApp(), stage, settings));
  const stores = Object.keys(Resources).filter((id) => /S3::Bucket|DynamoDB::Table/.test(Resources[id].Type));

  it("removes and replaces nothing", () => {
    const updated = mapValues(Resources, (_, id) => raw.Resources[id] && identityOf(raw.Resources[id]));
    expect(updated).toEqual(mapValues(Resources, identityOf));
  });

  it("keeps every output and export", () => {
    expect(raw.Outputs).toMatchObject(Outputs);
  });

  it("leaves every store to outlive the stack", () => {
    expect(stores.length).toBeGreaterThan(4);
    for (const id of stores) {
      const kept = { DeletionPolicy: expect.stringMatching(/^Retain/), UpdateReplacePolicy: "Retain" };
      expect(raw.Resources[id], id).toMatchObject(kept);
    }
  });

  // The update deletes the resources that emptied these buckets. As they go, they empty any bucket with this tag.
  it("takes off the tag that lets CDK empty a bucket", () => {
    expect(JSON.stringify(raw)).not.toContain("aws-cdk:auto-delete-objects");
  });
});
