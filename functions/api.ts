import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { handle, type LambdaEvent } from "hono/aws-lambda";
import { createApi } from "../shared/api/app.ts";
import { DEPLOYMENT_PATH, SETUP_FILE, SETUP_VARIABLE, SIGN_IN_VARIABLE } from "./deployment.ts";
import { deployment, gate, lambdaHandler, logFailure, taskRoot } from "./runtime.ts";

type GatewayEvent = LambdaEvent & { requestContext?: { authorizer?: { iam?: unknown } } };

const app = createApi(gate, {
  // API Gateway has verified the signature; no header or body can change this name.
  reviewer: (c) => c.env.event.requestContext.authorizer.iam.userArn,
  onFailure: (error) => logFailure(error),
});
app.get(DEPLOYMENT_PATH, async (c) => {
  const settings = JSON.parse(await readFile(join(taskRoot, SETUP_FILE), "utf8"));
  return c.json({ ...deployment, setup: { ...settings, ...JSON.parse(process.env[SETUP_VARIABLE] ?? "") } });
});

const handleSigned = handle(app);

export const handler = lambdaHandler(async (event: GatewayEvent): Promise<unknown> => {
  if (event.requestContext?.authorizer?.iam) return handleSigned(event);
  if (!process.env[SIGN_IN_VARIABLE]) throw new Error("The request is not signed, and the stage has no dashboard");
  const { handleHosted } = await import("./hosted.ts");
  return handleHosted(event);
});
