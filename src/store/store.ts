import { RunFailure, TabloomError } from "../base/errors";
import { checked, SIGNAL_ONLY } from "../base/options";
import { Journal } from "../run/journal";
import { Run } from "../run/run";
import type { BackupFile, Restored } from "./archive/backup";
import { Connection } from "./database/connection";
import {
  type RunSummary,
  read,
  storageFailure,
  type Transaction,
  transact,
  write,
} from "./database/database";
import { JournalWriter, type WriterContext } from "./database/journal-writer";
import { RunLocks } from "./database/locks";
import { trimSegment } from "./database/pages";
import type { Transact } from "./database/tables";
import { Graphs } from "./graph-store";
import { Records } from "./record-store";

export class Store {
  readonly name: string;
  readonly graphs: Graphs;
  readonly records: Records;
  /** @internal */
  readonly transact: Transact;
  readonly #context: WriterContext;
  readonly #channel: BroadcastChannel;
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
    // A page that is denied locks could read runs, but never drive one.
    await attempt(() => navigator.locks.query().then(() => connection.use(async () => {})));
    return new Store(connection);
  }

  private constructor(connection: Connection) {
    this.name = connection.name;
    this.transact = (work) => connection.use((database) => transact(database, work));
    connection.onGone = () => this.#notify("");
    this.graphs = new Graphs(
      (work) => attempt(() => this.transact(work)),
      (id) => this.#context.changed(id),
    );
    this.records = new Records(this.name, this.transact);
    this.#channel = new BroadcastChannel(`tabloom:${this.name}`);
    this.#channel.onmessage = ({ data }) => this.#notify(data);
    this.#context = {
      connection,
      locks: new RunLocks(this.name),
      writers: new WeakMap(),
      changed: (id) => {
        if (!this.#closed) this.#channel.postMessage(id);
        this.#notify(id);
      },
    };
  }

  /** Summaries of all runs, the most recently changed first. No journal is read. */
  list(): Promise<RunSummary[]> {
    return attempt(async () => {
      const rows = await this.#read((tx) => tx.objectStore("runs").getAll());
      return rows.map(({ summary }) => summary).sort((a, b) => b.updatedAt - a.updatedAt);
    });
  }

  load(id: string): Promise<Run> {
    return attempt(async () => {
      const row = await this.#read((tx) => tx.objectStore("runs").get(id));
      const journal = new Journal(id, row?.summary.origin);
      if ((await this.writerOf(journal).pull()) === "level") return new Run(journal);
      throw notFound(id);
    });
  }

  /** Saves a run with all that its page knows of it. A Flow with a store does this by itself. */
  async save(run: Run): Promise<void> {
    const writer = this.writerOf(run.journal);
    await attempt(() => writer.hold(() => writer.save()));
  }

  /** Gives a run another title in `list()`. */
  rename(id: string, title: string): Promise<void> {
    return this.describe(id, { title });
  }

  /** Its branches stay whole, and what none of them shares is freed. */
  async delete(id: string): Promise<void> {
    const { locks, changed } = this.#context;
    const release = await locks.acquire(id);
    await this.#write(async (tx) => {
      const row = await tx.objectStore("runs").get(id);
      await tx.objectStore("runs").delete(id);
      for (const segment of row?.segments ?? []) await trimSegment(tx, segment);
    }).finally(release);
    changed(id);
  }

  /** A zip of all runs, graphs and records, with any JSON of your own. */
  async backup(extra?: unknown): Promise<BackupFile> {
    return (await import("./archive/backup")).backUp(this, extra);
  }

  /** Adds what a backup has and the store lacks, and counts it. */
  async restore(backup: Blob): Promise<Restored> {
    const restored = await (await import("./archive/backup")).restore(this, backup);
    this.#context.changed("");
    return restored;
  }

  /** Tells the id of each run or graph that is written or deleted, in any tab, or "" if any may have been. */
  subscribe(listener: (id: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The newest view of a run, with whatever other tabs have written since. Only what is new is read. */
  async refresh(run: Run): Promise<Run> {
    const found = await attempt(() => this.writerOf(run.journal).pull());
    return found === "parted" ? this.load(run.id) : run.latest;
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

  close(): void {
    this.#closed = true;
    this.#channel.close();
    this.#context.connection.close();
  }

  /** @internal */
  async describe(id: string, fields: Partial<Pick<RunSummary, "title" | "createdAt">>): Promise<void> {
    await this.#write(async (tx) => {
      const row = await tx.objectStore("runs").get(id);
      if (!row) throw notFound(id);
      await tx.objectStore("runs").put({ ...row, summary: { ...row.summary, ...fields } });
    });
    this.#context.changed(id);
  }

  /** @internal */
  writerOf(journal: Journal): JournalWriter {
    const writer = this.#context.writers.get(journal) ?? new JournalWriter(journal, this.#context);
    this.#context.writers.set(journal, writer);
    return writer;
  }

  #read<T>(work: (tx: Transaction<"readonly">) => Promise<T>): Promise<T> {
    return this.#context.connection.use((database) => read(database, work));
  }

  #write(work: (tx: Transaction<"readwrite">) => Promise<void>): Promise<void> {
    return attempt(() => this.#context.connection.use((database) => write(database, work)));
  }

  #notify(id: string): void {
    for (const listener of this.#listeners) queueMicrotask(() => listener(id));
  }
}

async function attempt<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw storageFailure(error);
  }
}

function notFound(id: string): TabloomError {
  return new TabloomError("RUN_NOT_FOUND", `The store has no run "${id}".`);
}
