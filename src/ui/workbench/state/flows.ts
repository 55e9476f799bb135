import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { NodeTypeSource } from "../../../index";
import {
  FILE_TOOLS,
  Flow,
  type FlowOptions,
  type Graph,
  type McpConnection,
  type Run,
  type Runtime,
  type Store,
} from "../../../index";
import { DEMO_MODEL, demoModel, isScripted, scriptedModelOf } from "../../demo/scripted";
import { boundsOf, ownOptionsOf, type Settings } from "../../settings/settings";
import { FRONTEND_OPTIONS } from "../../state/frontend";

/** The workbench's Flows: the person's own, and those with scripted models. They are made anew when the settings change. */
export class Flows {
  /** The node types that the host page has added. */
  readonly nodeTypes = signal<readonly NodeTypeSource[]>([]);
  readonly own = computed(() =>
    this.#make({ ...ownOptionsOf(this.settings.value), ...boundsOf(this.settings.value) }),
  );
  readonly demo = computed(() => this.#make({ models: { [DEMO_MODEL]: demoModel } }));
  /** The models, tools and node types that a graph may use. */
  readonly offer = computed(() => ({
    models: this.settings.value.models.map(({ name }) => name),
    tools: this.#tools.value.map(({ name }) => name),
    nodeTypes: this.nodeTypes.value,
  }));
  readonly #tools = computed(() => [...FILE_TOOLS, ...this.serverTools.value]);
  readonly #scripted = new WeakMap<object, Flow>();

  constructor(
    private readonly settings: ReadonlySignal<Settings>,
    private readonly store: ReadonlySignal<Store | undefined>,
    private readonly serverTools: ReadonlySignal<McpConnection["tools"]>,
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

  #make(own: FlowOptions): Flow {
    // Of the person's limits, a scripted Flow takes only the tokens: it has no price, and its script needs the default
    // turns and depth. The person's own Flow brings all of them in `own`.
    const { tokens } = boundsOf(this.settings.value).limits ?? {};
    return new Flow({
      limits: { tokens },
      ...own,
      ...FRONTEND_OPTIONS,
      store: this.store.value,
      tools: this.#tools.value,
      nodeTypes: this.nodeTypes.value,
      runtime: this.runtime,
    });
  }
}
