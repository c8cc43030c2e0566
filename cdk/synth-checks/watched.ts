import { prefixesOverlap } from "../../functions/deployment.ts";
import { prefixesOf } from "../../shared/gate/settings.ts";
import { ContractError } from "../../shared/util/errors.ts";
import type { WeirProps } from "../props.ts";

/** All of them must fit in one event pattern of 2,048 characters, and in a function's environment. */
const MAX_WATCHED = 10;

/** @throws ContractError if a watched prefix is not plain text, or could hold the same key as another. */
export function checkWatched(props: WeirProps): void {
  if (props.watch && props.prefix !== undefined)
    throw new ContractError("Set prefix or watch, not both. Move the prefix into watch.");
  const prefixes = prefixesOf(props);
  if (prefixes.length === 0 || prefixes.length > MAX_WATCHED) {
    throw new ContractError(`watch must list 1 to ${MAX_WATCHED} locations, not ${prefixes.length}.`);
  }
  for (const [index, prefix] of prefixes.entries()) {
    if (/^\/|[*?]|\$\{/.test(prefix)) {
      throw new ContractError(`The prefix "${prefix}" must be the plain start of a key, such as "incoming/".`);
    }
    const other = prefixes.slice(0, index).find((earlier) => prefixesOverlap(earlier, prefix));
    if (other !== undefined) {
      throw new ContractError(
        `Keys under the watched prefixes "${other}" and "${prefix}" could collide in the clean bucket, where a file ` +
          "keeps its key. No prefix may start another, even in another bucket. Narrow them, or use a stage for each.",
      );
    }
  }
}
