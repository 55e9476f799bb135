import { batch, computed, type Signal, signal } from "@preact/signals";
import { flatIds, type Graph, importGraph, isWellFormed, outlineGraph, type SavedGraph } from "../../index";
import { Attachments } from "../attachments/attachments";
import { cardsOf } from "../canvas/cards";
import { levelAt } from "../canvas/crumbs";
import { placed } from "../canvas/layout";
import type { OpenGraph } from "../workbench/state/navigation";
import type { Workbench } from "../workbench/state/workbench";
import { type Keys, withNodes } from "./edits";
import type { Typed } from "./typed";

const MAX_UNDO = 200;

const latest = new WeakMap<Workbench, GraphDocument>();

/** The graph in the editor: its past, the level and selection that are open, and its saving. */
export class GraphDocument {
  readonly graph;
  /** Text in the JSON view that is not a graph yet. It is saved too. */
  readonly typed;
  readonly lastRun;
  readonly path = signal<string[]>([]);
  readonly selection = signal<Keys>(new Set());
  readonly past = signal<Graph[]>([]);
  readonly future = signal<Graph[]>([]);
  readonly saving = signal<"" | "Saving…" | "Saved" | "Not saved">("");

  /** Goes up by one whenever the canvas should zoom to fit the whole graph. */
  readonly fits = signal(0);
  /** Text that is not a valid value yet, by form and then by field. It is kept while another node is selected. */
  readonly unfinished = new Map<string, Map<string, Typed>>();
  /** The files for its next run. They are not saved with the graph. */
  readonly attachments = new Attachments();

  readonly isDrawable = computed(() => isWellFormed(this.graph.value));
  readonly outline = computed(() => outlineGraph(this.graph.value, this.workbench.flows.offer.value));
  readonly level = computed(() => placed(levelAt(this.graph.value, this.path.value) ?? this.graph.value));
  readonly cards = computed(() =>
    cardsOf(
      this.level.value,
      this.path.value.length > 0
        ? outlineGraph(this.level.value, { nodeTypes: this.workbench.flows.nodeTypes.value })
        : this.outline.value,
    ),
  );
  readonly prefix = computed(() => flatIds.prefixOf(this.path.value));

  #place: Pick<OpenGraph, "id" | "revision">;
  #lastChange?: string;
  #saved: Promise<void> = Promise.resolve();
  #isDue = false;

  /** Gives the last document again if it is this graph, so that a look at its run loses neither Undo nor unsaved changes. */
  static open(workbench: Workbench, opened: OpenGraph): GraphDocument {
    const kept = latest.get(workbench);
    const isCurrent =
      kept &&
      opened.id &&
      kept.#place.id === opened.id &&
      (kept.#place.revision ?? 0) >= (opened.revision ?? 0);
    const doc = isCurrent ? kept : new GraphDocument(workbench, opened);
    doc.opened = opened;
    latest.set(workbench, doc);
    return doc;
  }

  private constructor(
    readonly workbench: Workbench,
    private opened: OpenGraph,
  ) {
    const { graph, typed, lastRun, ...place } = opened;
    this.graph = signal(graph as Graph);
    this.typed = signal(typed);
    this.lastRun = signal(lastRun);
    this.#place = place;
    if (place.id) this.saving.value = "Saved";
  }

  /** Changes the open level. Changes in a row under one `name`, as in typing, are undone together. */
  change(edit: (level: Graph) => Graph, name?: string): void {
    const put = (graph: Graph, [id, ...rest]: string[]): Graph =>
      id === undefined
        ? edit(this.level.value)
        : withNodes(graph, (node) => node.id === id && { subgraph: put(node.subgraph as Graph, rest) });
    this.replace(put(this.graph.value, this.path.value), name);
  }

  /** A change that moves the nodes. */
  rearrange(edit: (level: Graph) => Graph): void {
    this.change(edit);
    this.fits.value++;
  }

  replace(graph: Graph, name?: string): void {
    batch(() => {
      if (!name || name !== this.#lastChange)
        this.past.value = [...this.past.value.slice(-MAX_UNDO), this.graph.value];
      this.future.value = [];
      this.#show(graph);
    });
    this.#lastChange = name;
    this.save();
  }

  /** Takes the JSON view's text. */
  type(text: string): void {
    try {
      this.replace(importGraph(text), "json");
    } catch {
      this.typed.value = text;
      this.save();
    }
  }

  undo(): void {
    this.#travel(this.past, this.future);
  }

  redo(): void {
    this.#travel(this.future, this.past);
  }

  /** Shows the last graph of one stack, and puts the current one on the other. */
  #travel(from: Signal<Graph[]>, to: Signal<Graph[]>): void {
    const graph = from.value.at(-1);
    if (!graph || this.typed.value !== undefined) return;
    batch(() => {
      from.value = from.value.slice(0, -1);
      to.value = [...to.value, this.graph.value];
      this.#show(graph);
    });
    this.#lastChange = undefined;
    this.save();
  }

  select(...keys: string[]): void {
    this.selection.value = new Set(keys);
  }

  open(path: string[]): void {
    batch(() => {
      this.path.value = path;
      this.select();
    });
  }

  /** Saves now, or as soon as the save that is under way has ended. */
  save(): Promise<void> {
    if (this.#isDue) return this.#saved;
    this.#isDue = true;
    this.saving.value = "Saving…";
    this.#saved = this.#saved.then(() => this.workbench.attempt(() => this.#write()));
    return this.#saved;
  }

  /** Follows what other tabs save, while this one has nothing unsaved. Gives the way to stop. */
  watch(): (() => void) | undefined {
    const { store } = this.workbench;
    return store?.subscribe(async (id) => {
      const saved = id === this.#place.id && (await store.graphs.get(id).catch(() => undefined));
      if (!saved || this.saving.value !== "Saved" || saved.revision <= (this.#place.revision ?? 0)) return;
      batch(() => {
        this.past.value = [...this.past.value, this.graph.value];
        this.future.value = [];
        this.#show(saved.graph as Graph);
        this.typed.value = saved.typed;
        this.lastRun.value = saved.lastRun;
        this.#place = placeOf(saved);
      });
    });
  }

  #show(graph: Graph): void {
    this.graph.value = graph;
    this.typed.value = undefined;
    if (!this.isDrawable.value || !levelAt(graph, this.path.value)) this.open([]);
  }

  async #write(): Promise<void> {
    const { workbench } = this;
    const { id } = this.#place;
    this.#isDue = false;
    try {
      if (!workbench.store) throw new Error("This page has no storage. Download the graph to keep it.");
      const fields = { graph: this.graph.value, typed: this.typed.value, lastRun: this.lastRun.value };
      const saved = await workbench.store.graphs.save({ ...this.#place, ...fields });
      this.#place = placeOf(saved);
      if (!this.#isDue) this.saving.value = "Saved";
      if (saved.id !== id) workbench.navigation.noteSaved(this.opened, saved.id);
      if (id && saved.id !== id)
        workbench.notify("Another tab changed this graph at the same time, so yours was saved as a copy.");
    } catch (error) {
      this.saving.value = "Not saved";
      throw error;
    }
  }
}

const placeOf = ({ id, revision }: SavedGraph): Pick<SavedGraph, "id" | "revision"> => ({ id, revision });
