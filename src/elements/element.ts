/** Node has no `HTMLElement`, and a page that is rendered on a server must still be able to import these classes. */
const Base = globalThis.HTMLElement ?? Object;

/** An element with a shadow root, which lives from when it is put in a page until it is taken out for good. */
export abstract class TabloomElement extends Base {
  #life?: AbortController;

  /** @internal The signal aborts when the element is removed, and not when it is only moved. */
  protected abstract mount(root: ShadowRoot, signal: AbortSignal): void;

  /** @internal A property that the page set before the element was defined is an own property, which would hide the setter. */
  protected adoptProperties(prototype: object): void {
    for (const [name, value] of Object.entries(this)) {
      if (!Object.hasOwn(prototype, name)) continue;
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  /** @internal */ connectedCallback(): void {
    if (this.#life) return;
    this.#life = new AbortController();
    this.mount(this.shadowRoot ?? this.attachShadow({ mode: "open" }), this.#life.signal);
  }

  /** @internal */
  disconnectedCallback(): void {
    // An element that is only being moved is back by now.
    setTimeout(() => {
      if (this.isConnected) return;
      this.#life?.abort();
      this.#life = undefined;
    });
  }
}
