import { batch, computed, effect, signal } from "@preact/signals";
import type { SavedGraph } from "../../../index";
import type { OpenRun } from "../../state/open-run";

export const HOME = "#/";
export const RECORDS = "#/records";
export const NEW_GRAPH = "#/graph/new";
/** Browsers limit how often a page may change its URL, so a run's selection is written there only once it rests. */
const SELECTION_DELAY_MS = 150;

/** A graph for the editor. One that has not been saved has no id. */
export type OpenGraph = Partial<Omit<SavedGraph, "graph">> & { graph: object };

/** What the workbench shows: a run, the editor on a graph, or else the page that `hash` names. */
export interface Screen {
  /** The URL's fragment for it, without a query. */
  hash: string;
  openRun?: OpenRun;
  graph?: OpenGraph;
}

export const pathOf = (hash: string): string => hash.split("?")[0] || HOME;

/** Which screen is shown. Where the workbench owns the page's URL, this writes it, and routes.ts reads it. */
export class Navigation {
  readonly screen = signal<Screen>({ hash: HOME });
  readonly openRun = computed(() => this.screen.value.openRun);

  constructor(
    private readonly ownsUrl: boolean,
    private readonly onLeave: () => void,
    closed: AbortSignal,
  ) {
    if (!ownsUrl) return;
    const stop = effect(() => {
      if (this.openRun.value?.selection.query.value === undefined) return;
      const timer = setTimeout(() => this.#writeSelection(), SELECTION_DELAY_MS);
      return () => clearTimeout(timer);
    });
    closed.addEventListener("abort", stop);
  }

  go(screen: Screen, how: "pushState" | "replaceState" = "pushState"): void {
    if (this.ownsUrl) {
      // Back should lead to the very place that is being left.
      this.#writeSelection();
      if (pathOf(location.hash) !== screen.hash) history[how](null, "", screen.hash);
    }
    batch(() => {
      this.screen.value = screen;
      this.onLeave();
    });
  }

  goHome(): void {
    this.go({ hash: HOME });
  }

  showRecords(): void {
    this.go({ hash: RECORDS });
  }

  /** Opens the editor, by default on a new graph. */
  edit(graph: OpenGraph = { graph: { format_version: 1, nodes: [], edges: [] } }): void {
    this.go({ hash: graph.id ? `#/graph/${graph.id}` : NEW_GRAPH, graph });
  }

  /** Puts an open graph's new id in the URL. It gets one when it is first saved, or saved as a copy. */
  noteSaved(opened: OpenGraph, id: string): void {
    if (this.screen.value.graph === opened) this.go({ hash: `#/graph/${id}`, graph: opened }, "replaceState");
  }

  #writeSelection(): void {
    const { hash, openRun } = this.screen.peek();
    const query = openRun?.selection.query.peek();
    if (openRun && pathOf(location.hash) === hash)
      history.replaceState(null, "", query ? `${hash}?${query}` : hash);
  }
}
