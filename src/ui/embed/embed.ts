import { computed, signal } from "@preact/signals";
import type { Failure, Flow, Limits, ModelConfig, Run, Store, Update } from "../../index";
import { Bench, type ListedRun } from "../state/bench";
import { Session } from "../state/session";
import type { makeFlow } from "./flow";
import { checkRequest, inputsFor, modelsLacking } from "./needs";
import { Opening } from "./opening";
import type { Emit, Options, Request } from "./options";

/** The state of a `<tabloom-run>`. It lasts as long as the element, in a page or out of one. */
export class Embed extends Bench {
  override readonly leadsWithResult = true;
  readonly options = signal<Options>({});
  readonly opening = new Opening({
    onClosing: () => this.#clear(),
    onOpening: ({ run }) => run && this.#fetchEngine(),
    onOpened: ({ run }) => run && this.show(run),
    onFault: (error) => this.emit("error", { error }),
  });
  readonly session = signal<Session | undefined>(undefined);
  /** The run that was started last, and its branches. */
  readonly runs = signal<(ListedRun & { session: Session })[]>([]);
  /** The visitor's model, with their key. It is never stored. */
  readonly ownModel = signal<ModelConfig | undefined>(undefined);
  #makeFlow?: typeof makeFlow;
  readonly #flow = computed(() => {
    const make = this.#makeFlow;
    if (!make) throw new Error("The element has no run yet.");
    const flow = make(this.options.value, this.opening.source.value ?? {}, this.runtime, this.ownModel.value);
    flow.subscribe((update) => this.#relay(update));
    return flow;
  });
  #isInPage = false;
  /** A run has been set going, and has not moved yet. */
  #isStarting = false;
  /** Settles once all that was asked for so far has been done. */
  #queue: Promise<unknown> = Promise.resolve();
  /** Counts the stops, each of which cancels all that was asked for before it. */
  #stops = 0;

  constructor(private readonly emit: Emit) {
    super();
  }

  get store(): Store | undefined {
    return this.opening.source.value?.store;
  }

  get limits(): Limits {
    return this.options.value.limits ?? {};
  }

  get agentLimits(): Bench["agentLimits"] {
    return this.options.value;
  }

  get run(): Run | undefined {
    return this.session.value?.run.value.latest;
  }

  set(change: Options): void {
    const old = this.options.peek();
    // Frameworks clear a property with null.
    const given = Object.entries(change).map(([name, value]) => [name, value ?? undefined]);
    if (given.every(([name, value]) => Reflect.get(old, name) === value)) return;
    this.options.value = { ...old, ...Object.fromEntries(given) };
    // Properties come in bunches, and only the last state of a bunch is worth opening.
    queueMicrotask(() => this.#isInPage && this.opening.open(this.options.value));
    if (this.#hasHostModel) this.settingsOpen.value = false;
  }

  enterPage(): void {
    this.#isInPage = true;
    queueMicrotask(() => this.opening.open(this.options.value, { retries: true }));
  }

  /** Its run is kept, here or in its store, and can be continued if the element comes back. */
  async leavePage(): Promise<void> {
    this.#isInPage = false;
    await (this.options.value.store ? this.opening.close() : this.stop());
    if (this.#isInPage) return;
    this.freeSandboxes();
    this.runtime.close();
  }

  start(request: Request): Promise<Run> {
    this.stop();
    return this.startInTurn(request);
  }

  /** Like `start`, but it lets the run that is moving end first. */
  startInTurn(request: Request): Promise<Run> {
    return this.#inTurn((isWanted) => this.#begin(request, isWanted));
  }

  send(text: string): Promise<Run> {
    return this.#inTurn(async (isWanted) => {
      const session = this.session.value;
      if (!session) return this.#begin({ query: text }, isWanted);
      if (isWanted()) await session.send(text);
      return this.run ?? session.run.value;
    });
  }

  override async stop(): Promise<void> {
    this.#stops++;
    this.settingsOpen.value = false;
    await Promise.all([super.stop(), this.session.value?.stop()]);
  }

  /** Goes back to the form that starts a run. */
  startAfresh(): void {
    this.opening.source.value?.remember?.(undefined);
    this.#clear();
  }

  #clear(): Promise<void> {
    const stopped = this.stop();
    this.session.value = undefined;
    this.runs.value = [];
    this.freeSandboxes();
    return stopped;
  }

  settingsMend({ code }: Failure): boolean {
    return code === "LLM_FAILED" && !this.#hasHostModel;
  }

  flowFor(): Flow {
    return this.#flow.value;
  }

  async prepare(): Promise<boolean> {
    const isReady = (): boolean =>
      this.ownModel.value !== undefined ||
      modelsLacking(this.opening.source.value ?? {}, this.options.value).length === 0;
    if (isReady()) return true;
    this.settingsOpen.value = true;
    await new Promise<void>((resolve) => {
      const stop = this.settingsOpen.subscribe((isOpen) => isOpen || resolve(stop()));
    });
    return isReady();
  }

  async load(id: string): Promise<Run> {
    const run =
      this.runs.value.find((listed) => listed.id === id)?.session.run.value ?? (await this.store?.load(id));
    if (!run) throw new Error("That run is not on this page.");
    return run;
  }

  show(run: Run): Session {
    const listed = this.runs.value.find(({ id }) => id === run.id);
    const session = listed?.session ?? new Session(this, run);
    if (!listed)
      this.runs.value = [
        { id: run.id, origin: run.origin, createdAt: Date.now(), session },
        ...this.runs.value,
      ];
    this.session.value = session;
    this.opening.source.value?.remember?.(run.id);
    this.notice.value = undefined;
    return session;
  }

  override setLive(session: Session, isLive: boolean): void {
    super.setLive(session, isLive);
    const run = session.run.value.latest;
    this.#isStarting = isLive;
    // A listener may start, send or stop, so it is called once the session is in order.
    if (!isLive) queueMicrotask(() => this.emit(run.finished ? "finish" : "wait", { run }));
  }

  get #hasHostModel(): boolean {
    const { model, models } = this.options.peek();
    return Boolean(model ?? models?.default);
  }

  async #fetchEngine(): Promise<void> {
    this.#makeFlow ??= (await import("./flow")).makeFlow;
  }

  #inTurn(work: (isWanted: () => boolean) => Promise<Run>): Promise<Run> {
    const [opened, stops] = [this.opening.open(this.options.value, { retries: true }), this.#stops];
    const done = this.#queue.then(async () => {
      await opened;
      await Promise.all(Array.from(this.live.value.values(), (session) => session.rested()));
      if (this.opening.fault.value) throw this.opening.fault.value;
      return work(() => stops === this.#stops);
    });
    this.#queue = done.catch(Boolean);
    return done;
  }

  async #begin({ query = this.options.value.query, inputs }: Request, isWanted: () => boolean): Promise<Run> {
    checkRequest({ query, inputs }, this.options.value);
    await this.#fetchEngine();
    const mayStart = isWanted() && (await this.prepare()) && isWanted();
    const [flow, graph] = [this.#flow.value, this.opening.source.value?.graph];
    const run = flow.start(graph ?? query ?? "", {
      inputs: inputsFor(graph, { query, inputs }, this.options.value.inputs),
    });
    if (!mayStart) return flow.drive(run, { signal: AbortSignal.abort() });
    this.runs.value = [];
    this.freeSandboxes();
    const session = this.show(run);
    if (run.finished) this.emit("finish", { run });
    else if (!graph?.requiresUserMessage) await session.drive();
    else if (query) await session.send(query);
    return session.run.value.latest;
  }

  #relay(update: Update): void {
    const { run } = this;
    if (this.#isStarting && run) {
      this.#isStarting = false;
      this.emit("start", { run });
    }
    if (update.type === "event") this.emit("event", { run: update.run, event: update.event });
    if (update.type === "token")
      this.emit("token", {
        runId: update.runId,
        agentId: update.agentId,
        callId: update.callId,
        text: update.text,
      });
  }
}
