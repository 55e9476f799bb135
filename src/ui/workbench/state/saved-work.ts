import { computed, signal } from "@preact/signals";
import {
  openStore,
  type Run,
  type RunSummary,
  type SavedGraph,
  type Store,
  type TabloomError,
} from "../../../index";
import { titleOfRun } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";

/** A run that is being driven changes many times a second, so the lists are read again at most this often. */
const REFRESH_MS = 150;

interface Listener {
  onError(text: string): void;
  onRunDeleted(id: string): void;
}

/** The workbench's store, and the lists of its runs and graphs, kept current with what any tab does. */
export class SavedWork {
  /** Absent until it is open, and if it cannot be opened. */
  readonly store = signal<Store | undefined>(undefined);
  /** Resolves once the store is open and listed, or has failed to open. */
  readonly opened: Promise<void>;
  readonly graphs = signal<SavedGraph[]>([]);
  readonly #stored = signal<RunSummary[]>([]);
  /** The runs that the store lacks, wholly or in part. They are held here, or leaving their screen would lose them. */
  readonly #unsaved = signal<ReadonlyMap<string, { openRun: OpenRun; since: number }>>(new Map());
  /** All runs, stored or not, the newest first. */
  readonly runs = computed(() => {
    const runs = new Map(this.#stored.value.map((run) => [run.id, run]));
    for (const [id, { openRun, since }] of this.#unsaved.value)
      runs.set(id, summaryOf(openRun.run.value, since, runs.get(id)));
    return [...runs.values()].sort((a, b) => b.createdAt - a.createdAt);
  });
  /** The ids of the runs that other tabs are driving. */
  readonly elsewhere = signal<ReadonlySet<string>>(new Set());
  #whyNoStore?: string;

  constructor(
    storeName: string,
    private readonly closed: AbortSignal,
    private readonly listener: Listener,
  ) {
    this.opened = this.#open(storeName);
  }

  async loadRun(id: string): Promise<Run> {
    const run = await this.store.value?.load(id).catch((error: TabloomError) => {
      if (error.code !== "RUN_NOT_FOUND") throw error;
    });
    if (!run) throw new Error(this.#whyNoStore ?? "That run has been deleted.");
    return run;
  }

  async loadGraph(id: string): Promise<SavedGraph> {
    await this.opened;
    const saved = await this.store.value?.graphs.get(id);
    if (!saved) throw new Error(this.#whyNoStore ?? "That graph has been deleted.");
    return saved;
  }

  unsaved(id: string): OpenRun | undefined {
    return this.#unsaved.value.get(id)?.openRun;
  }

  keepUnsaved(openRun: OpenRun): void {
    const since = this.#unsaved.value.get(openRun.id)?.since ?? Date.now();
    this.#unsaved.value = new Map(this.#unsaved.value).set(openRun.id, { openRun, since });
  }

  forgetUnsaved(id: string): void {
    const rest = new Map(this.#unsaved.value);
    if (rest.delete(id)) this.#unsaved.value = rest;
  }

  async #open(storeName: string): Promise<void> {
    try {
      const store = await openStore(storeName);
      this.store.value = store;
      await this.#follow(store);
    } catch (error) {
      this.#whyNoStore = `${(error as Error).message} Runs last only until this tab closes, unless you export them.`;
      this.listener.onError(this.#whyNoStore);
    }
  }

  /** Reads the lists now, and again after each change to the store. */
  #follow(store: Store): Promise<void> {
    const { closed, listener } = this;
    const changed = new Set<string>();
    const awaited = new Set<string>();
    let isDue = false;
    const readSoon = (): void => {
      if (isDue) return;
      isDue = true;
      setTimeout(() => {
        // The store names what has changed by its id alone. One that no listed run has may be a graph's.
        const withGraphs = changed.values().some((id) => !this.#stored.value.some((run) => run.id === id));
        changed.clear();
        isDue = false;
        if (!closed.aborted) read(withGraphs).catch((error: Error) => listener.onError(error.message));
      }, REFRESH_MS);
    };
    const read = async (withGraphs: boolean): Promise<void> => {
      await this.#readLists(store, withGraphs);
      // A tab that closes in mid-run writes nothing to say so, but it does let go of the run's lock.
      for (const id of this.elsewhere.value.difference(awaited)) {
        awaited.add(id);
        store.whenIdle(id, { signal: closed }).then(
          () => {
            awaited.delete(id);
            readSoon();
          },
          () => {
            // The workbench has closed.
          },
        );
      }
    };
    const unsubscribe = store.subscribe((id) => {
      changed.add(id);
      readSoon();
    });
    closed.addEventListener("abort", unsubscribe);
    return read(true);
  }

  async #readLists(store: Store, withGraphs: boolean): Promise<void> {
    const [runs, graphs] = await Promise.all([
      store.list(),
      withGraphs ? store.graphs.list() : this.graphs.value,
    ]);
    this.graphs.value = graphs;
    const running = runs.filter(({ status }) => status === "RUNNING").slice(0, 20);
    const driven = await Promise.all(running.map(({ id }) => store.isDrivenElsewhere(id)));
    const ids = new Set(runs.map(({ id }) => id));
    for (const { id } of this.#stored.value) if (!ids.has(id)) this.listener.onRunDeleted(id);
    this.#stored.value = runs;
    this.elsewhere.value = new Set(running.filter((_, index) => driven[index]).map(({ id }) => id));
  }
}

function summaryOf(run: Run, since: number, stored?: RunSummary): RunSummary {
  const { id, status, steps, usage, origin } = run;
  return {
    id,
    title: titleOfRun(run),
    createdAt: since,
    updatedAt: since,
    origin,
    ...stored,
    status,
    steps,
    usage,
  };
}
