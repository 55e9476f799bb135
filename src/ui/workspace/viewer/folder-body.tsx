import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { FileInput } from "../../../index";
import { Scroll, Tabs } from "../../kit/controls";
import { formatNumber, plural } from "../../kit/format";
import { FileList, FileRow } from "../file-list";

const MAX_UNREAD = 200;

/** A folder's files, those that could not be read, and how many were left out. */
export function FolderBody({
  folder,
  onOpen,
}: {
  folder: FileInput;
  onOpen(path: string): void;
}): JSX.Element {
  const { name, files, unread, leftOut } = folder;
  const names = ["Read", `Unread (${formatNumber(unread.length)})`];
  const [tab, setTab] = useState(names[0]);
  return (
    <>
      {leftOut > 0 && (
        <p class="hint">
          Left out as <code>.git</code>, or by a <code>.gitignore</code>:{" "}
          {plural(leftOut, "file or folder", "files and folders")}.
        </p>
      )}
      {unread.length > 0 && (
        <div class="bar">
          <Tabs names={names} current={tab} onPick={setTab} />
        </div>
      )}
      {tab === names[0] ? (
        <FileList label="The folder's files" items={files} pathOf={({ path }) => path}>
          {({ path, about }) => (
            <FileRow path={path.slice(name.length + 1)} about={about} onOpen={() => onOpen(path)} />
          )}
        </FileList>
      ) : (
        <Unread unread={unread} />
      )}
    </>
  );
}

function Unread({ unread }: Pick<FileInput, "unread">): JSX.Element {
  const [most, setMost] = useState(MAX_UNREAD);
  return (
    <Scroll>
      <dl class="unread">
        {unread.slice(0, most).map(({ path, reason }) => (
          <div key={path}>
            <dt>{path}</dt>
            <dd class="hint">{reason}</dd>
          </div>
        ))}
      </dl>
      {unread.length > most && (
        <button type="button" onClick={() => setMost(most + MAX_UNREAD)}>
          Show more ({formatNumber(unread.length - most)})
        </button>
      )}
    </Scroll>
  );
}
