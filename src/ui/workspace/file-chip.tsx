import { FileText, Folder } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import type { FileInput } from "../../index";

interface Props {
  name: string;
  /** Absent until it has been read. */
  input?: Pick<FileInput, "about"> & Partial<Pick<FileInput, "isFolder" | "unread">>;
  onOpen?(): void;
  /** What follows, such as a button. */
  children?: ComponentChildren;
}

/** A file or a folder: its name, and what was found in it. */
export function FileChip({ name, input, onOpen, children }: Props): JSX.Element {
  const Icon = input?.isFolder ? Folder : FileText;
  const label = (
    <>
      <Icon size={14} />
      <span class="title">{name}</span>
      {input && <span class="meta">{input.about}</span>}
    </>
  );
  return (
    <span class="chip file" part="file" data-tone={input?.unread?.length ? "asking" : undefined}>
      {onOpen ? (
        <button type="button" title={`${name}: ${input?.about}`} onClick={onOpen}>
          {label}
        </button>
      ) : (
        <span>{label}</span>
      )}
      {children}
    </span>
  );
}
