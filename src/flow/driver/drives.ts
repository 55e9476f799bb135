import { TabloomError } from "../../base/errors";
import { sameJson } from "../../base/json";
import type { Draft, RunEvent } from "../../run/events/events";
import type { Journal } from "../../run/journal";
import { Run } from "../../run/run";
import type { Store } from "../../store/store";
import { type Bounds, capped, limitsOf, overlay } from "../ceilings";
import { type Host, settingsFrom } from "../host";
import { Driver } from "./driver";
import { type Pace, Scheduler } from "./scheduler";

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
interface LiveRun {
  scheduler: Scheduler;
  ceilings: Bounds;
  /** The journal's length when this Flow last let go of it. */
  left: number;
}

/**
 * Prepares each `step` or `drive` of a Flow: it branches from a view that is not the newest, takes the lock on the run,
 * starts a `Driver`, and afterwards keeps the scheduler for the next step.
 */
export class Drives {
  readonly #live = new WeakMap<Journal, LiveRun>();
  readonly #drives = new WeakMap<Run, Journal>();
  /** The schedulers of runs that are at rest, each with the timer that will free its sandboxes. */
  readonly #resting = new Map<Scheduler, ReturnType<typeof setTimeout>>();

  constructor(
    private readonly host: Host,
    private readonly options: { store?: Store; bounds: Bounds; maxConcurrency: number },
  ) {}

  async advance(run: Run, request: Request): Promise<Run> {
    const { store } = this.options;
    const moves =
      request.opening !== undefined || run.status === "RUNNING" || (!run.finished && request.signal?.aborted);
    if (!moves && !(run.isNewest && !run.journal.drivenFrom && store?.writerOf(run.journal).isBehind))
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
    for (const scheduler of this.#resting.keys()) this.#wake(scheduler).freeSandboxes();
  }

  /** Drives a journal, unless this page or another is driving it already. */
  async #claim(from: Run, journal: Journal, request: Request): Promise<Run> {
    if (journal.drivenFrom) throw busy();
    journal.drivenFrom = journal.events.length;
    journal.paused = false;
    this.#drives.set(from, journal);
    const writer = this.options.store?.writerOf(journal);
    try {
      if (!writer) return await this.#drive(journal, request);
      const run = await writer.hold(async () =>
        (await writer.isOvertaken()) ? undefined : this.#drive(journal, request),
      );
      // Another page has taken the run further, so this view is no longer its newest.
      return run ?? (await this.#claim(from, journal.fork(journal.events.length), request));
    } finally {
      journal.drivenFrom = undefined;
    }
  }

  async #drive(journal: Journal, request: Request): Promise<Run> {
    const { store, maxConcurrency, bounds } = this.options;
    const live = this.#live.get(journal) ?? {
      scheduler: new Scheduler(this.host, journal),
      ceilings: this.#ceilingsOf(journal) ?? bounds,
      left: Infinity,
    };
    const scheduler = this.#wake(live.scheduler);
    this.#live.set(journal, live);
    modelsUsed.set(journal, this.host.models);
    if (journal.events.slice(live.left).some(isFromDriver)) scheduler.close();
    const unsubscribe = journal.subscribe((events) => {
      if (!this.host.updates.wanted) return;
      const run = new Run(journal);
      for (const event of events) this.host.updates.emit({ type: "event", run, event });
    });
    try {
      journal.append(request.opening ?? []);
      this.#configure(journal, live, request.raised);
      await new Driver(journal, scheduler, {
        ...request,
        writer: store?.writerOf(journal),
        maxConcurrency,
      }).drive();
      return new Run(journal);
    } finally {
      unsubscribe();
      live.left = journal.events.length;
      const { status, finished } = new Run(journal);
      if (status === "FAILED") scheduler.suspend();
      else if (finished) scheduler.close();
      else
        this.#resting.set(
          scheduler,
          setTimeout(() => this.#wake(scheduler).freeSandboxes(), KEEP_MS),
        );
    }
  }

  /** Records any way in which this Flow's tools and limits differ from those that the run had. */
  #configure(journal: Journal, live: LiveRun, raised?: Bounds): void {
    const { settings: old, status } = journal.state;
    if (status !== "RUNNING" && !raised) return;
    live.ceilings = overlay(live.ceilings, raised ?? {});
    // A retry takes this Flow's limits, but one that the graph sets is raised only by naming it.
    const [first] = journal.events;
    const own = Object.keys(first?.type === "graph_started" ? limitsOf(first.graph) : {});
    const limits = Object.entries(live.ceilings.limits ?? {}).filter(([name]) => !own.includes(name));
    const renewed =
      raised && overlay(overlay(old, { ...live.ceilings, limits: Object.fromEntries(limits) }), raised);
    const settings = { ...capped(renewed ?? old, live.ceilings), ...settingsFrom(this.host) };
    if (!sameJson(settings, old)) journal.append([{ type: "run_configured", settings }]);
  }

  /** The ceilings that a retry has raised for a run hold for its branches too. */
  #ceilingsOf({ base }: Journal): Bounds | undefined {
    return base && (this.#live.get(base.journal)?.ceilings ?? this.#ceilingsOf(base.journal));
  }

  #wake(scheduler: Scheduler): Scheduler {
    clearTimeout(this.#resting.get(scheduler));
    this.#resting.delete(scheduler);
    return scheduler;
  }
}

/** The events that leave a run's live code as it is. */
const HARMLESS: readonly RunEvent["type"][] = [
  "call_answered",
  "file_read",
  "graph_ended",
  "run_configured",
  "run_waiting",
  "run_halted",
  "run_resumed",
];

/** Whether an event shows that another Flow or tab has driven the run, so that code which was kept alive is out of date. */
function isFromDriver({ type, injected }: RunEvent): boolean {
  return !injected && !HARMLESS.includes(type);
}

export function busy(): TabloomError {
  return new TabloomError(
    "SESSION_BUSY",
    "This run is being driven already. Wait for that to end, or pause it.",
  );
}
