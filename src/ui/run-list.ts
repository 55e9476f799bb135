import { signal } from "@preact/signals";
import type { RunSummary, Store } from "../index";

const SETTLE_MS = 150;

/** The stored runs, kept current with what any tab does. */
export class RunList {
  readonly runs = signal<RunSummary[]>([]);
  /** The ids of those that other tabs are driving. */
  readonly elsewhere = signal<ReadonlySet<string>>(new Set());

  constructor(private readonly onDeleted: (id: string) => void) {}

  follow(store: Store, signal: AbortSignal): Promise<void> {
    let isDue = false;
    const awaited = new Set<string>();
    const readSoon = (): void => {
      // A store that fails is reported by whatever writes to it.
      if (!isDue) setTimeout(() => read().catch(Boolean), SETTLE_MS);
      isDue = true;
    };
    const read = async (): Promise<void> => {
      isDue = false;
      const runs = await store.list();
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
    store.subscribe(readSoon);
    return read();
  }
}
