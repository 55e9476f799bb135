import { batch, computed, signal } from "@preact/signals";
import {
  type Failure,
  Flow,
  type Graph,
  importRun,
  type JsonObject,
  type Limits,
  openStore,
  type Run,
  type RunSummary,
  type SavedGraph,
  type Store,
  type TabloomError,
} from "../../../index";
import { DEMO_QUESTION, demoLog } from "../../demo/demo";
import { DEMO_MODEL } from "../../demo/scripted";
import { type Example, loadExample } from "../../examples/index";
import { finishLogin } from "../../settings/openrouter";
import {
  boundsOf,
  loadSettings,
  modelsOf,
  ownOptionsOf,
  type Settings,
  saveSettings,
} from "../../settings/settings";
import { readGraph } from "../../sharing/graph-file";
import { Bench } from "../../state/bench";
import { Session } from "../../state/session";
import { Address, NEW_GRAPH, RECORDS } from "./address";
import { Draft } from "./draft";
import { Flows } from "./flows";
import { Library, nameOf } from "./library";

export interface WorkbenchOptions {
  storeName: string;
  ownsUrl: boolean;
}

/** A graph for the editor. One that has not been saved has no id. */
export type OpenGraph = Partial<Omit<SavedGraph, "graph">> & { graph: object };

/** What is on screen, under its address. With nothing else, that is the home screen. */
interface Screen {
  hash: string;
  session?: Session;
  graph?: OpenGraph;
}

/** The application's state: what is stored, what is on screen, and the settings. */
export class Workbench extends Bench {
  readonly settings;
  readonly flows;
  readonly draft = new Draft();
  readonly library = new Library((id) => this.#noteDeletion(id));
  readonly runs = this.library.runs;
  readonly screen = signal<Screen>({ hash: "#/" });
  readonly session = computed(() => this.screen.value.session);
  readonly showsRecords = computed(() => this.screen.value.hash === RECORDS);
  readonly #store = signal<Store | undefined>(undefined);
  /** Resolves once the store is open, or has failed to. */
  readonly opened: Promise<void>;
  readonly #address?: Address;
  readonly #closed = new AbortController();
  /** What Undo does: it brings back all that was deleted while the notice was up. */
  #undos: (() => unknown)[] = [];
  /** Why there is no store. */
  #storeFault?: string;

  constructor(readonly options: WorkbenchOptions) {
    super();
    this.settings = signal(loadSettings(options.storeName));
    this.flows = new Flows(this.settings, this.#store, this.runtime, (text) => {
      this.notice.value = { text };
    });
    this.opened = this.#openStore();
    this.flows.connect(this.settings.value.servers);
    if (!options.ownsUrl) return;
    finishLogin();
    this.#address = new Address(this, this.#closed.signal);
    this.#address.follow();
  }

  get store(): Store | undefined {
    return this.#store.value;
  }

  /** Throws if the settings cannot work. */
  configure(settings: Settings): void {
    for (const list of [settings.models, settings.servers]) {
      const twice = list.find(({ name }, index) => list.findIndex((other) => other.name === name) < index);
      if (twice) throw new Error(`The name "${twice.name}" is given twice.`);
    }
    const keyless = settings.models.find(
      ({ name, model }) => model && !Object.hasOwn(modelsOf(settings), name),
    );
    if (keyless && keyless.name === "default") throw new Error("The model needs an API key.");
    new Flow({ ...ownOptionsOf(settings), ...boundsOf(settings) }).dispose();
    this.settings.value = settings;
    this.flows.connect(settings.servers);
    try {
      saveSettings(this.options.storeName, settings);
    } catch {
      this.notice.value = {
        text: "The browser would not store the settings. They hold until you leave this page.",
      };
    }
  }

  get limits(): Limits {
    const { tokens, dollars } = this.settings.value;
    return { tokens, dollars };
  }

  get agentLimits(): Bench["agentLimits"] {
    return boundsOf(this.settings.value);
  }

  settingsMend({ code }: Failure): boolean {
    return code === "LLM_FAILED" || code === "ACTIVATION_DENIED";
  }

  flowFor(run: Run): Flow {
    return this.flows.forRun(run);
  }

  async prepare(): Promise<boolean> {
    const waiting = { text: "Waiting for an MCP server to answer…" };
    const timer = setTimeout(() => {
      this.notice.value = waiting;
    }, 300);
    await this.flows.ready();
    clearTimeout(timer);
    if (this.notice.value === waiting) this.notice.value = undefined;
    return true;
  }

  async ask(): Promise<void> {
    await this.opened;
    const run = this.flows.own.value.start(this.draft.query.value, { inputs: this.draft.inputs });
    this.draft.clear();
    await this.show(run).drive();
  }

  async runDemo(): Promise<void> {
    const [log] = await Promise.all([demoLog(), this.opened]);
    await this.show(
      this.flows.demo.value.start(DEMO_QUESTION, { inputs: { log }, model: DEMO_MODEL }),
    ).drive();
  }

  async runExample(example: Example): Promise<void> {
    await (await this.startGraph(await loadExample(example))).drive();
  }

  /** Shows a new run of a graph, whose inputs are its own and the files in the task box. */
  async startGraph(graph: Graph, reusing?: string): Promise<Session> {
    await Promise.all([this.opened, this.prepare()]);
    const inputs = { ...this.draft.inputs, ...(graph.example_inputs as JsonObject) };
    const reuse = reusing ? await this.load(reusing) : undefined;
    return this.show(this.flows.forGraph(graph).start(graph, { inputs, reuse }));
  }

  /** Opens a run's archive or a graph's file. Nothing runs until the person says so. */
  async import(file: File): Promise<void> {
    await this.opened;
    if (file.name.toLowerCase().endsWith(".json")) {
      const graph = await readGraph(file);
      return this.edit((await this.store?.graphs.save({ graph })) ?? { graph });
    }
    const run = await importRun(file);
    await this.store?.save(run);
    this.show(run);
  }

  async load(id: string): Promise<Run> {
    await this.opened;
    const gone = (error?: TabloomError): never => {
      throw !error || error.code === "RUN_NOT_FOUND"
        ? new Error(this.#storeFault ?? "That run has been deleted.")
        : error;
    };
    return this.#held(id)?.run.value ?? this.store?.load(id).catch(gone) ?? gone();
  }

  async loadGraph(id: string): Promise<SavedGraph> {
    await this.opened;
    const saved = await this.store?.graphs.get(id);
    if (!saved) throw new Error(this.#storeFault ?? "That graph has been deleted.");
    return saved;
  }

  /** The editor on the saved graph that a run came from, or else on the run's own copy. */
  async editorOf({ id, origin, graph = {} }: Run): Promise<Screen> {
    const saved = (await this.store?.graphs.list())?.find(
      ({ lastRun }) => lastRun && [id, origin?.id].includes(lastRun),
    );
    return saved
      ? { hash: `#/graph/${saved.id}`, graph: saved }
      : { hash: `#/edit/${id}`, graph: { graph, lastRun: id } };
  }

  override async editGraphOf(run: Run): Promise<void> {
    this.go(await this.editorOf(run));
  }

  async delete({ id, title }: RunSummary): Promise<void> {
    const { store } = this;
    await this.live.value.get(id)?.stop();
    const unsaved = this.library.unsaved(id);
    const run = unsaved?.run.value ?? (await store?.load(id).catch(() => undefined));
    await store?.delete(id);
    this.library.forgetUnsaved(id);
    this.freeSandboxes();
    this.#offerUndo(id, title, () => {
      if (unsaved) this.library.keepUnsaved(unsaved);
      return run && store?.save(run).then(() => store.rename(id, title));
    });
  }

  async deleteGraph({ id }: SavedGraph): Promise<void> {
    const graphs = this.store?.graphs;
    const saved = await graphs?.get(id);
    await graphs?.delete(id);
    if (saved) this.#offerUndo(id, nameOf(saved), () => graphs?.save(saved));
  }

  show(run: Run): Session {
    const current = this.session.value;
    const session = current?.id === run.id ? current : (this.#held(run.id) ?? new Session(this, run));
    if (!this.store) this.library.keepUnsaved(session);
    this.go({ hash: `#/run/${run.id}`, session });
    return session;
  }

  override setLive(session: Session, isLive: boolean): void {
    super.setLive(session, isLive);
    if (isLive || !this.store) return;
    if (session.run.value.failure?.code === "STORAGE_FAILED") this.library.keepUnsaved(session);
    else this.library.forgetUnsaved(session.id);
  }

  edit(graph: OpenGraph = { graph: { format_version: 1, nodes: [], edges: [] } }): void {
    this.go({ hash: graph.id ? `#/graph/${graph.id}` : NEW_GRAPH, graph });
  }

  /** The graph that was opened has an id now, or another one. */
  noteSaved(opened: OpenGraph, id: string): void {
    if (this.screen.value.graph === opened) this.go({ hash: `#/graph/${id}`, graph: opened }, "replaceState");
  }

  go(screen: Screen, how: "pushState" | "replaceState" = "pushState"): void {
    this.#address?.leaveFor(screen.hash, how);
    batch(() => {
      this.screen.value = screen;
      this.notice.value = undefined;
    });
  }

  goHome(): void {
    this.go({ hash: "#/" });
  }

  showRecords(): void {
    this.go({ hash: RECORDS });
  }

  close(): void {
    this.#closed.abort();
    Promise.all([this.opened, this.stop()]).then(() => {
      this.freeSandboxes();
      this.runtime.close();
      this.flows.connect([]);
      this.store?.close();
    });
  }

  /** The session of a run that is further on in this page than in the store. */
  #held(id: string): Session | undefined {
    return this.live.value.get(id) ?? this.library.unsaved(id);
  }

  async #openStore(): Promise<void> {
    try {
      const store = await openStore(this.options.storeName);
      this.#store.value = store;
      await this.library.follow(store, this.#closed.signal, ({ message }) => {
        this.notice.value = { text: message };
      });
    } catch (error) {
      this.#storeFault = `${(error as Error).message} Runs last only until this tab closes, unless you export them.`;
      this.notice.value = { text: this.#storeFault };
    }
  }

  #offerUndo(id: string, title: string, undo: () => unknown): void {
    const undos = [...(this.notice.value?.undo ? this.#undos : []), undo];
    if (this.screen.value.hash.endsWith(`/${id}`)) this.goHome();
    this.#undos = undos;
    this.notice.value = {
      text: undos.length > 1 ? `${undos.length} items were deleted.` : `“${title.slice(0, 60)}” was deleted.`,
      undo: () => this.attempt(() => Promise.all(undos.map((one) => one()))),
    };
  }

  #noteDeletion(id: string): void {
    if (this.session.value?.id === id)
      this.notice.value ??= {
        text: "This run was deleted in another tab, or with the site's data. Going on with it saves it again.",
      };
  }
}
