import { useSignal } from "@preact/signals";
import { Menu, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type FileBox, takePaste, takingFiles } from "../attachments/dropping";
import { Toast } from "../content/toast";
import { IconButton } from "../kit/controls";
import { lazy } from "../kit/lazy";
import { RunView } from "../run-view/run-view";
import { SettingsDialog } from "../settings/forms/dialog";
import { WithViewer } from "../workspace/with-viewer";
import { Home } from "./home";
import { RecordsView } from "./records-view";
import { Sidebar } from "./sidebar";
import { takeFiles } from "./state/dropped";
import { RECORDS } from "./state/navigation";
import type { Workbench } from "./state/workbench";

const Editor = lazy(async () => (await import("../editor/editor")).Editor);
/** In less width than this, in pixels, the sidebar folds away. The editor needs more room beside it. */
const ROOM = 860;
const ROOM_FOR_EDITOR = 1700;

export function App({ workbench }: { workbench: Workbench }): JSX.Element {
  const menuOpen = useSignal(false);
  const { hash, openRun, graph } = workbench.navigation.screen.value;
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(innerWidth);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    menuOpen.value = false;
  }, [workbench.navigation.screen.value]);

  const take: FileBox = (picked) => workbench.attempt(() => takeFiles(workbench, picked));
  useLayoutEffect(() => {
    // While nothing has the focus, a paste goes to the page and not to the workbench.
    const left = new AbortController();
    if (workbench.options.ownsUrl)
      document.addEventListener("paste", (event) => takePaste(event, take), left);
    return () => left.abort();
  }, []);

  return (
    <div
      class="app"
      data-menu={menuOpen.value}
      data-folded={width < (graph ? ROOM_FOR_EDITOR : ROOM)}
      ref={frame}
      {...takingFiles(take)}
    >
      <Sidebar workbench={workbench} />
      <header class="topbar">
        <IconButton
          label="Runs and settings"
          icon={menuOpen.value ? X : Menu}
          onClick={() => {
            menuOpen.value = !menuOpen.value;
          }}
        />
        <span class="brand">Tabloom</span>
      </header>
      <WithViewer viewer={workbench.viewer}>
        <main>
          {openRun ? (
            <RunView key={openRun.id} openRun={openRun} />
          ) : graph ? (
            <Editor key={graph} workbench={workbench} opened={graph} />
          ) : hash === RECORDS ? (
            <RecordsView workbench={workbench} />
          ) : (
            <Home workbench={workbench} />
          )}
        </main>
      </WithViewer>
      <Toast frontend={workbench} />
      {workbench.settingsOpen.value && <SettingsDialog workbench={workbench} />}
    </div>
  );
}
