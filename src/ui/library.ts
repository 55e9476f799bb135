import { signal } from "@preact/signals";
import type { RunSummary, SavedGraph, Store } from "../index";

const SETTLE_MS = 150;

/** The stored runs and graphs, kept current with what any tab does. */
export class Library {
  readonly graphs = signal<SavedGraph[]>([]);
  readonly runs = signal<RunSummary[]>([]);
  /** The ids of those that other tabs are driving. */
  readonly elsewhere = signal<ReadonlySet<string>>(new Set());

  constructor(private readonly onDeleted: (id: string) => void) {}

  follow(store: Store, signal: AbortSignal): Promise<void> {
    let isDue = false;
    const [awaited, changed] = [new Set<string>(), new Set([""])];
    const readSoon = (): void => {
      // A store that fails is reported by whatever writes to it.
      if (!isDue) setTimeout(() => read().catch(Boolean), SETTLE_MS);
      isDue = true;
    };
    const read = async (): Promise<void> => {
      const hasNewGraph = changed.values().some((id) => !this.runs.value.some((run) => run.id === id));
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
      for (const { id } of this.runs.value) if (!ids.has(id)) this.onDeleted(id);
      this.runs.value = runs.toSorted((a, b) => b.createdAt - a.createdAt);
      this.elsewhere.value = new Set(running.filter((_, index) => driven[index]).map(({ id }) => id));
      // A tab that closes in mid-run writes nothing to say so.
      for (const id of this.elsewhere.value.difference(awaited)) {
        awaited.add(id);
        store.whenIdle(id, { signal }).then(() => awaited.delete(id) && readSoon(), Boolean);
      }
    };
    store.subscribe((id) => changed.add(id) && readSoon());
    return read();
  }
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
