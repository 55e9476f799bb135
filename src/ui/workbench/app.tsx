import { useSignal } from "@preact/signals";
import { Menu, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { importGraph, isWellFormed } from "../../index";
import { Toast } from "../content/toast";
import { IconButton } from "../kit/controls";
import { lazy } from "../kit/lazy";
import { RunView } from "../run-view/run-view";
import { SettingsDialog } from "../settings/forms/dialog";
import { Home } from "./home";
import { RecordsView } from "./records-view";
import { Sidebar } from "./sidebar";
import { RECORDS } from "./state/navigation";
import type { Workbench } from "./state/workbench";

const Editor = lazy(async () => (await import("../editor/editor")).Editor);
/** In less width than this, in pixels, the sidebar folds away. The editor needs more room beside it. */
const ROOM = 860;
const ROOM_FOR_EDITOR = 1700;
const MAX_SNIFFED_BYTES = 2 ** 22;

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

  async function drop(event: DragEvent): Promise<void> {
    const files = [...(event.dataTransfer?.files ?? [])];
    const [first] = files;
    if (!first) return;
    event.preventDefault();
    const isJson = /\.json$/i.test(first.name);
    if (files.length === 1 && (/\.zip$/i.test(first.name) || (isJson && (graph || (await isGraph(first))))))
      return workbench.attempt(() => workbench.import(first));
    if (graph) workbench.notify("The file is in the task box, and so an input of this graph's runs.");
    else workbench.navigation.goHome();
    if (openRun)
      workbench.notify("A run keeps the inputs that it began with, so the file went to a new task.");
    workbench.draft.attach(files);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: dropping is a shortcut for the file buttons.
    <div
      class="app"
      data-menu={menuOpen.value}
      data-folded={width < (graph ? ROOM_FOR_EDITOR : ROOM)}
      ref={frame}
      onDragOver={(event) => event.preventDefault()}
      onDrop={drop}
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
      <Toast frontend={workbench} />
      {workbench.settingsOpen.value && <SettingsDialog workbench={workbench} />}
    </div>
  );
}

/** Whether a dropped JSON file is a graph to open. Any other becomes an input of the task. */
async function isGraph(file: File): Promise<boolean> {
  const text = file.size < MAX_SNIFFED_BYTES ? await file.text() : "";
  try {
    return isWellFormed(importGraph(text));
  } catch {
    // A broken file that looks like a graph is opened too, so that the person is told where it is broken.
    return text.includes('"nodes"') && text.includes('"sourceHandle"');
  }
}
