export interface Finding {
  /** A `problem` will not work, and a `warning` may not. Nothing is known of what is `unchecked`. */
  state: "ok" | "warning" | "problem" | "unchecked";
  /** What was looked at, such as `bucket acme-landing`. */
  subject: string;
  message: string;
  /** How to mend it. */
  fix?: string;
  /** The error that kept it from being checked. */
  error?: string;
}

export type Verdict = Omit<Finding, "subject">;

export const ok = (message: string, fix?: string): Verdict => ({ state: "ok", message, fix });
export const warning = (message: string, fix: string): Verdict => ({ state: "warning", message, fix });
export const problem = (message: string, fix: string): Verdict => ({ state: "problem", message, fix });
export const unchecked = (message: string, fix?: string): Verdict => ({ state: "unchecked", message, fix });

export const isNamed = (error: unknown, ...names: string[]): boolean =>
  error instanceof Error && names.includes(error.name);

export const statusOf = (error: unknown): number | undefined =>
  (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;

/** The verdict on a look-up that failed. `action` is what IAM must allow for it. */
export function failedLookUp(action: string, error: unknown): Verdict {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  if (statusOf(error) === 403 || /^(AccessDenied|AuthorizationError)/.test(name)) {
    return { ...unchecked(`${action} was denied.`, `Run this as a role that has ${action}.`), error: "AccessDenied" };
  }
  return { ...unchecked(`${action} failed: ${message || name}`), error: name };
}

/** Runs one check. If its look-up fails, the subject is unchecked, and the other checks go on. */
export async function examine(
  subject: string,
  action: string,
  check: () => Promise<Verdict | Verdict[]>,
): Promise<Finding[]> {
  const verdicts = await check().catch((error: unknown) => failedLookUp(action, error));
  return [verdicts].flat().map((verdict) => ({ subject, ...verdict }));
}

export const together = async (checks: (Finding[] | Promise<Finding[]>)[]): Promise<Finding[]> =>
  (await Promise.all(checks)).flat();
