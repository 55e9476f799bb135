import { handOver, takeInputs } from "../agent/given-inputs";
import { type CellReport, formatExecOutput } from "../agent/prompt/cell-report";
import { DEFAULT_BUILDER, firstPrompt } from "../agent/prompt/default-prompt";
import type { AgentInfo, PromptBuilder } from "../agent/prompt/prompt-builder";
import { followUp } from "../agent/user-input";
import { SYSTEM_CLOCK } from "../base/clock";
import { invalid, TabloomError } from "../base/errors";
import type { Json, JsonObject } from "../base/json";
import { DEFAULT_MAX_CONCURRENCY } from "../contracts/limits";
import { DEFAULT_MODEL, type Message } from "../contracts/model";
import type { Need } from "../graph/execute/needs";
import { needsOf } from "../graph/execute/needs";
import type { Graph } from "../graph/format/graph-schema";
import { checkedSource } from "../model/check-config";
import type { ModelSource } from "../model/config";
import { NodeTypes } from "../nodes/registry";
import { ROOT_WALK } from "../run/events/graph-events";
import { Run } from "../run/run";
import { quickJs } from "../sandbox/quickjs";
import type { Variable } from "../sandbox/runtime";
import { type Records, recordsInMemory } from "../store/record-store";
import { isToolName, Toolbox } from "../tools/toolbox";
import { replOf } from "./agent/agent-repl";
import { checkedDataUrl, toDataUrl } from "./attachments";
import { functionsFor, RESERVED_NAMES } from "./builtins/table";
import { type Bounds, boundsOf, capped } from "./ceilings";
import { busy, Drives, type Request } from "./driver/drives";
import type { Schedule } from "./flow-options";
import {
  checkOptions,
  type DriveOptions,
  type FlowOptions,
  type SendOptions,
  type StartOptions,
  splitOffDrive,
} from "./flow-options";
import type { Host, Prompts } from "./host";
import { InnerFlow } from "./host";
import { type Exchange, exchangesOf, inputsOf, plannerOf } from "./inspection";
import { checkRoom, readFollowUpFiles } from "./reading";
import { begin } from "./start";
import { type Update, Updates, type Wait } from "./updates";

interface GraphMemory {
  nodes: Record<string, JsonObject>;
  context: JsonObject;
  containers: Record<string, JsonObject>;
  transcripts: Record<string, Message[]>;
}

type Prelude = Pick<Request, "opening" | "raised">;

/** A page can hold only so many WebAssembly memories, so Flows share their workers unless told otherwise. */
const SHARED_RUNTIME = quickJs();

/** Starts runs and drives them, with one set of models, tools and limits. */
export class Flow implements Prompts {
  /** Makes agents' system prompts. It may be replaced at any time. */
  promptBuilder: PromptBuilder;
  /** The store's records, or without a store, some that last as long as the Flow. */
  readonly records: Records;
  readonly #host: Host;
  readonly #bounds: Bounds;
  readonly #eagerChildren: boolean;
  readonly #drives: Drives;

  constructor(options: FlowOptions = {}) {
    const {
      model,
      store,
      runtime = SHARED_RUNTIME,
      askUser = false,
      maxConcurrency = DEFAULT_MAX_CONCURRENCY,
      instructions,
      cheapModel,
      effort,
      maxOutputTokens,
    } = checkOptions("Flow", options);
    const named = Object.entries({ ...(model && { [DEFAULT_MODEL]: model }), ...options.models });
    const models = new Map(
      named.map(([name, given]) => [
        name,
        { source: given instanceof Flow ? given.#asModel() : checkedSource(name, given as ModelSource) },
      ]),
    );
    if (cheapModel !== undefined && !models.has(cheapModel))
      throw invalid(
        `cheapModel names "${cheapModel}", but the models are: ${[...models.keys()].join(", ")}.`,
      );
    const tools = new Toolbox(options.tools ?? [], (name) => isToolName(name, RESERVED_NAMES));
    const nodeTypes = new NodeTypes(options.nodeTypes, { models: [...models.keys()], tools: tools.names });
    for (const tool of options.tools ?? []) {
      const [problem] = "graph" in tool ? nodeTypes.validate(tool.graph) : [];
      if (problem) throw invalid(`The graph of the tool "${tool.name}" cannot run. ${problem.message}`);
    }
    this.promptBuilder = options.promptBuilder ?? DEFAULT_BUILDER;
    this.records = store?.records ?? recordsInMemory();
    this.#eagerChildren = options.eagerChildren ?? false;
    this.#bounds = boundsOf(options);
    this.#host = {
      models,
      tools,
      offer: functionsFor(tools),
      readers: options.readers ?? [],
      nodeTypes,
      runtime,
      clock: options.clock ?? SYSTEM_CLOCK,
      records: this.records,
      prompts: this,
      askUser,
      options: { instructions, cheapModel, effort, maxOutputTokens },
      updates: new Updates(),
    };
    this.#drives = new Drives(this.#host, { store, bounds: this.#bounds, maxConcurrency });
  }

  /** A new run, at step 0. Nothing is called or stored until it is stepped. A graph that cannot load fails it. */
  start(task: string | Graph, options: StartOptions = {}): Run {
    return new Run(begin(this.#host, this.#bounds, task, checkOptions("start", options)));
  }

  /** Moves all that is ready by one transition. */
  async step(run: Run, options: DriveOptions = {}): Promise<Run> {
    return this.#advance(run, 1, checkOptions("step", options));
  }

  /** Moves a run until it ends, waits for a person, or is paused. */
  async drive(run: Run, options: DriveOptions = {}): Promise<Run> {
    return this.#drive(run, checkOptions("drive", options));
  }

  /** A user's turn: for a conversation, an open question, or an agent at work or finished. Drives on from there. */
  async send(run: Run, text: string, given: SendOptions = {}): Promise<Run> {
    const { attachments, inputs, ...options } = checkOptions("send", given);
    const urls = attachments?.length ? await Promise.all(attachments.map(toDataUrl)) : [];
    const more = takeInputs(inputs);
    const fields = Object.keys(more.fields.inputs).length > 0 ? more.fields : undefined;
    if (more.files.size > 0) {
      await readFollowUpFiles(this.#host, run.id, more, options.signal);
      checkRoom(run.state, more.files.values());
    }
    const { drivenFrom } = run.journal;
    if (drivenFrom === run.length || (drivenFrom && run.isNewest)) throw busy();
    return this.#drive(run, options, {
      opening: [...followUp(run.state, text, urls, fields), ...handOver(run.journal, more.files)],
    });
  }

  /** Drives a failed, cancelled or timed-out run on, with a fresh clock. Nothing that had finished is done again. */
  async retry(run: Run, options: DriveOptions & Bounds = {}): Promise<Run> {
    const [drive, bounds] = splitOffDrive(checkOptions("retry", options));
    if (run.status === "COMPLETED") return run;
    const repeats = run.failure?.code === "OUTCOME_UNKNOWN" ? run.state.halt?.about : undefined;
    const opening = run.failure ? [{ type: "run_resumed" as const, repeats }] : [];
    return this.#drive(run, drive, { opening, raised: boundsOf(bounds) });
  }

  /** Has `drive` resolve as soon as the transitions under way are complete. The run stays `RUNNING`. */
  pause(run: Run): void {
    this.#drives.pause(run);
  }

  /** Starts a run, drives it, and gives its result. Throws if it has none. */
  async run(task: string | Graph, options: StartOptions & DriveOptions = {}): Promise<Json> {
    const [drive, start] = splitOffDrive(checkOptions("run", options));
    return resultOf(await this.drive(this.start(task, start), drive));
  }

  /** Answers the latest user message. The messages before it are in `INPUTS.conversation`. */
  async chat(messages: readonly Message[], options: DriveOptions = {}): Promise<Json> {
    checkOptions("chat", options);
    return resultOf(await this.drive(this.#startChat(messages), options));
  }

  /** Starts and drives a run at each tick of a cron schedule, while the page is open. Gives the way to stop. */
  async schedule(task: string | Graph, options: Schedule): Promise<() => void> {
    return (await import("./schedule")).schedule(this, this.#host, task, checkOptions("schedule", options));
  }

  /** An agent's variables in this view. They are rebuilt by replay, with no model or tool called. */
  async variables(run: Run, agentId = "root", options: DriveOptions = {}): Promise<Variable[]> {
    const { signal } = checkOptions("variables", options);

    const repl = replOf(run.agent(agentId), run.state.files, this.#host.runtime);
    const settings = capped(run.settings, this.#bounds);
    return repl.variables(settings, signal ?? new AbortController().signal).finally(() => repl.close());
  }

  /** What a graph's nodes have left behind in this view: their states, the context, containers and transcripts. */
  inspect(run: Run): GraphMemory {
    const planner = plannerOf(this.#host);
    planner.follow(run.events);
    const memory = planner.walks.get(ROOT_WALK)?.state;
    if (!memory) throw invalid("This run is not about a graph.");
    return {
      nodes: memory.nodeStates(),
      context: memory.context(),
      containers: memory.containers.snapshot(),
      transcripts: memory.transcripts,
    };
  }

  /** What models were asked and answered: in all of a view, or in one `llm_output` or line of its log. */
  exchanges(run: Run, id?: string): Exchange[] {
    return exchangesOf(this.#host, run, id);
  }

  /** The values on a node's wires, in the firing that this line of the log is about. */
  inputsOf(run: Run, id: string): JsonObject | undefined {
    return inputsOf(this.#host, run, id);
  }

  /** What a node of the run's graph still waits for in this view, or went without if the run has ended. */
  needsOf(run: Run, nodeId: string): Need[] {
    const planner = plannerOf(this.#host);
    planner.follow(run.events);
    const walk = planner.walks.get(ROOT_WALK);
    if (!walk) throw invalid("This run is not about a graph.");
    return needsOf(walk, nodeId);
  }

  /** Tells of the events and streamed tokens of every run that this Flow drives. Gives the way to stop. */
  subscribe(listener: (update: Update) => void): () => void {
    return this.#host.updates.subscribe(listener);
  }

  /** The model calls of a run that wait for passing trouble to end: who, why and until when. */
  waits({ id }: Run): Wait[] {
    return [...this.#host.updates.waits].filter(({ runId }) => runId === id);
  }

  /** Frees the sandboxes of runs that are at rest now, which would otherwise take two idle minutes. Nothing is lost. */
  dispose(): void {
    this.#drives.freeSandboxes();
  }

  /** An agent's system prompt. This and the next three are for a subclass to override. */
  buildSystemPrompt(agent: AgentInfo): string {
    return this.promptBuilder.build(agent);
  }

  /** The first message of an agent: its task, and what its inputs are. */
  firstPrompt(agent: AgentInfo): string {
    return firstPrompt(agent);
  }

  /** The last word on a turn's prompt. `messages` is the system prompt, the first prompt and the history. */
  buildMessages(_agent: AgentInfo, messages: Message[]): Message[] {
    return messages;
  }

  /** What the model is told about its cell. */
  formatExecOutput(report: CellReport): string {
    return formatExecOutput(report);
  }

  async #advance(run: Run, rounds: number, options: DriveOptions, first?: Prelude): Promise<Run> {
    if (!(run instanceof Run)) throw invalid("That is not a run. Get one from flow.start() or store.load().");
    const { signal, breakpoints, eagerChildren = this.#eagerChildren } = options;
    return this.#drives.advance(run, { rounds, signal, breakpoints, eagerChildren, ...first });
  }

  async #drive(run: Run, options: DriveOptions, first?: Prelude): Promise<Run> {
    if (this.step === Flow.prototype.step) return this.#advance(run, Infinity, options, first);
    // A controller has wrapped `step`, and must see every one.
    let view = first ? await this.#advance(run, 0, options, first) : run;
    do view = await this.step(view, options);
    while (view.status === "RUNNING" && !view.journal.paused);
    return view;
  }

  #startChat(messages: readonly Message[]): Run {
    const last = messages.findLastIndex(({ role }) => role === "user");
    const { content, attachments } = messages[last] ?? {};
    if (content === undefined) throw invalid("A chat needs a message from the user.");
    const inputs = last > 0 ? { conversation: messages.slice(0, last) } : {};
    const urls = attachments?.length ? attachments.map(checkedDataUrl) : undefined;
    return new Run(begin(this.#host, this.#bounds, content, { inputs, attachments: urls }));
  }

  #asModel(): InnerFlow {
    return new InnerFlow(
      this.#host,
      (messages) => this.#startChat(messages),
      (run, signal) => this.retry(run, { signal }),
    );
  }
}

/** What `run` and `chat` throw. The run can be retried, answered or exported. */
export class RunError extends TabloomError {
  constructor(readonly run: Run) {
    super(
      run.failure?.code ?? "RUN_WAITING",
      run.failure?.message ?? "The run is paused, or waits for a person.",
    );
  }
}

function resultOf(run: Run): Json {
  if (run.status !== "COMPLETED") throw new RunError(run);
  return run.result() ?? null;
}
