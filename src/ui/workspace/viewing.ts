import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { FileInput, Run } from "../../index";

/** The files that the viewer can go between: a run's, or those of an input that is in no run yet. */
export type Workspace = Pick<Run, "inputFiles" | "file">;

export interface Shown {
  workspace: Workspace;
  place: string;
}

/** Which file is on screen, if any. */
export class Viewer {
  readonly shown = signal<Shown | undefined>(undefined);

  /** Opens a file or a folder at a place, such as "src", "app.log#L120-L124" or "q3.pdf#page=4". */
  open(workspace: Workspace, place: string): void {
    this.shown.value = { workspace, place };
  }

  openInput(input: FileInput): void {
    const file = (path: string): ReturnType<Workspace["file"]> =>
      input.files.find((one) => one.path === path);
    this.open({ inputFiles: [input], file }, input.name);
  }

  close(): void {
    this.shown.value = undefined;
  }
}

export const ViewerContext = createContext(new Viewer());

export const useViewer = (): Viewer => useContext(ViewerContext);
