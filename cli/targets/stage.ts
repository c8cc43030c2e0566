import { CloudFormationClient, paginateListExports } from "@aws-sdk/client-cloudformation";
import { AwsV4Signer } from "aws4fetch";
import { apiExportName, DEPLOYMENT_PATH, type Deployment } from "../../functions/deployment.ts";
import { UsageError } from "../errors.ts";

type StageFetch = (request: Request) => Promise<Response>;

export class NotDeployed extends UsageError {}

async function findApi(client: CloudFormationClient, stage: string): Promise<string> {
  const region = await client.config.region().catch(() => {
    throw new UsageError(`Stage "${stage}" needs an AWS region. Set AWS_REGION, or AWS_PROFILE to a profile with one.`);
  });
  for await (const page of paginateListExports({ client }, {})) {
    const url = page.Exports?.find(({ Name }) => Name === apiExportName(stage))?.Value;
    if (url) return url;
  }
  throw new NotDeployed(
    `No stage "${stage}" is deployed in ${region} of this account. Check AWS_PROFILE and AWS_REGION.`,
  );
}

/**
 * Returns a fetch that signs requests and sends them to the stage's API. Of the headers, it keeps only content-type.
 */
export async function signedFetch(stage: string): Promise<StageFetch> {
  const client = new CloudFormationClient();
  const { origin } = new URL(await findApi(client, stage));
  return async (request) => {
    const { pathname, search } = new URL(request.url);
    const contentType = request.headers.get("content-type");
    // Fetched for each request, because credentials can expire while a dashboard is open.
    const { accessKeyId, secretAccessKey, sessionToken } = await client.config.credentials();
    const signer = new AwsV4Signer({
      accessKeyId,
      secretAccessKey,
      sessionToken,
      service: "execute-api",
      region: await client.config.region(),
      method: request.method,
      // SigV4 signs a space as %20, so that is how it must be sent.
      url: `${origin}${pathname}${search.replaceAll("+", "%20")}`,
      headers: contentType ? { "content-type": contentType } : {},
      body: request.body && (await request.arrayBuffer()),
    });
    const { url, ...signed } = await signer.sign();
    return fetch(url, { ...signed, redirect: "error" });
  };
}

/** Fetches a stage's deployed settings, contracts and resource names. */
export async function fetchDeployment(stage: string, fetchApi: StageFetch): Promise<Deployment> {
  const response = await fetchApi(new Request(`http://localhost${DEPLOYMENT_PATH}`));
  if (response.ok) return response.json();
  const advice = response.status === 403 ? "Attach the stage's read policy to your role." : "Its log has the cause.";
  throw new Error(`The API of stage "${stage}" answered ${response.status}. ${advice}`);
}
