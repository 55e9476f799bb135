import { computed, signal } from "@preact/signals";
import type { Failure, Flow, Limits, ModelConfig, Run, Store, Update } from "../../index";
import type { OwnAgentLimits } from "../state/frontend";
import { Frontend, type ListedRun } from "../state/frontend";
import { OpenRun } from "../state/open-run";
import type { makeFlow } from "./make-flow";
import type { Emit, StartRequest, WidgetOptions } from "./options";
import { SourceLoader } from "./source-loader";
import { checkRequest, inputsFor } from "./start-inputs";

/** The frontend of a `<tabloom-run>`. It lasts as long as the element does, whether or not that is in a page. */
export class Widget extends Frontend<OpenRun> {
  override readonly leadsWithResult = true;
  readonly options = signal<WidgetOptions>({});
  readonly loader = new SourceLoader({
    onClosing: () => this.#clear(),
    onOpening: ({ run }) => run && this.#fetchEngine(),
    onOpened: ({ run }) => run && this.show(run),
    onFault: (error) => this.emit("error", { error }),
  });
  readonly openRun = signal<OpenRun | undefined>(undefined);
  /** The run that was started last, and its branches. */
  readonly runs = signal<(ListedRun & { openRun: OpenRun })[]>([]);
  /** The visitor's model, with their key. It is never stored. */
  readonly ownModel = signal<ModelConfig | undefined>(undefined);
  #makeFlow?: typeof makeFlow;
  readonly #flow = computed(() => {
    const make = this.#makeFlow;
    if (!make) throw new Error("The element has no run yet.");
    const flow = make(this.options.value, this.loader.source.value ?? {}, this.runtime, this.ownModel.value);
    flow.subscribe((update) => this.#relay(update));
    return flow;
  });
  #isInPage = false;
  /** A drive has begun, and its `start` event is yet to be sent. That goes out with the first update of the run. */
  #isStarting = false;
  /** Requests to start and to send run one after another. This is the last of them. */
  #queue: Promise<unknown> = Promise.resolve();
  /** Counts the calls of `stop`. A request in the queue is no longer wanted if this has changed since it was made. */
  #stops = 0;

  constructor(private readonly emit: Emit) {
    super();
  }

  get store(): Store | undefined {
    return this.loader.source.value?.store;
  }

  get limits(): Limits {
    return this.options.value.limits ?? {};
  }

  get agentLimits(): OwnAgentLimits {
    return this.options.value;
  }

  get run(): Run | undefined {
    return this.openRun.value?.run.value.latest;
  }

  set(change: WidgetOptions): void {
    const old = this.options.peek();
    // Frameworks clear a property with null.
    const given = Object.entries(change).map(([name, value]) => [name, value ?? undefined]);
    if (given.every(([name, value]) => Reflect.get(old, name) === value)) return;
    this.options.value = { ...old, ...Object.fromEntries(given) };
    // A page sets several properties in a row. Waiting a microtask opens only the source that they end up naming.
    queueMicrotask(() => this.#isInPage && this.loader.open(this.options.value));
    if (this.#hasHostModel) this.settingsOpen.value = false;
  }

  enterPage(): void {
    this.#isInPage = true;
    queueMicrotask(() => this.loader.open(this.options.value, { retries: true }));
  }

  /** Stops the run and ends the workers. The run is kept, here or in the store, in case the element is put back. */
  async leavePage(): Promise<void> {
    this.#isInPage = false;
    await (this.options.value.store ? this.loader.close() : this.stop());
    if (this.#isInPage) return;
    this.freeSandboxes();
    this.runtime.close();
  }

  start(request: StartRequest): Promise<Run> {
    this.stop();
    return this.startInTurn(request);
  }

  /** Like `start`, but it lets the run that is moving end first. */
  startInTurn(request: StartRequest): Promise<Run> {
    return this.#inTurn((isWanted) => this.#begin(request, isWanted));
  }

  send(text: string): Promise<Run> {
    return this.#inTurn(async (isWanted) => {
      const openRun = this.openRun.value;
      if (!openRun) return this.#begin({ query: text }, isWanted);
      if (isWanted()) await openRun.send(text);
      return this.run ?? openRun.run.value;
    });
  }

  override async stop(): Promise<void> {
    this.#stops++;
    this.settingsOpen.value = false;
    await Promise.all([super.stop(), this.openRun.value?.stop()]);
  }

  /** Goes back to the form that starts a run. */
  startAfresh(): void {
    this.loader.source.value?.remember?.(undefined);
    this.#clear();
  }

  #clear(): Promise<void> {
    const stopped = this.stop();
    this.openRun.value = undefined;
    this.viewer.close();
    this.runs.value = [];
    this.freeSandboxes();
    return stopped;
  }

  canFixInSettings({ code }: Failure): boolean {
    return code === "LLM_FAILED" && !this.#hasHostModel;
  }

  flowFor(): Flow {
    return this.#flow.value;
  }

  async prepare(): Promise<boolean> {
    const { modelsLacking } = await import("./widget-models");
    const isReady = (): boolean =>
      this.ownModel.value !== undefined ||
      modelsLacking(this.loader.source.value ?? {}, this.options.value).length === 0;
    if (isReady()) return true;
    this.settingsOpen.value = true;
    await new Promise<void>((resolve) => {
      const unsubscribe = this.settingsOpen.subscribe((isOpen) => {
        if (isOpen) return;
        unsubscribe();
        resolve();
      });
    });
    return isReady();
  }

  async load(id: string): Promise<Run> {
    const run =
      this.runs.value.find((listed) => listed.id === id)?.openRun.run.value ?? (await this.store?.load(id));
    if (!run) throw new Error("That run is not on this page.");
    return run;
  }

  show(run: Run): OpenRun {
    const listed = this.runs.value.find(({ id }) => id === run.id);
    const openRun = listed?.openRun ?? new OpenRun(this, run);
    if (!listed)
      this.runs.value = [
        { id: run.id, origin: run.origin, createdAt: Date.now(), openRun },
        ...this.runs.value,
      ];
    this.openRun.value = openRun;
    this.loader.source.value?.remember?.(run.id);
    this.notice.value = undefined;
    return openRun;
  }

  override setLive(openRun: OpenRun, isLive: boolean): void {
    super.setLive(openRun, isLive);
    const run = openRun.run.value.latest;
    this.#isStarting = isLive;
    // A listener may start, send or stop, so it is called only once the drive has been tidied up.
    if (!isLive) queueMicrotask(() => this.emit(run.finished ? "finish" : "wait", { run }));
  }

  get #hasHostModel(): boolean {
    const { model, models } = this.options.peek();
    return Boolean(model ?? models?.default);
  }

  async #fetchEngine(): Promise<void> {
    this.#makeFlow ??= (await import("./make-flow")).makeFlow;
  }

  /** Does `work` once the source is open, and earlier requests and any drive have ended. */
  #inTurn(work: (isWanted: () => boolean) => Promise<Run>): Promise<Run> {
    const opened = this.loader.open(this.options.value, { retries: true });
    const stops = this.#stops;
    const done = this.#queue.then(async () => {
      await opened;
      await Promise.all(Array.from(this.live.value.values(), (openRun) => openRun.whenIdle()));
      if (this.loader.fault.value) throw this.loader.fault.value;
      return work(() => stops === this.#stops);
    });
    this.#queue = done.catch(() => {
      // The caller is given the error, and the next request goes ahead all the same.
    });
    return done;
  }

  async #begin(
    { query = this.options.value.query, inputs }: StartRequest,
    isWanted: () => boolean,
  ): Promise<Run> {
    checkRequest({ query, inputs }, this.options.value);
    await this.#fetchEngine();
    const mayStart = isWanted() && (await this.prepare()) && isWanted();
    const flow = this.#flow.value;
    const graph = this.loader.source.value?.graph;
    const run = flow.start(graph ?? query ?? "", {
      inputs: inputsFor(graph, { query, inputs }, this.options.value.inputs),
    });
    // The caller is owed a run even so, and gets one that is cancelled.
    if (!mayStart) return flow.drive(run, { signal: AbortSignal.abort() });
    this.runs.value = [];
    this.freeSandboxes();
    const openRun = this.show(run);
    if (run.finished) this.emit("finish", { run });
    else if (!graph?.requiresUserMessage) await openRun.drive();
    else if (query) await openRun.send(query);
    return openRun.run.value.latest;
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
