import { dequal } from "dequal/lite";
import { TabloomError } from "../run/errors";
import type { Draft } from "../run/events";
import type { Journal } from "../run/journal";
import { Run } from "../run/run";
import type { Store } from "../store/store";
import { Agents } from "./agents";
import { Driver } from "./driver";
import type { Host } from "./host";
import { type Bounds, capped, overlay } from "./options";
import type { Updates } from "./updates";

/** How long the sandboxes of a run that nobody steps are kept. */
const KEEP_MS = 120_000;

export interface Request {
  rounds: number;
  signal?: AbortSignal;
  /** Events to append first. */
  opening?: Draft[];
  /** Limits that take the place of the run's own, and of the Flow's ceilings. */
  raised?: Bounds;
}

interface Session {
  work: Agents;
  expiry?: ReturnType<typeof setTimeout>;
}

/** Takes a view to a journal that may be written, has it driven, and keeps its sandboxes warm for the next step. */
export class Sessions {
  readonly #sessions = new Map<Journal, Session>();
  readonly #ceilings = new WeakMap<Journal, Bounds>();

  constructor(
    private readonly host: Host,
    private readonly updates: Updates,
    private readonly options: { store?: Store; bounds: Bounds; maxConcurrency: number },
  ) {}

  async advance(run: Run, request: Request): Promise<Run> {
    const { store } = this.options;
    const moves =
      request.opening !== undefined || run.status === "RUNNING" || (!run.finished && request.signal?.aborted);
    if (!moves && !(run.isNewest && !run.journal.drivenFrom && store?.ledger(run.journal).isBehind))
      return run;
    if (moves && run.settings.recordedBy) {
      throw new TabloomError(
        "RUN_READ_ONLY",
        `This run was recorded by ${run.settings.recordedBy}, whose code cannot run here.`,
      );
    }
    return this.#claim(run.continuation(), request);
  }

  close(): void {
    for (const journal of this.#sessions.keys()) this.#close(journal);
  }

  async #claim(journal: Journal, request: Request): Promise<Run> {
    if (journal.drivenFrom) throw busy();
    journal.drivenFrom = journal.events.length;
    journal.paused = false;
    const ledger = this.options.store?.ledger(journal);
    try {
      if (!ledger) return await this.#drive(journal, request);
      const run = await ledger.hold(async () =>
        (await ledger.isOvertaken()) ? undefined : this.#drive(journal, request),
      );
      // Another page has taken the run further, so this view is no longer its newest.
      return run ?? (await this.#claim(journal.fork(journal.events.length), request));
    } finally {
      journal.drivenFrom = undefined;
    }
  }

  async #drive(journal: Journal, request: Request): Promise<Run> {
    const { store, maxConcurrency } = this.options;
    const session = this.#sessions.get(journal) ?? { work: new Agents(this.host, journal.state) };
    this.#sessions.set(journal, session);
    clearTimeout(session.expiry);
    const unsubscribe = journal.subscribe((events) => {
      if (!this.updates.wanted) return;
      const run = new Run(journal);
      for (const event of events) this.updates.emit({ type: "event", run, event });
    });
    try {
      journal.append(request.opening ?? []);
      this.#configure(journal, request.raised);
      const options = { ledger: store?.ledger(journal), maxConcurrency, signal: request.signal };
      await new Driver(journal, session.work, options).drive(request.rounds);
      return new Run(journal);
    } finally {
      unsubscribe();
      if (new Run(journal).finished) this.#close(journal);
      else session.expiry = setTimeout(() => this.#close(journal), KEEP_MS);
    }
  }

  /** Records any way in which this Flow's tools and limits differ from those that the run had. */
  #configure(journal: Journal, raised?: Bounds): void {
    const { settings: old, summary } = journal.state;
    if (summary.status !== "RUNNING") return;
    const ceilings = overlay(this.#ceilings.get(journal) ?? this.options.bounds, raised ?? {});
    this.#ceilings.set(journal, ceilings);
    const settings = {
      ...(raised ? overlay(old, ceilings) : capped(old, ceilings)),
      tools: this.host.tools.names,
    };
    if (!dequal(settings, old)) journal.append([{ type: "run_configured", settings }]);
  }

  #close(journal: Journal): void {
    const session = this.#sessions.get(journal);
    clearTimeout(session?.expiry);
    session?.work.close();
    this.#sessions.delete(journal);
  }
}

export function busy(): TabloomError {
  return new TabloomError(
    "SESSION_BUSY",
    "This run is being driven already. Wait for that to end, or pause it.",
  );
}
