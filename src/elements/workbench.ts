import { TabloomElement } from "./element";

/**
 * The whole application.
 *
 * @tagname tabloom-workbench
 * @attr {string} store - The name of its database. By default "tabloom".
 * @attr {boolean} page - It fills the window, and keeps its place in the URL's fragment.
 */
export class TabloomWorkbench extends TabloomElement {
  /** @internal */
  protected async mount(root: ShadowRoot, signal: AbortSignal): Promise<void> {
    const loaded = await import("../ui/workbench/mount").catch(() => undefined);
    if (signal.aborted) return;
    root.textContent = loaded ? "" : "Tabloom could not be fetched. Check the connection, and reload.";
    const options = {
      storeName: this.getAttribute("store") ?? "tabloom",
      ownsUrl: this.hasAttribute("page"),
    };
    loaded?.mountWorkbench(root, options, signal);
  }
}
