import { useSignal, useSignalEffect } from "@preact/signals";
import { Menu, X } from "lucide-preact";
import type { JSX } from "preact";
import { IconButton } from "./controls";
import { Home } from "./home";
import { RecordsView } from "./records-view";
import { RunView } from "./run-view";
import { SettingsDialog } from "./settings-dialog";
import { Sidebar } from "./sidebar";
import type { Workbench } from "./workbench";

export function App({ bench }: { bench: Workbench }): JSX.Element {
  const menuOpen = useSignal(false);
  const session = bench.session.value;
  const closeMenu = (): void => {
    menuOpen.value = false;
  };
  useSignalEffect(() => void (bench.session.value && closeMenu()));

  function drop(event: DragEvent): void {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    const [first] = files;
    if (first?.name.endsWith(".zip") && files.length === 1)
      return void bench.attempt(() => bench.import(first));
    const wasOnRun = bench.session.value !== undefined;
    bench.goHome();
    if (wasOnRun)
      bench.notice.value = {
        text: "A run keeps the inputs that it began with, so the file went to a new task.",
      };
    bench.draft.attach(files);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: dropping is a shortcut for the file buttons.
    <div class="app" data-menu={menuOpen.value} onDragOver={(event) => event.preventDefault()} onDrop={drop}>
      <Sidebar bench={bench} onNavigate={closeMenu} />
      <div class="topbar">
        <IconButton
          label="Runs and settings"
          icon={menuOpen.value ? X : Menu}
          onClick={() => {
            menuOpen.value = !menuOpen.value;
          }}
        />
        <span class="brand">Tabloom</span>
      </div>
      <main>
        {session ? (
          <RunView key={session.id} session={session} />
        ) : bench.recordsOpen.value ? (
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

function Toast({ bench: { notice } }: { bench: Workbench }): JSX.Element | null {
  if (!notice.value) return null;
  const { text, undo } = notice.value;
  const dismiss = (): void => {
    notice.value = undefined;
  };
  return (
    <div class="toast" role="alert">
      <span>{text}</span>
      {undo && (
        <button
          type="button"
          onClick={() => {
            dismiss();
            undo();
          }}
        >
          Undo
        </button>
      )}
      <IconButton label="Dismiss" icon={X} onClick={dismiss} />
    </div>
  );
}
