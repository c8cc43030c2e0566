import { Stack } from "aws-cdk-lib";
import { type ISecurityGroup, type IVpc, Peer, Port, SecurityGroup } from "aws-cdk-lib/aws-ec2";
import { Effect, PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { FunctionProps } from "aws-cdk-lib/aws-lambda";
import type { Construct } from "constructs";
import { allow } from "../permissions.ts";
import type { WeirProps } from "../props.ts";

/** Where a stage's functions run. It is empty for a stage outside any VPC. */
export type Network = Pick<FunctionProps, "vpc" | "vpcSubnets" | "securityGroups" | "initialPolicy">;

/** What Lambda does with a function's role to attach it to a VPC. Lambda's guide asks for these on every resource. */
const INTERFACE_ACTIONS = [
  "ec2:CreateNetworkInterface",
  "ec2:DescribeNetworkInterfaces",
  "ec2:DescribeSubnets",
  "ec2:DeleteNetworkInterface",
  "ec2:AssignPrivateIpAddresses",
  "ec2:UnassignPrivateIpAddresses",
];

function createSecurityGroup(scope: Construct, vpc: IVpc): ISecurityGroup {
  const description = "The functions of a Weir stage";
  const group = new SecurityGroup(scope, "SecurityGroup", { vpc, description, allowAllOutbound: false });
  group.addEgressRule(Peer.anyIpv4(), Port.HTTPS, "AWS services and alert channels");
  return group;
}

export function createNetwork(scope: Construct, { vpc, vpcSubnets, securityGroups }: WeirProps): Network {
  if (!vpc) return {};
  // Only calls made by a function's own code have this key, so Lambda itself keeps the permissions.
  const denyToCode = new PolicyStatement({
    effect: Effect.DENY,
    actions: INTERFACE_ACTIONS,
    resources: ["*"],
    conditions: { ArnLike: { "lambda:SourceFunctionArn": `arn:${Stack.of(scope).partition}:lambda:*:*:function:*` } },
  });
  return {
    vpc,
    vpcSubnets,
    securityGroups: securityGroups?.length ? securityGroups : [createSecurityGroup(scope, vpc)],
    initialPolicy: [allow(INTERFACE_ACTIONS, ["*"]), denyToCode],
  };
}
