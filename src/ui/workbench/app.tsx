import { useSignal } from "@preact/signals";
import { Menu, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { importGraph, isWellFormed } from "../../index";
import { IconButton } from "../kit/controls";
import { lazy } from "../kit/lazy";
import { RunView } from "../run-view/run-view";
import { SettingsDialog } from "../settings/dialog";
import { Home } from "./home";
import { RecordsView } from "./records-view";
import { Sidebar } from "./sidebar";
import type { Workbench } from "./state/workbench";
import { Toast } from "./toast";

const Editor = lazy(async () => (await import("../editor/editor")).Editor);
/** In less width than this, the sidebar folds away. */
const [ROOM, ROOM_FOR_EDITOR] = [860, 1700];
const MAX_SNIFFED_BYTES = 2 ** 22;

export function App({ bench }: { bench: Workbench }): JSX.Element {
  const menuOpen = useSignal(false);
  const { session, graph } = bench.screen.value;
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(innerWidth);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    menuOpen.value = false;
  }, [bench.screen.value]);

  async function drop(event: DragEvent): Promise<void> {
    const files = [...(event.dataTransfer?.files ?? [])];
    const [first] = files;
    if (!first) return;
    event.preventDefault();
    const isJson = /\.json$/i.test(first.name);
    if (files.length === 1 && (/\.zip$/i.test(first.name) || (isJson && (graph || (await isGraph(first))))))
      return bench.attempt(() => bench.import(first));
    if (graph)
      bench.notice.value = { text: "The file is in the task box, and so an input of this graph's runs." };
    else bench.goHome();
    if (session)
      bench.notice.value = {
        text: "A run keeps the inputs that it began with, so the file went to a new task.",
      };
    bench.draft.attach(files);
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
      <Sidebar bench={bench} />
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
        {session ? (
          <RunView key={session.id} session={session} />
        ) : graph ? (
          <Editor key={graph} bench={bench} opened={graph} />
        ) : bench.showsRecords.value ? (
          <RecordsView bench={bench} />
        ) : (
          <Home bench={bench} />
        )}
      </main>
      <Toast bench={bench} />
      {bench.settingsOpen.value && <SettingsDialog bench={bench} />}
    </div>
  );
}

/** Any other JSON file is one to ask about. */
async function isGraph(file: File): Promise<boolean> {
  const text = file.size < MAX_SNIFFED_BYTES ? await file.text() : "";
  try {
    return isWellFormed(importGraph(text));
  } catch {
    // One that is broken gets the message about where.
    return text.includes('"nodes"') && text.includes('"sourceHandle"');
  }
}
