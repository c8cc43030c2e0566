import { RemovalPolicy, Stack } from "aws-cdk-lib";
import { AccessLogFormat } from "aws-cdk-lib/aws-apigateway";
import { HttpApi, HttpMethod, LogGroupLogDestination, type ThrottleSettings } from "aws-cdk-lib/aws-apigatewayv2";
import { HttpIamAuthorizer } from "aws-cdk-lib/aws-apigatewayv2-authorizers";
import { HttpLambdaIntegration } from "aws-cdk-lib/aws-apigatewayv2-integrations";
import { ManagedPolicy, PolicyDocument, PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { Construct } from "constructs";
import { API_ROOT } from "../../shared/api/client.ts";
import { acknowledge } from "../nag.ts";
import type { Retention } from "./storage.ts";
import { createLogGroup } from "./storage.ts";

const STAGE_NAME = "$default";

const ACCESS_LOG = {
  time: "$context.requestTime",
  request: "$context.requestId",
  caller: "$context.identity.userArn",
  method: "$context.httpMethod",
  path: "$context.path",
  status: "$context.status",
};

interface StageApi {
  url: string;
  /** Statements that allow finding the stage and calling its API. Every read is a GET, and every review a POST. */
  statements(...methods: ("GET" | "POST")[]): PolicyStatement[];
}

export function addDefaultStage(
  scope: Construct,
  api: HttpApi,
  retention: Retention,
  throttle?: ThrottleSettings,
): void {
  api.addStage("Stage", {
    stageName: STAGE_NAME,
    autoDeploy: true,
    throttle,
    accessLogSettings: {
      destination: new LogGroupLogDestination(createLogGroup(scope, retention)),
      format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG)),
    },
  });
}

export function createApi(parent: Construct, stage: string, handler: IFunction, retention: Retention): StageApi {
  const scope = new Construct(parent, "Gateway");
  const api = new HttpApi(scope, "Api", {
    apiName: `weir-${stage}`,
    defaultAuthorizer: new HttpIamAuthorizer(),
    createDefaultStage: false,
  });
  addDefaultStage(scope, api, retention);
  api.addRoutes({
    path: `${API_ROOT}/{proxy+}`,
    methods: [HttpMethod.GET, HttpMethod.POST],
    integration: new HttpLambdaIntegration("Handler", handler),
  });
  const routeArn = (method: string): string =>
    Stack.of(scope).formatArn({
      service: "execute-api",
      resource: `${api.apiId}/${STAGE_NAME}/${method}${API_ROOT}/*`,
    });
  return {
    url: api.apiEndpoint,
    statements: (...methods) => [
      new PolicyStatement({ actions: ["execute-api:Invoke"], resources: methods.map(routeArn) }),
      new PolicyStatement({ actions: ["cloudformation:ListExports"], resources: ["*"] }),
    ],
  };
}

/** Creates a managed policy for users to attach to their own roles. */
export function createPolicy(
  scope: Construct,
  id: string,
  description: string,
  statements: PolicyStatement[],
): ManagedPolicy {
  // Minimized to stay within IAM's limit of 6,144 characters for a managed policy.
  const document = new PolicyDocument({ statements, minimize: true });
  const policy = new ManagedPolicy(scope, id, { description, document });
  // IAM refuses to delete a policy that is attached to a role, which would fail the stack's deletion.
  policy.applyRemovalPolicy(RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE);
  acknowledge(policy, {
    IAM5: "API paths and object keys are wildcards within this stage's resources. ListExports takes no resource.",
  });
  return policy;
}
