// Keeps one journal and its copy in the database in step, in both directions: `commit` writes the journal's new events,
// and `pull` reads those that another tab has written. Only the holder of the run's lock may write (see `hold`).
// database.ts explains segments and spans.
import { nextTask } from "../../base/async";
import { RunFailure } from "../../base/errors";
import { newId } from "../../base/hash";
import { type Line, LineCodec } from "../../base/packing/lines";
import type { RunEvent } from "../../run/events/events";
import type { Journal } from "../../run/journal";
import { checkReadable } from "../run-blobs";
import { prepare } from "./batch";
import { PIECES, RUNS_AND_PIECES, type RunRow, type Span, type Transaction } from "./database";
import { drivenElsewhere, type RunLocks } from "./locks";
import { putRun, readLines } from "./pages";
import { readBlobs, usesIn } from "./pieces";
import { summaryOf } from "./run-summary";
import { writeWithPieces } from "./staging";
import { storageFailure } from "./storage-failure";
import type { Connection } from "./store-connection";

/** What the writers of one store share. */
export interface WriterContext {
  connection: Connection;
  locks: RunLocks;
  writers: WeakMap<Journal, JournalWriter>;
  /** Tells the store's listeners, in all tabs, that a run has changed. */
  changed(id: string): void;
}

/** The journal has all that is stored; or each has events that the other lacks; or the run is not stored at all. */
type Pulled = "current" | "diverged" | "absent";

/** The stored lines that new ones follow. */
interface Base {
  spans: Span[];
  /** The run whose row has these lines, and its last segment. If that run is deleted, they may be gone too. */
  run?: { id: string; segment?: string };
}

export class JournalWriter {
  /** When a commit was last asked for, by `performance.now()`. */
  askedAt = -Infinity;
  /** It has seen the stored events, and so knows which large values are stored and need not be written again. */
  #codec = new LineCodec<RunEvent>();
  /** The run's spans, as this writer last read or wrote them. */
  #spans: Span[] = [];
  /** How many of the journal's events are stored. */
  #saved = 0;
  #writing?: Promise<void>;
  /** The run's lock, as the function that releases it, and how many calls of `hold` share it. */
  #lock?: Promise<() => void>;
  #holders = 0;
  /** The connection's `losses` when the lock was taken. If the database is taken away after that, writing fails. */
  #losses = 0;

  constructor(
    readonly journal: Journal,
    private readonly context: WriterContext,
  ) {}

  /** Whether the journal has events that are not stored yet. */
  get isBehind(): boolean {
    return this.#saved < this.journal.events.length;
  }

  /** The run's segments, each with the count of events up to its end. Runs that have one in common begin alike. */
  get segments(): { segment: string; events: number }[] {
    return this.#spans.map(({ segment, end }) => ({ segment, events: this.#codec.itemsIn(end) }));
  }

  /** Runs `work` with the sole right to write this run. Throws `SESSION_BUSY` if another tab has that. */
  async hold<T>(work: () => Promise<T>): Promise<T> {
    this.#holders++;
    this.#lock ??= this.#acquire();
    const lock = this.#lock;
    try {
      await lock;
      return await work();
    } finally {
      if (--this.#holders === 0) {
        this.#lock = undefined;
        // If the lock was refused there is nothing to release, and `await lock` has thrown the reason.
        lock.then((release) => release()).catch(() => {});
      }
    }
  }

  /** Whether another tab has taken the stored run further. It never throws: a broken store shows at the next write. */
  async isOvertaken(): Promise<boolean> {
    await this.#writing?.catch(() => {});
    const row = await this.#row().catch(() => undefined);
    return row !== undefined && !this.#isUnchanged(row);
  }

  /** Resolves once every event so far is stored. Events that arrive during a write go together in the next. */
  async commit(): Promise<void> {
    const target = this.journal.events.length;
    this.askedAt = performance.now();
    while (this.#saved < target) {
      this.#writing ??= this.#write().finally(() => {
        this.#writing = undefined;
      });
      await this.#writing;
    }
  }

  /** Like `commit`, but also writes the run again if it has been deleted. */
  async save(): Promise<void> {
    await this.commit();
    if (await this.#row()) return;
    this.#saved = 0;
    await this.commit();
  }

  /** Adds to the journal the events that are stored and that it lacks, unless the two have diverged. */
  async pull(): Promise<Pulled> {
    // While this page holds the lock, no other tab can have written.
    if (this.#holders > 0) return "current";
    return this.context.connection.read((tx) => this.#pull(tx), RUNS_AND_PIECES);
  }

  async #acquire(): Promise<() => void> {
    let endBeforeWait: Promise<string> | undefined;
    const release = await this.context.locks.acquire(this.journal.id, () => {
      endBeforeWait = this.#storedEnd();
    });
    // If the run grew during the wait, the other tab was driving it. To go on would repeat what that has just done.
    if (endBeforeWait && (await endBeforeWait) !== (await this.#storedEnd())) {
      release();
      throw drivenElsewhere();
    }
    this.#losses = this.context.connection.losses;
    return release;
  }

  #row(): Promise<RunRow | undefined> {
    return this.context.connection.read((tx) => tx.objectStore("runs").get(this.journal.id));
  }

  /** A text that changes whenever the stored run does. */
  #storedEnd(): Promise<string> {
    return this.#row().then(
      (row) => JSON.stringify(row?.spans.at(-1) ?? null),
      () => "unread",
    );
  }

  async #pull(tx: Transaction<"readonly">): Promise<Pulled> {
    const from = this.#codec.lines;
    const isLoading = this.journal.events.length === 0;
    const row = await tx.objectStore("runs").get(this.journal.id);
    if (!row) return "absent";
    if (!isLoading && !this.#hasSameSegment(row)) return "diverged";
    // Nobody sees a journal while it loads, so it takes each line as that is read. One that is in use takes them all
    // at the end, so that nobody sees half of a group of events.
    const lines: Line[] = [];
    const take = isLoading ? (line: Line) => this.#restore(line) : (line: Line) => void lines.push(line);
    for (const whole of row.spans.filter(({ start, end }) => end > Math.max(start, from))) {
      const span = { ...whole, start: Math.max(whole.start, from) };
      await readBlobs(tx, await usesIn(tx, span), this.journal.blobs);
      await readLines(tx, span, take);
    }
    // A drive or another pull has come in between, so what was read may be out of date.
    if (!isLoading && (this.#holders > 0 || this.#codec.lines !== from)) return this.pull();
    if (lines.length > 0 && this.isBehind) return "diverged";
    for (const line of lines) this.#restore(line);
    this.#spans = row.spans;
    return "current";
  }

  #restore(line: Line): void {
    const event = this.#codec.decode(line);
    if (!event) return;
    this.journal.restore(event);
    this.#saved++;
  }

  async #write(): Promise<void> {
    try {
      this.context.connection.checkKeptSince(this.#losses);
      await this.#append(this.#spans.length > 0 ? this.#ownBase : await this.#firstBase());
    } catch (error) {
      // Nothing was stored, so the codec must forget what it encoded.
      this.#codec = this.#codec.upTo(this.#saved);
      // Browsers have no one error for a File that has changed, so the files are tried.
      await checkReadable(this.journal, this.journal.events.slice(this.#saved));
      throw storageFailure(error);
    }
  }

  /** Writes the events that are not stored. If their base has been deleted, it notes that and writes nothing. */
  async #append(base: Base): Promise<void> {
    const { connection, changed } = this.context;
    const { journal } = this;
    // The events that follow in the same task go along.
    await nextTask();
    const summary = summaryOf(journal);
    const batch = await prepare(journal, this.#codec, base.spans.at(-1) as Span);
    const spans = base.spans.with(-1, batch.span);
    connection.checkKeptSince(this.#losses);
    const isWritten = await writeWithPieces(connection, journal.id, batch, async (tx) => {
      const runs = tx.objectStore("runs");
      const row = await runs.get(journal.id);
      if (row && !this.#isUnchanged(row)) {
        const message = "This run has moved on in the store. Load it again, or step this view to branch.";
        throw new RunFailure("STORAGE_FAILED", message);
      }
      if (!row && base.run && lastSegmentOf(await runs.get(base.run.id)) !== base.run.segment) return false;
      const { title, createdAt } = row?.summary ?? summary;
      const segments = spans.map(({ segment }) => segment);
      await putRun(tx, { summary: { ...summary, title, createdAt }, spans, segments }, batch.pages);
      return true;
    });
    if (!isWritten) {
      this.#spans = [];
      this.#saved = 0;
      return;
    }
    this.#spans = spans;
    // The commit ends only once the journal has the store's own blobs. If they cannot be had, it keeps the given ones.
    if (batch.uses.some(({ blobs }) => blobs))
      await connection.read((tx) => readBlobs(tx, batch.uses, journal.blobs), PIECES).catch(() => {});
    this.#saved = this.#codec.items;
    changed(journal.id);
  }

  get #ownBase(): Base {
    return { spans: this.#spans, run: { id: this.journal.id, segment: this.#spans.at(-1)?.segment } };
  }

  /** Starts afresh for a run that is not stored. Its spans are those that it shares, and an empty one of its own. */
  async #firstBase(): Promise<Base> {
    this.#codec = new LineCodec<RunEvent>();
    const { spans, run } = await this.#sharedBase();
    const { lines } = this.#codec;
    return { spans: [...spans, { segment: newId(), start: lines, end: lines }], run };
  }

  /** For a branch: the lines that it has in common with its nearest stored ancestor. Moves the codec past them. */
  async #sharedBase(): Promise<Base> {
    let commonEvents = Infinity;
    for (let { base } = this.journal; base; base = base.journal.base) {
      commonEvents = Math.min(commonEvents, base.length);
      const ancestor = this.context.writers.get(base.journal);
      const row = ancestor && (await ancestor.#row());
      if (!row || !ancestor.#hasSameSegment(row)) continue;
      this.#codec = ancestor.#codec.upTo(Math.min(commonEvents, ancestor.#saved));
      const { lines } = this.#codec;
      const spans = row.spans
        .filter(({ start }) => start < lines)
        .map((span) => ({ ...span, end: Math.min(span.end, lines) }));
      return { ...ancestor.#ownBase, spans };
    }
    return { spans: [] };
  }

  /** Whether a row is the one that this writer knows. A run that is deleted and saved again gets a new segment. */
  #hasSameSegment(row: RunRow): boolean {
    return lastSegmentOf(row) === this.#spans.at(-1)?.segment;
  }

  /** Whether a row is just as this writer last read or wrote it. */
  #isUnchanged(row: RunRow): boolean {
    return this.#hasSameSegment(row) && row.spans.at(-1)?.end === this.#spans.at(-1)?.end;
  }
}

function lastSegmentOf(row?: RunRow): string | undefined {
  return row?.spans.at(-1)?.segment;
}
