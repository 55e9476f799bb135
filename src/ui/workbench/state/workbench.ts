import { signal } from "@preact/signals";
import { type Failure, type Flow, importRun, type Limits, type Run, type Store } from "../../../index";
import { boundsOf, checkSettings, type Settings } from "../../settings/settings";
import { loadSettings, saveSettings } from "../../settings/storage";
import { readGraph } from "../../sharing/graph-file";
import { Draft } from "../../state/draft";
import { Frontend, type OwnAgentLimits } from "../../state/frontend";
import { OpenRun } from "../../state/open-run";
import { Flows } from "./flows";
import { McpConnections } from "./mcp-connections";
import { Navigation, type Screen } from "./navigation";
import { SavedWork } from "./saved-work";

export interface WorkbenchOptions {
  storeName: string;
  /** The workbench is the whole page, and so may keep its place in the URL. */
  ownsUrl: boolean;
}

/** The whole application as a frontend. It holds the parts of its state, and opens runs with the person's settings. */
export class Workbench extends Frontend<OpenRun> {
  readonly settings;
  readonly saved: SavedWork;
  readonly runs;
  readonly navigation: Navigation;
  readonly flows: Flows;
  /** The task box. It is kept here, so that it survives a look at another screen. */
  readonly draft = new Draft();
  readonly #servers = new McpConnections((text) => this.notify(text));
  readonly #closed = new AbortController();

  constructor(readonly options: WorkbenchOptions) {
    super();
    this.settings = signal(loadSettings(options.storeName));
    this.saved = new SavedWork(options.storeName, this.#closed.signal, {
      onError: (text) => this.notify(text),
      onRunDeleted: (id) => this.#noteDeletion(id),
    });
    this.runs = this.saved.runs;
    const onLeave = (): void => {
      this.notice.value = undefined;
      this.viewer.close();
    };
    this.navigation = new Navigation(options.ownsUrl, onLeave, this.#closed.signal);
    this.flows = new Flows(this.settings, this.saved.store, this.#servers.tools, this.runtime);
    this.#servers.connect(this.settings.value.servers);
  }

  get store(): Store | undefined {
    return this.saved.store.value;
  }

  /** Takes new settings, and stores them. Throws if they cannot work. */
  configure(settings: Settings): void {
    checkSettings(settings);
    this.settings.value = settings;
    this.#servers.connect(settings.servers);
    try {
      saveSettings(this.options.storeName, settings);
    } catch {
      this.notify("The browser would not store the settings. They hold until you leave this page.");
    }
  }

  get limits(): Limits {
    const { tokens, dollars } = this.settings.value;
    return { tokens, dollars };
  }

  get agentLimits(): OwnAgentLimits {
    return boundsOf(this.settings.value);
  }

  canFixInSettings({ code }: Failure): boolean {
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
    await this.#servers.ready();
    clearTimeout(timer);
    if (this.notice.value === waiting) this.notice.value = undefined;
    return true;
  }

  /** Opens a run's archive or a graph's file. Nothing runs until the person says so. */
  async import(file: File): Promise<void> {
    await this.saved.opened;
    if (file.name.toLowerCase().endsWith(".json")) {
      const graph = await readGraph(file);
      return this.navigation.edit((await this.store?.graphs.save({ graph })) ?? { graph });
    }
    const run = await this.announce(`Opening ${file.name}…`, async () => {
      const imported = await importRun(file);
      await this.store?.save(imported);
      return imported;
    });
    this.show(run);
  }

  async load(id: string): Promise<Run> {
    await this.saved.opened;
    return this.#aheadOfStore(id)?.run.value ?? this.saved.loadRun(id);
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
    this.navigation.go(await this.editorOf(run));
  }

  show(run: Run): OpenRun {
    const current = this.navigation.openRun.value;
    const openRun = current?.id === run.id ? current : (this.#aheadOfStore(run.id) ?? new OpenRun(this, run));
    if (!this.store) this.saved.keepUnsaved(openRun);
    this.navigation.go({ hash: `#/run/${run.id}`, openRun });
    return openRun;
  }

  override setLive(openRun: OpenRun, isLive: boolean): void {
    super.setLive(openRun, isLive);
    if (isLive || !this.store) return;
    if (openRun.run.value.failure?.code === "STORAGE_FAILED") this.saved.keepUnsaved(openRun);
    else this.saved.forgetUnsaved(openRun.id);
  }

  close(): void {
    this.#closed.abort();
    this.draft.attachments.clear();
    Promise.all([this.saved.opened, this.stop()]).then(() => {
      this.freeSandboxes();
      this.runtime.close();
      this.#servers.connect([]);
      this.store?.close();
    });
  }

  /** A run that may have more events in this page than in the store: one that is being driven, or could not be saved. */
  #aheadOfStore(id: string): OpenRun | undefined {
    return this.live.value.get(id) ?? this.saved.unsaved(id);
  }

  #noteDeletion(id: string): void {
    if (this.navigation.openRun.value?.id === id && !this.notice.value)
      this.notify(
        "This run was deleted in another tab, or with the site's data. Going on with it saves it again.",
      );
  }
}
