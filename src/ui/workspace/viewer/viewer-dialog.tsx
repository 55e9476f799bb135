import { ArrowLeft } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Button, Dialog, Tabs } from "../../kit/controls";
import { addStyles } from "../../kit/shadow-root";
import css from "../../styles/viewer.css?inline";
import { type Shown, useViewer } from "../viewing";
import { FileBody } from "./file-body";
import { FolderBody } from "./folder-body";
import { lookUp } from "./look-up";
import { parsePlace } from "./place";

addStyles(css);

/** Any file or folder of a workspace, opened at a place. */
export function ViewerDialog({ shown }: { shown: Shown }): JSX.Element {
  const viewer = useViewer();
  const { workspace } = shown;
  const go = (place: string): void => viewer.open(workspace, place);
  const place = useMemo(() => parsePlace(shown.place, (path) => workspace.file(path) !== undefined), [shown]);
  const { folder, whole, parts, file } = useMemo(
    () => lookUp(workspace, place.path),
    [workspace, place.path],
  );
  const isFolder =
    folder !== undefined &&
    !file &&
    (place.path === folder.name || folder.files.some(({ path }) => path.startsWith(`${place.path}/`)));
  return (
    <Dialog
      class="viewer"
      title={isFolder ? folder.name : (whole?.path ?? place.path)}
      onClose={() => viewer.close()}
    >
      <div class="bar">
        {folder && !isFolder && (
          <Button kind="quiet" label="All files" icon={ArrowLeft} onClick={() => go(folder.name)} />
        )}
        <span class="meta">{isFolder ? folder.about : whole?.about}</span>
      </div>
      {folder && (
        // It stays in the page while one of its files is open, so that going back finds it as it was left.
        <div class="body" hidden={!isFolder}>
          <FolderBody key={folder.name} folder={folder} onOpen={go} />
        </div>
      )}
      {parts.size > 0 && (
        <div class="bar parts">
          <Tabs
            names={[...parts.keys()]}
            current={[...parts].find(([, path]) => path === file?.path)?.[0]}
            onPick={(name) => go(parts.get(name) ?? "")}
          />
        </div>
      )}
      {file && file !== whole && <p class="meta">{file.about}</p>}
      {file && (
        <FileBody key={file.path} file={file} place={place} onGo={(fragment) => go(file.path + fragment)} />
      )}
      {!file && !isFolder && (
        <p class="callout" data-tone="bad" role="alert">
          {folder?.unread.find(({ path }) => path === place.path)?.reason ?? "There is no such file."}
        </p>
      )}
    </Dialog>
  );
}
