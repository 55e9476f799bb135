import { effect } from "@preact/signals";
import type { Workbench } from "./workbench";

export const RECORDS = "#/records";
export const NEW_GRAPH = "#/graph/new";
/** Browsers allow only so many changes of the URL a second, so it follows a run's step and selection late. */
const DELAY_MS = 150;

const pathOf = (hash: string): string => hash.split("?")[0] || "#/";

/** Keeps the URL's fragment and the screen in step, so that back, forward and reload keep a person's place. */
export class Address {
  constructor(
    private readonly bench: Workbench,
    signal: AbortSignal,
  ) {
    const stop = effect(() => {
      const timer =
        bench.session.value?.place.value === undefined
          ? undefined
          : setTimeout(() => this.#notePlace(), DELAY_MS);
      return () => clearTimeout(timer);
    });
    signal.addEventListener("abort", stop);
    addEventListener("popstate", () => this.follow(), { signal });
  }

  /** Call it before the screen changes. */
  leaveFor(hash: string, how: "pushState" | "replaceState"): void {
    this.#notePlace();
    if (pathOf(location.hash) !== hash) history[how](null, "", hash);
  }

  follow(): Promise<void> {
    const { bench } = this;
    const { hash } = location;
    const [, kind, id = ""] = pathOf(hash).split("/");
    const read = async (): Promise<() => void> => {
      await bench.opened;
      if (kind === "run") {
        const run = await bench.load(id);
        return () => bench.show(run).goTo(new URLSearchParams(hash.split("?")[1]));
      }
      if (hash === NEW_GRAPH) return () => bench.edit();
      if (kind === "edit") {
        const screen = await bench.editorOf(await bench.load(id));
        return () => bench.go(screen, "replaceState");
      }
      if (kind === "link") {
        const graph = (await import("../../sharing/link")).graphIn(hash);
        return () => bench.go({ hash, graph: { graph } });
      }
      const saved = kind === "graph" && (await bench.loadGraph(id));
      return () => (saved ? bench.edit(saved) : bench.go({ hash: pathOf(hash) }));
    };
    return bench.attempt(async () => {
      const show = await read();
      if (location.hash === hash && (kind || bench.screen.value.hash !== "#/")) show();
    });
  }

  #notePlace(): void {
    const { hash, session } = this.bench.screen.peek();
    const query = session?.place.peek();
    if (session && pathOf(location.hash) === hash)
      history.replaceState(null, "", query ? `${hash}?${query}` : hash);
  }
}
