import { DescribeKeyCommand, GetKeyPolicyCommand, type KeyMetadata, KMSClient } from "@aws-sdk/client-kms";
import { escapeRegex } from "../../../shared/util/text.ts";
import { type Account, CLIENT_OPTIONS } from "./account.ts";
import {
  examine,
  type Finding,
  failedLookUp,
  isNamed,
  ok,
  problem,
  unchecked,
  type Verdict,
  warning,
} from "./finding.ts";

const NEEDED_ACTIONS = ["kms:Decrypt", "kms:GenerateDataKey"];

interface Statement {
  Effect: "Allow" | "Deny";
  Principal?: "*" | { AWS?: string | string[] };
  Action?: string | string[];
  Condition?: object;
}

/** Takes a key's id, alias or ARN. Returns nothing if there is no such key. */
async function describeKey(KeyId: string): Promise<KeyMetadata | undefined> {
  try {
    return (await new KMSClient(CLIENT_OPTIONS).send(new DescribeKeyCommand({ KeyId }))).KeyMetadata;
  } catch (error) {
    if (isNamed(error, "NotFoundException")) return undefined;
    throw error;
  }
}

/** Whether Weir may use the key that a bucket or a secret is encrypted with. `given` are the keys that it is told of. */
export async function judgeKeyInUse(keyId: string | undefined, given: string[], setting: string): Promise<Verdict> {
  const needsNoGrant = ok("AWS manages its encryption.");
  if (!keyId) return needsNoGrant;
  try {
    const key = given.includes(keyId) ? { Arn: keyId } : await describeKey(keyId);
    if (!key) return problem(`It is encrypted with ${keyId}, which does not exist.`, "Give it a key that does.");
    if ("KeyManager" in key && key.KeyManager === "AWS") return needsNoGrant;
    if (given.includes(key.Arn ?? "")) return ok("Weir is given the key that encrypts it.");
    return problem(`It is encrypted with ${key.Arn}, which Weir is not given.`, `Give that ARN as ${setting}.`);
  } catch (error) {
    return failedLookUp("kms:DescribeKey", error);
  }
}

const covers = ({ Action = [] }: Statement, action: string): boolean =>
  [Action]
    .flat()
    .some((pattern) => new RegExp(`^${pattern.split("*").map(escapeRegex).join(".*")}$`, "i").test(action));

function namesAccount({ Principal }: Statement, id: string): boolean {
  const names = Principal === "*" ? [Principal] : [Principal?.AWS ?? []].flat();
  return names.some((name) => name === "*" || name === id || name.endsWith(`::${id}:root`));
}

/** Weir's roles get their rights from IAM, which counts only if the key's policy names the account. */
function judgePolicy(policy: string, id: string): Verdict {
  const statements: Statement[] = [JSON.parse(policy).Statement].flat();
  const allows = (some: Statement[]): boolean =>
    NEEDED_ACTIONS.every((action) =>
      some.some((each) => each.Effect === "Allow" && namesAccount(each, id) && covers(each, action)),
    );
  const mayDeny = (each: Statement): boolean =>
    each.Effect === "Deny" && (!each.Action || NEEDED_ACTIONS.some((action) => covers(each, action)));
  if (allows(statements.filter(({ Condition }) => !Condition)) && !statements.some(mayDeny)) {
    return ok("It is enabled, and its policy lets IAM grant its use.");
  }
  if (allows(statements)) {
    return unchecked(
      "Its policy has conditions or denials, which may keep Weir out.",
      "Run weir smoke after deploying.",
    );
  }
  return warning(
    "Its policy does not let IAM grant its use, so Weir is denied unless the policy or a grant names its roles.",
    `Allow ${NEEDED_ACTIONS.join(" and ")} to account ${id}, or to the roles in the stack's outputs.`,
  );
}

export function checkKey(arn: string, { id, region }: Account): Promise<Finding[]> {
  return examine(`key ${arn}`, "kms:DescribeKey", async () => {
    const keyRegion = arn.split(":")[3];
    if (keyRegion !== region) return problem(`It is not the ARN of a key in ${region}.`, "Use a key of that region.");
    const key = await describeKey(arn);
    if (!key) return problem("It does not exist.", "Correct the ARN.");
    if (key.KeySpec !== "SYMMETRIC_DEFAULT")
      return problem(`It is of type ${key.KeySpec}.`, "Use a symmetric encryption key.");
    if (key.KeyState !== "Enabled") {
      return problem(`Its state is ${key.KeyState}.`, "Cancel any scheduled deletion, and enable it.");
    }
    return new KMSClient(CLIENT_OPTIONS)
      .send(new GetKeyPolicyCommand({ KeyId: key.Arn, PolicyName: "default" }))
      .then(({ Policy = "" }) => judgePolicy(Policy, id))
      .catch((error: unknown) => failedLookUp("kms:GetKeyPolicy", error));
  });
}
