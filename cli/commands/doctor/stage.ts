/** Gathers what is to be checked: the stage as it is deployed, and what cdk.json would add at the next deployment. */

import { loadDefinitions } from "../../../cdk/definitions.ts";
import { DEFAULT_CONCURRENCY, DEFAULT_MEMORY_MB } from "../../../cdk/quotas.ts";
import type { StageSettings } from "../../../cdk/stages.ts";
import type { Deployment, StageSetup } from "../../../functions/deployment.ts";
import type { StageScope } from "../../../shared/gate/deliveries/placement.ts";
import { prefixesOf } from "../../../shared/gate/settings.ts";
import { SMOKE_DATASET } from "../../../shared/gate/state/new-dataset.ts";
import { fetchDeployment, NotDeployed, signedFetch } from "../../targets/stage.ts";
import { type Finding, failedLookUp, ok, unchecked } from "./finding.ts";

export type Deployed = Deployment & { setup: StageSetup };

export interface BucketUse {
  name: string;
  use: "landing" | "clean";
  isDeployed: boolean;
  /** The customer keys that Weir is told of for it. */
  keyArns: string[];
}

/** Contracts, with the places where their files land. A bucket that Weir has yet to create has no name. */
export interface Intake extends StageScope {
  watched: { bucket?: string; prefix: string }[];
  holdsUnclaimed: boolean;
}

/** The deployed stage, if there is one that can be read. `isAbsent` is set only if there is certainly none. */
export async function findDeployed(stage: string): Promise<{ finding: Finding; deployed?: Deployed; isAbsent?: true }> {
  const subject = `stage ${stage}`;
  let action = "cloudformation:ListExports";
  try {
    const fetchApi = await signedFetch(stage);
    action = "Asking the stage's API";
    const { setup, ...deployment } = await fetchDeployment(stage, fetchApi);
    if (setup)
      return {
        finding: { subject, ...ok("It is deployed, and its API answers.") },
        deployed: { ...deployment, setup },
      };
    const verdict = unchecked(
      "An earlier release deployed it, which does not describe its set-up.",
      "Deploy it again.",
    );
    return { finding: { subject, ...verdict } };
  } catch (error) {
    if (error instanceof NotDeployed) return { finding: { subject, ...ok("It is not deployed yet.") }, isAbsent: true };
    return { finding: { subject, ...failedLookUp(action, error) } };
  }
}

type Locations = NonNullable<StageSettings["watch"]>;

function plannedLocations({
  landingBucket,
  landingKeyArn,
  prefix = "",
  watch = [{ prefix }],
}: StageSettings): Locations {
  return watch.map((location) =>
    location.bucket ? location : { ...location, bucket: landingBucket, keyArn: landingKeyArn },
  );
}

function plannedBuckets(planned: StageSettings): BucketUse[] {
  const clean = typeof planned.cleanBucket === "string" ? { bucket: planned.cleanBucket } : planned.cleanBucket;
  const useOf = (use: BucketUse["use"], { bucket, keyArn }: { bucket?: string; keyArn?: string } = {}): BucketUse[] =>
    bucket ? [{ name: bucket, use, isDeployed: false, keyArns: keyArn ? [keyArn] : [] }] : [];
  return [...plannedLocations(planned).flatMap((location) => useOf("landing", location)), ...useOf("clean", clean)];
}

function deployedBuckets({ resources, setup: { keyArns } }: Deployed): BucketUse[] {
  const useOf = (use: BucketUse["use"], name: string): BucketUse => ({ name, use, isDeployed: true, keyArns });
  return [...resources.watched.map(({ bucket }) => useOf("landing", bucket)), useOf("clean", resources.cleanBucket)];
}

/** Each bucket once for each use, as it is deployed if it is. */
export function bucketsOf(planned: StageSettings = {}, deployed?: Deployed): BucketUse[] {
  const all = [...(deployed ? deployedBuckets(deployed) : []), ...plannedBuckets(planned)];
  return all.filter((bucket) => bucket === all.find(({ name, use }) => name === bucket.name && use === bucket.use));
}

export function keysOf(planned: StageSettings = {}, deployed?: Deployed): string[] {
  const ofBuckets = bucketsOf(planned).flatMap(({ keyArns }) => keyArns);
  const ofChannels = Object.values(planned.channels ?? {}).map(({ secretKeyArn }) => secretKeyArn);
  const all = [...(deployed?.setup.keyArns ?? []), planned.encryptionKeyArn, ...ofBuckets, ...ofChannels];
  return [...new Set(all.filter((arn) => arn !== undefined))];
}

export interface Capacity {
  memorySize: number;
  maxConcurrency: number;
  channels: number;
}

export function capacityOf(planned?: StageSettings, deployed?: Deployed): Capacity {
  if (!planned && deployed) return { ...deployed.setup, channels: deployed.setup.channels.length };
  const { memorySize = DEFAULT_MEMORY_MB, maxConcurrency = DEFAULT_CONCURRENCY, channels = {} } = planned ?? {};
  return { memorySize, maxConcurrency, channels: Object.keys(channels).length };
}

export function usesGlue(planned?: StageSettings, deployed?: Deployed): boolean {
  return !planned && deployed ? deployed.setup.athenaRoles.length > 0 : planned?.analytics !== false;
}

export function deployedIntake({ settings, resources, contracts }: Deployed): Intake {
  return {
    settings,
    contracts: contracts.filter(({ dataset }) => dataset !== SMOKE_DATASET),
    watched: resources.watched,
    holdsUnclaimed: settings.unclaimed === "hold",
  };
}

/** With the contracts that the next deployment would bring. @throws ContractError */
export function plannedIntake(stage: string, planned: StageSettings, deployed?: Deployed): Intake {
  const { variables, prefix, ignore, passThrough, unclaimed } = planned;
  const createdFor = (start: string): string | undefined =>
    deployed?.resources.watched.find((location) => location.prefix === start)?.bucket;
  const watched = plannedLocations(planned).map((each) => ({
    ...each,
    bucket: each.bucket ?? createdFor(each.prefix),
  }));
  const { contracts } = loadDefinitions({
    stage,
    variables,
    prefix,
    watch: planned.watch?.map((each) => ({ prefix: each.prefix })),
  });
  const settings = { prefixes: prefixesOf(planned), ignore, passThrough };
  return { settings, contracts, watched, holdsUnclaimed: unclaimed === "hold" };
}
