// biome-ignore lint/suspicious/noExplicitAny: a template is arbitrary JSON
export type Json = any;

export interface Resource {
  id: string;
  /** The name that it gets on moto. */
  name: string;
  arn: string;
  ref: string;
  properties: Json;
}

export const ACCOUNT = "123456789012";
const REGION = "us-east-1";

/** Reads a synthesized template as CloudFormation would, with the names and ARNs that moto will give. */
export function resolveTemplate(template: Json, endpoint: string) {
  const arn = (service: string, resource: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

  function identify(id: string): Omit<Resource, "properties"> {
    const name = id.toLowerCase();
    const known: Record<string, { arn: string; ref?: string }> = {
      "AWS::S3::Bucket": { arn: `arn:aws:s3:::${name}` },
      "AWS::DynamoDB::Table": { arn: arn("dynamodb", `table/${name}`) },
      "AWS::SQS::Queue": { arn: arn("sqs", name), ref: `${endpoint}/${ACCOUNT}/${name}` },
      "AWS::SNS::Topic": { arn: arn("sns", name), ref: arn("sns", name) },
    };
    return { id, name, ref: name, ...(known[template.Resources[id]?.Type] ?? { arn: arn("other", name) }) };
  }

  const pseudo: Record<string, string> = { "AWS::Partition": "aws", "AWS::Region": REGION, "AWS::AccountId": ACCOUNT };

  function resolve(value: Json): Json {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value !== "object" || value === null) return value;
    if (value.Ref) return pseudo[value.Ref] ?? identify(value.Ref).ref;
    if (value["Fn::GetAtt"]) return identify(value["Fn::GetAtt"][0]).arn;
    if (value["Fn::Join"]) return resolve(value["Fn::Join"][1]).join(value["Fn::Join"][0]);
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item)]));
  }

  const all = (type: string): Resource[] =>
    Object.entries<Json>(template.Resources)
      .filter(([, { Type }]) => Type === `AWS::${type}` || Type === type)
      .map(([id, { Properties = {} }]) => ({ ...identify(id), properties: resolve(Properties) }));

  /** Finds a resource by the start of its logical id. */
  function one(type: string, start: string): Resource {
    const found = all(type).find(({ id }) => id.startsWith(start));
    if (!found) throw new Error(`The template has no ${type} ${start}`);
    return found;
  }

  return { all, one };
}

export type Resolved = ReturnType<typeof resolveTemplate>;
