import {
  type DataLakeSettings,
  GetDataLakeSettingsCommand,
  LakeFormationClient,
  type Permission,
  type PrincipalPermissions,
  paginateListPermissions,
  type Resource,
} from "@aws-sdk/client-lakeformation";
import { stagingDatabase } from "../../../shared/results/table.ts";
import { collect } from "../../../shared/util/collections.ts";
import { CLIENT_OPTIONS } from "./account.ts";
import { examine, type Finding, failedLookUp, ok, problem, type Verdict, warning } from "./finding.ts";

/** A grant to this principal leaves the decision to IAM. */
const EVERYONE = "IAM_ALLOWED_PRINCIPALS";
/** The role that `cdk bootstrap` makes for CloudFormation. */
const DEPLOY_ROLE = /:role\/cdk-[\w-]+-cfn-exec-role-/;

const GUIDE = "See docs/platform.md#lake-formation";

const holdersOf = (permission: Permission, grants: PrincipalPermissions[] = []): string[] =>
  grants
    .filter(({ Permissions = [] }) => Permissions.includes(permission) || Permissions.includes("ALL"))
    .map(({ Principal }) => Principal?.DataLakePrincipalIdentifier ?? "");

async function listHolders(client: LakeFormationClient, permission: Permission, resource: Resource): Promise<string[]> {
  const pages = await collect(paginateListPermissions({ client }, { Resource: resource }));
  return pages.flatMap((page) => holdersOf(permission, page.PrincipalResourcePermissions));
}

async function judgeDeployRole(
  client: LakeFormationClient,
  { DataLakeAdmins = [] }: DataLakeSettings,
): Promise<Verdict[]> {
  const mayCreate = (holder = ""): boolean => holder === EVERYONE || DEPLOY_ROLE.test(holder);
  const isAdmin = DataLakeAdmins.some((admin) => mayCreate(admin.DataLakePrincipalIdentifier));
  if (!isAdmin && !(await listHolders(client, "CREATE_DATABASE", { Catalog: {} })).some(mayCreate)) {
    const message = "It governs new databases, and no grant that you can see lets CDK's cfn-exec-role create one.";
    const fix = `Grant that role CREATE_DATABASE on the catalog, or set analytics to false. ${GUIDE}`;
    return [problem(`${message} The deployment will fail.`, fix)];
  }
  const message = "CDK's cfn-exec-role may create the databases, but Weir's roles will have no rights in them.";
  return [warning(message, `Grant them after deploying, then run this again. ${GUIDE}`)];
}

async function judgeRoles(client: LakeFormationClient, stage: string, roles: string[]): Promise<Verdict[]> {
  const Name = stagingDatabase(stage);
  const holders = await listHolders(client, "CREATE_TABLE", { Database: { Name } });
  const lacking = holders.includes(EVERYONE) ? [] : roles.filter((role) => !holders.includes(role));
  if (lacking.length === 0) return [ok(`Weir's roles may create tables in ${Name}.`)];
  return lacking.map((role) =>
    problem(
      `No grant that you can see lets ${role} create tables in ${Name}, so a large file will be held.`,
      `Grant it CREATE_TABLE and DESCRIBE on the database, and SELECT and DROP on its tables. ${GUIDE}`,
    ),
  );
}

/** `roles` check files on Athena. There are none until the stage is deployed with it. */
export function checkLakeFormation(stage: string, roles: string[] = []): Promise<Finding[]> {
  return examine("Lake Formation", "lakeformation:GetDataLakeSettings", async () => {
    const client = new LakeFormationClient(CLIENT_OPTIONS);
    const { DataLakeSettings: settings = {} } = await client.send(new GetDataLakeSettingsCommand({}));
    const defaults = [settings.CreateDatabaseDefaultPermissions, settings.CreateTableDefaultPermissions];
    if (defaults.every((grants) => holdersOf("ALL", grants).includes(EVERYONE))) {
      return ok("It leaves new databases and tables to IAM.");
    }
    const judged = roles.length > 0 ? judgeRoles(client, stage, roles) : judgeDeployRole(client, settings);
    return judged.catch((error: unknown) => [
      warning("It governs new databases or tables, so Weir needs grants.", GUIDE),
      failedLookUp("lakeformation:ListPermissions", error),
    ]);
  });
}
