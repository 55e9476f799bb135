import { renderInShadow } from "../kit/shadow-root";
import { finishLogin } from "../settings/openrouter";
import { App } from "./app";
import { followUrl } from "./state/routes";
import { Workbench, type WorkbenchOptions } from "./state/workbench";

/** Shows the application in a shadow root, until the signal aborts. */
export function mountWorkbench(root: ShadowRoot, options: WorkbenchOptions, signal: AbortSignal): Workbench {
  const workbench = new Workbench(options);
  if (options.ownsUrl) {
    finishLogin();
    followUrl(workbench, signal);
  }
  renderInShadow(<App workbench={workbench} />, root);
  signal.addEventListener("abort", () => {
    renderInShadow(null, root);
    workbench.close();
  });
  return workbench;
}
