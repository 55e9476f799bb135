import type { ComponentChildren, JSX } from "preact";
import { lazy } from "../kit/lazy";
import { type Viewer, ViewerContext } from "./viewing";

const ViewerDialog = lazy(async () => (await import("./viewer/viewer-dialog")).ViewerDialog);

/** Lets the views inside it open files, and shows the open one above them. */
export function WithViewer({
  viewer,
  children,
}: {
  viewer: Viewer;
  children: ComponentChildren;
}): JSX.Element {
  const shown = viewer.shown.value;
  return (
    <ViewerContext.Provider value={viewer}>
      {children}
      {shown && (
        <div class="viewing">
          <ViewerDialog shown={shown} />
        </div>
      )}
    </ViewerContext.Provider>
  );
}
