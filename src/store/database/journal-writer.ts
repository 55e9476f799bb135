import { RunFailure } from "../../base/errors";
import { newId } from "../../base/hash";
import { type Line, LineCodec } from "../../base/packing/lines";
import type { RunEvent } from "../../run/events/events";
import type { Journal } from "../../run/journal";
import type { Connection } from "./connection";
import {
  type RunRow,
  type RunSummary,
  read,
  type Span,
  storageFailure,
  type Transaction,
  write,
} from "./database";
import { drivenElsewhere, type RunLocks } from "./locks";
import { appendLines, readLines } from "./pages";

const TITLE_LENGTH = 200;

/** What a writer needs of its store. */
export interface WriterContext {
  connection: Connection;
  locks: RunLocks;
  writers: WeakMap<Journal, JournalWriter>;
  changed(id: string): void;
}

/** Keeps one journal and its copy on disk in step. */
export class JournalWriter {
  /** When a commit was last asked for, on the page's clock. */
  askedAt = -Infinity;
  #codec = new LineCodec<RunEvent>();
  #spans: Span[] = [];
  #saved = 0;
  #writing?: Promise<void>;
  #lock?: Promise<() => void>;
  #holders = 0;
  /** The connection's losses when the lock was taken. Work that outlasts its database stops, and says so. */
  #losses = 0;

  constructor(
    readonly journal: Journal,
    private readonly context: WriterContext,
  ) {}

  get isBehind(): boolean {
    return this.#saved < this.journal.events.length;
  }

  /** Runs `work` with the sole right to write this run. */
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
        lock.then((release) => release(), Boolean);
      }
    }
  }

  /** Whether the run on disk has gone on without this journal. A store that cannot be read fails on writing. */
  async isOvertaken(): Promise<boolean> {
    await this.#writing?.catch(Boolean);
    const row = await this.#row().catch(() => undefined);
    return row !== undefined && !this.#matches(row);
  }

  /** Resolves once every event so far is on disk. Events that arrive during a write go together in the next. */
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

  /** Takes in what has been written since, unless the journal and the disk have each gone their own way. */
  async pull(): Promise<"level" | "parted" | "absent"> {
    if (this.#holders > 0) return "level";
    return this.context.connection.use((database) => read(database, (tx) => this.#pull(tx)));
  }

  async #acquire(): Promise<() => void> {
    const tip = (): Promise<string> =>
      this.#row().then(
        (row) => JSON.stringify(row?.spans.at(-1) ?? null),
        () => "unread",
      );
    let before: Promise<string> | undefined;
    const release = await this.context.locks.acquire(this.journal.id, () => {
      before = tip();
    });
    // The wait was for a tab that drove the run. To go on would branch it, and repeat what that tab has just done.
    if (before && (await before) !== (await tip())) {
      release();
      throw drivenElsewhere();
    }
    this.#losses = this.context.connection.losses;
    return release;
  }

  #row(): Promise<RunRow | undefined> {
    return this.context.connection.use((database) =>
      read(database, (tx) => tx.objectStore("runs").get(this.journal.id)),
    );
  }

  async #pull(tx: Transaction<"readonly">): ReturnType<JournalWriter["pull"]> {
    const from = this.#codec.lines;
    const isNew = this.journal.events.length === 0;
    const row = await tx.objectStore("runs").get(this.journal.id);
    if (!row) return "absent";
    if (!isNew && !this.#sameSegment(row)) return "parted";
    // Nobody sees a new journal until it is read. In any other, a group of events must arrive all at once.
    const lines: Line[] = [];
    const take = isNew ? (line: Line) => this.#take(line) : (line: Line) => void lines.push(line);
    for (const span of row.spans) await readLines(tx, span, Math.max(span.start, from), take);
    if (!isNew && (this.#holders > 0 || this.#codec.lines !== from)) return this.pull();
    if (lines.length > 0 && this.isBehind) return "parted";
    for (const line of lines) this.#take(line);
    this.#spans = row.spans;
    return "level";
  }

  #take(line: Line): void {
    const event = this.#codec.decode(line);
    if (!event) return;
    this.journal.restore(event);
    this.#saved++;
  }

  async #write(): Promise<void> {
    const { connection } = this.context;
    try {
      connection.checkKeptSince(this.#losses);
      const { spans, saved } = await connection.use((database) =>
        write(database, (tx) => this.#writeTail(tx)),
      );
      [this.#spans, this.#saved] = [spans, saved];
    } catch (error) {
      this.#codec = this.#codec.upTo(this.#saved);
      throw storageFailure(error);
    }
    this.context.changed(this.journal.id);
  }

  async #writeTail(tx: Transaction<"readwrite">): Promise<{ spans: Span[]; saved: number }> {
    const row = await tx.objectStore("runs").get(this.journal.id);
    if (row && !this.#matches(row)) {
      throw new RunFailure(
        "STORAGE_FAILED",
        "This run has moved on in the store. Load it again, or step this view to branch.",
      );
    }
    const spans = row?.spans ?? (await this.#begin(tx));
    const events = this.journal.events.slice(this.#codec.items);
    const summary = summarise(this.journal, row?.summary);
    const codec = this.#codec;
    const lines = codec.encode(events);
    const grown = spans.with(-1, await appendLines(tx, spans.at(-1) as Span, lines));
    await tx
      .objectStore("runs")
      .put({ summary, spans: grown, segments: grown.map(({ segment }) => segment) });
    return { spans: grown, saved: codec.items };
  }

  /** The spans of a run that is not on disk: what it shares with a run that is, and an empty one of its own. */
  async #begin(tx: Transaction<"readwrite">): Promise<Span[]> {
    [this.#codec, this.#saved, this.#spans] = [new LineCodec<RunEvent>(), 0, []];
    let shared: Span[] = [];
    let length = Infinity;
    for (let { base } = this.journal; base; base = base.journal.base) {
      length = Math.min(length, base.length);
      const writer = this.context.writers.get(base.journal);
      const row = await tx.objectStore("runs").get(base.journal.id);
      if (!writer || !row || !writer.#sameSegment(row)) continue;
      this.#codec = writer.#codec.upTo(Math.min(length, writer.#saved));
      const { lines } = this.#codec;
      shared = row.spans
        .filter(({ start }) => start < lines)
        .map((span) => ({ ...span, end: Math.min(span.end, lines) }));
      break;
    }
    return [...shared, { segment: newId(), start: this.#codec.lines, end: this.#codec.lines }];
  }

  #sameSegment(row: RunRow): boolean {
    return row.spans.at(-1)?.segment === this.#spans.at(-1)?.segment;
  }

  #matches(row: RunRow): boolean {
    return this.#sameSegment(row) && row.spans.at(-1)?.end === this.#spans.at(-1)?.end;
  }
}

function summarise({ id, origin, events, state }: Journal, earlier?: RunSummary): RunSummary {
  const { status, steps, usage } = state.snapshot;
  const [first] = events;
  const named =
    first?.type === "user_query" ? first.content : first?.type === "graph_started" && first.graph.name;
  const title =
    earlier?.title ?? (typeof named === "string" && named ? named.slice(0, TITLE_LENGTH) : "Untitled graph");
  const now = Date.now();
  return { id, title, status, steps, usage, createdAt: earlier?.createdAt ?? now, updatedAt: now, origin };
}
