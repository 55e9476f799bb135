import { computed, signal } from "@preact/signals";
import type { Run, RunSummary, SavedGraph, Store } from "../../../index";
import type { Session } from "../../state/session";

const SETTLE_MS = 150;

/** The stored runs and graphs, kept current with what any tab does. */
export class Library {
  readonly graphs = signal<SavedGraph[]>([]);
  readonly #stored = signal<RunSummary[]>([]);
  /** The runs of which the store lacks some or all. They would be lost on leaving the screen. */
  readonly #unsaved = signal<ReadonlyMap<string, { session: Session; since: number }>>(new Map());
  readonly runs = computed(() => {
    const runs = new Map(this.#stored.value.map((run) => [run.id, run]));
    for (const [id, { session, since }] of this.#unsaved.value)
      runs.set(id, summaryOf(session.run.value, since, runs.get(id)));
    return [...runs.values()].sort((a, b) => b.createdAt - a.createdAt);
  });
  /** The ids of those that other tabs are driving. */
  readonly elsewhere = signal<ReadonlySet<string>>(new Set());

  constructor(private readonly onDeleted: (id: string) => void) {}

  unsaved(id: string): Session | undefined {
    return this.#unsaved.value.get(id)?.session;
  }

  keepUnsaved(session: Session): void {
    const since = this.#unsaved.value.get(session.id)?.since ?? Date.now();
    this.#unsaved.value = new Map(this.#unsaved.value).set(session.id, { session, since });
  }

  forgetUnsaved(id: string): void {
    const rest = new Map(this.#unsaved.value);
    if (rest.delete(id)) this.#unsaved.value = rest;
  }

  follow(store: Store, signal: AbortSignal, onFault: (error: Error) => void): Promise<void> {
    let isDue = false;
    const [awaited, changed] = [new Set<string>(), new Set([""])];
    const readSoon = (): void => {
      if (!isDue) setTimeout(() => signal.aborted || read().catch(onFault), SETTLE_MS);
      isDue = true;
    };
    const read = async (): Promise<void> => {
      const hasNewGraph = changed.values().some((id) => !this.#stored.value.some((run) => run.id === id));
      changed.clear();
      isDue = false;
      const [runs, graphs] = await Promise.all([
        store.list(),
        hasNewGraph ? store.graphs.list() : this.graphs.value,
      ]);
      this.graphs.value = graphs;
      const running = runs.filter(({ status }) => status === "RUNNING").slice(0, 20);
      const driven = await Promise.all(running.map(({ id }) => store.isDrivenElsewhere(id)));
      const ids = new Set(runs.map(({ id }) => id));
      for (const { id } of this.#stored.value) if (!ids.has(id)) this.onDeleted(id);
      this.#stored.value = runs;
      this.elsewhere.value = new Set(running.filter((_, index) => driven[index]).map(({ id }) => id));
      // A tab that closes in mid-run writes nothing to say so.
      for (const id of this.elsewhere.value.difference(awaited)) {
        awaited.add(id);
        store.whenIdle(id, { signal }).then(() => awaited.delete(id) && readSoon(), Boolean);
      }
    };
    const unsubscribe = store.subscribe((id) => changed.add(id) && readSoon());
    signal.addEventListener("abort", unsubscribe);
    return read();
  }
}

function summaryOf(run: Run, since: number, stored?: RunSummary): RunSummary {
  const { id, status, steps, usage, origin, graph } = run;
  const title = String(graph ? graph.name || "Untitled graph" : run.agents[0]?.query).slice(0, 200);
  return { id, title, createdAt: since, updatedAt: since, origin, ...stored, status, steps, usage };
}

export const nameOf = ({ graph: { name } }: SavedGraph): string =>
  (typeof name === "string" && name) || "Untitled graph";

/** Each run, followed by its branches. */
export function underOrigins(runs: RunSummary[]): { run: RunSummary; depth: number }[] {
  const ids = new Set(runs.map(({ id }) => id));
  const branchesOf = Map.groupBy(runs, ({ origin }) =>
    origin && ids.has(origin.id) ? origin.id : undefined,
  );
  const below = (id: string | undefined, depth: number): ReturnType<typeof underOrigins> =>
    (branchesOf.get(id) ?? []).flatMap((run) => [{ run, depth }, ...below(run.id, depth + 1)]);
  return below(undefined, 0);
}
