import { basename, resolve, sep } from "node:path";
import { draftContract, type Sample } from "../../shared/authoring/draft/draft.ts";
import { toJsonContract, toYaml } from "../../shared/authoring/write.ts";
import { isNonData } from "../../shared/formats/detect.ts";
import type { Contract } from "../../shared/model/contract.ts";
import { datasetOfKey } from "../../shared/object-keys/dataset-and-date.ts";
import { isFolder, withPath } from "../../shared/offline/check-file.ts";
import { deliveriesIn } from "../../shared/offline/check-folder.ts";
import { describeLocation, type Location } from "../../shared/offline/location.ts";
import { counted } from "../../shared/util/numbers.ts";
import { EXIT, UsageError } from "../errors.ts";
import { type ContractOptions, loadContractOption } from "../input/contract.ts";
import { locate } from "../input/paths.ts";
import { print, printableLines, printJson, showProgress } from "../output/terminal.ts";

/** Stands for the folder in its files' keys, so that the partitions above it give no columns. */
const FOLDER_KEY = "data/";

interface InitOptions extends ContractOptions {
  dataset?: string;
  json?: boolean;
}

export async function run(addresses: string[], options: InitOptions): Promise<number> {
  const locations = await Promise.all(addresses.map(locate));
  const base = await loadContractOption(options);
  const deliveries = (await Promise.all(locations.map((location) => samplesAt(location, base)))).flat();
  const [first] = deliveries;
  if (!first) throw new UsageError(`${addresses.join(", ")}: holds no data file`);
  const contract = {
    dataset: options.dataset ?? base?.dataset ?? guessDatasetName(first.address),
    ...(await draftContract(withProgress(deliveries), base?.format)),
  };
  const comment = [
    `Drafted from ${counted(deliveries.length, "file")}. A file that breaks any line below is held,`,
    "so remove what was only chance, and add what else you know.",
  ];
  if (options.json) printJson(toJsonContract(contract));
  else print(printableLines(toYaml(contract, comment)));
  return EXIT.ok;
}

/**
 * A folder's part files are one delivery; otherwise each data file is one. Subfolders may hold other datasets, so they
 * count only if the folder has no data of its own.
 */
async function samplesAt(location: Location, base?: Contract): Promise<Sample[]> {
  const address = describeLocation(location);
  if (!(await isFolder(location))) {
    return [{ address, withFiles: (work) => withPath(location, (path) => work([{ path, name: basename(address) }])) }];
  }
  const { folder, deliveries } = await deliveriesIn(location, FOLDER_KEY, base ? [{ ...base, match: ["**"] }] : []);
  const data = deliveries.filter(({ key }) => !isNonData(key));
  const own = data.filter(({ key }) => !key.includes("/", FOLDER_KEY.length));
  const nearest = own.length > 0 ? own : data;
  const parts = nearest.filter(({ job }) => job);
  return (parts.length > 0 ? parts : nearest).map(({ key, objects }) => ({
    address: describeLocation(folder.locate(objects[0]?.key ?? key)),
    withFiles: (work) => folder.withFiles(objects, work),
  }));
}

function withProgress(samples: Sample[]): Sample[] {
  let readings = 0;
  return samples.map(({ address, withFiles }) => ({
    address,
    withFiles(work) {
      showProgress(readings++, 2 * samples.length);
      return withFiles(work);
    },
  }));
}

/** Names a dataset after the file, or after its folder if the file's name is only a date. */
const guessDatasetName = (address: string): string => basename(datasetOfKey(resolve(address).replaceAll(sep, "/")));
