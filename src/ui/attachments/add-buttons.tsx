import { FolderPlus, Paperclip } from "lucide-preact";
import type { JSX } from "preact";
import { FileButton } from "../kit/controls";
import type { FileBox } from "./dropping";
import { pickedFiles, pickedFolder } from "./picked";

interface Props {
  onPicked: FileBox;
  /** The graph's input that the files are for. */
  port?: string;
  /** Shows only the icons. */
  compact?: boolean;
}

/** The buttons that pick files, or a folder. */
export function AddButtons({ onPicked, port, compact }: Props): JSX.Element {
  const purpose = port && `For the input ${port}`;
  return (
    <>
      <FileButton
        label="Add files"
        purpose={purpose}
        icon={Paperclip}
        compact={compact}
        multiple
        onFiles={(files) => onPicked(pickedFiles(files))}
      />
      <FileButton
        label="Add a folder"
        purpose={purpose}
        icon={FolderPlus}
        compact={compact}
        webkitdirectory
        onFiles={(files) => onPicked(pickedFolder(files))}
      />
    </>
  );
}
