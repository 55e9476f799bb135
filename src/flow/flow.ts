import { type CellReport, formatExecOutput } from "../agent/observation";
import { DEFAULT_BUILDER, firstPrompt } from "../agent/prompt";
import type { AgentInfo, PromptBuilder } from "../agent/prompt-builder";
import { followUp, rootQuery } from "../agent/query";
import type { ModelSource } from "../model/config";
import { invalid, TabloomError } from "../run/errors";
import { Journal, newId } from "../run/journal";
import type { Json } from "../run/json";
import type { Message, ModelFunction } from "../run/model";
import { Run } from "../run/run";
import { DEFAULT_AGENT_LIMITS, DEFAULT_LIMITS, type Settings } from "../run/settings";
import { quickJs } from "../sandbox/quickjs";
import type { Variable } from "../sandbox/runtime";
import { jsonSchemaOf } from "../tools/schema";
import { Toolbox } from "../tools/toolbox";
import type { Host, Prompts } from "./host";
import { DEFAULT_MODEL, Models } from "./models";
import {
  type Bounds,
  boundsOf,
  checkedNumber,
  type DriveOptions,
  type FlowOptions,
  type Model,
  overlay,
  type StartOptions,
} from "./options";
import { Repl } from "./repl";
import { busy, type Request, Sessions } from "./sessions";
import { type Update, Updates } from "./updates";

/** A page can hold only so many WebAssembly memories, so Flows share their workers unless told otherwise. */
const SHARED_RUNTIME = quickJs();

/** Starts runs and drives them, with one set of models, tools and limits. */
export class Flow implements Prompts {
  promptBuilder: PromptBuilder;
  readonly #host: Host;
  readonly #bounds: Bounds;
  readonly #updates = new Updates();
  readonly #sessions: Sessions;

  constructor(options: FlowOptions = {}) {
    const {
      model,
      models,
      store,
      runtime = SHARED_RUNTIME,
      askUser = false,
      eagerChildren = false,
    } = options;
    const named = Object.entries({ ...(model && { [DEFAULT_MODEL]: model }), ...models });
    const sources = named.map(([name, given]): [string, ModelSource] => [name, Flow.#asSource(given)]);
    const tools = new Toolbox(options.tools);
    const maxConcurrency = checkedNumber("maxConcurrency", options.maxConcurrency ?? 8);
    this.promptBuilder = options.promptBuilder ?? DEFAULT_BUILDER;
    this.#bounds = boundsOf(options);
    this.#host = {
      models: new Models(sources, this.#updates),
      tools,
      runtime,
      prompts: this,
      askUser,
      eagerChildren,
    };
    this.#sessions = new Sessions(this.#host, this.#updates, { store, bounds: this.#bounds, maxConcurrency });
  }

  /** A new run, at step 0. Nothing is called or stored until it is stepped. */
  start(query: string, options: StartOptions = {}): Run {
    const defaults = {
      ...DEFAULT_AGENT_LIMITS,
      limits: DEFAULT_LIMITS,
      tools: this.#host.tools.names,
      seed: newId(),
    };
    const settings = overlay<Settings>(defaults, this.#bounds);
    const outputSchema = options.outputSchema && jsonSchemaOf(options.outputSchema, "the output");
    const journal = new Journal();
    journal.append([rootQuery(query, settings, { ...options, outputSchema })]);
    return new Run(journal);
  }

  /** Moves all that is ready by one transition. */
  step(run: Run, { signal }: DriveOptions = {}): Promise<Run> {
    return this.#sessions.advance(run, { rounds: 1, signal });
  }

  /** Moves a run until it ends, waits for a person, or is paused. */
  drive(run: Run, { signal }: DriveOptions = {}): Promise<Run> {
    return this.#drive(run, { signal });
  }

  /** Gives a finished agent a follow-up, a waiting one its answer, or any other a message, and drives on. */
  async send(run: Run, text: string, { signal }: DriveOptions = {}): Promise<Run> {
    if (run.journal.drivenFrom === run.length) throw busy();
    return this.#drive(run, { signal, opening: followUp(run.state, text) });
  }

  /** Drives a failed, cancelled or timed-out run on, with a fresh clock. Nothing that had finished is done again. */
  async retry(run: Run, { signal, ...raised }: DriveOptions & Bounds = {}): Promise<Run> {
    if (!run.failure) return this.drive(run, { signal });
    return this.#drive(run, { signal, opening: [{ type: "run_resumed" }], raised: boundsOf(raised) });
  }

  /** Has `drive` resolve as soon as the transitions under way are complete. The run stays `RUNNING`. */
  pause(run: Run): void {
    run.journal.paused = true;
  }

  /** Starts a run, drives it, and gives its result. Throws if it has none. */
  async run(query: string, options: StartOptions & DriveOptions = {}): Promise<Json> {
    return resultOf(await this.drive(this.start(query, options), options));
  }

  /** Answers the latest user message. The messages before it are in `INPUTS.conversation`. */
  async chat(messages: readonly Message[], options: DriveOptions = {}): Promise<Json> {
    return resultOf(await this.#chat(messages, options));
  }

  /** An agent's variables in this view. They are rebuilt by replay, with no model or tool called. */
  async variables(run: Run, agentId = "root", { signal }: DriveOptions = {}): Promise<Variable[]> {
    const repl = new Repl(run.agent(agentId), this.#host.runtime);
    return repl.variables(run.settings, signal ?? new AbortController().signal).finally(() => repl.close());
  }

  /** Tells of the events and streamed tokens of every run that this Flow drives. Gives the way to stop. */
  subscribe(listener: (update: Update) => void): () => void {
    return this.#updates.subscribe(listener);
  }

  /** Frees the sandboxes of unfinished runs now, which would otherwise take two idle minutes. Nothing is lost. */
  dispose(): void {
    this.#sessions.close();
  }

  buildSystemPrompt(agent: AgentInfo): string {
    return this.promptBuilder.build(agent);
  }

  firstPrompt(agent: AgentInfo): string {
    return firstPrompt(agent);
  }

  /** The last word on a turn's prompt. `messages` is the system prompt, the first prompt and the history. */
  buildMessages(_agent: AgentInfo, messages: Message[]): Message[] {
    return messages;
  }

  formatExecOutput(report: CellReport): string {
    return formatExecOutput(report);
  }

  async #drive(run: Run, request: Omit<Request, "rounds">): Promise<Run> {
    if (this.step === Flow.prototype.step)
      return this.#sessions.advance(run, { ...request, rounds: Infinity });
    // A controller has wrapped `step`, and must see every one.
    let view = request.opening ? await this.#sessions.advance(run, { ...request, rounds: 0 }) : run;
    do view = await this.step(view, { signal: request.signal });
    while (view.status === "RUNNING" && !view.journal.paused);
    return view;
  }

  #chat(messages: readonly Message[], options: DriveOptions): Promise<Run> {
    const last = messages.findLastIndex(({ role }) => role === "user");
    const query = messages[last]?.content;
    if (query === undefined) throw invalid("A chat needs a message from the user.");
    return this.drive(
      this.start(query, { inputs: last > 0 ? { conversation: messages.slice(0, last) } : {} }),
      options,
    );
  }

  static #asSource(model: Model): ModelSource {
    if (!(model instanceof Flow)) return model;
    const asFunction: ModelFunction = async ({ messages, signal }) => {
      const run = await model.#chat(messages, { signal });
      resultOf(run);
      return { text: run.reply ?? "", usage: run.usage };
    };
    return asFunction;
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
