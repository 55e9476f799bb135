import { computed, type ReadonlySignal, signal } from "@preact/signals";
import {
  connectMcp,
  FILE_TOOLS,
  Flow,
  type FlowOptions,
  type Graph,
  KEY_PLACEHOLDER,
  type McpConnection,
  type Run,
  type Runtime,
  type Store,
} from "../../../index";
import { DEMO_MODEL, demoModel, isScripted, scriptedModelOf } from "../../demo/scripted";
import { boundsOf, ownOptionsOf, type Server, type Settings } from "../../settings/settings";
import { AS_SHOWN } from "../../state/bench";

const RETRY_WAIT_MS = 2000;

export async function connect({ name, url, apiKey, needsApproval }: Server): Promise<McpConnection> {
  if (url.includes(KEY_PLACEHOLDER))
    throw new Error(
      `Its URL was kept without its key. In the settings, put that in place of ${KEY_PLACEHOLDER}.`,
    );
  return connectMcp({
    url,
    needsApproval,
    prefix: `${name}_`,
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : undefined,
  });
}

/** The Flows that follow from the settings: the person's own, and those with scripted models. */
export class Flows {
  readonly own = computed(() =>
    this.#make({ ...ownOptionsOf(this.settings.value), ...boundsOf(this.settings.value) }),
  );
  readonly demo = computed(() => this.#make({ models: { [DEMO_MODEL]: demoModel } }));
  /** The names that a graph may use. */
  readonly offer = computed(() => ({
    models: this.settings.value.models.map(({ name }) => name),
    tools: this.#tools.value.map(({ name }) => name),
  }));
  #wanted: Server[] = [];
  /** All work on the connections, the part of it that followed the latest settings, and a later try. */
  #queue: Promise<void> = Promise.resolve();
  #connected = this.#queue;
  #retrying?: Promise<void>;
  readonly #connections = signal<ReadonlyMap<string, McpConnection>>(new Map());
  readonly #tools = computed(() => [
    ...FILE_TOOLS,
    ...this.#connections.value.values().flatMap(({ tools }) => tools),
  ]);
  readonly #scripted = new WeakMap<object, Flow>();

  constructor(
    private readonly settings: ReadonlySignal<Settings>,
    private readonly store: ReadonlySignal<Store | undefined>,
    private readonly runtime: Runtime,
    private readonly onFault: (text: string) => void,
  ) {}

  forGraph(graph: Record<string, unknown>): Flow {
    if (!graph.scripted) return this.own.value;
    const flow = this.#scripted.get(graph) ?? this.#make({ model: scriptedModelOf(graph as Graph) });
    this.#scripted.set(graph, flow);
    return flow;
  }

  forRun(run: Run): Flow {
    return run.graph ? this.forGraph(run.graph) : (isScripted(run) ? this.demo : this.own).value;
  }

  /** Keeps the connections that are still wanted, so that a run under way keeps its tools. */
  connect(servers: Server[]): void {
    this.#wanted = servers.filter(({ isOff }) => !isOff);
    this.#connected = this.#reconcile();
  }

  /** Resolves once each MCP server has answered or failed. One that had failed is tried again, and gets a moment. */
  async ready(): Promise<void> {
    await this.#connected;
    if (this.#wanted.every((server) => this.#connections.value.has(JSON.stringify(server)))) return;
    this.#retrying ??= this.#reconcile().finally(() => {
      this.#retrying = undefined;
    });
    await Promise.race([this.#retrying, new Promise((resolve) => setTimeout(resolve, RETRY_WAIT_MS))]);
  }

  #reconcile(): Promise<void> {
    this.#queue = this.#queue.then(async () => {
      const [old, wanted] = [this.#connections.value, new Map<string, McpConnection>()];
      const open = async (server: Server): Promise<void> => {
        const key = JSON.stringify(server);
        wanted.set(key, old.get(key) ?? (await connect(server)));
      };
      await Promise.all(
        this.#wanted.map((server) =>
          open(server).catch((error: Error) => this.onFault(`${server.name}: ${error.message}`)),
        ),
      );
      for (const [key, { close }] of old) if (!wanted.has(key)) close().catch(Boolean);
      if (old.size !== wanted.size || old.keys().some((key) => !wanted.has(key)))
        this.#connections.value = wanted;
    });
    return this.#queue;
  }

  #make(own: FlowOptions): Flow {
    // A scripted model has no price, and its script needs the usual turns and depth.
    const { tokens } = boundsOf(this.settings.value).limits ?? {};
    return new Flow({
      limits: { tokens },
      ...own,
      ...AS_SHOWN,
      store: this.store.value,
      tools: this.#tools.value,
      runtime: this.runtime,
    });
  }
}
