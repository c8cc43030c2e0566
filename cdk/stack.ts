import { Annotations, type App, Size, Stack } from "aws-cdk-lib";
import { SecurityGroup, Subnet, Vpc } from "aws-cdk-lib/aws-ec2";
import { Key } from "aws-cdk-lib/aws-kms";
import { Bucket, type IBucket } from "aws-cdk-lib/aws-s3";
import type { WeirProps } from "./props.ts";
import type { StageSettings } from "./stages.ts";
import { Weir } from "./weir.ts";

/** Refers to a VPC by its ids alone, so that a synth needs no account to look it up in. */
function importVpc(stack: Stack, vpc: StageSettings["vpc"]): Pick<WeirProps, "vpc" | "vpcSubnets" | "securityGroups"> {
  if (!vpc) return {};
  Annotations.of(stack).acknowledgeWarning("@aws-cdk/aws-ec2:noSubnetRouteTableId", "Weir reads no route table.");
  return {
    vpc: Vpc.fromVpcAttributes(stack, "Vpc", { vpcId: vpc.id, availabilityZones: ["unused"] }),
    vpcSubnets: { subnets: vpc.subnetIds.map((id) => Subnet.fromSubnetId(stack, id, id)) },
    securityGroups: vpc.securityGroupIds?.map((id) => SecurityGroup.fromSecurityGroupId(stack, id, id)),
  };
}

/** Creates the stack `weir-<stage>` from a stage's settings in cdk.json. */
export function createStageStack(app: App, stage: string, settings: StageSettings): Stack {
  const {
    account,
    region,
    landingBucket,
    landingKeyArn,
    encryptionKeyArn,
    athenaScanLimitGiB,
    vpc,
    accessLogsBucket,
    ...props
  } = settings;
  const stack = new Stack(app, `weir-${stage}`, {
    description: `Weir, the data-quality gate: stage ${stage}`,
    env: { account, region },
  });
  const importBucket = (id: string, bucketName: string, keyArn?: string): IBucket =>
    Bucket.fromBucketAttributes(stack, `${id}Bucket`, {
      bucketName,
      encryptionKey: keyArn ? Key.fromKeyArn(stack, `${id}Key`, keyArn) : undefined,
    });
  const clean = typeof settings.cleanBucket === "string" ? { bucket: settings.cleanBucket } : settings.cleanBucket;
  new Weir(stack, "Weir", {
    ...props,
    ...importVpc(stack, vpc),
    stage,
    accessLogsBucket: accessLogsBucket ? importBucket("AccessLogs", accessLogsBucket) : undefined,
    athenaScanLimit: athenaScanLimitGiB ? Size.gibibytes(athenaScanLimitGiB) : undefined,
    encryptionKey: encryptionKeyArn ? Key.fromKeyArn(stack, "DataKey", encryptionKeyArn) : undefined,
    landingBucket: landingBucket ? importBucket("Landing", landingBucket, landingKeyArn) : undefined,
    watch: settings.watch?.map(({ bucket, prefix, keyArn }, index) => ({
      bucket: bucket ? importBucket(`Watched${index}`, bucket, keyArn) : undefined,
      prefix,
    })),
    cleanBucket: clean && { bucket: importBucket("Clean", clean.bucket, clean.keyArn), prefix: clean.prefix },
  });
  return stack;
}
