import { batch, computed, signal } from "@preact/signals";
import {
  DEFAULT_LIMITS,
  FILE_TOOLS,
  Flow,
  type FlowOptions,
  importGraph,
  importRun,
  type JsonObject,
  openStore,
  type Records,
  type Run,
  type RunSummary,
  type Store,
  type TabloomError,
} from "../index";
import { DEMO_MODEL, DEMO_QUESTION, demoLog, scriptedModel } from "./demo";
import { Draft } from "./draft";
import { type Example, loadExample, scriptedModelOf } from "./examples";
import { RunList } from "./run-list";
import { Session } from "./session";
import { loadSettings, modelOf, type Settings, saveSettings } from "./settings";

export interface WorkbenchOptions {
  storeName: string;
  ownsUrl: boolean;
}

export interface Notice {
  text: string;
  undo?(): void;
}

const RECORDS_ROUTE = "#/records";
const RUN_ROUTE = /^#\/run\/(\w+)$/;

/** The application's state: the stored runs, the one on screen, and the settings. */
export class Workbench {
  readonly settings;
  readonly draft = new Draft();
  readonly list = new RunList((id) => this.#noteDeletion(id));
  /** The runs that this tab is driving. */
  readonly live = signal<ReadonlyMap<string, Session>>(new Map());
  readonly session = signal<Session | undefined>(undefined);
  readonly notice = signal<Notice | undefined>(undefined);
  readonly recordsOpen = signal(false);
  readonly settingsOpen = signal(false);
  readonly #store = signal<Store | undefined>(undefined);
  readonly #opened: Promise<void>;
  readonly #closed = new AbortController();
  readonly #flow = computed(() => this.#newFlow({ model: modelOf(this.settings.value) }));
  readonly #demoFlow = computed(() => this.#newFlow({ models: { [DEMO_MODEL]: scriptedModel } }));
  readonly #exampleFlows = new WeakMap<object, Flow>();
  /** What Undo brings back: all that was deleted while the notice was up. */
  #deleted: Run[] = [];

  constructor(private readonly options: WorkbenchOptions) {
    this.settings = signal(loadSettings(options.storeName));
    this.#opened = this.#openStore();
    if (!options.ownsUrl) return;
    addEventListener("hashchange", () => this.#followUrl(), { signal: this.#closed.signal });
    this.#followUrl();
  }

  get store(): Store | undefined {
    return this.#store.value;
  }

  get records(): Records {
    return this.#flow.value.records;
  }

  flowFor(run: Run): Flow {
    const scripted = run.graph?.scripted;
    if (!isScripted(run)) return this.#flow.value;
    if (!scripted) return this.#demoFlow.value;
    const flow =
      this.#exampleFlows.get(scripted as object) ?? this.#newFlow({ model: scriptedModelOf(scripted) });
    this.#exampleFlows.set(scripted as object, flow);
    return flow;
  }

  /** Throws if the settings cannot work. */
  configure(settings: Settings): void {
    new Flow({ model: modelOf(settings), limits: { tokens: settings.tokens } }).dispose();
    this.settings.value = settings;
    saveSettings(this.options.storeName, settings);
  }

  /** Does what a person asked for, and tells them if it fails. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.notice.value = { text: (error as Error).message };
    }
  }

  async ask(): Promise<void> {
    await this.#opened;
    const run = this.#flow.value.start(this.draft.query.value, { inputs: this.draft.inputs });
    this.draft.clear();
    await this.show(run).drive();
  }

  async runDemo(): Promise<void> {
    const [log] = await Promise.all([demoLog(), this.#opened]);
    await this.show(
      this.#demoFlow.value.start(DEMO_QUESTION, { inputs: { log }, model: DEMO_MODEL }),
    ).drive();
  }

  async runExample(example: Example): Promise<void> {
    const [graph] = await Promise.all([loadExample(example), this.#opened]);
    await this.show(this.#flow.value.start(graph, { inputs: graph.example_inputs as JsonObject })).drive();
  }

  /** Opens a run's archive or a graph's file. Nothing runs until the person says so. */
  async import(file: File): Promise<void> {
    const isGraph = file.name.toLowerCase().endsWith(".json");
    const run = isGraph
      ? this.#flow.value.start(importGraph(await file.text()), { inputs: this.draft.inputs })
      : await importRun(file);
    await this.store?.save(run);
    this.show(run);
  }

  async open(id: string): Promise<void> {
    await this.#opened;
    const gone = (error: TabloomError): never => {
      throw error.code === "RUN_NOT_FOUND" ? new Error("That run has been deleted.") : error;
    };
    const run = this.live.value.get(id)?.run.value ?? (await this.store?.load(id).catch(gone));
    if (run) this.show(run);
  }

  async delete({ id, title }: RunSummary): Promise<void> {
    const { store } = this;
    await this.live.value.get(id)?.stop();
    const run = await store?.load(id).catch(() => undefined);
    await store?.delete(id);
    const deleted = [...(this.notice.value?.undo ? this.#deleted : []), ...(run ? [run] : [])];
    if (this.session.value?.id === id) this.goHome();
    this.#deleted = deleted;
    this.notice.value = {
      text:
        deleted.length > 1 ? `${deleted.length} runs were deleted.` : `“${title.slice(0, 60)}” was deleted.`,
      undo: () => this.attempt(() => Promise.all(deleted.map((one) => store?.save(one)))),
    };
  }

  show(run: Run): Session {
    const current = this.session.value;
    const session =
      current?.id === run.id ? current : (this.live.value.get(run.id) ?? new Session(this, run));
    this.#go(session, `#/run/${run.id}`);
    return session;
  }

  goHome(): void {
    this.#go(undefined, "#/");
  }

  showRecords(): void {
    this.#go(undefined, RECORDS_ROUTE);
  }

  setLive(session: Session, isLive: boolean): void {
    const live = new Map(this.live.value);
    if (isLive) live.set(session.id, session);
    else live.delete(session.id);
    this.live.value = live;
  }

  close(): void {
    this.#closed.abort();
    const stopped = Array.from(this.live.value.values(), (session) => session.stop());
    Promise.all([this.#opened, ...stopped]).then(() => this.store?.close());
  }

  #go(session: Session | undefined, hash: string): void {
    batch(() => {
      this.session.value = session;
      this.recordsOpen.value = hash === RECORDS_ROUTE;
      this.notice.value = undefined;
    });
    if (this.options.ownsUrl && (location.hash || "#/") !== hash) history.pushState(null, "", hash);
  }

  #followUrl(): void {
    const id = RUN_ROUTE.exec(location.hash)?.[1];
    if (id) this.attempt(() => this.open(id));
    else [this.session.value, this.recordsOpen.value] = [undefined, location.hash === RECORDS_ROUTE];
  }

  async #openStore(): Promise<void> {
    try {
      const store = await openStore(this.options.storeName);
      this.#store.value = store;
      await this.list.follow(store, this.#closed.signal);
    } catch (error) {
      this.notice.value = {
        text: `${(error as Error).message} Runs last only until this tab closes, unless you export them.`,
      };
    }
  }

  #noteDeletion(id: string): void {
    if (this.session.value?.id === id)
      this.notice.value ??= { text: "This run was deleted in another tab. Going on with it saves it again." };
  }

  #newFlow(models: FlowOptions): Flow {
    // Left unset, the default also keeps routed flows to their own, smaller budget.
    const { tokens } = this.settings.value;
    const limits = tokens === DEFAULT_LIMITS.tokens ? {} : { tokens };
    return new Flow({
      ...models,
      store: this.store,
      tools: FILE_TOOLS,
      askUser: true,
      eagerChildren: true,
      cellMemoryMb: 1024,
      limits,
    });
  }
}

export function isScripted(run: Run): boolean {
  const [first] = run.events;
  return first?.type === "user_query" ? first.model === DEMO_MODEL : run.graph?.scripted instanceof Object;
}
