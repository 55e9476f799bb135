import { onDemand } from "../run/async";
import { TabloomError } from "../run/errors";
import type { Draft, RunEvent } from "../run/events";
import type { Journal } from "../run/journal";
import { sameJson } from "../run/json";
import { Run } from "../run/run";
import type { Store } from "../store/store";
import { type Host, settingsFrom } from "./host";
import { type Bounds, capped, limitsOf, overlay } from "./limits";
import type { Pace, Work } from "./work";

export const loadEngine = onDemand(() => import("./engine"));

/** The models that each run was last driven with in this page. */
export const modelsUsed = new WeakMap<Journal, Host["models"]>();

/** How long the sandboxes of a run that nobody steps are kept. */
const KEEP_MS = 120_000;

export interface Request extends Pace {
  signal?: AbortSignal;
  /** Events to append first. */
  opening?: Draft[];
  /** Limits that take the place of the run's own, and of the Flow's ceilings. */
  raised?: Bounds;
}

/** What a Flow keeps of a run between steps. */
interface Session {
  work: Work;
  ceilings: Bounds;
  /** The journal's length when this Flow last let go of it. */
  left: number;
}

/** Takes a view to a journal that may be written, has it driven, and keeps its live code for the next step. */
export class Sessions {
  readonly #sessions = new WeakMap<Journal, Session>();
  readonly #drives = new WeakMap<Run, Journal>();
  /** The work that is at rest, with the timers that will free its sandboxes. */
  readonly #resting = new Map<Work, ReturnType<typeof setTimeout>>();

  constructor(
    private readonly host: Host,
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
    return this.#claim(run, run.continuation(), request);
  }

  /** Pauses the drive that began from this view, which may have made a branch, or else that of its run. */
  pause(run: Run): void {
    const journal = this.#drives.get(run);
    (journal?.drivenFrom ? journal : run.journal).paused = true;
  }

  freeSandboxes(): void {
    for (const work of this.#resting.keys()) this.#wake(work).freeSandboxes();
  }

  async #claim(from: Run, journal: Journal, request: Request): Promise<Run> {
    if (journal.drivenFrom) throw busy();
    journal.drivenFrom = journal.events.length;
    journal.paused = false;
    this.#drives.set(from, journal);
    const ledger = this.options.store?.ledger(journal);
    try {
      if (!ledger) return await this.#drive(journal, request);
      const run = await ledger.hold(async () =>
        (await ledger.isOvertaken()) ? undefined : this.#drive(journal, request),
      );
      // Another page has taken the run further, so this view is no longer its newest.
      return run ?? (await this.#claim(from, journal.fork(journal.events.length), request));
    } finally {
      journal.drivenFrom = undefined;
    }
  }

  async #drive(journal: Journal, request: Request): Promise<Run> {
    const { Driver, Work } = await loadEngine();
    const { store, maxConcurrency, bounds } = this.options;
    const session = this.#sessions.get(journal) ?? {
      work: new Work(this.host, journal),
      ceilings: this.#ceilingsOf(journal) ?? bounds,
      left: Infinity,
    };
    const work = this.#wake(session.work);
    this.#sessions.set(journal, session);
    modelsUsed.set(journal, this.host.models);
    if (journal.events.slice(session.left).some(isFromDriver)) work.close();
    const unsubscribe = journal.subscribe((events) => {
      if (!this.host.updates.wanted) return;
      const run = new Run(journal);
      for (const event of events) this.host.updates.emit({ type: "event", run, event });
    });
    try {
      journal.append(request.opening ?? []);
      this.#configure(journal, session, request.raised);
      await new Driver(journal, work, { ...request, ledger: store?.ledger(journal), maxConcurrency }).drive();
      return new Run(journal);
    } finally {
      unsubscribe();
      session.left = journal.events.length;
      const { status, finished } = new Run(journal);
      if (status === "FAILED") work.suspend();
      else if (finished) work.close();
      else
        this.#resting.set(
          work,
          setTimeout(() => this.#wake(work).freeSandboxes(), KEEP_MS),
        );
    }
  }

  /** Records any way in which this Flow's tools and limits differ from those that the run had. */
  #configure(journal: Journal, session: Session, raised?: Bounds): void {
    const { settings: old, status } = journal.state;
    if (status !== "RUNNING" && !raised) return;
    session.ceilings = overlay(session.ceilings, raised ?? {});
    // A retry takes this Flow's limits, but one that the graph sets is raised only by naming it.
    const [first] = journal.events;
    const own = Object.keys(first?.type === "graph_started" ? limitsOf(first.graph) : {});
    const limits = Object.entries(session.ceilings.limits ?? {}).filter(([name]) => !own.includes(name));
    const renewed =
      raised && overlay(overlay(old, { ...session.ceilings, limits: Object.fromEntries(limits) }), raised);
    const settings = { ...capped(renewed ?? old, session.ceilings), ...settingsFrom(this.host) };
    if (!sameJson(settings, old)) journal.append([{ type: "run_configured", settings }]);
  }

  /** The ceilings that a retry has raised for a run hold for its branches too. */
  #ceilingsOf({ base }: Journal): Bounds | undefined {
    return base && (this.#sessions.get(base.journal)?.ceilings ?? this.#ceilingsOf(base.journal));
  }

  #wake(work: Work): Work {
    clearTimeout(this.#resting.get(work));
    this.#resting.delete(work);
    return work;
  }
}

/** Code that was kept alive is out of date once another Flow or tab has driven its run. */
function isFromDriver({ type, injected }: RunEvent): boolean {
  return !injected && type !== "call_answered" && type !== "graph_ended" && !type.startsWith("run_");
}

export function busy(): TabloomError {
  return new TabloomError(
    "SESSION_BUSY",
    "This run is being driven already. Wait for that to end, or pause it.",
  );
}
