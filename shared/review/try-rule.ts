/** Runs one rule on a dataset's latest file, and stores nothing. */
import { bytesOf, download } from "../gate/deliveries/delivery.ts";
import { contractOf } from "../gate/deliveries/placement.ts";
import { fetchCompanions, locateCompanions } from "../gate/judging/companions.ts";
import { withReferenceFormat } from "../gate/judging/subject.ts";
import { heldSource, loadProgress } from "../gate/state/progress.ts";
import type { Gate } from "../gate/types.ts";
import { stageIdentity } from "../ledger/stage.ts";
import { measureFile } from "../measure/measure-file.ts";
import type { Rule } from "../model/contract.ts";
import type { RulePreview, RunSummary } from "../model/records.ts";
import { withScratch } from "../util/temporary.ts";
import { SECOND } from "../util/time.ts";
import { decide } from "../verdict/decide.ts";

/** The answer must come within an HTTP request, from a function with little memory. */
const MAX_MEGABYTES = 50;
const MAX_FILES = 500;
const TIME_LIMIT = 20 * SECOND;

export async function tryRule(gate: Gate, rule: Rule, run: RunSummary | undefined): Promise<RulePreview> {
  if (!run) return { file: null, not_tried: "No file of this dataset has arrived.", results: [] };
  const { file } = run;
  const notTried = (why: string): RulePreview => ({ file, not_tried: why, results: [] });
  const progress = run.state === "purged" ? undefined : await loadProgress(gate.ledger, run.run_id);
  const source = progress && (await heldSource(gate, progress));
  if (!source) return notTried(`Weir no longer has the bytes of ${file}.`);

  const contract = {
    ...contractOf(gate, run.dataset, file),
    grain: undefined,
    rules: [await withReferenceFormat(gate, rule)],
  };
  const located = await locateCompanions({ contract, datedAt: run.at }, file, { store: gate.landing }, gate);
  const related = located.flatMap(({ found }) => (found && "objects" in found ? found.objects : []));
  const objects = [...source.objects, ...related];
  const what = related.length > 0 ? `${file}, with the files that the rule needs,` : file;
  if (bytesOf(objects) > MAX_MEGABYTES * 1e6) return notTried(`${what} is over ${MAX_MEGABYTES} MB.`);
  if (objects.length > MAX_FILES) return notTried(`${what} has over ${MAX_FILES} parts.`);

  const deadline = Date.now() + TIME_LIMIT;
  const { rowCount, results } = await withScratch(async (scratch) => {
    const downloads = await download(source, scratch, "data");
    const loaded = await measureFile({
      files: downloads.map(({ path, name }, index) => ({ path, name: progress.delivery.objects[index]?.key ?? name })),
      companions: await fetchCompanions(located, scratch),
      hashKey: (await stageIdentity(gate.ledger)).hashKey,
      arrivedAt: run.arrived_at,
      contract,
      deadline,
    });
    await loaded.close();
    return loaded.measurement;
  });
  if (rowCount === null) return notTried(`${file} could not be read. ${results[0]?.message ?? ""}`);
  // Cells are left out, because only a whole judgement knows all the columns that must be masked.
  const own = results
    .filter(({ kind, type }) => kind === "rule" && type === rule.check)
    .map(({ samples, segments, ...result }) => result);
  return { file, action: decide(own, contract.actions).action, results: own };
}
