import { batch, computed, signal } from "@preact/signals";
import type { DriveOptions, Flow, Run, SendOptions, Wait } from "../../index";
import { Attachments } from "../attachments/attachments";
import { Consent, describeSideEffect } from "./consent";
import { Draft } from "./draft";
import { FrameThrottle } from "./frame-throttle";
import type { Frontend } from "./frontend";
import { limitsForRetry, raisedLimits } from "./limits";
import { focusOf, RunSelection } from "./selection";
import { Streams } from "./streams";

/** A run that is on screen or being driven, and the commands that a person gives it: drive, pause, stop and steer. */
export class OpenRun {
  readonly id: string;
  /** The run's newest view, as of the last redraw. */
  readonly run;
  readonly selection = new RunSelection();
  /** The run at the timeline's step. This is what is on screen. */
  readonly view = computed(() => {
    const step = this.selection.cursor.value;
    return step === undefined ? this.run.value : this.run.value.at(step);
  });
  readonly log = computed(() => this.view.value.log);
  readonly focus = computed(() => focusOf(this.selection.picked.value, this.log.value, this.view.value));
  readonly duration = computed(() => this.run.value.events.at(-1)?.elapsed ?? 0);
  readonly breakpoints = signal<ReadonlySet<string>>(new Set());
  /** Who drives the run: this page, this page until the work under way has ended, another tab, or nobody. */
  readonly driver = signal<"here" | "pausing" | "elsewhere" | undefined>(undefined);
  /** The run is being driven, and the timeline follows it. */
  readonly isLive = computed(
    () => this.driver.value !== undefined && this.selection.cursor.value === undefined,
  );
  readonly streams: Streams;
  readonly waits = signal<Wait[]>([]);
  /** How much has been read of the file that the run is reading, from 0 to 1. */
  readonly shareRead = signal(0);
  /** A run does nothing more until the files that it has just been given are stored. */
  readonly isStoringFiles = computed(() => {
    const last = this.run.value.events.findLast(({ type }) => type !== "run_configured");
    return this.driver.value === "here" && this.frontend.store !== undefined && last?.type === "file_read";
  });
  readonly consent = new Consent();
  /** The next message to the root agent. */
  readonly draft = new Draft(new Attachments(() => namesIn(this.view.value)));
  #driving?: { flow: Flow; stop: AbortController; ended: Promise<unknown> };
  readonly #redraw = new FrameThrottle(() => this.#publish());
  #limitsAccepted = false;

  constructor(
    readonly frontend: Frontend<OpenRun>,
    run: Run,
  ) {
    this.id = run.id;
    this.run = signal(run);
    this.streams = new Streams(run.id);
  }

  /** Drives the run on, or retries it if it has failed. */
  drive(): Promise<void> {
    return this.#advance((flow, run, options) =>
      run.failure
        ? flow.retry(run, { ...options, limits: limitsForRetry(run, this.frontend.limits) })
        : flow.drive(run, options),
    );
  }

  step(): Promise<void> {
    return this.#advance((flow, run, { signal }) => flow.step(run, { signal, eagerChildren: false }));
  }

  /** Throws if the message does not get to the run, so that whoever typed it can keep it. */
  async send(text: string, carried: Pick<SendOptions, "attachments" | "inputs"> = {}): Promise<void> {
    let isSent = false;
    await this.#advance((flow, run, options) => {
      isSent = true;
      return flow.send(run, text, { ...options, ...carried });
    });
    if (!isSent) throw new Error("The message was not sent.");
  }

  /** Resolves once the work under way has ended. */
  async pause(): Promise<void> {
    if (!this.#driving) return;
    this.#driving.flow.pause(this.run.value);
    this.driver.value = "pausing";
    await this.whenIdle();
  }

  /** Shows one of the run's files at a place, such as "app.log#L120-L124" or "q3.pdf#page=4". */
  openFile(place: string): void {
    this.frontend.viewer.open(this.view.value, place);
  }

  stop(): Promise<void> {
    this.consent.decline();
    this.#driving?.stop.abort();
    return this.whenIdle();
  }

  /** Resolves once this page is not driving the run. */
  async whenIdle(): Promise<void> {
    await this.#driving?.ended.catch(() => {
      // Whoever began the drive is given its error.
    });
  }

  /**
   * Changes the run at the timeline's step, which anywhere but at its end makes a branch. The changed run is saved,
   * shown and passed to `next`, which by default drives it.
   */
  async steer(
    change: (view: Run) => Run,
    next: (changed: OpenRun) => unknown = (changed) => changed.drive(),
  ): Promise<void> {
    const newest = this.run.value.latest;
    const changed = change(this.selection.cursor.value === undefined ? newest : this.view.value.branch());
    const effects = changed.id === this.id ? [] : newest.sideEffectsMissingFrom(changed);
    if (!(await this.consent.ask("effects", effects.map(describeSideEffect)))) return;
    await this.frontend.store?.save(changed).catch((error) => {
      // A change at the run's end is in its journal by now, so it is shown although it could not be saved.
      this.#publish();
      throw error;
    });
    const opened = this.frontend.show(changed);
    batch(() => {
      opened.run.value = changed.latest;
      opened.breakpoints.value = this.breakpoints.value;
      opened.selection.agentId.value = this.selection.agentId.value;
      opened.selection.tab.value = this.selection.tab.value;
    });
    if (!opened.#driving) await next(opened);
  }

  /** Has a Flow move the run by `go`, and keeps the screen current meanwhile. From an earlier step, it branches first. */
  async #advance(go: (flow: Flow, run: Run, options: DriveOptions) => Promise<Run>): Promise<void> {
    const { frontend } = this;
    if (this.selection.cursor.value !== undefined)
      return this.steer(
        (branch) => branch,
        (branch) => branch.#advance(go),
      );
    this.#limitsAccepted ||= await this.consent.ask(
      "limits",
      raisedLimits(this.run.value, frontend.limits, frontend.agentLimits),
    );
    if (!this.#limitsAccepted || !(await frontend.prepare()) || this.#driving) return;
    const flow = frontend.flowFor(this.run.value);
    const stop = new AbortController();
    const unsubscribe = flow.subscribe((update) => {
      if (update.type === "reading" && update.runId === this.id) this.shareRead.value = update.share;
      if (this.streams.take(update)) this.#redraw.request();
    });
    // This reads the signal each time, so a breakpoint that is set in mid-run counts too.
    const breakpoints = { has: (id: string) => this.breakpoints.value.has(id) };
    const ended = this.#catchUp().then((run) =>
      this.driver.value === "pausing" ? run : go(flow, run, { signal: stop.signal, breakpoints }),
    );
    this.#driving = { flow, stop, ended };
    this.driver.value = "here";
    frontend.setLive(this, true);
    try {
      const run = await ended;
      if (!run.finished) frontend.noteResting(flow);
      if (run.id !== this.id) frontend.show(run);
    } finally {
      unsubscribe();
      this.#driving = undefined;
      this.streams.clear();
      batch(() => {
        this.#publish();
        this.driver.value = undefined;
        frontend.setLive(this, false);
      });
    }
  }

  /**
   * Reads what other tabs have added to the run. Driving a view that one of them has overtaken would make a branch,
   * and repeat that tab's side effects without asking.
   */
  async #catchUp(): Promise<Run> {
    // A store that cannot be read needs no report here: it fails the run at its first write.
    const fresh = await this.frontend.store?.refresh(this.run.value).catch(() => undefined);
    this.run.value = (fresh ?? this.run.value).latest;
    return this.run.value;
  }

  /** Hands the views all that has happened since the last redraw. */
  #publish(): void {
    batch(() => {
      this.run.value = this.run.value.latest;
      this.streams.publish();
      this.waits.value = this.#driving?.flow.waits(this.run.value) ?? [];
    });
  }
}

/** The names at the top of a run's workspace. A new input of such a name would replace what is there. */
function namesIn({ inputFiles, paths }: Run): string[] {
  return [...inputFiles.map(({ name }) => name), ...paths.map((path) => path.replace(/\/.*/s, ""))];
}
