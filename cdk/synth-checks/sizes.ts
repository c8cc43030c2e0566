/** AWS limits the size of three documents that grow with `watch`, and would say so only in mid-deployment. */
import { Stack } from "aws-cdk-lib";
import { CfnRule } from "aws-cdk-lib/aws-events";
import { CfnManagedPolicy } from "aws-cdk-lib/aws-iam";
import { CfnFunction } from "aws-cdk-lib/aws-lambda";
import type { Construct, IConstruct } from "constructs";

const PSEUDO_LENGTHS: Record<string, number> = { "AWS::Partition": 10, "AWS::Region": 14, "AWS::AccountId": 12 };
/** Stands for a name or an ARN that is known only once it is deployed. A bucket's ARN has up to 76 characters. */
const UNKNOWN_LENGTH = 80;

/** Replaces each of CloudFormation's references with text of about its length. */
function fillIn(_key: string, value: unknown): unknown {
  const [name = "", argument] = Object.entries(typeof value === "object" && value ? value : {})[0] ?? [];
  if (name === "Fn::Join") {
    const [separator, parts] = argument as [string, unknown[]];
    if (Array.isArray(parts)) return parts.map((part) => fillIn("", part)).join(separator);
  }
  const isReference = name === "Ref" || name.startsWith("Fn::");
  return isReference ? "x".repeat(PSEUDO_LENGTHS[String(argument)] ?? UNKNOWN_LENGTH) : value;
}

function limitedDocument(node: IConstruct): { what: string; document: unknown; limit: number } | undefined {
  if (node instanceof CfnManagedPolicy) return { what: "policy", document: node.policyDocument, limit: 6144 };
  if (node instanceof CfnRule) return { what: "event pattern", document: node.eventPattern, limit: 2048 };
  return node instanceof CfnFunction ? { what: "environment", document: node.environment, limit: 4096 } : undefined;
}

export function oversizedDocuments(scope: Construct): string[] {
  return scope.node.findAll().flatMap((node) => {
    const { what, document, limit = 0 } = limitedDocument(node) ?? {};
    const size = document ? JSON.stringify(Stack.of(scope).resolve(document), fillIn)?.length : 0;
    if (!(size > limit)) return [];
    return (
      `The ${what} of ${node.node.path} would have about ${size} characters, and AWS allows ${limit}. ` +
      "Watch fewer locations or shorter prefixes, or divide them between two stages."
    );
  });
}
