import { RunFailure, TabloomError } from "../base/errors";
import { checked, SIGNAL_ONLY } from "../base/options";
import { Journal } from "../run/journal";
import { Run } from "../run/run";
import type { BackupFile } from "./archive/backup";
import type { Restored } from "./archive/restore";
import { RUNS_AND_PIECES } from "./database/database";
import { JournalWriter, type WriterContext } from "./database/journal-writer";
import { RunLocks } from "./database/locks";
import { deleteRun } from "./database/pages";
import type { RunSummary } from "./database/run-summary";
import { freeAbandoned } from "./database/staging";
import { storageFailure } from "./database/storage-failure";
import { Connection } from "./database/store-connection";
import type { Transact } from "./database/tables";
import { Graphs } from "./graph-store";
import { Records } from "./record-store";

/** Runs, graphs and records in IndexedDB, shared by all tabs of a site. `openStore` gives one. */
export class Store {
  /** The name that it was opened by, which the URNs of its records begin with. */
  readonly name: string;
  /** Its saved graphs. */
  readonly graphs: Graphs;
  /** The records that its runs read and write. */
  readonly records: Records;
  /** @internal */
  readonly transact: Transact;
  readonly #connection: Connection;
  readonly #context: WriterContext;
  readonly #otherTabs: BroadcastChannel;
  readonly #listeners = new Set<(id: string) => void>();
  #closed = false;

  /** @internal */
  static async open(name: string): Promise<Store> {
    if (!isSecureContext)
      throw new RunFailure(
        "STORAGE_FAILED",
        "A store needs Web Locks, which a page has only on https or localhost.",
      );
    const connection = new Connection(name);
    // Locks are tried too: a page that is denied them could read runs, but never drive one.
    await guarded(() => navigator.locks.query().then(() => connection.use(async () => {})));
    const store = new Store(connection);
    // Nothing waits for this, and what it fails to free is left for the next opening.
    freeAbandoned(connection, store.#context.locks).catch(() => {});
    return store;
  }

  private constructor(connection: Connection) {
    this.name = connection.name;
    this.#connection = connection;
    this.transact = (work) => connection.transact(work);
    connection.onGone = () => this.#notify("");
    this.graphs = new Graphs(
      (work) => guarded(() => this.transact(work)),
      (id) => this.#context.changed(id),
    );
    this.records = new Records(this.name, this.transact);
    this.#otherTabs = new BroadcastChannel(`tabloom:${this.name}`);
    this.#otherTabs.onmessage = ({ data }) => this.#notify(data);
    this.#context = {
      connection,
      locks: new RunLocks(this.name),
      writers: new WeakMap(),
      changed: (id) => {
        if (!this.#closed) this.#otherTabs.postMessage(id);
        this.#notify(id);
      },
    };
  }

  /** Summaries of all runs, the most recently changed first. No journal is read. */
  list(): Promise<RunSummary[]> {
    return guarded(async () => {
      const rows = await this.#connection.read((tx) => tx.objectStore("runs").getAll());
      return rows.map(({ summary }) => summary).sort((a, b) => b.updatedAt - a.updatedAt);
    });
  }

  /** The newest view of a run. Rejects with `RUN_NOT_FOUND` if the store has none with this id. */
  load(id: string): Promise<Run> {
    return guarded(async () => {
      const row = await this.#connection.read((tx) => tx.objectStore("runs").get(id));
      const journal = new Journal(id, row?.summary.origin);
      if ((await this.writerOf(journal).pull()) === "current") return new Run(journal);
      throw notFound(id);
    });
  }

  /** Saves a run with all that its page knows of it. A Flow with a store does this by itself. */
  async save(run: Run): Promise<void> {
    const writer = this.writerOf(run.journal);
    await guarded(() => writer.hold(() => writer.save()));
  }

  /** Gives a run another title in `list()`. */
  rename(id: string, title: string): Promise<void> {
    return this.describe(id, { title });
  }

  /** Deletes a run. Its branches stay whole. Rejects with `SESSION_BUSY` while the run is being driven. */
  async delete(id: string): Promise<void> {
    const { locks, changed } = this.#context;
    const release = await locks.acquire(id);
    await guarded(() => this.#connection.write((tx) => deleteRun(tx, id), RUNS_AND_PIECES)).finally(release);
    changed(id);
  }

  /** A zip of all runs, graphs and records, with any JSON of your own. */
  async backup(extra?: unknown): Promise<BackupFile> {
    return (await import("./archive/backup")).backUp(this, extra);
  }

  /** Adds what a backup has and the store lacks, and counts it. */
  async restore(backup: Blob): Promise<Restored> {
    const restored = await (await import("./archive/restore")).restore(this, backup);
    this.#context.changed("");
    return restored;
  }

  /**
   * Calls `listener` with the id of each run or graph that is written or deleted, in any tab, or with "" if any may
   * have been. Gives the function that unsubscribes.
   */
  subscribe(listener: (id: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The newest view of a run, with whatever other tabs have written since. Only what is new is read. */
  async refresh(run: Run): Promise<Run> {
    const found = await guarded(() => this.writerOf(run.journal).pull());
    return found === "diverged" ? this.load(run.id) : run.latest;
  }

  /** Whether the run is being driven through another opening of this store, as in another tab. */
  isDrivenElsewhere(id: string): Promise<boolean> {
    return this.#context.locks.isHeldElsewhere(id);
  }

  /** Resolves once no tab is driving the run: it has stopped, or its tab has closed. */
  whenIdle(id: string, options: { signal?: AbortSignal } = {}): Promise<void> {
    const { signal } = checked("whenIdle", SIGNAL_ONLY, options);
    return this.#context.locks.released(id, signal);
  }

  /** Closes the database. Writes that have begun still complete, and any later use rejects. */
  close(): void {
    this.#closed = true;
    this.#otherTabs.close();
    this.#connection.close();
  }

  /** @internal Changes the summary of a run. */
  async describe(id: string, fields: Partial<Pick<RunSummary, "title" | "createdAt">>): Promise<void> {
    await guarded(() =>
      this.#connection.write(async (tx) => {
        const row = await tx.objectStore("runs").get(id);
        if (!row) throw notFound(id);
        await tx.objectStore("runs").put({ ...row, summary: { ...row.summary, ...fields } });
      }),
    );
    this.#context.changed(id);
  }

  /** @internal */
  writerOf(journal: Journal): JournalWriter {
    const writer = this.#context.writers.get(journal) ?? new JournalWriter(journal, this.#context);
    this.#context.writers.set(journal, writer);
    return writer;
  }

  #notify(id: string): void {
    for (const listener of this.#listeners) queueMicrotask(() => listener(id));
  }
}

/** Runs `work`, and turns any error that has no code of ours into `STORAGE_FAILED`. */
async function guarded<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw storageFailure(error);
  }
}

function notFound(id: string): TabloomError {
  return new TabloomError("RUN_NOT_FOUND", `The store has no run "${id}".`);
}
