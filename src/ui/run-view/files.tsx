import { Download, FileDiff } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FileView } from "../../index";
import { Button, IconButton } from "../kit/controls";
import { download } from "../kit/download";
import type { OpenRun } from "../state/open-run";
import { FileList, FileRow } from "../workspace/file-list";

const TAGS = { added: "Written", edited: "Edited", deleted: "Deleted" };

/** The files that a run was given and has written, as they are at the timeline's step. Changed ones come first. */
export function Files({ openRun }: { openRun: OpenRun }): JSX.Element {
  const { frontend } = openRun;
  const view = openRun.view.value;
  const { changes } = view;
  // Listing a large folder takes a while, so it is not done again for every event.
  const given = view.events.filter(({ type }) => type === "user_query" || type === "file_read").length;
  const paths = useMemo(
    () => [...changes.keys(), ...view.paths.filter((path) => !changes.has(path))],
    [given, JSON.stringify([...changes.keys()])],
  );
  async function savePatch(): Promise<void> {
    const patch = await view.patch();
    if (patch) download(new Blob([patch]), "changes.patch");
    else frontend.notify("The files are as they were given, so there is no patch.");
  }
  if (paths.length === 0)
    return (
      <p class="scroll sheet hint">
        The run’s files appear here: those that it is given, and those that it writes.
      </p>
    );
  const actions = changes.size > 0 && (
    <Button label="Download changes as a patch" icon={FileDiff} onClick={() => frontend.attempt(savePatch)} />
  );
  return (
    <FileList label="Files" items={paths} pathOf={(path) => path} actions={actions}>
      {(path) => {
        const file = view.file(path);
        const change = changes.get(path);
        return (
          <>
            <FileRow
              path={path}
              about={file?.about}
              tag={change && TAGS[change]}
              onOpen={() => openRun.openFile(path)}
            />
            {file && <IconButton label={`Download ${path}`} icon={Download} onClick={() => save(file)} />}
          </>
        );
      }}
    </FileList>
  );
}

/** Downloads a file as it was given, once unpacked. One that was written, or made from another, is its text. */
function save({ path, kind, original = new Blob() }: FileView): void {
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/\.gz$/i, "");
  download(original, kind === "sheet" ? `${name}.csv` : name);
}
