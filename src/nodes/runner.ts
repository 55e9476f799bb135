import type { Message, ModelReply, ToolCall, Usage } from "../run/model";
import type { ModelCall, NodeContext } from "../run/node";
import { DEFAULT_LLM_POLICY, type LlmPolicy } from "../run/turns";
import { direct, type ModelSwitch, Outcome } from "./outcomes";
import { type NodeTool, runBatch, ToolRounds } from "./tool-round";

/** How often a rejected reply is asked for again, and the most that `shouldRetryLlmError` may ask for. */
const MAX_REJECTIONS = 2;
const MAX_ERROR_RETRIES = 5;

type Awaitable<T> = T | Promise<T>;
// biome-ignore lint/suspicious/noConfusingVoidType: a hook that has nothing to say need not return.
export type Maybe<T> = Awaitable<T | void>;

/** A model call that failed for good. */
export interface LlmError extends Error {
  code: "LLM_FAILED";
  /** Such as `key`, `rate_limit`, `server`, `timeout`, `blocked`, `empty` or `rejected`. */
  fault: string;
}

/** Text or an outcome that stands in for the model's reply. */
export type Recovery = string | Outcome;

export interface LlmLifecycle {
  /** Gives false, or the reason, to reject a reply. It is asked for again, and never enters the history. */
  checkResponse?(candidate: ModelReply): Maybe<boolean | string>;
  /** Whether to make a failed call again. Transient faults have been retried already. */
  shouldRetryLlmError?(error: LlmError, attempt: number): Maybe<boolean>;
  onLlmBlocked?(error: LlmError): Maybe<Recovery>;
  /** The model has given nothing, however often it was asked. */
  onEmptyModelResponse?(): Maybe<Recovery>;
  /** The last resort, for any fault that the hooks above leave. */
  onLlmError?(error: LlmError): Maybe<Recovery | ModelSwitch>;
}

export interface LlmRunRequest extends Omit<ModelCall, "messages" | "tools" | "timeoutMs"> {
  /** The system prompt. */
  prompt?: string;
  history: readonly Message[];
  tools?: readonly NodeTool[];
  /** Goes around each tool call. `proceed` checks its arguments, runs it and records it. */
  execute?(call: ToolCall, proceed: () => Promise<Outcome>): Promise<Outcome>;
  lifecycle?: LlmLifecycle;
  onUsage?(usage: Usage): void;
  policy?: Partial<LlmPolicy>;
  /** The most rounds of the model, 8 by default. More is an error, unless the loop is to end with its last text. */
  maxRounds?: number;
  endAtLimit?: boolean;
}

export interface LlmRunResult {
  /** The model's last text. */
  response: string;
  /** What a tool selected, or a hook recovered with, where the loop did not end in text. */
  outcome?: Outcome;
  /** What came before the response: the seed, and each round's calls and answers. */
  messages: Message[];
  /** Rejected replies count too. */
  usage: Usage;
}

/** The one model/tool loop. It asks the model and answers its tool calls, until there is text or an outcome. */
export class LlmRunner {
  readonly #usage = { inputTokens: 0, outputTokens: 0 };
  readonly #request: LlmRunRequest;
  readonly #policy: LlmPolicy;
  readonly #tools: ToolRounds;
  #alternate?: string;

  /** Runs the loop, then `after`, then the cleanups that its tools asked for, however it ends. */
  static async run<Result = LlmRunResult>(
    context: NodeContext<unknown>,
    request: LlmRunRequest,
    after = (result: LlmRunResult): Awaitable<Result> => result as Result,
  ): Promise<Result> {
    const runner = new LlmRunner(context, request);
    try {
      return await after(await runner.#loop());
    } finally {
      await runner.#tools.cleanUp();
    }
  }

  private constructor(
    private readonly context: NodeContext<unknown>,
    request: LlmRunRequest,
  ) {
    this.#request = request;
    this.#policy = { ...DEFAULT_LLM_POLICY, ...request.policy };
    this.#tools = new ToolRounds(context, request.tools ?? []);
  }

  async #loop(): Promise<LlmRunResult> {
    const { prompt, history, maxRounds = 8, endAtLimit, execute = (_, proceed) => proceed() } = this.#request;
    const { emptyHistorySeed } = this.#policy;
    const needsSeed = emptyHistorySeed !== null && (history.at(-1)?.role ?? "assistant") === "assistant";
    const messages: Message[] = needsSeed ? [{ role: "user", content: emptyHistorySeed }] : [];
    const system: Message[] = prompt ? [{ role: "system", content: prompt }] : [];
    const usage = this.#usage;
    for (let round = 1, response = ""; ; round++) {
      const reply = await this.#nextReply([...system, ...history, ...messages]);
      if (reply instanceof Outcome) return { response, outcome: reply, messages, usage };
      const { text, toolCalls = [] } = reply;
      if (toolCalls.length === 0) return { response: text, messages, usage };
      response = text || response;
      const calls = toolCalls.map((call, index) => ({
        ...call,
        id: call.id ?? `call_${history.length + messages.length}_${index}`,
      }));
      const batch = await runBatch(calls, (call) => execute(call, () => this.#tools.execute(call)));
      messages.push({ role: "assistant", content: text, toolCalls: calls }, ...batch.messages);
      if (batch.selected || (endAtLimit && round >= maxRounds))
        return { response, outcome: batch.selected, messages, usage };
      if (round >= maxRounds) throw new Error(`The model was still calling tools after ${maxRounds} rounds.`);
    }
  }

  /** One round's accepted reply, or what a hook recovers with. Only the model's own faults are recovered from. */
  async #nextReply(messages: Message[]): Promise<ModelReply | Outcome> {
    const hooks = this.#request.lifecycle ?? {};
    for (;;) {
      const given = await this.#acceptedReply(messages);
      if (!(given instanceof Error)) return given;
      const specific =
        given.fault === "blocked"
          ? await hooks.onLlmBlocked?.(given)
          : given.fault === "empty"
            ? await hooks.onEmptyModelResponse?.()
            : undefined;
      const recovery = specific ?? (await hooks.onLlmError?.(given));
      if (typeof recovery === "string") return direct(recovery);
      if (recovery instanceof Outcome) return recovery;
      if (!recovery || this.#alternate !== undefined) throw given;
      this.#alternate = recovery.retryWithModel;
    }
  }

  async #acceptedReply(messages: Message[]): Promise<ModelReply | LlmError> {
    const hooks = this.#request.lifecycle ?? {};
    const tries = { failed: 0, empty: 0, rejected: 0 };
    for (let nudge: string | undefined; ; ) {
      const reply = await this.#ask(nudge ? [...messages, { role: "user", content: nudge }] : messages);
      if (reply instanceof Error) {
        if (++tries.failed > MAX_ERROR_RETRIES || !(await hooks.shouldRetryLlmError?.(reply, tries.failed)))
          return reply;
      } else if (!reply.toolCalls && !reply.text.trim()) {
        if (tries.empty++ >= this.#policy.emptyResponseRetries)
          return fault("empty", "The model gave an empty reply. If it reasons first, allow it more tokens.");
        nudge = "Your reply was empty. Please answer.";
      } else {
        const verdict = (await hooks.checkResponse?.(reply)) ?? true;
        if (verdict === true) return reply;
        if (tries.rejected++ >= MAX_REJECTIONS)
          return fault("rejected", `The model's replies were all rejected. ${verdict || ""}`.trim());
        nudge = verdict || undefined;
      }
    }
  }

  async #ask(messages: Message[]): Promise<ModelReply | LlmError> {
    const { model, agentId, temperature, maxTokens, stop, responseSchema, tokenCap } = this.#request;
    const { descriptions } = this.#tools;
    const options = {
      agentId,
      temperature,
      maxTokens,
      stop,
      responseSchema,
      tokenCap,
      timeoutMs: this.#policy.timeoutMs,
    };
    try {
      const reply = await this.context.model({
        ...options,
        model: this.#alternate ?? model,
        messages,
        tools: descriptions[0] && descriptions,
      });
      this.#request.onUsage?.(reply.usage);
      this.#usage.inputTokens += reply.usage.inputTokens;
      this.#usage.outputTokens += reply.usage.outputTokens;
      return descriptions.length > 0 ? reply : { ...reply, toolCalls: undefined };
    } catch (error) {
      if ((error as LlmError).fault) return error as LlmError;
      throw error;
    }
  }
}

function fault(fault: string, message: string): LlmError {
  return Object.assign(new Error(message), { code: "LLM_FAILED" as const, fault });
}
