import { computed, type ReadonlySignal, signal } from "@preact/signals";
import {
  connectMcp,
  DEFAULT_LIMITS,
  FILE_TOOLS,
  Flow,
  type FlowOptions,
  type Graph,
  type McpConnection,
  type Run,
  type Runtime,
  type Store,
} from "../index";
import { AS_SHOWN } from "./bench";
import { DEMO_MODEL, demoModel, isScripted, scriptedModelOf } from "./scripted";
import { LEFT_OUT } from "./settings/addresses";
import { modelsOf, type Server, type Settings } from "./settings/settings";

export async function connect({ name, url, apiKey, needsApproval }: Server): Promise<McpConnection> {
  if (url.includes(LEFT_OUT))
    throw new Error(`Its URL was kept without its key. In the settings, put that in place of ${LEFT_OUT}.`);
  return connectMcp({
    url,
    needsApproval,
    prefix: `${name}_`,
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : undefined,
  });
}

/** The Flows that follow from the settings: the person's own, and those with scripted models. */
export class Flows {
  readonly own = computed(() => this.#make({ models: modelsOf(this.settings.value) }));
  readonly demo = computed(() => this.#make({ models: { [DEMO_MODEL]: demoModel } }));
  /** The names that a graph may use. */
  readonly offer = computed(() => ({
    models: this.settings.value.models.map(({ name }) => name),
    tools: this.#tools.value.map(({ name }) => name),
  }));
  /** Resolves once each MCP server has answered or failed. */
  connected: Promise<unknown> = Promise.resolve();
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
  connect(servers: Server[], onFault: (text: string) => void): void {
    this.connected = this.connected.then(async () => {
      const [old, wanted] = [this.#connections.value, new Map<string, McpConnection>()];
      const open = async (server: Server): Promise<void> => {
        const key = JSON.stringify(server);
        wanted.set(key, old.get(key) ?? (await connect(server)));
      };
      await Promise.all(
        servers
          .filter(({ isOff }) => !isOff)
          .map((server) => open(server).catch((error: Error) => onFault(`${server.name}: ${error.message}`))),
      );
      for (const [key, { close }] of old) if (!wanted.has(key)) close().catch(Boolean);
      if (old.size + wanted.size > 0) this.#connections.value = wanted;
    });
  }

  #make(models: FlowOptions): Flow {
    // Left unset, the default is no ceiling, so a graph may ask the person for more.
    const { tokens } = this.settings.value;
    const limits = tokens === DEFAULT_LIMITS.tokens ? {} : { tokens };
    return new Flow({
      ...models,
      store: this.store.value,
      tools: this.#tools.value,
      ...AS_SHOWN,
      runtime: this.runtime,
      limits,
    });
  }
}
