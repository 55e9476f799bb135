import { RunFailure } from "../run/errors";
import type { Journal } from "../run/journal";
import type { Message } from "../run/model";
import type { Run } from "../run/run";
import type { Secrets } from "../run/secrets";
import type { Flow } from "./flow";
import type { Question } from "./gate";
import type { Host } from "./host";
import { loadEngine } from "./sessions";
import type { Engine } from "./task";

/** A Flow that serves as another's model. It answers each prompt with a run of its own. */
export class FlowModel {
  /** The runs that have failed, by the run and the call that they were for. A retry of that call takes one up. */
  readonly #unfinished = new WeakMap<Journal, Map<string, { run: Run; hash: string }>>();

  constructor(
    private readonly flow: Flow,
    readonly host: Host,
    private readonly start: (messages: readonly Message[]) => Run,
  ) {}

  /** `secrets` are those of the Flow that asks, which this one does not know and so has not hidden. */
  ask(engine: Engine, question: Question, hash: string, secrets: Secrets): Promise<void> {
    question.windDown.throwIfAborted();
    return engine.seeThrough(this.#answer(engine, question, hash, secrets));
  }

  get #hasEffects(): boolean {
    const { tools, models } = this.host;
    return (
      tools.names.some((name) => !Reflect.get(tools.get(name) ?? {}, "repeatable")) ||
      models.values().some(({ source }) => source instanceof FlowModel && source.#hasEffects)
    );
  }

  async #answer(engine: Engine, question: Question, hash: string, secrets: Secrets): Promise<void> {
    const { Budget, Mirror, ModelError } = await loadEngine();
    const { callId, model, request, signal } = question;
    const unfinished = this.#unfinished.get(engine.journal) ?? new Map<string, { run: Run; hash: string }>();
    this.#unfinished.set(engine.journal, unfinished);
    const earlier = unfinished.get(callId);
    const first = earlier?.hash === hash ? earlier.run.latest : await this.#startAfresh(engine, question);
    unfinished.set(callId, { run: first, hash });
    signal.throwIfAborted();
    Budget.of(first.journal).outer = Budget.of(engine.journal);

    const mirror = new Mirror(first, engine, question, secrets);
    const run = await this.flow.retry(first, { signal: mirror.signal }).finally(() => mirror.close());
    signal.throwIfAborted();
    const { code = "AGENT_FAILED", message = "It waits for a person." } = run.failure ?? {};
    if (run.status !== "COMPLETED") {
      const told = `The Flow that serves as the model "${model}" has no answer for ${request.agentId}. ${secrets.hide(message)}`;
      const isOwn = code === "AGENT_FAILED" || code === "MAX_ITERS_EXCEEDED" || code === "TIMEOUT";
      const { fault } = run.state.halt ?? {};
      if (fault === "context" || fault === "blocked") throw new ModelError(fault, told);
      throw isOwn ? new ModelError("refused", told) : new RunFailure(code, told, { about: callId });
    }
    unfinished.delete(callId);
    const items = run.failedItems.map((item) => ({ ...item, ownerId: `${model}/${item.ownerId}` }));
    const said = { text: run.reply ?? "", lacks: items.length > 0 ? items : undefined };
    const { value, redacted } = secrets.clean(said, () => request.messages);
    const reply = { text: value.text, model, usage: run.usage };
    if (question.review) await question.review(value.text);
    question.record({
      reply,
      usage: { inputTokens: 0, outputTokens: 0 },
      hash,
      lacks: value.lacks,
      redacted,
    });
  }

  /** Where the Flow's tools have side effects, the call is one too: it starts at most once, with its intent on disk. */
  async #startAfresh(engine: Engine, { callId, model, request }: Question): Promise<Run> {
    if (this.#hasEffects) {
      if (engine.journal.state.flowCalls.has(callId)) {
        const message =
          `The Flow that serves as the model "${model}" was called before, and its tools may have taken effect. ` +
          "It was not called again. Retry the run to call it.";
        throw new RunFailure("OUTCOME_UNKNOWN", message, { about: callId });
      }
      engine.append([{ type: "flow_called", callId }]);
      await engine.commit();
    }
    return this.start(request.messages);
  }
}
