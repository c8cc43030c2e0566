import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OnProgress } from "../../shared/api/client.ts";
import type { Cell } from "../../shared/model/profile.ts";
import { counted } from "../../shared/util/numbers.ts";
import { toCsv } from "../lib/csv.ts";
import { saveCsv } from "../lib/download.ts";
import { explain } from "../lib/errors.ts";
import { sentenceCase } from "../lib/format.ts";
import { useParam } from "../lib/route.ts";
import type { Parent } from "./layout.tsx";

// Each of these keeps its value in the address, under `param`.
interface ParamProps {
  param: string;
  label: string;
}

// The slash key jumps to a view's first search box.
addEventListener("keydown", (event) => {
  if (event.key !== "/" || document.activeElement?.matches("input, textarea, select")) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("input[type=search]")?.focus();
});

export function Search({ param, label }: ParamProps): VNode {
  const [value, setValue] = useParam(param);
  return (
    <input
      type="search"
      aria-label={`Filter by ${label.toLowerCase()}`}
      placeholder={label}
      value={value}
      onInput={(event) => setValue(event.currentTarget.value)}
    />
  );
}

interface ChoiceProps extends ParamProps {
  options: readonly string[];
  textOf?(option: string): string;
}

export function Choice({ param, label, options, textOf = sentenceCase }: ChoiceProps): VNode {
  const [value, setValue] = useParam(param);
  return (
    <select aria-label={label} value={value} onChange={(event) => setValue(event.currentTarget.value)}>
      <option value="">Any {label.toLowerCase()}</option>
      {options.map((option) => (
        <option key={option} value={option}>
          {textOf(option)}
        </option>
      ))}
    </select>
  );
}

export function DayInput({ param, label }: ParamProps): VNode {
  const [value, setValue] = useParam(param);
  return (
    <label class="inline muted">
      {label}
      <input type="date" max="9999-12-31" value={value} onChange={(event) => setValue(event.currentTarget.value)} />
    </label>
  );
}

/** `options` are pairs of value and label; the empty value is the default. */
export function Segments({ param, label, options }: ParamProps & { options: [string, string][] }): VNode {
  const [value, setValue] = useParam(param);
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => setValue(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

interface DownloadProps extends Parent {
  name: string;
  load(onProgress: OnProgress): Promise<BlobPart[]>;
  disabled?: boolean;
}

/** Saves a CSV file once all of it has arrived, or says why it could not. */
export function Download({ name, load, disabled, children }: DownloadProps): VNode {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  const [rows, setRows] = useState(0);
  async function save(): Promise<void> {
    setBusy(true);
    setProblem("");
    try {
      saveCsv(name, await load(setRows));
    } catch (error) {
      setProblem(`Nothing was saved. ${explain(error as Error)}`);
    }
    setBusy(false);
    setRows(0);
  }
  return (
    <>
      <button type="button" disabled={disabled || busy} aria-busy={busy} onClick={save}>
        {rows > 0 ? `${counted(rows, "row")} so far…` : children}
      </button>
      {problem && (
        <p class="notice bad" role="alert">
          {problem}
        </p>
      )}
    </>
  );
}

/** The rows, or how to load all of them where the page holds only some. */
export type Exported<Row> = Row[] | ((onProgress: OnProgress) => Promise<Row[]>);

interface ExportProps<Field extends string> {
  name: string;
  fields: readonly Field[];
  rows: Exported<Partial<Record<NoInfer<Field>, Cell>>>;
}

export function ExportCsv<Field extends string>({ name, fields, rows }: ExportProps<Field>): VNode {
  const load = async (onProgress: OnProgress): Promise<BlobPart[]> => [
    toCsv(fields, Array.isArray(rows) ? rows : await rows(onProgress)),
  ];
  return (
    <Download name={`weir-${name}`} load={load} disabled={Array.isArray(rows) && rows.length === 0}>
      Export CSV
    </Download>
  );
}
