import { mountWorkbench } from "../ui/mount";

/**
 * The whole application. `store` names its database. With `page` it fills the window and keeps its place
 * in the URL's fragment.
 */
export class TabloomWorkbench extends HTMLElement {
  #unmount?: () => void;

  connectedCallback(): void {
    const root = this.shadowRoot ?? this.attachShadow({ mode: "open" });
    const options = {
      storeName: this.getAttribute("store") ?? "tabloom",
      ownsUrl: this.hasAttribute("page"),
    };
    this.#unmount ??= mountWorkbench(root, options);
  }

  disconnectedCallback(): void {
    // An element that is only being moved is back by now.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#unmount?.();
      this.#unmount = undefined;
    });
  }
}
