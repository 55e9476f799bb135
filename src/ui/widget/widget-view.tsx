import { Plus } from "lucide-preact";
import type { JSX } from "preact";
import { takingFiles } from "../attachments/dropping";
import { Toast } from "../content/toast";
import { IconButton } from "../kit/controls";
import { lazy } from "../kit/lazy";
import { renderInShadow } from "../kit/shadow-root";
import { WithViewer } from "../workspace/with-viewer";
import { keepFocus } from "./focus";
import { StartForm } from "./start-form";
import type { Widget } from "./widget";

const RunView = lazy(async () => (await import("../run-view/run-view")).RunView);
const KeyForm = lazy(async () => (await import("./key-form")).KeyForm);

/** Shows a widget in its element's shadow root, until the signal aborts. */
export function mountWidget(root: ShadowRoot, widget: Widget, signal: AbortSignal): void {
  widget.enterPage();
  renderInShadow(<WidgetView widget={widget} />, root);
  keepFocus(root, signal);
  signal.addEventListener("abort", () => {
    renderInShadow(null, root);
    widget.leavePage();
  });
}

function WidgetView({ widget }: { widget: Widget }): JSX.Element {
  const openRun = widget.openRun.value;
  const source = widget.loader.source.value;
  const fault = widget.loader.fault.value;
  const asksForKey = widget.settingsOpen.value;
  const dropping = takingFiles((picked) =>
    widget.fileBox ? widget.fileBox(picked) : widget.notify("Files cannot be added here."),
  );
  return (
    <div class="widget" tabIndex={-1} {...dropping}>
      <WithViewer viewer={widget.viewer}>
        <div inert={asksForKey}>
          {openRun ? (
            <RunView key={openRun.id} openRun={openRun}>
              <IconButton label="Start afresh" icon={Plus} onClick={() => widget.startAfresh()} />
            </RunView>
          ) : source ? (
            <StartForm key={source} widget={widget} graph={source.graph} />
          ) : (
            <p class="stage blank" role={fault ? "alert" : undefined}>
              {fault?.message ?? "Loading…"}
            </p>
          )}
        </div>
      </WithViewer>
      {asksForKey && (
        <div class="cover">
          <KeyForm widget={widget} />
        </div>
      )}
      <Toast frontend={widget} />
    </div>
  );
}
