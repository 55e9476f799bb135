import type { NodeTypeSource } from "../index";
import type { Workbench } from "../ui/workbench/state/workbench";
import { TabloomElement } from "./element";

/**
 * The whole application.
 *
 * @tagname tabloom-workbench
 * @attr {string} store - The name of its database. By default "tabloom".
 * @attr {boolean} page - It fills the window, and keeps its place in the URL's fragment.
 */
export class TabloomWorkbench extends TabloomElement {
  #nodeTypes: readonly NodeTypeSource[] = [];
  #workbench?: Workbench;

  constructor() {
    super();
    this.adoptProperties(TabloomWorkbench.prototype);
  }

  /** Node types of your own, which its editor offers and its runs may use. */
  get nodeTypes(): readonly NodeTypeSource[] {
    return this.#nodeTypes;
  }
  set nodeTypes(nodeTypes: readonly NodeTypeSource[]) {
    this.#nodeTypes = nodeTypes;
    if (this.#workbench) this.#workbench.flows.nodeTypes.value = nodeTypes;
  }

  /** @internal */
  protected async mount(root: ShadowRoot, signal: AbortSignal): Promise<void> {
    const loaded = await import("../ui/workbench/mount").catch(() => undefined);
    if (signal.aborted) return;
    root.textContent = loaded ? "" : "Tabloom could not be fetched. Check the connection, and reload.";
    const options = {
      storeName: this.getAttribute("store") ?? "tabloom",
      ownsUrl: this.hasAttribute("page"),
    };
    this.#workbench = loaded?.mountWorkbench(root, options, signal);
    this.nodeTypes = this.#nodeTypes;
  }
}
