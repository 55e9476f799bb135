// Files that are dropped or pasted go to the box that is on screen, such as the task box or a run's composer.
import type { HTMLAttributes } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { type Picked, pickedIn } from "./picked";

/** Takes files that were dropped or pasted. */
export type FileBox = (picked: Picked[]) => unknown;

/** Has the files that are dropped or pasted anywhere on a frontend go to `box`, while the caller is on screen. */
export function useFileBox(frontend: { fileBox?: FileBox }, box: FileBox | undefined): void {
  useLayoutEffect(() => {
    if (!box) return;
    frontend.fileBox = box;
    return () => {
      if (frontend.fileBox === box) frontend.fileBox = undefined;
    };
  });
}

type Handlers = Required<Pick<HTMLAttributes<HTMLElement>, "onDragOver" | "onDrop" | "onPaste">>;

/** The handlers of an element that takes files. Those around it then leave the files alone. */
export function takingFiles(box: FileBox): Handlers {
  return {
    onDragOver: (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
    onDrop: (event) => hand(event, event.dataTransfer, box),
    onPaste: (event) => takePaste(event, box),
  };
}

export function takePaste(event: ClipboardEvent, box: FileBox): void {
  // Cells that are copied from a spreadsheet come with a picture of themselves, and it is their text that is meant.
  const types = event.clipboardData?.types ?? [];
  if (!(types.includes("text/plain") && types.includes("text/html"))) hand(event, event.clipboardData, box);
}

function hand(event: Event, transfer: DataTransfer | null, box: FileBox): void {
  const picked = event.defaultPrevented ? [] : pickedIn(transfer);
  if (picked.length === 0) return;
  event.preventDefault();
  box(picked);
}
