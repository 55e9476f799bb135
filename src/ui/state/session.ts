import { batch, computed, signal } from "@preact/signals";
import type { DriveOptions, Flow, Limits, LogLine, Run, Update, Wait } from "../../index";
import type { Bench } from "./bench";
import { lastFiringOf } from "./flat-ids";
import { Redraw } from "./redraw";
import { describeSideEffect, raisedLimits } from "./warnings";

/** What a person must accept first: side effects that a branch may repeat, or limits above the usual. */
interface Warning {
  about: "effects" | "limits";
  items: string[];
  answer(accepts: boolean): void;
}

/** What a model has sent of a reply that is not complete. */
export interface Stream {
  callId: string;
  /** The agent or node that asks. */
  agentId: string;
  text: string;
  reasoning: string;
}

/** A run on screen or being driven, and what a person does with it. */
export class Session {
  readonly id: string;
  /** The newest view. */
  readonly run;
  /** The step that the timeline is at. Absent while it follows the run. */
  readonly cursor = signal<number | undefined>(undefined);
  readonly view = computed(() =>
    this.cursor.value === undefined ? this.run.value : this.run.value.at(this.cursor.value),
  );
  readonly log = computed(() => this.view.value.log);
  readonly duration = computed(() => this.run.value.events.at(-1)?.elapsed ?? 0);
  readonly tab = signal<string | undefined>(undefined);
  readonly agentId = signal("root");
  /** What is selected of a graph: `line:<id>`, `node:<id>` or `edge:<id>`. */
  readonly picked = signal<string | undefined>(undefined);
  readonly focus = computed(() => focusOf(this.picked.value, this.log.value, this.view.value));
  /** The run that this one is being compared with. */
  readonly otherId = signal<string | undefined>(undefined);
  /** Where the person is in the run, as a URL's query. */
  readonly place = computed(() => {
    const { cursor, tab, agentId, picked, otherId } = this;
    const parts = { step: cursor, view: tab, agent: agentId, picked, with: otherId };
    const set = Object.entries(parts).filter(([, { value }]) => value !== undefined && value !== "root");
    return String(new URLSearchParams(set.map(([name, { value }]) => [name, `${value}`])));
  });
  readonly breakpoints = signal<ReadonlySet<string>>(new Set());
  readonly driver = signal<"here" | "pausing" | "elsewhere" | undefined>(undefined);
  /** It is being driven, and the timeline follows it. */
  readonly isLive = computed(() => this.driver.value !== undefined && this.cursor.value === undefined);
  readonly streams = signal<Stream[]>([]);
  readonly waits = signal<Wait[]>([]);
  readonly warning = signal<Warning | undefined>(undefined);
  /** By agent or node, and then by call. */
  readonly #streams = new Map<string, Map<string, Stream>>();
  #driving?: { flow: Flow; stop: AbortController; ended: Promise<unknown> };
  readonly #redraw = new Redraw(() => this.#show());
  #hasConsent = false;

  constructor(
    readonly bench: Bench,
    run: Run,
  ) {
    this.id = run.id;
    this.run = signal(run);
  }

  goTo(place: URLSearchParams): void {
    const step = Number.parseInt(place.get("step") ?? "", 10);
    batch(() => {
      this.cursor.value = step >= 0 && step < this.run.value.steps ? step : undefined;
      this.tab.value = place.get("view") ?? undefined;
      this.agentId.value = place.get("agent") ?? "root";
      this.picked.value = place.get("picked") ?? undefined;
      this.otherId.value = place.get("with") ?? undefined;
    });
  }

  drive(): Promise<void> {
    return this.#advance((flow, run, options) =>
      run.failure ? flow.retry(run, { ...options, limits: this.#raisedFor(run) }) : flow.drive(run, options),
    );
  }

  step(): Promise<void> {
    return this.#advance((flow, run, { signal }) => flow.step(run, { signal, eagerChildren: false }));
  }

  /** Throws if the message does not get to the run, so that whoever typed it can keep it. */
  async send(text: string, files: File[] = []): Promise<void> {
    let isSent = false;
    await this.#advance((flow, run, options) => {
      isSent = true;
      return flow.send(run, text, { ...options, attachments: files });
    });
    if (!isSent) throw new Error("The message was not sent.");
  }

  pause(): void {
    this.#driving?.flow.pause(this.run.value);
    this.driver.value = "pausing";
  }

  stop(): Promise<void> {
    this.warning.value?.answer(false);
    this.#driving?.stop.abort();
    return this.rested();
  }

  /** Resolves once it is not being driven here. */
  async rested(): Promise<void> {
    await this.#driving?.ended.catch(Boolean);
  }

  /** Changes the run where the timeline is, which anywhere but at its end makes a branch. Then goes on with it. */
  async steer(
    change: (view: Run) => Run,
    next: (session: Session) => unknown = (session) => session.drive(),
  ): Promise<void> {
    const newest = this.run.value.latest;
    const changed = change(this.cursor.value === undefined ? newest : this.view.value.branch());
    const effects =
      changed.id === this.id ? [] : newest.sideEffectsMissingFrom(changed).map(describeSideEffect);
    if (!(await this.#confirm("effects", effects))) return;
    await this.bench.store?.save(changed).catch((error) => {
      // A change at the end is in the run by now, saved or not.
      this.#show();
      throw error;
    });
    const session = this.bench.show(changed);
    batch(() => {
      session.run.value = changed.latest;
      session.agentId.value = this.agentId.value;
      session.breakpoints.value = this.breakpoints.value;
      session.tab.value = this.tab.value;
    });
    if (!session.#driving) await next(session);
  }

  /** Follows what other tabs do to the run, until the function that it gives is called. */
  watch(): () => void {
    const { store } = this.bench;
    if (!store || this.#driving) return () => {};
    const ended = new AbortController();
    const checkDriver = async (): Promise<void> => {
      if (!(await store.isDrivenElsewhere(this.id)) || this.driver.value || ended.signal.aborted) return;
      this.driver.value = "elsewhere";
      await store.whenIdle(this.id, ended).catch(Boolean);
      if (this.driver.value === "elsewhere") this.driver.value = undefined;
    };
    const unsubscribe = store.subscribe((id) => {
      if (id === this.id) catchUp();
    });
    const catchUp = (): Promise<void> =>
      this.bench.attempt(async () => {
        const run = await store.refresh(this.run.value);
        if (!ended.signal.aborted) this.run.value = run;
        await checkDriver();
      });
    catchUp();
    return () => {
      ended.abort();
      unsubscribe();
    };
  }

  async #advance(go: (flow: Flow, run: Run, options: DriveOptions) => Promise<Run>): Promise<void> {
    if (this.cursor.value !== undefined)
      return this.steer(
        (branch) => branch,
        (session) => session.#advance(go),
      );
    this.#hasConsent ||= await this.#confirm(
      "limits",
      raisedLimits(this.run.value, this.bench.limits, this.bench.agentLimits),
    );
    if (!this.#hasConsent || !(await this.bench.prepare()) || this.#driving) return;
    const flow = this.bench.flowFor(this.run.value);
    const stop = new AbortController();
    const unsubscribe = flow.subscribe((update) => this.#take(update));
    const breakpoints = { has: (id: string) => this.breakpoints.value.has(id) };
    const ended = this.#caughtUp().then((run) =>
      this.driver.value === "pausing" ? run : go(flow, run, { signal: stop.signal, breakpoints }),
    );
    this.#driving = { flow, stop, ended };
    this.driver.value = "here";
    this.bench.setLive(this, true);
    try {
      const run = await ended;
      if (!run.finished) this.bench.noteResting(flow);
      if (run.id !== this.id) this.bench.show(run);
    } finally {
      unsubscribe();
      this.#driving = undefined;
      this.#streams.clear();
      batch(() => {
        this.#show();
        this.driver.value = undefined;
        this.bench.setLive(this, false);
      });
    }
  }

  /** Driving a view that another tab has overtaken would branch it, and repeat that tab's side effects unasked. */
  async #caughtUp(): Promise<Run> {
    // A store that cannot be read fails the run at its first write.
    const fresh = await this.bench.store?.refresh(this.run.value).catch(() => undefined);
    this.run.value = (fresh ?? this.run.value).latest;
    return this.run.value;
  }

  #confirm(about: Warning["about"], items: string[]): Promise<boolean> | true {
    if (items.length === 0) return true;
    this.warning.value?.answer(false);
    return new Promise((resolve) => {
      const answer = (accepts: boolean): void => {
        this.warning.value = undefined;
        resolve(accepts);
      };
      this.warning.value = { about, items, answer };
    });
  }

  /** A run that has spent a budget goes on under the bench's. Its other limits stay as they are. */
  #raisedFor(run: Run): Limits {
    if (run.failure?.code !== "ACTIVATION_DENIED") return {};
    // Where the bench has no limit in dollars any more, the run has none either, unless its graph sets one.
    const { tokens, actions, dollars = Object(run.graph?.limits).dollars ?? Infinity } = this.bench.limits;
    if (run.record.budgetActions === 0) return { actions };
    return run.settings.limits.dollars ? { tokens, dollars } : { tokens };
  }

  #take(update: Update): void {
    if (update.type === "event") {
      if (update.run.id !== this.id) return;
      const { event } = update;
      if ("seq" in event || "nodeId" in event)
        this.#streams.delete("seq" in event ? event.agentId : event.nodeId);
    } else {
      const { runId, agentId, callId, isQuery } = update;
      if (runId !== this.id || (isQuery && "text" in update)) return;
      const calls = this.#streams.get(agentId) ?? new Map<string, Stream>();
      this.#streams.set(agentId, calls);
      if ("text" in update) {
        const stream = calls.get(callId) ?? { callId, agentId, text: "", reasoning: "" };
        const field = update.type === "token" ? "text" : "reasoning";
        calls.set(callId, { ...stream, [field]: stream[field] + update.text });
      } else calls.delete(callId);
    }
    this.#redraw.request();
  }

  #show(): void {
    batch(() => {
      this.run.value = this.run.value.latest;
      this.streams.value = [...this.#streams.values().flatMap((calls) => calls.values())];
      this.waits.value = this.#driving?.flow.waits(this.run.value) ?? [];
    });
  }
}

/** With nothing picked, the inspector follows the latest firing, until there is a result. */
function focusOf(
  picked: string | undefined,
  log: LogLine[],
  view: Run,
): { line?: LogLine; node?: string; edge?: string } {
  const [, kind, id = ""] = /^(\w+):(.*)$/s.exec(picked ?? "") ?? [];
  if (kind === "edge") return { edge: id };
  if (kind === "node") {
    const line = lastFiringOf(id, log);
    return { line, node: line?.nodeId ?? id };
  }
  const hasResult = view.graph && view.result() !== undefined;
  const line =
    log.find((one) => one.id === id) ??
    (hasResult
      ? undefined
      : (view.failure && log.findLast(({ status }) => status === "failed")) ||
        log.findLast(({ status }) => status !== "skipped"));
  return { line, node: line?.walk ? undefined : line?.nodeId };
}
