// The files of a run, where its events and values mention them.
import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import type { FileInput, FileReference, Json, Run } from "../../index";
import { formatNumber } from "../kit/format";
import { FileChip } from "./file-chip";
import { useViewer } from "./viewing";

const MAX_CHIPS = 24;

/** The run whose events are being shown. */
export const ShownRun = createContext<Run | undefined>(undefined);

/** The files that a value is, if it is one of these or a list of them. */
export function referencesIn(value: Json, files: readonly { id?: string }[]): FileReference[] | undefined {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const isFile = (item: unknown): boolean => files.some(({ id }) => id === Object(item).$file);
  return items.length > 0 && items.every(isFile) ? (items as FileReference[]) : undefined;
}

/** A chip for each file. `name` is what to call one that the run has not read. */
export function RunFileChips({
  references,
  name = "",
}: {
  references: FileReference[];
  name?: string;
}): JSX.Element {
  const run = useContext(ShownRun);
  return (
    <>
      {references.slice(0, MAX_CHIPS).map((reference, index) => {
        const input = run?.inputFiles.find(({ id }) => id === reference.$file);
        return run && input ? (
          <ReadFileChip key={index} run={run} input={input} reference={reference} />
        ) : (
          <FileChip key={index} name={name} />
        );
      })}
      {references.length > MAX_CHIPS && <span class="meta">and {references.length - MAX_CHIPS} more</span>}
    </>
  );
}

function ReadFileChip({
  run,
  input,
  reference,
}: {
  run: Run;
  input: FileInput;
  reference: FileReference;
}): JSX.Element {
  const viewer = useViewer();
  const { path = input.name } = reference;
  const file = run.file(path);
  const { start = 1, end = file?.lines ?? start } = reference;
  const isRange = reference.start !== undefined || reference.end !== undefined;
  const about = isRange ? `lines ${formatNumber(start)} to ${formatNumber(end)}` : (file?.about ?? "folder");
  return (
    <FileChip
      name={path}
      input={path === input.name && !isRange ? input : { about }}
      onOpen={() => viewer.open(run, isRange ? `${path}#L${start}-L${end}` : path)}
    />
  );
}
