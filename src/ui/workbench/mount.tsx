import { draw } from "../kit/draw";
import { App } from "./app";
import { Workbench, type WorkbenchOptions } from "./state/workbench";

/** Shows the application in a shadow root, until the signal aborts. */
export function mountWorkbench(root: ShadowRoot, options: WorkbenchOptions, signal: AbortSignal): void {
  const bench = new Workbench(options);
  draw(<App bench={bench} />, root);
  signal.addEventListener("abort", () => {
    draw(null, root);
    bench.close();
  });
}
