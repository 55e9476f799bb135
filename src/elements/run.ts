import type { Run } from "../index";
import { AGENT_OPTIONS, type WidgetOptions } from "../ui/widget/options";
import { Widget } from "../ui/widget/widget";
import { mountWidget } from "../ui/widget/widget-view";
import { TabloomElement } from "./element";
import { answerTriggers } from "./trigger";

/** The options for agents, by their attributes: `max-iters` sets `maxIters`. */
const AGENT_ATTRIBUTES = new Map(
  Object.entries(AGENT_OPTIONS).map(([name, read]) => [
    name.replace(/[A-Z]/g, "-$&").toLowerCase(),
    { name, read },
  ]),
);

/**
 * An agent, a graph or a conversation.
 *
 * @tagname tabloom-run
 * @attr {string} store - The name of a database that keeps its runs. Without it, they live in memory.
 * @attr {string} id - Tells it from other elements, in a store that they share and in messages.
 * @attr {string} origins - The origins whose messages may start a run, with spaces between them.
 * @attr {string} instructions - Standing instructions for its agents.
 * @attr {string} cheap-model - The name, in `models`, of the model that queries and sub-agents use by default.
 * @attr {string} effort - How hard its models reason, from `none` to `max`.
 * @attr {number} max-output-tokens - The most tokens that a reply may have.
 * @attr {number} max-iters - An agent's turns for each query.
 * @attr {number} max-depth - The levels of sub-agents.
 * @attr {number} max-concurrency - Model calls, tool calls and cells in flight.
 * @fires {CustomEvent} tabloom-start - A run begins to move, or goes on.
 * @fires {CustomEvent} tabloom-token - A model has streamed some text.
 * @fires {CustomEvent} tabloom-event - A run has a new event.
 * @fires {CustomEvent} tabloom-wait - A run waits for a person, or has been paused.
 * @fires {CustomEvent} tabloom-finish - A run has ended, well or not.
 * @fires {CustomEvent} tabloom-error - Its `src` or its `store` could not be opened.
 * @csspart start - The form that starts a run.
 * @csspart key - The form that asks for a key.
 * @csspart header - A run's title, status and buttons.
 * @csspart title - The title and status alone.
 * @csspart cost - The cost, which opens on where it has gone.
 * @csspart debug - The controls for looking inside a run and editing it.
 * @csspart timeline - The slider through a run's steps.
 * @csspart views - The tabs of a graph's run.
 * @csspart agents - The tree of agents.
 * @csspart transcript - The list of entries.
 * @csspart entry - One entry, which is also a query, reply, output or answer.
 * @csspart summary - The place where earlier turns were summarised.
 * @csspart queries - The table of an agent's queries.
 * @csspart composer - The box for a message.
 * @csspart attach - A button that picks files.
 * @csspart file - The chip of a file or a folder.
 * @cssprop --tabloom-background
 * @cssprop --tabloom-surface
 * @cssprop --tabloom-text
 * @cssprop --tabloom-muted
 * @cssprop --tabloom-line
 * @cssprop --tabloom-accent
 * @cssprop --tabloom-on-accent
 * @cssprop --tabloom-radius
 * @cssprop --tabloom-font
 * @cssprop --tabloom-mono
 */
export class TabloomRun extends TabloomElement {
  /** @internal */
  static readonly observedAttributes = ["id", "src", "query", "store", ...AGENT_ATTRIBUTES.keys()];
  declare instructions: WidgetOptions["instructions"];
  declare cheapModel: WidgetOptions["cheapModel"];
  declare effort: WidgetOptions["effort"];
  declare maxOutputTokens: WidgetOptions["maxOutputTokens"];
  declare maxIters: WidgetOptions["maxIters"];
  declare maxDepth: WidgetOptions["maxDepth"];
  declare maxConcurrency: WidgetOptions["maxConcurrency"];

  static {
    for (const { name } of AGENT_ATTRIBUTES.values())
      Object.defineProperty(TabloomRun.prototype, name, {
        get(this: TabloomRun) {
          return Reflect.get(this.#widget.options.value, name);
        },
        set(this: TabloomRun, value: unknown) {
          this.#widget.set({ [name]: value });
        },
      });
  }

  readonly #widget = new Widget((name, detail) =>
    this.dispatchEvent(new CustomEvent(`tabloom-${name}`, { detail, bubbles: true, composed: true })),
  );

  constructor() {
    super();
    this.adoptProperties(TabloomRun.prototype);
  }

  /**
   * The URL of a graph, an exported run or a share link.
   * @attr
   */
  get src(): string {
    return this.getAttribute("src") ?? "";
  }
  set src(value: string | undefined) {
    this.#reflect("src", value);
  }

  /**
   * The task or the first message, ready for the visitor to send.
   * @attr
   */
  get query(): string {
    return this.getAttribute("query") ?? "";
  }
  set query(value: string | undefined) {
    this.#reflect("query", value);
  }

  /** Its model. Without one, the visitor is asked for a key. */
  get model(): WidgetOptions["model"] {
    return this.#widget.options.value.model;
  }
  set model(model: WidgetOptions["model"]) {
    this.#widget.set({ model });
  }

  /** Further models, which graphs and agents pick by name. */
  get models(): WidgetOptions["models"] {
    return this.#widget.options.value.models;
  }
  set models(models: WidgetOptions["models"]) {
    this.#widget.set({ models });
  }

  /** The graph to run. It takes the place of `src`. */
  get graph(): WidgetOptions["graph"] {
    return this.#widget.options.value.graph;
  }
  set graph(graph: WidgetOptions["graph"]) {
    this.#widget.set({ graph });
  }

  /** The inputs of each run that it starts. A `File` or a `Blob` among them is read when the run starts. */
  get inputs(): WidgetOptions["inputs"] {
    return this.#widget.options.value.inputs;
  }
  set inputs(inputs: WidgetOptions["inputs"]) {
    this.#widget.set({ inputs });
  }

  /** The tools of its agents and nodes. */
  get tools(): WidgetOptions["tools"] {
    return this.#widget.options.value.tools;
  }
  set tools(tools: WidgetOptions["tools"]) {
    this.#widget.set({ tools });
  }

  /** Node types beside the built-in ones. */
  get nodeTypes(): WidgetOptions["nodeTypes"] {
    return this.#widget.options.value.nodeTypes;
  }
  set nodeTypes(nodeTypes: WidgetOptions["nodeTypes"]) {
    this.#widget.set({ nodeTypes });
  }

  /** The limits of its runs, and ceilings on those that a graph or an archive carries. */
  get limits(): WidgetOptions["limits"] {
    return this.#widget.options.value.limits;
  }
  set limits(limits: WidgetOptions["limits"]) {
    this.#widget.set({ limits });
  }

  /** The newest view of the run that it shows. */
  get run(): Run | undefined {
    return this.#widget.run;
  }

  /** Starts a new run in place of any other. Resolves when it ends or waits. */
  start(query?: string): Promise<Run> {
    return this.#widget.start({ query });
  }

  /** A user's turn, which starts a run if there is none. One that is sent while the run moves waits for it. */
  send(text: string): Promise<Run> {
    return this.#widget.send(text);
  }

  /** Stops the run, and resolves once it has. It can be continued. */
  stop(): Promise<void> {
    return this.#widget.stop();
  }

  /** Sets an attribute. While the element is being upgraded the browser calls no callback for that, so this does. */
  #reflect(name: string, value?: string): void {
    this.setAttribute(name, value ?? "");
    this.attributeChangedCallback(name);
  }

  /** @internal */
  attributeChangedCallback(attribute: string): void {
    const text = this.getAttribute(attribute) || undefined;
    const { name = attribute, read = String } = AGENT_ATTRIBUTES.get(attribute) ?? {};
    this.#widget.set({ [name]: text && read(text) });
  }

  /** @internal */
  protected mount(root: ShadowRoot, signal: AbortSignal): void {
    mountWidget(root, this.#widget, signal);
    answerTriggers(this, (request) => this.#widget.startInTurn(request), signal);
  }
}
